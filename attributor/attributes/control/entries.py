"""Which bodies a call enters, and which calls enter a body, as `portable.ControlFlow` asks.

A call enters a function if that has a trusted body and the call's own signature. Any other way in,
such as a callback, counts as a call of unknown code at one end and from unknown code at the other.
"""

from __future__ import annotations

from collections.abc import Sequence

from attributor import ir
from attributor.attributes.aliasing import callees, cells, points_to
from attributor.attributes.control import call_targets, callers, liveness
from attributor.attributes.effects import memory
from attributor.attributes.framework.call_edge import CallEdge
from attributor.attributes.framework.inputs import all_instructions, calls_without_a_name, use_list
from attributor.attributes.framework.semantics import intrinsic, is_entry_point
from attributor.attributes.framework.sets import Choices
from attributor.engine import Input, Ordered, Query, attribute
from attributor.portable import Callees, Callers


def callees_of(q: Query, call: ir.Call) -> Callees:
    edges, is_open = _edges(q, call)
    is_open = is_open or bool(memory.bundle_effects(call).access())
    exact = [edge.callee for edge in edges if edge.is_exact]
    entered = [each for each in exact if _is_entered(q, each)]
    opaque = [each for each in exact if not _is_entered(q, each)]
    return Callees(entered, opaque, is_open or len(exact) < len(edges))


def _edges(q: Query, call: ir.Call) -> tuple[Sequence[CallEdge], bool]:
    """The edges that are known, and whether there may be others."""
    edges = call_targets.known_edges(q, call)
    if edges is not None:
        return edges, False
    if isinstance(call.callee, ir.Function):
        return [CallEdge(call, call.callee)], True
    if q.program.call_graph == "points-to" and q.get(points_to.points_to, call.callee) is not None:
        return [CallEdge(call, each) for each in points_to.callees_of(q, call).functions], True
    return (), True


@Input
def _is_entered(q: Query, function: ir.Function) -> bool:
    """A guard that fails returns from its function, by an edge that no block shows."""
    return callees.is_followed(q, function) and not any(
        intrinsic(each).startswith("experimental.guard") for each in all_instructions(q, function)
    )


def callers_of(q: Query, function: ir.Function) -> Callers:
    if not _is_entered(q, function):
        return Callers((), True)
    edges = q.get(callers.callers, function)
    if edges is not None:
        found, is_open = list(edges), is_entry_point(q, function)
    else:
        direct = ir.direct_calls(use_list(q, function))
        found = [CallEdge(call, function) for call in direct if liveness.is_live(q, call)]
        indirect = q.get(indirect_edges, q.program.module)
        found += [edge for edge in indirect or () if edge.callee is function]
        is_open = indirect is None or not _stays_private(q, function)
    calls = [edge.call for edge in found if edge.is_exact]
    return Callers(calls, is_open or len(calls) < len(found))


def _stays_private(q: Query, function: ir.Function) -> bool:
    """Whether only the module's own calls get hold of a function whose address is taken."""
    if q.program.call_graph != "points-to" or function.has("speculatable"):
        return False
    if q.get(cells.privacy, function) is not cells.Privacy.PRIVATE:
        return False
    bindings = q.get(points_to.indirect_callers, function)
    return bindings is not None and not any(each.callback for each in bindings)


@attribute(Choices[CallEdge](), widen=lambda module, old, new: new)
def indirect_edges(q: Query, module: ir.Module) -> frozenset[CallEdge] | None:
    """The known edges out of the live calls that name no function.

    A call whose targets become unknown keeps the edges that it had, so that the set only grows.
    Which those are may depend on the schedule, as after a widening.
    """
    earlier = q.require(indirect_edges, module) or ()
    live = (call for call in calls_without_a_name(q, module) if liveness.is_live(q, call))
    return Ordered([*earlier, *(edge for call in live for edge in _edges(q, call)[0])])
