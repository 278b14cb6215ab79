"""Moving the variables of flang's teams reductions to shared memory, where clang's end up.

On the stack each thread would get a copy in SPMD mode, and only that of thread 0 would be reduced.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from attributor import ir
from attributor.attributes import intrinsic, stripped
from attributor.engine import Query
from openmp_opt.attributes.spmd import runs_alone
from openmp_opt.rewrites.deglobalization import add_variable_for, reserve
from openmp_opt.rewrites.plan import Plan
from openmp_opt.runtime.functions import Role
from openmp_opt.runtime.kernels import GenericKernel, calls_in, generic_kernels


def share_reduction_variables(plan: Plan) -> None:
    q = plan.q
    for kernel in generic_kernels(q):
        for pointer, slot in dict(_reduced(q, kernel)).items():
            size, align = q.program.data_layout.alloc_size(slot.allocated_type), slot.align
            if not size or not align or q.get(runs_alone, slot.function):
                continue
            if _is_the_main_threads(kernel, pointer, slot) and reserve(plan, slot, size, align):
                plan.remark(111, slot, f"moved {size} bytes of a reduction to shared memory")
                plan.edits.later(partial(_move, pointer, slot, size, align))


def _reduced(q: Query, kernel: GenericKernel) -> Iterator[tuple[ir.Instruction, ir.Alloca]]:
    """The stack slots that the kernel lists for a teams reduction, each after its address."""
    function, layout = kernel.init.function, q.program.data_layout
    reductions = [call for call, role in calls_in(q, function) if role is Role.TEAMS_REDUCTION]
    lists = {stripped(layout, each).base for call in reductions for each in call.arguments}
    for each in function.instructions() if lists else ():
        if isinstance(each, ir.Store) and stripped(layout, each.pointer).base in lists:
            match each.value:
                case ir.Alloca() as slot:
                    yield slot, slot
                case ir.Cast(opcode="addrspacecast", value=ir.Alloca() as slot) as cast:
                    yield cast, slot


def _is_the_main_threads(kernel: GenericKernel, pointer: ir.Value, slot: ir.Alloca) -> bool:
    """Whether there is one such variable in a team, which only sequential code names."""
    is_single = slot.block is kernel.init.block and all(
        getattr(count, "value", None) == 1 for count in slot.operands
    )
    users = [use.user for use in (*slot.uses, *pointer.uses) if use.user is not pointer]
    return (
        is_single
        and (pointer is slot or len(slot.uses) == 1)
        and all(
            isinstance(each, ir.Instruction) and each.block in kernel.sequential for each in users
        )
        and not any(intrinsic(each).startswith("lifetime.") for each in users)
        and pointer.type is ir.PointerType(0)
    )


def _move(pointer: ir.Instruction, slot: ir.Alloca, size: int, align: int) -> None:
    pointer.replace_uses(add_variable_for(pointer, size, align))
    for each in dict.fromkeys([pointer, slot]):
        each.erase()
