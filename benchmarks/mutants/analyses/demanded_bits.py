"""The bits of each integer on which the program may depend, as a backward data-flow analysis."""

from attributor import ir
from attributor.dataflow.llvm import DemandAnalysis
from attributor.portable import Members
from attributor.testing import analysis_oracles

ALL = -1


def ones(count):
    return (1 << count) - 1


class DemandedBits(DemandAnalysis):
    lattice = Members()

    def demand(self, q, instruction, index, result):
        if not isinstance(instruction.type, ir.IntType) or instruction.flags:
            return ALL
        width = instruction.type.bits
        wanted = result & ones(width)
        if isinstance(instruction, ir.Cast):
            return self.of_cast(instruction, wanted)
        if not isinstance(instruction, ir.BinaryOp):
            return ALL
        other = instruction.operands[1 - index]
        known = other.value if isinstance(other, ir.ConstantInt) else None
        opcode = instruction.opcode
        if opcode in ("add", "sub", "mul"):
            return ones(wanted.bit_length())
        if opcode == "and":
            return wanted if known is None else wanted & known
        if opcode == "or":
            return wanted if known is None else wanted & ~known
        if opcode == "xor":
            return wanted
        if index == 0 and known is not None:
            return self.by_constant(opcode, wanted, known, width)
        if opcode == "shl" and index == 0:
            return ones(wanted.bit_length())
        return ALL

    def by_constant(self, opcode, wanted, number, width):
        if opcode == "urem" and number.bit_count() == 1:
            return wanted & (number - 1)
        if number >= width:
            return ALL
        if opcode == "shl":
            return wanted >> number
        if opcode == "lshr":
            return wanted << number & ones(width)
        if opcode == "ashr":
            sign = 1 << (width - 1) if wanted >> (width - number) else 0
            return wanted << number & ones(width) | sign
        return ALL

    def of_cast(self, cast, wanted):
        if cast.opcode == "trunc":
            return wanted
        if cast.opcode not in ("zext", "sext"):
            return ALL
        width = cast.value.type.bits
        if cast.opcode == "sext" and wanted >> width:
            wanted |= 1 << (width - 1)
        return wanted & ones(width)


def allows(demanded, a, b, type):
    return not (a ^ b) & demanded


analysis = DemandedBits()
demanded_bits = analysis.attribute
ORACLES = analysis_oracles(analysis, allows)
