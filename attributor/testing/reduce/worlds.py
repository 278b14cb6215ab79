"""Simpler worlds for an example, and worlds that follow a change to its module."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import attrs

from attributor import ir

from ..strategies.example import Example
from ..strategies.world import data as world
from ..strategies.world.data import Action, Behaviour, Input, Memory, Passed, Turn
from ..strategies.world.outside import is_from_the_library, replaceable_functions
from ..strategies.world.supply import is_exported, is_set_outside


def fitted(example: Example, module: ir.Module) -> Example:
    """Drop whatever the world may no longer do to `module`, which is the example's."""

    def may_name(name: str) -> bool:
        symbol = module.symbol(name)
        return symbol is not None and (is_exported(symbol) or symbol.is_declaration)

    def is_allowed(data: object) -> bool:
        return all(map(may_name, world.symbols_in(data)))

    def may_enter(input: Input | None) -> bool:
        if input is None:
            return True
        entry = module.symbol(input.function)
        is_entry = isinstance(entry, ir.Function) and not (entry.is_local or entry.is_declaration)
        return is_entry and is_allowed(input.arguments) and may_enter(input.after)

    def fit(turn: Turn) -> Turn:
        otherwise = turn.otherwise if is_allowed(turn.otherwise) else None
        result = turn.result if is_allowed(turn.result) else otherwise
        actions = tuple(filter(is_allowed, turn.actions))
        return attrs.evolve(turn, actions=actions, result=result, otherwise=otherwise)

    hostile = {f.name for f in replaceable_functions(module) if not is_from_the_library(f)}
    return Example(
        example.text,
        tuple(filter(may_enter, example.inputs)),
        tuple(
            Behaviour(each.function, tuple(map(fit, each.turns)))
            for each in example.behaviours
            if each.function in hostile
        ),
        tuple(
            each
            for each in example.contents
            if isinstance(variable := module.symbol(each.variable), ir.GlobalVariable)
            if (each.is_device or is_set_outside(variable)) and is_allowed(each)
        ),
        example.library,
        example.is_closed,
    )


def _rewritten(data: Any, change: Callable[[Any], Any]) -> Any:
    """Apply `change` to every part, the innermost first."""
    if isinstance(data, tuple):
        data = tuple(_rewritten(member, change) for member in data)
    elif attrs.has(type(data)):
        fields = attrs.asdict(data, recurse=False)
        data = type(data)(**{name: _rewritten(part, change) for name, part in fields.items()})
    return change(data)


def _without(members: tuple[Any, ...], index: int) -> tuple[Any, ...]:
    return members[:index] + members[index + 1 :]


def without_parameter(example: Example, function: str, index: int) -> Example:
    def renumber(part: Any) -> Any:
        if not isinstance(part, Passed) or part.index < index:
            return part
        return Passed(part.index - 1) if part.index > index else None

    def change(part: Any) -> Any:
        match part:
            case Input() if part.function == function:
                return attrs.evolve(part, arguments=_without(part.arguments, index))
            case Action("call" | "call and catch", (str(callee), *_)) if callee[1:] == function:
                return attrs.evolve(part, operands=_without(part.operands, index + 1))
            case Behaviour() if part.function == function:
                return _rewritten(part, renumber)
        return part

    changed: Example = _rewritten(example, change)
    return changed


def without_result(example: Example, function: str) -> Example:
    behaviours = tuple(
        Behaviour(function, tuple(Turn(turn.actions) for turn in each.turns))
        if each.function == function
        else each
        for each in example.behaviours
    )
    return attrs.evolve(example, behaviours=behaviours)


def simpler_worlds(example: Example) -> Iterator[Example]:
    """The examples that are one step simpler. None lets a body break its attributes."""
    for name in ("inputs", "behaviours", "contents"):
        members = getattr(example, name)
        for index in range(len(members)):
            fewer: dict[str, Any] = {name: _without(members, index)}
            yield attrs.evolve(example, **fewer)
    for old in world.parts(example):
        for new in _simpler(old):
            yield _rewritten(example, lambda part: new if part == old else part)  # noqa: B023


def _simpler(part: object) -> Iterator[object]:
    match part:
        case Input(function, arguments, after):
            if after:
                yield from (Input(function, arguments), after)
            for index, argument in enumerate(arguments):
                for number in (0, 1) if type(argument) is int else ():
                    changed = (*arguments[:index], number, *arguments[index + 1 :])
                    yield Input(function, changed, after)
        case Behaviour(function, turns) if len(turns) > 1:
            yield from (Behaviour(function, _without(turns, n)) for n in range(len(turns)))
        case Turn():
            for index in range(len(part.actions)):
                yield attrs.evolve(part, actions=_without(part.actions, index))
            yield attrs.evolve(part, result=part.otherwise)
        case Memory():
            yield from (attrs.evolve(part, numbers=(number,)) for number in (0, 1))
            yield attrs.evolve(part, pointers=())
