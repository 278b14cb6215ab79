"""The bits of each integer that are known, as an attribute with a lattice of its own."""

from typing import NamedTuple

from attributor import ir
from attributor.attributes import inherit, values
from attributor.engine import attribute
from attributor.testing import value_oracle


class Bits(NamedTuple):
    zeros: int
    ones: int

    def trailing_zeros(self, width):
        return min((~self.zeros & (self.zeros + 1)).bit_length() - 1, width)

    def inverted(self):
        return Bits(self.ones, self.zeros)


class KnownBits:
    best, worst = Bits(-1, -1), Bits(0, 0)

    def meet(self, a, b):
        return Bits(a.zeros & b.zeros, a.ones & b.ones)

    def join(self, a, b):
        return Bits(a.zeros | b.zeros, a.ones | b.ones)


def mask(width):
    return (1 << width) - 1


def add(a, b, carry, width):
    largest = (~a.zeros & mask(width)) + (~b.zeros & mask(width)) + carry
    smallest = a.ones + b.ones + carry
    carries = ~(largest ^ a.zeros ^ b.zeros) | (smallest ^ a.ones ^ b.ones)
    known = (a.zeros | a.ones) & (b.zeros | b.ones) & carries
    return Bits(~largest & known, smallest & known)


def extend_sign(bits, width):
    high = ~mask(width)
    sign = 1 << (width - 1)
    return Bits(*(part | high if part & sign else part for part in bits))


def shift(opcode, a, amount, width):
    if opcode == "shl":
        return Bits(a.zeros << amount | mask(amount), a.ones << amount)
    if opcode == "lshr":
        return Bits((a.zeros | ~mask(width)) >> amount, a.ones >> amount)
    wide = extend_sign(a, width)
    return Bits(wide.zeros >> amount, wide.ones >> amount)


def transfer(instruction, a, b=None):
    width = instruction.type.bits
    match instruction:
        case ir.BinaryOp("and"):
            return Bits(a.zeros | b.zeros, a.ones & b.ones)
        case ir.BinaryOp("or"):
            return Bits(a.zeros & b.zeros, a.ones | b.ones)
        case ir.BinaryOp("xor"):
            return Bits(a.zeros & b.zeros | a.ones & b.ones, a.zeros & b.ones | a.ones & b.zeros)
        case ir.BinaryOp("add"):
            return add(a, b, 0, width)
        case ir.BinaryOp("sub"):
            return add(a, b.inverted(), 1, width)
        case ir.BinaryOp("mul"):
            return Bits(mask(a.trailing_zeros(width) + b.trailing_zeros(width)), 0)
        case ir.BinaryOp("shl" | "lshr" | "ashr", _, ir.ConstantInt() as by) if by.value < width:
            return shift(instruction.opcode, a, by.value, width)
        case ir.BinaryOp("urem", _, ir.ConstantInt() as by) if by.value.bit_count() == 1:
            return Bits(a.zeros | ~(by.value - 1), a.ones & (by.value - 1))
        case ir.Cast("zext", source):
            return Bits(a.zeros | ~mask(source.type.bits), a.ones)
        case ir.Cast("sext", source):
            return extend_sign(a, source.type.bits)
        case ir.Cast("trunc"):
            return a
    return KnownBits.worst


def bits_of(q, value):
    if isinstance(value, ir.ConstantInt):
        return Bits(~value.value & mask(value.type.bits), value.value)
    return KnownBits.worst if isinstance(value, ir.Constant) else q.get(known_bits, value)


@attribute(KnownBits(), positions=values)
def known_bits(q, value):
    if not isinstance(value.type, ir.IntType):
        return KnownBits.worst
    if not isinstance(value, ir.BinaryOp | ir.Cast):
        return inherit(q, known_bits, value, lambda source, place: bits_of(q, source))
    operands = [bits_of(q, each) for each in value.operands]
    if any(each.zeros & each.ones for each in operands):
        return KnownBits.best
    zeros, ones = transfer(value, *operands)
    return Bits(zeros & mask(value.type.bits), ones & mask(value.type.bits))


def allows(bits, value, type):
    return isinstance(type, ir.IntType) and not value & bits.zeros and not ~value & bits.ones


ORACLES = {known_bits: value_oracle(allows)}
