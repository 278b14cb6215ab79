"""The functions that a call can go to."""

from __future__ import annotations

from collections.abc import Sequence

from amdgpu._linkage import through_aliases
from amdgpu.hip._runtime import LAUNCHES, callee_name
from attributor.attributes import address_taken, call_targets, use_list
from attributor.engine import Input, Query
from attributor.ir import (
    Call,
    Function,
    GlobalValue,
    Instruction,
    Module,
    PointerType,
    Value,
)

_EXIT_HOOKS = ("atexit", "__cxa_atexit")


def shown_targets(q: Query, call: Call) -> Sequence[Function] | None:
    """The targets that data flow gives, or None if it does not give them all."""
    callee = through_aliases(q.program, call.callee)
    if isinstance(callee, Function):
        return [callee]
    found = q.get(call_targets, call)
    # The core's last resort in a closed world is every function whose address is taken.
    if found is None or (q.program.closed_world and _taken_functions(q, call) <= found):
        return None
    return list(found)


def targets(q: Query, call: Call) -> Sequence[Function] | None:
    """Like `shown_targets`, but in a closed world any function of the right type may be one."""
    shown = shown_targets(q, call)
    if (
        shown is not None
        or not q.program.closed_world
        or _points_to_foreign_kernel(q, q.program.module)
    ):
        return shown
    found = q.get(call_targets, call) or ()
    return [
        f for f in found if f.function_type is call.function_type and _has_pointer(q, f)
    ] or None


def _taken_functions(q: Query, call: Call) -> set[Function]:
    taken = address_taken(q, q.program.module)
    return {f for f in taken if f.calling_convention == call.calling_convention}


@Input
def _points_to_foreign_kernel(q: Query, module: Module) -> bool:
    """A kernel of another file shows only as a declared handle, which type info also looks like."""
    return any(
        callee_name(use.user) not in LAUNCHES
        for variable in module.variables
        if variable.is_declaration and variable.is_constant and not variable.name.startswith("_ZT")
        if isinstance(variable.value_type, PointerType)
        for use in use_list(q, variable)
    )


@Input
def _has_pointer(q: Query, function: Function) -> bool:
    """Whether the program can hold its address: one for the loader or `atexit` never returns."""
    pending: list[Value] = [function]
    for value in pending:
        for use in use_list(q, value):
            user = use.user
            if isinstance(user, Instruction):
                is_called = isinstance(user, Call) and user.is_callee(use)
                if not is_called and callee_name(user) not in _EXIT_HOOKS:
                    return True
            elif not isinstance(user, GlobalValue):
                pending.append(user)
            elif not user.name.startswith("llvm."):
                return True
    return False
