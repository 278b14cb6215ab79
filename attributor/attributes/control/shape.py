"""Summaries of a function's control flow that hold whatever turns out to be dead."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence

from attributor import ir
from attributor.attributes.framework.inputs import body
from attributor.engine import Input, Query


@Input
def dominators(q: Query, function: ir.Function) -> ir.DominatorTree:
    """The dominator tree of the function as it stands, dead code included."""
    body(q, function)
    return ir.DominatorTree(function)


@Input
def loops(q: Query, function: ir.Function) -> ir.LoopInfo:
    """The natural loops of the function as it stands, dead code included."""
    body(q, function)
    return ir.LoopInfo(function, dominators(q, function))


@Input
def block_order(q: Query, function: ir.Function) -> Mapping[ir.Block, int]:
    """The reachable blocks in reverse postorder. Every cycle has an edge that goes back in it."""
    blocks = body(q, function)
    order = blocks if len(blocks) == 1 else dominators(q, function).reverse_postorder
    return {block: number for number, block in enumerate(order)}


@Input
def predecessors(q: Query, function: ir.Function) -> Mapping[ir.Block, Sequence[ir.Block]]:
    """For each reachable block the reachable ones that lead to it, once for each edge."""
    sources: dict[ir.Block, list[ir.Block]] = {block: [] for block in block_order(q, function)}
    for block in sources:
        for successor in block.successors:
            sources[successor].append(block)
    return sources


@Input
def back_edges(q: Query, function: ir.Function) -> list[tuple[ir.Block, ir.Block]]:
    """The edges that go back in `block_order`."""
    order = block_order(q, function)
    sources = predecessors(q, function).items()
    return [(source, to) for to, each in sources for source in each if order[to] <= order[source]]


@Input
def index_in_block(q: Query, block: ir.Block) -> Mapping[ir.Instruction, int]:
    body(q, block.function)
    return {instruction: index for index, instruction in enumerate(block.instructions)}


@Input
def returns_twice(q: Query, function: ir.Function) -> bool:
    """Whether a call such as `setjmp` gives the function edges that its blocks do not show."""
    return any(
        call_returns_twice(call)
        for block in body(q, function)
        for call in block.instructions
        if isinstance(call, ir.Call)
    )


def call_returns_twice(call: ir.Call) -> bool:
    return (
        call.has("returns_twice")
        or (isinstance(callee := call.callee, ir.Function) and callee.has("returns_twice"))
        or callee.name == "llvm.eh.sjlj.setjmp"
    )


@Input
def _in_cycles(q: Query, function: ir.Function) -> Container[ir.Block]:
    """The blocks of loops; or, if some cycle is no natural loop, all but the entry."""
    found = loops(q, function) if back_edges(q, function) else None
    blocks = list(block_order(q, function))[1:]
    return {each for each in blocks if found and (found.irreducible or found.loop_of(each))}


def may_repeat(q: Query, block: ir.Block) -> bool:
    """Whether a block may run twice in one call of its function."""
    return returns_twice(q, block.function) or block in _in_cycles(q, block.function)


def precedes(q: Query, first: ir.Instruction, second: ir.Instruction) -> bool:
    """Whether `first` has run on every path to `second`."""
    if first.block is second.block:
        index = index_in_block(q, first.block)
        return index.get(first, -1) < index.get(second, -1)  # the phi of a slot is in no list
    return dominators(q, first.function).dominates(first.block, second.block)
