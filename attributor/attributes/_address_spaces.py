"""The address space that a flat pointer was cast from."""

from __future__ import annotations

from attributor.attributes import _sources
from attributor.attributes._addresses import step
from attributor.attributes._declare import pointers_in_signatures
from attributor.attributes._positions import Position
from attributor.attributes._sets import EMPTY, Choices, Ordered
from attributor.engine import Query, attribute
from attributor.ir import PointerType, Poison, Value


@attribute(Choices[int](4), positions=pointers_in_signatures)
def address_spaces(q: Query, position: Position) -> frozenset[int] | None:
    """The address spaces that a pointer may point into. Space 0 is the flat one."""
    if not isinstance(position.type, PointerType):
        q.give_up("it is not a pointer")
    if position.type.address_space != 0:
        return Ordered([position.type.address_space])
    if isinstance(position, Poison):
        return EMPTY
    if isinstance(position, Value) and (moved := step(q.program.data_layout, position)):
        return q.require(address_spaces, moved.base)
    return _sources.inherit_in_context(
        q, address_spaces, position, lambda value, _: q.get(address_spaces, value)
    )
