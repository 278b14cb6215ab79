"""The inputs that a function can go without. Needs flow from callees to kernels."""

from __future__ import annotations

from amdgpu.implicit._bodies import ALWAYS_IN_KERNELS, scanned, version_of
from amdgpu.implicit._edges import (
    Edges,
    blame_unknown,
    edges_in,
    edges_of,
    pointer_targets,
    step_along,
    where_taken,
)
from amdgpu.implicit._inputs import (
    ALL,
    HOSTCALL,
    IMPLICITARG,
    INPUTS,
    LDS_KERNEL_ID,
    all_slots,
    device_functions,
    marked_unneeded,
)
from amdgpu.implicit._kernel_id import overlooked_by_lowering, without_unplaced_lds
from amdgpu.implicit._tracing import may_be_handed_the_pointer, returned_by, untouched_slots
from amdgpu.targets import is_entry_point, is_graphics
from attributor.attributes import CallEdge, doubt, stated
from attributor.engine import BoundedInteger, Query, attribute
from attributor.ir import Call, Function, Module


@attribute(INPUTS, positions=device_functions)
def unneeded_inputs(q: Query, function: Function) -> int:
    """The implicit inputs that neither the function nor anything that it calls needs."""
    calls = edges_in(q, function)
    unneeded = _unneeded_by_body(q, function, calls)
    promised = kept_promises(q, function)
    if reason := doubt(q, function) or (is_graphics(function) and "it is graphics code"):
        return q.blame(promised, reason, at=function)
    for call, edges in calls:
        q.at = call
        spared = promised | kept_promises(q, call) if call.attributes else promised
        if edges is None:
            unneeded &= blame_unknown(q, call, spared)
        for edge in edges or ():
            left = (
                q.get(unneeded_inputs, edge.callee) & ~_given_only_at_launch(edge.callee) | spared
            )
            if unneeded & ~left:
                because = (unneeded_inputs, edge.callee)
                unneeded &= q.blame(left, step_along(q, edge), at=call, because=because)
    return unneeded


def _given_only_at_launch(callee: Function) -> int:
    return ALWAYS_IN_KERNELS if is_entry_point(callee) else 0


def _unneeded_by_body(q: Query, function: Function, calls: Edges) -> int:
    summary, unneeded = scanned(q, function), ALL
    for need in summary.needs:
        unneeded &= q.blame(ALL & ~need.inputs, need.reason, at=need.at)
    is_overlooked = function in overlooked_by_lowering(q, function.module)
    if is_overlooked and not q.get(without_unplaced_lds, function):
        reason = "llc may make it look LDS up by the kernel's number"
        unneeded &= q.blame(ALL & ~LDS_KERNEL_ID, reason, because=(without_unplaced_lds, function))
    if summary.roots or may_be_handed_the_pointer(calls):
        reason, because = "it uses the implicit arguments", (untouched_slots, function)
        unneeded &= q.blame(q.get(untouched_slots, function), reason, because=because)
    return unneeded


def kept_promises(q: Query, position: Function | Call) -> int:
    """The `amdgpu-no-*` attributes of a function or call that nothing in the module contradicts.

    They stand for code that cannot be seen.
    """
    promised = marked_unneeded(stated(q, position))
    if not promised:
        return 0
    if isinstance(position, Call):
        return promised & _uncontradicted_at(q, position, edges_of(q, position), ALL)
    return promised & q.get(uncontradicted, position) & ~slots_handed_out(q, position)


def slots_handed_out(q: Query, function: Function) -> int:
    """Every slot if the function returns the pointer to them, which an unseen caller may use."""
    if returned_by(q, function) == frozenset():
        return 0
    return all_slots(version_of(q, function.module))


@attribute(INPUTS)
def uncontradicted(q: Query, position: Function | Module) -> int:
    """The inputs that no body in the module needs, of those that a function may run.

    For the module it is what holds of every function that a pointer may point to.
    """
    if isinstance(position, Function):
        calls = edges_in(q, position)
        left = _unneeded_by_body(q, position, calls)
        for call, edges in calls:
            left = _uncontradicted_at(q, call, edges, left)
        return left
    left = ALL
    for function in pointer_targets(q, position):
        reason = f"a pointer may point to {function.reference}{where_taken(q, function)}"
        found = q.get(uncontradicted, function)
        left &= q.blame(found, reason, at=function, because=(uncontradicted, function))
    return left


def _uncontradicted_at(q: Query, call: Call, edges: list[CallEdge] | None, left: int) -> int:
    q.at, module = call, call.function.module
    if edges is None:
        found = q.get(uncontradicted, module)
        return left & q.blame(found, "it calls a pointer", because=(uncontradicted, module))
    for edge in edges:
        found = q.get(uncontradicted, edge.callee)
        if left & ~found:
            left &= q.blame(found, step_along(q, edge), because=(uncontradicted, edge.callee))
    return left


def needs_hostcall(q: Query, function: Function) -> bool:
    return not q.get(unneeded_inputs, function) & (HOSTCALL | IMPLICITARG)


class _Necessity(BoundedInteger):
    def describe(self, value: int) -> str:
        return "not needed" if value else "needed"


@attribute(_Necessity(best=1, worst=0), positions=device_functions)
def hostcall(q: Query, function: Function) -> int:
    """Whether a function can go without the buffer through which the device calls the host."""
    if needs_hostcall(q, function):
        reason = "it needs the hostcall buffer"
        q.give_up(reason, because=(unneeded_inputs, function, HOSTCALL))
    return 1
