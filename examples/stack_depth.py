"""How much stack can a call need? See docs/how-to/write-an-attribute.md."""

from math import inf

from attributor.attributes import callees, functions, live_instructions, object_size, stated
from attributor.engine import BoundedInteger, attribute
from attributor.ir import Alloca, Call


@attribute(BoundedInteger(best=0, worst=inf), inductive=True, positions=functions)
def stack(q, function):
    """The most bytes of allocas that are on the stack at once during a call."""
    if function.is_intrinsic and "nocallback" in stated(q, function):
        return 0
    own = deepest = 0
    for each in live_instructions(q, function):
        if isinstance(each, Alloca):
            size = object_size(q.program.data_layout, each)
            if size is None or each.block is not function.entry:
                q.give_up("it allocates a varying amount", at=each)
            own += size
        elif isinstance(each, Call):
            for callee in callees(q, each):
                deepest = max(deepest, q.require(stack, callee))
    return own + deepest
