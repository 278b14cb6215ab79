"""`used_bytes`: how far an object must reach for all that is done with a pointer into it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from attributor import ir
from attributor.attributes.control import call_targets
from attributor.attributes.framework.positions import CallArgument
from attributor.attributes.framework.semantics import intrinsic, is_copied
from attributor.attributes.framework.stated import stated_of_value
from attributor.attributes.framework.trust import trust
from attributor.attributes.pointers import allocations, pointer_uses
from attributor.attributes.pointers.accesses import UNBOUNDED
from attributor.attributes.value.ssa import uses_of
from attributor.engine import BoundedInteger, Query, attribute

if TYPE_CHECKING:
    from attributor.attributes.framework.program import Program

_PROMISING_A_TYPE = ("sret", "byref", "inalloca", "preallocated", "swiftasync", "swifterror")


def _stack_slots(program: Program) -> Iterator[ir.Alloca]:
    for function in program.definitions:
        yield from (each for each in function.instructions() if isinstance(each, ir.Alloca))


@attribute(BoundedInteger(best=0, worst=math.inf), inductive=True, positions=_stack_slots)
def used_bytes(q: Query, root: ir.Argument | ir.Instruction) -> int:
    """Every access through the pointer, and every address made from it, is within so many bytes.

    Dead code counts, and so does the byte at an address that is only computed: past the end of a
    smaller object, it could be poison or the address of another. `dereferenceable` does not.
    """
    q.exclude_virtual_uses(root)
    if isinstance(root, ir.Argument):
        trust(q, root.function)
    uses = pointer_uses.plain_uses(q, root)
    ends: list[tuple[int, ir.Value]] = []
    for pointer, offsets in uses.pointers.items():
        if offsets is None:
            q.give_up("an offset from it is not known", at=pointer)
        if _implies_more_bytes(q, pointer, root):
            q.give_up("more bytes may be promised of it", at=pointer)
        ends += [(offset + 1, pointer) for offset in offsets]
    for (site, _), spans in uses.sites.items():
        if not intrinsic(site).startswith("lifetime."):
            if spans is None or any(each.size == UNBOUNDED for each in spans):
                q.give_up("it is not known which bytes are accessed", at=site)
            ends += [(each.offset + each.size, site) for each in spans]
    for (user, number), offsets in uses.unresolved.items():
        if not isinstance(user, ir.Call) or not 0 <= number < len(user.arguments):
            q.give_up("a copy of it is not followed", at=user)
        q.at = user
        size = _used_by_call(q, CallArgument(user, number))
        ends += [(offset + size, user) for offset in offsets or ()]
    end, place = max(ends, key=lambda each: each[0])
    return q.blame(end, "it is used that far", at=place)


def _implies_more_bytes(q: Query, pointer: ir.Value, root: ir.Value) -> bool:
    """Whether an assumption, metadata or a step on the way to a pointer may go past its offset."""
    if any(intrinsic(user) == "assume" for user, _ in uses_of(q, pointer)):
        return True
    if isinstance(pointer, ir.GetElementPtr):
        signs = [
            each.signed if isinstance(each, ir.ConstantInt) else -1 for each in pointer.operands[1:]
        ]
        return any(signs[:-1]) and min(signs) < 0
    return pointer is not root and isinstance(pointer, ir.Load | ir.Call)


def _used_by_call(q: Query, passed: CallArgument) -> int:
    call, index = passed
    # Any other deallocator may first wipe or read the block.
    if call.callee.name == "free" and "free" in allocations.kind(q, call):
        return 0
    callee = call_targets.plain_callee(q, call)
    if callee is None or index >= len(callee.arguments):
        q.give_up("it is passed to unknown code")
    formal = callee.arguments[index]
    promised = (stated_of_value(q, passed), stated_of_value(q, formal))
    if any(name in each for each in promised for name in _PROMISING_A_TYPE):
        q.give_up("the call takes it for a whole object")
    if is_copied(formal) or is_copied(passed):
        types = [each["byval"] for each in promised if "byval" in each]
        return max(int(q.program.data_layout.alloc_size(each) or UNBOUNDED) for each in types)
    initialized = (end for each in promised for _, end in each.get("initializes", ()))
    return max([q.require(used_bytes, formal), *initialized])
