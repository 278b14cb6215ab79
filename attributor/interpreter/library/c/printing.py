"""The formats of `printf`, and the bodies that print into memory."""

from __future__ import annotations

import re
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, TypeAlias

from attributor import ir

from ...machine.memory import LARGEST_OBJECT
from ...operations.floats import Format, format_of, is_finite
from ...values import Pointer, Value, WideFloat, signed
from .. import varargs
from ..heap import allocate
from ..prototypes import Library
from ..support import INT, POINTER, c_int, long_type

if TYPE_CHECKING:
    from ...machine.api import Machine

Arguments: TypeAlias = Callable[[ir.Type], Value]
"""Gives the next variable argument, which should have that type."""

_CONVERSION = re.compile(
    r"%([-+ #0']*)(\*|\d*)(?:\.(\*|\d*))?(hh|h|ll|l|j|z|t|L|q)?(.?)", re.DOTALL
)
_CLASSES = {ir.IntType: int, ir.FloatType: float, ir.PointerType: Pointer}

PRINTING = Library()


def define_variadic(
    library: Library, names: str, fixed: str
) -> Callable[[Callable[..., int]], Callable[..., int]]:
    """Define `printf` and `vprintf`, or the like, by a body whose last operand is `Arguments`.

    `fixed` are the operands before the variable ones. A `{}` in a name marks the place of the v.
    """
    count = len(fixed.split(","))

    def decorate(body: Callable[..., int]) -> Callable[..., int]:
        def direct(machine: Machine, *operands: Value) -> int:
            rest = iter(operands[count:])
            return body(machine, *operands[:count], lambda type: next(rest, "missing"))

        def listed(machine: Machine, *operands: Value) -> int:
            return body(machine, *operands[:count], varargs.reader(machine, operands[count]))

        library.add(names.replace("{}", ""), f"int({fixed}, ...)", direct)
        library.add(names.replace("{}", "v"), f"int({fixed}, ptr)", listed)
        return body

    return decorate


def integer_type(machine: Machine, length: str | None) -> ir.IntType:
    """The type that a conversion's length modifier names."""
    bits = {None: 32, "hh": 8, "h": 16, "ll": 64, "j": 64, "q": 64, "L": 64}.get(length)
    return ir.IntType(bits) if bits else long_type(machine)


def long_double(machine: Machine) -> ir.FloatType:
    triple = machine.module.triple
    if "msvc" in triple or triple.startswith(("arm", "aarch64-apple")):
        return ir.FloatType("double")
    return ir.FloatType("x86_fp80" if re.match("x86_64|i.86", triple) else "fp128")


@define_variadic(PRINTING, "{}snprintf", "ptr, int, ptr")
def _snprintf(
    machine: Machine, target: Value, size: Value, template: Value, rest: Arguments
) -> int:
    text = formatted(machine, template, rest)
    if room := machine.integer(size):
        machine.write(target, text[: room - 1] + b"\0")
    return len(text)


@define_variadic(PRINTING, "{}sprintf", "ptr, ptr")
def _sprintf(machine: Machine, target: Value, template: Value, rest: Arguments) -> int:
    return _snprintf(machine, target, 1 << 64, template, rest)


@define_variadic(PRINTING, "{}asprintf", "ptr, ptr")
def _asprintf(machine: Machine, place: Value, template: Value, rest: Arguments) -> int:
    text = formatted(machine, template, rest)
    machine.write(copy := allocate(machine, len(text) + 1), text + b"\0")
    machine.store(POINTER, copy, place)
    return len(text)


def formatted(machine: Machine, template: Value, arguments: Arguments) -> bytes:
    template_text, text, position = machine.read_string(template).decode("latin-1"), "", 0
    for match in _CONVERSION.finditer(template_text):
        text += template_text[position : match.start()]
        text += _convert(machine, match, arguments, len(text))
        position = match.end()
    return (text + template_text[position:]).encode("latin-1")


def _convert(machine: Machine, match: re.Match[str], arguments: Arguments, so_far: int) -> str:
    def take(wanted: ir.Type) -> Value:
        value = arguments(wanted)
        is_wide = isinstance(wanted, ir.FloatType) and format_of(wanted).is_wide
        if not isinstance(value, WideFloat if is_wide else _CLASSES[type(wanted)]):
            machine.undefined("printf", f"the argument for '{match[0]}' is {value}")
        return machine.integer(value) if isinstance(value, int) else value

    def number(text: str) -> int:
        return c_int(machine, take(INT)) if text == "*" else int(text[:20] or 0)

    flags, width_text, precision_text, length, letter = match.groups()
    if letter == "%":
        return "%"
    if not letter or letter not in "diuoxXcspnfFeEgGaA" or (length and letter in "cs"):
        machine.unsupported(f"the conversion '{match[0]}'")
    width = number(width_text)
    flags, width = flags + "-" * (width < 0), abs(width)
    precision = -1 if precision_text is None else number(precision_text)
    if max(width, 0 if letter == "s" else precision) > LARGEST_OBJECT:
        machine.unsupported(f"the conversion '{match[0]}', which is too wide")
    if letter == "n":
        machine.store(integer_type(machine, length), so_far, take(POINTER))
        return ""
    if letter in "fFeEgGaA":
        real = long_double(machine) if length == "L" else ir.FloatType("double")
        text = float_text(format_of(real), take(real), letter, flags, width, precision)
    elif letter == "c":
        text = chr(take(INT) & 0xFF)
    elif letter == "s":
        limit = None if precision < 0 else precision
        text = machine.read_string(take(POINTER), limit).decode("latin-1")
    elif letter == "p":
        address = printed_address(machine, take(POINTER))
        text = hex(address) if address else "(nil)"
    else:
        bits = integer_type(machine, length).bits
        value = take(ir.IntType(max(bits, 32))) & (1 << bits) - 1
        text = integer_text(
            signed(value, bits) if letter in "di" else value, letter, flags, width, precision
        )
    return text.ljust(width) if "-" in flags else text.rjust(width)


def printed_address(machine: Machine, pointer: Pointer) -> int:
    machine.capture(pointer, ["address"])
    if pointer.object is not None:
        machine.note_choice("address")
    return pointer.address


def _sign(is_negative: bool, flags: str) -> str:
    return "-" if is_negative else "+" if "+" in flags else " " if " " in flags else ""


def _with_zeros(prefix: str, digits: str, flags: str, width: int) -> str:
    return prefix + digits.zfill(width - len(prefix) if "0" in flags and "-" not in flags else 0)


def integer_text(value: int, letter: str, flags: str, width: int = 0, precision: int = -1) -> str:
    prefix = _sign(value < 0, flags) if letter in "di" else ""
    digits = format(abs(value), letter if letter in "oxX" else "d") if value or precision else ""
    digits = digits.zfill(precision)
    if "#" in flags and letter in "xX" and value:
        prefix = "0" + letter
    if "#" in flags and letter == "o" and not digits.startswith("0"):
        digits = "0" + digits
    return _with_zeros(prefix, digits, flags, width if precision < 0 else 0)


def float_text(
    format: Format, value: Value, letter: str, flags: str, width: int, precision: int
) -> str:
    number, prefix = format.number(value), _sign(format.is_negative(value), flags)
    style, keeps_point = letter.lower(), "#" in flags
    if not is_finite(number):
        digits, width = "inf" if number == number else "nan", 0
    elif style == "a":
        prefix, digits = (
            prefix + "0x",
            _hexadecimal(format, abs(Fraction(number)), precision, keeps_point),
        )
    else:
        digits = _decimal(
            abs(Fraction(number)), style, 6 if precision < 0 else precision, keeps_point
        )
    text = _with_zeros(prefix, digits, flags, width)
    return text.upper() if letter.isupper() else text


def _pointed(digits: str, places: int, keeps_point: bool) -> str:
    digits = digits.zfill(places + 1)
    point = len(digits) - places
    return digits[:point] + "." * (places > 0 or keeps_point) + digits[point:]


def _decimal(size: Fraction, style: str, precision: int, keeps_point: bool) -> str:
    def digits(places: int) -> str:
        return f"{Decimal(round(size * Fraction(10) ** places)):f}"  # `str` limits an int's digits

    if style == "f":
        return _pointed(digits(precision), precision, keeps_point)
    places = max(precision - 1, 0) if style == "g" else precision
    exponent = Decimal(size.numerator).adjusted() - Decimal(size.denominator).adjusted()
    exponent -= 0 < size < Fraction(10) ** exponent
    exponent += len(digits(places - exponent)) > places + 1  # it was rounded up to a power of ten
    is_fixed = style == "g" and -4 <= exponent <= places
    text = _pointed(digits(places - exponent), places - exponent * is_fixed, keeps_point)
    if style == "g" and not keeps_point and "." in text:
        text = text.rstrip("0").removesuffix(".")
    return text if is_fixed else f"{text}e{exponent:+03}"


def _hexadecimal(format: Format, size: Fraction, precision: int, keeps_point: bool) -> str:
    """As in glibc, the first digit of an `x86_fp80` has four bits, and that of the others one."""
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent = max(exponent, format.least_exponent) - 3 * (format.bits == 80) if size else 0
    places = format.bits // 4 if precision < 0 else precision
    text = _pointed(f"{round(size / Fraction(2) ** exponent * 16**places):x}", places, keeps_point)
    if precision < 0:
        text = text.rstrip("0") if keeps_point else text.rstrip("0").removesuffix(".")
    return f"{text}p{exponent:+}"
