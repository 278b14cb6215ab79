"""`outside_recursion`: whether a function's frame may pile up on the stack."""

from __future__ import annotations

from attributor import ir
from attributor.attributes.framework.inputs import use_list
from attributor.engine import FLAG, Query, attribute
from attributor.portable import norecurse


@attribute(FLAG, inductive=True)
def outside_recursion(q: Query, function: ir.Function) -> bool:
    """No cycle of direct calls runs through the function, or one that it may be inlined into."""
    if function.has("noinline") and q.get(norecurse, function):
        return True
    calls = ir.direct_calls(use_list(q, function))
    return all(q.get(outside_recursion, call.function) for call in calls)
