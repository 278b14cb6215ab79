"""Bodies for the numbers of `<stdlib.h>`: reading them from text, `abs`, `div` and `rand`."""

from __future__ import annotations

import errno
import math
import re
import string
from collections import deque
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING

from attributor import ir

from ...operations.floats import CLASS_BITS, Format, Number, format_of
from ...operations.instructions import width
from ...operations.integers import plain_binary
from ...values import NULL, Value, signed
from ..prototypes import Library
from ..support import POINTER, c_int, cells_of, once, set_errno, store_if_asked

if TYPE_CHECKING:
    from ...machine.api import Machine

SPACES = string.whitespace.encode()
IN_NUMBERS = (string.ascii_letters + string.digits + "+-.()_").encode()

_DIGITS = string.digits + string.ascii_lowercase
_FLOAT = re.compile(
    r"([-+]?)(?:(inf(?:inity)?)|(nan(?:\(\w*\))?)"
    r"|0x(?=\.?[\da-f])([\da-f]*)\.?([\da-f]*)(?:p([-+]?\d+))?"
    r"|(\d+\.?\d*|\.\d+)(?:e([-+]?\d+))?)"
)
_FARTHEST_EXPONENT = 20_000  # beyond every format, in base 2 or 10

NUMBERS = Library()
add, define = NUMBERS.add, NUMBERS.define


def parse_integer(text: bytes, base: int) -> tuple[int, int]:
    """The integer at the start of the text, and its length, which is 0 if there is none."""
    lowered = text.decode("latin-1").lower()
    start = int(lowered.startswith(("+", "-")))
    if base in (0, 16) and re.match(r"0x[\da-f]", lowered[start:]):
        base, start = 16, start + 2
    base = base or (8 if lowered.startswith("0", start) else 10)
    value, end = 0, start
    while end < len(lowered) and (digit := _DIGITS.find(lowered[end], 0, base)) >= 0:
        value, end = value * base + digit, end + 1
    return -value if lowered.startswith("-") else value, end if end > start else 0


def parse_float(text: bytes) -> tuple[Number, int]:
    """The exact number at the start of the text, and its length, which is 0 if there is none."""
    if not (match := _FLOAT.match(text.decode("latin-1").lower())):
        return 0.0, 0
    sign, infinity, nan, whole, fraction, binary_exponent, decimal, exponent = match.groups()
    farthest = _FARTHEST_EXPONENT + 4 * len(text)
    power = int(max(-farthest, min(float(exponent or binary_exponent or 0), farthest)))
    size: Number
    if infinity or nan:
        size = math.inf if infinity else math.nan
    elif decimal:
        size = Fraction(Decimal(decimal)) * Fraction(10) ** power or 0.0
    else:
        size = int(whole + fraction, 16) * Fraction(2) ** (power - 4 * len(fraction)) or 0.0
    return -size if sign == "-" else size, match.end()


def rounded(format: Format, number: Number) -> Value:
    """A parsed number in that format. Unlike a computed NaN, a parsed one has definite bits."""
    if number != number:
        quiet = format.from_bits(format.to_bits(format.nan))
        return format.with_sign(quiet, math.copysign(1, number) < 0)
    return format.round(number)


def _candidate(machine: Machine, start: Value) -> tuple[int, bytes]:
    """How many spaces come first, and what may be a number after them."""
    skipped = len(machine.read_while(start, SPACES.__contains__))
    return skipped, machine.read_while(start + skipped, IN_NUMBERS.__contains__)


def _to_integer(is_signed: bool, machine: Machine, start: Value, end: Value, base: Value) -> int:
    if (base := c_int(machine, base)) != 0 and not 2 <= base <= len(_DIGITS):
        set_errno(machine, errno.EINVAL)
        return 0
    skipped, text = _candidate(machine, start)
    value, length = parse_integer(text, base)
    store_if_asked(machine, POINTER, start + (skipped + length if length else 0), end)
    bits = getattr(machine.activation.function.return_type, "bits", 64)
    high = (1 << bits - is_signed) - 1
    if -high - is_signed <= value <= high:
        return value
    set_errno(machine, errno.ERANGE)
    return -high - 1 if is_signed and value < 0 else high


@define("atoi atol atoll", "int(ptr)")
def _atoi(machine: Machine, start: Value) -> int:
    return max(-(1 << 63), min(parse_integer(_candidate(machine, start)[1], 10)[0], (1 << 63) - 1))


@define("atof", "float(ptr)")
@define("strtod strtof strtold", "float(ptr, ptr)")
def _to_float(machine: Machine, start: Value, *end: Value) -> Value:
    skipped, text = _candidate(machine, start)
    number, length = parse_float(text)
    format = format_of(machine.activation.function.return_type)
    value = rounded(format, number)
    store_if_asked(machine, POINTER, start + (skipped + length if length else 0), *end or [NULL])
    is_inexact = isinstance(number, Fraction) and format.number(value) != number
    if end and is_inexact and not format.class_of(value) & CLASS_BITS["norm"]:
        set_errno(machine, errno.ERANGE)
    return value


@define("abs labs llabs imaxabs", "int(int)")
def _absolute(machine: Machine, value: Value) -> int:
    bits = width(machine.argument_types[0])
    if machine.integer(value) == 1 << bits - 1:
        machine.undefined("abs", "the least integer has no absolute value")
    return abs(signed(value, bits))


@define("div", "int(int, int)")
@define("ldiv lldiv imaxdiv", "{int, int}(int, int) or array(int, int)")
def _divide(machine: Machine, a: Value, b: Value) -> Value:
    """The result is a struct, which the target may return as one wider integer."""
    type, result = machine.argument_types[0], machine.activation.function.return_type
    operands = machine.integer(a), machine.integer(b)
    pair = [plain_binary(opcode, width(type))(*operands) for opcode in ("sdiv", "srem")]
    return machine._executor.codecs[result].decode(cells_of(machine, ir.ArrayType(type, 2), pair))


@define("ffs ffsl ffsll", "int(int)")
def _first_set_bit(machine: Machine, value: Value) -> int:
    number = machine.integer(value)
    return (number & -number).bit_length()


def _network_order(machine: Machine, value: Value) -> int:
    data = cells_of(machine, machine.argument_types[0], machine.integer(value))
    return int.from_bytes(data, "big")


class _Generator:
    """The additive generator that glibc's `rand` uses, so that programs print the same."""

    def __init__(self, seed: int = 1) -> None:
        first = [seed or 1]
        while len(first) < 31:
            first.append(16807 * first[-1] % 0x7FFFFFFF)
        self._recent = deque([*first, *first[:3]], maxlen=31)
        for _ in range(310):
            self.next()

    def next(self) -> int:
        self._recent.append(self._recent[0] + self._recent[-3] & 0xFFFFFFFF)
        return self._recent[-1] >> 1


@define("rand random", "int()")
def _random(machine: Machine) -> int:
    machine.touch_inaccessible()
    return once(machine, "rand", _Generator).next()


@define("srand srandom", "void(int)")
def _seed(machine: Machine, seed: Value) -> None:
    machine.touch_inaccessible(ir.WRITE)
    machine.state["rand"] = _Generator(c_int(machine, seed))


for _names, _is_signed in (
    ("strtol strtoll strtoimax", True),
    ("strtoul strtoull strtoumax", False),
):
    for _name in _names.split():
        add(f"{_name} __isoc23_{_name}", "int(ptr, ptr, int)", partial(_to_integer, _is_signed))
add("htonl htons ntohl ntohs", "int(int)", _network_order)
