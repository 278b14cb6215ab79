"""Arithmetic on sets of floating-point classes, with rounding to the nearest.

A set is a mask of `llvm.is.fpclass`, and holds the classes that a value may be in. Each operation
is stated for single classes, and `for_sets` extends it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache, reduce, wraps
from itertools import product
from operator import or_

from attributor import ir
from attributor.ir.model.floats import FORMATS

NAMES = ("snan", "qnan", "ninf", "nnorm", "nsub", "nzero", "pzero", "psub", "pnorm", "pinf")
_SINGLES = tuple(1 << bit for bit in range(len(NAMES)))  # the numbers are in ascending order
SNAN, QNAN, NINF, NNORM, NSUB, NZERO, PZERO, PSUB, PNORM, PINF = _SINGLES
NAN, INF, NORM, SUB, ZERO = SNAN | QNAN, NINF | PINF, NNORM | PNORM, NSUB | PSUB, NZERO | PZERO
NEGATIVE, POSITIVE = NINF | NNORM | NSUB | NZERO, PZERO | PSUB | PNORM | PINF
ALL = NAN | NEGATIVE | POSITIVE
FINITE = NORM | SUB | ZERO

_GROUPS = {"all": ALL, "nan": NAN, "inf": INF, "zero": ZERO, "sub": SUB, "norm": NORM}
MASKS = _GROUPS | dict(zip(NAMES, _SINGLES, strict=True))

Operation = Callable[..., int]


def union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)


def members(classes: int) -> list[int]:
    return [each for each in _SINGLES if each & classes]


def parse(words: Iterable[str]) -> int:
    """The set that the words of a `nofpclass` name."""
    return union(int(word) if word.isdecimal() else MASKS.get(word, 0) for word in words) & ALL


def spell(classes: int) -> list[str]:
    """The fewest words for a set."""
    words = []
    for word, mask in MASKS.items():
        if classes & mask == mask:
            words.append(word)
            classes &= ~mask
    return words


def of_number(number: ir.ConstantFloat) -> int:
    """The class of a constant. A pair of doubles, or an invalid `x86_fp80`, may be in any."""
    if number.type.name not in FORMATS:
        return ALL
    (exponent_bits, width), head = FORMATS[number.type.name], number.bits
    head, fraction = divmod(head, 1 << width)
    top = (1 << exponent_bits) - 1
    if number.type.name == "x86_fp80":
        head, leading = divmod(head, 2)
        if leading != bool(head & top):
            return ALL
    sign = NEGATIVE if head > top else POSITIVE
    if head & top == top:
        return sign & INF if not fraction else QNAN if fraction >> width - 1 else SNAN
    return sign & (NORM if head & top else SUB if fraction else ZERO)


def is_least_normal(number: ir.ConstantFloat) -> bool:
    """Whether no normal number of its sign is nearer to zero."""
    width = FORMATS[number.type.name][1] if number.type.name in FORMATS else 0
    return width > 0 and number.bits & (1 << number.type.bits - 1) - 1 == 1 << width


def for_sets(of_singles: Operation) -> Operation:
    @cache
    @wraps(of_singles)
    def of_sets(*sets: int) -> int:
        return union(of_singles(*singles) for singles in product(*map(members, sets)))

    return of_sets


def _arithmetic(of_numbers: Operation) -> Operation:
    """A NaN operand gives a quiet NaN, or itself."""
    return for_sets(
        lambda *each: union(each) & NAN | QNAN if union(each) & NAN else of_numbers(*each)
    )


def _sign(*numbers: int) -> int:
    """The half of the numbers that a product of these lies in."""
    return NEGATIVE if sum(bool(each & NEGATIVE) for each in numbers) % 2 else POSITIVE


def _size(number: int) -> int:
    """The class with either sign."""
    return number | negated(number)


@for_sets
def negated(a: int) -> int:
    return a if a & NAN else NINF * PINF // a


def absolute(classes: int) -> int:
    return _size(classes) & ~NEGATIVE


@for_sets
def with_sign(a: int, sign: int) -> int:
    return _size(a) if (a | sign) & NAN else _size(a) & _sign(sign)


def with_either_zero(classes: int) -> int:
    return classes | ZERO if classes & ZERO else classes


def flushed(classes: int, modes: Iterable[str]) -> int:
    """What a value becomes where subnormal ones are treated in one of some ways."""
    results = {
        "ieee": classes & SUB,
        "preserve-sign": with_sign(PZERO, classes & SUB),
        "positive-zero": PZERO if classes & SUB else 0,
    }
    return classes & ~SUB | union(results[mode] for mode in modes)


@_arithmetic
def add(a: int, b: int) -> int:
    if a & ZERO and b & ZERO:
        return max(a, b)
    small, large = sorted((a, b), key=absolute)
    if small == large:
        return large | _sign(large) & (NORM if large & SUB else INF)
    if small == negated(large):
        return QNAN if large & INF else PZERO | SUB | _size(large)
    if large & NORM and small & SUB and _sign(a, b) == NEGATIVE:
        return _sign(large) & (NORM | SUB)
    return large


def subtract(a: int, b: int) -> int:
    return add(a, negated(b))


@_arithmetic
def multiply(a: int, b: int) -> int:
    both = a | b
    if both & (ZERO | INF):
        return QNAN if both & ZERO and both & INF else _sign(a, b) & (INF if both & INF else ZERO)
    return _sign(a, b) & (ZERO | SUB | (NORM if both & NORM else 0) | (0 if both & SUB else INF))


@for_sets
def square(a: int) -> int:
    return multiply(a, a)


@_arithmetic
def divide(a: int, b: int) -> int:
    vanishes, explodes = a & ZERO or b & INF, a & INF or b & ZERO
    if vanishes or explodes:
        return QNAN if vanishes and explodes else _sign(a, b) & (ZERO if vanishes else INF)
    return _sign(a, b) & (NORM | (INF if a & NORM else 0) | (ZERO | SUB if b & NORM else 0))


@_arithmetic
def remainder(a: int, b: int) -> int:
    if a & INF or b & ZERO:
        return QNAN
    if absolute(a) < absolute(b):
        return a
    return _sign(a) & (ZERO | SUB | _size(b))


def fused(product: int, addend: int) -> int:
    """The sum with a product that was not rounded, and so may be too small to show."""
    total = add(product, addend)
    return with_either_zero(total) if (product | addend) & NEGATIVE else total


@for_sets
def unrounded(a: int) -> int:
    """What a value may stand for in a sum that can be fused with the product that gave it."""
    return a if a & NAN else _sign(a) & (ALL if a & (INF | NORM) else FINITE)


@_arithmetic
def truncated(a: int) -> int:
    """A whole number next to the operand, other than 1 for a subnormal one."""
    return a if a & INF else _sign(a) & ZERO | a & NORM


@for_sets
def floor(a: int) -> int:
    return NNORM if a & (NSUB | NNORM) else truncated(a)


def ceiling(classes: int) -> int:
    return negated(floor(negated(classes)))


@_arithmetic
def square_root(a: int) -> int:
    return a if a & (ZERO | PINF) else QNAN if a & NEGATIVE else PNORM


@_arithmetic
def exponential(a: int) -> int:
    return {NINF: PZERO, NNORM: POSITIVE & FINITE, PNORM: PNORM | PINF, PINF: PINF}.get(a, PNORM)


@_arithmetic
def logarithm(a: int) -> int:
    return {NZERO: NINF, PZERO: NINF, PSUB: NNORM, PNORM: NORM | PZERO, PINF: PINF}.get(a, QNAN)


@_arithmetic
def sine_or_cosine(a: int) -> int:
    return QNAN if a & INF else FINITE


@_arithmetic
def scaled(a: int) -> int:
    """The operand times any power of two."""
    return a if a & (ZERO | INF) else _sign(a)


@for_sets
def whole_power(a: int) -> int:
    """The operand to any whole power. That of a NaN to 0 is 1."""
    return POSITIVE | (a | QNAN if a & NAN else _sign(a))


@_arithmetic
def widened(a: int) -> int:
    """The operand in a type with more bits of exponent."""
    return _sign(a) & NORM if a & SUB else a


@_arithmetic
def unchanged(a: int) -> int:
    return a


@_arithmetic
def narrowed(a: int) -> int:
    return a if a & (ZERO | INF) else _sign(a) & (FINITE if a & SUB else ALL)


@for_sets
def quieted(a: int) -> int:
    return QNAN if a & NAN else a


def _extreme(pick: Callable[[int, int], int], contagious: int, orders_zeros: bool) -> Operation:
    """A minimum or a maximum. A NaN gives way to a number, unless it is `contagious`."""

    def of_singles(a: int, b: int) -> int:
        nans, numbers = (a | b) & NAN, (a | b) & ~NAN
        if not nans:
            return numbers if numbers == ZERO and not orders_zeros else pick(a, b)
        return (nans | QNAN if nans & contagious or not numbers else 0) | (
            0 if contagious == NAN else numbers
        )

    return for_sets(of_singles)


EXTREMES = {
    name + suffix: _extreme(pick, contagious, orders_zeros)
    for name, pick in (("min", min), ("max", max))
    for suffix, contagious, orders_zeros in (
        ("num", SNAN, False),
        ("imum", NAN, True),
        ("imumnum", 0, True),
    )
}
