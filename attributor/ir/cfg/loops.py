"""Natural loops and how they nest."""

from __future__ import annotations

from collections.abc import Sequence

from attributor.ir.cfg.dominators import DominatorTree
from attributor.ir.model.function import Block, Function


class Loop:
    """A header, and the blocks that reach one of its latches without passing through it.

    A latch is a block that the header dominates and that branches back to it. The blocks of the
    loops in `children` belong to this one too.
    """

    __slots__ = ("_end", "_places", "_start", "_table", "children", "header", "latches", "parent")

    def __init__(self, header: Block, latches: Sequence[Block]) -> None:
        self.header = header
        self.latches = latches
        self.parent: Loop | None = None
        self.children: list[Loop] = []
        # All loops of a function are slices of one table: a set each is quadratic in a deep nest.
        self._table: list[Block] = []
        self._places: dict[Block, int] = {}
        self._start = self._end = 0

    def __contains__(self, block: Block) -> bool:
        return self._start <= self._places.get(block, -1) < self._end

    @property
    def blocks(self) -> Sequence[Block]:
        """The header, the rest of the loop's own blocks, then those of each inner loop."""
        return self._table[self._start : self._end]

    @property
    def exiting(self) -> Sequence[Block]:
        """The blocks of the loop that have a successor outside it."""
        return [block for block in self.blocks if not all(map(self.__contains__, block.successors))]

    def __repr__(self) -> str:
        return f"<Loop at {self.header!r}>"


class LoopInfo:
    """The natural loops of a function's reachable code, as it was when this was built.

    `loops` has every loop before the loops around it. `irreducible` says that some cycle has more
    than one way in, so that it is no natural loop and `loops` does not account for it.
    """

    def __init__(self, function: Function, dominators: DominatorTree | None = None) -> None:
        dominators = dominators or DominatorTree(function)
        order = dominators.reverse_postorder
        predecessors: dict[Block, list[Block]] = {block: [] for block in order}
        latches: dict[Block, list[Block]] = {}
        passed: set[Block] = set()
        self.irreducible = False
        for block in order:
            passed.add(block)
            for successor in dict.fromkeys(block.successors):
                predecessors[successor].append(block)
                if successor not in passed:
                    continue
                if dominators.dominates(successor, block):
                    latches.setdefault(successor, []).append(block)
                else:
                    self.irreducible = True

        # A header comes after the headers that dominate it, so this order has inner loops first.
        self.loops: Sequence[Loop] = [
            Loop(block, latches[block]) for block in reversed(order) if block in latches
        ]
        self._innermost: dict[Block, Loop] = {}
        enclosing: dict[Loop, Loop] = {}
        for loop in self.loops:
            self._claim_blocks(loop, predecessors, enclosing)
        self._lay_out(order)

    def loop_of(self, block: Block) -> Loop | None:
        """The innermost loop that contains `block`."""
        return self._innermost.get(block)

    def _claim_blocks(
        self, loop: Loop, predecessors: dict[Block, list[Block]], enclosing: dict[Loop, Loop]
    ) -> None:
        """Walk back from the latches to the header, crossing each inner loop in one step."""
        self._innermost[loop.header] = loop
        pending = list(loop.latches)
        while pending:
            block = pending.pop()
            owner = self._innermost.get(block)
            if owner is None:
                self._innermost[block] = loop
                pending += predecessors[block]
            elif (inner := _outermost(owner, enclosing)) is not loop:
                inner.parent = enclosing[inner] = loop
                pending += predecessors[inner.header]

    def _lay_out(self, order: Sequence[Block]) -> None:
        own_blocks: dict[Loop, list[Block]] = {loop: [] for loop in self.loops}
        for block in order:
            if loop := self._innermost.get(block):
                own_blocks[loop].append(block)
        for loop in reversed(self.loops):
            if loop.parent:
                loop.parent.children.append(loop)
        table: list[Block] = []
        places: dict[Block, int] = {}
        pending = [loop for loop in self.loops if not loop.parent]
        while pending:
            loop = pending.pop()
            loop._table, loop._places, loop._start = table, places, len(table)
            table += own_blocks[loop]
            loop._end = len(table)
            pending += reversed(loop.children)
        for loop in self.loops:
            if loop.children:
                loop._end = loop.children[-1]._end
        places.update((block, place) for place, block in enumerate(table))


def _outermost(loop: Loop, enclosing: dict[Loop, Loop]) -> Loop:
    """The largest loop found so far around `loop`; shortens the path for the next caller."""
    top = loop
    while top in enclosing:
        top = enclosing[top]
    while loop is not top:
        enclosing[loop], loop = top, enclosing[loop]
    return top
