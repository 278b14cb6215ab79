"""Floating-point formats and operations, with IEEE 754 rounding to the nearest even."""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import TypeAlias

from attributor import ir

from ..errors import Unsupported
from ..machine.core import Core
from ..values import POISON, UNDEF, Value, WideFloat, signed
from .integers import Operation

# A value of any format, exactly. Zeros, infinities and NaNs are always floats.
Number: TypeAlias = float | Fraction

# The NaN that arithmetic gives. Its sign and payload are open, so reading its bits is a choice.
ANY_NAN = float("nan")

_CLASSES = ("snan", "qnan", "ninf", "nnorm", "nsub", "nzero", "pzero", "psub", "pnorm", "pinf")
CLASS_BITS = {name: 1 << bit for bit, name in enumerate(_CLASSES)} | {
    group: sum(1 << bit for bit, name in enumerate(_CLASSES) if group in (name[1:], "all"))
    for group in ("nan", "inf", "norm", "sub", "zero", "all")
}
_REWRITING_FLAGS = frozenset(["fast", "reassoc", "arcp", "contract", "afn"])


class Format:
    def __init__(self, exponent_bits: int, fraction_bits: int, code: str = "") -> None:
        self._fraction_bits = fraction_bits
        self._top_exponent = (1 << exponent_bits) - 1
        self._bias = self._top_exponent >> 1
        self.least_exponent = 1 - self._bias  # of a normal number
        self._has_leading_bit = fraction_bits == 63  # x86_fp80 stores it
        self._sign = 1 << exponent_bits + fraction_bits
        self._packer = struct.Struct("<" + code) if code else None
        self.bits = exponent_bits + fraction_bits + 1 + self._has_leading_bit
        self.is_wide = self.bits > 64
        self.nan = self._wrap(self._encode(ANY_NAN)) if self.is_wide else ANY_NAN

    def _wrap(self, plain: int) -> WideFloat:
        if self._has_leading_bit:
            head = plain >> 63
            plain = head << 64 | bool(head & self._top_exponent) << 63 | plain & (1 << 63) - 1
        return WideFloat(plain)

    def _plain_bits(self, value: Value) -> int:
        bits = self.to_bits(value)
        return bits >> 64 << 63 | bits & (1 << 63) - 1 if self._has_leading_bit else bits

    def _encode(self, number: Number) -> int:
        width = self._fraction_bits
        infinity = self._top_exponent << width
        if isinstance(number, float):
            double = int.from_bytes(struct.pack("<d", number), "little")
            sign = self._sign * (double >> 63)
            if math.isnan(number):
                return sign | infinity | ((double & (1 << 52) - 1) << width >> 52 or 1 << width - 1)
            if math.isinf(number):
                return sign | infinity
        else:
            sign = self._sign * (number < 0)
        size = abs(Fraction(number))
        if not size:
            return sign
        exponent = size.numerator.bit_length() - size.denominator.bit_length()
        exponent = max(exponent - (size < Fraction(2) ** exponent), 1 - self._bias)
        significand = round(size / Fraction(2) ** (exponent - width))
        # The leading bit carries into the exponent.
        return sign | min((exponent + self._bias - 1 << width) + significand, infinity)

    def _decode(self, plain: int) -> Number:
        width = self._fraction_bits
        is_negative = plain >= self._sign
        exponent, fraction = plain >> width & self._top_exponent, plain & (1 << width) - 1
        if exponent == self._top_exponent:
            payload = fraction << 52 >> width or bool(fraction)
            double = is_negative << 63 | 0x7FF << 52 | payload
            return float(struct.unpack("<d", double.to_bytes(8, "little"))[0])
        significand = fraction | bool(exponent) << width
        size = significand * Fraction(2) ** (max(exponent, 1) - self._bias - width) or 0.0
        return -size if is_negative else size

    def to_bits(self, value: Value) -> int:
        if self.is_wide:
            return int(value.bits)
        if self._packer and value == value:
            return int.from_bytes(self._packer.pack(value), "little")
        return self._encode(value)

    def from_bits(self, bits: int) -> Value:
        if self.is_wide:
            return WideFloat(bits)
        if self._packer:
            (value,) = self._packer.unpack(bits.to_bytes(self.bits // 8, "little"))
            if value == value:  # struct would change a NaN's payload
                return value
        return float(self._decode(bits))

    def number(self, value: Value) -> Number:
        return self._decode(self._plain_bits(value)) if self.is_wide else value

    def round(self, number: Number) -> Value:
        if number != number:
            return self.nan
        if self._packer and isinstance(number, float):
            try:
                return self._packer.unpack(self._packer.pack(number))[0]
            except OverflowError:
                return math.copysign(math.inf, number)
        plain = self._encode(number)
        return self._wrap(plain) if self.is_wide else float(self._decode(plain))

    def observed_bits(self, core: Core, value: Value) -> int:
        if value is self.nan:
            core.note_choice("NaN")
        return self.to_bits(value)

    def is_negative(self, value: Value) -> bool:
        return bool(self.to_bits(value) >> self.bits - 1)

    def with_sign(self, value: Value, is_negative: bool) -> Value:
        if value is self.nan:
            return value
        sign = 1 << self.bits - 1
        return self.from_bits(self.to_bits(value) & ~sign | sign * is_negative)

    def class_of(self, value: Value) -> int:
        """The value's bit in the mask of `llvm.is.fpclass`."""
        plain, width = self._plain_bits(value), self._fraction_bits
        exponent, fraction = plain >> width & self._top_exponent, plain & (1 << width) - 1
        if exponent == self._top_exponent and fraction:
            return CLASS_BITS["qnan" if fraction >> width - 1 else "snan"]
        name = "norm" if exponent else "sub" if fraction else "zero"
        name = "inf" if exponent == self._top_exponent else name
        return CLASS_BITS[("n" if plain >= self._sign else "p") + name]


_FORMATS = {
    "half": Format(5, 10, "e"),
    "bfloat": Format(8, 7),
    "float": Format(8, 23, "f"),
    "double": Format(11, 52, "d"),
    "x86_fp80": Format(15, 63),
    "fp128": Format(15, 112),
}


def format_of(type: ir.Type) -> Format:
    if not isinstance(type, ir.FloatType) or type.name not in _FORMATS:
        raise Unsupported(f"the type {type}")
    return _FORMATS[type.name]


def is_finite(number: Number) -> bool:
    return not isinstance(number, float) or math.isfinite(number)


def _divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def _remainder(a: float, b: float) -> float:
    return math.fmod(a, b) if b and math.isfinite(a) else math.nan


_ARITHMETIC: dict[str, Operation] = {
    "fadd": operator.add,
    "fsub": operator.sub,
    "fmul": operator.mul,
    "fdiv": _divide,
    "frem": _remainder,
}


def exactly(opcode: str, a: Number, b: Number) -> Number:
    """An arithmetic operation, not yet rounded."""
    if a and b and is_finite(a) and is_finite(b):
        a, b = Fraction(a), Fraction(b)
        if opcode == "frem":
            return a - b * math.trunc(a / b) or (-0.0 if a < 0 else 0.0)
        return _ARITHMETIC[opcode](a, b) or 0.0
    # With a zero, an infinity or a NaN on one side, only the sign of the other one matters.
    x, y = (float(n) if not n or not is_finite(n) else -1.0 if n < 0 else 1.0 for n in (a, b))
    result: float = _ARITHMETIC[opcode](x, y)
    if abs(result) != 1:
        return result
    return a if a else -b if opcode == "fsub" else b


def with_flags(
    core: Core, plain: Operation, flags: frozenset[str], format: Format, is_select: bool = False
) -> Operation:
    """Add the meaning of fast-math flags. Of a `select` or a `phi` only the result counts."""
    if not flags:
        return plain
    banned = CLASS_BITS["nan"] * bool(flags & {"nnan", "fast"})
    banned |= CLASS_BITS["inf"] * bool(flags & {"ninf", "fast"})

    def flagged(*operands: Value) -> Value:
        result = plain(*operands)
        for value in (result,) if is_select else (*operands, result):
            if value is UNDEF and banned:
                return POISON
            if isinstance(value, float | WideFloat):
                found = format.class_of(value)
                if found & banned:
                    return POISON
                if flags & _REWRITING_FLAGS or ("nsz" in flags and found & CLASS_BITS["zero"]):
                    core.note_choice("fast-math")
        return result

    return flagged


def on_numbers(
    core: Core, apply: Callable[..., Number], format: Format, result: Format | None = None
) -> Operation:
    """Extend a function of numbers to values. An undef operand is taken to be a NaN."""
    rounded = (result or format).round

    def operation(*operands: Value) -> Value:
        if POISON in operands:
            return POISON
        if UNDEF in operands:
            core.note_choice("undef")
            operands = tuple(format.nan if value is UNDEF else value for value in operands)
        return rounded(apply(*map(format.number, operands)))

    return operation


def binary(core: Core, opcode: str, format: Format) -> Operation:
    general = on_numbers(core, lambda a, b: exactly(opcode, a, b), format)
    apply, rounded = _ARITHMETIC[opcode], format.round
    # A double has over twice the digits of each smaller format, so rounding twice is harmless.
    return lambda a, b: (
        rounded(apply(a, b)) if type(a) is float and type(b) is float else general(a, b)
    )


def negate(format: Format) -> Operation:
    return lambda a: a if a in (POISON, UNDEF) else format.with_sign(a, not format.is_negative(a))


def compare(core: Core, predicate: str, format: Format) -> Operation:
    if_unordered = int(predicate[0] == "u" or predicate == "true")
    always = {"true": 1, "ord": 1, "false": 0, "uno": 0}.get(predicate)
    order = getattr(operator, predicate[1:]) if always is None else lambda a, b: always

    def plain(a: Number, b: Number) -> int:
        return if_unordered if a != a or b != b else int(order(a, b))

    def operation(a: Value, b: Value) -> Value:
        if a is POISON or b is POISON:
            return POISON
        if a is UNDEF or b is UNDEF:
            known = [format.number(value) for value in (a, b) if value is not UNDEF]
            anything: Sequence[Number] = (math.nan, math.inf, -math.inf, *known)
            results = {
                plain(x, y)
                for x in (anything if a is UNDEF else known)
                for y in (anything if b is UNDEF else known)
            }
            return results.pop() if len(results) == 1 else UNDEF
        return plain(format.number(a), format.number(b))

    return operation


def to_integer(format: Format, bits: int, is_signed: bool, saturates: bool = False) -> Operation:
    low = -(1 << bits - 1) if is_signed else 0
    high = low + (1 << bits) - 1

    def operation(a: Value) -> Value:
        if a is POISON or a is UNDEF:
            return a if saturates else POISON
        number = format.number(a)
        whole = math.trunc(number) if is_finite(number) else number
        if not low <= whole <= high:
            if not saturates:
                return POISON
            whole = low if whole < low else high if whole > high else 0
        return int(whole) & (1 << bits) - 1

    return operation


def from_integer(
    core: Core, format: Format, bits: int, is_signed: bool, flags: frozenset[str]
) -> Operation:
    def operation(a: Value) -> Value:
        if a is POISON:
            return POISON
        whole = core.settle(a, bits)
        if "nneg" in flags and (a is UNDEF or whole >> bits - 1):
            return POISON
        whole = signed(whole, bits) if is_signed else whole
        return format.round(float(whole) if abs(whole) < 1 << 53 else Fraction(whole))

    return operation
