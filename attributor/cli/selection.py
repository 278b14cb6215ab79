"""Choosing the attributes, functions and facts that a command line names, and solving."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import attributor
from attributor._nearest import did_you_mean
from attributor.attributes import CORE, LLVM_NAMES, Result, call_targets, function_of, points_to
from attributor.cli.flags import Parser
from attributor.cli.input import read_input
from attributor.cli.invocation import invocation
from attributor.cli.places import Place, objects_named, parse_place
from attributor.cli.streams import UsageError, require_known, warn_of_plugins
from attributor.cli.whole_program import apply_whole_program_flag
from attributor.engine import Attribute, BoundedInteger, Solution, Without, at_least
from attributor.errors import AttributorError
from attributor.ir import Argument, Function, Instruction, Module, VoidType
from attributor.report.facts import WORKING_NOTES
from attributor.report.names import (
    full_name,
    function_name,
    functions_named,
    known_names,
    local_name,
)

ON_REQUEST = (points_to,)
"""The attributes that are solved only if they are named, since each needs the whole module."""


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
    module = read_input(arguments.file, arguments, lazily=True)
    apply_whole_program_flag(module, arguments)
    invocation().begin("solve and report")
    return attributor.solve(module, (), explain=explain, **invocation().settings(arguments))


def chosen_attributes(lists: Iterable[str] | None) -> list[Attribute[Any, Any]]:
    """The attributes in comma-separated lists of our names or LLVM's; with no list, all."""
    names = [name for text in lists or () for name in text.split(",")]
    known = {attribute.name: (attribute,) for attribute in (*CORE, *ON_REQUEST)} | dict(LLVM_NAMES)
    if not names or not known.keys() >= set(names) or invocation().files.modules:
        installed = list(invocation().registry.attributes())
        warn_of_plugins()
        if not names:
            return installed
        known |= {attribute.name: (attribute,) for attribute in installed}
    for name in names:
        require_known("attribute", name, known, "`attributor list` shows them all")
    return list(dict.fromkeys(attribute for name in names for attribute in known[name]))


def shown_attributes(lists: list[str] | None, every: bool = False) -> list[Attribute[Any, Any]]:
    """Like `chosen_attributes`, but without the working notes unless they are named or `every`."""
    return [
        each for each in chosen_attributes(lists) if lists or every or each not in WORKING_NOTES
    ]


def chosen_functions(solution: Solution, names: list[str] | None) -> list[Function] | None:
    """The functions that the names stand for. With no names it is None, which stands for all."""
    module = solution.program.module
    return [each for name in names for each in named_functions(module, name)] if names else None


def named_functions(module: Module, name: str) -> list[Function]:
    if not (found := functions_named(module, name)):
        hint = did_you_mean(name, known_names(module))
        raise UsageError(f"{module.name} has no function named '{name}'{hint}")
    return found


_MOST_LISTED = 10


def named_facts(
    arguments: Namespace, *, members: bool = False
) -> tuple[Solution, list[tuple[Any, Any, Any]]]:
    """A solution, and each (attribute, position, part) that FUNCTION, FACT and --at stand for.

    With `members`, a part may name an object or a target, and is the claim that the set lacks it.
    """
    name, _, part = arguments.fact.partition(":")
    attributes = chosen_attributes([name])
    solution = start_solution(arguments, explain=True)
    function = _the_function(solution.program.module, arguments.function)
    facts, refusals = [], []
    for attribute in attributes:  # one of LLVM's names may stand for several, and not all apply
        try:
            if members and part and attribute in (points_to, call_targets):
                facts += _memberships(solution, attribute, function, part, arguments.at)
                continue
            claim = _part(attribute, part) if part else None
            positions = _positions(solution, attribute, function, arguments.at)
            facts += [(attribute, position, claim) for position in positions]
        except UsageError as refusal:
            refusals.append(refusal)
    if not facts:
        raise refusals[0]
    return solution, facts


def _memberships(
    solution: Solution,
    attribute: Attribute[Any, Any],
    function: Function,
    name: str,
    at: str | None,
) -> list[tuple[Any, Any, Any]]:
    """The sets that have a member of this name, or if none has, all of them."""
    members: Sequence[Hashable]
    if attribute is call_targets:
        members = named_functions(solution.program.module, name)
    else:
        members = objects_named(solution.program, function, name)
    positions = _positions(solution, attribute, function, at)
    found = [
        (attribute, position, Without(member))
        for position in positions
        for member in members
        if not at_least(attribute.lattice, solution.get(attribute, position), Without(member))
    ]
    return found or [(attribute, position, Without(members[0])) for position in positions]


def _the_function(module: Module, name: str) -> Function:
    first, *others = found = named_functions(module, name)
    if others:
        choices = "".join(f"\n  {function_name(f)}  ({f.name})" for f in found[:_MOST_LISTED])
        more = "\n  ..." if len(found) > _MOST_LISTED else ""
        raise UsageError(f"'{name}' names {len(found)} functions; choose one:{choices}{more}")
    return first


def _part(attribute: Attribute[Any, Any], name: str) -> object:
    part = getattr(attribute.lattice, "part", None)
    if part is None and isinstance(attribute.lattice, BoundedInteger):
        try:
            return attribute.lattice.meet(attribute.lattice.best, int(name))
        except ValueError:
            raise UsageError(f"'{attribute.name}' is a number, and ':{name}' is not") from None
    if part is None:
        raise UsageError(f"'{attribute.name}' has no parts, so leave out ':{name}'")
    try:
        return part(name)
    except AttributorError as error:
        raise UsageError(f"'{attribute.name}': {error}") from None


def _positions(
    solution: Solution, attribute: Attribute[Any, Any], function: Function, at: str | None
) -> list[Any]:
    if attribute.positions is None:
        return [function if at is None else _position_named(function, at)]
    listed = list(attribute.positions(solution.program))
    here = [position for position in listed if function_of(position) is function]
    if function.is_declaration and any(isinstance(other, Function) for other in listed):
        here.append(function)
    if at is None:
        if not here:
            kind = "the declaration " if function.is_declaration else ""
            where = kind + function_name(function)
            raise UsageError(f"'{attribute.name}' is about nothing in {where}")
        return [function] if function in here else here
    if place := parse_place(at):
        if found := _positions_at(place, function, here, listed):
            return found
        raise UsageError(
            f"'{attribute.name}' is about nothing at {at} in {function_name(function)}"
        )
    position = _position_named(function, at)
    if position not in here and not _is_like_one_of(position, listed):
        others = ", ".join(map(local_name, here[:_MOST_LISTED]))
        hint = f"; there it is about: {others}" if others else ""
        raise UsageError(f"'{attribute.name}' is not about {full_name(position)}{hint}")
    return [position]


def _positions_at(
    place: Place, function: Function, here: list[Any], listed: list[Any]
) -> list[Any]:
    """The listed positions on a line, or else the values there that the rule takes too."""
    return list(filter(place.has, here)) or [
        each
        for each in function.instructions()
        if place.has(each) and _is_like_one_of(each, listed)
    ]


def _is_like_one_of(position: object, listed: list[Any]) -> bool:
    """Whether a listed value has this kind of type. The rule then takes this one too."""
    return isinstance(position, Argument | Instruction) and any(
        isinstance(other, Argument | Instruction) and type(other.type) is type(position.type)
        for other in listed
    )


def _position_named(function: Function, name: str) -> object:
    values = (i for i in function.instructions() if not isinstance(i.type, VoidType))
    positions: dict[str, object] = {"function": function, "result": Result(function)}
    for value in (*function.arguments, *function.blocks, *values):
        positions[value.reference] = value
    for spelling in (name, f"%{name}"):
        if spelling in positions:
            return positions[spelling]
    hint = did_you_mean(name, positions, "--at takes %VALUE, result or function")
    raise UsageError(f"{function_name(function)} has no value named '{name}'{hint}")
