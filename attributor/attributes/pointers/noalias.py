"""`noalias`: a result that is a new object, or an argument that is the only way to its memory."""

from __future__ import annotations

from collections.abc import Mapping

from attributor import ir
from attributor.attributes.control import callers
from attributor.attributes.control.shape import returns_twice
from attributor.attributes.effects import memory
from attributor.attributes.framework.declare import pointers_in_signatures, value_flag_attribute
from attributor.attributes.framework.positions import CallArgument, Position, Result
from attributor.attributes.framework.semantics import is_copied, is_no_object, null_is_valid
from attributor.attributes.framework.stated import stated_of_value
from attributor.attributes.framework.trust import trust
from attributor.attributes.pointers import argument_effects, known_accesses, objects, pointer_info
from attributor.attributes.pointers.accesses import (
    NO_READ,
    NO_WRITE,
    NOT_STORED,
    PROVENANCE,
    PointerInfo,
    claiming,
)
from attributor.attributes.pointers.addresses import base_of
from attributor.attributes.value import sources
from attributor.attributes.value.ssa import operands_of
from attributor.engine import Input, Query

_UNTOUCHED = NO_READ | NO_WRITE


@value_flag_attribute("noalias", positions=pointers_in_signatures)
def noalias(q: Query, position: Position) -> bool:
    """A result is a new object; an argument's memory is changed or seen through it alone."""
    if not isinstance(position.type, ir.PointerType):
        q.give_up("it is not a pointer")
    if isinstance(position, Result):
        return _is_fresh(q, position)
    if isinstance(position, ir.Call):
        for result, _ in sources.sources(q, position):
            q.require(noalias, result)
        return True
    if isinstance(position, CallArgument):
        return _is_passed_alone(q, position)
    if not isinstance(position, ir.Argument):
        q.give_up("it is not an argument or a result")
    function = position.function
    if position.has("byval"):
        return True
    edges = callers.known_callers(q, function)
    if edges is None:
        q.give_up("not all of its callers are known", at=function)
    trust(q, function)
    if _is_untouched(q.get(argument_effects.argument_effects, position).claims):
        return True
    if not q.get(memory.memory, function).access():
        return True
    if any(edge.is_callback for edge in edges):
        q.give_up("its calls may run at the same time", at=function)
    for edge in edges:
        index = edge.operand_index(position)
        if index is None:
            q.give_up("a call passes it something unknown", at=edge.call)
        _is_passed_alone(q, CallArgument(edge.call, index))
    return True


def _is_untouched(claims: int) -> bool:
    return claims & (_UNTOUCHED | PROVENANCE) == _UNTOUCHED | PROVENANCE


def _is_fresh(q: Query, result: Result) -> bool:
    for found in q.require(objects.underlying_objects, result) or ():
        if isinstance(found, ir.ConstantNull) and not null_is_valid(result.function, found.type):
            continue
        if not isinstance(found, ir.Call):
            q.give_up("it may return an object that it did not allocate", at=found)
        q.at = found
        q.require(noalias, found)
        if q.get(pointer_info.pointer_info, found).is_escaped:
            because = (pointer_info.pointer_info, found, claiming(PROVENANCE))
            q.give_up("a copy of the pointer escapes", at=found, because=because)
    return True


def _is_passed_alone(q: Query, passed: CallArgument) -> bool:
    """Whether the callee has no other way to the memory behind an operand, or needs none."""
    call = q.at = passed.call
    if returns_twice(q, call.function):
        # LLVM keeps the callee's stores for a return and for an exception, but not for a jump.
        q.give_up("the callee may be left by a jump, after which the caller reads the object")
    if "noalias" in stated_of_value(q, passed):
        return True
    targets = objects.objects_of(q, passed.value)
    if targets is None:
        q.give_up("it is not known what the operand points into")
    for found in targets:
        if is_no_object(q, found, call):
            continue
        is_global = isinstance(found, ir.GlobalValue)
        info = None if is_global else known_accesses.known_accesses(q, found, call)
        if info is None:
            q.give_up("other pointers to the object may exist", at=found)
        if not info.claims & NOT_STORED:
            q.give_up("a copy of the pointer is in memory", at=found)
        for index in _operands_into(q, call, found, info):
            if index != passed.index:
                _check_sharing(q, passed, index)
    return True


@Input
def _pointer_operands(q: Query, call: ir.Call) -> Mapping[ir.Value, list[int]]:
    indices: dict[ir.Value, list[int]] = {}
    for index, operand in enumerate(operands_of(q, call)):
        if isinstance(operand.type, ir.PointerType):
            indices.setdefault(operand, []).append(index)
    return indices


def _operands_into(q: Query, call: ir.Call, found: ir.Value, info: PointerInfo) -> list[int]:
    """The operands of a call that may point into an object, whose pointer info is given."""
    indices = _pointer_operands(q, call)
    if info.pointers is None:
        pointers = [each for each in indices if not _is_another(base_of(q, each), found)]
    elif len(info.pointers) < len(indices):
        pointers = [each for each in info.pointers if each in indices]
    else:
        pointers = [each for each in indices if each in info.pointers]
    return [index for each in pointers for index in indices[each]]


def _is_another(base: ir.Value, found: ir.Value) -> bool:
    return base is not found and isinstance(base, ir.Alloca | ir.Argument | ir.Constant)


def _check_sharing(q: Query, passed: CallArgument, index: int) -> None:
    call = passed.call
    if index < len(call.argument_attributes):
        other = CallArgument(call, index)
        if is_copied(other) and "byval" in call.argument_attributes[index]:
            return
        ours, theirs = (argument_effects.at_call(q, each)[0].claims for each in (passed, other))
        if _is_untouched(theirs) or ours & theirs & NO_WRITE:
            return
    q.give_up("another operand points into the same object", at=call)
