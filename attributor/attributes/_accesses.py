"""The values of pointer info: claims about a pointer, and the byte ranges accessed through it."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from attributor.attributes._positions import describe
from attributor.attributes._sets import EMPTY, Choices
from attributor.engine import BitSet, Map, Product
from attributor.ir import READ, WRITE, Instruction, Value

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

_NARROW = 64
_MAX_WIDE = 64
_KIND_NAMES = {READ: "read", WRITE: "write", FREE: "free"}


def allowed(claims: int) -> int:
    """`READ`, `WRITE`, both or neither: the accesses that some claims leave possible."""
    return ~claims & (READ | WRITE)


@cache
def each_claim(claims: int) -> tuple[int, ...]:
    return tuple(1 << n for n in range(claims.bit_length()) if claims >> n & 1)


def _describe_claims(claims: int) -> str:
    uncaptured = ADDRESS | PROVENANCE
    if claims & uncaptured == uncaptured:
        capture = "no capture" if claims & NOT_RETURNED else "no capture but by the result"
        return ", ".join([*CLAIMS.names(claims & (READ | WRITE | FREE)), capture])
    return CLAIMS.describe(claims & ~NOT_STORED or claims)


class Span(NamedTuple):
    """The bytes that one instruction accesses, counted from the start of the object."""

    instruction: Instruction
    offset: int
    size: int

    def overlaps(self, offset: int, size: int) -> bool:
        return self.offset < offset + size and offset < self.offset + self.size

    def __str__(self) -> str:
        end = "" if self.size == UNBOUNDED else self.offset + self.size
        return f"{self.offset}..{end}"


class Access(NamedTuple):
    """An access made by `site`, or by a callee of it. Without a span it may be to any bytes."""

    site: Instruction
    kind: int
    span: Span | None

    def __str__(self) -> str:
        by = describe(self.span.instruction if self.span else self.site)
        return f"{_KIND_NAMES[self.kind]} of {self.span or 'any bytes'} by {by}"


Offsets = frozenset[int] | None
Spans = frozenset[Span] | None
OFFSETS = Choices[int](8)
SPANS = Choices[Span](32)
ESCAPES = Choices[Instruction](8)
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


class _Index(NamedTuple):
    """The accesses of one kind."""

    all: list[Access]
    narrow: list[Access]  # by offset
    starts: list[int]  # of the narrow ones
    reach: int  # the size of the largest narrow one
    wide: list[Access]


class PointerInfo:
    """What is done with the pointers that are based on one value.

    claims    what no live instruction does to them, as bits of `CLAIMS`
    sites     for each (instruction, kind of access), its spans
    pointers  the offsets that each such pointer may have
    escapes   where a copy gets away. What is done through those copies is not listed
    returned  the offsets at which it is returned

    None always stands for "any".
    """

    __slots__ = ("_indices", "claims", "escapes", "pointers", "returned", "sites")

    def __init__(
        self,
        claims: int,
        sites: Mapping[tuple[Instruction, int], Spans] | None,
        pointers: Mapping[Value, Offsets] | None,
        escapes: frozenset[Instruction] | None,
        returned: Offsets,
    ) -> None:
        self.claims = claims
        self.sites = sites
        self.pointers = pointers
        self.escapes = escapes
        self.returned = returned
        self._indices: dict[int, _Index] | None = None

    @property
    def is_escaped(self) -> bool:
        return not self.claims & NO_READ_PROVENANCE

    def accesses(self, kind: int) -> list[Access] | None:
        """Every access of a kind (`READ`, `WRITE` or `FREE`), dead ones included."""
        return None if self.sites is None else self._index(kind).all.copy()

    def overlapping(self, kind: int, offset: int, size: int) -> list[Access] | None:
        """The accesses of a kind that may touch some bytes, in time for those alone.

        None if too many accesses are wide or have no known offset.
        """
        if self.sites is None:
            return None
        _, narrow, starts, reach, wide = self._index(kind)
        if len(wide) > _MAX_WIDE:
            return None
        near = narrow[bisect_left(starts, offset - reach + 1) : bisect_left(starts, offset + size)]
        return [each for each in near + wide if not each.span or each.span.overlaps(offset, size)]

    def _index(self, kind: int) -> _Index:
        if self._indices is None:
            self._indices = {}
        elif kind in self._indices:
            return self._indices[kind]
        listed, narrow, wide, reach = [], [], [], 0
        for (site, its_kind), spans in (self.sites or {}).items():
            if its_kind == kind:
                for span in (None,) if spans is None else spans:
                    listed.append(access := Access(site, kind, span))
                    if span and span.size <= _NARROW:
                        narrow.append(access)
                        reach = max(reach, span.size)
                    else:
                        wide.append(access)
        narrow.sort(key=_start)
        starts = list(map(_start, narrow))
        index = self._indices[kind] = _Index(listed, narrow, starts, reach, wide)
        return index

    def _fields(self) -> tuple[Any, ...]:
        return self.claims, self.sites, self.pointers, self.escapes, self.returned

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, PointerInfo)
            and self.claims == other.claims
            and (self.sites, self.pointers) == (other.sites, other.pointers)
            and (self.escapes, self.returned) == (other.escapes, other.returned)
        )

    def __hash__(self) -> int:
        return self.claims


def _start(access: Access) -> int:
    return access.span.offset if access.span else 0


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
    _product = Product(CLAIMS, _SITES, _POINTERS, ESCAPES, OFFSETS)
    best = PointerInfo(CLAIMS.best, {}, {}, EMPTY, EMPTY)
    worst = PointerInfo(0, None, None, None, None)

    def meet(self, a: PointerInfo, b: PointerInfo) -> PointerInfo:
        if a is self.best:
            return b
        return PointerInfo(
            a.claims & b.claims,
            _SITES.meet(a.sites, b.sites),
            _POINTERS.meet(a.pointers, b.pointers),
            b.escapes if a.escapes is EMPTY else ESCAPES.meet(a.escapes, b.escapes),
            b.returned if a.returned is EMPTY else OFFSETS.meet(a.returned, b.returned),
        )

    def join(self, a: PointerInfo, b: PointerInfo) -> PointerInfo:
        return b if a is self.worst else PointerInfo(*self._product.join(a._fields(), b._fields()))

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
