"""All that is done with a pointer: its plain uses, and what callees and copies of it add.

Accesses are listed whether or not they are live, and offsets come from the instructions alone.
So the list does not change as more code turns out to be live, which would be quadratic.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from attributor.attributes import _liveness, _pointer_uses, _summaries
from attributor.attributes._accesses import (
    ADDRESS,
    AT_START,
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
    Offsets,
    PointerInfo,
    Summary,
    claiming,
    each_claim,
    lacking,
)
from attributor.attributes._addresses import address_of
from attributor.attributes._crowds import is_crowded
from attributor.attributes._declare import pointer_arguments
from attributor.attributes._positions import CallArgument
from attributor.attributes._program import Program, doubt, model, use_list
from attributor.attributes._sets import EMPTY
from attributor.engine import Attribute, Query, attribute
from attributor.ir import (
    READ,
    WRITE,
    Alloca,
    Argument,
    Call,
    Function,
    GlobalValue,
    InlineAsm,
    Instruction,
    Load,
    MemoryAccess,
    PointerType,
    Return,
    Store,
    Value,
)

_MAX_SHARED = 128  # the accesses, and the pointers, that each of a crowd of objects takes over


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
    if isinstance(root, Argument) and root.has("swiftasync"):
        q.give_up("a copy of it is kept in the frame", at=root)
    q.exclude_virtual_accesses(root)
    return _Deduction(q, root).run()


def offsets_of(q: Query, info: PointerInfo, root: Value, pointer: Value) -> Offsets:
    """The offsets from `root`, whose pointer info is given, that a pointer based on it may have."""
    if info.pointers is not None:
        return info.pointers.get(pointer, EMPTY)
    address = address_of(q, pointer)
    if address.base is not root or address.constant is None:
        return None
    return frozenset([address.constant])


class _Deduction:
    walk: _pointer_uses.Walk  # only where the plain uses leave something open

    def __init__(self, q: Query, root: Value) -> None:
        self.q = q
        self.root = root
        self.is_global = isinstance(root, GlobalValue)
        self.claims = CLAIMS.best
        self.escapes: frozenset[Instruction] | None = EMPTY
        self.returned: Offsets = EMPTY
        self.shared: dict[Value, Offsets] | None = {}  # past a crowded pointer; None if too many

    def run(self) -> PointerInfo:
        plain = _pointer_uses.plain_uses(self.q, self.root)
        self.lose_live(plain.losses)
        if not plain.open:
            return PointerInfo(self.claims, plain.sites, plain.pointers, EMPTY, EMPTY)
        uses = _pointer_uses.Uses(plain.pointers.copy(), plain.sites.copy(), {}, {})
        self.walk = _pointer_uses.Walk(self.q, self.root, uses)
        pending = plain.open
        while pending:
            for (user, index), (offsets, formal) in pending.items():
                self.use(user, index, offsets, formal)
            pending, self.walk.open = self.walk.open, {}
        self.lose_live(uses.losses)
        for pointer, offsets in (self.shared or {}).items():
            uses.pointers[pointer] = OFFSETS.meet(uses.pointers.get(pointer, EMPTY), offsets)
        pointers = None if self.shared is None else uses.pointers
        return PointerInfo(self.claims, uses.sites, pointers, self.escapes, self.returned)

    def use(self, user: Value, index: int, offsets: Offsets, formal: Argument | None) -> None:
        if not isinstance(user, Instruction):
            if not (isinstance(user, GlobalValue) and self.q.get(_liveness.unused, user)):
                self.q.give_up("its address is part of a constant", at=user)
        elif index == _pointer_uses.CROWDED:
            self.share(user, offsets)
        elif isinstance(user, Call):
            if index < len(user.argument_attributes):
                self.passed(user, index, offsets, formal)
            else:
                self.escape(user, "it is in an operand bundle")
        elif isinstance(user, MemoryAccess):
            if not (isinstance(user, Store) and self.follow_copies(user, offsets)):
                self.escape(user, "it is stored")
        elif isinstance(user, Return) and not self.is_global:
            self.give_back(user, offsets)
        else:
            self.escape(user, "it is used in a way that is not followed")

    def give_back(self, user: Instruction, offsets: Offsets) -> None:
        self.lose(NOT_RETURNED, user, "it is returned")
        if _liveness.can_touch(self.q, user, self.root):
            self.returned = OFFSETS.meet(self.returned, offsets)

    def follow_copies(self, store: Store, offsets: Offsets) -> bool:
        """Go on at the loads that may read a stored pointer back, and say if that is all reads.

        A load that was followed must stay followed as more is learned, or the rule would not be
        monotone. So where the loads can no longer be named, this gives up.
        """
        q, slot = self.q, address_of(self.q, store.pointer)
        size, where = self.walk.layout.store_size(store.value.type), slot.constant
        if store.volatile or not isinstance(slot.base, Alloca) or size is None:
            return False
        if is_crowded(q, slot.base, where):
            return False
        self.lose(NOT_STORED, store, "it is stored")
        info = q.get(pointer_info, slot.base)
        reads = info.accesses(READ) if where is None else info.overlapping(READ, where, size)
        because = (pointer_info, slot.base, claiming(NO_READ))
        if reads is None:
            q.give_up("it is stored where too much may read it", at=store, because=because)
        followed = not info.is_escaped and bool(info.claims & NOT_RETURNED)
        for reader, _, span in reads:
            load = span.instruction if span else reader
            if isinstance(load, Load) and load.type is store.value.type and not load.volatile:
                self.follow_load(load, reader, offsets)
            elif span is None and _may_name_its_loads(q, reader):
                q.give_up("it is stored where a callee may read it", at=store, because=because)
            else:
                followed = False
        return followed

    def follow_load(self, load: Load, reader: Instruction, offsets: Offsets) -> None:
        # A global is the same object in every function, so its pointers there are listed too.
        if load is reader or (self.is_global and not _is_busy(self.q, load)):
            self.walk.follow(load, offsets)
            return
        if self.is_global:
            self.shared = None
        lost = self.apply(self.q.require(_summaries.copy_effects, load), reader, offsets)
        self.lose_to(_summaries.copy_effects, load, lost, reader, "a callee loads it")

    def passed(self, call: Call, index: int, offsets: Offsets, formal: Argument | None) -> None:
        if formal is None:
            summary, formal = _summaries.at_call(self.q, CallArgument(call, index))
        else:
            summary = self.q.get(_summaries.argument_effects, formal)
        lost = self.apply(summary, call, offsets)
        if not summary.claims & NOT_RETURNED:
            if isinstance(call.type, PointerType):
                self.walk.follow(call, self.walk.moved(call, offsets, summary.returned))
            elif call.uses:
                lost |= ADDRESS | PROVENANCE
        self.lose_to(_summaries.argument_effects, formal, lost, call, "it is passed to a call")

    def apply(self, summary: Summary, site: Instruction, offsets: Offsets) -> int:
        """List a callee's accesses, and give the claims that it breaks."""
        walk, lost = self.walk, _lost(summary.claims, offsets) & ~NOT_STORED
        if lost & READ:
            walk.record(site, READ, walk.shifted(summary.reads, offsets))
        if lost & WRITE:
            walk.record(site, WRITE, walk.shifted(summary.writes, offsets))
        if lost & FREE:
            walk.record(site, FREE, None)
        return lost

    def lose_to(
        self,
        effects: Attribute[Any, Summary],
        source: Value | None,
        lost: int,
        site: Instruction,
        reason: str,
    ) -> None:
        if lost & PROVENANCE:
            self.note_escape(site)
        if lost & self.claims and _liveness.can_touch(self.q, site, self.root):
            for bit in each_claim(lost & self.claims):
                because = None if source is None else (effects, source, Summary.part(bit))
                self.q.blame(lacking(bit), reason, at=site, because=because)
            self.claims &= ~lost

    def share(self, crowded: Instruction, offsets: Offsets) -> None:
        """Take over what is done with a pointer that many objects come to, and walk it no more."""
        q, walk = self.q, self.walk
        q.at = crowded
        info = q.require(pointer_info, crowded)
        if info.sites is None or len(info.sites) > _MAX_SHARED:
            q.give_up("it is merged with many other pointers, and the result is used too often")
        for (site, kind), spans in info.sites.items():
            walk.record(site, kind, walk.shifted(spans, offsets))
        lacks_loads = self.is_global and not info.claims & NOT_STORED  # those in other functions
        if info.pointers is None or len(info.pointers) > _MAX_SHARED or lacks_loads:
            self.shared = None
        elif self.shared is not None:
            for pointer, by in info.pointers.items():
                old = self.shared.get(pointer, EMPTY)
                self.shared[pointer] = OFFSETS.meet(old, walk.moved(pointer, offsets, by))
        if not _liveness.can_touch(q, crowded, self.root):
            return
        if self.is_global and (info.escapes != EMPTY or not info.claims & NOT_RETURNED):
            q.give_up("its address escapes", at=crowded)
        self.escapes = ESCAPES.meet(self.escapes, info.escapes)
        if not info.claims & NOT_RETURNED:
            self.give_back(crowded, walk.moved(crowded, offsets, info.returned))
        for bit in each_claim(_lost(info.claims, offsets) & self.claims):
            because = (pointer_info, crowded, claiming(bit))
            q.blame(lacking(bit), "it is merged with other pointers", at=crowded, because=because)
            self.claims &= ~bit

    def escape(self, user: Instruction, reason: str) -> None:
        self.lose(ADDRESS | PROVENANCE, user, reason)
        self.note_escape(user)

    def note_escape(self, user: Instruction) -> None:
        if self.escapes is not None and _liveness.can_touch(self.q, user, self.root):
            if self.is_global:
                self.q.give_up("its address escapes", at=user)
            self.escapes = ESCAPES.meet(self.escapes, frozenset([user]))

    def lose_live(self, losses: Mapping[tuple[int, str], list[Instruction]]) -> None:
        for (claims, reason), users in losses.items():
            for user in users:
                if not self.claims & claims:
                    break
                self.lose(claims, user, reason)

    def lose(self, claims: int, user: Instruction, reason: str) -> None:
        if self.claims & claims and _liveness.can_touch(self.q, user, self.root):
            self.claims &= ~claims
            self.q.blame(lacking(claims), reason, at=user)


def _lost(claims: int, offsets: Offsets) -> int:
    """The claims about the root that go with those about a pointer at some offsets from it."""
    lost = CLAIMS.best & ~claims & ~NOT_RETURNED
    return lost | NO_ADDRESS if lost & NO_NULLNESS and offsets != AT_START else lost


def _is_busy(q: Query, load: Load) -> bool:
    """Whether a loaded pointer has many uses, in a function that has many callers."""
    if len(use_list(q, load.function)) <= _MAX_SHARED:
        return False
    uses = _pointer_uses.plain_uses(q, load)
    return len(uses.pointers) + len(uses.sites) + len(uses.open) > _MAX_SHARED


def _may_name_its_loads(q: Query, reader: Instruction) -> bool:
    """Whether the pointer info of a slot could ever list loads that are made during `reader`."""
    if not isinstance(reader, Call):
        return False
    callee = reader.callee
    if not isinstance(callee, Function):
        return not isinstance(callee, InlineAsm)
    found = model(q, callee)
    return not doubt(q, callee) or bool(found and found.callbacks)
