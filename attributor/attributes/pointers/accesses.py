"""The values of pointer info: claims about a pointer, and the byte ranges accessed through it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple

import attrs
from sortedcontainers import SortedKeyList

from attributor import ir
from attributor.attributes.framework.positions import describe
from attributor.attributes.framework.sets import Choices
from attributor.engine import EMPTY, BitSet, Map

CLAIMS = BitSet(
    "no read",
    "no write",
    "no free",
    "no capture of nullness",
    "no capture of the address",
    "no capture of read provenance",
    "no capture of provenance",
    "not returned",
    "not stored",
)
(
    NO_READ,
    NO_WRITE,
    NO_FREE,
    NO_NULLNESS,
    NO_ADDRESS,
    NO_READ_PROVENANCE,
    NO_PROVENANCE,
    NOT_RETURNED,
    NOT_STORED,
) = (1 << bit for bit in range(9))
FREE = NO_FREE  # each kind of access has the bit of the claim that it breaks
"""The kind of an `Access` that frees, beside `ir.READ` and `ir.WRITE`."""
ADDRESS = NO_NULLNESS | NO_ADDRESS
PROVENANCE = NO_READ_PROVENANCE | NO_PROVENANCE
UNBOUNDED = 1 << 64
AT_START = frozenset([0])

_OFFSET = attrgetter("span.offset")
_KIND_NAMES = {ir.READ: "read", ir.WRITE: "write", FREE: "free"}


def allowed(claims: int) -> int:
    """`READ`, `WRITE`, both or neither: the accesses that some claims leave possible."""
    return ~claims & (ir.READ | ir.WRITE)


@cache
def each_claim(claims: int) -> tuple[int, ...]:
    return tuple(1 << n for n in range(claims.bit_length()) if claims >> n & 1)


def _describe_claims(claims: int) -> str:
    uncaptured = ADDRESS | PROVENANCE
    if claims & uncaptured == uncaptured:
        capture = "no capture" if claims & NOT_RETURNED else "no capture but by the result"
        return ", ".join([*CLAIMS.names(claims & (ir.READ | ir.WRITE | FREE)), capture])
    return CLAIMS.describe(claims & ~NOT_STORED or claims)


class Span(NamedTuple):
    """The bytes that one instruction accesses, counted from the start of the object."""

    instruction: ir.Instruction
    offset: int
    size: int

    def overlaps(self, offset: int, size: int) -> bool:
        return self.offset < offset + size and offset < self.offset + self.size

    def __str__(self) -> str:
        end = "" if self.size == UNBOUNDED else self.offset + self.size
        return f"{self.offset}..{end}"


class Access(NamedTuple):
    """An access made by `site`, or by a callee of it. Without a span it may be to any bytes."""

    site: ir.Instruction
    kind: int
    span: Span | None

    def __str__(self) -> str:
        by = describe(self.span.instruction if self.span else self.site)
        return f"{_KIND_NAMES[self.kind]} of {self.span or 'any bytes'} by {by}"


Offsets = frozenset[int] | None
Spans = frozenset[Span] | None
OFFSETS = Choices[int](8)
SPANS = Choices[Span](32)
ESCAPES = Choices[ir.Instruction](8)
_Sets = Mapping[Any, frozenset[Any] | None] | None


class SetsByKey(Map[Any, frozenset[Any] | None]):
    """A map to sets, whose meet is quick where one has only grown: what a rule's next run gives."""

    def meet(self, a: _Sets, b: _Sets) -> _Sets:
        if a is None or b is None:
            return None
        if a is not b and a != b:
            for key, old in a.items():
                new = b.get(key, EMPTY)
                if new is not old and new is not None and (old is None or not old <= new):
                    return super().meet(a, b)
        return b


class _ByteRanges:
    """Some accesses, arranged so that those near an offset are found without a scan.

    Those whose sizes have the same bit length are sorted by offset together. The ones that reach
    some byte then start at most that far before it.
    """

    def __init__(self, accesses: list[Access]) -> None:
        self.all = accesses
        self._anywhere = [access for access in accesses if access.span is None]
        by_size: dict[int, list[Access]] = {}
        for access in accesses:
            if access.span:
                by_size.setdefault(1 << access.span.size.bit_length(), []).append(access)
        self._by_reach = {reach: SortedKeyList(each, _OFFSET) for reach, each in by_size.items()}

    def overlapping(self, offset: int, size: int) -> list[Access]:
        return self._anywhere + [
            access
            for reach, accesses in self._by_reach.items()
            for access in accesses.irange_key(offset - reach, offset + size)
            if access.span and access.span.overlaps(offset, size)
        ]


@attrs.define(eq=True)
class PointerInfo:
    """What is done with the pointers that are based on one value.

    claims    what no live instruction does to them, as bits of `CLAIMS`
    sites     for each (instruction, kind of access), its spans
    pointers  the offsets that each such pointer may have. A load from a promoted slot is listed
              as its `definition`
    escapes   where a copy gets away. What is done through those copies is not listed
    returned  the offsets at which it is returned

    None always stands for "any".
    """

    claims: int
    sites: Mapping[tuple[ir.Instruction, int], Spans] | None
    pointers: Mapping[ir.Value, Offsets] | None
    escapes: frozenset[ir.Instruction] | None
    returned: Offsets
    _ranges: dict[int, _ByteRanges] = attrs.field(factory=dict, init=False, eq=False, repr=False)

    @property
    def is_escaped(self) -> bool:
        return not self.claims & NO_READ_PROVENANCE

    @property
    def is_returned(self) -> bool:
        return not self.claims & NOT_RETURNED

    def accesses(self, kind: int) -> list[Access] | None:
        """Every access of a kind (`READ`, `WRITE` or `FREE`), dead ones included."""
        return None if self.sites is None else self._of_kind(kind).all.copy()

    def overlapping(self, kind: int, offset: int, size: int) -> list[Access] | None:
        """The accesses of a kind that may touch some bytes, in time for those alone."""
        return None if self.sites is None else self._of_kind(kind).overlapping(offset, size)

    def _of_kind(self, kind: int) -> _ByteRanges:
        if kind not in self._ranges:
            accesses = [
                Access(site, kind, span)
                for (site, its_kind), spans in (self.sites or {}).items()
                if its_kind == kind
                for span in ([None] if spans is None else spans)
            ]
            self._ranges[kind] = _ByteRanges(accesses)
        return self._ranges[kind]

    def __hash__(self) -> int:
        return self.claims


@cache
def claiming(claims: int) -> PointerInfo:
    """The weakest pointer info with these claims."""
    return PointerInfo(claims, None, None, None, None)


@cache
def lacking(claims: int) -> PointerInfo:
    """The best pointer info without these claims."""
    return PointerInfo(CLAIMS.best & ~claims, {}, {}, EMPTY, EMPTY)


_SITES, _POINTERS = SetsByKey(SPANS), SetsByKey(OFFSETS)


class _PointerInfos:
    best = PointerInfo(CLAIMS.best, {}, {}, EMPTY, EMPTY)
    worst = PointerInfo(0, None, None, None, None)

    def meet(self, a: PointerInfo, b: PointerInfo) -> PointerInfo:
        if a is self.best:
            return b
        return PointerInfo(
            CLAIMS.meet(a.claims, b.claims),
            _SITES.meet(a.sites, b.sites),
            _POINTERS.meet(a.pointers, b.pointers),
            ESCAPES.meet(a.escapes, b.escapes),
            OFFSETS.meet(a.returned, b.returned),
        )

    def join(self, a: PointerInfo, b: PointerInfo) -> PointerInfo:
        if a is self.worst:
            return b
        return PointerInfo(
            CLAIMS.join(a.claims, b.claims),
            _SITES.join(a.sites, b.sites),
            _POINTERS.join(a.pointers, b.pointers),
            ESCAPES.join(a.escapes, b.escapes),
            OFFSETS.join(a.returned, b.returned),
        )

    def part(self, name: str) -> PointerInfo:
        return claiming(CLAIMS.part(name))

    def describe(self, value: PointerInfo) -> str:
        parts = [] if value.sites else [_describe_claims(value.claims)]
        for kind, name in _KIND_NAMES.items():
            if spans := {str(each.span or "any bytes") for each in value.accesses(kind) or ()}:
                parts.append(f"{name}s {', '.join(sorted(spans))}")
        return "; ".join(parts + ["escapes"] * bool(value.sites and value.is_escaped))


POINTER_INFOS = _PointerInfos()


class Summary(NamedTuple):
    """What a function does with one pointer argument, small enough to apply at each call."""

    claims: int
    reads: Spans
    writes: Spans
    returned: Offsets

    @staticmethod
    @cache
    def claiming(claims: int) -> Summary:
        """The weakest summary with these claims."""
        bits = (NO_READ, NO_WRITE, NOT_RETURNED)
        return Summary(claims, *(EMPTY if claims & bit else None for bit in bits))

    @staticmethod
    @cache
    def part(claims: int) -> Summary:
        """What an explanation asks for, to learn why these claims are lost."""
        return Summary(claims, None, None, None)


class _Summaries:
    best = Summary.claiming(CLAIMS.best)
    worst = Summary.claiming(0)

    def meet(self, a: Summary, b: Summary) -> Summary:
        if a is self.best:
            return b
        reads, writes = SPANS.meet(a.reads, b.reads), SPANS.meet(a.writes, b.writes)
        return Summary(a.claims & b.claims, reads, writes, OFFSETS.meet(a.returned, b.returned))

    def join(self, a: Summary, b: Summary) -> Summary:
        if (
            not a.claims & ~b.claims
            and (a.reads is None or b.reads is EMPTY)
            and (a.writes is None or b.writes is EMPTY)
            and (a.returned is None or b.returned is EMPTY)
        ):
            return b
        reads, writes = SPANS.join(a.reads, b.reads), SPANS.join(a.writes, b.writes)
        return Summary(a.claims | b.claims, reads, writes, OFFSETS.join(a.returned, b.returned))

    def part(self, name: str) -> Summary:
        return Summary.part(CLAIMS.part(name))

    def describe(self, value: Summary) -> str:
        return _describe_claims(value.claims)


SUMMARIES = _Summaries()
