"""Following a pointer backwards, to the objects that it may point into."""

from __future__ import annotations

from attributor.attributes import _calls, _contents, _sources
from attributor.attributes._addresses import base_of, step_of
from attributor.attributes._declare import pointers_in_signatures
from attributor.attributes._positions import Position, Result
from attributor.attributes._program import is_copied, stated_of_value
from attributor.attributes._sets import EMPTY, Choices, Ordered
from attributor.engine import Query, attribute
from attributor.ir import (
    Alloca,
    Argument,
    Call,
    Constant,
    ConstantNull,
    Function,
    GlobalAlias,
    GlobalValue,
    GlobalVariable,
    Load,
    PointerType,
    Poison,
    Undef,
    Value,
)

Objects = frozenset[Value] | None
_OBJECTS = Choices[Value](16)
_PLAIN = (Alloca, Argument, GlobalVariable, ConstantNull, Function)


def objects_of(q: Query, position: Position) -> Objects:
    """`underlying_objects`, without a node where the instructions alone give the answer."""
    if isinstance(position, Value):
        position = base_of(q, position)
        if isinstance(position, _PLAIN):
            return frozenset([position])
    return q.get(underlying_objects, position)


@attribute(_OBJECTS, positions=pointers_in_signatures)
def underlying_objects(q: Query, position: Position) -> Objects:
    """The objects that a pointer may point into, as its own function sees them.

    Each is a stack slot, a global, an argument, null, or a call that allocates it.
    """
    if not isinstance(position.type, PointerType):
        q.give_up("it is not a pointer")
    if isinstance(position, Value) and (moved := step_of(q, position)):
        return objects_of(q, moved.base)
    match position:
        case GlobalAlias() if q.program.is_transparent(position):
            return objects_of(q, position.aliasee)
        case Alloca() | Argument() | GlobalValue() | ConstantNull():
            return Ordered([position])
        case Undef() | Poison():
            return EMPTY
        case Call():
            return _returned_by(q, position)
        case Load():
            held = q.require(_contents.loaded_values, position) or EMPTY
            if not all(each.is_local or isinstance(each.value, Constant) for each in held):
                q.give_up("it may load a pointer from another call", at=position)
    return _sources.inherit(q, underlying_objects, position, lambda v, _: objects_of(q, v))


def _returned_by(q: Query, call: Call) -> Objects:
    if _sources.is_new_object(q, call):
        return Ordered([call])
    if (passed := _sources.stated_returned(q, call)) is not None:
        return objects_of(q, passed)
    objects: Objects = EMPTY
    for edge in _calls.call_edges(q, call):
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


def _seen_by_caller(q: Query, call: Call, found: Value) -> Objects:
    if isinstance(found, Argument) and not is_copied(found):
        return objects_of(q, call.operands[found.index])
    if isinstance(found, Call):
        return Ordered([call])
    return Ordered([found]) if isinstance(found, Constant) else None
