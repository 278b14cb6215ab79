"""The bits of an integer that masks and shifts fix, and the classes of a float made of it."""

from __future__ import annotations

from functools import reduce
from typing import NamedTuple

from attributor import ir
from attributor.attributes.floats import classes
from attributor.attributes.value.ssa import definition, operands_of
from attributor.engine import Query
from attributor.ir.model.floats import FORMATS

_MAX_DEPTH = 4


class Bits(NamedTuple):
    """The bits that may be 1 in some lane, and those that are 1 in each."""

    maybe: int
    surely: int


def bits_of(q: Query, value: ir.Value, depth: int = _MAX_DEPTH) -> Bits:
    value = definition(q, value)
    if isinstance(value, ir.ConstantInt):
        return Bits(value.value, value.value)
    if isinstance(value, ir.ConstantAggregate | ir.ConstantSplat):
        lanes = (bits_of(q, each) for each in value.operands)
        return reduce(lambda a, b: Bits(a.maybe | b.maybe, a.surely & b.surely), lanes)
    width = value.type.scalar.bits if isinstance(value.type.scalar, ir.IntType) else 0
    every = (1 << width) - 1 or -1
    if depth and isinstance(value, ir.BinaryOp):
        a, b = (bits_of(q, each, depth - 1) for each in operands_of(q, value))
        is_shift = b.maybe == b.surely < width
        match value.opcode:
            case "and":
                return Bits(a.maybe & b.maybe, a.surely & b.surely)
            case "or":
                return Bits(a.maybe | b.maybe, a.surely | b.surely)
            case "shl" if is_shift:
                return Bits(a.maybe << b.surely & every, a.surely << b.surely & every)
            case "lshr" if is_shift:
                return Bits(a.maybe >> b.surely, a.surely >> b.surely)
    return Bits(every, 0)


def classes_of(bits: Bits, type: ir.FloatType) -> int:
    """The classes of a number that has such bits."""
    exponent_bits, width = FORMATS.get(type.name, (0, 0))
    if 1 + exponent_bits + width != type.bits:
        return classes.ALL
    fraction, sign = (1 << width) - 1, 1 << type.bits - 1
    exponent, quiet = sign - 1 & ~fraction, 1 << width - 1

    def lowest_two(field: int) -> list[int]:
        """The least that a field can hold, and that with one more bit."""
        free = bits.maybe & ~bits.surely & field
        return [bits.surely & field, bits.surely & field | free & -free]

    # Each field is tried at its ends, and just above the lower one.
    patterns = {
        s | e | q | f
        for s in lowest_two(sign)
        for e in (*lowest_two(exponent), bits.maybe & exponent)
        for q in lowest_two(quiet)
        for f in lowest_two(fraction & ~quiet)
    }
    return classes.union(
        classes.of_number(ir.ConstantFloat.from_bits(type, each)) for each in patterns
    )
