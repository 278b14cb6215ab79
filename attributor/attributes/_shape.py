"""Summaries of a function's control flow that hold whatever turns out to be dead."""

from __future__ import annotations

from collections.abc import Mapping

from attributor.attributes._program import body, intrinsic
from attributor.engine import Input, Query
from attributor.ir import Block, Call, Cast, DominatorTree, Function, Instruction, LoopInfo, Value


@Input
def dominators(q: Query, function: Function) -> DominatorTree:
    """The dominator tree of the function as it stands, dead code included."""
    body(q, function)
    return DominatorTree(function)


@Input
def loops(q: Query, function: Function) -> LoopInfo:
    """The natural loops of the function as it stands, dead code included."""
    body(q, function)
    return LoopInfo(function, dominators(q, function))


@Input
def block_order(q: Query, function: Function) -> Mapping[Block, int]:
    """The reachable blocks in reverse postorder. Every cycle has an edge that goes back in it."""
    blocks = body(q, function)
    order = blocks if len(blocks) == 1 else dominators(q, function).reverse_postorder
    return {block: number for number, block in enumerate(order)}


@Input
def back_edges(q: Query, function: Function) -> list[tuple[Block, Block]]:
    order = block_order(q, function)
    return [(b, to) for b, number in order.items() for to in b.successors if order[to] <= number]


@Input
def index_in_block(q: Query, block: Block) -> Mapping[Instruction, int]:
    body(q, block.function)
    return {instruction: index for index, instruction in enumerate(block.instructions)}


@Input
def returns_twice(q: Query, function: Function) -> bool:
    """Whether a call such as `setjmp` gives the function edges that its blocks do not show."""
    return any(
        call.has("returns_twice")
        or (isinstance(callee := call.callee, Function) and callee.has("returns_twice"))
        or callee.name == "llvm.eh.sjlj.setjmp"
        for block in body(q, function)
        for call in block.instructions
        if isinstance(call, Call)
    )


def may_repeat(q: Query, block: Block) -> bool:
    """Whether a block may run twice in one call of its function."""
    function = block.function
    if returns_twice(q, function):
        return True
    if block is function.entry or not back_edges(q, function):
        return False
    found = loops(q, function)
    return found.irreducible or found.loop_of(block) is not None


def precedes(q: Query, first: Instruction, second: Instruction) -> bool:
    """Whether `first` has run on every path to `second`."""
    if first.block is second.block:
        index = index_in_block(q, first.block)
        return index[first] < index[second]
    return dominators(q, first.function).dominates(first.block, second.block)


def is_tail_result(value: Value) -> bool:
    """Whether a value is a call, or its cast, that a `ret` must follow and return as it is."""
    call = value.value if isinstance(value, Cast) else value
    if not isinstance(call, Call):
        return False
    return call.tail == "musttail" or intrinsic(call).startswith("experimental.deoptimize")


@Input
def only_predecessor(q: Query, block: Block) -> Block | None:
    """The source of the one edge into a block."""
    body(q, block.function)
    sources = block.predecessors
    return sources[0] if len(sources) == 1 else None
