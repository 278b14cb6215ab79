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
from openmp_opt.rewrites.plan import Plan, unneeded_input_marks
from openmp_opt.runtime.shared_memory import add_shared_variable, is_shared_variable

_RUNTIME_ALIGN = 16
_FOR_GUARDS = 1024  # bytes of shared memory that the moves leave, for the values that leave guards
_OTHER_MEMORY = ir.MemoryEffects.of({"other": ir.READ | ir.WRITE})


def deglobalize(plan: Plan) -> None:
    """The stack comes first: what stops escaping once a variable is on it may then follow."""
    q = plan.q
    if not (found := allocations(q.program)):
        return
    stacks, marks = Stacks(q), unneeded_input_marks(plan.module)
    private = [c for c in found if q.get(fits_the_stack, c) and stacks.take(c.function, size_of(c))]
    for call in private:
        plan.remark(110, call, "moved the globalized variable to the stack")
        plan.edits.later(partial(_to_stack, call, frees(q, call), _align(q, call)))
        plan.edits.withdraw(call.function, marks)
    if not private:
        _share(plan, found, marks)


def _share(plan: Plan, found: list[ir.Call], marks: list[str]) -> None:
    q, limit = plan.q, plan.options["openmp-opt-shared-limit"]
    # What an earlier round or run moved counts against the limit too.
    moved = (v for v in plan.module.variables if is_shared_variable(v) and "_shared" in v.name)
    used = sum(v.value_type.count for v in moved if isinstance(v.value_type, ir.ArrayType))
    for call in found:
        size, align = size_of(call), _align(q, call)
        is_allowed = q.get(fits_shared_memory, call) and (limit is None or used + size <= limit)
        if is_allowed and plan.shared_memory.take([call.function], size + align, _FOR_GUARDS):
            used += size
            plan.remark(111, call, f"moved {size} globalized bytes to shared memory")
            plan.edits.later(partial(_to_shared, call, frees(q, call), align))
            # Fresh memory did not count among a function's effects, and a global does.
            plan.edits.withdraw(call.function, marks, memory=_OTHER_MEMORY)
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


def _to_shared(call: ir.Call, frees: list[ir.Call], align: int) -> None:
    # It is not poison, which would spread to the bit-fields beside an unset one.
    contents = ir.Undef(ir.ArrayType(ir.IntType(8), size_of(call)))
    name = f"{call.name or 'variable'}_shared"
    variable = add_shared_variable(call.function.module, name, contents, align)
    call.replace_uses(ir.ConstantExpr("addrspacecast", call.type, [variable]))
    for each in (*frees, call):
        each.erase()
