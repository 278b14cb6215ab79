"""Places within an object: the offsets that a pointer may have, and the bytes that it may touch."""

from __future__ import annotations

from math import gcd
from typing import NamedTuple

_MAX_STARTS = 6
MAX_OFFSET = 1 << 20  # a larger one counts as any, so sums cannot wrap and masks stay small
UNBOUNDED = 1 << 62
"""The size of an access whose length is not known."""


class Offsets(NamedTuple):
    """The byte offsets `start + n * stride`, for each of `starts` and any whole `n`.

    With a stride of 0 they are just the starts. More than a few of those become one start and a
    stride, which is what ends a walk through an array.
    """

    starts: tuple[int, ...]
    stride: int = 0

    def includes(self, offset: int) -> bool:
        """Whether `offset` is one of them."""
        return (offset % self.stride if self.stride else offset) in self.starts

    def __str__(self) -> str:
        if self.stride:
            return "any" if self.stride == 1 else f"{self.starts[0]}+{self.stride}n"
        return "|".join(map(str, self.starts))


START = Offsets((0,))
ANYWHERE = Offsets((0,), 1)


def offsets(starts: list[int], stride: int = 0) -> Offsets:
    """The least `Offsets` that include the given ones."""
    distinct = sorted(set(starts))
    if distinct[0] < -MAX_OFFSET or distinct[-1] > MAX_OFFSET or stride > MAX_OFFSET:
        return ANYWHERE
    if not stride and len(distinct) <= _MAX_STARTS:
        return Offsets(tuple(distinct))
    stride = gcd(stride, *[each - distinct[0] for each in distinct])
    return Offsets((distinct[0] % stride,), stride) if stride <= MAX_OFFSET else ANYWHERE


def either(a: Offsets, b: Offsets) -> Offsets:
    return offsets([*a.starts, *b.starts], gcd(a.stride, b.stride))


def added(a: Offsets, b: Offsets) -> Offsets:
    if a == START:
        return b
    return offsets([x + y for x in a.starts for y in b.starts], gcd(a.stride, b.stride))


class Span(NamedTuple):
    """`size` bytes at `offset + n * stride`, for any whole `n`."""

    offset: int
    stride: int
    size: int

    def overlaps(self, other: Span) -> bool:
        distance = other.offset - self.offset
        if period := gcd(self.stride, other.stride):
            return distance % period < self.size or -distance % period < other.size
        return -other.size < distance < self.size

    def moved(self, offset: int, stride: int) -> Span:
        period, start = gcd(self.stride, stride), self.offset + offset
        if not period:
            return Span(start, 0, self.size)
        return WHOLE if self.size >= period else Span(start % period, period, self.size)

    def __str__(self) -> str:
        if self == WHOLE:
            return "any bytes"
        size = "the bytes" if self.size == UNBOUNDED else f"{self.size} bytes"
        return f"{size} at offset {Offsets((self.offset,), self.stride)}"


WHOLE = Span(0, 1, UNBOUNDED)


def spans_at(where: Offsets, span: Span) -> list[Span]:
    """What is touched by an access to `span` from a pointer with these offsets."""
    return [span.moved(start, where.stride) for start in where.starts]
