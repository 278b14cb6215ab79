"""The signed integers that each value may be. See docs/reference/dataflow.md."""

from math import inf

from attributor.dataflow.llvm import ValueAnalysis
from attributor.engine import Interval
from attributor.ir import BinaryOp, ConstantInt, IntType


class Intervals(ValueAnalysis):
    lattice, best_is_empty = Interval(-inf, inf), True

    def evaluate(self, q, value, of):
        if isinstance(value, BinaryOp) and value.opcode == "add" and type(value.type) is IntType:
            (a, b), (c, d), limit = of(value.left), of(value.right), 1 << value.type.bits - 1
            if "nsw" in value.flags or -limit <= a + c <= b + d < limit:  # it does not wrap
                return a + c, b + d
        return (value.signed, value.signed) if isinstance(value, ConstantInt) else (-inf, inf)

    def assume(self, q, left, predicate, right):
        (low, high), strict = right, predicate[-1] == "t"
        sides = {"eq": right, "sl": (-inf, high - strict), "sg": (low + strict, inf)}
        return sides.get(predicate[:2], left)

    def widen(self, old, new):
        return old[0] if old[0] == new[0] else -inf, old[1] if old[1] == new[1] else inf


intervals = Intervals().attribute
