"""Which functions a call can lead to, and which instructions can follow another."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from attributor.attributes import _calls, _liveness, _operations
from attributor.attributes._program import stated
from attributor.attributes._shape import block_order, index_in_block, returns_twice
from attributor.engine import Input, Query, attribute
from attributor.ir import Block, Call, Function, InlineAsm, Instruction, Module
from attributor.portable import _rules

_MEMBERS = _rules.Members()


@Input
def _function_numbers(q: Query, module: Module) -> Mapping[Function, int]:
    return {function: number for number, function in enumerate(q.program.definitions)}


@Input
def _number(q: Query, function: Function) -> int | None:
    """Stands between the rules and the whole module, so that a new function outdates none."""
    return _function_numbers(q, function.module).get(function)


def stays_outside(q: Query, call: Call) -> bool:
    """Whether a call is of code that is not in the module, and cannot come back into it."""
    callee = call.callee
    if isinstance(callee, InlineAsm):
        # Assembly that states no effects cannot call; a call would have to clobber memory.
        return call.has("nocallback") or not (callee.side_effects or "memory" in callee.constraints)
    return call.has("nocallback") and isinstance(callee, Function) and callee.is_declaration


@attribute(_MEMBERS)
def reached_functions(q: Query, function: Function) -> int:
    """The functions with a body that can run while a call of this one does."""
    if function.is_declaration and "nocallback" in stated(q, function):
        return 0
    return _rules.reach(q, reached_functions, _number, _operations.live_operations(q, function))


def may_call(q: Query, caller: Function, callee: Function) -> bool:
    """Whether `callee`, which has a body, can run at any depth below a call of `caller`."""
    return _rules.is_among(q, _number, callee, q.get(reached_functions, caller))


@attribute(_MEMBERS)
def reached_blocks(q: Query, block: Block) -> int:
    """The blocks of the same call that can be entered after this one."""
    order = block_order(q, block.function)
    reached = 0
    for successor in dict.fromkeys(block.successors):
        if _liveness.is_edge_live(q, block, successor):
            reached |= 1 << order[successor] | q.get(reached_blocks, successor)
    return reached


def may_follow(q: Query, first: Instruction, second: Instruction) -> bool:
    """Whether `second` can run after `first` in the same call of their function."""
    if not _liveness.is_reached(q, first) or not _liveness.is_reached(q, second):
        return False
    if returns_twice(q, first.function):
        return True
    index = index_in_block(q, first.block)
    if first.block is second.block and index[first] < index[second]:
        return True
    number = block_order(q, first.function)[second.block]
    return bool(q.get(reached_blocks, first.block) >> number & 1)


def may_reach(q: Query, first: Instruction, second: Instruction) -> bool:
    """Whether `second` can run, in any function, between `first` and the end of that call."""
    if first.function is second.function and may_follow(q, first, second):
        return True
    return _liveness.is_reached(q, second) and any(
        call_may_reach(q, call, second.function) for call in _calls_from(q, first)
    )


def _calls_from(q: Query, first: Instruction) -> Iterator[Call]:
    for call in first.function.instructions():
        if isinstance(call, Call) and (
            _liveness.is_reached(q, call) if call is first else may_follow(q, first, call)
        ):
            yield call


def call_may_reach(q: Query, call: Call, function: Function) -> bool:
    if stays_outside(q, call):
        return False
    edges = _calls.known_edges(q, call)
    return edges is None or any(
        edge.callee is function or may_call(q, edge.callee, function) for edge in edges
    )
