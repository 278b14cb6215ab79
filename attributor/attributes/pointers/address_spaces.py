"""The address space that a flat pointer was cast from."""

from __future__ import annotations

from attributor import ir
from attributor.attributes.framework.declare import pointers_in_signatures
from attributor.attributes.framework.positions import Position
from attributor.attributes.framework.sets import Choices
from attributor.attributes.pointers.addresses import step_of
from attributor.attributes.value import sources
from attributor.engine import EMPTY, Ordered, Query, attribute


@attribute(Choices[int](4), positions=pointers_in_signatures)
def address_spaces(q: Query, position: Position) -> frozenset[int] | None:
    """The address spaces that a pointer may point into. Space 0 is the flat one."""
    if not isinstance(position.type, ir.PointerType):
        q.give_up("it is not a pointer")
    if position.type.address_space != 0:
        return Ordered([position.type.address_space])
    if isinstance(position, ir.Poison):
        return EMPTY
    if isinstance(position, ir.Value) and (moved := step_of(q, position)):
        return q.require(address_spaces, moved.base)
    return sources.inherit_in_context(
        q, address_spaces, position, lambda value, _: q.get(address_spaces, value)
    )
