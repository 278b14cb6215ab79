"""Calling contexts: the calls through which a function was entered."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from attributor import ir
from attributor.attributes.aliasing import callees, cells
from attributor.attributes.aliasing.cells import Privacy
from attributor.attributes.aliasing.points_to import direct_callers, indirect_callers
from attributor.attributes.aliasing.refining import effort
from attributor.attributes.control.call_targets import address_taken
from attributor.attributes.framework.positions import describe
from attributor.attributes.framework.semantics import is_entry_point
from attributor.engine import Input, Query

_MAX_DEPTH = 6

Context = tuple[ir.Call, ...]
"""The latest calls on the stack, the innermost last. What lies below the first is left open.

A function's direct calls of itself are left out, so a recursion stays in the context that it
started in.
"""


class Entry(NamedTuple):
    """A call that starts a function, and the context of the caller."""

    call: ir.Call
    context: Context


def describe_context(context: Context) -> str:
    return "".join(f", under {describe(call)}" for call in reversed(context))


def is_self_call(call: ir.Call) -> bool:
    return call.callee is call.function


@Input
def self_calls(q: Query, function: ir.Function) -> Sequence[ir.Call]:
    return list(filter(is_self_call, direct_callers(q, function)))


def is_followed(q: Query, call: ir.Call, function: ir.Function) -> bool:
    """Whether a call runs a function's body, with its operands for the parameters."""
    return callees.is_followed(q, function) and callees.fits(call, function)


def entered(q: Query, call: ir.Call, function: ir.Function, context: Context) -> Context | None:
    """The context in which a call runs a callee. None if refinement does not go there."""
    if not (is_followed(q, call, function) and effort.may_enter(q, function)):
        return None
    if is_self_call(call):
        return context
    return (*context, call) if len(context) < _MAX_DEPTH else None


def is_main(q: Query, function: ir.Function) -> bool:
    """Whether it is `main`, which is started once, and which nothing else calls."""
    if function.name != "main" or q.program.is_for_gpu or not callees.is_followed(q, function):
        return False
    return is_entry_point(q, function) and function not in address_taken(q, q.program.module)


def all_callers(q: Query, function: ir.Function) -> list[ir.Call] | None:
    """The calls of a function. None if unknown code or a library may start it too."""
    if q.get(cells.privacy, function) is not Privacy.PRIVATE:
        return None
    bindings = q.get(indirect_callers, function)
    if bindings is None or any(each.callback for each in bindings):
        return None
    return [*direct_callers(q, function), *(each.call for each in bindings)]


def entries(q: Query, function: ir.Function, context: Context) -> list[Entry] | None:
    """How a function can have started in a context. None if that is unknown, or in many ways."""
    if context:
        again = [Entry(call, context) for call in self_calls(q, function)]
        return [Entry(context[-1], context[:-1]), *again]
    calls = all_callers(q, function)
    if calls is None or not effort.may_leave_to(q, calls):
        return None
    return [Entry(call, ()) for call in calls]


def split(q: Query, function: ir.Function, context: Context) -> list[Context]:
    """Contexts one call longer that together cover a function's context; or none."""
    found = entries(q, outermost(function, context), ()) or ()
    return [(call, *context) for call, _ in found if not is_self_call(call)]


def outermost(function: ir.Function, context: Context) -> ir.Function:
    """The function in which the calls of a context start."""
    return context[0].function if context else function
