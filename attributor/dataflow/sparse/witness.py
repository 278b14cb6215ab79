"""The path of a finding, made by walking its contexts again once their summaries are final.

Summaries hold no paths, so they are small and do not depend on the schedule. The second walk merges
fewer guards than the first. If it then finds no way to the outcome, the finding was false.
"""

from __future__ import annotations

from collections.abc import Generator, Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Any

from attributor.dataflow.findings import Step
from attributor.dataflow.sparse.outcomes import Exit, FactContext, Outcome
from attributor.dataflow.sparse.walk import Descent, Trail, Walk
from attributor.engine import Query
from attributor.portable import Edge

if TYPE_CHECKING:
    from attributor.dataflow.sparse.analysis import SparseAnalysis

_GUARDS_APART = 4
_BRANCHES_SHOWN = 2  # before each other step

Goal = tuple[FactContext, Outcome]
Steps = tuple[Step, ...]
Part = Step | Descent | Edge


class Witnesses:
    """Finds the paths to outcomes, each once."""

    def __init__(self, q: Query, analysis: SparseAnalysis[Any]) -> None:
        self._q, self._analysis = q, analysis
        self._found: dict[Goal, Steps] = {}
        self._trails: dict[FactContext, dict[Outcome, Trail]] = {}
        self._shunned: set[Goal] = set()  # those that failed, and those that are being sought

    def path(self, context: FactContext, outcome: Outcome) -> Steps | None:
        """The steps from the start of a context, or from where the fact arose, to an outcome."""
        searches = [self._search((context, outcome))]  # a stack, as calls may nest deeply
        while searches:
            if (goal := next(searches[-1], None)) is None:
                searches.pop()
            else:
                searches.append(self._search(goal))
        return self._found.get((context, outcome))

    def _search(self, goal: Goal) -> Generator[Goal, None, None]:
        """Yields each goal in a callee that must be sought first."""

        self._shunned.add(goal)
        while (trail := self._trail(*goal)) is not None:
            for inner in _goals(trail):
                if inner not in self._found:
                    yield inner
                if inner not in self._found:
                    break
            else:
                self._found[goal] = _shortened([s for each in trail for s in self._expanded(each)])
                self._shunned.remove(goal)
                return

    def _trail(self, context: FactContext, outcome: Outcome) -> list[Part] | None:
        """A way that uses nothing shunned. The last walk of the context often has one."""
        if outcome in (trails := self._trails.get(context, {})):
            if self._shunned.isdisjoint(_goals(trail := _listed(trails[outcome]))):
                return trail
        walk = Walk(self._q, self._analysis, context, _GUARDS_APART, self._shunned)
        walk.run()
        self._trails[context] = walk.trails
        return _listed(walk.trails[outcome]) if outcome in walk.trails else None

    def _expanded(self, part: Part) -> Iterator[Step]:
        if isinstance(part, Descent):
            yield from self._call(part)
        elif isinstance(part, Step):
            yield part
        elif words := self._analysis.conditions.describe(part):
            yield Step(part.source, words, "branch")

    def _call(self, part: Descent) -> Iterator[Step]:
        inner = self._found[part.context, part.outcome]
        if part.changes_fact or any(step.kind == "event" for step in inner):
            name = self._analysis.name_of(part.context.function)
            yield Step(part.call, f"{name} is called", "call")
            yield from inner
            if isinstance(part.outcome, Exit):
                how = "throws" if part.outcome.edge.is_exceptional else "returns"
                yield Step(part.outcome.edge.source, f"{name} {how}", "return")


def _listed(trail: Trail) -> list[Part]:
    parts = []
    while trail:
        trail, last = trail
        parts.append(last)
    return parts[::-1]


def _goals(trail: list[Part]) -> list[Goal]:
    return [(each.context, each.outcome) for each in trail if isinstance(each, Descent)]


def _shortened(steps: list[Step]) -> Steps:
    runs = groupby(steps, lambda step: step.kind == "branch")
    return tuple(
        step for is_branch, run in runs for step in list(run)[-_BRANCHES_SHOWN * is_branch :]
    )
