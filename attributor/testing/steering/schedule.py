"""Sharing the turns among the families of small cases, by how the rule responds to each."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable

import attrs

from ..small.writer import Family
from .response import Response

_WITHOUT_A_CLAIM = 0.08  # a rule that claims nothing cannot be wrong
_FOR_A_BRANCH = 0.1
_MOST_FOR_BRANCHES = 2
_PATIENCE = 4
_WORK_OF_A_TURN = 1000  # a case that takes more counts as several turns


@attrs.define(eq=False)
class Progress:
    """What a family has shown so far. `last_news` is the last turn that showed more."""

    family: Family
    turns: int = 0
    last_news: int = 0
    spent: float = 0
    hits: set[int] = attrs.Factory(set)
    situations: set[int] = attrs.Factory(set)


class Schedule:
    """Each family has one turn, first those that the rule's code names. Those have a full weight.

    Then a family has turns in proportion to its weight. That is low while the rule claims nothing
    there, and rises with each branch of the rule that few other families take. A family ends when
    it has shown nothing new for a while.
    """

    def __init__(self, families: Iterable[Family], words: Collection[str]) -> None:
        def unnamed(family: Family) -> float:
            return sum(each not in words for each in family.words) / len(family.words)

        self._all = [
            Progress(each if unnamed(each) else attrs.evolve(each, weight=max(each.weight, 1)))
            for each in sorted(families, key=unnamed)
        ]
        self._takers: Counter[int] = Counter()

    def picks(self, count: int) -> list[tuple[Progress, int]]:
        """Up to `count` families that are due, each with the number of its turn."""
        weights = {each: self._weight(each) for each in self._all if self._goes_on(each)}
        due = sorted(weights, key=lambda each: each.spent / weights[each])[:count]
        for each in due:
            each.turns += 1
        return [(each, each.turns - 1) for each in due]

    def learn(self, progress: Progress, response: Response) -> None:
        new_hits = response.hits - progress.hits
        if new_hits or not response.situations <= progress.situations:
            progress.last_news = progress.turns
        progress.spent += max(1, response.work / _WORK_OF_A_TURN)
        self._takers.update(new_hits)
        progress.hits |= new_hits
        progress.situations |= response.situations

    def _goes_on(self, progress: Progress) -> bool:
        patience = _PATIENCE * progress.family.weight + progress.last_news
        return progress.turns - progress.last_news < patience

    def _weight(self, progress: Progress) -> float:
        share = sum(1 / self._takers[each] for each in sorted(progress.hits))
        weight = progress.family.weight * (1 if progress.situations else _WITHOUT_A_CLAIM)
        return weight + min(share * _FOR_A_BRANCH, _MOST_FOR_BRANCHES)
