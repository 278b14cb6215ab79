"""The program points of a function, in the order in which an analysis passes them.

An instruction is the point just before it. Its effect lies on the edges that leave it, so a
backward analysis is a forward one on the reversed edges.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from attrs import frozen

from attributor.engine import CappedSet, Input, Ordered, Query, attribute
from attributor.graphs import closure
from attributor.portable import Edge, FlowGraph, flow_graph

_LONGEST_REPLAY = 16


@frozen
class Exit:
    """The point at which a function returns, or with `is_exceptional` is left by an exception."""

    function: Any
    is_exceptional: bool = False


class Points:
    """The points of one function, for one direction.

    arriving    the edges over which a state comes to each point.
    starts      where a state comes from the callers; at the `ends` it goes back to them.
    loop_heads  every cycle has one, and one of its `back_edges`.
    heads       those three together. They cut the cycles through calls too.
    kept        the points that have nodes. The state at any other is replayed from one of these.
    """

    def __init__(self, q: Query, function: Any, graph: FlowGraph, is_backward: bool) -> None:
        self.function, self.is_backward = function, is_backward
        # An instruction that ends the program still has its effect, on an edge that is never live.
        self.leaving = {each: out or [Edge(each, None)] for each, out in graph.successors.items()}
        exits: list[Any] = [Exit(function), Exit(function, True)]
        self.starts, self.ends = (exits, [graph.entry]) if is_backward else ([graph.entry], exits)
        in_order = [*graph.instructions, *exits][:: -1 if is_backward else 1]
        self.arriving: dict[Any, list[Edge]] = {point: [] for point in in_order}
        for edge in self.edges():
            self.arriving[edge.source if is_backward else self._target(edge)].append(edge)

        rank = {point: number for number, point in enumerate(in_order)}
        back = {e: p for p in in_order for e in self.arriving[p] if rank[self.origin(e)] >= rank[p]}
        self.back_edges, self.loop_heads = frozenset(back), frozenset(back.values())
        self.calls = {each for each in graph.instructions if q.program.is_call(each)}
        self.returning_twice = {each for each in self.calls if q.program.returns_twice(q, each)}
        self.heads = frozenset([*self.starts, *self.ends, *self.loop_heads])
        self.kept = set(self.heads)
        self._keep_forks_and_merges()

    def edges(self) -> Iterator[Edge]:
        return (edge for out in self.leaving.values() for edge in out)

    def origin(self, edge: Edge) -> Any:
        """The point from which the analysis enters an edge."""
        return self._target(edge) if self.is_backward else edge.source

    def _target(self, edge: Edge) -> Any:
        return Exit(self.function, edge.is_exceptional) if edge.target is None else edge.target

    def _keep_forks_and_merges(self) -> None:
        """Also keep what a callee reads, and enough others that no replay is long."""
        left = set()
        for edge in self.edges():
            origin = self.origin(edge)
            if origin in left or edge.source in self.calls:
                self.kept.add(origin)
            left.add(origin)
        distance: dict[Any, int] = {}
        for point, edges in self.arriving.items():
            if point not in self.kept and len(edges) == 1:
                distance[point] = distance.get(self.origin(edges[0]), 0) + 1
            if not 0 < distance.get(point, 0) <= _LONGEST_REPLAY:
                self.kept.add(point)
                distance[point] = 0

    def way_to(self, edge: Edge) -> list[Edge]:
        """The edges from the nearest kept point up to this one, in the order of the analysis."""
        way = [edge]
        while (origin := self.origin(way[-1])) not in self.kept:
            way.append(self.arriving[origin][0])
        return way[::-1]


@Input
def points_of(q: Query, key: tuple[Any, bool]) -> Points:
    """The points of a function, given with whether the analysis is backward."""
    function, is_backward = key
    graph = flow_graph(q, function)
    if graph is None:
        q.give_up("it has no body", at=function)
    return Points(q, function, graph, is_backward)


class _Edges(CappedSet[Edge]):
    def describe(self, value: frozenset[Edge] | None) -> str:
        return "all" if value is None else f"{len(value)} of them"


@attribute(_Edges())
def live_edges(q: Query, function: Any) -> frozenset[Edge] | None:
    """The edges that a call of the function may take."""
    graph = flow_graph(q, function)
    assert graph

    def live_from(instruction: Any) -> list[Edge]:
        return [e for e in graph.successors.get(instruction, ()) if q.program.is_live(q, e)]

    return Ordered(closure(live_from(graph.entry), lambda edge: live_from(edge.target)))
