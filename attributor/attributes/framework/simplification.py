"""Simplification callbacks, by which an embedder says what a value will become."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from attributor import ir
from attributor._arguments import expect
from attributor.attributes.framework.positions import Position, describe, function_of
from attributor.attributes.framework.sets import Choices
from attributor.engine import Ordered, Query, attribute
from attributor.errors import AttributorError

Simplifiable = ir.Call | ir.Load | ir.Argument | ir.GlobalVariable
_NUMBERS = (ir.ConstantInt, ir.ConstantFloat)


class Simplification(NamedTuple):
    """A promise to replace a number by a constant after the solve, which the rules go by.

    value    a call, a load or an argument; or a variable, for its initializer.
    becomes  gives the constants that it may be replaced by, or None if that may be anything. It
             reads facts as a rule does, and on worse facts gives the same constants or more.
    """

    value: Simplifiable
    becomes: Callable[[Query], Iterable[ir.Constant] | None]
    reason: str = "a later rewrite replaces it"


def _type_of(value: Simplifiable) -> ir.Type:
    return value.value_type if isinstance(value, ir.GlobalVariable) else value.type


def by_value(module: ir.Module, given: Iterable[Simplification]) -> dict[Hashable, Simplification]:
    """Index the simplifications of a solve, and refuse those that cannot be honoured."""
    found: dict[Hashable, Simplification] = {}
    for each in given:
        value = each.value
        if not isinstance(value, Simplifiable):
            raise AttributorError(
                f"cannot simplify {describe(value)}: it is no call, load, argument or variable"
            )
        expect(each.becomes, Callable, "becomes", ", as in lambda q: [constant]")
        owner = value if isinstance(value, ir.GlobalVariable) else function_of(value)
        if owner is None or owner.module is not module:
            raise AttributorError(f"cannot simplify {describe(value)}: it is in another module")
        if not isinstance(_type_of(value), ir.IntType | ir.FloatType):
            raise AttributorError(
                f"cannot simplify {describe(value)}: it is no integer or floating-point number"
            )
        if found.setdefault(value, each) is not each:
            raise AttributorError(f"{describe(value)} has two simplifications")
    return found


def is_simplified(q: Query, position: Hashable) -> bool:
    """Whether a value will be replaced, so that how it is computed now says nothing."""
    return position in q.program.simplifications


@attribute(Choices[ir.Constant]())
def promised_values(q: Query, value: Position) -> frozenset[ir.Constant] | None:
    """The constants that a simplification may put in the place of a value."""
    simplification: Simplification = q.program.simplifications[value]
    given, type = simplification.becomes(q), _type_of(simplification.value)
    if given is None:
        q.give_up(simplification.reason, at=value)
    constants = list(given) if isinstance(given, Iterable) else None
    if constants is None or not all(isinstance(c, _NUMBERS) and c.type is type for c in constants):
        raise AttributorError(
            f"the simplification of {describe(value)} gave {constants or given!r};"
            f" it must give a list of constants of type {type}, or None"
        )
    return q.blame(Ordered(constants), simplification.reason, at=value)
