"""Conversions between Python floats and the bit patterns of LLVM's floating-point types."""

from __future__ import annotations

import struct

# Exponent and fraction bits. x86_fp80 also stores the leading bit, which is put in afterwards.
FORMATS = {
    "half": (5, 10),
    "bfloat": (8, 7),
    "float": (8, 23),
    "double": (11, 52),
    "x86_fp80": (15, 63),
    "fp128": (15, 112),
}
LOW_64 = (1 << 64) - 1


def double_bits(value: float) -> int:
    return int.from_bytes(struct.pack("<d", value), "little")


def double_value(bits: int) -> float:
    value: float = struct.unpack("<d", bits.to_bytes(8, "little"))[0]
    return value


def _shift(number: int, left: int) -> tuple[int, bool]:
    """`number * 2**left` rounded to the nearest even, and whether that is exact."""
    if left >= 0:
        return number << left, True
    kept, lost = divmod(number, 1 << -left)
    half = 1 << -left - 1
    return kept + (lost > half or (lost == half and kept & 1)), not lost


def _convert(bits: int, source: str, target: str) -> tuple[int, bool]:
    (exponent_bits, width), (new_exponent_bits, new_width) = FORMATS[source], FORMATS[target]
    top, new_top = (1 << exponent_bits) - 1, (1 << new_exponent_bits) - 1
    sign = bits >> exponent_bits + width << new_exponent_bits + new_width
    exponent, fraction = bits >> width & top, bits & (1 << width) - 1
    infinity = new_top << new_width
    if exponent == top:
        payload = (fraction << new_width) >> width
        exact = (payload << width) >> new_width == fraction
        return sign | infinity | (payload if exact else payload | 1 << new_width - 1), exact
    significand = fraction | (1 << width if exponent else 0)
    if not significand:
        return sign, True
    scale = max(exponent, 1) - (top >> 1) - width
    new_exponent = max(scale + significand.bit_length() - 1 + (new_top >> 1), 1)
    rounded, exact = _shift(significand, scale - (new_exponent - (new_top >> 1) - new_width))
    magnitude = (new_exponent - 1 << new_width) + rounded  # the leading bit carries upwards
    return sign | min(magnitude, infinity), exact and magnitude < infinity


def from_double(bits: int, name: str) -> tuple[int, bool]:
    """The nearest value of the type `name` to a double, and whether it is exact."""
    if name in ("double", "ppc_fp128"):
        return bits, True
    result, exact = _convert(bits, "double", name)
    if name == "x86_fp80":
        head = result >> 63
        result = head << 64 | bool(head & 0x7FFF) << 63 | result & LOW_64 >> 1
    return result, exact


def to_double(bits: int, name: str) -> tuple[int, bool]:
    """The nearest double to a value of the type `name`, and whether it is exact."""
    if name in ("double", "ppc_fp128"):
        return bits & LOW_64, not bits >> 64 & LOW_64 >> 1
    if name == "x86_fp80":
        is_normalised = bool(bits >> 63 & 1) == bool(bits >> 64 & 0x7FFF)
        result, exact = _convert(bits >> 64 << 63 | bits & LOW_64 >> 1, name, "double")
        return result, exact and is_normalised
    return _convert(bits, name, "double")


def spell_float(bits: int, name: str) -> str:
    match name:
        case "half":
            return f"0xH{bits:04X}"
        case "bfloat":
            return f"0xR{bits:04X}"
        case "x86_fp80":
            return f"0xK{bits:020X}"
        case "fp128" | "ppc_fp128":
            return f"0x{'L' if name == 'fp128' else 'M'}{bits & LOW_64:016X}{bits >> 64:016X}"
    double = to_double(bits, name)[0]
    decimal = f"{double_value(double):.6e}"
    if decimal[-1].isdigit() and double_bits(float(decimal)) == double:
        return decimal
    return f"0x{double:016X}"
