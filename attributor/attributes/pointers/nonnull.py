"""`nonnull`: a pointer is not null, though it may be poison.

That follows from where it comes from, or from a use that must run. `nonnull_by_origin` is the first
half alone, which is all that liveness may ask: see `demanded`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from attributor import ir
from attributor.attributes.framework.declare import pointers_passed, value_flag_attribute
from attributor.attributes.framework.positions import Position, function_of
from attributor.attributes.framework.semantics import intrinsic, may_be_missing, null_is_valid
from attributor.attributes.framework.stated import is_stated, stated_of_value
from attributor.attributes.pointers.addresses import Address, arithmetic_of
from attributor.attributes.value import demanded, demands, noundef, ranges, sources
from attributor.attributes.value.guards import Guard, edge_guard, guards_at
from attributor.attributes.value.ssa import definition
from attributor.engine import FLAG, Attribute, Query, attribute

_IN_MEMORY = ("dereferenceable", "byval", "inalloca", "preallocated", "sret", "byref")


@value_flag_attribute("nonnull", positions=pointers_passed)
def nonnull(q: Query, position: Position) -> bool:
    """The pointer is not null."""
    if isinstance(position.type, ir.PointerType):
        if demanded.at_definition(q, position, demands.NONNULL):
            return True
    return _follows_from_origin(q, nonnull, position)


@attribute(FLAG, known=lambda q, position: is_stated(q, nonnull, position))
def nonnull_by_origin(q: Query, position: Position) -> bool:
    """The pointer is not null, whatever is done with it or with what it comes from."""
    return _follows_from_origin(q, nonnull_by_origin, position)


def nonnull_at(
    q: Query, position: Position, place: ir.Instruction | None, by: Attribute[Any, bool] = nonnull
) -> bool:
    """Whether a pointer is not null where `place` uses it, by one of the two attributes."""
    position = definition(q, position)
    if q.get(by, position) or _excludes_null(guards_at(q, position, place)):
        return True
    return by is nonnull and bool(demanded.at(q, position, place, demands.NONNULL))


def _follows_from_origin(q: Query, by: Attribute[Any, bool], position: Position) -> bool:
    if not isinstance(position.type, ir.PointerType):
        q.give_up("it is not a pointer")
    within = None if isinstance(position, ir.GlobalValue) else function_of(position)
    nullable = null_is_valid(within, position.type)
    if _is_never_null(q, position, nullable):
        return True
    if isinstance(position, ir.Value) and (moved := arithmetic_of(q, position)):
        stays_inside = moved.inbounds and not nullable
        place = position if isinstance(position, ir.Instruction) else None
        if stays_inside and _is_not_zero(q, moved, place):  # from null that would be poison
            return True
        if stays_inside or moved.constant == 0 or "nuw" in getattr(position, "flags", ()):
            return nonnull_at(q, moved.base, place, by) or q.require(by, moved.base)
        q.give_up("its offset may take it to null", at=position)
    if isinstance(position, ir.Freeze):
        frozen = definition(q, position.value)
        if by is nonnull:
            return q.require(noundef.noundef, frozen) and q.require(by, frozen)
        return noundef.is_plainly_defined(q, frozen) and q.require(by, frozen)
    if isinstance(position, ir.GlobalAlias) and q.program.is_transparent(position):
        return q.require(by, position.aliasee)
    if isinstance(position, ir.Call) and intrinsic(position).startswith(("launder.", "strip.")):
        return q.require(by, definition(q, position.operands[0]))

    def incoming(value: Position, place: ir.Instruction | None) -> bool:
        is_guarded = _excludes_null(edge_guard(q, value, place, position))
        return is_guarded or nonnull_at(q, value, place, by)

    return sources.inherit_in_context(q, by, position, incoming)


def _excludes_null(guards: Sequence[Guard]) -> bool:
    return bool(guards) and any(guard.predicate in ("ne", "ugt") for guard in guards)


def _is_not_zero(q: Query, moved: Address, place: ir.Instruction | None) -> bool:
    if moved.constant is not None or moved.offset != 0 or len(moved.indices) != 1:
        return bool(moved.constant)
    index, scale = moved.indices[0]
    bounds = ranges.range_at(q, index, place)
    fits = bounds and bounds.bits <= q.program.data_layout.index_bits()
    return bounds is None or bool(scale and fits and bounds.unsigned[0] > 0)


def _is_never_null(q: Query, position: Position, nullable: bool) -> bool:
    if isinstance(position, ir.Load):
        metadata = position.metadata
        return "nonnull" in metadata or (not nullable and "dereferenceable" in metadata)
    if isinstance(position, ir.Constant):
        match position:
            case ir.Poison():
                return True
            case ir.ConstantExpr("inttoptr", (ir.ConstantInt() as address,)):
                if not q.program.data_layout.is_known:
                    return False
                space = getattr(position.type, "address_space", 0)
                return bool(address.value % (1 << q.program.data_layout.pointer_bits(space)))
    if nullable:
        return False
    if isinstance(position, (ir.Alloca, ir.BlockAddress)):
        return True
    if isinstance(position, ir.GlobalValue):
        return not may_be_missing(position) and not isinstance(position, ir.GlobalAlias)
    attributes = stated_of_value(q, position)
    names = _IN_MEMORY if isinstance(position, ir.Argument) else _IN_MEMORY[:1]
    return len(attributes) > 0 and any(name in attributes for name in names)
