"""Signed intervals, as a data-flow analysis with branch conditions and a widening."""

from math import inf

from attributor import ir
from attributor.dataflow.llvm import ValueAnalysis
from attributor.engine import Interval
from attributor.interpreter import signed
from attributor.testing import analysis_oracles

ANYTHING = (-inf, inf)


def limits(bits):
    half = 1 << (bits - 1)
    return -half, half - 1


def clamp(interval, bits):
    least, most = limits(bits)
    return min(max(interval[0], least), most), max(min(interval[1], most), least)


def fit(low, high, bits, cannot_wrap):
    least, most = limits(bits)
    if low >= least and high <= most:
        return low, high
    return clamp((low, high), bits) if cannot_wrap else ANYTHING


def binary(opcode, flags, x, y, bits):
    (a, b), (c, d) = x, y
    if opcode == "add":
        return fit(a + c, b + d, bits, "nsw" in flags)
    if opcode == "sub":
        return fit(a - d, b - c, bits, "nsw" in flags)
    if opcode == "mul":
        corners = [a * c, a * d, b * c, b * d]
        return fit(min(corners), max(corners), bits, "nsw" in flags)
    if opcode == "and" and a >= 0 and c >= 0:
        return 0, min(b, d)
    if opcode == "or" and a >= 0 and c >= 0:
        return max(a, c), (1 << max(b, d).bit_length()) - 1
    if opcode == "udiv" and a >= 0 and c > 0:
        return a // d, b // c
    if opcode == "urem" and c > 0:
        return 0, d - 1
    if opcode == "srem" and c > 0:
        return (0 if a >= 0 else 1 - d), d - 1
    if opcode == "ashr" and c >= 0 and d < bits:
        return min(a >> c, a >> d), max(b >> c, b >> d)
    return ANYTHING


class Intervals(ValueAnalysis):
    lattice = Interval(-inf, inf)
    best_is_empty = True

    def evaluate(self, q, value, of):
        if not isinstance(value.type, ir.IntType):
            return ANYTHING
        bits = value.type.bits
        match value:
            case ir.ConstantInt():
                return value.signed, value.signed
            case ir.BinaryOp(opcode, left, right):
                x, y = clamp(of(left), bits), clamp(of(right), bits)
                return binary(opcode, value.flags, x, y, bits)
            case ir.Cast("sext", source):
                return clamp(of(source), source.type.bits)
            case ir.Cast("zext", source):
                low, high = clamp(of(source), source.type.bits)
                return (low, high) if low >= 0 else (0, (1 << source.type.bits) - 1)
            case ir.Cast("trunc", source):
                return fit(*of(source), bits, False)
        return ANYTHING

    def assume(self, q, left, predicate, right):
        low, high = right
        if predicate == "eq":
            return right
        if predicate == "slt":
            return -inf, high - 1
        if predicate == "sle":
            return -inf, high
        if predicate == "sgt":
            return low + 1, inf
        if predicate == "sge":
            return low, inf
        if predicate == "ult" and low >= 0:
            return 0, high - 1
        return ANYTHING

    def widen(self, old, new):
        return (-inf if new[0] < old[0] else new[0]), (inf if new[1] > old[1] else new[1])


def allows(interval, value, type):
    if interval is None or not isinstance(type, ir.IntType):
        return interval is not None
    return interval[0] <= signed(value, type.bits) <= interval[1]


analysis = Intervals()
intervals = analysis.attribute
ORACLES = analysis_oracles(analysis, allows)
