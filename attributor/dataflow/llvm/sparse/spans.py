"""Where a pointer points, relative to the value that it is computed from."""

from __future__ import annotations

from math import gcd, inf
from typing import NamedTuple

from attributor import ir


class Span(NamedTuple):
    """The bytes from `start` up to `stop`; with a `stride`, only the first `width` of each."""

    start: float
    stop: float
    stride: int = 0
    width: float = 0

    @property
    def piece(self) -> float:
        return self.width if self.stride else self.stop - self.start

    def overlaps(self, other: Span) -> bool:
        if self.stop <= other.start or other.stop <= self.start:
            return False
        stride = gcd(self.stride, other.stride)
        if not stride or self.piece + other.piece > stride:
            return True
        apart = self.start - other.start
        return apart % stride < other.piece or -apart % stride < self.piece

    def without(self, other: Span) -> list[Span]:
        """What is left when the bytes of `other`, which has no stride, are taken out."""
        if self.stride:
            return [] if other.start <= self.start and self.stop <= other.stop else [self]
        parts = (self.start, min(self.stop, other.start)), (max(self.start, other.stop), self.stop)
        return [Span(start, stop) for start, stop in parts if start < stop]

    def __str__(self) -> str:
        every = f" every {self.stride}" if self.stride else ""
        return "[*]" if self == WHOLE else f"[{self.start}:{self.stop}{every}]".replace("inf", "")


WHOLE = Span(-inf, inf)
"""All of the object that a pointer points into."""
ONWARDS = Span(0, inf)
"""The bytes from a pointer to the end of its array or object."""


def _span(start: float, stop: float, stride: int, width: float) -> Span | None:
    if start >= stop:
        return None
    return Span(start, stop, stride, width) if width < stride else Span(start, stop)


class Place(NamedTuple):
    """A pointer as `base + start`. With a `stride`, some multiple of that is added, below `stop`.

    room      the bytes from the pointer to the end of its field or array.
    is_array  whether it is an array, which no code may leave. A field may be cast to its struct.
    choice    each index and scale that make the multiple, or None if they are not known.
    """

    base: ir.Value
    start: int = 0
    stride: int = 0
    stop: float = inf
    room: float = inf
    is_array: bool = False
    choice: tuple[tuple[ir.Value, int], ...] | None = ()

    def plus(self, step: Place) -> Place:
        """The place of a pointer that is at `step` from this one."""
        room, is_array = step.room, step.is_array
        if room == inf and 0 <= step.start < self.room:
            room, is_array = self.room - step.start, self.is_array
        stop = self.stop
        if step.stride and not self.stride:
            stop = self.start + min(step.stop, self.room if self.is_array else inf)
        choice = None if self.choice is None or step.choice is None else self.choice + step.choice
        stride = gcd(self.stride, step.stride)
        return Place(self.base, self.start + step.start, stride, stop, room, is_array, choice)

    def blurred(self) -> Place:
        """This and all further steps of its size, for a pointer that a cycle moves on."""
        if not self.start:
            return self
        return Place(self.base, 0, gcd(self.start, self.stride), choice=None)

    def cover(self, size: float) -> Span:
        """The bytes of the base that an access of this size may touch."""
        if not self.stride:
            return Span(self.start, self.start + size)
        return _span(self.start, self.stop, self.stride, size) or Span(self.start, inf)

    def to_base(self, span: Span) -> Span | None:
        """Bytes that are counted from the pointer, counted from its base."""
        if span == WHOLE:
            return span
        stop = min(span.stop, self.room) if self.is_array else span.stop
        if span.start >= stop:
            return None
        piece = min(span.piece, stop - span.start)
        stop = self.stop if self.stride else self.start + stop
        return _span(self.start + span.start, stop, gcd(self.stride, span.stride), piece)

    def from_base(self, span: Span) -> Span | None:
        """Bytes of the base, counted from the pointer. Those behind it are left out."""
        if span == WHOLE:
            return span
        if span.start >= self.stop:
            return None
        start, stop = span.start - self.start, span.stop - self.start
        if start < 0 < stop and self.room == inf and not span.stride:
            stop = inf  # or a cursor would count down through every shorter span
        stop = min(stop, self.room) if self.is_array else stop
        stride = gcd(self.stride, span.stride)
        if self.stride or start < 0:
            start = start % stride if span.piece < stride else 0
        return _span(start, stop, stride, span.piece)
