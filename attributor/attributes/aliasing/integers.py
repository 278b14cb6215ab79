"""Addresses that pass through integers.

The result of `inttoptr` is based on every pointer that contributes to its operand, even indirectly.
Comparisons alone can rebuild an address, so `ptrtoint` lets its object escape whatever its uses
are, and a number that is not plainly made of one address is a pointer to the unknown object.
"""

from __future__ import annotations

from attributor import ir
from attributor.attributes.aliasing.offsets import ANYWHERE, START, Offsets, added, offsets
from attributor.attributes.value.ssa import definition
from attributor.engine import Query

_MOST_STEPS = 8  # unreachable code may compute a value from itself


def pointer_behind(q: Query, result: ir.Cast) -> tuple[ir.Value, Offsets] | None:
    """The pointer that an `inttoptr` is computed from with constants alone, and what they add."""
    number, by, layout = result.value, START, q.program.data_layout
    if not isinstance(number.type, ir.IntType) or not isinstance(result.type, ir.PointerType):
        return None
    if number.type.bits < layout.pointer_bits(result.type.address_space):
        return None  # some bits of the address are lost
    for _ in range(_MOST_STEPS):
        match definition(q, number):
            case ir.Cast(opcode="ptrtoint") as cast if cast.value.type is result.type:
                return cast.value, by
            case ir.BinaryOp("add" | "sub" as opcode, number, ir.ConstantInt() as amount):
                by = added(by, offsets([amount.signed if opcode == "add" else -amount.signed]))
            case ir.BinaryOp("and" | "or" | "xor", number, ir.ConstantInt()):
                by = ANYWHERE
            case _:
                break
    return None
