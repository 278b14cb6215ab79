"""Integer operations on constants. None is poison, or undefined behaviour."""

from __future__ import annotations

import operator
from collections.abc import Callable, Collection

from attributor import ir

MAX_BITS = 1024
INVERSE = {"eq": "ne", "ne": "eq"} | {
    sign + a: sign + b
    for sign in "su"
    for a, b in (("lt", "ge"), ("le", "gt"), ("gt", "le"), ("ge", "lt"))
}
SWAPPED = {name: name.translate(str.maketrans("lg", "gl")) for name in INVERSE}

_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
}


def compare(predicate: str, a: ir.ConstantInt, b: ir.ConstantInt) -> bool:
    x, y = (a.signed, b.signed) if predicate[0] == "s" else (a.value, b.value)
    return bool(getattr(operator, predicate[-2:])(x, y))


def binary(
    opcode: str, flags: Collection[str], a: ir.ConstantInt, b: ir.ConstantInt
) -> ir.ConstantInt | None:
    type = a.type
    if opcode in ("shl", "lshr", "ashr"):
        if b.value >= type.bits:
            return None
        if opcode == "shl":
            return _checked(type, flags, a.signed << b.value, a.value << b.value)
        if "exact" in flags and a.value & (1 << b.value) - 1:
            return None
        return ir.ConstantInt(type, (a.value if opcode == "lshr" else a.signed) >> b.value)
    if opcode in _ARITHMETIC:
        if "disjoint" in flags and a.value & b.value:
            return None
        apply = _ARITHMETIC[opcode]
        return _checked(type, flags, apply(a.signed, b.signed), apply(a.value, b.value))
    x, y = (a.signed, b.signed) if opcode[0] == "s" else (a.value, b.value)
    if y == 0 or (y == -1 and x == -(1 << type.bits - 1)):
        return None
    quotient = abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)
    remainder = x - quotient * y
    if opcode.endswith("rem"):
        return ir.ConstantInt(type, remainder)
    return None if "exact" in flags and remainder else ir.ConstantInt(type, quotient)


def cast(
    opcode: str, flags: Collection[str], a: ir.ConstantInt, type: ir.IntType
) -> ir.ConstantInt | None:
    if opcode == "trunc":
        return _checked(type, flags, a.signed, a.value)
    if "nneg" in flags and a.signed < 0:
        return None
    return ir.ConstantInt(type, a.signed if opcode == "sext" else a.value)


def _checked(
    type: ir.IntType, flags: Collection[str], signed: int, unsigned: int
) -> ir.ConstantInt | None:
    result = ir.ConstantInt(type, unsigned)
    if ("nsw" in flags and result.signed != signed) or (
        "nuw" in flags and result.value != unsigned
    ):
        return None
    return result
