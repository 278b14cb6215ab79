"""Dominator and post-dominator trees, by the algorithm of Lengauer and Tarjan.

The graph algorithms work on numbered nodes, and keep their own stacks so that no shape of function
can overflow Python's.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from attributor.ir.model.function import Block, Function
from attributor.ir.model.instruction import Instruction

_Graph = Sequence[Sequence[int]]


class _Tree:
    """What the two trees share. Each describes the function as it was when the tree was built."""

    _direction = 1  # of dominance among the instructions of a block

    def __init__(self, nodes: Sequence[Block | None], immediate: Sequence[int]) -> None:
        """`nodes` has the root first and each parent before its children. None is the exit."""
        start, end = _subtree_intervals(immediate)
        self._start = dict(zip(nodes, start, strict=True))
        self._end = dict(zip(nodes, end, strict=True))
        self._immediate = {nodes[node]: nodes[immediate[node]] for node in range(1, len(nodes))}
        self._children: dict[Block | None, list[Block]] | None = None
        self._positions: dict[Instruction, int] = {}

    def is_reachable(self, block: Block) -> bool:
        """Whether a path leads from the function's entry to `block`. No other is in the tree."""
        return block in self._start

    def immediate(self, block: Block) -> Block | None:
        """The parent of `block` in the tree. None for a root, and for an unreachable block."""
        return self._immediate.get(block)

    def interval(self, block: Block) -> range:
        """Numbers for a reachable block and, after it, for all the blocks that it dominates."""
        return range(self._start[block], self._end[block])

    def children(self, block: Block | None) -> Sequence[Block]:
        """The blocks whose parent is `block`."""
        if self._children is None:
            self._children = {}
            for child, parent in self._immediate.items():
                assert child is not None
                self._children.setdefault(parent, []).append(child)
        return self._children.get(block, ())

    def dominates(self, a: Block | Instruction, b: Block | Instruction) -> bool:
        """Whether `a` is on every path between `b` and the tree's root, in constant time.

        Everything dominates itself, and any unreachable code. Beside an instruction, a block
        stands for its first instruction.
        """
        block_a = a if isinstance(a, Block) else a.block
        block_b = b if isinstance(b, Block) else b.block
        start_b = self._start.get(block_b)
        if start_b is None:
            return True
        if block_a is block_b:
            return (self._position(b) - self._position(a)) * self._direction >= 0
        start_a = self._start.get(block_a)
        return start_a is not None and start_a <= start_b < self._end[block_a]

    def _position(self, point: Block | Instruction) -> int:
        if isinstance(point, Block):
            return 0
        if point not in self._positions:
            for position, instruction in enumerate(point.block.instructions):
                self._positions[instruction] = position
        return self._positions[point]


class DominatorTree(_Tree):
    """`a` dominates `b` if every path from the entry to `b` passes through `a`.

    `reverse_postorder` lists the reachable blocks, each before its successors but for back edges.
    """

    def __init__(self, function: Function) -> None:
        blocks, successors = _numbered(function)
        preorder, parents, postorder = _depth_first(successors, [0] if blocks else [])
        immediate = _immediate_dominators(successors, preorder, parents)
        super().__init__([blocks[node] for node in preorder], immediate)
        self.reverse_postorder: Sequence[Block] = [blocks[node] for node in reversed(postorder)]


class PostDominatorTree(_Tree):
    """`a` post-dominates `b` if every path from `b` to an exit passes through `a`.

    The root is a virtual exit, written None. Each block without successors leads to it, and so
    does one block of each cycle that cannot be left. This is about edges only: a loop may spin and
    a call may never return, so `a` need not run just because `b` did.
    """

    _direction = -1

    def __init__(self, function: Function) -> None:
        blocks, successors = _numbered(function)
        reachable = sorted(_depth_first(successors, [0] if blocks else [])[0])
        backwards: list[list[int]] = [[] for _ in blocks]
        for node in reachable:
            for successor in successors[node]:
                backwards[successor].append(node)
        exits = [node for node in reachable if not successors[node]]
        # Taken in this order, the first node not yet covered always lies in a cycle that cannot
        # be left, as in Kosaraju's algorithm. A search from the last block favours latches.
        by_finish = _depth_first(backwards, reversed(reachable))[2]
        covered, parents, _ = _depth_first(backwards, [*exits, *reversed(by_finish)])
        backwards.append([node for node, up in zip(covered, parents, strict=True) if up < 0])
        preorder, parents, _ = _depth_first(backwards, [len(blocks)])
        nodes = [*blocks, None]
        immediate = _immediate_dominators(backwards, preorder, parents)
        super().__init__([nodes[node] for node in preorder], immediate)


def _subtree_intervals(parents: Sequence[int]) -> tuple[list[int], list[int]]:
    """Number a tree so that each node's subtree takes the numbers from its start up to its end.

    Node 0 is the root, and every other node comes after its parent.
    """
    count = len(parents)
    size = [1] * count
    for node in range(count - 1, 0, -1):
        size[parents[node]] += size[node]
    start = [0] * count
    end = [1] * count  # grows as the node's children are placed
    for node in range(1, count):
        parent = parents[node]
        start[node] = first = end[parent]
        end[node] = first + 1
        end[parent] = first + size[node]
    return start, end


def _numbered(function: Function) -> tuple[Sequence[Block], tuple[tuple[int, ...], ...]]:
    blocks = function.blocks
    number = {block: node for node, block in enumerate(blocks)}.__getitem__
    return blocks, tuple([tuple(map(number, block.successors)) for block in blocks])


def _depth_first(graph: _Graph, roots: Iterable[int]) -> tuple[list[int], list[int], list[int]]:
    """The nodes in preorder, each one's parent as a place in that order or -1, and postorder."""
    seen = [False] * len(graph)
    preorder: list[int] = []
    parents: list[int] = []
    postorder: list[int] = []
    stack = [(-1, iter(roots))]
    while stack:
        place, pending = stack[-1]
        for node in pending:
            if not seen[node]:
                seen[node] = True
                stack.append((len(preorder), iter(graph[node])))
                preorder.append(node)
                parents.append(place)
                break
        else:
            stack.pop()
            if place >= 0:
                postorder.append(preorder[place])
    return preorder, parents, postorder


def _immediate_dominators(graph: _Graph, preorder: list[int], parents: list[int]) -> list[int]:
    """Each node's immediate dominator. Here a node is its place in `preorder`."""
    count = len(preorder)
    place_of = [0] * len(graph)
    for place, node in enumerate(preorder):
        place_of[node] = place
    predecessors: list[list[int]] = [[] for _ in preorder]
    for place, node in enumerate(preorder):
        for successor in graph[node]:
            predecessors[place_of[successor]].append(place)

    semidominator = list(range(count))
    least = list(range(count))
    ancestor = parents.copy()
    immediate = [0] * count
    waiting: dict[int, list[int]] = {}

    def least_above(node: int, unlinked: int) -> int:
        """Of `node` and its ancestors beyond `unlinked`, the one with the least semidominator."""
        path = []
        while ancestor[node] > unlinked:
            path.append(node)
            node = ancestor[node]
        for below in reversed(path):
            if semidominator[least[node]] < semidominator[least[below]]:
                least[below] = least[node]
            ancestor[below] = ancestor[node]
            node = below
        return least[node]

    for node in range(count - 1, -1, -1):
        for below in waiting.pop(node, ()):
            other = least_above(below, node)
            immediate[below] = node if semidominator[other] == node else other
        if node == 0:
            break
        best = parents[node]
        for source in predecessors[node]:
            candidate = source if source <= node else semidominator[least_above(source, node)]
            if candidate < best:
                best = candidate
        semidominator[node] = best
        if best == parents[node]:
            immediate[node] = best
        else:
            waiting.setdefault(best, []).append(node)
    for node in range(1, count):
        if immediate[node] != semidominator[node]:
            immediate[node] = immediate[immediate[node]]
    return immediate
