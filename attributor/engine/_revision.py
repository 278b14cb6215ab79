"""Solving again just what an edit reaches.

Outdated groups are taken in the order of their ranks. A group is *retired*, which takes its nodes
out of the solver, and those that someone still wants are solved anew, from the best value, so a
fact can improve as well as fall. Only a value that came out different outdates its readers.

New code may read a node of a higher rank than any that has been dealt with. If nothing outdated
lies below that node it is used as it is; otherwise it is retired too. That is how a cycle that
the edit has closed comes to be solved as one.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable
from heapq import heappop, heappush
from itertools import count
from typing import Any, NamedTuple

from attributor.engine._attribute import Attribute, Input
from attributor.engine._follower import Change
from attributor.engine._ledger import Entry, Group, Item, Ledger, groups_in
from attributor.engine._node import InputNode, Node
from attributor.engine._query import GaveUp
from attributor.engine._solver import Solver


class _Retired(NamedTuple):
    entry: Entry
    rank: int
    value: Any
    is_altered: bool  # whether readers may see a difference even through an equal value


class Revision:
    """One update. `edited` are places that changed, and `removed` positions that are no more."""

    def __init__(
        self, solver: Solver, ledger: Ledger, edited: set[Hashable], removed: Collection[Hashable]
    ) -> None:
        self._solver, self._ledger = solver, ledger
        self._edited, self._removed = edited, removed
        self._queue: list[tuple[int, int, Group]] = []
        self._tickets = count()
        self._frontier = -1  # all that is outdated has at least this rank
        self._is_sound: dict[Group, bool] = {}
        self._retired: dict[tuple[object, Hashable], _Retired] = {}
        self._waiting: list[_Retired] = []
        self._changes: list[Change] = []

    def _outdate(self, group: Group | None) -> None:
        if group and not group.is_outdated:
            group.is_outdated = True
            heappush(self._queue, (group.rank, next(self._tickets), group))

    def run(self, outdated: Iterable[Group | None]) -> list[Change]:
        for each in outdated:
            self._outdate(each)
        self._solver.revision = self
        try:
            while self._queue:
                rank, _, group = heappop(self._queue)
                if group.entries[0].group is not group:
                    continue
                if rank < group.rank:
                    heappush(self._queue, (group.rank, next(self._tickets), group))
                    continue
                self._frontier = rank
                self._retire(group)
                while self._waiting:
                    self._solve_if_wanted(self._waiting.pop())
                self._compare()
        except BaseException as interruption:
            self._solver.failure = interruption  # half an update answers nothing rightly
            raise
        finally:
            self._solver.revision = None
        return self._changes

    def admits(self, item: Item) -> bool:
        """Whether a node or an input is up to date. If not, it is taken out of the solver."""
        entry = self._ledger.entries.get(item)
        if entry is None or entry.group is None or self._rests_on_nothing_outdated(entry.group):
            return True
        self._retire(entry.group)
        return False

    def former(self, kind: Attribute[Any, Any] | Input[Any, Any], position: Hashable) -> Any:
        """The retired node or input, which is used again because readers still point to it."""
        retired = self._retired.get((kind, position))
        return retired and retired.entry.item

    def _rests_on_nothing_outdated(self, first: Group) -> bool:
        verdicts = self._is_sound
        if first.is_outdated or first.rank <= self._frontier:
            return not first.is_outdated
        if first in verdicts:
            return verdicts[first]
        path = [(first, iter(first.sources))]
        while path:
            source = next(path[-1][1], None)
            if source is None:
                verdicts[path.pop()[0]] = True
                continue
            group = source.group
            if group and not group.is_outdated:
                if group.rank <= self._frontier or verdicts.get(group):
                    continue
                if group not in verdicts:
                    path.append((group, iter(group.sources)))
                    continue
            verdicts.update((reader, False) for reader, _ in path)
            return False
        return True

    def _retire(self, group: Group) -> None:
        solver, edited = self._solver, self._edited
        self._ledger.unlink(group)
        for entry in group.entries:
            item = entry.item
            is_altered = not edited.isdisjoint(entry.mentions)
            key: tuple[object, Hashable]
            if isinstance(item, Node):
                key, value = (item.attribute, item.position), item.assumed
                del solver.nodes[item.attribute][item.position]
            else:
                key, value = (item.input, item.key), item.value
                # An input may hand out the very object that was edited.
                is_altered |= item.failure is not None or not edited.isdisjoint(entry.places)
                del solver.inputs[item.input][item.key]
            self._retired[key] = _Retired(entry, group.rank, value, is_altered)
            self._waiting.append(self._retired[key])

    def _solve_if_wanted(self, old: _Retired) -> None:
        solver, item = self._solver, old.entry.item
        if item not in solver.asked:
            if old.is_altered or all(reader.is_outdated for reader in old.entry.readers):
                return  # no reader would be spared by an equal value
        position = item.position if isinstance(item, Node) else item.key
        if position in self._removed or self._ledger.follower.is_gone(position):
            return
        try:
            if isinstance(item, Node):
                solver.solve(item.attribute, position)
            else:
                item.input(solver.query(None), position)
        except (GaveUp, Exception):
            # The position may have lost its meaning. If it is read again, so is the error raised.
            solver.start_afresh()

    def _compare(self) -> None:
        """Enter what was solved, and outdate the readers of what changed or was dropped."""
        ledger, retired, solver = self._ledger, self._retired, self._solver
        for items in groups_in(solver.take_settled()):
            least_rank = 0
            for item in items:
                if old := retired.pop(_key(item), None):
                    least_rank = max(least_rank, old.rank)
                    self._compare_one(old)
            group = ledger.link(items, 1, least_rank)
            ledger.keep_below_readers(group)
            self._is_sound[group] = True
        for old in retired.values():
            self._outdate_readers(old.entry)
            del ledger.entries[old.entry.item]
            solver.asked.discard(old.entry.item)
        retired.clear()

    def _compare_one(self, old: _Retired) -> None:
        item = old.entry.item
        if isinstance(item, InputNode):
            differs = old.is_altered or item.failure is not None or item.value != old.value
        elif differs := item.assumed != old.value:
            if item in self._solver.asked:
                self._changes.append(Change(item.attribute, item.position, old.value, item.assumed))
        if differs or old.is_altered:
            self._outdate_readers(old.entry)

    def _outdate_readers(self, entry: Entry) -> None:
        for reader in entry.readers:
            self._outdate(reader)


def _key(item: Item) -> tuple[object, Hashable]:
    return (item.attribute, item.position) if isinstance(item, Node) else (item.input, item.key)
