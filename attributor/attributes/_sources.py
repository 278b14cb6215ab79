"""Where a value is copied from: the step that every attribute of values shares."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from attributor.attributes import _calls, _constants, _contents, _liveness
from attributor.attributes._declare import arguments
from attributor.attributes._edits import Edits
from attributor.attributes._positions import CallArgument, Position, Result
from attributor.attributes._program import attribute_list, doubt, is_copied, stated_of_value, trust
from attributor.attributes._sets import EMPTY, Choices, Ordered
from attributor.engine import FLAG, Attribute, Query, attribute
from attributor.ir import (
    Argument,
    Call,
    Constant,
    ConstantInt,
    ExtractValue,
    Function,
    InsertValue,
    Instruction,
    IntType,
    Invoke,
    Load,
    Phi,
    Poison,
    Select,
    Value,
)

V = TypeVar("V")
Source = tuple[Value | Result, Instruction | None]
_HOW_COPIED: dict[type, str] = {
    Argument: "it comes from a caller",
    Result: "it comes from a return",
    Call: "it comes from the callee",
    Invoke: "it comes from the callee",
    Load: "it comes from memory",
    Phi: "it comes from a predecessor",
    Select: "it comes from an arm",
}


def sources(q: Query, position: Position) -> Iterator[Source]:
    """The values that a position is always a copy of, each with the place where it is copied.

    The copy may be poison where the original is not. Gives up if it is not a copy.
    """
    if isinstance(position, Phi):
        yield from _liveness.live_incoming(q, position)
    elif isinstance(position, Load):
        for held in q.require(_contents.loaded_values, position) or ():
            yield held.value, None
    elif isinstance(position, Argument):
        for call, index in passed_to(q, position):
            yield call.operands[index], call
    elif isinstance(position, CallArgument):
        yield position.value, position.call
    elif isinstance(position, Result):
        for each in _liveness.live_returns(q, position.function):
            if each.value is not None:
                yield each.value, each
    elif isinstance(position, Call):
        for edge in _calls.call_edges(q, position):
            if edge.is_exact:
                yield Result(edge.callee), position
            elif not edge.is_callback:
                q.give_up("the call does not have its callee's signature")
    elif isinstance(position, Select) and isinstance(position.condition.type, IntType):
        yield from ((arm, position) for arm in _arms_taken(q, position))  # else it mixes lanes
    elif isinstance(position, ExtractValue) and (member := inserted(position)) is not None:
        yield member, position
    else:
        q.give_up("nothing is known of how it is computed", at=position)


def passed_to(q: Query, argument: Argument) -> Iterator[CallArgument]:
    """What each live call passes as an argument. Gives up if that is not all known."""
    function = argument.function
    if is_copied(argument):
        q.give_up("it points to a copy", at=argument)
    edges = _calls.known_callers(q, function)
    if edges is None:
        because = (_calls.callers, function) if function.is_local else None
        q.give_up("not all of its callers are known", at=function, because=because)
    trust(q, function)
    for edge in edges:
        q.at = edge.call
        index = edge.operand_index(argument)
        if index is None or is_copied(passed := CallArgument(edge.call, index)):
            q.give_up("a call passes it something unknown")
        yield passed


def _arms_taken(q: Query, select: Select) -> list[Value]:
    conditions = _constants.constants(q, select.condition)
    if conditions is None or not all(isinstance(each, ConstantInt) for each in conditions):
        return select.operands[1:]
    return [select.if_false if each.is_zero else select.if_true for each in conditions]


def inserted(extract: ExtractValue) -> Value | None:
    aggregate, wanted = extract.aggregate, extract.indices
    for _ in range(16):
        if not isinstance(aggregate, InsertValue):
            break
        if aggregate.indices == wanted:
            return aggregate.value
        if all(a == b for a, b in zip(aggregate.indices, wanted, strict=False)):
            break
        aggregate = aggregate.aggregate
    return None


def inherit(
    q: Query,
    attribute: Attribute[Any, V],
    position: Position,
    evaluate: Callable[[Any, Instruction | None], V],
) -> V:
    """The meet of `evaluate(value, place)` over the sources of a position."""
    lattice = attribute.lattice
    result = lattice.best
    reason = _HOW_COPIED.get(type(position), "it is a copy")
    for value, place in sources(q, position):
        q.at = place or position
        found = q.blame(evaluate(value, place), reason, because=(attribute, value))
        result = lattice.meet(result, found)
        if result == lattice.worst:
            break
    return result


def beside(q: Query, floor: V, attribute: Attribute[Any, V], position: Position) -> V:
    """The join of `floor` and an attribute whose rule may give up.

    Where the floor says nothing there is none to lose, so the rule needs no node of its own.
    """
    if floor == attribute.lattice.worst:
        return attribute.rule(q, position)
    return attribute.lattice.join(floor, q.get(attribute, position))


def inherit_in_context(
    q: Query,
    attribute: Attribute[Any, V],
    position: Position,
    evaluate: Callable[[Any, Instruction | None], V],
) -> V:
    """`inherit`; where a call returns one of its operands, what is known of those counts too."""
    if not isinstance(position, Call) or (passed := passed_through(q, position)) is None:
        return inherit(q, attribute, position, evaluate)
    lattice = attribute.lattice
    result = lattice.best
    for value in passed:
        q.at = position
        found = q.blame(
            evaluate(value, position), "the call may return an operand", because=(attribute, value)
        )
        result = lattice.meet(result, found)
    edges = _calls.known_edges(q, position)
    if edges is None or not all(edge.is_exact or edge.is_callback for edge in edges):
        return result
    return lattice.join(result, inherit(q, attribute, position, evaluate))


def is_new_object(q: Query, position: Position) -> bool:
    """Whether a result is stated to be `noalias`.

    It then has a provenance of its own: no other pointer to its address may stand for it.
    """
    if isinstance(position, Call) and isinstance(callee := position.callee, Function):
        if is_new_object(q, Result(callee)):
            return True
    return isinstance(position, Call | Result) and "noalias" in stated_of_value(q, position)


def stated_returned(q: Query, call: Call) -> Value | None:
    """The operand that a call or its callee says is `returned`."""
    callee = call.operands[-1]
    formals: Sequence[Argument] = ()
    if isinstance(callee, Function) and callee.function_type is call.function_type:
        formals = callee.arguments
    for index, attributes in enumerate(call.argument_attributes):
        if call.operands[index].type is call.type and (
            "returned" in attributes
            or (index < len(formals) and "returned" in attribute_list(q, formals[index]))
        ):
            return None if is_copied(CallArgument(call, index)) else call.operands[index]
    return None


def passed_through(q: Query, call: Call) -> list[Value] | None:
    """The operands and constants that a call's result is always one of."""
    if is_new_object(q, call):
        return None
    if (passed := stated_returned(q, call)) is not None:
        return [passed]
    edges = _calls.known_edges(q, call)
    if edges is None:
        return None
    values: list[Value] = []
    for edge in edges:
        if edge.is_callback:
            continue
        if not edge.is_exact or doubt(q, edge.callee):
            return None
        found = q.get(origins, Result(edge.callee))
        if found is None:
            return None
        values += [call.operands[v.index] if isinstance(v, Argument) else v for v in found]
    return values


_ORIGINS = Choices[Value](4)


def origins_of(q: Query, position: Position) -> frozenset[Value] | None:
    if isinstance(position, Argument):
        return None if is_copied(position) else Ordered([position])
    if isinstance(position, Constant):
        return EMPTY if isinstance(position, Poison) else Ordered([position])
    if isinstance(position, (Phi, Select, Call, Load, ExtractValue, Result)):
        return q.get(origins, position)
    return None


@attribute(_ORIGINS)
def origins(q: Query, position: Position) -> frozenset[Value] | None:
    """The constants, and arguments of the same call, that a value is always a copy of."""
    if is_new_object(q, position):
        q.give_up("it is a new object", at=position)
    if isinstance(position, Call):
        passed = passed_through(q, position)
        if passed is None:
            callee = position.callee
            if isinstance(callee, Function) and _calls.is_plain(q, position):
                q.at = position
                q.require(origins, Result(callee))
            q.give_up("its callee is not known to return an operand", at=position)
        found: frozenset[Value] | None = EMPTY
        for value in passed:
            found = _ORIGINS.meet(found, origins_of(q, value))
        return found
    if isinstance(position, Load):
        held = q.require(_contents.loaded_values, position) or EMPTY
        if not all(each.is_local or isinstance(each.value, Constant) for each in held):
            q.give_up("it may load a value from another call", at=position)
    return inherit(q, origins, position, lambda value, _: origins_of(q, value))


def _write_returned(edits: Edits, argument: Argument, holds: bool) -> None:
    """It is true of every argument of a function that never returns, but only one may say so."""
    others = (edits.attributes(each) for each in argument.function.arguments)
    if holds and not any("returned" in each for each in others):
        edits.add(argument, "returned")


@attribute(
    FLAG,
    known=lambda q, argument: "returned" in attribute_list(q, argument),
    positions=arguments,
    manifest=_write_returned,
)
def returned(q: Query, argument: Argument) -> bool:
    """The function always returns this argument."""
    function = argument.function
    if argument.type is not function.return_type or is_copied(argument):
        q.give_up("it does not have the result's type, or points to a copy", at=argument)
    if any(each is not argument for each in q.require(origins, Result(function)) or ()):
        q.give_up("something else may be returned", at=function)
    return True
