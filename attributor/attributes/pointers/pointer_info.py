"""`pointer_info`: all that is done with a pointer, and with the pointers that are based on it.

The value is a `PointerInfo`. At best nothing is done with the pointer; the value falls as accesses
are listed, and as live instructions break claims such as "no write" or "no capture".

The rule starts from `plain_uses`, a walk along offsets and merges that needs no deduction. What the
walk leaves unresolved, the rule settles by other facts, and it walks on where these make a new
pointer:

    an operand of a call     by the callee's `argument_effects`, and on from a returned pointer
    a store to a stack slot  by the slot's own pointer info, and on from the loads that read it
    anything else            escapes

Accesses are listed whether or not they are live, and offsets come from the instructions alone.
So the list does not change as more code turns out to be live, which would be quadratic.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from attributor import ir, portable
from attributor.attributes.control import liveness
from attributor.attributes.framework.declare import pointer_arguments
from attributor.attributes.framework.positions import CallArgument
from attributor.attributes.framework.stated import model
from attributor.attributes.framework.trust import doubt
from attributor.attributes.pointers import argument_effects, pointer_uses
from attributor.attributes.pointers.accesses import (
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
from attributor.attributes.pointers.addresses import address_of
from attributor.attributes.value.ssa import definition
from attributor.engine import EMPTY, Attribute, Query, attribute

if TYPE_CHECKING:
    from attributor.attributes.framework.program import Program


_MAX_COPIES = 128  # the loads that a stored pointer is followed to
_MAX_SHARED = 128  # the accesses, and the pointers, that are taken over from a shared merge


def _roots(program: Program) -> Iterator[ir.Value]:
    yield from (variable for variable in program.module.variables if variable.is_local)
    yield from pointer_arguments(program)
    for function in program.definitions:
        yield from (each for each in function.instructions() if isinstance(each, ir.Alloca))


@attribute(POINTER_INFOS, positions=_roots)
def pointer_info(q: Query, root: ir.Value) -> PointerInfo:
    """Which bytes are read and written through a pointer, by what, and where it escapes."""
    if isinstance(root, ir.GlobalValue) and not root.is_local:
        q.give_up("it is visible outside the module", at=root)
    if isinstance(root, ir.Argument) and root.function.is_declaration:
        q.give_up("it is only declared", at=root.function)
    if isinstance(root, ir.Argument) and root.has("swiftasync"):
        q.give_up("a copy of it is kept in the frame", at=root)
    q.exclude_virtual_accesses(root)
    return _Resolution(q, definition(q, root)).run()


def offsets_of(q: Query, info: PointerInfo, root: ir.Value, pointer: ir.Value) -> Offsets:
    """The offsets from `root`, whose pointer info is given, that a pointer based on it may have."""
    if info.pointers is not None:
        return info.pointers.get(definition(q, pointer), EMPTY)
    address = address_of(q, pointer)
    if address.base is not root or address.constant is None:
        return None
    return frozenset([address.constant])


class _Resolution:
    """One run of the rule."""

    def __init__(self, q: Query, root: ir.Value) -> None:
        self.q = q
        self.root = root
        self.is_global = isinstance(root, ir.GlobalValue)
        self.uses = pointer_uses.plain_uses(q, root)
        self.claims = CLAIMS.best
        self.escapes: frozenset[ir.Instruction] | None = EMPTY
        self.returned: Offsets = EMPTY
        # The pointers that the walk does not come to itself. None if they cannot all be listed.
        self.beyond: dict[ir.Value, Offsets] | None = {}

    def run(self) -> PointerInfo:
        plain = self.uses
        self.lose_to_live(plain.losses)
        if pending := plain.unresolved:
            self.uses = pointer_uses.Uses(self.root, plain.pointers.copy(), plain.sites.copy())
            while pending:
                for (user, number), offsets in pending.items():
                    self.resolve(user, number, offsets)
                pending, self.uses.unresolved = self.uses.unresolved, {}
            self.lose_to_live(self.uses.losses)
        pointers = self.uses.pointers
        for pointer, offsets in (self.beyond or {}).items():
            pointers[pointer] = OFFSETS.meet(pointers.get(pointer, EMPTY), offsets)
        listed = None if self.beyond is None else pointers
        return PointerInfo(self.claims, self.uses.sites, listed, self.escapes, self.returned)

    def resolve(self, user: ir.Value, number: int, offsets: Offsets) -> None:
        if not isinstance(user, ir.Instruction):
            if not (isinstance(user, ir.GlobalValue) and self.q.get(portable.unused, user)):
                self.q.give_up("its address is part of a constant", at=user)
        elif number == pointer_uses.SHARED:
            self.merged(user, offsets)
        elif isinstance(user, ir.Call):
            if number < len(user.argument_attributes):
                self.passed(user, number, offsets)
            else:
                self.escape(user, "it is in an operand bundle")
        elif isinstance(user, ir.MemoryAccess):
            if not (isinstance(user, ir.Store) and self.stored(user, offsets)):
                self.escape(user, "it is stored")
        elif isinstance(user, ir.Return) and not self.is_global:
            self.given_back(user, offsets)
        else:
            self.escape(user, "it is used in a way that is not followed")

    # What each kind of use means.

    def given_back(self, user: ir.Instruction, offsets: Offsets) -> None:
        self.lose(NOT_RETURNED, user, "it is returned")
        if self.counts(user):
            self.returned = OFFSETS.meet(self.returned, offsets)

    def passed(self, call: ir.Call, number: int, offsets: Offsets) -> None:
        summary, formal = argument_effects.at_call(self.q, CallArgument(call, number))
        lost = self.apply(summary, call, offsets)
        if not summary.claims & NOT_RETURNED:
            if isinstance(call.type, ir.PointerType):
                result = pointer_uses.offset_sums(self.q, call, offsets, summary.returned)
                self.uses.follow(self.q, call, result)
            elif call.uses:
                lost |= ADDRESS | PROVENANCE
        self.lose_to_callee(argument_effects.argument_effects, formal, lost, call)

    def stored(self, store: ir.Store, offsets: Offsets) -> bool:
        """Go on at the loads that may read a stored pointer back, and say if that is all reads.

        A load that was followed must stay followed as more is learned, or the rule would not be
        monotone. So where the loads can no longer be named, this gives up.
        """
        q, slot = self.q, address_of(self.q, store.pointer)
        size, where = q.program.data_layout.store_size(store.value.type), slot.constant
        if store.volatile or not isinstance(slot.base, ir.Alloca) or size is None:
            return False
        self.lose(NOT_STORED, store, "it is stored")
        info = q.get(pointer_info, slot.base)
        reads = info.accesses(ir.READ) if where is None else info.overlapping(ir.READ, where, size)
        because = (pointer_info, slot.base, claiming(NO_READ))
        if reads is None or len(reads) > _MAX_COPIES:
            q.give_up("it is stored where too much may read it", at=store, because=because)
        is_followed = not info.is_escaped and not info.is_returned
        for reader, _, span in reads:
            load = span.instruction if span else reader
            if isinstance(load, ir.Load) and load.type is store.value.type and not load.volatile:
                self.loaded(load, reader, offsets)
            elif span is None and _may_name_its_loads(q, reader):
                q.give_up("it is stored where a callee may read it", at=store, because=because)
            else:
                is_followed = False
        return is_followed

    def loaded(self, load: ir.Load, reader: ir.Instruction, offsets: Offsets) -> None:
        """`load` reads the pointer back. `reader` is that load, or the call that it lies below."""
        if load is reader:
            self.uses.follow(self.q, load, offsets)
            return
        if self.is_global:  # it is the same object in the callee, whose pointers are not listed
            self.beyond = None
        lost = self.apply(self.q.require(argument_effects.copy_effects, load), reader, offsets)
        self.lose_to_callee(argument_effects.copy_effects, load, lost, reader)

    def merged(self, merge: ir.Instruction, offsets: Offsets) -> None:
        """Take over what is done with a pointer that many objects may come to."""
        q = self.q
        q.at = merge
        info = q.require(pointer_info, merge)
        if info.sites is None or len(info.sites) > _MAX_SHARED:
            q.give_up("it is merged with many other pointers, and the result is used too often")
        for (site, kind), spans in info.sites.items():
            self.uses.record(site, kind, pointer_uses.shifted(q, self.root, spans, offsets))
        lacks_loads = self.is_global and not info.claims & NOT_STORED  # those in other functions
        if info.pointers is None or len(info.pointers) > _MAX_SHARED or lacks_loads:
            self.beyond = None
        elif self.beyond is not None:
            for pointer, by in info.pointers.items():
                sums = pointer_uses.offset_sums(q, pointer, offsets, by)
                self.beyond[pointer] = OFFSETS.meet(self.beyond.get(pointer, EMPTY), sums)
        if not self.counts(merge):
            return
        if self.is_global and (info.escapes != EMPTY or info.is_returned):
            q.give_up("its address escapes", at=merge)
        self.escapes = ESCAPES.meet(self.escapes, info.escapes)
        if info.is_returned:
            self.given_back(merge, pointer_uses.offset_sums(q, merge, offsets, info.returned))
        for claim in each_claim(_lost(info.claims, offsets) & self.claims):
            because = (pointer_info, merge, claiming(claim))
            q.blame(lacking(claim), "it is merged with other pointers", at=merge, because=because)
            self.claims &= ~claim

    def apply(self, summary: Summary, site: ir.Instruction, offsets: Offsets) -> int:
        """List a callee's accesses, and give the claims that it breaks."""
        lost = _lost(summary.claims, offsets) & ~NOT_STORED
        for kind, spans in ((ir.READ, summary.reads), (ir.WRITE, summary.writes), (FREE, None)):
            if lost & kind:
                self.uses.record(
                    site, kind, pointer_uses.shifted(self.q, self.root, spans, offsets)
                )
        return lost

    # Only what can run breaks a claim.

    def counts(self, user: ir.Instruction) -> bool:
        return liveness.can_touch(self.q, user, self.root)

    def lose(self, claims: int, user: ir.Instruction, reason: str) -> None:
        if self.claims & claims and self.counts(user):
            self.claims &= ~claims
            self.q.blame(lacking(claims), reason, at=user)

    def lose_to_live(self, losses: Mapping[pointer_uses.Loss, list[ir.Instruction]]) -> None:
        for (claims, reason), users in losses.items():
            for user in users:
                if not self.claims & claims:
                    break
                self.lose(claims, user, reason)

    def lose_to_callee(
        self,
        effects: Attribute[Any, Summary],
        source: ir.Value | None,
        lost: int,
        site: ir.Instruction,
    ) -> None:
        if lost & PROVENANCE:
            self.note_escape(site)
        if lost & self.claims and self.counts(site):
            reason = (
                "a callee loads it" if isinstance(source, ir.Load) else "it is passed to a call"
            )
            for claim in each_claim(lost & self.claims):
                because = None if source is None else (effects, source, Summary.part(claim))
                self.q.blame(lacking(claim), reason, at=site, because=because)
            self.claims &= ~lost

    def escape(self, user: ir.Instruction, reason: str) -> None:
        self.lose(ADDRESS | PROVENANCE, user, reason)
        self.note_escape(user)

    def note_escape(self, user: ir.Instruction) -> None:
        if self.escapes is not None and self.counts(user):
            if self.is_global:
                self.q.give_up("its address escapes", at=user)
            self.escapes = ESCAPES.meet(self.escapes, frozenset([user]))


def _lost(claims: int, offsets: Offsets) -> int:
    """The claims about the root that go with those about a pointer at some offsets from it."""
    lost = CLAIMS.best & ~claims & ~NOT_RETURNED
    return lost | NO_ADDRESS if lost & NO_NULLNESS and offsets != AT_START else lost


def _may_name_its_loads(q: Query, reader: ir.Instruction) -> bool:
    """Whether the pointer info of a slot could ever list loads that are made during `reader`."""
    if not isinstance(reader, ir.Call):
        return False
    callee = reader.callee
    if not isinstance(callee, ir.Function):
        return not isinstance(callee, ir.InlineAsm)
    found = model(q, callee)
    return not doubt(q, callee) or bool(found and found.callbacks)
