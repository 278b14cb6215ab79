"""The rule of a summary: take the facts of one context through the body of its function."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Container, Hashable, Iterable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

from attributor.dataflow.findings import Step
from attributor.dataflow.sparse.conditions import Conditions
from attributor.dataflow.sparse.outcomes import (
    Alarm,
    Exit,
    FactContext,
    Outcome,
    Overflow,
    Report,
    Summary,
    Then,
)
from attributor.engine import Input, Query
from attributor.portable import Edge, flow_graph

if TYPE_CHECKING:
    from attributor.dataflow.sparse.analysis import SparseAnalysis


_MIN_CONTEXTS, _MAX_CONTEXTS = 8, 256


class Descent(NamedTuple):
    """The part of a path that a callee's summary stands for."""

    call: Any
    context: FactContext
    outcome: Outcome
    changes_fact: bool = True


Trail = tuple["Trail", Step | Descent | Edge] | None
"""The way so far, as a list that is linked from its end."""


class _State(NamedTuple):
    """The fact None is on every path. It has the guards for the facts that arise."""

    fact: Any
    guard: Any
    trail: Trail = None


class _Body:
    """The instructions by number. `ends` has those at which a straight line of them ends."""

    def __init__(self, q: Query, function: Any) -> None:
        graph = flow_graph(q, function)
        assert graph
        self.instructions, self.successors = graph.instructions, graph.successors
        self.numbers = {each: number for number, each in enumerate(self.instructions)}
        self.ends = []
        for number, each in enumerate(self.instructions):
            ahead = [e.target for e in self.successors[each] if not _unwinds(e)]
            if len(ahead) != 1 or ahead[0] is None or len(graph.predecessors[ahead[0]]) > 1:
                self.ends.append(number)

    def numbered(self, instructions: Iterable[Any]) -> list[int]:
        return sorted({self.numbers[each] for each in instructions if each in self.numbers})


def _unwinds(edge: Edge) -> bool:
    return edge.is_exceptional and edge.target is None


@Input
def _body(q: Query, function: Any) -> _Body:
    return _Body(q, function)


@Input
def _guard_changes(q: Query, key: tuple[Conditions, Any]) -> Sequence[int]:
    conditions, function = key
    return _body(q, function).numbered(conditions.changes(q, function))


@Input
def _admitted(q: Query, key: tuple[SparseAnalysis[Any], Any]) -> set[FactContext]:
    _body(q, key[1])
    return set()


class Walk:
    """One run. The states are taken in reverse postorder, so few are taken twice.

    guards_apart  how many guards of one fact are kept apart at a point before they are merged.
    shunned       the outcomes of other contexts that are not to be used.
    """

    def __init__(
        self,
        q: Query,
        analysis: SparseAnalysis[Any],
        context: FactContext,
        guards_apart: int = 1,
        shunned: Container[tuple[FactContext, Outcome]] = (),
    ) -> None:
        self.q, self.analysis, self.conditions = q, analysis, analysis.conditions
        self.context, self.body = context, _body(q, context.function)
        self.guards_apart, self.shunned = guards_apart, shunned
        self.summary: dict[Outcome, Any] = {}
        self.trails: dict[Outcome, Trail] = {}
        self._guards: dict[tuple[int, Hashable], list[Any]] = {}
        self._crowd: Counter[int] = Counter()
        self._stops: dict[Hashable, Sequence[int]] = {}
        self._waiting: dict[tuple[int, Hashable, int], Trail] = {}
        self._queue: list[tuple[int, int, Hashable, int]] = []
        self._tickets = count()

    def run(self) -> Summary:
        function, fact, known = self.context
        start = _State(fact, self.conditions.on_entry(known))
        if fact is None:
            self._stops[None] = self.body.numbered(filter(self._has_seeds, self.body.instructions))
            given = self.analysis.start(self.q, function)
            for state in self._results(self.body.instructions[0], given, start):
                self._arrive(0, state)
        if fact is not None or self._stops[None]:
            self._arrive(0, start)
        while self._queue:
            number, _, fact, slot = heappop(self._queue)
            trail = self._waiting.pop((number, fact, slot))
            self._advance(number, _State(fact, self._guards[number, fact][slot], trail))
        return self.summary

    def _has_seeds(self, instruction: Any) -> bool:
        for callee in self._callees(instruction):
            if self._is_followed(callee):
                self.q.at = instruction
                inner = self.q.require(self.analysis.summary, FactContext(callee)) or ()
                if any(isinstance(each, Exit) for each in inner):
                    return True
            elif list(self.analysis.seeds(self.q, instruction, callee)):
                return True
        return False

    def _callees(self, instruction: Any) -> Sequence[Any]:
        is_call = self.q.program.is_call(instruction)
        return (is_call and self.analysis.callees(self.q, instruction)) or (None,)

    def _is_followed(self, callee: Any) -> bool:
        return callee is not None and self.analysis.follows(self.q, callee)

    def _arrive(self, number: int, state: _State) -> None:
        """Queue a state before an instruction, unless it adds nothing to those that were there."""
        fact, guard, trail = state
        guards = self._guards.get((number, fact))
        if guards is None:
            if fact is not None and self._crowd[number] >= self.analysis.max_facts:
                self._overflow(self.context.function, self.body.instructions[number])
                return
            self._crowd[number] += 1
            guards = self._guards[number, fact] = []
        if guard in guards:
            return
        if len(guards) < self.guards_apart:
            guards.append(guard)
        elif (merged := self.conditions.merge(guards[-1], guard)) != guards[-1]:
            guards[-1] = merged
        else:
            return
        slot = len(guards) - 1
        if (number, fact, slot) not in self._waiting:
            heappush(self._queue, (number, next(self._tickets), fact, slot))
        self._waiting[number, fact, slot] = trail

    def _advance(self, number: int, state: _State) -> None:
        """Take a state past the next instruction that touches it, or to the end of the line."""
        fact, guard, trail = state
        end = self.body.ends[bisect_left(self.body.ends, number)]
        stops = self._stops_of(fact)
        index = bisect_left(stops, number)
        is_touched = index < len(stops) and stops[index] <= end
        stop = stops[index] if is_touched else end
        changes = _guard_changes(self.q, (self.conditions, self.context.function))
        for skipped in changes[bisect_left(changes, number) : bisect_left(changes, stop)]:
            guard = self.conditions.after(self.q, self.body.instructions[skipped], guard)
            if guard is None:
                return
        instruction = self.q.at = self.body.instructions[stop]
        before = _State(fact, guard, trail)
        steps = self._step(instruction, before) if is_touched else self._skip(instruction, before)
        for after, is_thrown in steps:
            if stop < end and not is_thrown:
                self._arrive(stop + 1, after)
                continue
            for edge in self.body.successors[instruction]:
                if edge.is_exceptional == is_thrown:
                    self._take(edge, after)

    def _stops_of(self, fact: Hashable) -> Sequence[int]:
        if (stops := self._stops.get(fact)) is None:
            touched = self.analysis.touches(self.q, self.context.function, fact)
            stops = self._stops[fact] = (
                range(len(self.body.instructions))
                if touched is None
                else self.body.numbered(touched)
            )
        return stops

    def _skip(self, instruction: Any, state: _State) -> Iterator[tuple[_State, bool]]:
        """The states past an instruction that leaves the fact alone, and whether each is thrown."""
        if (guard := self.conditions.after(self.q, instruction, state.guard)) is not None:
            yield _State(state.fact, guard, state.trail), False
        yield from self._thrown(instruction, state)

    def _thrown(self, instruction: Any, state: _State) -> Iterator[tuple[_State, bool]]:
        """An exception from a call that is not entered is followed only to a handler."""
        for edge in self.body.successors[instruction]:
            if edge.is_exceptional and not (_unwinds(edge) and self.q.program.is_call(instruction)):
                yield state, True
                return

    def _step(self, instruction: Any, state: _State) -> Iterator[tuple[_State, bool]]:
        if state.fact is None:
            yield from self._skip(instruction, state)
        for callee in self._callees(instruction):
            guard = state.guard
            if callee is not None:
                guard = self.conditions.calling(self.q, instruction, callee, guard)
            if guard is not None:
                rule = self._call if self._is_followed(callee) else self._flow
                yield from rule(instruction, callee, _State(state.fact, guard, state.trail))

    def _flow(self, instruction: Any, callee: Any, state: _State) -> Iterator[tuple[_State, bool]]:
        if state.fact is None:
            given = self.analysis.seeds(self.q, instruction, callee)
        else:
            given = self.analysis.flow(self.q, instruction, callee, state.fact)
            yield from self._thrown(instruction, state)
        for fact, guard, trail in self._results(instruction, given, state):
            if (after := self.conditions.after(self.q, instruction, guard)) is not None:
                yield _State(fact, after, trail), False

    def _call(self, call: Any, callee: Any, state: _State) -> Iterator[tuple[_State, bool]]:
        if state.fact is None:
            yield from self._through(call, FactContext(callee), state)
            return
        entries = list(self.analysis.enter(self.q, call, callee, state.fact))
        for entry in entries:
            known = self.conditions.passed(self.q, call, callee, state.guard)
            if self._admits(inner := FactContext(callee, entry, known)):
                yield from self._through(call, inner, state)
            else:
                self._overflow(callee, call)
        if not entries or self.analysis.bypasses(self.q, call, callee, state.fact):
            yield from self._skip(call, state)

    def _admits(self, context: FactContext) -> bool:
        """Whether a function has room for a context. Those that come first get it, for good."""
        admitted = _admitted(self.q, (self.analysis, context.function))
        size = len(_body(self.q, context.function).instructions)
        if len(admitted) < max(_MIN_CONTEXTS, min(_MAX_CONTEXTS, self.analysis.effort // size)):
            admitted.add(context)
        return context in admitted

    def _overflow(self, function: Any, at: Any) -> None:
        if (outcome := Overflow(function)) not in self.summary:
            self._reach(outcome, at, self.conditions.nothing, None)

    def _through(
        self, call: Any, inner: FactContext, state: _State
    ) -> Iterator[tuple[_State, bool]]:
        """Apply the summary of a callee."""
        q, (fact, guard, trail) = self.q, state
        for outcome, demands in (q.require(self.analysis.summary, inner) or {}).items():
            is_its_own = isinstance(outcome, Alarm) and fact is None
            if is_its_own or isinstance(outcome, Overflow) or (inner, outcome) in self.shunned:
                continue
            if (allowed := self.conditions.entering(q, call, guard, demands)) is None:
                continue
            if isinstance(outcome, Alarm):
                alarm = outcome._replace(call=call if self.context.fact is None else None)
                self._reach(alarm, call, allowed, (trail, Descent(call, inner, outcome)), inner)
                continue
            is_thrown = outcome.edge.is_exceptional
            after = allowed if is_thrown else self.conditions.after(q, call, allowed, demands)
            if after is not None:
                for each in self.analysis.leave(q, call, inner.function, fact, outcome.fact):
                    descent = Descent(call, inner, outcome, each != fact)
                    yield _State(each, after, (trail, descent)), is_thrown

    def _take(self, edge: Edge, state: _State) -> None:
        fact, guard, trail = state
        if (guard := self.conditions.along(self.q, edge, guard)) is None:
            return
        trail = (trail, edge)
        given = (None,) if fact is None else self.analysis.branch(self.q, edge, fact)
        for each in self._results(edge.source, given, _State(fact, guard, trail)):
            if edge.target is not None:
                self._arrive(self.body.numbers[edge.target], each)
            elif fact is not None:
                self._reach(Exit(edge, each.fact), edge.source, each.guard, each.trail)

    def _results(self, instruction: Any, given: Iterable[Any], state: _State) -> Iterator[_State]:
        """The states for what a flow function gave. Its reports go into the summary."""
        for fact in given:
            guard, trail = state.guard, state.trail if state.fact is not None else None
            if isinstance(fact, Then):
                fact, note, condition = fact
                if condition is not None:
                    guard = self.conditions.given(self.q, instruction, guard, condition)
                if note:
                    trail = (trail, Step(instruction, note))
            if guard is None:
                continue
            if isinstance(fact, Report):
                trail = (trail, Step(instruction, fact.message))
                self._reach(Alarm(fact, instruction), instruction, guard, trail)
            else:
                yield _State(fact, guard, trail)

    def _reach(
        self, outcome: Outcome, at: Any, guard: Any, trail: Trail, inner: FactContext | None = None
    ) -> None:
        guard = self.conditions.for_callers(self.q, at, guard)
        if outcome in self.summary:
            guard = self.conditions.merge(self.summary[outcome], guard)
        else:
            self.trails[outcome] = trail
            because = inner and (self.analysis.summary, inner)
            self.q.blame({outcome: guard}, str(outcome), at=at, because=because)
        self.summary[outcome] = guard
