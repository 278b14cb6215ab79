"""Loops that end because a counter runs into a bound."""

from __future__ import annotations

from typing import NamedTuple

from attributor.attributes._folding import INVERSE, SWAPPED
from attributor.attributes._shape import dominators
from attributor.engine import Input, Query
from attributor.ir import (
    BinaryOp,
    Block,
    Branch,
    ConstantInt,
    Function,
    GetElementPtr,
    ICmp,
    Instruction,
    IntType,
    Loop,
    Phi,
    Value,
)


class _Counter(NamedTuple):
    step: int
    may_wrap: bool  # without becoming poison


@Input
def counted_exits(q: Query, key: tuple[Function, Loop]) -> list[Block]:
    """The exits that every iteration passes, and that a counter is sure to take in the end."""
    function, loop = key
    tree = dominators(q, function)
    return [
        block
        for block in loop.exiting
        if all(tree.dominates(block, latch) for latch in loop.latches)
        and _is_counted(q, loop, block)
    ]


def _is_counted(q: Query, loop: Loop, block: Block) -> bool:
    branch = block.terminator
    if not isinstance(branch, Branch) or not isinstance(test := branch.condition, ICmp):
        return False
    stay = test.predicate if branch.successors[0] in loop else INVERSE[test.predicate]
    sides = ((test.left, test.right, stay), (test.right, test.left, SWAPPED[stay]))
    for value, bound, predicate in sides:
        counter = _counter(q, loop, value)
        if counter is None:
            continue
        # A counter that cannot wrap becomes poison in the end, and a branch on that is undefined.
        if not counter.may_wrap:
            return True
        if _is_invariant(loop, bound) and _must_fail(predicate, counter.step, bound):
            return True
    return False


def _must_fail(predicate: str, step: int, bound: Value) -> bool:
    """Whether a wrapping counter comes to a value for which `counter predicate bound` is false."""
    if not isinstance(bound.type, IntType):
        return False
    if predicate == "eq":
        return True
    limit = bound if isinstance(bound, ConstantInt) else None
    if predicate == "ne":
        return step % 2 == 1  # it takes every value
    signed, upwards, strict = predicate[0] == "s", predicate[1] == "l", predicate[2] == "t"
    if limit is None:
        return strict and step % 2 == 1
    bits = bound.type.bits
    lowest = -(1 << bits - 1) if signed else 0
    number = limit.signed if signed else limit.value
    failing = (lowest + (1 << bits) - 1 - number if upwards else number - lowest) + strict
    return failing >= step & -step  # it takes every value that far apart


def _is_invariant(loop: Loop, value: Value) -> bool:
    return not isinstance(value, Instruction) or value.block not in loop


def _counter(q: Query, loop: Loop, value: Value) -> _Counter | None:
    """The counter that `value` is, before or after its step."""
    stepped = _stepped(q, value)
    phi = stepped[0] if stepped else value
    if not isinstance(phi, Phi) or phi.block is not loop.header:
        return None
    updates = {incoming for incoming, source in phi.incoming if source in loop}
    update = _stepped(q, updates.pop()) if len(updates) == 1 else None
    return update[1] if update and update[0] is phi and update[1].step else None


def _stepped(q: Query, value: Value) -> tuple[Value, _Counter] | None:
    match value:
        case BinaryOp("add" | "sub" as opcode, base, ConstantInt() as step):
            amount = step.signed if opcode == "add" else -step.signed
            return base, _Counter(amount, not value.flags & {"nsw", "nuw"})
        case GetElementPtr() if "inbounds" in value.flags and value.type is value.pointer.type:
            space = getattr(value.type, "address_space", 0)
            offset = q.program.data_layout.gep_offset(value.source_type, value.indices, space)
            if offset and not offset[1]:
                return value.pointer, _Counter(offset[0], False)
    return None
