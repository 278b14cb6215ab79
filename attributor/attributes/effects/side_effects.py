"""Whether an instruction does anything but compute its result."""

from __future__ import annotations

from attributor import ir
from attributor.attributes.control import willreturn
from attributor.attributes.effects import memory, operations
from attributor.attributes.framework.semantics import (
    MEMORY_INTRINSICS,
    intrinsic,
    is_ordered,
    is_volatile,
)
from attributor.attributes.pointers import allocations
from attributor.attributes.value import constants
from attributor.engine import Query

_KEPT_INTRINSICS = ("dbg.", "fake.use", "coro.", "localescape", "experimental.", "amdgcn.", "seh.")
_WITH_EFFECT = (ir.MemoryAccess, ir.Fence, ir.VAArg, ir.LandingPad, ir.FuncletPad)


def is_removable(q: Query, instruction: ir.Instruction) -> bool:
    """Whether an instruction can go if its result is not needed."""
    if isinstance(instruction, ir.Call):
        return _is_removable_call(q, instruction)
    if isinstance(instruction, ir.Load):
        return not instruction.volatile and instruction.ordering in (None, "unordered")
    if isinstance(instruction, ir.Alloca):
        return "inalloca" not in instruction.flags
    return not (instruction.is_terminator or isinstance(instruction, _WITH_EFFECT))


def _is_removable_call(q: Query, call: ir.Call) -> bool:
    if call.is_terminator or call.tail == "musttail" or call.bundles:
        return False
    name = intrinsic(call)
    if isinstance(call.type, ir.TokenType) or name.startswith(_KEPT_INTRINSICS):
        return False
    if isinstance(call.callee, ir.InlineAsm) and call.callee.side_effects:
        return False
    if name == "assume":
        values = constants.integers(q, call.operands[0])
        return values is not None and not any(each.is_zero for each in values)
    return "alloc" in allocations.kind(q, call) or (
        not memory.of_call(q, call)[0].access() & ir.WRITE
        and willreturn.passes_control_on(q, call)
        and operations.never_synchronizes(q, call)
    )


def is_plain_write(instruction: ir.Instruction) -> bool:
    """Whether it is a store or a memory intrinsic that does nothing but change some bytes."""
    if not isinstance(instruction, ir.Store):
        if instruction.is_terminator or not intrinsic(instruction).startswith(MEMORY_INTRINSICS):
            return False
    return not (is_volatile(instruction) or is_ordered(instruction))
