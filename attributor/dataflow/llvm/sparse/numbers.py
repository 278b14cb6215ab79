"""Sets of integers, as sorted intervals. Every integer is read as signed, and none wraps."""

from __future__ import annotations

from math import inf

Numbers = tuple[tuple[float, float], ...]
"""A set of integers: sorted, inclusive intervals that do not touch."""

ANY: Numbers = ((-inf, inf),)
ZERO: Numbers = ((0, 0),)
"""0, or a null pointer."""
NONZERO: Numbers = ((-inf, -1), (1, inf))
"""Any other number or pointer."""
NONNEGATIVE: Numbers = ((0, inf),)
"""The numbers from 0 up, such as a valid descriptor."""


def only(number: int) -> Numbers:
    return ((number, number),)


def single(numbers: Numbers) -> int | None:
    """The member of a set that has just one."""
    return int(numbers[0][0]) if len(numbers) == 1 and numbers[0][0] == numbers[0][1] else None


def both(a: Numbers, b: Numbers) -> Numbers:
    if a is ANY or b is ANY:
        return b if a is ANY else a
    pairs = ((max(low, start), min(high, stop)) for low, high in a for start, stop in b)
    return tuple((low, high) for low, high in pairs if low <= high)


def either(a: Numbers, b: Numbers) -> Numbers:
    found: list[tuple[float, float]] = []
    for low, high in sorted(a + b):
        if found and low <= found[-1][1] + 1:
            found[-1] = found[-1][0], max(high, found[-1][1])
        else:
            found.append((low, high))
    return tuple(found)


def others(numbers: Numbers) -> Numbers:
    starts = (-inf, *(high + 1 for _, high in numbers))
    stops = (*(low - 1 for low, _ in numbers), inf)
    return tuple((a, b) for a, b in zip(starts, stops, strict=True) if a != inf and b != -inf)


def satisfying(predicate: str, bound: int) -> Numbers:
    """The numbers x for which `icmp predicate x, bound` holds."""
    if predicate in ("eq", "ne"):
        return only(bound) if predicate == "eq" else others(only(bound))
    below: Numbers = ((-inf, bound - (predicate[1:] in ("lt", "ge"))),)
    if predicate[0] == "u":  # the negative numbers are then the largest
        below = both(below, NONNEGATIVE) if bound >= 0 else either(below, NONNEGATIVE)
    return below if predicate[1] == "l" else others(below)
