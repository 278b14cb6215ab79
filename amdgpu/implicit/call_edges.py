"""The code that a call runs, as the rules for inputs and registers see it."""

from __future__ import annotations

from collections.abc import Sequence

from amdgpu.bodies import calls_in, may_call
from amdgpu.targets import is_entry_point
from attributor import ir
from attributor.attributes import (
    CallEdge,
    address_taken,
    call_targets,
    describe,
    intrinsic,
    known_edges,
    mentions,
)
from attributor.engine import Input, Query

_CALLING_INTRINSICS = (
    "amdgcn.call.whole.wave", "amdgcn.cs.chain", "coro.await.suspend", "coro.destroy",
    "coro.resume", "experimental.deoptimize", "experimental.gc.statepoint", "experimental.guard",
    "experimental.patchpoint", "icall.branch.funnel", "objc.",
)  # fmt: skip


def _is_built_in(call: ir.Call) -> bool:
    return isinstance(call.callee, ir.InlineAsm) or bool(intrinsic(call))


@Input
def outward_calls(q: Query, function: ir.Function) -> Sequence[ir.Call]:
    """The calls of a function that may run other code."""
    return [
        call
        for call in calls_in(q, function)
        if not _is_built_in(call)
        or (isinstance(call.callee, ir.InlineAsm) and may_call(call.callee))
        or intrinsic(call).startswith(_CALLING_INTRINSICS)
        or any(isinstance(argument, ir.Function) for argument in call.arguments)
    ]


def edges_of(q: Query, call: ir.Call) -> list[CallEdge] | None:
    """The functions that an outward call runs, or None if they are not all known."""
    q.at = call
    return None if _is_built_in(call) else known_edges(q, call)


def blame_unknown(q: Query, call: ir.Call, bound: int) -> int:
    """Note that a call whose edges are not known leaves no more than `bound`."""
    if _is_built_in(call) or isinstance(call.callee, ir.Function):
        return q.blame(bound, "its callee calls code that is not known", at=call)
    reason = "it calls through a pointer that may point anywhere"
    return q.blame(bound, reason, at=call, because=(call_targets, call))


@Input
def pointer_targets(q: Query, module: ir.Module) -> list[ir.Function]:
    """The functions of this module that a call through an unknown pointer may run."""
    return [each for each in address_taken(q, module) if not is_entry_point(each)]


def step_along(q: Query, edge: CallEdge) -> str:
    """One step of a call chain, in words."""
    callee = edge.callee
    if edge.call.callee is callee:
        return f"it calls {callee.reference}"
    return f"it may call {callee.reference} through a pointer{where_taken(q, callee)}"


@Input
def where_taken(q: Query, function: ir.Function) -> str:
    """A clause that names a place where the function's address is taken."""
    places = (each.at for each in mentions(q, function) if not each.is_call)
    return next((f"; its address is taken in {describe(at)}" for at in places), "")
