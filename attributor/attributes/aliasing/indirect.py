"""The objects that a function with flows gets to through the memory behind its operands."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from attributor import ir
from attributor.attributes.aliasing import callees, cells
from attributor.attributes.aliasing.offsets import WHOLE
from attributor.attributes.aliasing.points_to import modelled, targets_of
from attributor.attributes.aliasing.targets import UNKNOWN, Object
from attributor.attributes.framework import flows
from attributor.engine import Query
from attributor.graphs import closure


def indirect_targets(q: Query, call: ir.Call, access: int) -> list[Object]:
    """What a call may `READ` or `WRITE` through pointers that it loads, by its callees' flows.

    These objects are not the targets of its operands, and yet they need not have escaped.
    """
    found: list[Object] = []
    for callee in q.program.callees(q, call).opaque:
        for flow in callees.flows_of(q, callee) or ():
            for pointer in flows.pointers_of(flow):
                if isinstance(pointer, flows.LoadedFrom):
                    found += modelled(q, call, pointer)
            is_listed = isinstance(flow, flows.Formats) and not callee.function_type.variadic
            if is_listed and access == ir.READ:  # a format that may write lets the list escape
                found += _in_va_list(q, call.arguments[-1])
    return found


def _in_va_list(q: Query, operand: ir.Value) -> Iterator[Object]:
    def held_by(found: Object) -> Iterable[Object]:
        if found is UNKNOWN:
            return ()
        return q.require(cells.readable, cells.Cell(found, WHOLE)) or ()

    if isinstance(operand.type, ir.PointerType):
        yield from closure(targets_of(q, operand), held_by)
