"""Following a pointer forwards, as far as the instructions alone say what is done with it."""

from __future__ import annotations

from typing import NamedTuple

from attributor.attributes import _flags, _summaries
from attributor.attributes._accesses import (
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
from attributor.attributes._addresses import Address, accessed_type, object_size, step_of, wrapped
from attributor.attributes._crowds import MERGES, crowded_pointers
from attributor.attributes._program import intrinsic, use_list
from attributor.attributes._sets import EMPTY, Ordered
from attributor.engine import Input, Query
from attributor.ir import (
    READ,
    WRITE,
    Alloca,
    Argument,
    Call,
    CmpXchg,
    Constant,
    ConstantInt,
    ConstantNull,
    DataLayout,
    ICmp,
    Instruction,
    Load,
    MemoryAccess,
    Phi,
    Select,
    Store,
    Value,
)

CROWDED = -1  # in place of an operand's number: the pointer is this value, among many others
_REASONS = {READ: "it is read", WRITE: "it is written", FREE: "it is freed"}


class Uses(NamedTuple):
    """What a walk has found.

    losses  for some claims and a reason, the instructions that break them if they are live
    open    by user and operand, the uses whose meaning has to be deduced: the offsets, and the
            argument that receives the pointer in a plain call
    """

    pointers: dict[Value, Offsets]
    sites: dict[tuple[Instruction, int], Spans]
    losses: dict[tuple[int, str], list[Instruction]]
    open: dict[tuple[Value, int], tuple[Offsets, Argument | None]]


@Input
def plain_uses(q: Query, root: Value) -> Uses:
    """The uses of a pointer, and of those that offsets and merges make of it."""
    uses = Uses({}, {}, {}, {})
    Walk(q, root, uses).follow(root, AT_START)
    return uses


class Walk:
    """Adds to some `Uses`."""

    __slots__ = ("layout", "losses", "open", "pending", "pointers", "q", "root", "sites")

    def __init__(self, q: Query, root: Value, uses: Uses) -> None:
        self.q = q
        self.root = root
        self.layout: DataLayout = q.program.data_layout
        self.pointers, self.sites, self.losses, self.open = uses
        self.pending: dict[Value, None] = {}

    def follow(self, start: Value, offsets: Offsets) -> None:
        """Take in a pointer that has some offsets from the root, and all that is made of it."""
        self._merge(start, offsets)
        while self.pending:
            value, _ = self.pending.popitem()
            offsets = self.pointers[value]
            for use in use_list(self.q, value) if isinstance(value, Constant) else value.uses:
                self._use(use.user, use.index, offsets)

    def _reach(self, value: Value, offsets: Offsets) -> None:
        old = self.pointers.get(value, EMPTY)
        new = offsets if old is EMPTY else OFFSETS.meet(old, offsets)
        if new != old:
            self.pointers[value] = new
            self.pending[value] = None

    def _merge(self, value: Value, offsets: Offsets) -> None:
        """`_reach` for a value that other objects may come to as well."""
        if value is self.root or not (
            isinstance(value, Instruction) and value in crowded_pointers(self.q, value.function)
        ):
            self._reach(value, offsets)
        else:
            old = self.open.get((value, CROWDED), (EMPTY,))[0]
            self.open[value, CROWDED] = (OFFSETS.meet(old, offsets), None)

    def _use(self, user: Value, index: int, offsets: Offsets) -> None:
        if isinstance(user, MemoryAccess):
            self._memory_access(user, index, offsets)
        elif index == 0 and (moved := step_of(self.q, user)):
            self._reach(user, self.moved(user, offsets, _displacements(moved)))
        elif isinstance(user, Call):
            self._call(user, index, offsets)
        elif isinstance(user, MERGES):
            self._merge(user, offsets)
        elif isinstance(user, ICmp):
            with_null = isinstance(user.operands[1 - index], ConstantNull) and offsets == AT_START
            exact = with_null and user.predicate in ("eq", "ne")
            self._break(NO_NULLNESS if exact else ADDRESS, user, "it is compared")
        elif isinstance(user, Instruction) and user.opcode == "ptrtoaddr":
            self._break(ADDRESS, user, "its address is taken")
        else:
            if isinstance(user, Instruction) and user.opcode == "va_arg":
                self._access(user, READ | WRITE, None, None)
            self.open[user, index] = (offsets, None)

    def _memory_access(self, user: MemoryAccess, index: int, offsets: Offsets) -> None:
        if index == (1 if isinstance(user, Store) else 0):
            size = self.layout.store_size(accessed_type(user))
            self._access(user, access_of(user), offsets, size)
            if user.volatile:
                self._break(ADDRESS, user, "a volatile access shows its address")
        elif isinstance(user, CmpXchg) and index == 1:
            self._break(ADDRESS, user, "it is compared")
        else:
            self.open[user, index] = (offsets, None)

    def _call(self, call: Call, index: int, offsets: Offsets) -> None:
        name = intrinsic(call)
        if index == len(call.operands) - 1:
            self._access(call, READ, None, None)
        elif index >= len(call.argument_attributes):
            if name != "assume":
                self._access(call, READ | WRITE | FREE, None, None)
                self.open[call, index] = (offsets, None)
        elif name.startswith("lifetime.") and isinstance(self.root, Alloca):
            size = object_size(self.layout, self.root)
            self.record(call, WRITE, frozenset([Span(call, 0, size or UNBOUNDED)]))
        elif name.startswith(("memcpy.", "memmove.", "memset.")):
            length = call.operands[2]
            size = length.value if isinstance(length, ConstantInt) else UNBOUNDED
            self._access(call, READ if index else WRITE, offsets, size)
            if _flags.is_volatile(call):
                self._break(ADDRESS, call, "a volatile access shows its address")
        else:
            self.open[call, index] = (offsets, _summaries.plain_formal(self.q, call, index))

    def _access(self, user: Instruction, kinds: int, offsets: Offsets, size: int | None) -> None:
        spans: Spans = None
        if offsets is not None and size is not None:
            listed = [Span(user, offset, size) for offset in offsets]
            spans = frozenset(listed) if len(listed) == 1 else Ordered(listed)
        for kind in each_claim(kinds):
            self.record(user, kind, spans)
            self._break(kind, user, _REASONS[kind])

    def _break(self, claims: int, user: Instruction, reason: str) -> None:
        self.losses.setdefault((claims, reason), []).append(user)

    def record(self, site: Instruction, kind: int, spans: Spans) -> None:
        key = (site, kind)
        if key in self.sites:
            self.sites[key] = SPANS.meet(self.sites[key], spans)
        elif spans is None or spans:
            self.sites[key] = spans

    def moved(self, pointer: Value, offsets: Offsets, by: Offsets) -> Offsets:
        if offsets is None or by is None:
            return None if by != EMPTY else EMPTY
        sums = [wrapped(self.layout, pointer, a + b) for a in offsets for b in by]
        return frozenset(sums) if len(sums) == 1 else OFFSETS.of(sums)

    def shifted(self, spans: Spans, offsets: Offsets) -> Spans:
        if spans is None or offsets is None:
            return None if spans != EMPTY else EMPTY
        if offsets == AT_START:
            return spans
        return SPANS.of(
            Span(each.instruction, wrapped(self.layout, self.root, each.offset + by), each.size)
            for each in spans
            for by in offsets
        )


def access_of(instruction: MemoryAccess) -> int:
    if isinstance(instruction, Load):
        return READ
    return WRITE if isinstance(instruction, Store) else READ | WRITE


def _displacements(moved: Address) -> Offsets:
    if moved.offset is None:
        return None
    offsets: Offsets = frozenset([moved.offset])
    for index, scale in moved.indices:
        choices = _literal_choices(index, 3)
        if choices is None or offsets is None:
            return None
        offsets = OFFSETS.of(offset + choice * scale for offset in offsets for choice in choices)
    return offsets


def _literal_choices(value: Value, depth: int) -> list[int] | None:
    """The values of a constant, or of a few selects and phis of constants."""
    if isinstance(value, ConstantInt):
        return [value.signed]
    if not depth or not isinstance(value, Select | Phi) or len(value.operands) > 8:
        return None
    found = []
    for operand in value.operands[isinstance(value, Select) :]:
        choices = _literal_choices(operand, depth - 1)
        if choices is None:
            return None
        found += choices
    return found
