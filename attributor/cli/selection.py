"""What the commands that show facts share: choosing attributes and functions, and solving."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable
from typing import Any

import attributor
from attributor._nearest import did_you_mean
from attributor.attributes import CORE, LLVM_NAMES
from attributor.cli.flags import Parser
from attributor.cli.input import read_input
from attributor.cli.invocation import invocation
from attributor.cli.streams import UsageError, require_known, warn_of_plugins
from attributor.engine import Attribute, Solution
from attributor.ir import Function, Module, verify
from attributor.report.facts import WORKING_NOTES
from attributor.report.names import functions_named, known_names


def add_filters(parser: Parser) -> None:
    parser.flag(
        "f,function",
        "NAME",
        "only this function, by symbol, demangled name or source name; may be repeated",
        action="append",
    )
    add_attribute_filter(parser)


def add_attribute_filter(parser: Parser) -> None:
    parser.flag("a,attribute", "A,B", "only these attributes; may be repeated", action="append")


def start_solution(arguments: Namespace, *, explain: bool) -> Solution:
    """A solution with no seeds, so that only what its reads need is parsed and solved."""
    module = read_input(arguments.file, arguments)
    now = invocation()
    now.begin("verify")
    verify(module, lazily=True)
    now.begin("solve and report")
    return attributor.solve(
        module,
        (),
        precision=arguments.precision,
        closed_world=arguments.closed_world,
        explain=explain,
        monitor=now.monitor,
    )


def chosen_attributes(lists: Iterable[str] | None) -> list[Attribute[Any, Any]]:
    """The attributes in comma-separated lists of our names or LLVM's; with no list, all."""
    names = [name for text in lists or () for name in text.split(",")]
    known = {attribute.name: (attribute,) for attribute in CORE} | dict(LLVM_NAMES)
    if not names or not known.keys() >= set(names) or invocation().files.modules:
        installed = list(invocation().registry.attributes())
        warn_of_plugins()
        if not names:
            return installed
        known |= {attribute.name: (attribute,) for attribute in installed}
    for name in names:
        require_known("attribute", name, known, "`attributor list` shows them all")
    return list(dict.fromkeys(attribute for name in names for attribute in known[name]))


def shown_attributes(lists: Iterable[str] | None) -> list[Attribute[Any, Any]]:
    """Like `chosen_attributes`, but the working notes are shown only if they are named."""
    return [each for each in chosen_attributes(lists) if lists or each not in WORKING_NOTES]


def chosen_functions(module: Module, names: Iterable[str]) -> list[Function]:
    functions = []
    for name in names:
        found = functions_named(module, name)
        if not found:
            hint = did_you_mean(name, known_names(module))
            raise UsageError(f"{module.name} has no function named '{name}'{hint}")
        functions += found
    return functions
