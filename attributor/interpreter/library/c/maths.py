"""Bodies for `<math.h>`, and for the intrinsics that mix floats with integers."""

from __future__ import annotations

import errno
import math
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING

from ...operations import floats, functions
from ...operations.floats import CLASS_BITS, Format, format_of, is_finite, on_numbers
from ...operations.instructions import width
from ...values import POISON, Marker, Value, is_well_defined, signed
from ..intrinsics import float_builder, pure
from ..prototypes import Library, uniform
from ..support import INT, set_errno

if TYPE_CHECKING:
    from ...machine.api import External, Machine

# The functions that C names otherwise than LLVM does, or lacks.
_C_NAMES = {"minnum": "fmin", "maxnum": "fmax"} | dict.fromkeys(
    ["fmuladd", "canonicalize", "minimum", "maximum", "minimumnum", "maximumnum"], ""
)
_FARTHEST_SCALING = 40_000  # takes any finite number of any format to zero or infinity
_CATEGORIES = ("nan", "inf", "zero", "sub", "norm")  # in the order of glibc's FP_NAN and so on

MATHS = Library()


def _add(names: str, prototype: str, body: External) -> None:
    """Add each function for `double`, `float` and `long double`."""
    for name in names.split():
        MATHS.add(f"{name} {name}f {name}l", prototype, body)


def _format(machine: Machine) -> Format:
    return format_of(machine.argument_types[0])


def _apply(machine: Machine, name: str, *values: Value) -> Value:
    return functions.float_function(machine._core, name, _format(machine))(*values)


def _with_errno(body: External, machine: Machine, *values: Value) -> Value:
    """Report a new NaN or infinity, unless the call is declared as with `-fno-math-errno`."""
    result, format = body(machine, *values), _format(machine)
    if not is_well_defined((result, *values)) or is_finite(number := format.number(result)):
        return result
    given = [format.number(value) for value in values]
    is_new = all(n == n for n in given) if number != number else all(map(is_finite, given))
    if is_new and machine._core.thread.frames[-1].contract.may_write("errnomem"):
        set_errno(machine, errno.EDOM if number != number else errno.ERANGE)
    return result


def _defined(machine: Machine, value: Value) -> Value:
    if isinstance(value, Marker):
        machine.undefined("undefined-operand", f"an external needs a value, but gets {value}")
    return value


def _exponent(machine: Machine, value: Value) -> int:
    return signed(machine._core.settle(value, bits := width(machine.argument_types[1])), bits)


def _scale(machine: Machine, value: Value, exponent: Value) -> Value:
    if exponent is POISON:
        return POISON
    power = max(-_FARTHEST_SCALING, min(_exponent(machine, exponent), _FARTHEST_SCALING))
    return on_numbers(
        machine._core,
        lambda n: Fraction(n) * Fraction(2) ** power if n and is_finite(n) else n,
        _format(machine),
    )(value)


def _integer_power(machine: Machine, value: Value, exponent: Value) -> Value:
    """Multiply as compiled code does, though LLVM leaves the order open."""
    if POISON in (value, exponent):
        return POISON
    machine.note_choice("maths library")
    format, power = _format(machine), _exponent(machine, exponent)
    multiply = functions.combination(machine._core, "fmul", machine.argument_types[0])
    one = result = format.round(1.0)
    for bit in reversed(f"{abs(power):b}"):
        result, value = multiply(result, value) if bit == "1" else result, multiply(value, value)
    divide = floats.binary(machine._core, "fdiv", format)
    return divide(one, result) if power < 0 else result


def _fraction_and_exponent(machine: Machine, value: Value) -> tuple[Value, Value]:
    if isinstance(value, Marker):
        return value, value
    format = _format(machine)
    if not (number := format.number(value)) or not is_finite(number):
        return value, 0
    size = abs(Fraction(number))
    exponent = size.numerator.bit_length() - size.denominator.bit_length() + 1
    return format.round(Fraction(number) / Fraction(2) ** exponent), exponent & 0xFFFFFFFF


def _fraction_and_whole(machine: Machine, value: Value) -> tuple[Value, Value]:
    if isinstance(value, Marker):
        return value, value
    format = _format(machine)
    is_infinite = format.class_of(value) & CLASS_BITS["inf"]
    rest = _apply(machine, "fmod", format.round(0.0) if is_infinite else value, format.round(1.0))
    return format.with_sign(rest, format.is_negative(value)), _apply(machine, "trunc", value)


def _frexp(machine: Machine, value: Value, place: Value) -> Value:
    fraction, exponent = _fraction_and_exponent(machine, value)
    machine.store(INT, exponent, place)
    return fraction


def _modf(machine: Machine, value: Value, place: Value) -> Value:
    fraction, whole = _fraction_and_whole(machine, value)
    machine.store(machine.argument_types[0], whole, place)
    return fraction


def _sine_and_cosine(machine: Machine, value: Value, sine: Value, cosine: Value) -> None:
    for name, place in (("sin", sine), ("cos", cosine)):
        machine.store(machine.argument_types[0], _apply(machine, name, value), place)


def _nearest_integer(rounding: str, machine: Machine, value: Value) -> Value:
    """Out of range the result is unspecified; x86 gives the least integer."""
    if isinstance(value, Marker):
        return value
    number = _format(machine).number(_apply(machine, rounding, value))
    half = 1 << getattr(machine.activation.function.return_type, "bits", 64) - 1
    if not -half <= number < half:
        machine.note_choice("maths library")
        return half
    return int(number) % (2 * half)


def _next_after(machine: Machine, value: Value, goal: Value) -> Value:
    format = _format(machine)
    if format.is_wide:
        machine.unsupported("nextafter of a float wider than double")
    if math.isnan(_defined(machine, value)) or math.isnan(_defined(machine, goal)):
        return format.nan
    if value == goal:
        return goal
    if not value:
        return format.with_sign(format.from_bits(1), goal < 0)
    return format.from_bits(format.to_bits(value) + (1 if (goal > value) == (value > 0) else -1))


def _category(machine: Machine, value: Value) -> str:
    found = _format(machine).class_of(_defined(machine, value))
    return next(name for name in _CATEGORIES if found & CLASS_BITS[name])


def _is_infinite(machine: Machine, value: Value) -> int:
    return (_category(machine, value) == "inf") * (-1 if _format(machine).is_negative(value) else 1)


def _not_a_number(machine: Machine, payload: Value) -> Value:
    machine.read_string(payload)
    return format_of(machine.activation.function.return_type).nan


def _divide_complex(machine: Machine, *parts: Value) -> Value:
    """The compiler's helper for `_Complex`, whose last digit differs between libraries."""
    format = _format(machine)
    numbers = [format.number(_defined(machine, part)) for part in parts]
    if not all(map(is_finite, numbers)) or not (numbers[2] or numbers[3]):
        machine.unsupported("complex division with an infinity, a NaN or a divisor of zero")
    machine.note_choice("maths library")
    a, b, c, d = (Fraction(number) for number in numbers)
    return tuple(format.round(part / (c * c + d * d)) for part in (a * c + b * d, b * c - a * d))


for _name, _count in functions.FLOAT_FUNCTIONS.items():
    _body = partial(_with_errno, pure(partial(float_builder, _name)))
    _add(_C_NAMES.get(_name, _name), uniform("float", _count), _body)
_add("ldexp scalbn scalbln", "float(float, int)", _scale)
_add("frexp", "float(float, ptr)", _frexp)
_add("modf", "float(float, ptr)", _modf)
_add("sincos", "void(float, ptr, ptr)", _sine_and_cosine)
_add("nextafter", "float(float, float)", _next_after)
_add("nan", "float(ptr)", _not_a_number)
_add("isinf __isinf", "int(float)", _is_infinite)
_add("isnan __isnan", "int(float)", lambda m, x: _category(m, x) == "nan")
_add("finite __finite", "int(float)", lambda m, x: _category(m, x) not in ("nan", "inf"))
_add("__fpclassify", "int(float)", lambda m, x: _CATEGORIES.index(_category(m, x)))
for _name in ("round", "rint"):
    _add(f"l{_name} ll{_name}", "int(float)", partial(_nearest_integer, _name))
    MATHS.add(f"llvm.l{_name} llvm.ll{_name}", "int(float)", partial(_nearest_integer, _name))
MATHS.add("llvm.ldexp", "float(float, int)", _scale)
MATHS.add("llvm.powi", "float(float, int)", _integer_power)
MATHS.add("llvm.frexp", "{float, int}(float)", _fraction_and_exponent)
MATHS.add("llvm.modf", "{float, float}(float)", _fraction_and_whole)
MATHS.add("__divsc3 __divdc3 __divxc3", "any(float, float, float, float)", _divide_complex)
