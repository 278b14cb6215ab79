"""`invariant_memory`: a pointer through which only unchanging memory is read."""

from __future__ import annotations

from typing import TYPE_CHECKING

from attributor import ir
from attributor.attributes.contents import loaded_values
from attributor.attributes.framework.declare import pointers_in_signatures
from attributor.attributes.framework.positions import Position
from attributor.attributes.framework.semantics import is_copied, is_launched
from attributor.attributes.pointers import address_spaces, argument_flags
from attributor.attributes.pointers.addresses import step_of
from attributor.attributes.value import sources
from attributor.engine import FLAG, Query, attribute

if TYPE_CHECKING:
    from attributor.attributes.framework.program import Program


def _pointers_on_a_gpu(program: Program) -> list[Position]:
    return [*pointers_in_signatures(program)] if program.is_for_gpu else []


@attribute(FLAG, positions=_pointers_on_a_gpu)
def invariant_memory(q: Query, position: Position) -> bool:
    """What is read through the pointer is the same in all of the program; on a GPU, of a launch.

    That an argument is `noalias` and `readonly` says nothing of the time before and after the
    call, so it counts only for a kernel.
    """
    if not isinstance(position.type, ir.PointerType):
        q.give_up("it is not a pointer")
    if isinstance(position, ir.Value) and (moved := step_of(q, position)):
        return q.require(invariant_memory, moved.base)
    if address_spaces.points_nowhere(q, position):
        return True
    if isinstance(position, ir.GlobalVariable):
        return q.blame(position.is_constant, "it is not a constant", at=position)
    if isinstance(position, ir.Argument) and is_launched(q, position.function):
        if not position.has("noalias") or is_copied(position):
            q.give_up("other pointers may write the same memory", at=position)
        return q.require(argument_flags.readonly, position)
    if isinstance(position, ir.Load):
        loaded_values.require_local(q, position)  # or another launch may have stored the pointer
    return sources.inherit(q, invariant_memory, position, lambda v, _: q.get(invariant_memory, v))
