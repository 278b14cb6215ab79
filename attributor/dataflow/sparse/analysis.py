"""`SparseAnalysis`: flow functions for single facts, and the attributes made of them."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, Generic, TypeVar, cast

from attributor.dataflow.findings import Checker, Finding, Step
from attributor.dataflow.sparse.conditions import Conditions
from attributor.dataflow.sparse.outcomes import (
    Alarm,
    Exit,
    FactContext,
    Overflow,
    Report,
    Summaries,
    Summary,
    Then,
)
from attributor.dataflow.sparse.walk import Walk
from attributor.dataflow.sparse.witness import Witnesses
from attributor.engine import Attribute, CappedSet, Ordered, Query, Solution
from attributor.portable import Edge, flow_graph

F = TypeVar("F", bound=Hashable)


class SparseAnalysis(Checker, Generic[F]):
    """Follows facts one by one, forwards. A subclass says how each step changes a fact.

    A fact is any hashable value but None. A flow function gives the facts that one fact leads to,
    and any `Report`; each may be wrapped in a `Then`. It may read attributes through `q`.

    summary  an attribute: for a `FactContext`, the facts at the exits and the reports on the way.
             A call reads the summary for the fact that it passes, so calls and returns match.
    """

    conditions = Conditions()
    max_facts = 64
    """The most facts at one point in one context. Further ones are dropped."""
    effort = 10_000
    """A function of N instructions has `effort / N` contexts, from 8 to 256, and no more."""

    def __init__(self, name: str, rules: Mapping[str, str]) -> None:
        super().__init__(name, rules, self.check)
        self.summary: Attribute[FactContext, Summary | None] = Attribute(
            f"{name}_summary",
            Summaries(self.conditions.merge),
            lambda q, context: Walk(q, self, context).run(),
        )
        self._left: Attribute[None, frozenset[tuple[Any, Exit]] | None] = Attribute(
            f"{name}_left", CappedSet(), self._left_by_entry_points
        )

    def start(self, q: Query, function: Any) -> Iterable[F | Then]:
        """The facts that arise as a function starts."""
        return ()

    def seeds(self, q: Query, instruction: Any, callee: Any) -> Iterable[F | Report | Then]:
        """The facts that arise at an instruction. `callee` is as for `flow`."""
        return ()

    def flow(self, q: Query, instruction: Any, callee: Any, fact: F) -> Iterable[F | Report | Then]:
        """Past an instruction. A call comes here for each `callee` that is not followed.

        `callee` is None for any other instruction, and for a call whose callees are not known.
        """
        return (fact,)

    def branch(self, q: Query, edge: Edge, fact: F) -> Iterable[F | Report | Then]:
        """Along an edge out of a branch, into a merge, or out of the function."""
        return (fact,)

    def enter(self, q: Query, call: Any, callee: Any, fact: F) -> Iterable[F]:
        """Into a callee. If this gives nothing, the fact passes the call unchanged."""
        return ()

    def bypasses(self, q: Query, call: Any, callee: Any, fact: F) -> bool:
        """Whether a fact that enters a callee also passes the call unchanged."""
        return False

    def leave(self, q: Query, call: Any, callee: Any, before: F | None, fact: F) -> Iterable[F]:
        """Out of a callee, from a fact at its exit. `before` entered it, unless it arose there."""
        return ()

    def lasts(self, q: Query, fact: F, function: Any) -> bool:
        """Whether a fact that another entry point returns with may hold as this one starts."""
        return False

    def touches(self, q: Query, function: Any, fact: F) -> Iterable[Any] | None:
        """The instructions that matter to a fact, or None for all. It skips the others."""
        return None

    def follows(self, q: Query, callee: Any) -> bool:
        """Whether calls of a function are followed into its body."""
        return flow_graph(q, callee) is not None

    def callees(self, q: Query, call: Any) -> Sequence[Any]:
        """The functions that a call is taken to run."""
        found = q.program.callees(q, call)
        return (*found.entered, *found.opaque)

    def callers(self, q: Query, function: Any) -> Sequence[Any]:
        """The calls of a function. One that has none is an entry point."""
        calls: Sequence[Any] = q.program.callers(q, function).calls
        return calls

    def name_of(self, function: Any) -> str:
        """What a path calls a function."""
        return str(function)

    def check(self, q: Query, function: Any) -> Iterable[Finding]:
        """The findings whose effect lies within a call of the function.

        So does their cause, unless another entry point left a fact that `lasts`.
        """
        if not self.follows(q, function):
            return
        witnesses, told = Witnesses(q, self), set()
        for finding in self._findings(q, witnesses, FactContext(function)):
            told.add((finding.at, finding.message))
            yield finding
        for earlier, left in self._inherited(q, function):
            for finding in self._findings(q, witnesses, FactContext(function, left.fact)):
                cause = witnesses.path(FactContext(earlier), left)
                if cause and (finding.at, finding.message) not in told:
                    told.add((finding.at, finding.message))
                    name, start = self.name_of(earlier), _first_instruction(q, function)
                    call = Step(start, f"{name} may have been called before", "call")
                    back = Step(left.edge.source, f"{name} returns", "return")
                    yield finding._replace(path=(call, *cause, back, *finding.path))

    def cut_short(self, solution: Solution) -> Iterable[Any]:
        outcomes = chain.from_iterable(filter(None, solution.values(self.summary).values()))
        return Ordered(each.function for each in outcomes if isinstance(each, Overflow))

    def _findings(self, q: Query, witnesses: Witnesses, context: FactContext) -> Iterator[Finding]:
        for alarm, guard in (q.require(self.summary, context) or {}).items():
            if isinstance(alarm, Alarm) and self._some_caller_allows(q, context.function, guard):
                if path := witnesses.path(context, alarm):
                    finding = Finding(alarm.report.rule, alarm.at, alarm.report.message, path)
                    because = (self.summary, context)
                    yield from q.blame(Ordered([finding]), "a path leads there", because=because)

    def _inherited(self, q: Query, function: Any) -> Iterator[tuple[Any, Exit]]:
        """The exits of other entry points whose facts last until this one."""
        if type(self).lasts is not SparseAnalysis.lasts and not self.callers(q, function):
            for earlier, left in q.require(self._left, None) or ():
                if earlier is not function and self.lasts(q, cast("F", left.fact), function):
                    yield earlier, left

    def _left_by_entry_points(self, q: Query, _: None) -> frozenset[tuple[Any, Exit]] | None:
        return Ordered(
            (function, outcome)
            for function in q.program.functions()
            if self.follows(q, function) and not self.callers(q, function)
            for outcome in q.require(self.summary, FactContext(function)) or ()
            if isinstance(outcome, Exit) and not outcome.edge.is_exceptional
        )

    def _some_caller_allows(self, q: Query, function: Any, guard: Any) -> bool:
        nothing, pending, seen = self.conditions.nothing, [(function, guard)], set()
        for callee, inner in pending:
            if inner == nothing or not (calls := self.callers(q, callee)):
                return True
            for call in calls:
                if (outer := self.conditions.entering(q, call, nothing, inner)) is None:
                    continue
                if call in seen:  # recursion, or a second way up
                    return True
                seen.add(call)
                outer = self.conditions.for_callers(q, call, outer)
                pending.append((q.program.function_of(call), outer))
        return False


def _first_instruction(q: Query, function: Any) -> Any:
    graph = flow_graph(q, function)
    assert graph
    return graph.instructions[0]
