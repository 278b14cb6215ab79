"""`willreturn` and `mustprogress`."""

from __future__ import annotations

from attributor import ir, portable
from attributor.attributes.control import call_targets, liveness, trip_counts
from attributor.attributes.control.shape import back_edges, dominators, loops, returns_twice
from attributor.attributes.effects import memory, operations
from attributor.attributes.framework.declare import flag_attribute
from attributor.attributes.framework.semantics import may_trap
from attributor.attributes.framework.stated import stated
from attributor.attributes.framework.trust import doubt
from attributor.engine import FLAG, Query, attribute


def _call_will_return(q: Query, call: ir.Call) -> bool:
    if may_trap(call):
        q.give_up("a volatile write may end the program", at=call)
    return all(q.require(willreturn, callee) for callee in call_targets.callees(q, call))


@flag_attribute("willreturn", inductive=True, at_call=_call_will_return)
def willreturn(q: Query, function: ir.Function) -> bool:
    """Every call of the function comes back, by returning or unwinding."""
    if "mustprogress" in stated(q, function) and q.get(_cannot_stall, function):
        return True
    for operation in operations.live_operations(q, function):
        q.at = instruction = operation.at
        if operation.synchronizes and may_trap(instruction):
            q.give_up("a volatile write may end the program")
        if isinstance(instruction, ir.Call) and "willreturn" not in stated(q, instruction):
            for callee in portable.callees(q, operation):
                q.require(willreturn, callee)
    require_finite_loops(q, function)
    return True


def require_finite_loops(q: Query, function: ir.Function) -> None:
    """Give up unless a counter ends each live cycle in the function's own control flow."""
    if returns_twice(q, function):
        q.give_up("a call in it may return twice", at=function)
    for source, target in back_edges(q, function):
        if liveness.is_edge_live(q, source, target) and not _is_bounded(q, source, target):
            q.give_up("it has a loop that may not end", at=source.terminator)


def _is_bounded(q: Query, latch: ir.Block, header: ir.Block) -> bool:
    function = header.function
    tree = dominators(q, function)
    loop = loops(q, function).loop_of(header)
    if loop is None or loop.header is not header or not tree.dominates(header, latch):
        return False
    return bool(trip_counts.counted_exits(q, (function, loop)))


@attribute(FLAG, name="cannot_stall")
def _cannot_stall(q: Query, function: ir.Function) -> bool:
    """The function must make progress, as must all that it calls, and returning is its only way.

    A callee without `mustprogress` may spin for ever, and that is well defined.
    """
    if "mustprogress" not in stated(q, function):
        q.give_up("it need not make progress", at=function)
    if q.get(memory.memory, function).access() & ir.WRITE:
        q.give_up("it writes memory", at=function, because=(memory.memory, function, "write"))
    for call in liveness.live_instructions(q, function):
        if isinstance(call, ir.Call) and "willreturn" not in stated(q, call):
            for callee in call_targets.callees(q, call):
                if doubt(q, callee) or not q.get(_cannot_stall, callee):
                    q.require(willreturn, callee)
        elif getattr(call, "ordering", None) is not None:
            q.give_up("an atomic access counts as progress")
    return q.require(portable.nosync, function)


@flag_attribute("mustprogress")
def mustprogress(q: Query, function: ir.Function) -> bool:
    """The function returns, unwinds or has an observable effect, as `willreturn` implies."""
    return q.require(willreturn, function)


def passes_control_on(q: Query, instruction: ir.Instruction) -> bool:
    """Whether execution always goes on after an instruction, or to a successor of it."""
    if may_trap(instruction) or instruction.unwinds_to_caller:
        return False
    if not isinstance(instruction, ir.Call):
        return True
    return call_targets.holds_of_call(q, willreturn, instruction) and call_targets.holds_of_call(
        q, portable.nounwind, instruction
    )
