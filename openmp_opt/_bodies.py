"""What a function's body rules out for the rewrites."""

from __future__ import annotations

from attributor.attributes import body, intrinsic, stated
from attributor.engine import Input, Query
from attributor.ir import Call, Function


def has_hidden_code(function: Function) -> bool:
    """Whether code that is not in the body runs as the function starts or ends."""
    hooks = (name.startswith('"instrument-function-') for name in function.attributes)
    return function.prologue is not None or any(hooks)


@Input
def can_be_copied(q: Query, function: Function) -> bool:
    """Whether a copy of a function can stand in for it: nothing is tied to this very body."""
    if not q.program.may_change(function) or has_hidden_code(function):
        return False
    blocks = body(q, function)
    calls = (each for block in blocks for each in block.instructions if isinstance(each, Call))
    return not any(block.is_address_taken for block in blocks) and not any(
        intrinsic(call) == "localescape" or _is_unique(q, call) for call in calls
    )


def _is_unique(q: Query, call: Call) -> bool:
    callee = call.callee
    is_marked = isinstance(callee, Function) and "noduplicate" in stated(q, callee)
    return is_marked or call.has("noduplicate")
