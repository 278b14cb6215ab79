"""Which tests a constant for an argument would decide, and how often they may run."""

from __future__ import annotations

from attributor import ir
from attributor.attributes import loops, may_repeat, uses_of
from attributor.engine import FLAG, Input, Query, attribute
from attributor.graphs import closure
from attributor.rewrites.worth import is_worth_a_copy

TRIPS = 8  # a guess, for any loop
_DEEPEST = 3
_FOLDING = (ir.BinaryOp, ir.Cast, ir.ICmp)


def sure_callee(q: Query, call: ir.Call) -> ir.Function | None:
    """The function that a call names, if the call is sure to run the body that is in sight."""
    callee = call.callee
    if not isinstance(callee, ir.Function) or callee.function_type is not call.function_type:
        return None
    return callee if not callee.is_declaration and q.program.is_final(callee) else None


def runs_of(q: Query, block: ir.Block) -> int:
    """A guess at how often a block runs in one call of its function."""
    innermost = loops(q, block.function).loop_of(block) if may_repeat(q, block) else None
    around = closure(filter(None, [innermost]), lambda loop: filter(None, [loop.parent]))
    runs: int = TRIPS ** min(len(around), _DEEPEST)
    return runs


@attribute(FLAG, inductive=True)
def steers(q: Query, argument: ir.Argument) -> bool:
    """A constant for it would decide a test in a copy of its function, or of a callee."""
    passed_to = (
        callee.arguments[index]
        for user, index in uses_of(q, argument)
        if isinstance(user, ir.Call)
        and (callee := sure_callee(q, user))
        and index < len(callee.arguments)
    )
    decides = decided_tests(q, argument) or any(q.get(steers, each) for each in passed_to)
    return bool(decides) and is_worth_a_copy(q, argument.function)


@Input
def decided_tests(q: Query, argument: ir.Argument) -> int:
    """A guess at how many tests go by this argument alone, in one call of its function."""

    def computed_from(value: ir.Value) -> list[ir.Value]:
        users = (user for user, _ in uses_of(q, value) if isinstance(user, _FOLDING))
        return [
            user
            for user in users
            if sum(not isinstance(each, ir.Constant) for each in user.operands) == 1
        ]

    start: ir.Value = argument
    decided = dict.fromkeys(closure([start], computed_from))
    return sum(
        runs_of(q, user.block)
        for value in decided
        for user, _ in uses_of(q, value)
        if user not in decided and isinstance(user, ir.Instruction) and _tests(user, value)
    )


def _tests(user: ir.Instruction, value: ir.Value) -> bool:
    if value.type is ir.IntType(1):
        return isinstance(user, ir.Branch | ir.Select | ir.BinaryOp)
    return isinstance(user, ir.Switch)
