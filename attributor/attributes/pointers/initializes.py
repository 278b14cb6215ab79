"""`initializes`: the bytes behind an argument that the function writes before it reads them.

The value is a set of bytes, with bit n for the one at offset n. LLVM drops a store to them before
a call, also one that may end in `longjmp`. So a write counts only if it comes before anything at
which execution may stop, which is more than the language reference asks.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from heapq import heappop, heappush

from attributor import ir
from attributor.attributes.control import call_targets, willreturn
from attributor.attributes.control.shape import block_order
from attributor.attributes.framework.declare import pointer_arguments
from attributor.attributes.framework.edits import Edits
from attributor.attributes.framework.positions import CallArgument, written
from attributor.attributes.framework.semantics import intrinsic, is_copied, is_volatile
from attributor.attributes.framework.stated import stated_of_value
from attributor.attributes.framework.trust import trust
from attributor.attributes.pointers import argument_effects, pointer_info, pointer_uses
from attributor.attributes.pointers.accesses import NO_WRITE, NOT_RETURNED, PROVENANCE, Spans
from attributor.attributes.pointers.addresses import address_of, written_length
from attributor.attributes.value.ssa import ssa_form
from attributor.engine import EMPTY, Query, attribute

_MAX_BYTES = 4096
_MAX_BLOCKS = 48
_ALL = (1 << _MAX_BYTES) - 1
_KEPT = PROVENANCE | NOT_RETURNED


def _between(low: int, end: int) -> int:
    low, end = (min(max(each, 0), _MAX_BYTES) for each in (low, end))
    return max((1 << end) - (1 << low), 0)


def _of_ranges(ranges: Iterable[tuple[int, int]], moved_by: int = 0) -> int:
    found = 0
    for low, end in ranges:
        found |= _between(low + moved_by, end + moved_by)
    return found


def _as_ranges(bytes: int) -> list[tuple[int, int]]:
    return [run.span() for run in re.finditer("1+", f"{bytes:b}"[::-1])]


class _ByteSets:
    best = _ALL
    worst = 0

    def meet(self, a: int, b: int) -> int:
        return a & b

    def join(self, a: int, b: int) -> int:
        return a | b

    def describe(self, value: int) -> str:
        return ", ".join(f"{low}..{end}" for low, end in _as_ranges(value)) or "nothing"


def _stated(q: Query, argument: ir.Argument) -> int:
    return _of_ranges(stated_of_value(q, argument).get("initializes", ()))


def _write_back(edits: Edits, argument: ir.Argument, bytes: int) -> None:
    old = written(argument).get("initializes", ())
    keeps_all = all(low >= 0 and end <= _MAX_BYTES for low, end in old)
    if bytes & ~_of_ranges(old) and keeps_all and edits.module.dialect.supports("initializes"):
        edits.add(argument, "initializes", tuple(_as_ranges(bytes)))


@attribute(
    _ByteSets(), known=_stated, inductive=True, positions=pointer_arguments, manifest=_write_back
)
def initializes(q: Query, argument: ir.Argument) -> int:
    """The bytes that each call writes through the argument before it reads them through it."""
    trust(q, argument.function)
    if is_copied(argument):
        q.give_up("it points to a copy", at=argument)
    info = q.require(pointer_info.pointer_info, argument)
    if info.claims & NO_WRITE:
        q.give_up("nothing is written through it", at=argument)
    return _Search(q, argument).run()


class _Search:
    """One pass over the first blocks, in reverse postorder.

    A block starts with the bytes that all paths to it have written. Wherever a path ends, or can
    be followed no further, `result` is cut down to what that path has.
    """

    def __init__(self, q: Query, argument: ir.Argument) -> None:
        self.q = q
        self.argument = argument
        self.uses = pointer_uses.plain_uses(q, argument)
        self.handed_on: dict[ir.Value, list[int]] = defaultdict(list)
        for user, number in self.uses.unresolved:
            if number == pointer_uses.SHARED:
                q.give_up("it is merged with many other pointers", at=user)
            self.handed_on[user].append(number)
        self.result = _ALL
        self.seen = 0  # what any path has written

    def run(self) -> int:
        q, function = self.q, self.argument.function
        order, blocks = block_order(q, function), ssa_form(q, function).blocks
        waiting, at_start = [(0, function.entry)], {function.entry: 0}
        while waiting and self.result:
            number, block = heappop(waiting)
            done = self.through(blocks[block], at_start[block])
            if done is None:
                continue
            for target in block.successors:
                if order[target] <= number or number >= _MAX_BLOCKS:
                    self.limit(done, "the search ends", block.terminator)
                elif target in at_start:
                    at_start[target] &= done
                else:
                    at_start[target] = done
                    heappush(waiting, (order[target], target))
        return q.blame(self.result & self.seen, "no more is written", at=self.argument)

    def limit(self, bytes: int, reason: str, at: ir.Instruction) -> None:
        self.result &= self.q.blame(bytes, reason, at=at)

    def through(self, instructions: Iterable[ir.Instruction], done: int) -> int | None:
        """What a path has written at the end of a block, or None if it ends in the block."""
        for each in instructions:
            self.q.at = each
            touched, sure = self.effect_of(each)
            if touched & ~done:
                self.limit(_ALL & ~touched | done, "the bytes may be read first", each)
            if touched == _ALL:
                return None
            if isinstance(each, ir.Return) or not willreturn.passes_control_on(self.q, each):
                self.limit(done, "the call may end before more is written", each)
                return None
            done |= sure
            self.seen |= sure
        return done

    def effect_of(self, user: ir.Instruction) -> tuple[int, int]:
        """The bytes that must not be touched so before they are written, and those it writes."""
        if numbers := self.handed_on.get(user):
            if isinstance(user, ir.Call) and numbers[0] < len(user.arguments) and len(numbers) == 1:
                return self.effect_of_callee(CallArgument(user, numbers[0]))
            return _ALL, 0
        sites = self.uses.sites
        touched = _covered(sites.get((user, ir.READ), EMPTY))
        if (user, ir.WRITE) not in sites:
            return touched, 0
        if is_volatile(user) or getattr(user, "ordering", None) or "atomic" in intrinsic(user):
            return touched | _covered(sites[user, ir.WRITE]), 0
        if isinstance(user, ir.Store):
            pointer, size = user.pointer, self.q.program.data_layout.store_size(user.value.type)
        else:
            pointer, size = user.operands[0], written_length(self.q, user)
        offset = self.offset_of(pointer)
        return touched, 0 if offset is None or size is None else _between(offset, offset + size)

    def effect_of_callee(self, passed: CallArgument) -> tuple[int, int]:
        q, call = self.q, passed.call
        summary, _ = argument_effects.at_call(q, passed)
        offset = self.offset_of(passed.value)
        if offset is None or summary.claims & _KEPT != _KEPT or call.bundles:
            return _ALL, 0
        # A summary does not say if a write is volatile or atomic.
        touched = _covered(summary.reads, offset) | _covered(summary.writes, offset)
        callee = call_targets.plain_callee(q, call)
        if callee is None or passed.index >= len(callee.arguments) or is_copied(passed):
            return touched, 0
        formal = callee.arguments[passed.index]
        sure = (
            0 if is_copied(formal) else _of_ranges(_as_ranges(q.get(initializes, formal)), offset)
        )
        return touched & ~sure, sure

    def offset_of(self, pointer: ir.Value) -> int | None:
        address = address_of(self.q, pointer)
        return address.constant if address.base is self.argument else None


def _covered(spans: Spans, moved_by: int = 0) -> int:
    if spans is None:
        return _ALL
    return _of_ranges(((each.offset, each.offset + each.size) for each in spans), moved_by)
