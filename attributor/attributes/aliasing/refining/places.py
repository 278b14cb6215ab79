"""An address as the IR spells it. Two accesses at one place meet, whatever object is there."""

from __future__ import annotations

from typing import NamedTuple, TypeGuard

from attributor import ir
from attributor.attributes.aliasing.offsets import Span
from attributor.attributes.aliasing.refining.contexts import (
    Context,
    Entry,
    is_self_call,
    self_calls,
)
from attributor.attributes.aliasing.refining.instances import has_one_frame
from attributor.attributes.aliasing.terms import is_object
from attributor.attributes.pointers.addresses import address_of
from attributor.attributes.value.ssa import definition
from attributor.engine import Query


class Place(NamedTuple):
    """Some bytes from the latest value of `base`, in the frame `depth` calls into a context."""

    base: ir.Value
    depth: int
    span: Span

    def is_from(self, base: object, depth: int) -> bool:
        return self.base is base and self.depth == depth


def place_of(q: Query, pointer: ir.Value, span: Span, context: Context) -> Place:
    """Some bytes from a pointer, as the outermost frame of its context that has it spells them."""
    depth = len(context)
    while True:
        address = address_of(q, pointer)
        if address.constant is None:
            base = definition(q, pointer)
        else:
            base, span = address.base, span.moved(address.constant, 0)
        if not (depth and _is_parameter(base)) or self_calls(q, base.function):
            return Place(base, 0 if isinstance(base, ir.Constant) else depth, span)
        depth -= 1
        pointer = context[depth].operands[base.index]


def _is_parameter(value: ir.Value) -> TypeGuard[ir.Argument]:
    return isinstance(value, ir.Argument) and not is_object(value)


def before_block(place: Place | None, block: ir.Block) -> Place | None:
    """Before the block that computes its base, a place has no name, or one that means another."""
    is_computed = place and isinstance(place.base, ir.Instruction) and place.base.block is block
    return None if is_computed else place


def _outside_frame(place: Place | None, context: Context) -> Place | None:
    """The place, if its name means the same outside the innermost frame of a context."""
    is_kept = place and (place.depth < len(context) or isinstance(place.base, ir.Constant))
    return place if is_kept else None


def in_callee(place: Place | None, context: Context, call: ir.Call) -> Place | None:
    """The place as a callee sees it. In a recursion, its own values have the caller's names."""
    return _outside_frame(place, context) if is_self_call(call) else place


def in_caller(q: Query, place: Place | None, context: Context, entry: Entry) -> Place | None:
    """What a caller calls a place of the function that it starts."""
    if place and place.depth == len(context) and _is_parameter(place.base):
        operand = entry.call.operands[place.base.index]
        # A pointer that moves on with each call of a recursion would get names without end.
        if has_one_frame(q, place.base.function):
            return place_of(q, operand, place.span, entry.context)
    return _outside_frame(place, context)
