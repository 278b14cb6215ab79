"""What branches and `llvm.assume` say about a value where they have been passed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from attributor.attributes._folding import INVERSE, SWAPPED
from attributor.attributes._program import body, intrinsic
from attributor.attributes._shape import dominators, only_predecessor, precedes
from attributor.engine import Input, Query
from attributor.ir import (
    Argument,
    Block,
    Branch,
    ConstantInt,
    ConstantNull,
    Function,
    ICmp,
    Instruction,
    IntType,
    Phi,
    Value,
)

_MAX_GUARDS = 32
_BOOLEAN = IntType(1)
_LITERALS = (ConstantInt, ConstantNull)


class Guard(NamedTuple):
    """`value predicate constant` is true in a block and all it dominates, or after an assume."""

    predicate: str
    constant: ConstantInt | ConstantNull
    start: Block | Instruction


@Input
def _compared_with_constants(q: Query, function: Function) -> set[Value]:
    """Few values are, and the others are spared a look at their uses."""
    found = set()
    for block in body(q, function):
        for test in block.instructions:
            if isinstance(test, ICmp):
                left, right = test.operands
                if isinstance(right, _LITERALS):
                    found.add(left)
                elif isinstance(left, _LITERALS):
                    found.add(right)
    return found


@Input
def _guards(q: Query, value: Value) -> list[Guard]:
    found: list[Guard] = []
    if value.type is _BOOLEAN:
        found += _tests_of(q, value, "eq", ConstantInt(_BOOLEAN, 1))
    for use in value.uses:
        test = use.user
        if isinstance(test, ICmp):
            other = test.operands[1 - use.index]
            if isinstance(other, _LITERALS):
                found += _tests_of(
                    q, test, SWAPPED[test.predicate] if use.index else test.predicate, other
                )
    return found[:_MAX_GUARDS]


def _tests_of(
    q: Query, test: Value, predicate: str, constant: ConstantInt | ConstantNull
) -> Iterator[Guard]:
    for use in test.uses:
        user = use.user
        if isinstance(user, Branch):
            for target, holds in zip(user.successors, (predicate, INVERSE[predicate]), strict=True):
                if only_predecessor(q, target):
                    yield Guard(holds, constant, target)
        elif isinstance(user, Instruction) and use.index == 0 and intrinsic(user) == "assume":
            yield Guard(predicate, constant, user)


def edge_guard(value: object, place: Instruction | None, phi: object) -> Sequence[Guard]:
    """What the branch `place` says of a value that it hands to a phi."""
    if not isinstance(phi, Phi) or not isinstance(place, Branch):
        return ()
    test = place.condition
    if not isinstance(test, ICmp) or test.left is not value:
        return ()
    first, second = place.successors
    if first is second or not isinstance(test.right, (ConstantInt, ConstantNull)):
        return ()
    predicate = test.predicate if first is phi.block else INVERSE[test.predicate]
    return [Guard(predicate, test.right, phi.block)]


def guards_at(q: Query, value: object, place: Instruction | None) -> Sequence[Guard]:
    """The comparisons with constants that a value is known to have passed before `place`."""
    if place is None or not isinstance(value, (Argument, Instruction)):
        return ()
    function = value.function if isinstance(value, Argument) else value.block.function
    if value.type is not _BOOLEAN and value not in _compared_with_constants(q, function):
        return ()
    guards = _guards(q, value)
    return [each for each in guards if _is_passed(q, each.start, place)] if guards else ()


def _is_passed(q: Query, start: Block | Instruction, place: Instruction) -> bool:
    if isinstance(start, Block):
        return dominators(q, start.function).dominates(start, place.block)
    return precedes(q, start, place)
