"""Whether a rewrite may make a copy of a function."""

from __future__ import annotations

from attributor import ir
from attributor.attributes import body, has_hidden_code, intrinsic, stated
from attributor.engine import Input, Query
from openmp_opt.runtime.kernels import calls_in


@Input
def can_be_copied(q: Query, function: ir.Function) -> bool:
    """Whether a copy of a function can stand in for it: nothing is tied to this very body."""
    if not q.program.may_change(function) or has_hidden_code(function):
        return False
    has_taken_label = any(block.is_address_taken for block in body(q, function))
    return not has_taken_label and not any(_is_unique(q, call) for call, _ in calls_in(q, function))


def _is_unique(q: Query, call: ir.Call) -> bool:
    is_marked = isinstance(call.callee, ir.Function) and "noduplicate" in stated(q, call.callee)
    return is_marked or call.has("noduplicate") or intrinsic(call) == "localescape"
