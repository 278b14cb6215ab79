"""Giving the workers of a generic kernel those arguments of a region that are constants.

The main thread hands over the others in the runtime's shared memory. If none is left, that goes.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from attributor import ir
from attributor.attributes import doubt, intrinsic, stripped
from attributor.graphs import closure
from openmp_opt.rewrites.plan import Plan
from openmp_opt.runtime.functions import ARGUMENTS, WRAPPER, Role, calls_of, role_of

_Use = tuple[ir.Use, int | None]
"""A use of a pointer into an object, with the offset if that is constant."""


def forward_constant_arguments(plan: Plan) -> None:
    for request in calls_of(plan.module, "__kmpc_get_shared_variables"):
        wrapper = request.function
        if not wrapper.is_local or len(wrapper.uses) != 1 or not plan.q.program.may_change(wrapper):
            continue
        parallel, index = wrapper.uses[0].user, wrapper.uses[0].index
        if role_of(parallel) is not Role.PARALLEL or index != WRAPPER or doubt(plan.q, wrapper):
            continue
        passed = _constants_in(parallel.operands[ARGUMENTS], parallel)
        if (loads := _loads_after(request)) is None:
            continue
        known = [(e, passed[at]) for e, at in loads if at in passed and passed[at].type is e.type]
        for load, value in known:
            plan.edits.later(partial(_replace, load, value))
            plan.edits.withdraw(wrapper, plan.input_marks)
        if len(known) == len(loads):
            plan.edits.later(partial(_erase_with_its_answer, request))


def _constants_in(array: ir.Value, parallel: ir.Value) -> dict[int | None, ir.Value]:
    """The constants in an array that is filled once for a parallel call, by their offsets."""
    stored: dict[int | None, ir.Value] = {}
    for use, offset in _uses_of_slot(array):
        if use.user is parallel and use.index == ARGUMENTS:
            continue
        if not isinstance(store := use.user, ir.Store) or use.index != 1:
            return {}
        layout = store.function.module.data_layout
        width = layout.pointer_bits() // 8
        is_whole = offset is not None and offset % width == 0
        if not is_whole or offset in stored or layout.store_size(store.value.type) != width:
            return {}
        stored[offset] = store.value
    return {offset: value for offset, value in stored.items() if _is_same_for_all(value)}


def _is_same_for_all(value: ir.Value) -> bool:
    if isinstance(value, ir.ConstantExpr):
        return all(map(_is_same_for_all, value.operands))
    return isinstance(value, ir.Constant) and not getattr(value, "thread_local", None)


def _loads_after(request: ir.Call) -> list[tuple[ir.Load, int | None]] | None:
    """The loads from the array that a wrapper asks for, if it does nothing else with it."""
    users = [use.user for each in request.arguments[:1] for use, _ in _uses_of_slot(each)]
    arrays = [each for each in users if isinstance(each, ir.Load)]
    if len(users) != len(arrays) + 1 or request.is_terminator:
        return None
    found = [each for array in arrays for each in _uses_into(array)]
    loads = [(use.user, at) for use, at in found if isinstance(use.user, ir.Load)]
    return loads if len(loads) == len(found) and not any(e.volatile for e, _ in loads) else None


def _uses_of_slot(pointer: ir.Value) -> list[_Use]:
    """None of them unless the pointer is to the start of a stack slot."""
    if not isinstance(pointer, ir.Instruction):
        return []
    address = stripped(pointer.function.module.data_layout, pointer)
    base = address.base
    return list(_uses_into(base)) if isinstance(base, ir.Alloca) and address.constant == 0 else []


def _uses_into(base: ir.Instruction) -> Iterator[_Use]:
    def is_derived(value: ir.Value) -> bool:
        return getattr(value, "opcode", "") in ("getelementptr", "addrspacecast")

    start: list[ir.Value] = [base]
    for pointer in closure(start, lambda each: [u.user for u in each.uses if is_derived(u.user)]):
        address = stripped(base.function.module.data_layout, pointer)
        for use in pointer.uses:
            if not is_derived(use.user) and not intrinsic(use.user).startswith("lifetime."):
                yield use, address.constant if address.base is base else None


def _erase_with_its_answer(request: ir.Call) -> None:
    for use, _ in _uses_of_slot(request.arguments[0]):
        if isinstance(use.user, ir.Load):
            _replace(use.user, ir.Poison(use.user.type))
    request.erase()


def _replace(load: ir.Load, value: ir.Value) -> None:
    load.replace_uses(value)
    load.erase()
