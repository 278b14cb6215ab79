"""`align`: a power of two that a pointer is a multiple of, unless it is poison."""

from __future__ import annotations

from math import gcd

from attributor.attributes import _allocations, _demands, _sources
from attributor.attributes._addresses import arithmetic_of
from attributor.attributes._declare import has_own_layout, pointers_passed
from attributor.attributes._edits import Edits
from attributor.attributes._positions import CallArgument, Position, Result, written
from attributor.attributes._program import intrinsic, metadata_integers, stated_of_value
from attributor.engine import BoundedInteger, Query, attribute
from attributor.ir import (
    Alloca,
    Argument,
    Call,
    Constant,
    ConstantExpr,
    ConstantInt,
    ConstantNull,
    GlobalVariable,
    Instruction,
    Load,
    PointerType,
    Poison,
    Value,
)

_MOST = 1 << 32


def _stated_align(q: Query, position: Position) -> int:
    if isinstance(position, (Alloca, GlobalVariable)):
        return _allocations.alignment(q, position)
    if isinstance(position, Load):
        node = position.metadata.get("align")
        numbers = metadata_integers(node) if node else ()
        return gcd(numbers[0].value or 1, _MOST) if numbers else 1
    if isinstance(position, Constant):
        match position:
            case ConstantNull() | Poison():
                return _MOST
            case ConstantExpr("inttoptr", (ConstantInt() as address,)):
                return gcd(address.value, _MOST)
    return int(stated_of_value(q, position).get("align", 1))


def _write_back(edits: Edits, position: Position, align: int) -> None:
    if isinstance(position, Argument | CallArgument) and has_own_layout(position):
        return
    if isinstance(position, Argument | Result | CallArgument | Call):
        if written(position, result=True).get("align", 1) < align < _MOST:
            edits.add(position, "align", align, result=True)


def align_at(q: Query, position: Position, place: Instruction | None) -> int:
    """The alignment of a pointer where `place` uses it."""
    demand = _demands.at(q, position, place, _demands.ALIGNED)
    return max(q.get(align, position), _demands.alignment(demand))


@attribute(
    BoundedInteger(best=_MOST, worst=1),
    known=_stated_align,
    positions=pointers_passed,
    manifest=_write_back,
)
def align(q: Query, position: Position) -> int:
    """The pointer is a multiple of this many bytes."""
    if not isinstance(position.type, PointerType):
        q.give_up("it is not a pointer")
    demanded = _demands.alignment(_demands.at_definition(q, position, _demands.ALIGNED))
    return _sources.beside(q, demanded, _align_by_origin, position)


@attribute(align.lattice, name="align_by_origin")
def _align_by_origin(q: Query, position: Position) -> int:
    """The alignment that follows from where a pointer comes from."""
    place = position if isinstance(position, Instruction) else None
    if isinstance(position, Value) and (moved := arithmetic_of(q, position)):
        if moved.offset is None:
            q.give_up("its offset is not known", at=position)
        return gcd(align_at(q, moved.base, place), moved.offset, *(s for _, s in moved.indices))
    if isinstance(position, Call) and intrinsic(position).startswith("ptrmask."):
        mask = position.operands[1]
        cleared = gcd(mask.value, _MOST) if isinstance(mask, ConstantInt) else 1
        return max(cleared, align_at(q, position.operands[0], place))
    return _sources.inherit_in_context(q, align, position, lambda v, at: align_at(q, v, at))
