"""The address space that a flat pointer was cast from."""

from __future__ import annotations

from attributor import ir
from attributor.attributes.framework.declare import has_own_layout, pointers_in_signatures
from attributor.attributes.framework.positions import Position
from attributor.attributes.framework.semantics import is_launched, may_access_null
from attributor.attributes.framework.sets import Choices
from attributor.attributes.pointers.addresses import base_of, step_of
from attributor.attributes.value import sources
from attributor.engine import EMPTY, Ordered, Query, attribute
from attributor.ir.target.triples import FLAT_GPUS

_GLOBAL = 1


@attribute(Choices[int](4), positions=pointers_in_signatures)
def address_spaces(q: Query, position: Position) -> frozenset[int] | None:
    """The address spaces that a pointer may point into. Space 0 is the flat one."""
    if not isinstance(position.type, ir.PointerType):
        q.give_up("it is not a pointer")
    if position.type.address_space != 0:
        return Ordered([position.type.address_space])
    if points_nowhere(q, position):
        return EMPTY
    if _comes_from_the_host(q, position):
        return q.blame(Ordered([_GLOBAL]), "a host can only point to global memory")
    if isinstance(position, ir.Value) and (moved := step_of(q, position)):
        return q.require(address_spaces, moved.base)
    return sources.inherit_in_context(
        q, address_spaces, position, lambda value, _: q.get(address_spaces, value)
    )


def points_nowhere(q: Query, position: Position) -> bool:
    """Whether a pointer is a constant through which no access is defined."""
    if isinstance(position, ir.ConstantNull):
        return position.type is ir.PointerType(0) and not may_access_null(q, q.program.module)
    return isinstance(position, ir.Undef | ir.Poison)


def _comes_from_the_host(q: Query, position: Position) -> bool:
    """Whether a pointer is a kernel's argument, or a member of one that cannot be changed."""
    if not q.program.module.triple.startswith(FLAT_GPUS):
        return False
    argument = base_of(q, position.pointer) if isinstance(position, ir.Load) else position
    if not isinstance(argument, ir.Argument) or not is_launched(q, argument.function):
        return False
    return not has_own_layout(argument) if argument is position else argument.has("byref")
