"""`willreturn` and `mustprogress`."""

from __future__ import annotations

from attributor.attributes import _calls, _flags, _liveness, _memory, _operations
from attributor.attributes._declare import flag_attribute
from attributor.attributes._program import doubt, stated
from attributor.attributes._shape import back_edges, dominators, loops, returns_twice
from attributor.attributes._trip_counts import counted_exits
from attributor.engine import FLAG, Query, attribute
from attributor.ir import WRITE, Block, Call, Function, Instruction, Load
from attributor.portable import _rules


def _call_will_return(q: Query, call: Call) -> bool:
    if may_trap(call):
        q.give_up("a volatile write may end the program", at=call)
    return all(q.require(willreturn, callee) for callee in _calls.callees(q, call))


@flag_attribute("willreturn", inductive=True, at_call=_call_will_return)
def willreturn(q: Query, function: Function) -> bool:
    """Every call of the function comes back, by returning or unwinding."""
    if "mustprogress" in stated(q, function) and q.get(_cannot_stall, function):
        return True
    for operation in _operations.live_operations(q, function):
        q.at = instruction = operation.at
        if operation.synchronizes and may_trap(instruction):
            q.give_up("a volatile write may end the program")
        if isinstance(instruction, Call) and not instruction.has("willreturn"):
            for callee in _rules.callees(q, operation):
                q.require(willreturn, callee)
    if returns_twice(q, function):
        q.give_up("a call in it may return twice", at=function)
    for source, target in back_edges(q, function):
        if _liveness.is_edge_live(q, source, target) and not _is_bounded(q, source, target):
            q.give_up("it has a loop that may not end", at=source.terminator)
    return True


def may_trap(instruction: Instruction) -> bool:
    return not isinstance(instruction, Load) and _flags.is_volatile(instruction)


def _is_bounded(q: Query, latch: Block, header: Block) -> bool:
    function = header.function
    tree = dominators(q, function)
    loop = loops(q, function).loop_of(header)
    if loop is None or loop.header is not header or not tree.dominates(header, latch):
        return False
    return bool(counted_exits(q, (function, loop)))


@attribute(FLAG, name="cannot_stall")
def _cannot_stall(q: Query, function: Function) -> bool:
    """The function must make progress, as must all that it calls, and returning is its only way.

    A callee without `mustprogress` may spin for ever, and that is well defined.
    """
    if "mustprogress" not in stated(q, function):
        q.give_up("it need not make progress", at=function)
    if q.get(_memory.memory, function).access() & WRITE:
        q.give_up("it writes memory", at=function, because=(_memory.memory, function, "write"))
    for call in _liveness.live_instructions(q, function):
        if isinstance(call, Call) and not call.has("willreturn"):
            for callee in _calls.callees(q, call):
                if doubt(q, callee) or not q.get(_cannot_stall, callee):
                    q.require(willreturn, callee)
        elif getattr(call, "ordering", None) is not None:
            q.give_up("an atomic access counts as progress")
    return q.require(_flags.nosync, function)


@flag_attribute("mustprogress")
def mustprogress(q: Query, function: Function) -> bool:
    """The function returns, unwinds or has an observable effect, as `willreturn` implies."""
    return q.require(willreturn, function)


def passes_control_on(q: Query, instruction: Instruction) -> bool:
    """Whether execution always goes on after an instruction, or to a successor of it."""
    if may_trap(instruction) or instruction.unwinds_to_caller:
        return False
    if not isinstance(instruction, Call):
        return True
    return _calls.holds_of_call(q, willreturn, instruction) and _calls.holds_of_call(
        q, _flags.nounwind, instruction
    )
