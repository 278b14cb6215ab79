"""Solving again just what an edit reaches.

Outdated groups are taken in the order of their ranks. A group is retired, which takes its nodes
out of the solver, and those that someone still wants are solved anew, from the best value, so a
fact can improve as well as fall. Only a value that came out different outdates its readers.

New code may read a node of a higher rank than any that has been dealt with. If nothing outdated
lies below that node it is used as it is; otherwise it is retired too. That is how a cycle that
the edit has closed comes to be solved as one.

A large cycle is retired as a whole only after a `Replay` has failed to do with less.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Iterator, Set
from contextlib import suppress
from heapq import heappop, heappush
from itertools import count
from operator import attrgetter
from typing import Any, NamedTuple

from attributor.engine.contributions import gate
from attributor.engine.explain.recorder import Recorder
from attributor.engine.explain.records import History, Record
from attributor.engine.incremental.dependences import Dependences, Entry, Group, in_groups
from attributor.engine.incremental.follower import Change
from attributor.engine.incremental.replay import Past, Replay
from attributor.engine.observer import Kind, Observer
from attributor.engine.query import GaveUp
from attributor.graphs import components

# Replays of a cycle are given up when they have taken in this part of it, all attempts together.
_REPLAY_SHARE = 0.25


class _Retired(NamedTuple):
    entry: Entry
    rank: int
    value: Any
    is_altered: bool  # whether readers may see a difference even through an equal value


class Revision(Observer):
    """One update. `altered` are places that changed, and `removed` positions that are no more."""

    def __init__(
        self,
        recorder: Recorder,
        dependences: Dependences,
        altered: Set[Hashable],
        removed: Collection[Hashable],
    ) -> None:
        self._recorder, self._solver, self._dependences = recorder, recorder.solver, dependences
        self._altered, self._removed = altered, removed
        self._outdated: set[Entry] = set()
        self._queue: list[tuple[int, int, Group]] = []
        self._tickets = count()
        self._frontier = -1  # all that is outdated has at least this rank
        self._is_current: dict[Group | None, bool] = {None: False}
        self._retired: dict[Record, _Retired] = {}
        self._waiting: list[_Retired] = []
        self._replaying: tuple[Group, Replay] | None = None
        self._relinked: list[Entry] = []
        self._changes: list[Change] = []

    def run(self, outdated: Iterable[Entry]) -> list[Change]:
        solver, observers = self._solver, self._solver.observers
        self._outdate(sorted(outdated, key=attrgetter("serial")))
        solver.set_observers([*observers, self])
        try:
            while self._queue:
                self._frontier, _, group = heappop(self._queue)
                if group.outdated:
                    self._revise(group)
            self._dependences.restore_ranks(self._relinked)
        except BaseException as interruption:
            solver.failure = interruption  # half an update answers nothing rightly
            raise
        finally:
            solver.set_observers(observers)
        return self._changes

    def reading(self, kind: Kind, key: Hashable) -> None:
        """Retire what is about to be read if it rests on something outdated."""
        record = self._recorder.records[kind].get(key)
        entry = self._dependences.entries.get(record) if record else None
        if entry and (group := entry.group) and not self._rests_on_nothing_outdated(group):
            if self._replaying and group is self._replaying[0] and isinstance(record, History):
                self._replaying[1].include(record)
            else:
                self._retire_all(group)

    def _outdate(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            if (group := entry.group) and entry not in self._outdated:
                self._outdated.add(entry)
                if not group.outdated:
                    heappush(self._queue, (group.rank, next(self._tickets), group))
                group.outdated.append(entry)

    def _revise(self, group: Group) -> None:
        joined = self._replay(group) if group.is_replayable else None
        if joined is None:
            self._retire_all(group)
        group.outdated, self._is_current[group] = [], True
        while self._waiting:
            if self._is_wanted(old := self._waiting.pop()):
                self._solve(old.entry.record)
        if self._solver.failure:
            raise self._solver.failure
        self._link_new(group, set(joined or ()))
        self._drop_retired()

    def _replay(self, cycle: Group) -> list[History] | None:
        """The nodes that take the place of a cycle's outdated ones, if the rest can stay."""
        allowance = _REPLAY_SHARE * len(cycle.entries)
        region: dict[Entry, Past] = {}
        more = list(cycle.outdated)
        rising = more[0].record.kind.inductive
        for hops in count(1):
            for entry in more:
                if entry.group is cycle and isinstance(history := entry.record, History):
                    region[entry] = Past.of(history)
                    if self._retire(entry, rank=0).is_altered or self._is_gone(history):
                        more += entry.readers
            if (allowance := allowance - len(region)) < 0:
                break
            # What no one in the cycle reads is solved afterwards, on final values.
            pasts = [past for entry, past in region.items() if _readers_in(cycle, [entry])]
            replay = Replay(self._recorder, pasts, rising=rising)
            self._replaying = cycle, replay
            differing = replay.run()
            self._replaying = None
            if not differing:
                return None if differing is None else replay.joined
            more = [self._dependences.entries[history] for history in differing]
            for _ in range(hops):
                more += _readers_in(cycle, more)
        return None

    def _rests_on_nothing_outdated(self, first: Group) -> bool:
        def undecided(group: Group) -> Iterator[Any]:
            return (each for each in group.sources() if self._verdict(each) is None)

        if self._verdict(first) is None:
            for (group,) in components([first], undecided):
                self._is_current[group] = all(map(self._verdict, group.sources()))
        return bool(self._verdict(first))

    def _verdict(self, group: Group | None) -> bool | None:
        """Whether a group rests on nothing outdated, or None if that is still to be found out."""
        if group and (group.outdated or group.rank <= self._frontier):
            return not group.outdated
        return self._is_current.get(group)

    def _retire_all(self, group: Group) -> None:
        for entry in list(group.entries):
            self._retire(entry, group.rank)
        group.outdated = []

    def _retire(self, entry: Entry, rank: int) -> _Retired:
        record, value = entry.record, self._recorder.value(entry.record)
        # A reader of a node that was cut off may rest on more than the node was left with.
        is_altered = record.is_cut_off or not self._altered.isdisjoint(entry.mentions)
        is_altered |= record.kind is gate  # its contributions go with it
        if not isinstance(record, History):  # an input may hand out the very object that was edited
            is_altered |= not self._altered.isdisjoint(entry.places)
        old = self._retired[record] = _Retired(entry, rank, value, is_altered)
        self._waiting.append(old)
        self._outdated.discard(entry)
        self._dependences.unlink(entry)
        self._recorder.remove(record)
        self._recorder.reusable[record.kind, record.key] = record
        return old

    def _is_gone(self, record: Record) -> bool:
        return record.key in self._removed or self._dependences.follower.is_gone(record.key)

    def _is_wanted(self, old: _Retired) -> bool:
        """Whether it was asked for, or an equal value would save a reader from being outdated."""
        record = old.entry.record
        may_save = not old.is_altered and not self._outdated.issuperset(old.entry.readers)
        return (may_save or record in self._recorder.asked) and not self._is_gone(record)

    def _solve(self, record: Record) -> None:
        # The position may have lost its meaning. If it is read again, the error is raised again.
        with suppress(GaveUp, Exception):
            if isinstance(record, History):
                self._solver.solve(record.kind, record.key)
            else:
                record.kind(self._solver.input_query, record.key)

    def _link_new(self, cycle: Group, joined: set[History]) -> None:
        """Link what was solved, and outdate the readers of what came out different."""
        cycle_rank = cycle.rank
        for records in in_groups(self._recorder.take_new()):
            rank = 0
            for old in filter(None, [self._retired.pop(record, None) for record in records]):
                rank = max(rank, old.rank)
                self._compare(old)
            group = cycle if records[0] in joined else Group(records, rank)
            self._dependences.link(records, group, 1)
            self._is_current[group] = True
        if cycle.rank != cycle_rank:
            self._relinked += cycle.entries

    def _compare(self, old: _Retired) -> None:
        record = old.entry.record
        value = self._recorder.value(record)
        differs = old.value != value
        if differs and record in self._recorder.asked:
            self._changes.append(Change(record.kind, record.key, old.value, value))
        if differs or old.is_altered:
            self._outdate(old.entry.readers)
        # Locating an equal input again could mean a walk over a whole module.
        if differs or old.is_altered or isinstance(record, History):
            self._dependences.dislocate(old.entry)
        self._relinked.append(old.entry)

    def _drop_retired(self) -> None:
        """Forget what was retired and not solved again."""
        for record, old in self._retired.items():
            self._outdate(old.entry.readers)
            self._dependences.dislocate(old.entry)
            del self._dependences.entries[record]
            self._recorder.asked.discard(record)
        self._retired.clear()
        self._recorder.reusable.clear()


def _readers_in(cycle: Group, entries: list[Entry]) -> list[Entry]:
    return list({r: None for entry in entries for r in entry.readers if r.group is cycle})
