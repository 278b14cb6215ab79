"""Data flow: the values that another is made from, whether by a copy or by an operation."""

from __future__ import annotations

from collections.abc import Iterator

from attributor.attributes._positions import Position, Result
from attributor.attributes._program import intrinsic, stated
from attributor.attributes._sources import inserted, sources
from attributor.engine import Query
from attributor.ir import (
    Alloca,
    BinaryOp,
    Call,
    Cast,
    Compare,
    Constant,
    ConstantInt,
    ExtractElement,
    ExtractValue,
    Freeze,
    Function,
    GetElementPtr,
    GlobalAlias,
    GlobalIFunc,
    GlobalValue,
    InsertElement,
    InsertValue,
    IntType,
    MemoryEffects,
    Select,
    ShuffleVector,
    UnaryOp,
    Value,
)

_OPERATIONS = (
    BinaryOp,
    Cast,
    Compare,
    ExtractElement,
    Freeze,
    GetElementPtr,
    InsertElement,
    InsertValue,
    ShuffleVector,
    UnaryOp,
)


def inflows(q: Query, position: Position) -> Iterator[Value | Result]:
    """The values that a position is copied or computed from. Gives up if they are not all known.

    A number, a global's address and a stack slot have none. What only chooses between values is
    left out: a condition, and the address of a load. `q.at` is set to the place of each flow.
    """
    operands = _computed_from(q, position)
    for value, place in sources(q, position) if operands is None else ((v, None) for v in operands):
        q.at = place or position
        yield value


def _computed_from(q: Query, position: Position) -> list[Value] | None:
    """None for a copy, and for what has no known origin."""
    match position:
        case GlobalAlias() if q.program.is_transparent(position):
            return [position.aliasee]
        case GlobalAlias() | GlobalIFunc():
            q.give_up("the linker or the loader decides what it is", at=position)
        case GlobalValue() | Alloca():
            return []
        case Constant():
            return list(position.operands)
        case Select() if not isinstance(position.condition.type, IntType):
            return [position.if_true, position.if_false]
        case ExtractValue() if inserted(position) is None:
            return [position.aggregate]
        case Call(callee=Function() as callee) if intrinsic(position):
            # One that takes only numbers, such as llvm.frameaddress, reads the machine's state.
            if not all(isinstance(each, ConstantInt) for each in position.arguments):
                if stated(q, callee).get("memory") == MemoryEffects.NONE:
                    return list(position.arguments)
    return list(position.operands) if isinstance(position, _OPERATIONS) else None
