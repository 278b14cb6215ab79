"""Refinement starts only when `points_to` and the summaries that rest on it are final.

A walk is not monotone in those. It passes over a call that does not write its cell, and finds an
older pointer there. If the call turns out to overwrite the cell, that pointer was wrong.
So no inductive fact may steer a walk: it could still rise when the others are final.
"""

from __future__ import annotations

from collections.abc import Iterator

from attributor import ir
from attributor.attributes.aliasing import cells
from attributor.attributes.aliasing.callees import may_share_new
from attributor.attributes.aliasing.points_to import indirect_callers, targets_of
from attributor.attributes.aliasing.refining import changes, instances
from attributor.attributes.aliasing.targets import Object, VariadicArguments
from attributor.attributes.aliasing.terms import is_object
from attributor.engine import FLAG, Query, attribute


@attribute(FLAG, inductive=True)
def is_surveyed(q: Query, module: ir.Module) -> bool:
    """The facts are final: an inductive rule sees `survey` hold only when they no longer fall."""
    if q.program.has_virtual_uses:
        q.give_up("whether a virtual use appears may rest on an inductive fact")
    return q.get(survey, module)


@attribute(FLAG)
def survey(q: Query, module: ir.Module) -> bool:
    """Reads the facts that steer a walk. Any privacy brings all of `points_to` with it."""
    for found in _objects(q, module):
        q.get(cells.privacy, found)
    for function in q.program.definitions:
        q.get(indirect_callers, function)
        q.get(instances.only_under_main, function)
        q.get(changes.written_during, function)
        q.get(changes.runs_alone, function)
    q.get(changes.written_from_outside, module)
    q.get(instances.with_many_frames, module)
    q.get(instances.started_often, module)
    return True


def _objects(q: Query, module: ir.Module) -> Iterator[Object]:
    yield from (*module.variables, *module.functions)
    for function in q.program.definitions:
        yield from filter(is_object, function.arguments)
        yield from [VariadicArguments(function)] * function.function_type.variadic
        for step in changes.all_steps(q, function):
            if isinstance(step, ir.Alloca) or (isinstance(step, ir.Call) and _allocates(q, step)):
                yield step


def _allocates(q: Query, call: ir.Call) -> bool:
    is_pointer = isinstance(call.type, ir.PointerType)
    return may_share_new(q, call) or (is_pointer and call in targets_of(q, call))
