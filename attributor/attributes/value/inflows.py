"""Data flow: the values that another is made from, whether by a copy or by an operation."""

from __future__ import annotations

from collections.abc import Iterator

from attributor import ir
from attributor.attributes.framework.positions import Position, Result
from attributor.attributes.framework.semantics import intrinsic
from attributor.attributes.framework.simplification import is_simplified
from attributor.attributes.framework.stated import stated
from attributor.attributes.value import sources
from attributor.engine import Query

_OPERATIONS = (
    ir.BinaryOp,
    ir.Cast,
    ir.Compare,
    ir.ExtractElement,
    ir.Freeze,
    ir.GetElementPtr,
    ir.InsertElement,
    ir.InsertValue,
    ir.ShuffleVector,
    ir.UnaryOp,
)


def inflows(q: Query, position: Position) -> Iterator[ir.Value | Result]:
    """The values that a position is copied or computed from. Gives up if they are not all known.

    A number, a global's address and a stack slot have none. What only chooses between values is
    left out: a condition, and the address of a load. `q.at` is set to the place of each flow.
    """
    operands = _computed_from(q, position)
    flows = sources.sources(q, position) if operands is None else ((v, None) for v in operands)
    for value, place in flows:
        q.at = place or position
        yield value


def _computed_from(q: Query, position: Position) -> list[ir.Value] | None:
    """None for a copy, and for what has no known origin."""
    match position:
        case ir.GlobalAlias() if q.program.is_transparent(position):
            return [position.aliasee]
        case ir.GlobalAlias() | ir.GlobalIFunc():
            q.give_up("the linker or the loader decides what it is", at=position)
        case ir.GlobalValue() | ir.Alloca():
            return []
        case ir.Constant():
            return list(position.operands)
        case ir.Select() if not isinstance(position.condition.type, ir.IntType):
            return [position.if_true, position.if_false]
        case ir.ExtractValue() if sources.inserted(position) is None:
            return [position.aggregate]
        case ir.Call() if is_simplified(q, position):
            return None
        case ir.Call(callee=ir.Function() as callee) if intrinsic(position):
            # One that takes only numbers, such as llvm.frameaddress, reads the machine's state.
            if not all(isinstance(each, ir.ConstantInt) for each in position.arguments):
                if stated(q, callee).get("memory") == ir.MemoryEffects.NONE:
                    return list(position.arguments)
    return list(position.operands) if isinstance(position, _OPERATIONS) else None
