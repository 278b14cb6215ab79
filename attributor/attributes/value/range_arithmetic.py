"""Integer ranges. A wrapped range forms no lattice, so one is a signed and an unsigned interval."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from attributor import ir

MAX_RANGE_BITS = 128
Pair = tuple[int, int]


class Range(NamedTuple):
    """The integers of a width that lie in both intervals, ends included. None is the empty one."""

    bits: int
    signed: Pair
    unsigned: Pair

    def contains(self, constant: ir.ConstantInt) -> bool:
        return self.bits == 0 or (
            self.signed[0] <= constant.signed <= self.signed[1]
            and self.unsigned[0] <= constant.value <= self.unsigned[1]
        )

    @property
    def single(self) -> int | None:
        return self.unsigned[0] if self.bits and self.unsigned[0] == self.unsigned[1] else None


ANY = Range(0, (0, 0), (0, 0))  # of any width


_FULL = {
    bits: Range(bits, (-(1 << bits - 1), (1 << bits - 1) - 1), (0, (1 << bits) - 1))
    for bits in range(1, MAX_RANGE_BITS + 1)
}
full = _FULL.__getitem__


def make(bits: int, signed: Pair | None = None, unsigned: Pair | None = None) -> Range | None:
    """The tightest range for the integers in both intervals."""
    half = 1 << bits - 1
    (low, high), (least, most) = signed or (-half, half), unsigned or (0, 2 * half)
    upper = (max(low, least, 0), min(high, most, half - 1))
    lower = (max(low, least - 2 * half, -half), min(high, most - 2 * half, -1))
    if lower[0] > lower[1]:
        return Range(bits, upper, upper) if upper[0] <= upper[1] else None
    if upper[0] > upper[1]:
        return Range(bits, lower, (lower[0] + 2 * half, lower[1] + 2 * half))
    return Range(bits, (lower[0], upper[1]), (upper[0], lower[1] + 2 * half))


def of_constant(constant: ir.ConstantInt) -> Range:
    return Range(constant.type.bits, (constant.signed,) * 2, (constant.value,) * 2)


def of_wrapped(bits: int, low: int, end: int) -> Range | None:
    """The range for LLVM's half-open `[low, end)`, which may wrap."""
    size = 1 << bits
    low, high = low % size, (end - 1) % size
    first, last = ((each + size // 2) % size - size // 2 for each in (low, high))
    return make(
        bits, (first, last) if first <= last else None, (low, high) if low <= high else None
    )


def within_wrapped(value: Range, low: int, end: int) -> bool:
    size = 1 << value.bits
    length = (end - low) % size
    return any((a - low) % size + b - a < length for a, b in (value.signed, value.unsigned))


class _Ranges:
    best = None
    worst = ANY

    def meet(self, a: Range | None, b: Range | None) -> Range | None:
        a, b = a or b, b or a
        if a is None or b is None or a is ANY or b is ANY:
            return a and ANY
        whole = full(a.bits)
        if a == whole or b == whole:
            return ANY
        if a == b:
            return a
        hull = Range(a.bits, _hull(a.signed, b.signed), _hull(a.unsigned, b.unsigned))
        return ANY if hull == whole else hull

    def join(self, a: Range | None, b: Range | None) -> Range | None:
        if a is None or b is None or a is ANY or b is ANY:
            return a and b and (b if a is ANY else a)
        return make(a.bits, _overlap(a.signed, b.signed), _overlap(a.unsigned, b.unsigned))

    def describe(self, value: Range | None) -> str:
        if value is None or value is ANY:
            return "empty" if value is None else "any"
        signed, unsigned = ("{}..{}".format(*pair) for pair in (value.signed, value.unsigned))
        return signed if signed == unsigned else f"signed {signed}, unsigned {unsigned}"


RANGES = _Ranges()


def _hull(a: Pair, b: Pair) -> Pair:
    return min(a[0], b[0]), max(a[1], b[1])


def _overlap(a: Pair, b: Pair) -> Pair:
    return max(a[0], b[0]), min(a[1], b[1])


def rounded(value: Range | None, thresholds: Sequence[int]) -> Range | None:
    """Move each end outwards to one of some sorted thresholds, or to the end of the type."""
    if value is None or value is ANY or value == (whole := full(value.bits)):
        return value
    middle = whole.signed[1]  # a threshold too, for the unsigned interval

    def widen(pair: Pair, limits: Pair) -> Pair:
        below, above = bisect_right(thresholds, pair[0]), bisect_left(thresholds, pair[1])
        low = thresholds[below - 1] if below else limits[0]
        high = thresholds[above] if above < len(thresholds) else limits[1]
        return (
            max(low, middle) if middle <= pair[0] else low,
            min(high, middle) if middle >= pair[1] else high,
        )

    return make(
        value.bits, widen(value.signed, whole.signed), widen(value.unsigned, whole.unsigned)
    )


def satisfying(predicate: str, constant: ir.ConstantInt, among: Range) -> Range | None:
    """The part of a range for which `x predicate constant` is true."""
    bits = among.bits
    if predicate == "eq":
        return RANGES.join(among, of_constant(constant))
    if predicate == "ne":
        return make(
            bits, _without(among.signed, constant.signed), _without(among.unsigned, constant.value)
        )
    signed = predicate[0] == "s"
    bound, far = constant.signed if signed else constant.value, 1 << bits
    strict = predicate[2] == "t"
    pair = (-far, bound - strict) if predicate[1] == "l" else (bound + strict, far)
    return RANGES.join(among, make(bits, pair, None) if signed else make(bits, None, pair))


def _without(pair: Pair, number: int) -> Pair:
    return pair[0] + (pair[0] == number), pair[1] - (pair[1] == number)


def outcomes(predicate: str, a: Range, b: Range) -> set[bool]:
    if predicate in ("eq", "ne"):
        can_equal = RANGES.join(a, b) is not None
        can_differ = a.single is None or a.single != b.single
        return {can_equal, not can_differ} if predicate == "eq" else {can_differ, not can_equal}
    x, y = (a.signed, b.signed) if predicate[0] == "s" else (a.unsigned, b.unsigned)
    if predicate[1] == "g":
        x, y = y, x
    strict = predicate[2] == "t"
    return {x[0] + strict <= y[1], x[1] + strict <= y[0]}


def binary(opcode: str, flags: Collection[str], a: Range, b: Range) -> Range | None:
    bits = a.bits
    if opcode in ("shl", "lshr", "ashr"):
        return _shifted(opcode, flags, a, b)
    if opcode in ("add", "sub", "mul"):
        signed, unsigned = (
            _exact(opcode, x, y) for x, y in ((a.signed, b.signed), (a.unsigned, b.unsigned))
        )
        return _fitted(bits, flags, signed, unsigned)
    (a_low, a_high), (b_low, b_high) = a.unsigned, b.unsigned
    ones = (1 << max(a_high, b_high).bit_length()) - 1
    if opcode in ("udiv", "urem", "sdiv", "srem") and b_high == 0:
        return None
    match opcode:
        case "and":
            return make(bits, None, (0, min(a_high, b_high)))
        case "or":
            return make(bits, None, (max(a_low, b_low), ones))
        case "xor":
            return make(bits, None, (0, ones))
        case "udiv":
            return make(bits, None, (a_low // b_high, a_high // max(b_low, 1)))
        case "urem":
            return make(bits, None, (0, min(a_high, b_high - 1)))
        case "sdiv" if a.signed[0] >= 0 and b.signed[0] >= 0:
            return binary("udiv", flags, a, b)
        case "srem":
            limit = max(map(abs, b.signed)) - 1
            return make(bits, (max(-limit, min(a.signed[0], 0)), min(limit, max(a.signed[1], 0))))
    return full(bits)


def _extremes(numbers: Iterable[int]) -> Pair:
    listed = list(numbers)
    return min(listed), max(listed)


def _exact(opcode: str, x: Pair, y: Pair) -> Pair:
    if opcode == "mul":
        return _extremes(a * b for a in x for b in y)
    return (x[0] + y[0], x[1] + y[1]) if opcode == "add" else (x[0] - y[1], x[1] - y[0])


def _fitted(bits: int, flags: Collection[str], signed: Pair, unsigned: Pair) -> Range | None:
    """A result that does not fit wraps, and then nothing is known; under a flag it is poison."""
    whole = full(bits)
    keep_signed = "nsw" in flags or _hull(signed, whole.signed) == whole.signed
    keep_unsigned = "nuw" in flags or _hull(unsigned, whole.unsigned) == whole.unsigned
    return make(bits, signed if keep_signed else None, unsigned if keep_unsigned else None)


def _shifted(opcode: str, flags: Collection[str], a: Range, b: Range) -> Range | None:
    amounts = (b.unsigned[0], min(b.unsigned[1], a.bits - 1))
    if amounts[0] > amounts[1]:
        return None
    if opcode == "shl":
        signed, unsigned = (
            _extremes(x << n for x in pair for n in amounts) for pair in (a.signed, a.unsigned)
        )
        return _fitted(a.bits, flags, signed, unsigned)
    if opcode == "lshr":
        return make(a.bits, None, _extremes(x >> n for x in a.unsigned for n in amounts))
    return make(a.bits, _extremes(x >> n for x in a.signed for n in amounts))


def cast(opcode: str, flags: Collection[str], a: Range, bits: int) -> Range | None:
    if opcode == "trunc":
        return _fitted(bits, flags, a.signed, a.unsigned)
    return make(bits, a.signed, None) if opcode == "sext" else make(bits, None, a.unsigned)
