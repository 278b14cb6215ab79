"""The functions that a call can go to."""

from __future__ import annotations

from collections.abc import Sequence

from amdgpu.bodies import through_aliases
from amdgpu.hip.runtime import LAUNCHES, callee_name
from attributor import ir
from attributor.attributes import address_taken, call_targets, mentions, use_list
from attributor.engine import Input, Query

_EXIT_HOOKS = ("atexit", "__cxa_atexit")


def shown_targets(q: Query, call: ir.Call) -> Sequence[ir.Function] | None:
    """The targets that data flow gives, or None if it does not give them all."""
    callee = through_aliases(q.program, call.callee)
    if isinstance(callee, ir.Function):
        return [callee]
    found = q.get(call_targets, call)
    if found is not None and q.program.closed_world:
        # The core's last resort there is every function whose address is taken.
        taken = address_taken(q, q.program.module)
        if found >= {f for f in taken if f.calling_convention == call.calling_convention}:
            return None
    return None if found is None else list(found)


def targets(q: Query, call: ir.Call) -> Sequence[ir.Function] | None:
    """Like `shown_targets`, but in a closed world any function of the right type may be one."""
    shown, program = shown_targets(q, call), q.program
    if shown is not None or not program.closed_world:
        return shown
    if _points_to_foreign_kernel(q, program.module):
        return None
    fitting = (f for f in q.get(call_targets, call) or () if f.function_type is call.function_type)
    return [each for each in fitting if _has_pointer(q, each)] or None


@Input
def _points_to_foreign_kernel(q: Query, module: ir.Module) -> bool:
    """A kernel of another file shows only as a declared handle, which type info also looks like."""
    return any(
        callee_name(use.user) not in LAUNCHES
        for variable in module.variables
        if variable.is_declaration and variable.is_constant and not variable.name.startswith("_ZT")
        if isinstance(variable.value_type, ir.PointerType)
        for use in use_list(q, variable)
    )


@Input
def _has_pointer(q: Query, function: ir.Function) -> bool:
    """Whether the program can hold its address: one for the loader or `atexit` never returns."""
    for at in (each.at for each in mentions(q, function) if not each.is_call):
        is_for_the_loader = isinstance(at, ir.GlobalValue) and at.name.startswith("llvm.")
        if not is_for_the_loader and callee_name(at) not in _EXIT_HOOKS:
            return True
    return False
