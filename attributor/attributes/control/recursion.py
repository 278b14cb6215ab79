"""`outside_recursion`: whether a function's frame may pile up on the stack."""

from __future__ import annotations

from functools import partial

from attributor import ir
from attributor.attributes.framework.inputs import use_list
from attributor.attributes.framework.semantics import is_entry_point
from attributor.engine import FLAG, Query, attribute
from attributor.graphs import closure
from attributor.portable import norecurse


def _aliases_of(q: Query, symbol: ir.GlobalValue) -> list[ir.GlobalValue]:
    return [use.user for use in use_list(q, symbol) if isinstance(use.user, ir.GlobalAlias)]


@attribute(FLAG, inductive=True)
def outside_recursion(q: Query, function: ir.Function) -> bool:
    """The function is on no cycle of direct calls, and is inlined into none that may recurse."""
    if function.has("noinline") and q.get(norecurse, function):
        return True
    own: list[ir.GlobalValue] = [function]
    names = closure(own, partial(_aliases_of, q))
    hosts = (call.function for name in names for call in ir.direct_calls(use_list(q, name)))
    return all(
        q.get(outside_recursion, host) and (is_entry_point(q, host) or q.get(norecurse, host))
        for host in hosts
    )
