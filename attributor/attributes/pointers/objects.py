"""`underlying_objects`: following a pointer backwards, to the objects that it may point into."""

from __future__ import annotations

from attributor import ir
from attributor.attributes.contents import loaded_values
from attributor.attributes.control import call_targets
from attributor.attributes.framework.declare import pointers_in_signatures
from attributor.attributes.framework.positions import Position, Result
from attributor.attributes.framework.semantics import is_copied
from attributor.attributes.framework.sets import Choices
from attributor.attributes.framework.stated import stated_of_value
from attributor.attributes.pointers.addresses import base_of, step_of
from attributor.attributes.value import returned, sources
from attributor.engine import EMPTY, Ordered, Query, attribute

Objects = frozenset[ir.Value] | None
_OBJECTS = Choices[ir.Value](16)
_PLAIN = (ir.Alloca, ir.Argument, ir.GlobalVariable, ir.ConstantNull, ir.Function)


def objects_of(q: Query, position: Position) -> Objects:
    """`underlying_objects` of what a pointer is an offset from. An object itself needs no node."""
    if not isinstance(position, ir.Value):
        return q.get(underlying_objects, position)
    origin = origin_of(q, position)
    if isinstance(origin, _PLAIN) and not _is_assumed(q, origin):
        return _cast(frozenset([origin]), origin, position)
    return _cast(q.get(underlying_objects, origin), origin, position)


def _cast(found: Objects, origin: ir.Value, pointer: ir.Value) -> Objects:
    """Null in one address space may be the address of anything in another."""
    if found and origin.type is not pointer.type:
        return None if any(isinstance(each, ir.ConstantNull) for each in found) else found
    return found


def origin_of(q: Query, pointer: ir.Value) -> ir.Value:
    """What a pointer is an offset from, unless its own objects are assumed."""
    return pointer if _is_assumed(q, pointer) else base_of(q, pointer)


def _is_assumed(q: Query, pointer: ir.Value) -> bool:
    if not isinstance(pointer, (ir.Instruction, ir.Argument)):
        return False
    return (underlying_objects, pointer) in q.assumptions(pointer.function)


@attribute(_OBJECTS, positions=pointers_in_signatures)
def underlying_objects(q: Query, position: Position) -> Objects:
    """The objects that a pointer may point into, as its own function sees them.

    Each is a stack slot, a global, an argument, null, or a call that allocates it.
    """
    if not isinstance(position.type, ir.PointerType):
        q.give_up("it is not a pointer")
    if isinstance(position, ir.Value) and (moved := step_of(q, position)):
        return _cast(objects_of(q, moved.base), moved.base, position)
    match position:
        case ir.GlobalAlias() if q.program.is_transparent(position):
            return objects_of(q, position.aliasee)
        case ir.Alloca() | ir.Argument() | ir.GlobalValue() | ir.ConstantNull():
            return Ordered([position])
        case ir.Undef() | ir.Poison():
            return EMPTY
        case ir.Call():
            return _returned_by(q, position)
        case ir.Load():
            loaded_values.require_local(q, position)
    return sources.inherit(q, underlying_objects, position, lambda v, _: objects_of(q, v))


def _returned_by(q: Query, call: ir.Call) -> Objects:
    if returned.is_new_object(q, call):
        return Ordered([call])
    if (passed := returned.stated_returned(q, call)) is not None:
        return objects_of(q, passed)
    objects: Objects = EMPTY
    for edge in call_targets.call_edges(q, call):
        if edge.is_callback:
            continue
        if not edge.is_exact:
            q.give_up("the call does not have its callee's signature")
        result = Result(edge.callee)
        if "noalias" in stated_of_value(q, result):
            objects = _OBJECTS.meet(objects, Ordered([call]))
            continue
        for found in q.require(underlying_objects, result) or ():
            objects = _OBJECTS.meet(objects, _seen_by_caller(q, call, found))
    return objects


def _seen_by_caller(q: Query, call: ir.Call, found: ir.Value) -> Objects:
    if isinstance(found, ir.Argument) and not is_copied(found):
        return objects_of(q, call.operands[found.index])
    if isinstance(found, ir.Call):
        return Ordered([call])
    return Ordered([found]) if isinstance(found, ir.Constant) else None
