"""The values of the `memory` and `captures` attributes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import ClassVar

from attrs import define

from attributor.errors import AttributorError

READ = 1
"""The bit for reading, in `MemoryEffects` and as the kind of an access."""
WRITE = 2
"""The bit for writing, in `MemoryEffects` and as the kind of an access."""
ACCESS_NAMES = ("none", "read", "write", "readwrite")

_LOCATIONS = ("argmem", "inaccessiblemem", "errnomem", "target_mem0", "target_mem1", "other")
_SHIFTS = {location: 2 * index for index, location in enumerate(_LOCATIONS)}


@define(init=False, repr=False, unsafe_hash=True)
class MemoryEffects:
    """For each kind of memory, whether it may be read and whether it may be written."""

    _bits: int
    READ: ClassVar[int] = READ
    WRITE: ClassVar[int] = WRITE
    LOCATIONS: ClassVar[tuple[str, ...]] = _LOCATIONS
    NONE: ClassVar[MemoryEffects]
    ALL: ClassVar[MemoryEffects]

    def __init__(self, bits: int = 0) -> None:
        self._bits = bits

    @classmethod
    def of(cls, accesses: Mapping[str, int], default: int = 0) -> MemoryEffects:
        for location in accesses:
            if location not in _SHIFTS:
                raise AttributorError(f"'{location}' is not one of {', '.join(_LOCATIONS)}")
        return cls(sum((accesses.get(where, default) & 3) << n for where, n in _SHIFTS.items()))

    def access(self, location: str | None = None) -> int:
        """`READ`, `WRITE`, both or 0 for a location; without one, for all of them together."""
        if location is not None:
            return self._bits >> _SHIFTS[location] & 3
        return (READ if self._bits & 0x555 else 0) | (WRITE if self._bits & 0xAAA else 0)

    def with_(self, location: str, access: int) -> MemoryEffects:
        shift = _SHIFTS[location]
        return MemoryEffects(self._bits & ~(3 << shift) | (access & 3) << shift)

    def __or__(self, other: MemoryEffects) -> MemoryEffects:
        bits = self._bits | other._bits
        return self if bits == self._bits else other if bits == other._bits else MemoryEffects(bits)

    def __and__(self, other: MemoryEffects) -> MemoryEffects:
        bits = self._bits & other._bits
        return self if bits == self._bits else other if bits == other._bits else MemoryEffects(bits)

    def __le__(self, other: MemoryEffects) -> bool:
        return not self._bits & ~other._bits

    def __str__(self) -> str:
        return self._spell(_LOCATIONS)

    def __repr__(self) -> str:
        return f"<{self}>"

    def _spell(self, locations: Iterable[str]) -> str:
        default = self.access("other")
        parts = [
            f"{location}: {ACCESS_NAMES[self.access(location)]}"
            for location in locations
            if self.access(location) != default
        ]
        if default or not parts:
            parts.insert(0, ACCESS_NAMES[default])
        return f"memory({', '.join(parts)})"


MemoryEffects.NONE = MemoryEffects()
MemoryEffects.ALL = MemoryEffects.of({}, READ | WRITE)

_COMPONENTS = ("address_is_null", "address", "read_provenance", "provenance")
_IMPLIES = {"address": "address_is_null", "provenance": "read_provenance"}


def _with_implied(components: Iterable[str]) -> frozenset[str]:
    given = frozenset(components)
    if unknown := given.difference(_COMPONENTS):
        raise AttributorError(f"'{min(unknown)}' is not one of {', '.join(_COMPONENTS)}")
    return given | {_IMPLIES[c] for c in given if c in _IMPLIES}


def _spell_components(components: frozenset[str]) -> str:
    implied = {_IMPLIES[c] for c in components if c in _IMPLIES}
    return ", ".join(c for c in _COMPONENTS if c in components - implied) or "none"


@define(init=False, repr=False, unsafe_hash=True)
class Captures:
    """What of a pointer may escape through the result (`ret`) and in any `other` way.

    The sets include what is implied: `address` brings `address_is_null`, and `provenance` brings
    `read_provenance`. So subset means weaker. Without `ret`, it is the same as `other`.
    """

    other: frozenset[str]
    ret: frozenset[str]
    COMPONENTS: ClassVar[tuple[str, ...]] = _COMPONENTS
    NONE: ClassVar[Captures]
    ALL: ClassVar[Captures]

    def __init__(self, other: Iterable[str] = (), ret: Iterable[str] | None = None) -> None:
        self.other = _with_implied(other)
        self.ret = self.other if ret is None else _with_implied(ret)

    def __or__(self, other: Captures) -> Captures:
        if other.other <= self.other and other.ret <= self.ret:
            return self
        if self.other <= other.other and self.ret <= other.ret:
            return other
        return Captures(self.other | other.other, self.ret | other.ret)

    def __and__(self, other: Captures) -> Captures:
        if self.other <= other.other and self.ret <= other.ret:
            return self
        if other.other <= self.other and other.ret <= self.ret:
            return other
        return Captures(self.other & other.other, self.ret & other.ret)

    def __str__(self) -> str:
        parts = [_spell_components(self.other)] if self.other or not self.ret else []
        if self.ret != self.other:
            parts.append(f"ret: {_spell_components(self.ret)}")
        return f"captures({', '.join(parts)})"

    def __repr__(self) -> str:
        return f"<{self}>"


Captures.NONE = Captures()
Captures.ALL = Captures(_COMPONENTS)
