"""What follows from the assumption that a push returns 0."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from amdgpu.hip.runtime import PUSH, callee_name
from attributor import ir

_MAX_DEPTH = 4
_BIT = ir.IntType(1)


def folded(value: ir.Value, operand: Callable[[ir.Value], int | None]) -> int | None:
    """The number that a test of a push's result gives, if its operands' numbers decide it."""
    if not isinstance(value.type, ir.IntType):
        return None
    match value:
        case ir.ICmp("eq" | "ne" as predicate, left, right):
            a, b = operand(left), operand(right)
            return None if a is None or b is None else int((a == b) == (predicate == "eq"))
        case ir.BinaryOp("and" | "or" as opcode, left, right) if value.type is _BIT:
            both = {operand(left), operand(right)}
            decisive = int(opcode == "or")
            return decisive if decisive in both else None if None in both else 1 - decisive
        case ir.Select(condition, if_true, if_false):
            chosen = operand(condition)
            return None if chosen is None else operand(if_true if chosen else if_false)
        case ir.Phi():
            numbers = set(map(operand, value.operands))
            return numbers.pop() if len(numbers) == 1 else None
    return None


def literal(value: ir.Value) -> int | None:
    return value.value if isinstance(value, ir.ConstantInt) else None


def _assumed(value: ir.Value, depth: int = 0) -> int | None:
    if callee_name(value) == PUSH:
        return 0
    if not isinstance(value, ir.Instruction) or depth == _MAX_DEPTH:
        return literal(value)
    return folded(value, lambda operand: _assumed(operand, depth + 1))


def successors_taken(
    terminator: ir.Instruction, number: Callable[[ir.Value], int | None] = _assumed
) -> Sequence[ir.Block]:
    """The successors that are left when no push fails."""
    if isinstance(terminator, ir.Branch) and terminator.condition is not None:
        if (condition := number(terminator.condition)) is not None:
            return [terminator.successors[not condition]]
    elif isinstance(terminator, ir.Switch) and (chosen := number(terminator.condition)) is not None:
        cases = {case.value: block for case, block in terminator.cases}
        return [cases.get(chosen, terminator.default)]
    return terminator.successors
