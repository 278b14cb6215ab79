"""`align`: a power of two that a pointer is a multiple of, unless it is poison."""

from __future__ import annotations

from functools import partial
from math import gcd

from attributor import ir
from attributor.attributes.framework.declare import has_own_layout, pointers_passed
from attributor.attributes.framework.edits import Edits
from attributor.attributes.framework.positions import CallArgument, Position, Result, written
from attributor.attributes.framework.semantics import intrinsic, metadata_integers
from attributor.attributes.framework.stated import stated_of_value
from attributor.attributes.pointers import allocations
from attributor.attributes.pointers.addresses import arithmetic_of
from attributor.attributes.value import demanded, demands, sources
from attributor.attributes.value.ssa import definition
from attributor.engine import BoundedInteger, Query, attribute

_MOST = 1 << 32


def _stated_align(q: Query, position: Position) -> int:
    if isinstance(position, (ir.Alloca, ir.GlobalVariable)):
        return allocations.alignment(q, position)
    if isinstance(position, ir.Load):
        node = position.metadata.get("align")
        numbers = metadata_integers(node) if node else ()
        return gcd(numbers[0].value or 1, _MOST) if numbers else 1
    if isinstance(position, ir.Constant):
        match position:
            case ir.ConstantNull() | ir.Poison():
                return _MOST
            case ir.ConstantExpr("inttoptr", (ir.ConstantInt() as address,)):
                return gcd(address.value, _MOST)
    return int(stated_of_value(q, position).get("align", 1))


def _write_back(edits: Edits, position: Position, align: int) -> None:
    if isinstance(position, ir.Argument | CallArgument) and has_own_layout(position):
        return
    if isinstance(position, ir.Argument | Result | CallArgument | ir.Call):
        if written(position, result=True).get("align", 1) < align < _MOST:
            edits.add(position, "align", align, result=True)


def align_at(q: Query, position: Position, place: ir.Instruction | None) -> int:
    """The alignment of a pointer where `place` uses it."""
    position = definition(q, position)
    demand = demanded.at(q, position, place, demands.ALIGNED)
    return max(q.get(align, position), demands.alignment(demand))


@attribute(
    BoundedInteger(best=_MOST, worst=1),
    known=_stated_align,
    positions=pointers_passed,
    manifest=_write_back,
)
def align(q: Query, position: Position) -> int:
    """The pointer is a multiple of this many bytes."""
    if not isinstance(position.type, ir.PointerType):
        q.give_up("it is not a pointer")
    by_uses = demands.alignment(demanded.at_definition(q, position, demands.ALIGNED))
    return sources.beside(q, by_uses, align, partial(_by_origin, q, position))


def _by_origin(q: Query, position: Position, floor: int) -> int:
    """The alignment that follows from where a pointer comes from."""
    place = position if isinstance(position, ir.Instruction) else None
    if isinstance(position, ir.Value) and (moved := arithmetic_of(q, position)):
        if moved.offset is None:
            q.give_up("its offset is not known", at=position)
        return gcd(align_at(q, moved.base, place), moved.offset, *(s for _, s in moved.indices))
    if isinstance(position, ir.Call) and intrinsic(position).startswith("ptrmask."):
        mask = position.operands[1]
        cleared = gcd(mask.value, _MOST) if isinstance(mask, ir.ConstantInt) else 1
        return max(cleared, align_at(q, position.operands[0], place))
    return sources.inherit_in_context(q, align, position, partial(align_at, q), floor)
