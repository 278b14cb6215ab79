"""Demands: what a value must be like for some use of it not to be undefined behaviour.

A demand is a set of claims, kept as the bits of an int:

    DEFINED   the value is neither undef nor poison
    NONNULL   it is not null
    ALIGNED   a bit for each power of two that it is a multiple of
    BYTES     a bit for each of the first bytes behind it that can be loaded

Uses on one path add their demands up, by `|`. Where paths part, only what all of them demand
counts, by `&`.
"""

from __future__ import annotations

Demand = int

_MAX_BYTES = 4096
_ALIGN_SHIFT, _BYTES_SHIFT = 2, 34

NOTHING, DEFINED, NONNULL = 0, 1, 2
ALIGNED = (1 << _BYTES_SHIFT) - (1 << _ALIGN_SHIFT)
EVERYTHING = (1 << _BYTES_SHIFT + _MAX_BYTES) - 1
BYTES = EVERYTHING >> _BYTES_SHIFT << _BYTES_SHIFT


class Demands:
    """The lattice. The more that is demanded of a value, the more is known of it."""

    best = EVERYTHING
    worst = NOTHING

    def meet(self, a: Demand, b: Demand) -> Demand:
        return a & b

    def join(self, a: Demand, b: Demand) -> Demand:
        return a | b

    def describe(self, value: Demand) -> str:
        parts = ["noundef"] * (value & DEFINED) + ["nonnull"] * bool(value & NONNULL)
        parts += [f"align {alignment(value)}"] * (alignment(value) > 1)
        parts += [f"dereferenceable({byte_count(value)})"] * (byte_count(value) > 0)
        return ", ".join(parts) or "nothing"


def aligned(align: int) -> Demand:
    """The demand to be a multiple of the greatest power of two in `align`."""
    return ((align & -align) - 1) << _ALIGN_SHIFT & ALIGNED


def first_bytes(count: int) -> Demand:
    """The demand that so many bytes can be loaded."""
    return (1 << min(count, _MAX_BYTES)) - 1 << _BYTES_SHIFT


def alignment(demand: Demand) -> int:
    return 1 << (demand & ALIGNED).bit_count()


def byte_count(demand: Demand) -> int:
    """The dereferenceable bytes from the pointer on, up to the first gap."""
    mask = demand >> _BYTES_SHIFT
    return (~mask & mask + 1).bit_length() - 1


def moved_back(demand: Demand, offset: int | None, inbounds: bool, nullable: bool) -> Demand:
    """What a demand of `value + offset` means for the value."""
    if offset == 0:
        return demand
    result = demand & (DEFINED | NONNULL if inbounds and not nullable else DEFINED)
    if offset is None:
        return result
    result |= demand & aligned(abs(offset))
    if abs(offset) < _MAX_BYTES:
        mask = demand >> _BYTES_SHIFT
        result |= (mask << offset if offset > 0 else mask >> -offset) << _BYTES_SHIFT
    if offset > 0 and inbounds and byte_count(demand):  # both lie in one object
        result |= first_bytes(offset)
    return result & EVERYTHING
