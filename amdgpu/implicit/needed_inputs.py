"""The inputs that a function can go without. Needs flow from callees to kernels."""

from __future__ import annotations

from functools import partial

from amdgpu.bodies import constants_in, direct_callees
from amdgpu.implicit.body_needs import ALWAYS_IN_KERNELS, own_needs
from amdgpu.implicit.call_edges import (
    blame_unknown,
    edges_of,
    outward_calls,
    pointer_targets,
    step_along,
    where_taken,
)
from amdgpu.implicit.inputs import (
    ALL,
    HOSTCALL,
    IMPLICITARG,
    INPUTS,
    device_functions,
    marked_unneeded,
)
from amdgpu.implicit.touched_slots import slots_handed_out, untouched_slots
from amdgpu.targets import LDS, is_entry_point, is_graphics, kernels, space_of
from attributor import ir
from attributor.attributes import doubt, stated
from attributor.engine import FLAG, BoundedInteger, Input, Query, attribute
from attributor.graphs import closure


@attribute(INPUTS, positions=device_functions)
def unneeded_inputs(q: Query, function: ir.Function) -> int:
    """The implicit inputs that neither the function nor anything that it calls needs."""
    unneeded = _unneeded_by_body(q, function)
    if reason := doubt(q, function) or (is_graphics(function) and "it is graphics code"):
        return q.blame(kept_promises(q, function), reason, at=function)
    promised_by_all = kept_promises(q, function)
    for call in outward_calls(q, function):
        promised, edges = promised_by_all | kept_promises(q, call), edges_of(q, call)
        if edges is None:
            unneeded &= blame_unknown(q, call, promised)
        for edge in edges or ():
            only_at_launch = ALWAYS_IN_KERNELS * is_entry_point(edge.callee)
            left = q.get(unneeded_inputs, edge.callee) & ~only_at_launch | promised
            because = (unneeded_inputs, edge.callee)
            unneeded &= q.blame(left, step_along(q, edge), at=call, because=because)
    return unneeded


def _unneeded_by_body(q: Query, function: ir.Function) -> int:
    unneeded = ALL
    for need in own_needs(q, function):
        unneeded &= q.blame(ALL & ~need.inputs, need.reason, at=need.at)
    is_overlooked = function in _overlooked_by_lowering(q, function.module)
    if is_overlooked and not q.get(without_unplaced_lds, function):
        left, because = ALL & ~INPUTS.part("lds-kernel-id"), (without_unplaced_lds, function)
        reason = "llc may make it look LDS up by the kernel's number"
        unneeded &= q.blame(left, reason, because=because)
    left, reason = q.get(untouched_slots, function), "it uses the implicit arguments"
    return unneeded & q.blame(left, reason, because=(untouched_slots, function))


@Input
def _overlooked_by_lowering(q: Query, module: ir.Module) -> frozenset[ir.Function]:
    """The functions on which LLVM's lowering of LDS would leave `amdgpu-no-lds-kernel-id`.

    It withdraws that along the direct calls of a kernel, and from the functions that a pointer may
    point to. It overlooks the local functions that only those call.
    """
    callees, pointed_to = partial(direct_callees, q), pointer_targets(q, module)
    called = closure((each for kernel in kernels(module) for each in callees(kernel)), callees)
    return frozenset(f for f in closure(pointed_to, callees) if f.is_local) - {*pointed_to, *called}


@attribute(FLAG)
def without_unplaced_lds(q: Query, function: ir.Function) -> bool:
    """Neither the function nor a known callee names an LDS variable that has no address yet."""
    for constant, at in constants_in(q, function).items():
        if isinstance(constant, ir.GlobalValue) and space_of(constant) == LDS:
            if "absolute_symbol" not in constant.metadata:
                q.give_up("it names LDS that has no address yet", at=at)
    for call in outward_calls(q, function):
        for edge in edges_of(q, call) or ():
            q.require(without_unplaced_lds, edge.callee)
    return True


def kept_promises(q: Query, position: ir.Function | ir.Call) -> int:
    """The `amdgpu-no-*` attributes of a function or call that nothing in the module contradicts.

    They stand for code that cannot be seen.
    """
    if not (promised := marked_unneeded(stated(q, position))):
        return 0
    if isinstance(position, ir.Call):
        return promised & _uncontradicted_at(q, position)
    return promised & q.get(uncontradicted, position) & ~slots_handed_out(q, position)


@attribute(INPUTS)
def uncontradicted(q: Query, position: ir.Function | ir.Module) -> int:
    """The inputs that no body in the module needs, of those that a function may run.

    For the module it is what holds of every function that a pointer may point to.
    """
    if isinstance(position, ir.Function):
        left = _unneeded_by_body(q, position)
        for call in outward_calls(q, position):
            left &= _uncontradicted_at(q, call)
        return left
    left = ALL
    for function in pointer_targets(q, position):
        q.at = function
        reason = f"a pointer may point to {function.reference}{where_taken(q, function)}"
        left &= _uncontradicted_by(q, function, reason)
    return left


def _uncontradicted_at(q: Query, call: ir.Call) -> int:
    if (edges := edges_of(q, call)) is None:
        return _uncontradicted_by(q, call.function.module, "it calls a pointer")
    left = ALL
    for edge in edges:
        left &= _uncontradicted_by(q, edge.callee, step_along(q, edge))
    return left


def _uncontradicted_by(q: Query, code: ir.Function | ir.Module, reason: str) -> int:
    return q.blame(q.get(uncontradicted, code), reason, because=(uncontradicted, code))


class _Necessity(BoundedInteger):
    def describe(self, value: int) -> str:
        return "not needed" if value else "needed"


@attribute(_Necessity(best=1, worst=0), positions=device_functions)
def hostcall(q: Query, function: ir.Function) -> int:
    """Whether a function can go without the buffer through which the device calls the host."""
    if not q.get(unneeded_inputs, function) & (HOSTCALL | IMPLICITARG):
        q.give_up("it needs the hostcall buffer", because=(unneeded_inputs, function, HOSTCALL))
    return 1
