"""Which instructions can run after another."""

from __future__ import annotations

from attributor import ir, portable
from attributor.attributes.control import liveness
from attributor.attributes.control.shape import block_order, index_in_block, returns_twice
from attributor.attributes.effects import operations
from attributor.engine import Query, attribute


@attribute(portable.Members())
def reached_blocks(q: Query, block: ir.Block) -> int:
    """The blocks of the same call that can be entered after this one."""
    order = block_order(q, block.function)
    reached = 0
    for successor in dict.fromkeys(block.successors):
        if liveness.is_edge_live(q, block, successor):
            reached |= 1 << order[successor] | q.get(reached_blocks, successor)
    return reached


def may_follow(q: Query, first: ir.Instruction, second: ir.Instruction) -> bool:
    """Whether `second` can run after `first` in the same call of their function."""
    if not liveness.is_reached(q, first) or not liveness.is_reached(q, second):
        return False
    if returns_twice(q, first.function):
        return True
    index = index_in_block(q, first.block)
    if first.block is second.block and index[first] < index[second]:
        return True
    number = block_order(q, first.function)[second.block]
    return bool(q.get(reached_blocks, first.block) >> number & 1)


def may_reach(q: Query, first: ir.Instruction, second: ir.Instruction) -> bool:
    """Whether `second` can run, in any function, between `first` and the end of that call."""
    if first.function is second.function and may_follow(q, first, second):
        return True
    return liveness.is_reached(q, second) and any(
        may_run_during(q, call, second.function)
        for call in first.function.instructions()
        if isinstance(call, ir.Call)
        if (liveness.is_reached(q, call) if call is first else may_follow(q, first, call))
    )


def may_run_during(q: Query, call: ir.Call, function: ir.Function) -> bool:
    """Whether a function can run at any depth below a call."""
    return portable.may_lead_to(q, operations.of_call(q, call), function)
