"""Sets of the bytes of an object, as bit masks."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from math import gcd

from attrs import frozen

from attributor.attributes.aliasing.offsets import MAX_OFFSET, Span


@frozen(hash=False)
class Bytes:
    """For each stride, a mask of the bytes that repeat at that distance.

    Stride 0 has those that do not repeat. Its mask is negative if they go on without end.
    """

    masks: Mapping[int, int]

    @staticmethod
    def of(spans: Iterable[Span]) -> Bytes:
        """Bytes before the start of the object are left out, since none can be accessed."""
        return _normal((s.stride, _shifted(_ones(s.size), s.offset, s.stride)) for s in spans)

    def __bool__(self) -> bool:
        return bool(self.masks)

    def __or__(self, other: Bytes) -> Bytes:
        if self is EVERY_BYTE or all(
            not mask & ~self.masks.get(stride, 0) for stride, mask in other.masks.items()
        ):
            return self
        return _normal([*self.masks.items(), *other.masks.items()])

    def __contains__(self, span: Span) -> bool:
        """Whether it has any byte of a span."""
        for stride, mask in self.masks.items():
            period = gcd(stride, span.stride)
            if _shifted(mask, 0, period) & _shifted(_ones(span.size), span.offset, period):
                return True
        return False

    def moved(self, offset: int, stride: int) -> Bytes:
        """Each byte moved by `offset + n * stride`, for any whole `n`."""
        if not offset and not stride:
            return self
        periods = ((gcd(own, stride), mask) for own, mask in self.masks.items())
        return _normal((period, _shifted(mask, offset, period)) for period, mask in periods)

    def window(self, span: Span) -> Bytes:
        """Those that lie in a span of bounded size, counted from its start."""
        found = 0
        for stride, mask in self.moved(-span.offset, span.stride).masks.items():
            while stride and stride < span.size:
                mask, stride = mask | mask << stride, 2 * stride
            found |= mask
        return _normal([(0, found & _ones(span.size))])

    def __str__(self) -> str:
        return ", ".join(_runs(stride, mask) for stride, mask in self.masks.items()) or "no bytes"


NO_BYTES = Bytes({})
EVERY_BYTE = Bytes({1: 1})


def _ones(size: int) -> int:
    return -1 if size > MAX_OFFSET else (1 << size) - 1


def _shifted(mask: int, offset: int, period: int) -> int:
    """With a period, the result is wrapped around to that many bits."""
    if not period:
        if mask and offset > MAX_OFFSET:  # bytes that far out are not told apart
            return -1 << MAX_OFFSET
        return mask << offset if offset >= 0 else mask >> -offset
    if mask < 0 or period == 1:
        return _ones(period) if mask else 0
    mask <<= offset % period
    while (length := mask.bit_length()) > period:
        half = max(1, length // period // 2) * period
        mask = mask >> half | mask & (1 << half) - 1
    return mask


def _normal(parts: Iterable[tuple[int, int]]) -> Bytes:
    masks: dict[int, int] = {}
    for stride, mask in parts:
        if mask:
            mask = masks[stride] = masks.get(stride, 0) | mask
            if stride and mask.bit_count() == stride:
                return EVERY_BYTE
    return Bytes(masks)


def _runs(stride: int, mask: int) -> str:
    first = (mask & -mask).bit_length() - 1
    count = "all bytes" if mask < 0 else f"{mask.bit_count()} bytes"
    return f"{count} from {first}" + (f" in every {stride}" if stride else "")


class ByteSets:
    """The lattice of the bytes to which something may happen."""

    best, worst = NO_BYTES, EVERY_BYTE

    def meet(self, a: Bytes, b: Bytes) -> Bytes:
        return a | b

    def join(self, a: Bytes, b: Bytes) -> Bytes:
        if a is EVERY_BYTE or b is EVERY_BYTE:
            return b if a is EVERY_BYTE else a
        return _normal((stride, mask & b.masks.get(stride, 0)) for stride, mask in a.masks.items())
