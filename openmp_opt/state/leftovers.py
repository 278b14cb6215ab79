"""Clearing away what would keep LLVM's later passes from finishing with a linked runtime."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from attributor import ir
from attributor.attributes import live_blocks, use_list
from attributor.graphs import closure
from openmp_opt.rewrites.plan import Plan
from openmp_opt.runtime.functions import INIT
from openmp_opt.runtime.kernels import TEAM_STATE
from openmp_opt.runtime.shared_memory import is_shared_variable
from openmp_opt.state.variables import COPY_MARK, derived_pointers

_RUNTIME_NAMES = ("__kmpc_", "omp_", "_ZN4ompx")
_SHARING_SPACE = "_ZL29SharedMemVariableSharingSpace"
_SHARING_POINTER = "_ZL32SharedMemVariableSharingSpacePtr"  # to that, or to a larger block


def drop_dead_code(plan: Plan) -> None:
    """Empty the blocks that the folded state has cut off in the copies of runtime functions.

    What only they call can then be deleted. LLVM 19's AMDGPU back end would crash on it.
    """
    for function in filter(plan.q.program.may_change, plan.q.program.definitions):
        if function.name.startswith(_RUNTIME_NAMES) and COPY_MARK in function.name:
            live = plan.q.get(live_blocks, function)
            for block in function.blocks:
                is_dead = live is not None and block not in live
                if is_dead and not isinstance(block.instructions[0], ir.Unreachable):
                    plan.edits.later(partial(_empty, block))


def _empty(block: ir.Block) -> None:
    block.truncate(block.instructions[0])


def allow_inlining(plan: Plan) -> None:
    """The runtime marks some functions `noinline` only so that this pass can find their calls."""
    for function in filter(plan.q.program.may_change, plan.q.program.definitions):
        if plan.is_linked and function.name.startswith(_RUNTIME_NAMES):
            plan.edits.remove(function, "noinline")


def drop_unread_variables(plan: Plan) -> None:
    """Erase the stores of the runtime's start, and those to the team's state, that nothing reads.

    LLVM keeps a variable that can hold a pointer, for the sake of leak checkers.
    """
    for variable in filter(is_shared_variable, plan.module.variables):
        start: list[ir.Value] = [variable]
        pointers = closure(start, derived_pointers)
        uses = [u for each in pointers for u in use_list(plan.q, each) if u.user not in pointers]
        stores = _stores_among(uses)
        is_merged = any(isinstance(each, ir.Phi | ir.Select) for each in pointers)
        is_unread = variable.is_local and len(stores) == len(uses) and not is_merged
        for store in stores if is_unread else ():
            is_runtimes = variable.name == TEAM_STATE or store.function.name.startswith(f"{INIT}.")
            if is_runtimes and not store.volatile:
                plan.edits.later(store.erase)


def drop_unread_arguments(plan: Plan) -> None:
    """Erase the stores that hand arguments to the workers, if no wrapper asks for any."""
    space, slot = (plan.module.symbol(each) for each in (_SHARING_SPACE, _SHARING_POINTER))
    if not (space and slot and space.is_local and slot.is_local):
        return
    loads = [use.user for use in slot.uses if isinstance(use.user, ir.Load)]
    if len(loads) + len(_stores_among(slot.uses)) != len(slot.uses):
        return
    uses = [use for each in closure([space, *loads], derived_pointers) for use in each.uses]

    def is_no_read(use: ir.Use) -> bool:
        if isinstance(use.user, ir.Store):
            return use.index == 1 or use.user.pointer is slot
        if isinstance(use.user, ir.Call):
            return use.user.callee.name == "free"
        return isinstance(use.user, ir.ICmp) or use.user in derived_pointers(use.value)

    if all(map(is_no_read, uses)):
        for store in _stores_among(uses):
            if store.function.name.startswith("__kmpc_"):
                plan.edits.later(store.erase)


def _stores_among(uses: Iterable[ir.Use]) -> list[ir.Store]:
    """The stores that write through a used pointer, and not those that store the pointer."""
    return [use.user for use in uses if isinstance(use.user, ir.Store) and use.index == 1]
