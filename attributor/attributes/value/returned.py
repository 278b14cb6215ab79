"""`returned`, and the operands and constants that a call may give back."""

from __future__ import annotations

from collections.abc import Sequence

from attributor import ir
from attributor.attributes.contents import loaded_values
from attributor.attributes.control import call_targets
from attributor.attributes.framework.declare import arguments
from attributor.attributes.framework.edits import Edits
from attributor.attributes.framework.positions import CallArgument, Position, Result
from attributor.attributes.framework.semantics import is_copied
from attributor.attributes.framework.sets import Choices
from attributor.attributes.framework.simplification import is_simplified
from attributor.attributes.framework.stated import attribute_list, stated_of_value
from attributor.attributes.framework.trust import doubt
from attributor.attributes.value import sources
from attributor.attributes.value.ssa import definition
from attributor.engine import EMPTY, FLAG, Ordered, Query, attribute

_ORIGINS = Choices[ir.Value](4)


def is_new_object(q: Query, position: Position) -> bool:
    """Whether a result is stated to be `noalias`.

    It then has a provenance of its own: no other pointer to its address may stand for it.
    """
    if isinstance(position, ir.Call) and isinstance(callee := position.callee, ir.Function):
        if is_new_object(q, Result(callee)):
            return True
    return isinstance(position, ir.Call | Result) and "noalias" in stated_of_value(q, position)


def stated_returned(q: Query, call: ir.Call) -> ir.Value | None:
    """The operand that a call or its callee says is `returned`."""
    callee = call.operands[-1]
    formals: Sequence[ir.Argument] = ()
    if isinstance(callee, ir.Function) and callee.function_type is call.function_type:
        formals = callee.arguments
    for index, attributes in enumerate(call.argument_attributes):
        if call.operands[index].type is call.type and (
            "returned" in attributes
            or (index < len(formals) and "returned" in attribute_list(q, formals[index]))
        ):
            return None if is_copied(CallArgument(call, index)) else call.operands[index]
    return None


def passed_through(q: Query, call: ir.Call) -> list[ir.Value] | None:
    """The operands and constants that a call's result is always one of."""
    if is_new_object(q, call) or is_simplified(q, call):
        return None
    if (passed := stated_returned(q, call)) is not None:
        return [passed]
    edges = call_targets.known_edges(q, call)
    if edges is None:
        return None
    values: list[ir.Value] = []
    for edge in edges:
        if edge.is_callback:
            continue
        if not edge.is_exact or doubt(q, edge.callee):
            return None
        found = q.get(origins, Result(edge.callee))
        if found is None:
            return None
        values += [call.operands[v.index] if isinstance(v, ir.Argument) else v for v in found]
    return values


def _origins_of(q: Query, position: Position) -> frozenset[ir.Value] | None:
    position = definition(q, position)
    if isinstance(position, ir.Argument):
        return None if is_copied(position) or is_simplified(q, position) else Ordered([position])
    if isinstance(position, ir.Constant):
        return Ordered([position])  # poison too: a rewrite may give it any value
    if isinstance(position, (ir.Phi, ir.Select, ir.Call, ir.Load, ir.ExtractValue, Result)):
        return q.get(origins, position)
    return None


@attribute(_ORIGINS)
def origins(q: Query, position: Position) -> frozenset[ir.Value] | None:
    """The constants, and arguments of the same call, that a value is always a copy of."""
    if is_new_object(q, position):
        q.give_up("it is a new object", at=position)
    if isinstance(position, ir.Call) and not is_simplified(q, position):
        passed = passed_through(q, position)
        if passed is None:
            if callee := call_targets.plain_callee(q, position):
                q.at = position
                q.require(origins, Result(callee))
            q.give_up("its callee is not known to return an operand", at=position)
        found: frozenset[ir.Value] | None = EMPTY
        for value in passed:
            found = _ORIGINS.meet(found, _origins_of(q, value))
        return found
    if isinstance(position, ir.Load):
        loaded_values.require_local(q, position)
    return sources.inherit(q, origins, position, lambda value, _: _origins_of(q, value))


def _write_returned(edits: Edits, argument: ir.Argument, holds: bool) -> None:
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
def returned(q: Query, argument: ir.Argument) -> bool:
    """The function always returns this argument."""
    function = argument.function
    if argument.type is not function.return_type or is_copied(argument):
        q.give_up("it does not have the result's type, or points to a copy", at=argument)
    if any(each is not argument for each in q.require(origins, Result(function)) or ()):
        q.give_up("something else may be returned", at=function)
    return True
