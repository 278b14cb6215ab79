"""Solving a few nodes of a large cycle again, without the rest.

Holding the rest at its final values would not do: a loss that the edit has taken away could come
back round the cycle and keep itself alive. So the rest replays its falls in their first order,
and the few are solved against that. If each of them has lost, by the time at which it once did,
all that it lost then, every loss in the cycle still has a cause that came before it. If they also
end at their old values, the cycle is at the same fixpoint as before, and that is the best one.

An inductive cycle is the mirror image: its rises are replayed, so that no gain rests on itself.
"""

from __future__ import annotations

from contextlib import suppress
from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import Any, NamedTuple

from attributor.engine.explain.recorder import Recorder
from attributor.engine.explain.records import History, Move
from attributor.engine.incremental.dependences import move_alike
from attributor.engine.lattices import at_least
from attributor.engine.signals import Failed, Stop

_CHECK, _MOVE = 0, 1  # at one time, in this order, so that a loss cannot rest on its own effect
_TICK = 1e-6  # between the new moves that are fitted into the first order
_BELOW_ALL = -1  # the index of the replaying nodes, whose component stays open until the end


class Past(NamedTuple):
    """What a node did when it was last solved."""

    history: History
    given: Any
    moves: list[Move]
    value: Any

    @classmethod
    def of(cls, history: History) -> Past:
        return cls(history, history.given, history.moves, history.node.assumed)


class Replay:
    """One attempt to solve some nodes of a cycle again, each of which is given with its past."""

    def __init__(self, recorder: Recorder, pasts: list[Past], *, rising: bool) -> None:
        self._recorder, self._solver = recorder, recorder.solver
        self._pasts, self._rising = pasts, rising
        self._included: dict[History, Any] = {}  # the nodes that replay, with their final values
        self._events: list[tuple[float, int, int, History, Any]] = []
        self._tickets = count()
        self._check_times = sorted((m.time for past in pasts for m in past.moves), reverse=True)
        self._now = self._latest = 0.0
        self.joined: list[History] = []  # after a success, the new nodes that rest on the cycle

    def include(self, history: History) -> None:
        """Have a settled node of the cycle replay its moves, because a rule is about to read it."""
        node = history.node
        if history in self._included:
            return
        self._included[history] = node.assumed
        node.assumed = history.given if self._rising else node.attribute.best
        node.settled, node.provisional, node.index, node.readers = False, False, _BELOW_ALL, None
        for move in history.moves:
            if move.time <= self._now:
                node.assumed = move.value
            else:
                self._schedule(move, _MOVE, history)

    def run(self) -> list[History] | None:
        """The nodes that do not bear out their pasts, or None if there is no telling.

        Only if the list is empty does the solver keep what rests on the replay.
        """
        solver, recorder = self._solver, self._recorder
        clock, recorder.clock = recorder.clock, self._time_of_new_move
        solver.components.append(_BELOW_ALL)
        differing = None
        with suppress(Stop, Failed, Exception):  # solving the whole cycle will meet these again
            differing = self._play()
        recorder.clock = clock
        if differing is not None:
            self.joined = joined = recorder.open_histories()
            is_other_kind = any(each.node.is_inductive != self._rising for each in joined)
            if solver.crossed or is_other_kind or not move_alike(joined):
                differing = None  # the moves of two kinds, or of a widening, have no one order
        if differing == []:
            solver.components[0] = 0
            solver.iterate(0)
        else:
            solver.discard_unsettled()
        for history, value in self._included.items():
            node = history.node
            node.assumed, node.settled, node.readers, node.cross_readers = value, True, None, None
        return differing

    def _play(self) -> list[History]:
        solver, events = self._solver, self._events
        differing: dict[History, None] = {}
        for history, given, moves, _ in self._pasts:
            if history.key not in solver.nodes[history.kind]:
                solver.demand(history.kind, history.key)
                solver.iterate(_BELOW_ALL)
            if self._rising and not at_least(history.kind.lattice, history.given, given):
                differing[history] = None
            for move in moves:
                self._schedule(move, _CHECK, history)
        while events:
            self._now = events[0][0]
            while events and events[0][0] == self._now:
                _, action, _, history, value = heappop(events)
                node = history.node
                if action == _MOVE:
                    node.assumed = value
                    solver.propagate(node)
                    continue
                self._check_times.pop()
                better, worse = (node.assumed, value) if self._rising else (value, node.assumed)
                if not at_least(node.attribute.lattice, better, worse):
                    differing[history] = None
            solver.iterate(_BELOW_ALL)
        return [*differing, *(p.history for p in self._pasts if p.history.node.assumed != p.value)]

    def _schedule(self, move: Move, action: int, history: History) -> None:
        heappush(self._events, (move.time, action, next(self._tickets), history, move.value))

    def _time_of_new_move(self) -> float:
        """After all that has happened, and no later than the next check, which it may satisfy."""
        next_check = self._check_times[-1] if self._check_times else inf
        self._latest = min(max(self._latest, self._now) + _TICK, next_check)
        return self._latest
