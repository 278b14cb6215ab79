"""The schedule: which waiting node runs next. Any order gives the same result."""

from __future__ import annotations

from bisect import bisect_left, insort
from heapq import heappop, heappush
from typing import TypeVar

from attributor.engine.node import Node

T = TypeVar("T")

_SHUFFLED_LEVELS = 16


class Worklist:
    """The nodes that wait for a run. The deepest goes first, unless it has run more than others.

    So dependences run before their readers, and a reader of many nodes does not run once for each.
    A change that travels against this order moves only one step a sweep. Among nodes that have
    run very often, every second level is therefore swept the other way.
    """

    def __init__(self, stack: list[Node]) -> None:
        self._stack = stack
        # A level is a heap of negated indices into the stack, or if reversed a sorted list.
        self._levels: list[tuple[list[int], bool]] = []

    def push(self, node: Node) -> None:
        """Add a node that is not queued."""
        node.queued = True
        level = self._level(node)
        while len(self._levels) <= level:
            self._levels.append(([], len(self._levels) > 2 and len(self._levels) % 2 == 1))
        waiting, is_reversed = self._levels[level]
        if is_reversed:
            insort(waiting, node.index)
        else:
            heappush(waiting, -node.index)

    def pop(self, start: int) -> Node | None:
        """Take the next node among those whose index is at least `start`, if there is one."""
        for waiting, is_reversed in self._levels:
            if not waiting or (waiting[-1] if is_reversed else -waiting[0]) < start:
                continue
            index = waiting.pop(bisect_left(waiting, start)) if is_reversed else -heappop(waiting)
            node = self._stack[index]
            node.queued = False
            return node
        return None

    def clear(self) -> None:
        self._levels.clear()

    def defers(self) -> bool:
        """Whether a new node waits its turn instead of running before its first reader goes on."""
        return False

    def order_seeds(self, seeds: list[T]) -> list[T]:
        return seeds

    def _level(self, node: Node) -> int:
        """A node runs only when none of a lower level waits."""
        return (node.runs >> 1).bit_length()


class Shuffled(Worklist):
    """Draws every choice from a seed, to test that the result does not depend on any."""

    def __init__(self, stack: list[Node], seed: int) -> None:
        from random import Random

        super().__init__(stack)
        self._random = Random(seed)
        self._deferral = self._random.choice([0.1, 0.5, 0.9])

    def defers(self) -> bool:
        return self._random.random() < self._deferral

    def order_seeds(self, seeds: list[T]) -> list[T]:
        return self._random.sample(seeds, len(seeds))

    def _level(self, node: Node) -> int:
        return self._random.randrange(_SHUFFLED_LEVELS)
