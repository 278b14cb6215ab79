"""Which of negative, zero and positive each integer may be, as a table of rules on sets."""

from attributor import ir
from attributor.dataflow.llvm import ValueAnalysis
from attributor.interpreter import signed
from attributor.testing import analysis_oracles

ANY = frozenset({-1, 0, 1})


class SignSets:
    best, worst = frozenset(), ANY

    def meet(self, a, b):
        return a | b

    def join(self, a, b):
        return a & b


def sign(number):
    return (number > 0) - (number < 0)


def plus(x, y, exact):
    if x == 0 or y == 0:
        return {x + y}
    return {x} if x == y and exact else ANY


def times(x, y, exact):
    return {x * y} if exact or x == 0 or y == 0 else ANY


RULES = {
    "add": plus,
    "sub": lambda x, y, exact: plus(x, -y, exact) if exact or y >= 0 else ANY,
    "mul": times,
    "sdiv": lambda x, y, exact: {0, x * y},
    "srem": lambda x, y, exact: {0, x},
    "udiv": lambda x, y, exact: {0, 1} if x >= 0 or y < 0 else ANY,
    "urem": lambda x, y, exact: {0, 1} if x >= 0 or y > 0 else ANY,
    "and": lambda x, y, exact: {-1} if x < 0 and y < 0 else {0, abs(x * y)},
    "or": lambda x, y, exact: {-1} if x < 0 or y < 0 else {max(x, y)},
    "xor": lambda x, y, exact: {-1} if (x < 0) != (y < 0) else {0, 1},
    "shl": lambda x, y, exact: {x} if exact or x == 0 or y == 0 else ANY,
    "lshr": lambda x, y, exact: {x} if x == 0 or y == 0 else {0, 1},
    "ashr": lambda x, y, exact: {x} if x <= 0 or y == 0 else {0, 1},
}
INTRINSICS = {"llvm.smax": max, "llvm.smin": min}


class Signs(ValueAnalysis):
    lattice = SignSets()
    best_is_empty = True

    def evaluate(self, q, value, of):
        if not isinstance(value.type, ir.IntType):
            return ANY
        if isinstance(value, ir.ConstantInt):
            return frozenset({sign(value.signed)})
        if isinstance(value, ir.BinaryOp) and value.type.bits > 1:  # an i1 is never positive
            rule, exact = RULES[value.opcode], "nsw" in value.flags
            pairs = [(x, y) for x in of(value.left) for y in of(value.right)]
            return frozenset(each for x, y in pairs for each in rule(x, y, exact))
        if isinstance(value, ir.Cast) and value.opcode == "sext":
            return of(value.value)
        if isinstance(value, ir.Cast) and value.opcode == "zext":
            return frozenset(abs(x) for x in of(value.value))
        if isinstance(value, ir.Call) and isinstance(value.callee, ir.Function):
            if pick := INTRINSICS.get(value.callee.name.rpartition(".")[0]):
                a, b = map(of, value.arguments)
                return frozenset(pick(x, y) for x in a for y in b)
        return ANY

    def assume(self, q, left, predicate, right):
        match predicate:
            case "eq":
                return right
            case "ne" if right == {0}:
                return ANY - right
            case "slt":
                return frozenset(x for x in ANY if x < max(right) or x == max(right) != 0)
            case "sgt":
                return frozenset(x for x in ANY if x > min(right) or x == min(right) != 0)
            case "sge":
                return frozenset(x for x in ANY if x >= min(right))
            case "ult" | "ule" if -1 not in right:
                return frozenset({0, 1})
        return ANY


def allows(signs, value, type):
    if not isinstance(type, ir.IntType):
        return bool(signs)
    number = signed(value, type.bits)
    return (-1 if number < 0 else min(number, 1)) in signs


analysis = Signs()
signs = analysis.attribute
ORACLES = analysis_oracles(analysis, allows)
