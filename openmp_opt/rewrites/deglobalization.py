"""Moving globalized variables to the stack or to shared memory."""

from __future__ import annotations

from functools import partial

from attributor import ir
from attributor.attributes import allocator_alignment, pointer_info
from attributor.engine import Query
from attributor.rewrites import move_to_stack
from openmp_opt.attributes.globalization import (
    allocations,
    fits_shared_memory,
    fits_the_stack,
    frees,
    size_of,
)
from openmp_opt.attributes.stack_use import Stacks
from openmp_opt.rewrites.plan import Plan
from openmp_opt.runtime.shared_memory import add_shared_variable

_RUNTIME_ALIGN = 16
_FOR_GUARDS = 1024  # bytes of shared memory that the moves leave, for the values that leave guards
_OTHER_MEMORY = ir.MemoryEffects.of({"other": ir.READ | ir.WRITE})


def deglobalize(plan: Plan) -> None:
    """The stack comes first: what stops escaping once a variable is on it may then follow."""
    q = plan.q
    if not (found := allocations(q.program)):
        return
    stacks = Stacks(q)
    private = [c for c in found if q.get(fits_the_stack, c) and stacks.take(c.function, size_of(c))]
    for call in private:
        plan.remark(110, call, "moved the globalized variable to the stack")
        plan.edits.later(partial(_to_stack, call, frees(q, call), _align(q, call)))
        plan.edits.withdraw(call.function, plan.input_marks)
    if not private:
        _share(plan, found)


def reserve(plan: Plan, allocation: ir.Instruction, size: int, align: int) -> bool:
    """Set shared memory aside for a variable that is to move there, if it fits."""
    limit, function = plan.options["openmp-opt-shared-limit"], allocation.function
    if limit is not None and plan.moved_bytes + size > limit:
        return False
    if not plan.shared_memory.take([function], size + align, _FOR_GUARDS):
        return False
    plan.moved_bytes += size
    # Fresh memory did not count among a function's effects, and a global does.
    plan.edits.withdraw(function, plan.input_marks, memory=_OTHER_MEMORY)
    return True


def _share(plan: Plan, found: list[ir.Call]) -> None:
    q = plan.q
    for call in found:
        size, align = size_of(call), _align(q, call)
        if q.get(fits_shared_memory, call) and reserve(plan, call, size, align):
            plan.remark(111, call, f"moved {size} globalized bytes to shared memory")
            plan.edits.later(partial(_to_shared, call, frees(q, call), align))
            continue
        plan.remark(112, call, "a variable stays on the runtime's heap, which is slow")
        for escape in q.get(pointer_info, call).escapes or ():
            if isinstance(escape, ir.Call):
                advice = "if it does not, mark the parameter `__attribute__((noescape))`"
                plan.remark(113, escape, f"the call may keep the variable; {advice}")


def _align(q: Query, call: ir.Call) -> int:
    """The most that the runtime, the declaration or the call promises."""
    return max(_RUNTIME_ALIGN, allocator_alignment(q, call) or 1)


def _to_stack(call: ir.Call, frees: list[ir.Call], align: int) -> None:
    # The slot is named after the call, and `Stacks` knows it by that.
    call.name = call.name or "variable"  # type: ignore[misc]
    move_to_stack(call, frees, size_of(call), align)


def add_variable_for(allocation: ir.Instruction, size: int, align: int) -> ir.Constant:
    """The address of a new variable in shared memory, to take the place of an allocation."""
    # It is not poison, which would spread to the bit-fields beside an unset one.
    contents = ir.Undef(ir.ArrayType(ir.IntType(8), size))
    name = f"{allocation.name or 'variable'}_shared"
    variable = add_shared_variable(allocation.function.module, name, contents, align)
    return ir.ConstantExpr("addrspacecast", allocation.type, [variable])


def _to_shared(call: ir.Call, frees: list[ir.Call], align: int) -> None:
    call.replace_uses(add_variable_for(call, size_of(call), align))
    for each in (*frees, call):
        each.erase()
