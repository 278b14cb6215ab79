"""Solving again just what an edit reaches.

Outdated groups are taken in the order of their ranks. A group is *retired*, which takes its nodes
out of the solver, and those that someone still wants are solved anew, from the best value, so a
fact can improve as well as fall. Only a value that came out different outdates its readers.

New code may read a node of a higher rank than any that has been dealt with. If nothing outdated
lies below that node it is used as it is; otherwise it is retired too. That is how a cycle that
the edit has closed comes to be solved as one.

A large cycle is retired as a whole only after a replay (see there) has failed to do with less.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable
from heapq import heappop, heappush
from itertools import count
from operator import attrgetter
from typing import Any, NamedTuple

from attributor.engine._attribute import Attribute, Input
from attributor.engine._follower import Change
from attributor.engine._ledger import FALLS, RISES, Entry, Group, Item, Ledger
from attributor.engine._node import History, InputNode, Node
from attributor.engine._query import GaveUp
from attributor.engine._replay import Replay
from attributor.engine._solver import Solver

# Replays of a cycle are given up when they have taken in this part of it, all attempts together.
_REPLAY_SHARE = 0.25


class _Retired(NamedTuple):
    entry: Entry
    rank: int
    value: Any
    history: History | None
    is_altered: bool  # whether readers may see a difference even through an equal value


class Revision:
    """One update. `edited` are places that changed, and `removed` positions that are no more."""

    def __init__(
        self, solver: Solver, ledger: Ledger, edited: set[Hashable], removed: Collection[Hashable]
    ) -> None:
        self._solver, self._ledger = solver, ledger
        self._edited, self._removed = edited, removed
        self._outdated: set[Entry] = set()
        self._queue: list[tuple[int, int, Group]] = []
        self._tickets = count()
        self._frontier = -1  # all that is outdated has at least this rank
        self._is_current: dict[Group, bool] = {}
        self._retired: dict[tuple[object, Hashable], _Retired] = {}
        self._waiting: list[_Retired] = []
        self._replaying: tuple[Group, Replay] | None = None
        self._relinked: list[Entry] = []
        self._changes: list[Change] = []
        self.interruption: Exception | None = None  # what a subscriber raised

    def run(self, outdated: Iterable[Entry]) -> list[Change]:
        self._outdate(sorted(outdated, key=attrgetter("serial")))
        self._solver.revision = self
        try:
            while self._queue:
                self._frontier, _, group = heappop(self._queue)
                if group.outdated:
                    self._revise(group)
            self._ledger.restore_ranks(self._relinked)
        except BaseException as interruption:
            self._solver.failure = interruption  # half an update answers nothing rightly
            raise
        finally:
            self._solver.revision = None
        return self._changes

    def admits(self, item: Item) -> bool:
        """Whether a node or an input may be read. If not, it is taken out of the solver."""
        entry = self._ledger.entries.get(item)
        group = entry.group if entry else None
        if group is None or self._rests_on_nothing_outdated(group):
            return True
        if self._replaying and group is self._replaying[0] and isinstance(item, Node):
            self._replaying[1].cast(item)
            return True
        self._retire_all(group)
        return False

    def former(self, kind: Attribute[Any, Any] | Input[Any, Any], position: Hashable) -> Any:
        """The retired node or input, which is used again because readers still point to it."""
        retired = self._retired.get((kind, position))
        return retired and retired.entry.item

    def _outdate(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            if (group := entry.group) and entry not in self._outdated:
                self._outdated.add(entry)
                if group.outdated is None:
                    group.outdated = []
                    heappush(self._queue, (group.rank, next(self._tickets), group))
                group.outdated.append(entry)

    def _revise(self, group: Group) -> None:
        joined = self._replay(group) if group.moves in (FALLS, RISES) else None
        if joined is None:
            self._retire_all(group)
        group.outdated, self._is_current[group] = None, True
        while self._waiting:
            old = self._waiting.pop()
            if self._is_wanted(old):
                self._solve(old.entry.item)
        if self.interruption:
            raise self.interruption
        self._enter_settled(group, set(joined or ()))

    def _replay(self, cycle: Group) -> list[Node] | None:
        """The nodes that take the place of a cycle's outdated ones, if the rest can stay."""
        allowance = _REPLAY_SHARE * len(cycle.entries)
        region: list[_Retired] = []
        more = list(cycle.outdated or ())
        for hops in count(1):
            for entry in more:
                if entry.group is cycle:
                    region.append(old := self._retire(entry, rank=0))
                    if old.is_altered or self._is_gone(entry.item):
                        more += entry.readers
            if (allowance := allowance - len(region)) < 0:
                break
            replay = Replay(self._solver, rising=cycle.moves == RISES)
            self._replaying = cycle, replay
            # What no one in the cycle reads is solved afterwards, on final values.
            differing = replay.run(
                (old.entry.item, old.history, old.value)
                for old in region
                if isinstance(old.entry.item, Node)
                and old.history
                and any(reader.group is cycle for reader in old.entry.readers)
            )
            self._replaying = None
            if differing == []:
                return replay.finish()
            replay.abandon()
            if differing is None:
                break
            more = self._readers_within(cycle, differing, hops)
        return None

    def _readers_within(self, cycle: Group, nodes: list[Node], hops: int) -> list[Entry]:
        found: dict[Entry, None] = {}
        last = [self._ledger.entries[node] for node in nodes]
        for _ in range(hops):
            last = [r for each in last for r in each.readers if r.group is cycle and r not in found]
            last = list(dict.fromkeys(last))
            found.update(dict.fromkeys(last))
        return list(found)

    def _rests_on_nothing_outdated(self, first: Group) -> bool:
        verdicts = self._is_current
        if first.outdated or first.rank <= self._frontier:
            return not first.outdated
        if first in verdicts:
            return verdicts[first]
        path = [(first, first.sources())]
        while path:
            group = next(path[-1][1], path[-1][0])
            if group is path[-1][0]:
                verdicts[path.pop()[0]] = True
                continue
            if group and not group.outdated:
                if group.rank <= self._frontier or verdicts.get(group):
                    continue
                if group not in verdicts:
                    path.append((group, group.sources()))
                    continue
            verdicts.update((reader, False) for reader, _ in path)
            return False
        return True

    def _retire_all(self, group: Group) -> None:
        for entry in list(group.entries):
            self._retire(entry, group.rank)
        group.outdated = None

    def _retire(self, entry: Entry, rank: int) -> _Retired:
        solver, edited, item = self._solver, self._edited, entry.item
        self._ledger.unlink(entry)
        self._outdated.discard(entry)
        is_altered = not edited.isdisjoint(entry.mentions)
        if isinstance(item, Node):
            assert item.history
            old = _Retired(entry, rank, item.assumed, item.history, is_altered)
            del solver.nodes[item.attribute][item.position]
        else:
            # An input may hand out the very object that was edited.
            is_altered |= item.failure is not None or not edited.isdisjoint(entry.places)
            old = _Retired(entry, rank, item.value, None, is_altered)
            del solver.inputs[item.input][item.key]
        self._retired[_key(item)] = old
        self._waiting.append(old)
        return old

    def _is_gone(self, item: Item) -> bool:
        position = _key(item)[1]
        return position in self._removed or self._ledger.follower.is_gone(position)

    def _is_wanted(self, old: _Retired) -> bool:
        """Whether it was asked for, or an equal value would spare a reader."""
        item = old.entry.item
        spares = not old.is_altered and not self._outdated.issuperset(old.entry.readers)
        return (spares or item in self._solver.asked) and not self._is_gone(item)

    def _solve(self, item: Item) -> None:
        solver = self._solver
        try:
            if isinstance(item, Node):
                solver.solve(item.attribute, item.position)
            else:
                item.input(solver.query(None), item.key)
        except (GaveUp, Exception):
            # The position may have lost its meaning. If it is read again, so is the error raised.
            solver.start_afresh()

    def _enter_settled(self, cycle: Group, joined: set[Node]) -> None:
        """Link what was solved, and outdate the readers of what changed or was dropped."""
        ledger, retired = self._ledger, self._retired
        for settled in self._solver.take_settled():
            items: list[Any] = settled if isinstance(settled, list) else [settled]
            group = cycle if items[0] in joined else Group()
            rank = group.rank
            for item in items:
                if old := retired.pop(_key(item), None):
                    rank = max(rank, old.rank)
                    self._relinked.append(old.entry)
                    if is_new := self._differs(old) or old.is_altered:
                        self._outdate(old.entry.readers)
                    if is_new or isinstance(item, Node):  # an equal input may name a whole module
                        ledger.dislocate(old.entry)
            before = group.rank
            group.rank = before if group is cycle else rank
            ledger.link(items, group, 1)
            if group is cycle and group.rank != before:
                self._relinked += group.entries
            self._is_current[group] = True
        for old in retired.values():
            self._outdate(old.entry.readers)
            ledger.dislocate(old.entry)
            del ledger.entries[old.entry.item]
            self._solver.asked.discard(old.entry.item)
        retired.clear()

    def _differs(self, old: _Retired) -> bool:
        item = old.entry.item
        if isinstance(item, InputNode):
            return old.is_altered or item.failure is not None or item.value != old.value
        if item.assumed == old.value:
            return False
        if item in self._solver.asked:
            self._changes.append(Change(item.attribute, item.position, old.value, item.assumed))
        return True


def _key(item: Item) -> tuple[object, Hashable]:
    return (item.attribute, item.position) if isinstance(item, Node) else (item.input, item.key)
