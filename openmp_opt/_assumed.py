"""What the programmer promises with `#pragma omp assumes`."""

from __future__ import annotations

from attributor.attributes import Program, assumptions, stated, use_list
from attributor.engine import FLAG, Query, attribute
from attributor.ir import Call, Function
from openmp_opt._kernels import is_device_module, kernel_started_by
from openmp_opt._runtime import is_runtime

_AMENABLE = "ompx_spmd_amenable"


def _states(q: Query, position: Function | Call, name: str) -> bool:
    """Whether the assumption is written on this very function or call."""
    listed = stated(q, position).get('"llvm.assume"')
    return isinstance(listed, str) and name in listed.split(",")


def assumes(q: Query, call: Call, name: str) -> bool:
    """A declared callee is asked too, so that `what_if` can make the promise in its place."""
    callee = call.callee
    holders = (call, callee) if isinstance(callee, Function) and callee.is_declaration else (call,)
    found = (q.get(assumptions, each) for each in holders)
    return any(held is None or name in held for held in found)


def _unseen_callees(program: Program) -> list[Function]:
    if not is_device_module(program.module):
        return []
    return [
        function
        for function in program.module.functions
        if not (program.is_final(function) or function.is_intrinsic or is_runtime(function))
        and any(isinstance(use.user, Call) and use.user.is_callee(use) for use in function.uses)
    ]


# Inductive, so that no rule sees it hold and then fall: a promised call is not searched, and
# searching one can give a better answer.
@attribute(
    FLAG,
    known=lambda q, function: _states(q, function, _AMENABLE),
    inductive=True,
    positions=_unseen_callees,
)
def spmd_amenable(q: Query, function: Function) -> bool:
    """Every thread may call the function with no guard: the assumption `ompx_spmd_amenable`."""
    kernel = kernel_started_by(q, function) if function.is_local else None
    if kernel and kernel.function is not function:  # it holds the kernel's code
        call = use_list(q, function)[0].user
        if isinstance(call, Call) and _states(q, call, _AMENABLE):
            return True
        return q.require(spmd_amenable, kernel.function)
    q.give_up("it is not declared under `#pragma omp assumes ext_spmd_amenable`", at=function)


def is_amenable(q: Query, call: Call) -> bool:
    """Whether the promise is made of a call, its callee or its function."""
    callee = call.callee
    return (
        _states(q, call, _AMENABLE)
        or (isinstance(callee, Function) and q.get(spmd_amenable, callee))
        or q.get(spmd_amenable, call.function)
    )
