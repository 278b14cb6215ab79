"""Following a pointer forwards, to all that is done with it.

Accesses are listed whether or not they are live, and offsets come from the instructions alone.
So the list does not change as more code turns out to be live, which would be quadratic.
"""

from __future__ import annotations

from collections.abc import Iterator

from attributor.attributes import _flags, _liveness, _memory, _summaries
from attributor.attributes._accesses import (
    ADDRESS,
    CLAIMS,
    ESCAPES,
    FREE,
    NO_ADDRESS,
    NO_NULLNESS,
    NO_READ,
    NOT_RETURNED,
    NOT_STORED,
    OFFSETS,
    POINTER_INFOS,
    PROVENANCE,
    SPANS,
    UNBOUNDED,
    Offsets,
    PointerInfo,
    Span,
    Spans,
    Summary,
)
from attributor.attributes._addresses import (
    Address,
    accessed_type,
    object_size,
    step,
    stripped,
    wrapped,
)
from attributor.attributes._declare import pointer_arguments
from attributor.attributes._positions import CallArgument
from attributor.attributes._program import Program, doubt, intrinsic, model, use_list
from attributor.attributes._sets import EMPTY, Ordered
from attributor.engine import Input, Query, attribute
from attributor.ir import (
    READ,
    WRITE,
    Alloca,
    Argument,
    Call,
    CmpXchg,
    ConstantInt,
    ConstantNull,
    DataLayout,
    Freeze,
    Function,
    GlobalValue,
    ICmp,
    InlineAsm,
    Instruction,
    Load,
    MemoryAccess,
    Phi,
    PointerType,
    Return,
    Select,
    Store,
    Value,
)

_ZERO = frozenset([0])
_FEW_STORES = 8
_MAX_PAIRS = 2048
Site = Instruction | None  # the call during which a pointer is used, once it has left its function


def claiming(claims: int) -> PointerInfo:
    return PointerInfo(claims, None, None, None, None)


def _roots(program: Program) -> Iterator[Value]:
    yield from (variable for variable in program.module.variables if variable.is_local)
    yield from pointer_arguments(program)
    for function in program.definitions:
        yield from (each for each in function.instructions() if isinstance(each, Alloca))


@attribute(POINTER_INFOS, positions=_roots)
def pointer_info(q: Query, root: Value) -> PointerInfo:
    """Which bytes are read and written through a pointer, by what, and where it escapes."""
    if isinstance(root, GlobalValue) and not root.is_local:
        q.give_up("it is visible outside the module", at=root)
    if isinstance(root, Argument) and root.function.is_declaration:
        q.give_up("it is only declared", at=root.function)
    q.exclude_virtual_uses(root)
    return _Walk(q, root).run()


class _Walk:
    def __init__(self, q: Query, root: Value) -> None:
        self.q = q
        self.root = root
        self.is_global = isinstance(root, GlobalValue)
        self.layout: DataLayout = q.program.data_layout
        self.claims = CLAIMS.best
        self.sites: dict[tuple[Instruction, int], Spans] = {}
        self.seen: dict[tuple[Value, Site], Offsets] = {}
        self.pending: dict[tuple[Value, Site], None] = {}
        self.escapes: frozenset[Instruction] | None = EMPTY
        self.returned: Offsets = EMPTY

    def run(self) -> PointerInfo:
        self.follow(self.root, None, _ZERO)
        while self.pending:
            (value, site), _ = self.pending.popitem()
            offsets = self.seen[value, site]
            for use in value.uses if isinstance(value, Instruction) else use_list(self.q, value):
                self.use(use.user, use.index, site, offsets)
        pointers = {value: offsets for (value, site), offsets in self.seen.items() if site is None}
        return PointerInfo(self.claims, self.sites, pointers, self.escapes, self.returned)

    def follow(self, value: Value, site: Site, offsets: Offsets) -> None:
        old = self.seen.get((value, site), EMPTY)
        new = OFFSETS.meet(old, offsets)
        if new != old:
            self.seen[value, site] = new
            self.pending[value, site] = None

    def use(self, user: Value, index: int, site: Site, offsets: Offsets) -> None:
        if index == 0 and (moved := step(self.layout, user)):
            self.follow(user, site, self.moved(user, offsets, _displacements(moved)))
        elif not isinstance(user, Instruction):
            if not (isinstance(user, GlobalValue) and self.q.get(_liveness.unused, user)):
                self.q.give_up("its address is part of a constant", at=user)
        elif isinstance(user, MemoryAccess):
            self.memory_access(user, index, site, offsets)
        elif isinstance(user, Call):
            self.call(user, index, site, offsets)
        elif isinstance(user, Phi | Select | Freeze):
            self.follow(user, site, offsets)
        elif isinstance(user, ICmp):
            with_null = isinstance(user.operands[1 - index], ConstantNull) and offsets == _ZERO
            exact = with_null and user.predicate in ("eq", "ne")
            self.lose(NO_NULLNESS if exact else ADDRESS, user, "it is compared")
        elif isinstance(user, Return) and site is None and not self.is_global:
            self.lose(NOT_RETURNED, user, "it is returned")
            if _liveness.can_touch(self.q, user, self.root):
                self.returned = OFFSETS.meet(self.returned, offsets)
        elif user.opcode == "ptrtoaddr":
            self.lose(ADDRESS, user, "its address is taken")
        else:
            if user.opcode == "va_arg":
                self.access(user, site, READ | WRITE, None, None)
            self.escape(user, site, "it is used in a way that is not followed")

    def memory_access(self, user: MemoryAccess, index: int, site: Site, offsets: Offsets) -> None:
        if index == (1 if isinstance(user, Store) else 0):
            size = self.layout.store_size(accessed_type(user))
            self.access(user, site, _memory.access_of(user), offsets, size)
            if user.volatile:
                self.lose(ADDRESS, user, "a volatile access shows its address")
        elif isinstance(user, CmpXchg) and index == 1:
            self.lose(ADDRESS, user, "it is compared")
        elif not (isinstance(user, Store) and self.follow_copies(user, site, offsets)):
            self.escape(user, site, "it is stored")

    def follow_copies(self, store: Store, site: Site, offsets: Offsets) -> bool:
        """Go on at the loads that may read a stored pointer back, and say if that is all reads.

        A load that was followed must stay followed as more is learned, or the rule would not be
        monotone. So where the loads can no longer be named, this gives up.
        """
        q, slot = self.q, stripped(self.layout, store.pointer)
        size = self.layout.store_size(store.value.type)
        if store.volatile or not isinstance(slot.base, Alloca) or size is None:
            return False
        if _is_crowded(q, slot.base):
            return False
        self.lose(NOT_STORED, store, "it is stored")
        info, where = q.get(pointer_info, slot.base), slot.constant
        reads = info.accesses(READ) if where is None else info.overlapping(READ, where, size)
        because = (pointer_info, slot.base, claiming(NO_READ))
        if reads is None:
            q.give_up("it is stored where too much may read it", at=store, because=because)
        followed = not info.is_escaped and bool(info.claims & NOT_RETURNED)
        for reader, _, span in reads:
            load = span.instruction if span else reader
            if isinstance(load, Load) and load.type is store.value.type and not load.volatile:
                # A global is the same object in every function, so its pointers are all listed.
                is_outside = load is not reader and not self.is_global
                self.follow(load, site or (reader if is_outside else None), offsets)
            elif span is None and _may_name_its_loads(q, reader):
                q.give_up("it is stored where a callee may read it", at=store, because=because)
            else:
                followed = False
        return followed

    def call(self, call: Call, index: int, site: Site, offsets: Offsets) -> None:
        name = intrinsic(call)
        if index == len(call.operands) - 1:
            self.access(call, site, READ, None, None)
        elif index >= len(call.argument_attributes):
            if name != "assume":
                self.access(call, site, READ | WRITE | FREE, None, None)
                self.escape(call, site, "it is in an operand bundle")
        elif name.startswith("lifetime.") and isinstance(self.root, Alloca):
            size = object_size(self.layout, self.root)
            self.record(call, site, WRITE, Ordered([Span(call, 0, size or UNBOUNDED)]))
        elif name.startswith(("memcpy.", "memmove.", "memset.")):
            length = call.operands[2]
            size = length.value if isinstance(length, ConstantInt) else UNBOUNDED
            self.access(call, site, READ if index else WRITE, offsets, size)
            if _flags.is_volatile(call):
                self.lose(ADDRESS, call, "a volatile access shows its address")
        else:
            self.passed(CallArgument(call, index), site, offsets)

    def passed(self, passed: CallArgument, site: Site, offsets: Offsets) -> None:
        call = passed.call
        summary, source = _summaries.at_call(self.q, passed)
        lost = ~summary.claims & CLAIMS.best
        for kind, spans in ((READ, summary.reads), (WRITE, summary.writes), (FREE, None)):
            if lost & kind:
                self.record(call, site, kind, self.shifted(spans, offsets))
        if lost & NOT_RETURNED and isinstance(call.type, PointerType):
            self.follow(call, site, self.moved(call, offsets, summary.returned))
        elif lost & NOT_RETURNED and call.uses:
            lost |= ADDRESS | PROVENANCE
        if lost & NO_NULLNESS and offsets != _ZERO:
            lost |= NO_ADDRESS
        lost &= ~(NOT_RETURNED | NOT_STORED)
        if lost & PROVENANCE:
            self.note_escape(call, site)
        for bit in (1 << n for n in range(lost.bit_length())):
            if lost & bit & self.claims:
                because = (_summaries.argument_effects, source, Summary(bit, None, None, None))
                self.lose(bit, call, "it is passed to a call", because if source else None)

    def access(
        self, user: Instruction, site: Site, kinds: int, offsets: Offsets, size: int | None
    ) -> None:
        spans = None
        if offsets is not None and size is not None:
            spans = Ordered([Span(user, offset, size) for offset in offsets])
        for kind, reason in ((READ, "it is read"), (WRITE, "it is written"), (FREE, "it is freed")):
            if kinds & kind:
                self.record(user, site, kind, spans)
                self.lose(kind, user, reason)

    def record(self, user: Instruction, site: Site, kind: int, spans: Spans) -> None:
        key = (site or user, kind)
        if (merged := SPANS.meet(self.sites.get(key, EMPTY), spans)) != EMPTY:
            self.sites[key] = merged

    def escape(self, user: Instruction, site: Site, reason: str) -> None:
        self.lose(ADDRESS | PROVENANCE, user, reason)
        self.note_escape(user, site)

    def note_escape(self, user: Instruction, site: Site) -> None:
        if self.escapes is not None and _liveness.can_touch(self.q, user, self.root):
            if self.is_global:
                self.q.give_up("its address escapes", at=user)
            self.escapes = ESCAPES.meet(self.escapes, Ordered([site or user]))

    def lose(self, claims: int, user: Instruction, reason: str, because: object = None) -> None:
        if self.claims & claims and _liveness.can_touch(self.q, user, self.root):
            self.claims &= ~claims
            bound = PointerInfo(CLAIMS.best & ~claims, {}, {}, EMPTY, EMPTY)
            self.q.blame(bound, reason, at=user, because=because)  # type: ignore[arg-type]

    def moved(self, pointer: Value, offsets: Offsets, by: Offsets) -> Offsets:
        if offsets is None or by is None:
            return None if by != EMPTY else EMPTY
        return OFFSETS.of(wrapped(self.layout, pointer, a + b) for a in offsets for b in by)

    def shifted(self, spans: Spans, offsets: Offsets) -> Spans:
        if spans is None or offsets is None:
            return None if spans != EMPTY else EMPTY
        if offsets == _ZERO:
            return spans
        return SPANS.of(
            Span(each.instruction, wrapped(self.layout, self.root, each.offset + by), each.size)
            for each in spans
            for by in offsets
        )


@Input
def _is_crowded(q: Query, slot: Alloca) -> bool:
    """Whether so many stores and loads share a slot that pairing them all would cost too much."""
    stores = sum(isinstance(use.user, Store) for use in use_list(q, slot))
    return stores > _FEW_STORES and stores * len(use_list(q, slot)) > _MAX_PAIRS


def _may_name_its_loads(q: Query, reader: Instruction) -> bool:
    """Whether the pointer info of a slot could ever list loads that are made during `reader`."""
    if not isinstance(reader, Call):
        return False
    callee = reader.callee
    if not isinstance(callee, Function):
        return not isinstance(callee, InlineAsm)
    found = model(q, callee)
    return not doubt(q, callee) or bool(found and found.callbacks)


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
