"""Assuming a fact, and finding the facts that are worth assuming."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any

from attributor.engine.declarations import AnyAttribute, Fact
from attributor.engine.explain.reasons import Question, first_causes
from attributor.engine.explain.recorder import assumptions
from attributor.engine.explain.records import History, Record
from attributor.engine.incremental.dependences import Entry
from attributor.engine.incremental.follower import Change, Suggestion
from attributor.engine.incremental.updater import Updater
from attributor.engine.lattices import FLAG, at_least
from attributor.engine.solver import Assumption
from attributor.graphs import closure


@contextmanager
def assuming(
    updater: Updater, fact: Fact, part: Any, update: Callable[[], object]
) -> Iterator[list[Change]]:
    """Add `part` to what is known of a fact for a while. `update` is that of the solution."""
    (attribute, position), recorder, solver = fact, updater.recorder, updater.recorder.solver
    history = recorder.history(solver.solve(attribute, position))
    scope: Hashable = getattr(solver.program, "scope_of", lambda position: position)(position)

    def assume(made: dict[Fact, Assumption]) -> list[Entry]:
        solver.assumptions = made
        # An update within the block may have dropped the node, or made another.
        records = recorder.records
        return updater.entries([records[attribute].get(position), records[assumptions].get(scope)])

    lattice, before, manifests = attribute.lattice, solver.assumptions, updater.manifests
    value = lattice.join(history.given, lattice.meet(lattice.best, part))
    was_asked = history in recorder.asked
    recorder.asked.add(history)  # so that it stays while it is assumed
    changes = updater.revise(assume(before | {fact: Assumption(value, scope)}))
    try:
        yield [change for change in changes if change[:2] != fact]
    finally:
        outdated, is_behind = assume(before), updater.follower.is_behind()
        if is_behind or updater.manifests != manifests:
            updater.dependences().distrusted.update(dict.fromkeys(outdated))
            if not is_behind:
                update()  # takes back what was written on the strength of the assumption
        else:
            updater.revise(outdated)
        if not was_asked:
            recorder.asked.discard(history)


def suggest(
    updater: Updater, goal: AnyAttribute, what_if: Callable[..., list[Change]]
) -> list[Suggestion]:
    recorder = updater.recorder
    wanting = [
        history
        for history in recorder.records[goal].values()
        if history in recorder.asked and history.node.assumed != goal.best
    ]
    kinds = {each.kind for each in first_causes(wanting)}
    candidates = [
        (record.kind, record.key)
        for record in closure(wanting, lambda record: record.sources())
        if record.kind in kinds and _is_first_loss_of_a_flag(record)
    ]
    found = []
    for attribute, position in candidates:
        if updater.limits.is_stopped:
            break  # a trial could now only lose facts
        gains = [
            change.position
            for change in what_if(attribute, position)
            if change.attribute is goal and at_least(goal.lattice, change.new, change.old)
        ]
        if gains:
            found.append(Suggestion(attribute, position, gains))
    return sorted(found, key=lambda each: -len(each.gains))


def _is_first_loss_of_a_flag(record: Record) -> bool:
    """Whether it is a flag that a program can state, and was lost through no other fact."""
    if not (isinstance(record, History) and record.kind.known and record.kind.lattice is FLAG):
        return False
    return not record.node.assumed and not Question(record, True).answer()[1]
