"""The objects that a call may touch at any depth. The state of all others goes around it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from attributor import attributes, ir
from attributor.attributes import UNKNOWN, Privacy
from attributor.dataflow.dense.parts import part
from attributor.engine import Ordered, Query
from attributor.portable import flow_graph

from .cells import Cell, is_own_slot, is_plain, touched_by
from .locations import is_main, is_single, is_slot_of

_OBJECTS = attributes.Choices[Hashable]()


class Footprint(NamedTuple):
    """The position of `touched_objects`."""

    function: ir.Function
    access: int

    def __str__(self) -> str:
        return f"the {'reads' if self.access == ir.READ else 'writes'} of {self.function.reference}"


@part(_OBJECTS)
def touched_objects(q: Query, footprint: Footprint) -> frozenset[Hashable]:
    """The objects that a call of a function may read, or write, and that exist outside it."""
    function, access = footprint
    found = list(q.require(_touched_in_body, footprint))
    for callee in q.require(_entered_from, function):
        found += q.require(touched_objects, Footprint(callee, access))
    return Ordered(o for o in found if not (is_slot_of(o, function) and is_single(q, o)))


@part(_OBJECTS)
def _touched_in_body(q: Query, footprint: Footprint) -> frozenset[Hashable]:
    function, access = footprint
    found: list[Hashable] = []
    for each in _instructions(q, function):
        if is_plain(each) and (
            isinstance(each, ir.Load) != (access == ir.READ) or is_own_slot(q, each.operands[-1])
        ):
            continue
        reads, writes = touched_by(q, each)
        found += [cell.object for cell in (reads if access == ir.READ else writes)]
    return Ordered(each for each in found if _may_hold_state(q, each))


def _may_hold_state(q: Query, found: Hashable) -> bool:
    return found is UNKNOWN or isinstance(found, ir.Alloca) or is_single(q, found)


@part(_OBJECTS)
def _entered_from(q: Query, function: ir.Function) -> frozenset[ir.Function]:
    calls = (each for each in _instructions(q, function) if isinstance(each, ir.Call))
    return Ordered(callee for call in calls for callee in q.program.callees(q, call).entered)


def _instructions(q: Query, function: ir.Function) -> Iterable[ir.Instruction]:
    graph = flow_graph(q, function)
    return graph.instructions if graph else ()


@part(_OBJECTS)
def touched_by_callbacks(q: Query, module: ir.Module) -> frozenset[Hashable]:
    """The objects that unknown code may touch by calling functions of the module."""
    return Ordered(
        found
        for function in module.functions
        if not function.is_declaration
        if not is_main(q, function) and q.program.callers(q, function).is_open
        for access in (ir.READ, ir.WRITE)
        for found in q.require(touched_objects, Footprint(function, access))
    )


def is_shared(q: Query, found: Hashable) -> bool:
    """Whether unknown code may touch an object, by itself or by calling back."""
    if q.get(attributes.privacy, found) is not Privacy.PRIVATE:
        return True
    return found in q.require(touched_by_callbacks, q.program.module)


def may_touch(q: Query, callee: ir.Function, access: int, found: Hashable) -> bool:
    """Whether a call of a function may read an object, or with `ir.WRITE` write it."""
    touched = q.require(touched_objects, Footprint(callee, access))
    return found in touched or (UNKNOWN in touched and is_shared(q, found))


def overlaps(q: Query, held: Cell, touched: Cell) -> bool:
    """Whether a cell of a state may have a byte in common with one that is accessed."""
    if touched.object is UNKNOWN:
        return is_shared(q, held.object)
    return held.object is touched.object and held.span.overlaps(touched.span)
