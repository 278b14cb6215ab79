"""What the programmer promises with `#pragma omp assumes`."""

from __future__ import annotations

from attributor import ir
from attributor.attributes import Program, assumptions, stated, use_list
from attributor.engine import FLAG, Query, attribute
from openmp_opt.runtime.functions import is_runtime
from openmp_opt.runtime.kernels import is_device_module, kernel_started_by

_AMENABLE = "ompx_spmd_amenable"


def states(q: Query, position: ir.Function | ir.Call, name: str) -> bool:
    """Whether an assumption is written on this very function or call."""
    listed = stated(q, position).get('"llvm.assume"')
    return isinstance(listed, str) and name in listed.split(",")


def assumes(q: Query, call: ir.Call, name: str) -> bool:
    """Whether an assumption holds at a call.

    A declared callee is asked too, so that `what_if` can make the promise in its place.
    """
    holders: list[ir.Function | ir.Call] = [call]
    if isinstance(call.callee, ir.Function) and call.callee.is_declaration:
        holders.append(call.callee)
    found = (q.get(assumptions, each) for each in holders)
    return any(held is None or name in held for held in found)


def _unseen(program: Program) -> list[ir.Function]:
    functions = program.module.functions if is_device_module(program.module) else ()
    unseen = (f for f in functions if not (program.is_final(f) or f.is_intrinsic or is_runtime(f)))
    return [function for function in unseen if ir.direct_calls(function.uses)]


# Inductive, so that no rule sees it hold and then fall: a promised call is not searched, and
# searching one can give a better answer.
@attribute(FLAG, known=lambda q, f: states(q, f, _AMENABLE), inductive=True, positions=_unseen)
def spmd_amenable(q: Query, function: ir.Function) -> bool:
    """Every thread may call the function with no guard: the assumption `ompx_spmd_amenable`."""
    kernel = kernel_started_by(q, function) if function.is_local else None
    if kernel and kernel.function is not function:  # it holds the kernel's code
        call = use_list(q, function)[0].user
        if isinstance(call, ir.Call) and states(q, call, _AMENABLE):
            return True
        return q.require(spmd_amenable, kernel.function)
    q.give_up("it is not declared under `#pragma omp assumes ext_spmd_amenable`", at=function)


def is_amenable(q: Query, call: ir.Call) -> bool:
    """Whether the promise is made of a call, its callee or its function."""
    callee = call.callee
    return (
        states(q, call, _AMENABLE)
        or (isinstance(callee, ir.Function) and q.get(spmd_amenable, callee))
        or q.get(spmd_amenable, call.function)
    )
