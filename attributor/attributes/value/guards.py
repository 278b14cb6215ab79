"""What branches and `llvm.assume` say about a value where they have been passed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from attributor import ir
from attributor.attributes.control.shape import dominators, precedes, predecessors
from attributor.attributes.framework.semantics import intrinsic
from attributor.attributes.value.folding import INVERSE, SWAPPED
from attributor.attributes.value.ssa import definition, operands_of, ssa_form
from attributor.engine import Input, Query

_MAX_GUARDS = 32
_TRUE = ir.ConstantInt(ir.IntType(1), 1)
_LITERALS = (ir.ConstantInt, ir.ConstantNull)


class Guard(NamedTuple):
    """`value predicate constant` is true in a block and all it dominates, or after an assume."""

    predicate: str
    constant: ir.ConstantInt | ir.ConstantNull
    start: ir.Block | ir.Instruction


class Test(NamedTuple):
    """What a condition says if it is true: `value predicate constant`."""

    value: ir.Value
    predicate: str
    constant: ir.ConstantInt | ir.ConstantNull


def comparison(q: Query, condition: ir.Value) -> Test | None:
    """The comparison of a value with a number or with null that a condition is."""
    test = definition(q, condition)
    if not isinstance(test, ir.ICmp):
        return None
    left, right = operands_of(q, test)
    if isinstance(right, _LITERALS):
        return Test(left, test.predicate, right)
    return Test(right, SWAPPED[test.predicate], left) if isinstance(left, _LITERALS) else None


@Input
def _guards(q: Query, function: ir.Function) -> Mapping[ir.Value, Sequence[Guard]]:
    found: dict[ir.Value, list[Guard]] = {}

    def note(condition: ir.Value, holds: bool, start: ir.Block | ir.Instruction) -> None:
        for test in (Test(definition(q, condition), "eq", _TRUE), comparison(q, condition)):
            if test and len(guards := found.setdefault(test.value, [])) < _MAX_GUARDS:
                predicate = test.predicate if holds else INVERSE[test.predicate]
                guards.append(Guard(predicate, test.constant, start))

    sources = predecessors(q, function)
    for each in ssa_form(q, function).instructions():
        if isinstance(each, ir.Branch) and each.condition is not None:
            for target, holds in zip(each.successors, (True, False), strict=True):
                if len(sources[target]) == 1:
                    note(each.condition, holds, target)
        elif isinstance(each, ir.Call) and intrinsic(each) == "assume":
            note(each.operands[0], True, each)
    return found


def edge_guard(
    q: Query, value: object, place: ir.Instruction | None, phi: object
) -> Sequence[Guard]:
    """What the branch `place` says of a value that it hands to a phi."""
    if not isinstance(phi, ir.Phi) or not isinstance(place, ir.Branch) or place.condition is None:
        return ()
    test = comparison(q, place.condition)
    first, second = place.successors
    if test is None or test.value is not value or first is second:
        return ()
    predicate = test.predicate if first is phi.block else INVERSE[test.predicate]
    return [Guard(predicate, test.constant, phi.block)]


def guards_at(q: Query, value: object, place: ir.Instruction | None) -> Sequence[Guard]:
    """The comparisons with constants that a value is known to have passed before `place`."""
    if place is None or not isinstance(value, (ir.Argument, ir.Instruction)):
        return ()
    guards = _guards(q, place.block.function).get(value)
    return [each for each in guards if _is_passed(q, each.start, place)] if guards else ()


def _is_passed(q: Query, start: ir.Block | ir.Instruction, place: ir.Instruction) -> bool:
    if isinstance(start, ir.Block):
        return dominators(q, start.function).dominates(start, place.block)
    return precedes(q, start, place)
