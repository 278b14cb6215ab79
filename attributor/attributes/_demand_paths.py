"""What the uses of a value demand on every path from a place, before execution can stop."""

from __future__ import annotations

from bisect import bisect_left
from heapq import heappop, heappush

from attributor.attributes import _demands, _termination
from attributor.attributes._shape import block_order, dominators, index_in_block
from attributor.engine import Input, Query
from attributor.ir import (
    Argument,
    Block,
    Branch,
    Call,
    Instruction,
    MemoryAccess,
    Phi,
    Unreachable,
)

_MAX_BLOCKS = 48
_MAX_BLOCKS_OF_ARGUMENT = 2048  # a function has few of these
_MAX_CALLS = 64


def from_definition(q: Query, value: Argument | Instruction) -> int:
    if isinstance(value, Argument):
        start = value.function.entry.instructions[0]
        return _Paths(q, value).from_(start, _MAX_BLOCKS_OF_ARGUMENT)
    return 0 if value.next is None else from_place(q, value, value.next)


def from_place(q: Query, value: Argument | Instruction, start: Instruction) -> int:
    return _Paths(q, value).from_(start, _MAX_BLOCKS)


@Input
def _obstacles(q: Query, block: Block) -> list[tuple[int, Instruction | None]]:
    """The instructions after which execution may not go on, and last the end of the block."""
    index = index_in_block(q, block)
    found: list[tuple[int, Instruction | None]] = [
        (place, each)
        for each, place in index.items()
        if isinstance(each, Call)
        or (isinstance(each, MemoryAccess) and _termination.may_trap(each))
        or (each.is_terminator and each.unwinds_to_caller)
    ]
    return [*found, (len(index), None)]


class _Paths:
    """A forward pass over a bounded region. Each place where a path may end limits the result."""

    def __init__(self, q: Query, value: Argument | Instruction) -> None:
        self.q = q
        self.value = value
        self.uses = _demands.demanders_of(q, value).by_block
        self.order = block_order(q, value.function)
        self.last = max([self.order.get(block, -1) for block in self.uses], default=-1)
        self.result = _demands.EVERYTHING
        self.seen = 0  # all that any path demands
        self.calls_left = _MAX_CALLS

    def from_(self, start: Instruction, max_blocks: int) -> int:
        first, order = start.block, self.order
        if first not in order:
            return 0
        waiting = [(order[first], first)]
        states = {first: 0}
        while waiting and self.result:
            number, block = heappop(waiting)
            begin = index_in_block(self.q, block)[start] if block is first else 0
            state = self.through(block, begin, states[block])
            if state is None:
                continue
            tests_null = self.tests_null(block)
            for target in block.successors:
                leaving = state | self.on_edge(block, target) if tests_null else state
                if order[target] <= number:
                    if target is first or target not in states or not self.ends(block, target):
                        self.result &= leaving
                elif target in states:
                    states[target] &= leaving
                elif len(states) < max_blocks:
                    states[target] = leaving
                    heappush(waiting, (order[target], target))
                else:
                    self.result &= leaving
                if not self.result:
                    return 0
        return self.result & self.seen

    def through(self, block: Block, begin: int, state: int) -> int | None:
        """The demands at the end of a block, or None if the paths end in it."""
        q = self.q
        uses = [each for each in reversed(self.uses.get(block, ())) if each.place >= begin]
        obstacles = _obstacles(q, block)
        for number in range(bisect_left(obstacles, (begin,)), len(obstacles)):
            place, obstacle = obstacles[number]
            while uses and uses[-1].place <= place:
                state |= _demands.demand_by(q, self.value, uses.pop())
            self.seen |= state
            if obstacle is None:
                break
            if not uses and self.is_finished(block, state):
                return None
            self.calls_left -= 1
            q.at = obstacle
            if self.calls_left < 0 or not _termination.passes_control_on(q, obstacle):
                self.result &= state
                if not self.result:
                    return None
        if not block.successors and not isinstance(block.terminator, Unreachable):
            self.result &= state
        return None if self.is_finished(block, state) and not self.tests_null(block) else state

    def is_finished(self, block: Block, state: int) -> bool:
        """Whether no use lies in a later block, and a path has met all that any path demands."""
        return self.order[block] >= self.last and not self.seen & ~state

    def tests_null(self, block: Block) -> bool:
        uses = self.uses.get(block)
        if uses is None:
            return False
        return uses[-1].use.operand < 0 and uses[-1].use.user is block.terminator

    def on_edge(self, block: Block, target: Block) -> int:
        branch = block.terminator
        if isinstance(branch, Branch) and branch.condition is not None:
            test = _demands.null_test(branch.condition, self.value)
            if test is not None and target is not branch.successors[test]:
                self.seen |= _demands.NONNULL
                return _demands.NONNULL
        return 0

    def ends(self, latch: Block, header: Block) -> bool:
        """Whether a loop is sure to be left, so that another turn only adds demands."""
        function = header.function
        if isinstance(self.value, Phi) and self.value.block is header:
            return False
        return dominators(self.q, function).dominates(header, latch) and self.q.get(
            _termination.willreturn, function
        )
