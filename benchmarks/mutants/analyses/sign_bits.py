"""How many top bits of each integer are copies of its sign. The kit was not tuned on this one."""

from attributor import ir
from attributor.attributes import inherit, values
from attributor.engine import BoundedInteger, attribute
from attributor.interpreter import signed
from attributor.testing import value_oracle

MOST = 128


def count_in(number, width):
    return width - (~number if number < 0 else number).bit_length()


def count_of(q, value):
    if isinstance(value, ir.ConstantInt):
        return count_in(value.signed, value.type.bits)
    return 1 if isinstance(value, ir.Constant) else min(q.get(sign_bits, value), value.type.bits)


def by_constant(opcode, a, number, width):
    if opcode == "ashr" and number >= 0:
        return a + number
    if opcode == "lshr" and number > 0:
        return number
    if opcode == "shl" and number >= 0:
        return a - number
    if opcode == "sdiv" and number > 0:
        return a + number.bit_length() - 1
    if opcode == "srem" and number > 0:
        return max(a, width - (number - 1).bit_length())
    if opcode == "and" and number >= 0:
        return count_in(number, width)
    if opcode == "or" and number < 0:
        return count_in(number, width)
    return 1


def of_binary(q, instruction, width):
    opcode, right = instruction.opcode, instruction.right
    a, b = count_of(q, instruction.left), count_of(q, right)
    found = by_constant(opcode, a, right.signed, width) if isinstance(right, ir.ConstantInt) else 1
    if opcode in ("and", "or", "xor"):
        return max(found, min(a, b))
    if opcode in ("add", "sub"):
        return min(a, b) - 1
    if opcode == "mul":
        return a + b - width - 1
    if opcode in ("ashr", "srem"):
        return max(found, a)
    return found


@attribute(BoundedInteger(best=MOST, worst=1), positions=values)
def sign_bits(q, value):
    if not isinstance(value.type, ir.IntType):
        return 1
    width = value.type.bits
    match value:
        case ir.BinaryOp():
            found = of_binary(q, value, width)
        case ir.Cast("sext", source):
            found = count_of(q, source) + width - source.type.bits
        case ir.Cast("zext", source):
            found = width - source.type.bits
        case ir.Cast("trunc", source):
            found = count_of(q, source) - (source.type.bits - width)
        case ir.Call(ir.Function() as callee, [a, b]) if callee.name.startswith("llvm.smax."):
            found = min(count_of(q, a), count_of(q, b))
        case _:
            return inherit(q, sign_bits, value, lambda source, place: count_of(q, source))
    return max(min(found, width, MOST), 1)


def allows(count, value, type):
    if not isinstance(type, ir.IntType):
        return False
    rest = type.bits - min(count, type.bits)
    return signed(value, type.bits) >> rest in (0, -1)


ORACLES = {sign_bits: value_oracle(allows)}
