"""Following a pointer forwards, as far as the instructions alone say what is done with it."""

from __future__ import annotations

from itertools import chain
from typing import NamedTuple

import attrs

from attributor import ir
from attributor.attributes.framework.semantics import (
    MEMORY_INTRINSICS,
    access_of,
    accessed_type,
    intrinsic,
    is_volatile,
)
from attributor.attributes.pointers.accesses import (
    ADDRESS,
    AT_START,
    FREE,
    NO_NULLNESS,
    OFFSETS,
    SPANS,
    UNBOUNDED,
    Offsets,
    Span,
    Spans,
    each_claim,
)
from attributor.attributes.pointers.addresses import (
    Address,
    object_size,
    step_of,
    wrapped,
    written_length,
)
from attributor.attributes.value.ssa import COPIED, definition, ssa_form, uses_of
from attributor.engine import EMPTY, Input, Ordered, Query

_MERGES = (ir.Phi, ir.Select, ir.Freeze)
_MANY = 64
_REASONS = {ir.READ: "it is read", ir.WRITE: "it is written", FREE: "it is freed"}

SHARED = -2
"""In place of an operand's number: the user is a merge whose own pointer info is taken over."""


class Operand(NamedTuple):
    user: ir.Value
    number: int


class Loss(NamedTuple):
    """Some claims, and why an instruction breaks them."""

    claims: int
    reason: str


@Input
def _shares_merges(q: Query, function: ir.Function) -> bool:
    """Whether a function has so many objects and merges that following each would be quadratic."""
    objects: set[ir.Value] = set(function.arguments)
    merges = 0
    form = ssa_form(q, function)
    for each in chain(form.instructions(), form.phis):
        if isinstance(each, ir.Alloca):
            objects.add(each)
        elif isinstance(each, (*_MERGES, ir.Call)) and isinstance(each.type, ir.PointerType):
            merges += len(each.operands) - 1
            if not isinstance(each, ir.Call):
                objects.update(v for v in each.operands if isinstance(v, (ir.GlobalValue, ir.Call)))
    return len(objects) > _MANY and merges > _MANY


@Input
def plain_uses(q: Query, root: ir.Value) -> Uses:
    """The uses of a pointer, and of those that offsets and merges make of it."""
    found = Uses(root)
    found.follow(q, root, AT_START)
    return found


@attrs.define
class Uses:
    """What a walk from `root` has found.

    pointers    the offsets from the root that each pointer may have
    sites       the spans of each (instruction, kind of access)
    losses      the instructions that break some claims, if they are live
    unresolved  the operands whose meaning has to be deduced, with their offsets
    """

    root: ir.Value
    pointers: dict[ir.Value, Offsets] = attrs.Factory(dict)
    sites: dict[tuple[ir.Instruction, int], Spans] = attrs.Factory(dict)
    losses: dict[Loss, list[ir.Instruction]] = attrs.Factory(dict)
    unresolved: dict[Operand, Offsets] = attrs.Factory(dict)

    def follow(self, q: Query, start: ir.Value, offsets: Offsets) -> None:
        """Take in a pointer that has some offsets from the root, and all that is made of it."""
        pending = [start] if self._merge(q, start, offsets) else []
        while pending:
            pointer = pending.pop()
            offsets = self.pointers[pointer]
            for user, number in uses_of(q, pointer):
                if self._use(q, user, number, offsets):
                    pending.append(user)

    def _use(self, q: Query, user: ir.Value, number: int, offsets: Offsets) -> bool:
        """Take in one use, and say if the user is a pointer with new offsets."""
        if number == COPIED or isinstance(user, _MERGES):
            return self._merge(q, user, offsets)
        if isinstance(user, ir.MemoryAccess):
            self._memory_access(q, user, number, offsets)
        elif number == 0 and (moved := step_of(q, user)):
            return self._reach(user, offset_sums(q, user, offsets, _displacements(q, moved)))
        elif isinstance(user, ir.Call):
            self._call(q, user, number, offsets)
        elif isinstance(user, ir.ICmp):
            other = definition(q, user.operands[1 - number])
            tests_null = isinstance(other, ir.ConstantNull) and user.predicate in ("eq", "ne")
            shown = NO_NULLNESS if tests_null and offsets == AT_START else ADDRESS
            self._break(shown, user, "it is compared")
        elif isinstance(user, ir.Instruction) and user.opcode == "ptrtoaddr":
            self._break(ADDRESS, user, "its address is taken")
        else:
            if isinstance(user, ir.VAArg):
                self._access(user, ir.READ | ir.WRITE, None, None)
            self.unresolved[Operand(user, number)] = offsets
        return False

    def _reach(self, pointer: ir.Value, offsets: Offsets) -> bool:
        old = self.pointers.get(pointer, EMPTY)
        new = offsets if old is EMPTY else OFFSETS.meet(old, offsets)
        if new != old:
            self.pointers[pointer] = new
        return new != old

    def _merge(self, q: Query, pointer: ir.Value, offsets: Offsets) -> bool:
        """`_reach` for a pointer that other objects may come to as well."""
        if pointer is not self.root and isinstance(pointer, ir.Instruction):
            if _shares_merges(q, pointer.block.function):
                key = Operand(pointer, SHARED)
                self.unresolved[key] = OFFSETS.meet(self.unresolved.get(key, EMPTY), offsets)
                return False
        return self._reach(pointer, offsets)

    def _memory_access(
        self, q: Query, user: ir.MemoryAccess, number: int, offsets: Offsets
    ) -> None:
        if number == (1 if isinstance(user, ir.Store) else 0):
            size = q.program.data_layout.store_size(accessed_type(user))
            self._access(user, access_of(user), offsets, size)
            if user.volatile:
                self._break(ADDRESS, user, "a volatile access shows its address")
        elif isinstance(user, ir.CmpXchg) and number == 1:
            self._break(ADDRESS, user, "it is compared")
        else:
            self.unresolved[Operand(user, number)] = offsets

    def _call(self, q: Query, call: ir.Call, number: int, offsets: Offsets) -> None:
        name = intrinsic(call)
        if number == len(call.operands) - 1:
            self._access(call, ir.READ, None, None)
        elif number >= len(call.argument_attributes):
            if name != "assume":
                self._access(call, ir.READ | ir.WRITE | FREE, None, None)
                self.unresolved[Operand(call, number)] = offsets
        elif name == "localescape":  # it acts from the start of the function, wherever it stands
            q.give_up("other functions may find it in the frame", at=call)
        elif name.startswith("lifetime.") and isinstance(self.root, ir.Alloca):
            size = object_size(q.program.data_layout, self.root)
            self.record(call, ir.WRITE, frozenset([Span(call, 0, size or UNBOUNDED)]))
        elif name.startswith(MEMORY_INTRINSICS):
            size = written_length(q, call)
            kind = ir.READ if number else ir.WRITE
            self._access(call, kind, offsets, UNBOUNDED if size is None else size)
            if is_volatile(call):
                self._break(ADDRESS, call, "a volatile access shows its address")
        else:
            self.unresolved[Operand(call, number)] = offsets

    def _access(self, user: ir.Instruction, kinds: int, offsets: Offsets, size: int | None) -> None:
        spans: Spans = None
        if offsets is not None and size is not None:
            listed = [Span(user, offset, size) for offset in offsets]
            spans = frozenset(listed) if len(listed) == 1 else Ordered(listed)
        for kind in each_claim(kinds):
            self.record(user, kind, spans)
            self._break(kind, user, _REASONS[kind])

    def _break(self, claims: int, user: ir.Instruction, reason: str) -> None:
        self.losses.setdefault(Loss(claims, reason), []).append(user)

    def record(self, site: ir.Instruction, kind: int, spans: Spans) -> None:
        key = (site, kind)
        if key in self.sites:
            self.sites[key] = SPANS.meet(self.sites[key], spans)
        elif spans is None or spans:
            self.sites[key] = spans


def offset_sums(q: Query, pointer: ir.Value, offsets: Offsets, by: Offsets) -> Offsets:
    """Each of some offsets moved by each of some others, in the index width of a pointer."""
    if offsets is None or by is None:
        return None if by != EMPTY else EMPTY
    sums = [wrapped(q.program.data_layout, pointer, a + b) for a in offsets for b in by]
    return frozenset(sums) if len(sums) == 1 else OFFSETS.of(sums)


def shifted(q: Query, pointer: ir.Value, spans: Spans, offsets: Offsets) -> Spans:
    """Each of some spans moved by each of some offsets, in the index width of a pointer."""
    if spans is None or offsets is None:
        return None if spans != EMPTY else EMPTY
    if offsets == AT_START:
        return spans
    layout = q.program.data_layout
    return SPANS.of(
        Span(each.instruction, wrapped(layout, pointer, each.offset + by), each.size)
        for each in spans
        for by in offsets
    )


def _displacements(q: Query, moved: Address) -> Offsets:
    if moved.offset is None:
        return None
    offsets: Offsets = frozenset([moved.offset])
    for index, scale in moved.indices:
        choices = _literal_choices(q, index, 3)
        if choices is None or offsets is None:
            return None
        offsets = OFFSETS.of(offset + choice * scale for offset in offsets for choice in choices)
    return offsets


def _literal_choices(q: Query, value: ir.Value, depth: int) -> list[int] | None:
    """The values of a constant, or of a few selects and phis of constants."""
    if isinstance(value, ir.ConstantInt):
        return [value.signed]
    if not depth or not isinstance(value, ir.Select | ir.Phi) or len(value.operands) > 8:
        return None
    found = []
    for operand in value.operands[isinstance(value, ir.Select) :]:
        choices = _literal_choices(q, definition(q, operand), depth - 1)
        if choices is None:
            return None
        found += choices
    return found
