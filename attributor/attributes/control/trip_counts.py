"""Loops that end because a counter runs into a bound."""

from __future__ import annotations

from typing import NamedTuple

from attributor import ir
from attributor.attributes.control.shape import dominators
from attributor.attributes.value.folding import INVERSE, SWAPPED
from attributor.attributes.value.ssa import definition, operands_of
from attributor.engine import Input, Query


class _Counter(NamedTuple):
    step: int
    may_wrap: bool  # without becoming poison


@Input
def counted_exits(q: Query, key: tuple[ir.Function, ir.Loop]) -> list[ir.Block]:
    """The exits that every iteration passes, and that a counter is sure to take in the end."""
    function, loop = key
    tree = dominators(q, function)
    return [
        block
        for block in loop.exiting
        if all(tree.dominates(block, latch) for latch in loop.latches)
        and _is_counted(q, loop, block)
    ]


def _is_counted(q: Query, loop: ir.Loop, block: ir.Block) -> bool:
    branch = block.terminator
    test = definition(q, branch.condition) if isinstance(branch, ir.Branch) else None
    if not isinstance(test, ir.ICmp):
        return False
    left, right = operands_of(q, test)
    stay = test.predicate if branch.successors[0] in loop else INVERSE[test.predicate]
    sides = ((left, right, stay), (right, left, SWAPPED[stay]))
    for value, bound, predicate in sides:
        counter = _counter(q, loop, value)
        if counter is None:
            continue
        # A counter that cannot wrap becomes poison in the end, and a branch on that is undefined.
        if not counter.may_wrap:
            return True
        is_invariant = not isinstance(bound, ir.Instruction) or bound.block not in loop
        if is_invariant and _must_fail(predicate, counter.step, bound):
            return True
    return False


def _must_fail(predicate: str, step: int, bound: ir.Value) -> bool:
    """Whether a wrapping counter comes to a value for which `counter predicate bound` is false."""
    if not isinstance(bound.type, ir.IntType):
        return False
    if predicate == "eq":
        return True
    if predicate == "ne":
        return step % 2 == 1  # it takes every value
    signed, upwards, strict = predicate[0] == "s", predicate[1] == "l", predicate[2] == "t"
    if not isinstance(bound, ir.ConstantInt):
        return strict and step % 2 == 1
    bits = bound.type.bits
    lowest = -(1 << bits - 1) if signed else 0
    number = bound.signed if signed else bound.value
    failing = (lowest + (1 << bits) - 1 - number if upwards else number - lowest) + strict
    return failing >= step & -step  # it takes every value that far apart


def _counter(q: Query, loop: ir.Loop, value: ir.Value) -> _Counter | None:
    """The counter that `value` is, before or after its step."""
    stepped = _stepped(q, value)
    phi = stepped[0] if stepped else value
    if not isinstance(phi, ir.Phi) or phi.block is not loop.header:
        return None
    updates = {definition(q, incoming) for incoming, source in phi.incoming if source in loop}
    update = _stepped(q, updates.pop()) if len(updates) == 1 else None
    return update[1] if update and update[0] is phi and update[1].step else None


def _stepped(q: Query, value: ir.Value) -> tuple[ir.Value, _Counter] | None:
    match value:
        case ir.BinaryOp("add" | "sub" as opcode, base, ir.ConstantInt() as step):
            amount = step.signed if opcode == "add" else -step.signed
            return definition(q, base), _Counter(amount, not value.flags & {"nsw", "nuw"})
        case ir.GetElementPtr() if "inbounds" in value.flags and value.type is value.pointer.type:
            space = getattr(value.type, "address_space", 0)
            offset = q.program.data_layout.gep_offset(value.source_type, value.indices, space)
            if offset and not offset[1]:
                return definition(q, value.pointer), _Counter(offset[0], False)
    return None
