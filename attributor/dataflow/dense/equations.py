"""The attributes that an analysis is made of.

A node is the state at one point, in one context and one round. It is the meet of what the edges
bring to that point; at the start of a function, of what its calls pass.

Widening. Every cycle of nodes passes a loop head, or the start or the end of a function. With a
widening those have a `Head` in place of a plain state.

Narrowing. A node can only fall, so each step of narrowing is a new round of nodes. It solves the
equations again, but the state at a head is never worse than what arrived there in the round before.
Two calls of one function would tie their states into a cycle and be widened again. So an odd round
takes what callees return from the round before, and an even round what callers pass. Only loops and
recursion are cycles then.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from attributor.engine import Lattice, Query
from attributor.portable import Edge

from .contexts import CallStrings, Context, Labelling, Site, Summaries, in_words
from .parts import Part
from .points import Exit, Points, live_edges, points_of
from .states import UNREACHED, BetterThan, Head, Heads, States

if TYPE_CHECKING:
    from .analysis import Analysis


class Place(NamedTuple):
    """The position of a node."""

    function: Any
    point: Any
    context: Context
    round: int

    def at(self, point: Any) -> Place:
        return Place(self.function, point, self.context, self.round)

    def in_words(self, describe: Callable[[Any], str]) -> str:
        if isinstance(self.point, Exit):
            way = "an exception from" if self.point.is_exceptional else "the return from"
            where = f"{way} {describe(self.function)}"
        else:
            where = f"the point before {describe(self.point)}"
        narrowed = f", in narrowing {self.round}" if self.round else ""
        return where + in_words(self.context, describe) + narrowed

    def __str__(self) -> str:
        return self.in_words(str)


class Flow(NamedTuple):
    """A state, with the node that it follows from and the reason to give for it."""

    state: Any
    because: tuple[Part, Place, BetterThan] | None = None
    reason: str = "it flows there"

    def with_(self, state: Any) -> Flow:
        return self if state is self.state else Flow(state, self.because, self.reason)


class Equations:
    def __init__(
        self, analysis: Analysis[Any], contexts: CallStrings | Summaries, last_round: int | None
    ) -> None:
        """Without a `last_round` nothing is widened."""
        self._analysis, self._is_backward = analysis, analysis.is_backward
        self._widens, self.last_round = last_round is not None, last_round or 0
        best = analysis.lattice.best if self._is_backward else UNREACHED
        self.states = States(analysis.lattice, best)
        self._state = self.declare("state", self.states, self._find_state)
        self._head = self.declare("head", Heads(self.states), self._find_head)
        self._head.widen = self._widen
        self._state.holds_states = self._head.holds_states = True
        self.labelling = Labelling(self, contexts)

    def declare(self, role: str, lattice: Lattice[Any], rule: Callable[[Query, Any], Any]) -> Part:
        return Part(self._analysis.name + (role and f"_{role}"), lattice, rule)

    def points(self, q: Query, function: Any) -> Points:
        return points_of(q, (function, self._is_backward))

    # Reading states

    def state_at(self, q: Query, place: Place) -> Flow:
        points = self.points(q, place.function)
        if place.point not in points.kept:
            return self._brought(q, points, points.arriving[place.point][0], place)
        if not (self._widens and place.point in points.heads):
            state = q.get(self._state, place)
            return Flow(state, (self._state, place, BetterThan(state)))
        state = q.get(self._head, place).widened
        because = (self._head, place, BetterThan(state))
        if place.round and state is not UNREACHED:
            bound = q.get(self._head, place._replace(round=place.round - 1)).arriving
            state = bound if bound is UNREACHED else self._analysis.narrow(state, bound)
        return Flow(state, because)

    def states_after(self, q: Query, place: Place) -> Iterator[Flow]:
        """The state just after an instruction has run. Going backward, each edge brings one."""
        points = self.points(q, place.function)
        edges = points.leaving[place.point]
        if self._is_backward:
            yield from (self._behind(q, points, edge, place) for edge in edges)
        else:
            normal = min(edges, key=lambda edge: edge.is_exceptional)
            yield self._run(q, points, normal, place, self.state_at(q, place))

    # The rules

    def _find_state(self, q: Query, place: Place) -> Any:
        """The state at a point, in one context."""
        found = self.states.best
        for edge, (state, because, reason) in self._inflows(q, place):
            if state is not self.states.best:
                found = self.states.meet(found, state)
                q.blame(found, reason, at=edge and edge.source, because=because)
        return found

    def _find_head(self, q: Query, place: Place) -> Head:
        """The state at a point that cuts cycles, in one context."""
        points, meet = self.points(q, place.function), self.states.meet
        is_loop = place.point in points.loop_heads
        entering = arriving = self.states.best
        for edge, (state, because, reason) in self._inflows(q, place):
            if state is not self.states.best:
                arriving = meet(arriving, state)
                if is_loop and edge not in points.back_edges:
                    entering = meet(entering, state)
                bound = Head(entering, arriving, arriving)
                q.blame(bound, reason, at=edge and edge.source, because=because)
        return Head(entering, arriving, arriving)

    def _widen(self, place: Place, old: Head, new: Head) -> Head:
        start = self.states.meet(old.widened, new.entering)
        if old.widened is self.states.best or start == new.widened:
            return new
        return new._replace(widened=self._analysis.widen(start, new.widened))

    def _inflows(self, q: Query, place: Place) -> Iterator[tuple[Edge | None, Flow]]:
        function, point, context, round = place
        points = self.points(q, function)
        for edge in points.arriving[point]:
            yield edge, self._brought(q, points, edge, place)
        if point not in points.starts:
            return
        for site in self.labelling.sites(q, function).get(context, ()):
            if site is None:
                state = self._analysis.unknown_caller(q, function)
                yield None, Flow(state, None, "unknown code may call the function")
            elif self.start_of(q, site.edge, function) == point:
                yield site.edge, self.passed(q, site, function, _round_of_callers(round))

    # Edges

    def _is_live(self, q: Query, points: Points, edge: Edge) -> bool:
        live = q.get(live_edges, points.function)
        return live is None or edge in live

    def _brought(self, q: Query, points: Points, last: Edge, place: Place) -> Flow:
        """The state that an edge brings, replayed from the nearest node."""
        first, *rest = way = points.way_to(last)
        if self._is_backward:
            flow = self._run(q, points, first, place, self._behind(q, points, first, place))
            for edge in rest:
                flow = self._run(q, points, edge, place, self._back_over(q, points, edge, flow))
            return flow
        if not self._is_live(q, points, last):
            return Flow(UNREACHED)
        flow = self.state_at(q, place.at(first.source))
        for edge in way:
            flow = self._run(q, points, edge, place, flow)
            if flow.state is UNREACHED:
                break
            flow = flow.with_(self._analysis.refine(q, edge, flow.state))
        return flow

    def _behind(self, q: Query, points: Points, edge: Edge, place: Place) -> Flow:
        """Going backward, the state that an edge brings to the end of its source."""
        flow = Flow(self.states.best)
        if self._is_live(q, points, edge):
            flow = self.state_at(q, place.at(points.origin(edge)))
        return self._back_over(q, points, edge, flow)

    def _back_over(self, q: Query, points: Points, edge: Edge, flow: Flow) -> Flow:
        if self._is_live(q, points, edge):
            flow = flow.with_(self._analysis.refine(q, edge, flow.state))
        else:
            flow = Flow(self.states.best)
        if points.returning_twice and edge.source in points.calls:
            return self._jump(q, edge.source, flow)
        return flow

    def _run(self, q: Query, points: Points, edge: Edge, place: Place, flow: Flow) -> Flow:
        """The effect of the instruction that an edge leaves."""
        instruction = q.at = edge.source
        if flow.state is not UNREACHED and instruction in points.calls:
            is_jumped_to = instruction in points.returning_twice and not self._is_backward
            flow = self._call(q, Site(edge, place.context), place.round, flow)
            flow = self._jump(q, instruction, flow) if is_jumped_to else flow
        if flow.state is UNREACHED:
            return flow
        return flow.with_(self._analysis.transfer(q, instruction, flow.state))

    # Calls

    def _call(self, q: Query, site: Site, round: int, flow: Flow) -> Flow:
        analysis, call, meet = self._analysis, site.edge.source, self.states.meet
        callees = q.program.callees(q, call)
        found = Flow(self.states.best)
        if callees.runs_unknown_code:
            found = flow.with_(analysis.unknown_call(q, call, flow.state))
            if found.state == self.states.worst != flow.state:
                found = Flow(found.state, None, "it calls unknown code")
        for callee in callees.entered:
            result = self._result(q, site, callee, _round_of_callees(round))
            if result.state is not UNREACHED:
                state = meet(found.state, analysis.leave(q, call, callee, flow.state, result.state))
                if state != found.state:
                    found = Flow(state, result.because, "it comes back from a callee")
        return found

    def _result(self, q: Query, site: Site, callee: Any, round: int) -> Flow:
        context = self.labelling.context_of(q, site, callee)
        if context is None:
            return Flow(self.states.best)
        end = self.points(q, callee).ends[site.edge.is_exceptional and not self._is_backward]
        return self.state_at(q, Place(callee, end, context, round))

    def _jump(self, q: Query, call: Any, flow: Flow) -> Flow:
        if flow.state is UNREACHED:
            return flow
        return Flow(self._analysis.long_jump(q, call, flow.state), None, "a long jump may follow")

    def start_of(self, q: Query, edge: Edge, callee: Any) -> Any:
        """The point of a callee that an edge out of a call passes its state to."""
        return self.points(q, callee).starts[edge.is_exceptional and self._is_backward]

    def passed(self, q: Query, site: Site, callee: Any, round: int) -> Flow:
        """The state with which a call starts one of its callees."""
        call = site.edge.source
        place = Place(q.program.function_of(call), call, site.context, round)
        if self._is_backward:
            flow = self._behind(q, self.points(q, place.function), site.edge, place)
        else:
            flow = self.state_at(q, place)
        if flow.state is UNREACHED:
            return flow
        state = self._analysis.enter(q, call, callee, flow.state)
        return Flow(state, flow.because, "a call passes it")


def _round_of_callers(round: int) -> int:
    return round if round % 2 else max(round - 1, 0)


def _round_of_callees(round: int) -> int:
    return round - round % 2
