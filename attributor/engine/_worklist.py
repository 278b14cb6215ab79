"""Schedules: which waiting node runs next. A node is its index on the solver's stack."""

from __future__ import annotations

from bisect import bisect_left, insort
from heapq import heappop, heappush
from typing import Protocol, TypeVar

T = TypeVar("T")


class Worklist(Protocol):
    def push(self, index: int, runs: int) -> None: ...

    def pop(self, floor: int) -> int:
        """Take a waiting index of at least `floor`, or give -1."""

    def defers(self) -> bool:
        """Whether a new node waits its turn instead of running before its first reader goes on."""

    def ordered(self, seeds: list[T]) -> list[T]: ...


class DeepestFirst:
    """Dependences before their readers, but a node that has run often waits for the others.

    That keeps a reader of many nodes from running once for each of them. News that travels
    against the order moves one step a sweep, so among nodes that have run very often, every second
    level is swept the other way.
    """

    def __init__(self) -> None:
        # Heaps of negated indices, or on a reversed level a sorted list of indices.
        self._levels: list[list[int]] = [[]]

    def push(self, index: int, runs: int) -> None:
        level = (runs >> 1).bit_length()
        while level >= len(self._levels):
            self._levels.append([])
        if level > 2 and level & 1:
            insort(self._levels[level], index)
        else:
            heappush(self._levels[level], -index)

    def pop(self, floor: int) -> int:
        level = 0
        for waiting in self._levels:
            if waiting:
                if not (level > 2 and level & 1):
                    if -waiting[0] >= floor:
                        return -heappop(waiting)
                elif waiting[-1] >= floor:
                    return waiting.pop(bisect_left(waiting, floor))
            level += 1  # noqa: SIM113, as this loop is hot
        return -1

    def defers(self) -> bool:
        return False

    def ordered(self, seeds: list[T]) -> list[T]:
        return seeds


class Shuffled:
    """Every choice is drawn from a seed, to test that the result does not depend on any."""

    def __init__(self, seed: int) -> None:
        from random import Random

        self._random = Random(seed)
        self._deferral = self._random.choice([0.1, 0.5, 0.9])
        self._waiting: list[int] = []

    def push(self, index: int, runs: int) -> None:
        insort(self._waiting, index)

    def pop(self, floor: int) -> int:
        first, end = bisect_left(self._waiting, floor), len(self._waiting)
        return self._waiting.pop(self._random.randrange(first, end)) if first < end else -1

    def defers(self) -> bool:
        return self._random.random() < self._deferral

    def ordered(self, seeds: list[T]) -> list[T]:
        return self._random.sample(seeds, len(seeds))
