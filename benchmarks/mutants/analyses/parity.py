"""Whether each integer is even or odd, as an attribute that follows phis and selects itself."""

from attributor import ir
from attributor.attributes import values
from attributor.engine import CappedSet, attribute
from attributor.testing import values_at

EVEN, ODD, UNKNOWN = frozenset({0}), frozenset({1}), None
LATTICE = CappedSet(1)


def parity_of(q, value):
    if isinstance(value, ir.ConstantInt):
        return ODD if value.value & 1 else EVEN
    if isinstance(value, ir.Instruction):
        return q.get(parity, value)
    return UNKNOWN


def of_binary(instruction, a, b):
    opcode, right = instruction.opcode, instruction.right
    number = right.value if isinstance(right, ir.ConstantInt) else None
    if opcode in ("add", "sub", "xor"):
        if a is UNKNOWN or b is UNKNOWN:
            return UNKNOWN
        return EVEN if a == b else ODD
    if opcode in ("mul", "and"):
        if a == EVEN or b == EVEN:
            return EVEN
        return ODD if a == ODD and b == ODD else UNKNOWN
    if opcode == "or":
        if a == ODD or b == ODD:
            return ODD
        return EVEN if a == EVEN and b == EVEN else UNKNOWN
    if opcode == "shl":
        if a == EVEN or b == ODD or (number is not None and number > 0):
            return EVEN
        return a if number == 0 else UNKNOWN
    if opcode in ("urem", "srem") and b == EVEN:
        return a
    if opcode in ("udiv", "sdiv") and "exact" in instruction.flags and b == ODD:
        return a
    if opcode in ("lshr", "ashr") and number == 0:
        return a
    return UNKNOWN


@attribute(LATTICE, positions=values)
def parity(q, value):
    if not isinstance(value.type, ir.IntType):
        return UNKNOWN
    if isinstance(value, ir.BinaryOp):
        a, b = parity_of(q, value.left), parity_of(q, value.right)
        return LATTICE.best if LATTICE.best in (a, b) else of_binary(value, a, b)
    if isinstance(value, ir.Cast) and value.opcode in ("zext", "sext", "trunc"):
        return parity_of(q, value.value)
    if isinstance(value, ir.Select):
        return LATTICE.meet(parity_of(q, value.if_true), parity_of(q, value.if_false))
    if isinstance(value, ir.Phi):
        found = LATTICE.best
        for incoming in value.operands:
            found = LATTICE.meet(found, parity_of(q, incoming))
        return found
    return UNKNOWN


def allows(remainders, value, type):
    return remainders is None or value % 2 in remainders


def other_parity(run, position, remainders):
    for seen in values_at(run, position):
        if isinstance(seen.value, int) and not allows(remainders, seen.value, position.type):
            yield seen


ORACLES = {parity: other_parity}
