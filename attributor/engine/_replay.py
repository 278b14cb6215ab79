"""Solving a few nodes of a large cycle again, without the rest.

Holding the rest at its final values would not do: a loss that the edit has taken away could come
back round the cycle and keep itself alive. So the rest *replays* its falls in their first order,
and the few are solved against that. If each of them has lost, by the time at which it once did,
all that it lost then, every loss in the cycle still has a cause that came before it. If they also
end at their old values, the cycle is at the same fixpoint as before, and that is the best one.

An inductive cycle is the mirror image: its rises are replayed, so that no gain rests on itself.
"""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from heapq import heappop, heappush
from itertools import count
from typing import Any

from attributor.engine._attribute import NOTHING
from attributor.engine._lattices import at_least
from attributor.engine._node import Fall, History, Node
from attributor.engine._signals import OutOfBudget, RuleFailed, TooDeep
from attributor.engine._solver import Solver

_CHECK, _MOVE = 0, 1  # at one time, in this order, so that a loss cannot rest on its own effect
_TICK = 1e-6  # between the moves that are fitted into the first order


class Replay:
    """One attempt. It takes the solver's stack, and `finish` or `abandon` gives that back."""

    def __init__(self, solver: Solver, *, rising: bool) -> None:
        self._solver = solver
        self._rising = rising
        self._final: dict[Node, Any] = {}  # the nodes that replay, with their values
        self._events: list[tuple[float, int, int, Node, Any]] = []
        self._tickets = count()
        self._now = 0.0
        self._timed: dict[Node, int] = {}  # how many of a node's new moves have their time
        # The lowest component stays open until the end. Replaying nodes share its first place.
        stand_in = Node(NOTHING, None)
        stand_in.settled = True
        solver._stack, solver.components, solver._held = [stand_in], [0], 1

    def cast(self, node: Node) -> None:
        """Have a settled node replay its moves."""
        if node in self._final:
            return
        assert node.history
        self._final[node] = node.assumed
        node.assumed = node.history.given if self._rising else node.attribute._best
        node.settled, node.index = False, 0
        for move in node.history.moves:
            if move.time <= self._now:
                node.assumed = move.value
            else:
                self._schedule(move, _MOVE, node)

    def run(self, watched: Iterable[tuple[Node, History, Any]]) -> list[Node] | None:
        """Solve nodes that were retired, each given with its old history and value.

        Gives those that do not bear their old story out, or None if there is no telling.
        """
        solver, events, rising = self._solver, self._events, self._rising
        old = {}
        differing: dict[Node, None] = {}
        for node, history, value in watched:
            if not self._iterate(node):
                return None
            old[node] = value
            assert node.history
            if rising and not at_least(node.attribute.lattice, node.history.given, history.given):
                differing[node] = None
            for move in history.moves:
                self._schedule(move, _CHECK, node)
        while True:
            if not self._iterate():
                return None
            if solver.moved:
                self._fit_in_new_moves([node for node in solver.moved if not node.settled])
                solver.moved.clear()
            if not events:
                break
            self._now = events[0][0]
            while events and events[0][0] == self._now:
                _, kind, _, node, value = heappop(events)
                if kind == _MOVE:
                    node.assumed = value
                    (solver._tell_readers_of_rise if rising else solver._tell_readers)(node)
                    continue
                better, worse = (node.assumed, value) if rising else (value, node.assumed)
                if not at_least(node.attribute.lattice, better, worse):
                    differing[node] = None
        return [*differing, *(node for node, value in old.items() if node.assumed != value)]

    def finish(self) -> list[Node]:
        """Settle the nodes that have joined the cycle, and give them."""
        self._restore()
        solver = self._solver
        nodes = [node for node in solver._stack if not node.settled]
        solver._settle_from(0)
        solver.start_afresh()
        return nodes

    def abandon(self) -> None:
        self._restore()
        self._solver.start_afresh()

    def _iterate(self, retired: Node | None = None) -> bool:
        """Run until nothing changes. False if that failed, or needs moves of the other kind."""
        solver = self._solver
        try:
            if retired and retired.position not in solver.nodes[retired.attribute]:
                node = solver._create(retired.attribute, retired.position)
                if not node.settled:
                    solver.components.append(node.index)
                    solver._enqueue(node)
            while True:
                with suppress(TooDeep):
                    solver._drain(0)
                    break
        except (OutOfBudget, RuleFailed, Exception):
            return False
        new = [node.attribute for node in solver._stack[solver._held :] if not node.settled]
        solver._held = len(solver._stack)
        return not (solver._watched or any(a.inductive != self._rising or a.widen for a in new))

    def _schedule(self, move: Fall, kind: int, node: Node) -> None:
        heappush(self._events, (move.time, kind, next(self._tickets), node, move.value))

    def _fit_in_new_moves(self, nodes: list[Node]) -> None:
        """Time them after what has been replayed, and no later than what is yet to be."""
        new = []
        for node in nodes:
            assert node.history
            moves = node.history.moves
            new += [(moves[n].time, n, moves) for n in range(self._timed.get(node, 0), len(moves))]
            self._timed[node] = len(moves)
        limit = self._events[0][0] if self._events else self._now + 1
        for tick, (_, n, moves) in enumerate(sorted(new, key=lambda each: each[0]), 1):
            moves[n] = moves[n]._replace(time=min(self._now + tick * _TICK, limit))

    def _restore(self) -> None:
        for node, value in self._final.items():
            node.assumed, node.settled, node.readers, node.onlookers = value, True, None, None
