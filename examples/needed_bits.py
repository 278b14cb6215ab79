"""The bits of each integer on which the program may depend. See docs/reference/dataflow.md."""

from attributor.dataflow.llvm import DemandAnalysis
from attributor.ir import BinaryOp, Cast, ConstantInt, IntType
from attributor.portable import Members


class NeededBits(DemandAnalysis):
    lattice = Members()  # the bits of an int: 0 is none of them, and -1 all
    lattice.describe = lambda bits: "all" if bits == -1 else hex(bits)

    def demand(self, q, instruction, index, result):
        if type(instruction.type) is not IntType or instruction.flags:  # a flag may give poison
            return -1
        needed = result & ((1 << instruction.type.bits) - 1)
        match instruction:
            case BinaryOp("and", _, ConstantInt() as mask):
                return needed & mask.value
            case BinaryOp("lshr", _, ConstantInt() as by) if by.value < by.type.bits:
                return needed << by.value
            case BinaryOp("and" | "or" | "xor") | Cast("trunc" | "zext"):
                return needed
            case BinaryOp("add" | "sub" | "mul"):  # a carry only goes up
                return (1 << needed.bit_length()) - 1
        return -1


needed_bits = NeededBits().attribute
