"""Removing writes that nothing reads."""

from __future__ import annotations

from functools import partial

from attributor.attributes import _contents, _flags, _objects, is_live
from attributor.attributes._accesses import NOT_RETURNED, UNBOUNDED
from attributor.attributes._program import intrinsic
from attributor.ir import READ, Argument, Call, ConstantNull, Instruction, Store, Value
from attributor.rewrites._plan import Plan


def remove_dead_stores(plan: Plan) -> None:
    reads = _Reads(plan)
    for write in plan.live():
        if isinstance(write, Store):
            pointer, size = write.pointer, plan.program.data_layout.store_size(write.value.type)
        elif isinstance(write, Call) and intrinsic(write).startswith(
            ("memset.", "memcpy.", "memmove.")
        ):
            pointer, size = write.operands[0], None
        else:
            continue
        if _flags.is_volatile(write) or _flags.is_ordered(write) or write.is_terminator:
            continue
        if not reads.may_see(pointer, size or UNBOUNDED):
            plan.edits.later(partial(_erase, plan, write))


class _Reads:
    def __init__(self, plan: Plan) -> None:
        self._q = plan.q
        self._answers: dict[tuple[Value, int, int], bool] = {}

    def may_see(self, pointer: Value, size: int) -> bool:
        objects = _objects.objects_of(self._q, pointer)
        return not objects or any(self._may_see_in(each, pointer, size) for each in objects)

    def _may_see_in(self, found: Value, pointer: Value, size: int) -> bool:
        q = self._q
        if isinstance(found, Argument | ConstantNull):
            return True
        info = _contents.tracked(q, found, None)
        if info is None or info.pointers is None or not info.claims & NOT_RETURNED:
            return True
        offsets = info.pointers.get(pointer)
        ranges = (
            [(-UNBOUNDED, 2 * UNBOUNDED)] if offsets is None else [(at, size) for at in offsets]
        )
        for start, length in ranges:
            if (found, start, length) not in self._answers:
                reads = info.overlapping(READ, start, length)
                seen = reads is None or any(is_live(q, read.site) for read in reads)
                self._answers[found, start, length] = seen
        return any(self._answers[found, start, length] for start, length in ranges)


def _erase(plan: Plan, write: Instruction) -> None:
    plan.remark("DeadStore", write, "removed a write that nothing reads")
    write.erase()
