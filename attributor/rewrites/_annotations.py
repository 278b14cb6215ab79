"""Writing the attributes that a round has to write."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from attributor.attributes import (
    CallArgument,
    Result,
    _contents,
    function_of,
    known_edges,
)
from attributor.attributes._solve import _may_annotate, _worth_writing
from attributor.engine import Attribute, Query, Solution
from attributor.ir import Function, Load
from attributor.rewrites._plan import Plan

_TELLING_METADATA = frozenset(["nonnull", "align", "dereferenceable"])


def annotate(
    plan: Plan, solution: Solution, attributes: Iterable[Attribute[Any, Any]], *, is_last: bool
) -> None:
    """Queue what `manifest` would. If a round is sure to follow, only what it could not find."""
    q, edits = plan.q, plan.edits
    functions = plan.callees_first if is_last else _losing_grounds(plan)
    if not functions:
        return
    rank = {function: number for number, function in enumerate(functions)}
    listed: dict[object, list[Any]] = {}
    for attribute in attributes:
        if attribute.manifest is None or attribute.positions is None:
            continue
        if attribute.positions not in listed:
            everywhere = attribute.positions(plan.program)
            listed[attribute.positions] = _chosen(q, solution, everywhere, rank)
        for position in listed[attribute.positions]:
            if isinstance(position, Result):
                value = _worth_writing(solution, attribute, position)
            else:
                value = q.get(attribute, position)
            attribute.manifest(edits, position, value)


def _losing_grounds(plan: Plan) -> list[Function]:
    """The functions whose facts may rest on code that goes, and the local ones that they call."""
    found = set(plan.loses_grounds)
    for function in plan.loses_grounds:
        for call in plan.calls_in(function):
            found.update(e.callee for e in known_edges(plan.q, call) or () if e.callee.is_local)
    return [function for function in plan.callees_first if function in found]


def _chosen(
    q: Query, solution: Solution, positions: Iterable[Any], rank: dict[Function, int]
) -> list[Any]:
    by_function: list[list[Any]] = [[] for _ in rank]
    for position in positions:
        function = function_of(position)
        if function not in rank or (isinstance(position, CallArgument) and _is_bare(q, position)):
            continue
        if _may_annotate(solution, position):
            by_function[rank[function]].append(position)
    return [position for group in by_function for position in group]


def _is_bare(q: Query, passed: CallArgument) -> bool:
    """Whether an operand is loaded just for an indirect call, and nothing tells what it is."""
    call, value = passed.call, passed.value
    if not isinstance(value, Load) or isinstance(call.callee, Function):
        return False
    stated = call.argument_attributes[passed.index]
    return (
        len(stated) == ("noundef" in stated)
        and _TELLING_METADATA.isdisjoint(value.metadata)
        and len(value.uses) == 1
        and _contents.is_opaque(q, value)
    )
