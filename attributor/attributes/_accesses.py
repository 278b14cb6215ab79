"""The values of pointer info: claims about a pointer, and the byte ranges accessed through it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from attributor.attributes._positions import describe
from attributor.attributes._sets import EMPTY, Choices
from attributor.engine import BitSet, Map, Product
from attributor.ir import READ, WRITE, Instruction, Value

if TYPE_CHECKING:
    from sortedcontainers import SortedKeyList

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
ADDRESS = NO_NULLNESS | NO_ADDRESS
PROVENANCE = NO_READ_PROVENANCE | NO_PROVENANCE
UNBOUNDED = 1 << 64

_NARROW = 64
_MAX_WIDE = 64
_KIND_NAMES = {READ: "read", WRITE: "write", FREE: "free"}


def allowed(claims: int) -> int:
    """`READ`, `WRITE`, both or neither: the accesses that some claims leave possible."""
    return ~claims & (READ | WRITE)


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


class PointerInfo:
    """What is done with the pointers that are based on one value.

    claims    what no live instruction does to them, as bits of `CLAIMS`
    sites     for each (instruction, kind of access), its spans
    pointers  the offsets that each such pointer may have
    escapes   where a copy gets away. What is done through those copies is not listed
    returned  the offsets at which it is returned

    None always stands for "any".
    """

    __slots__ = ("_index", "claims", "escapes", "pointers", "returned", "sites")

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
        self._index: dict[int, tuple[SortedKeyList[Access, int], list[Access]]] = {}

    @property
    def is_escaped(self) -> bool:
        return not self.claims & NO_READ_PROVENANCE

    def accesses(self, kind: int) -> list[Access] | None:
        """Every access of a kind (`READ`, `WRITE` or `FREE`), dead ones included."""
        if self.sites is None:
            return None
        return [
            Access(site, kind, span)
            for (site, its_kind), spans in self.sites.items()
            if its_kind == kind
            for span in ([None] if spans is None else spans)
        ]

    def overlapping(self, kind: int, offset: int, size: int) -> list[Access] | None:
        """The accesses of a kind that may touch some bytes, in time for those alone.

        None if too many accesses are wide or have no known offset.
        """
        if self.sites is None:
            return None
        narrow, wide = self._index.get(kind) or self._build_index(kind)
        if len(wide) > _MAX_WIDE:
            return None
        near = narrow.irange_key(offset - _NARROW, offset + size - 1)
        return [
            access
            for access in (*near, *wide)
            if access.span is None or access.span.overlaps(offset, size)
        ]

    def _build_index(self, kind: int) -> tuple[SortedKeyList[Access, int], list[Access]]:
        from sortedcontainers import SortedKeyList

        narrow: list[Access] = []
        wide: list[Access] = []
        for access in self.accesses(kind) or ():
            (narrow if access.span and access.span.size <= _NARROW else wide).append(access)
        index = self._index[kind] = (SortedKeyList(narrow, key=_start), wide)
        return index

    def _fields(self) -> tuple[Any, ...]:
        return self.claims, self.sites, self.pointers, self.escapes, self.returned

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, PointerInfo)
            and self.claims == other.claims
            and self._fields() == other._fields()
        )

    def __hash__(self) -> int:
        return self.claims


def _start(access: Access) -> int:
    return access.span.offset if access.span else 0


class _PointerInfos:
    _product = Product(CLAIMS, Map(SPANS), Map(OFFSETS), ESCAPES, OFFSETS)
    best = PointerInfo(CLAIMS.best, {}, {}, EMPTY, EMPTY)
    worst = PointerInfo(0, None, None, None, None)

    def meet(self, a: PointerInfo, b: PointerInfo) -> PointerInfo:
        return b if a is self.best else PointerInfo(*self._product.meet(a._fields(), b._fields()))

    def join(self, a: PointerInfo, b: PointerInfo) -> PointerInfo:
        return b if a is self.worst else PointerInfo(*self._product.join(a._fields(), b._fields()))

    def part(self, name: str) -> PointerInfo:
        return PointerInfo(CLAIMS.part(name), None, None, None, None)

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
    def claiming(claims: int) -> Summary:
        """The weakest summary with these claims."""
        bits = (NO_READ, NO_WRITE, NOT_RETURNED)
        return Summary(claims, *(EMPTY if claims & bit else None for bit in bits))


class _Summaries:
    _product = Product(CLAIMS, SPANS, SPANS, OFFSETS)
    best = Summary.claiming(CLAIMS.best)
    worst = Summary.claiming(0)

    def meet(self, a: Summary, b: Summary) -> Summary:
        return b if a is self.best else Summary(*self._product.meet(a, b))

    def join(self, a: Summary, b: Summary) -> Summary:
        return Summary(*self._product.join(a, b))

    def part(self, name: str) -> Summary:
        return Summary(CLAIMS.part(name), None, None, None)

    def describe(self, value: Summary) -> str:
        return _describe_claims(value.claims)


SUMMARIES = _Summaries()
