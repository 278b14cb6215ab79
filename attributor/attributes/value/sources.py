"""Where a value is copied from: the step that every attribute of values shares."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from attributor import ir
from attributor.attributes.contents import loaded_values
from attributor.attributes.control import call_targets, callers, liveness
from attributor.attributes.framework.positions import CallArgument, Position, Result
from attributor.attributes.framework.semantics import is_copied
from attributor.attributes.framework.simplification import is_simplified, promised_values
from attributor.attributes.framework.trust import trust
from attributor.attributes.value import constants, returned
from attributor.attributes.value.ssa import SlotPhi, definition, ssa_form
from attributor.engine import Attribute, Query, at_least

V = TypeVar("V")
Source = tuple[ir.Value | Result, ir.Instruction | None]
_HOW_COPIED: dict[type, str] = {
    ir.Argument: "it comes from a caller",
    Result: "it comes from a return",
    ir.Call: "it comes from the callee",
    ir.Invoke: "it comes from the callee",
    ir.Load: "it comes from memory",
    ir.Phi: "it comes from a predecessor",
    SlotPhi: "it comes from a predecessor",
    ir.Select: "it comes from an arm",
}


def sources(q: Query, position: Position) -> Iterator[Source]:
    """The values that a position is always a copy of, each with the place where it is copied.

    The copy may be poison where the original is not. Gives up if it is not a copy.
    """
    if is_simplified(q, position) and not isinstance(position, ir.GlobalVariable):
        yield from ((each, None) for each in q.require(promised_values, position) or ())
    elif isinstance(position, ir.Phi):
        for value, block in zip(position.operands, position.incoming_blocks, strict=True):
            if liveness.is_edge_live(q, block, position.block):
                yield value, block.terminator
    elif isinstance(position, ir.Load):
        if stored := ssa_form(q, position.block.function).stored.get(position):
            yield stored, position
        else:
            for held in q.require(loaded_values.loaded_values, position) or ():
                yield held.value, None
    elif isinstance(position, ir.Argument):
        for call, index in passed_to(q, position):
            yield call.operands[index], call
    elif isinstance(position, CallArgument):
        yield position.value, position.call
    elif isinstance(position, Result):
        for each in liveness.live_returns(q, position.function):
            if each.value is not None:
                yield each.value, each
    elif isinstance(position, ir.Call):
        for edge in call_targets.call_edges(q, position):
            if edge.is_exact:
                yield Result(edge.callee), position
            elif not edge.is_callback:
                q.give_up("the call does not have its callee's signature")
    elif isinstance(position, ir.Select) and isinstance(position.condition.type, ir.IntType):
        yield from ((arm, position) for arm in _arms_taken(q, position))  # else it mixes lanes
    elif isinstance(position, ir.ExtractValue) and (member := inserted(position)) is not None:
        yield member, position
    else:
        q.give_up("nothing is known of how it is computed", at=position)


def passed_to(q: Query, argument: ir.Argument) -> Iterator[CallArgument]:
    """What each live call passes as an argument. Gives up if that is not all known."""
    function = argument.function
    if is_copied(argument):
        q.give_up("it points to a copy", at=argument)
    edges = callers.known_callers(q, function)
    if edges is None:
        because = (callers.callers, function) if function.is_local else None
        q.give_up("not all of its callers are known", at=function, because=because)
    trust(q, function)
    for edge in edges:
        q.at = edge.call
        index = edge.operand_index(argument)
        if index is None or is_copied(passed := CallArgument(edge.call, index)):
            q.give_up("a call passes it something unknown")
        yield passed


def _arms_taken(q: Query, select: ir.Select) -> list[ir.Value]:
    conditions = constants.integers(q, select.condition)
    if conditions is None:
        return select.operands[1:]
    return [select.if_false if each.is_zero else select.if_true for each in conditions]


def inserted(extract: ir.ExtractValue) -> ir.Value | None:
    aggregate, wanted = extract.aggregate, extract.indices
    for _ in range(16):
        if not isinstance(aggregate, ir.InsertValue):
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
    evaluate: Callable[[Any, ir.Instruction | None], V],
    floor: V | None = None,
) -> V:
    """The meet of `evaluate(value, place)` over the sources of a position.

    With `floor` it ends as soon as the meet claims no more than that, so join the two.
    """
    lattice = attribute.lattice
    result = lattice.best
    reason = _HOW_COPIED.get(type(position), "it is a copy")
    for source, place in sources(q, position):
        q.at, value = place or position, definition(q, source)
        found = evaluate(value, place)
        if isinstance(position, ir.Argument) and place is not None:
            for (assumed, where), given in q.assumptions(place.block.function).items():
                if assumed is attribute and where == (place, position.index):
                    found = lattice.join(found, given)
        result = lattice.meet(result, q.blame(found, reason, because=(attribute, value)))
        if result == lattice.worst or (floor is not None and at_least(lattice, floor, result)):
            break
    return result


def beside(q: Query, floor: V, attribute: Attribute[Any, V], by_origin: Callable[[V], V]) -> V:
    """The join of `floor` and `by_origin(floor)`, which may give up."""
    if floor == attribute.worst:
        return by_origin(floor)
    return attribute.lattice.join(floor, q.attempt(lambda: by_origin(floor), floor))


def inherit_in_context(
    q: Query,
    attribute: Attribute[Any, V],
    position: Position,
    evaluate: Callable[[Any, ir.Instruction | None], V],
    floor: V | None = None,
) -> V:
    """`inherit`; where a call returns one of its operands, what is known of those counts too."""
    if (
        not isinstance(position, ir.Call)
        or (passed := returned.passed_through(q, position)) is None
    ):
        return inherit(q, attribute, position, evaluate, floor)
    lattice = attribute.lattice
    result = lattice.best
    for operand in passed:
        q.at, value = position, definition(q, operand)
        found = q.blame(
            evaluate(value, position), "the call may return an operand", because=(attribute, value)
        )
        result = lattice.meet(result, found)
    edges = call_targets.known_edges(q, position)
    if edges is None or not all(edge.is_exact or edge.is_callback for edge in edges):
        return result
    return lattice.join(result, inherit(q, attribute, position, evaluate))
