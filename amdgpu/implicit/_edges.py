"""The code that a call runs, as the rules for inputs and registers see it."""

from __future__ import annotations

from amdgpu.implicit._bodies import is_built_in, scanned
from amdgpu.targets import is_entry_point
from attributor.attributes import (
    CallEdge,
    address_taken,
    call_targets,
    describe,
    known_edges,
    use_list,
)
from attributor.engine import Input, Query
from attributor.ir import Call, Function, GlobalValue, Instruction, Module


def edges_of(q: Query, call: Call) -> list[CallEdge] | None:
    """The functions that one of a body's `calls` runs, or None if they are not all known."""
    q.at = call
    return None if is_built_in(call) else known_edges(q, call)


Edges = list[tuple[Call, list[CallEdge] | None]]


def edges_in(q: Query, function: Function) -> Edges:
    """`edges_of` each of the calls in a body."""
    return [(call, edges_of(q, call)) for call in scanned(q, function).calls]


def blame_unknown(q: Query, call: Call, bound: int) -> int:
    """Note that a call whose edges are not known leaves no more than `bound`."""
    if is_built_in(call) or isinstance(call.callee, Function):
        return q.blame(bound, "its callee calls code that is not known", at=call)
    reason = "it calls through a pointer that may point anywhere"
    return q.blame(bound, reason, at=call, because=(call_targets, call))


@Input
def pointer_targets(q: Query, module: Module) -> list[Function]:
    """The functions of this module that a call through an unknown pointer may run."""
    return [each for each in address_taken(q, module) if not is_entry_point(each)]


def step_along(q: Query, edge: CallEdge) -> str:
    """One step of a call chain, in words."""
    callee = edge.callee
    if edge.call.callee is callee:
        return f"it calls {callee.reference}"
    return f"it may call {callee.reference} through a pointer{where_taken(q, callee)}"


@Input
def where_taken(q: Query, function: Function) -> str:
    """A clause that names a place where the function's address is taken."""
    pending = list(use_list(q, function))
    for use in pending:
        user = use.user
        if isinstance(user, Call) and user.is_callee(use):
            continue
        if isinstance(user, (Instruction, GlobalValue)):
            return f"; its address is taken in {describe(user)}"
        pending += use_list(q, user)
    return ""
