"""What follows from the assumption that a push returns 0."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from amdgpu.hip._runtime import PUSH, callee_name
from attributor.ir import (
    BinaryOp,
    Block,
    Branch,
    ConstantInt,
    ICmp,
    Instruction,
    IntType,
    Phi,
    Select,
    Switch,
    Value,
)

_MAX_DEPTH = 4
_BIT = IntType(1)


def folded(value: Value, operand: Callable[[Value], int | None]) -> int | None:
    """The number that a test of a push's result gives, if its operands' numbers decide it."""
    if not isinstance(value.type, IntType):
        return None
    match value:
        case ICmp("eq" | "ne" as predicate, left, right):
            a, b = operand(left), operand(right)
            return None if a is None or b is None else int((a == b) == (predicate == "eq"))
        case BinaryOp("and" | "or" as opcode, left, right) if value.type is _BIT:
            both = {operand(left), operand(right)}
            decisive = int(opcode == "or")
            return decisive if decisive in both else None if None in both else 1 - decisive
        case Select(condition, if_true, if_false):
            chosen = operand(condition)
            return None if chosen is None else operand(if_true if chosen else if_false)
        case Phi():
            numbers = set(map(operand, value.operands))
            return numbers.pop() if len(numbers) == 1 else None
    return None


def literal(value: Value) -> int | None:
    return value.value if isinstance(value, ConstantInt) else None


def _assumed(value: Value, depth: int = 0) -> int | None:
    if callee_name(value) == PUSH:
        return 0
    if not isinstance(value, Instruction) or depth == _MAX_DEPTH:
        return literal(value)
    return folded(value, lambda operand: _assumed(operand, depth + 1))


def successors_taken(
    terminator: Instruction, number: Callable[[Value], int | None] = _assumed
) -> Sequence[Block]:
    """The successors that are left when no push fails."""
    if isinstance(terminator, Branch) and terminator.condition is not None:
        if (condition := number(terminator.condition)) is not None:
            return [terminator.successors[not condition]]
    elif isinstance(terminator, Switch) and (chosen := number(terminator.condition)) is not None:
        cases = {case.value: block for case, block in terminator.cases}
        return [cases.get(chosen, terminator.default)]
    return terminator.successors
