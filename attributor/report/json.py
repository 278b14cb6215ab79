"""Facts as JSON. docs/reference/commands.md describes the format."""

from __future__ import annotations

import json
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from attributor._printable import printable
from attributor.attributes import CallArgument
from attributor.engine import BitSet
from attributor.ir import Argument, Block, Function, Instruction, Module
from attributor.report.facts import Fact
from attributor.report.names import function_name, kind_of, local_name

FORMAT_VERSION = 1


def format_json(module: Module, facts: Iterable[Fact]) -> str:
    """The facts as `analyze --json` writes them."""
    functions, others = [], []
    for function, group in groupby(facts, key=lambda fact: fact.function):
        entries = list(map(_fact, group))
        if function is None:
            others += entries
        else:
            functions.append(function_entry(function) | {"facts": entries})
    document = {
        "format_version": FORMAT_VERSION,
        "module": printable(module.name),
        "functions": functions,
        "other_facts": others,
    }
    return json.dumps(document, indent=2) + "\n"


def function_entry(function: Function) -> dict[str, Any]:
    at = function.location
    return {
        "name": printable(function.name or function.reference),
        "demangled": function_name(function),
        "location": {"file": printable(at.file), "line": at.line} if at else None,
    }


def _fact(fact: Fact) -> dict[str, Any]:
    return {
        "attribute": fact.attribute.name,
        "position": _position(fact.position),
        "value": _value(fact),
    }


def _position(position: object) -> dict[str, Any]:
    entry: dict[str, Any] = {"kind": kind_of(position)}
    if isinstance(position, Argument | CallArgument):
        entry["index"] = position.index
    inside = position.call if isinstance(position, CallArgument) else position
    if isinstance(inside, Instruction | Block):
        entry["ir_line"] = inside.ir_line
    return entry | {"name": printable(local_name(position))}


def _value(fact: Fact) -> object:
    if isinstance(fact.value, bool):
        return fact.value
    if isinstance(fact.attribute.lattice, BitSet):
        return fact.attribute.lattice.names(fact.value)
    if isinstance(fact.value, int) and fact.text == str(fact.value):
        return fact.value
    return printable(fact.text)
