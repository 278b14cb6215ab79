"""The scalar functions behind the arithmetic intrinsics and the C maths library."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction

from attributor import ir

from ..errors import Unsupported
from ..machine.core import Core
from ..values import POISON, UNDEF, Value, signed
from . import floats, integers
from .floats import Format, Number, exactly, is_finite, on_numbers
from .integers import Operation, lift, plain_binary


def _plain_integer(name: str, bits: int, result_bits: int) -> Operation:
    top = (1 << bits) - 1
    read: Callable[[int], int] = (lambda a: signed(a, bits)) if name[0] == "s" else int
    low = -(1 << bits - 1) if name[0] == "s" else 0

    def clamp(number: int) -> int:
        return max(low, min(number, low + top)) & top

    functions: dict[str, Operation] = {
        "max": lambda a, b: max(a, b, key=read),
        "min": lambda a, b: min(a, b, key=read),
        "cmp": lambda a, b: (read(a) > read(b)) - (read(a) < read(b)) & (1 << result_bits) - 1,
        "add.sat": lambda a, b: clamp(read(a) + read(b)),
        "sub.sat": lambda a, b: clamp(read(a) - read(b)),
        "shl.sat": lambda a, b: POISON if b >= bits else clamp(read(a) << b),
        "abs": lambda a, strict: POISON if strict and a == 1 << bits - 1 else abs(signed(a, bits)),
        "ctpop": int.bit_count,
        "ctlz": lambda a, strict: POISON if strict and not a else bits - a.bit_length(),
        "cttz": lambda a, strict: (a & -a).bit_length() - 1 if a else POISON if strict else bits,
        "bswap": lambda a: int.from_bytes(a.to_bytes(bits // 8, "big"), "little"),
        "bitreverse": lambda a: int(f"{a:0{bits}b}"[::-1], 2),
        "fshl": lambda a, b, count: (a << bits | b) << count % bits >> bits & top,
        "fshr": lambda a, b, count: (a << bits | b) >> count % bits & top,
    }
    return functions.get(name) or functions[name[1:]]


def integer_function(core: Core, name: str, bits: int, result_bits: int = 0) -> Operation:
    result_bits = result_bits or bits
    plain = _plain_integer(name, bits, result_bits)
    is_total = name not in ("abs", "ctlz", "cttz", "sshl.sat", "ushl.sat")
    return lambda *operands: lift(core, plain, operands, bits, result_bits, is_total=is_total)


def overflows(core: Core, name: str, bits: int) -> Operation:
    """The second member of `llvm.sadd.with.overflow` and its kin; `name` is "sadd" and so on."""
    checked = plain_binary(name[1:], bits, frozenset(["nsw" if name[0] == "s" else "nuw"]))
    return lambda *operands: lift(
        core, lambda a, b: int(checked(a, b) is POISON), operands, bits, 1, is_total=True
    )


def _to_whole(apply: Callable[[Fraction], int]) -> Callable[[Number], Number]:
    def rounded(number: Number) -> Number:
        if not number or not is_finite(number):
            return number
        return Fraction(apply(Fraction(number))) or (-0.0 if number < 0 else 0.0)

    return rounded


def _square_root(number: Number) -> Number:
    if not number or not is_finite(number) or number < 0:
        return math.nan if number < 0 else number
    # Far more digits than any format has, and a last one that shows whether any were lost.
    numerator, denominator = Fraction(number).as_integer_ratio()
    square = numerator * denominator << 600
    root = math.isqrt(square)
    return Fraction(2 * root + (root * root != square), denominator << 301)


def _fused(a: Number, b: Number, c: Number) -> Number:
    return exactly("fadd", exactly("fmul", a, b), c)


_EXACT: dict[str, Callable[..., Number]] = {
    "floor": _to_whole(math.floor),
    "ceil": _to_whole(math.ceil),
    "trunc": _to_whole(math.trunc),
    "rint": _to_whole(round),
    "nearbyint": _to_whole(round),
    "roundeven": _to_whole(round),
    "round": _to_whole(lambda n: math.trunc(n + Fraction(1 if n > 0 else -1, 2))),
    "sqrt": _square_root,
    "fma": _fused,
    "fmod": lambda a, b: exactly("frem", a, b),
    "canonicalize": lambda a: a,
    "fdim": lambda a, b: 0.0 if a <= b else exactly("fsub", a, b),
}
_APPROXIMATE = [
    *["sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh"],
    *["exp", "exp2", "log", "log2", "log10", "pow", "asinh", "acosh", "atanh", "expm1", "log1p"],
    *["exp10", "cbrt", "hypot", "erf", "erfc", "tgamma", "lgamma", "remainder"],
]
_EXTREMES = ["minnum", "maxnum", "minimum", "maximum", "minimumnum", "maximumnum"]

FLOAT_FUNCTIONS = {
    **dict.fromkeys([*_EXACT, *_APPROXIMATE, "fabs"], 1),
    **dict.fromkeys([*_EXTREMES, "fmod", "atan2", "pow", "copysign"], 2),
    **dict.fromkeys(["fdim", "hypot", "remainder"], 2),
    **dict.fromkeys(["fma", "fmuladd"], 3),
}
"""The number of operands of each function that `float_function` makes."""


def _from_host(name: str, *numbers: float) -> float:
    """Python raises where C gives an infinity or a NaN."""
    if name == "exp10":
        name, numbers = "pow", (10.0, *numbers)
    first, is_odd_power = numbers[0], name == "pow" and numbers[1] % 2 == 1
    try:
        return float(getattr(math, "gamma" if name == "tgamma" else name)(*numbers))
    except OverflowError:
        return math.copysign(math.inf, first if name == "sinh" or is_odd_power else 1)
    except ValueError:
        if name == "lgamma":
            return math.inf
        if (name, first) in (("log1p", -1), ("atanh", -1), ("atanh", 1), ("tgamma", 0)):
            return math.copysign(math.inf, first)
        if first or name in ("acosh", "remainder"):
            return math.nan
        return math.copysign(math.inf, first if is_odd_power else 1 if name == "pow" else -1)


def _extreme(core: Core, name: str) -> Callable[[Number, Number], Number]:
    choose = min if name.startswith("min") else max

    def extreme(a: Number, b: Number) -> Number:
        if a != a or b != b:
            return math.nan if name.endswith("mum") else b if a != a else a
        if a or b:
            return choose(a, b)
        if name in ("minnum", "maxnum") and math.copysign(1, a) != math.copysign(1, b):
            core.note_choice("the sign of a zero")
        return choose(a, b, key=lambda zero: math.copysign(1, zero))

    return extreme


def float_function(core: Core, name: str, format: Format) -> Operation:
    def approximate(*numbers: Number) -> Number:
        core.note_choice("maths library")  # two libraries may differ in the last place
        return _from_host(name, *map(float, numbers))

    def maybe_fused(a: Number, b: Number, c: Number) -> Number:
        product = format.number(format.round(exactly("fmul", a, b)))
        separate = exactly("fadd", product, c)
        if format.to_bits(format.round(separate)) != format.to_bits(format.round(_fused(a, b, c))):
            core.note_choice("fmuladd")
        return separate

    def with_sign(value: Value, sign: Value = None) -> Value:
        if POISON in (value, sign):
            return POISON
        if UNDEF in (value, sign):
            core.note_choice("undef")
            value, sign = (format.nan if v is UNDEF else v for v in (value, sign))
        is_negative = sign is not None and bool(format.observed_bits(core, sign) >> format.bits - 1)
        return format.with_sign(value, is_negative)

    if name in ("fabs", "copysign"):
        return with_sign
    if name in _APPROXIMATE:
        if format.is_wide:
            raise Unsupported(f"{name} of a float wider than double")
        return on_numbers(core, approximate, format)
    if name in _EXTREMES:
        return on_numbers(core, _extreme(core, name), format)
    return on_numbers(core, maybe_fused if name == "fmuladd" else _EXACT[name], format)


def combination(core: Core, name: str, type: ir.Type) -> Operation:
    """How `atomicrmw` or a vector reduction of this name combines two scalars."""
    if isinstance(type, ir.IntType):
        if name.endswith(("max", "min")):
            return integer_function(core, name if name[0] in "su" else f"s{name}", type.bits)
        return integers.binary(core, name, type.bits, frozenset())
    if name in ("fadd", "fsub", "fmul"):
        return floats.binary(core, name, floats.format_of(type))
    return float_function(
        core, name[1:] + "num" * (name in ("fmax", "fmin")), floats.format_of(type)
    )
