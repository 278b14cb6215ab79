"""`outside_recursion`: whether a function's frame may pile up on the stack."""

from __future__ import annotations

from attributor import ir
from attributor.attributes.framework.inputs import use_list
from attributor.attributes.framework.semantics import is_entry_point
from attributor.engine import FLAG, Query, attribute
from attributor.portable import norecurse


@attribute(FLAG, inductive=True)
def outside_recursion(q: Query, function: ir.Function) -> bool:
    """The function is on no cycle of direct calls, and is inlined into none that may recurse."""
    if function.has("noinline") and q.get(norecurse, function):
        return True
    hosts = (call.function for call in ir.direct_calls(use_list(q, function)))
    return all(
        q.get(outside_recursion, host) and (is_entry_point(q, host) or q.get(norecurse, host))
        for host in hosts
    )
