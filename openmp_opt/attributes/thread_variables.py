"""Global variables of which each thread has its own.

In generic mode the sequential code has a copy that no region uses. In SPMD mode it has not.
"""

from __future__ import annotations

from collections.abc import Sequence

from attributor import ir
from attributor.attributes import intrinsic, trust, use_list
from attributor.engine import FLAG, Input, Query, attribute
from openmp_opt.attributes.memory_spaces import STACK_SPACE
from openmp_opt.attributes.parallel_regions import bodies_run, functions_in, reached_calls
from openmp_opt.runtime.functions import OUTLINED, Role
from openmp_opt.runtime.kernels import kernel_of


def check_thread_variables(q: Query, start: ir.Function) -> None:
    """Give up if the kernel that a function starts may read such a variable."""
    for variable in _thread_variables(q, start.module):
        uses = use_list(q, variable)
        is_unread = all(isinstance(use.user, ir.Store) and use.index == 1 for use in uses)
        if not is_unread or not (variable.is_local or q.get(_runs_only_known_code, start)):
            q.give_up(f"it may read {variable.reference}, of which each thread has its own")


@Input
def _thread_variables(q: Query, module: ir.Module) -> Sequence[ir.GlobalVariable]:
    changing = (each for each in module.variables if not each.is_constant)
    return [v for v in changing if v.thread_local or v.address_space == STACK_SPACE]


@attribute(FLAG, name="runs_only_known_code")
def _runs_only_known_code(q: Query, function: ir.Function) -> bool:
    """The function, its callees and its regions call only known bodies and the runtime."""
    if not kernel_of(q, function):  # whose body counts whatever its linkage
        trust(q, function)
    for call, role in reached_calls(q, function):
        is_region = role is Role.PARALLEL
        callees = functions_in(q, call.operands[OUTLINED]) if is_region else bodies_run(q, call)
        if callees is None and not intrinsic(call):
            q.give_up("it calls unknown code")
        for callee in callees or ():
            q.require(_runs_only_known_code, callee)
    return True
