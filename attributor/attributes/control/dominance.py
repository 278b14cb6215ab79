"""Where the definitions of a variable meet, and which of them a block sees.

This is the control-flow half of SSA construction (Cytron and others, 1991). Its cost for one
variable follows the number of its definitions, and not the size of the function.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence

from attributor import ir
from attributor.attributes.control.shape import block_order, dominators, may_repeat, predecessors
from attributor.engine import Input, Query


@Input
def _frontiers(q: Query, function: ir.Function) -> Mapping[ir.Block, Sequence[ir.Block]]:
    """Each block's dominance frontier, less what follows from that of its loop's header.

    The iterated frontier is the same, and a nest of n loops does not cost n squared.
    """
    tree, order = dominators(q, function), block_order(q, function)
    frontiers: dict[ir.Block, list[ir.Block]] = {}
    headers: dict[ir.Block, ir.Block] = {}
    for block in reversed(list(order)):
        sources = predecessors(q, function)[block]
        above = tree.immediate(block)
        for source in sources if len(sources) > 1 else ():
            is_latch = order[source] >= order[block] and tree.dominates(block, source)
            runner: ir.Block | None = source
            while runner is not above and runner is not None:
                following = headers.get(runner)
                if following is block:
                    break
                if following is None:
                    frontier = frontiers.setdefault(runner, [])
                    if frontier and frontier[-1] is block:
                        break
                    frontier.append(block)
                    following = tree.immediate(runner)
                if is_latch and runner is not block:
                    headers[runner] = block
                runner = following
    return frontiers


def merge_points(q: Query, defining: Sequence[ir.Block], last_read: int) -> dict[ir.Block, None]:
    """The blocks that need a phi for a variable with definitions in some reachable blocks.

    `last_read` is the place in `block_order` of the last block that reads the variable.
    """
    function = defining[0].function
    frontiers, order = _frontiers(q, function), block_order(q, function)
    merges: dict[ir.Block, None] = {}
    pending = list(defining)
    for block in pending:
        for merge in frontiers.get(block, ()):
            # A merge that leads to no read is often an exit, with an edge from every block.
            if merge not in merges and (order[merge] <= last_read or may_repeat(q, merge)):
                merges[merge] = None
                pending.append(merge)
    return merges


class NearestDominator:
    """Finds the nearest of some blocks that dominates another, by a binary search.

    The tree numbers its blocks so that those under one block are a run. The nearest member is thus
    the same for whole runs of numbers, and only their starts are kept.
    """

    def __init__(self, tree: ir.DominatorTree, members: Iterable[ir.Block]) -> None:
        self._tree = tree
        self._starts = [0]
        self._nearest: list[ir.Block | None] = [None]
        around: list[tuple[int, ir.Block]] = []
        for block in sorted(members, key=lambda each: tree.interval(each).start):
            numbers = tree.interval(block)
            self._leave(around, numbers.start)
            around.append((numbers.stop, block))
            self._starts.append(numbers.start)
            self._nearest.append(block)
        self._leave(around, around[0][0] if around else 0)

    def _leave(self, around: list[tuple[int, ir.Block]], number: int) -> None:
        while around and around[-1][0] <= number:
            self._starts.append(around.pop()[0])
            self._nearest.append(around[-1][1] if around else None)

    def of(self, block: ir.Block | None) -> ir.Block | None:
        """The nearest member that dominates a block, which may be the block itself."""
        if block is None:
            return None
        return self._nearest[bisect_right(self._starts, self._tree.interval(block).start) - 1]

    def of_each(self, numbers: Sequence[int]) -> Iterator[ir.Block | None]:
        """`of` for the blocks with some sorted numbers, once for each run that they lie in."""
        index = 0
        while index < len(numbers):
            following = bisect_right(self._starts, numbers[index])
            yield self._nearest[following - 1]
            if following == len(self._starts):
                return
            index = bisect_left(numbers, self._starts[following], index)
