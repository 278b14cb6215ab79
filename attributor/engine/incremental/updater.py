"""Keeping a recorded solve in step with its program."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Set

from attributor.engine.declarations import AnyInput, Fact, listed_positions
from attributor.engine.explain.recorder import Recorder
from attributor.engine.explain.records import History, Record
from attributor.engine.incremental.dependences import Dependences, Entry
from attributor.engine.incremental.follower import Change, Follower
from attributor.engine.incremental.revision import Revision
from attributor.engine.monitor import Limits
from attributor.graphs import closure


class Updater:
    """Finds what an edit outdates, and has it solved again."""

    def __init__(self, recorder: Recorder, limits: Limits, follower: Follower) -> None:
        self.recorder, self.limits, self.follower = recorder, limits, follower
        self.manifests = 0
        self._dependences = Dependences(recorder, follower)

    def dependences(self) -> Dependences:
        """The dependences of all that has been solved so far."""
        if failure := self.recorder.solver.failure:
            raise failure
        self._dependences.add(self.recorder.take_new())
        return self._dependences

    def entries(self, records: Iterable[Record | None]) -> list[Entry]:
        entries = self.dependences().entries
        return [entries[record] for record in records if record]

    def outdated_by(self, source: AnyInput, key: Hashable) -> set[Fact]:
        first = self.entries([self.recorder.records[source].get(key)])
        readers = closure(first, lambda entry: entry.readers)
        return {(e.record.kind, e.record.key) for e in readers if isinstance(e.record, History)}

    def note_manifest(self) -> None:
        self.dependences().distrusts_new = True
        self.manifests += 1

    def update(self, edited: list[Hashable], removed: Set[Hashable]) -> list[Change]:
        solver, follower = self.recorder.solver, self.follower
        named = {place for position in (*edited, *removed) for place in follower.places(position)}
        with follower.updating(solver.program) as (program, altered, suspect):
            solver.program = program
            dependences = self.dependences()
            dependences.distrusts_new = False
            if suspect is None:
                return self.revise(dependences.entries.values(), set(dependences.by_place), removed)
            named.update(altered)
            places = (dependences.by_place.get(place, ()) for place in (*named, *suspect))
            # No position stands for the list of a contributor's, so any edit may change that.
            lists = self.entries(self.recorder.records[listed_positions].values())
            return self.revise(set(dependences.distrusted).union(lists, *places), named, removed)

    def revise(
        self,
        outdated: Iterable[Entry],
        altered: Set[Hashable] = frozenset(),
        removed: Collection[Hashable] = (),
    ) -> list[Change]:
        """Solve the outdated entries again, and whatever their changes reach, on a new budget."""
        solver, dependences = self.recorder.solver, self._dependences
        solver.is_cut_off = False
        self.limits.allow(self.limits.budget)
        changes = Revision(self.recorder, dependences, altered, removed).run(outdated)
        solver.is_cut_off |= any(entry.record.is_cut_off for entry in dependences.distrusted)
        self.limits.report()
        return changes
