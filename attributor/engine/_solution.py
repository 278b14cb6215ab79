"""Starting a solve, and reading its result."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from attributor.engine._attribute import Attribute, Input, VirtualUse
from attributor.engine._check import check
from attributor.engine._explain import Explanation, explain
from attributor.engine._lattices import FLAG, describe, resolve_part
from attributor.engine._monitor import Monitor
from attributor.engine._node import Event, Node
from attributor.engine._profile import ProfilingSolver
from attributor.engine._query import GaveUp, Query
from attributor.engine._solver import Solver
from attributor.errors import AttributorError

if TYPE_CHECKING:
    import networkx

P = TypeVar("P", bound=Hashable)
V = TypeVar("V")

Seed = Attribute[Any, Any] | tuple[Attribute[Any, Any], Hashable]


class Statistics(NamedTuple):
    """The work of a solve. `by_attribute` maps a name to its nodes and runs."""

    nodes: int
    runs: int
    falls: int
    phases: int
    by_attribute: Mapping[str, tuple[int, int]]


class Solution:
    """The values at a fixpoint. A fact that no one asked about yet is solved when it is read."""

    def __init__(self, solver: Solver) -> None:
        self._solver = solver

    @property
    def program(self) -> Any:
        return self._solver.program

    @property
    def complete(self) -> bool:
        """False if the budget ran out or the monitor stopped. The values are sound all the same."""
        return not self._solver.exhausted

    @property
    def statistics(self) -> Statistics:
        solver = self._solver
        work: dict[str, tuple[int, int]] = {}
        for attribute, nodes in solver.nodes.items():
            count, runs = work.get(attribute.name, (0, 0))
            work[attribute.name] = (count + len(nodes), runs + sum(n.runs for n in nodes.values()))
        total = sum(count for count, _ in work.values())
        return Statistics(total, solver.runs, solver.falls, solver.phases + 1, work)

    def get(self, attribute: Attribute[P, V], position: P) -> V:
        return self._solver.solve(attribute, position).assumed  # type: ignore[no-any-return]

    def input(self, source: Input[P, V], key: P) -> V:
        """A view of the program, as the rules saw it."""
        try:
            return source(self._solver.query(None), key)
        except GaveUp as gave_up:
            place = self._solver.describe(key)
            raise AttributorError(
                f"the input '{source.name}' gives up at {place}: {gave_up.args[0]}"
            ) from None

    def ask(self, question: Callable[[Query], V]) -> V:
        """Run code that is written for a query, such as a helper of rules, on the final values."""
        asker = Node(Attribute("question", FLAG, lambda q, _: True), None)
        asker.settled = True
        try:
            return question(self._solver.query(asker))
        except GaveUp as gave_up:
            reason, at = gave_up.args
            place = "" if at is None else f" at {self._solver.describe(at)}"
            reason = reason or "a fact that it requires does not hold"
            raise AttributorError(f"the question gives up{place}: {reason}") from None

    def verify(self) -> None:
        """Run every rule again on the values so far. Raises `FixpointError` if one disagrees."""
        check(self._solver)

    def values(self, attribute: Attribute[P, V]) -> dict[P, V]:
        """The value at each position that has been solved."""
        nodes = self._solver.nodes.get(attribute, {})
        return {node.position: node.assumed for node in nodes.values() if node.settled}

    def text(self, attribute: Attribute[P, V], position: P) -> str:
        """The value in words."""
        return describe(attribute.lattice, self.get(attribute, position))

    def why(
        self, attribute: Attribute[P, V], position: P, part: V | str | None = None
    ) -> Explanation:
        """Why the value does or does not claim `part`: a value, a part's name, or else the best."""
        self._need_history("why")
        wanted = attribute.lattice.best if part is None else resolve_part(attribute.lattice, part)
        node = self._solver.solve(attribute, position)
        return explain(node, wanted, self._solver.describe)

    def graph(self) -> networkx.DiGraph[tuple[Any, Any]]:
        """Edges from each (attribute, position) to what its last run read, inputs included.

        An edge's `kind` is "required", "optional", "virtual" or "input".
        """
        from attributor.engine._graph import dependence_graph

        self._need_history("graph")
        return dependence_graph(self._solver, every_run=False)

    def outdated_by(self, source: Input[P, Any], key: P) -> set[tuple[Attribute[Any, Any], Any]]:
        """The facts whose value may change if this input does."""
        import networkx

        from attributor.engine._graph import dependence_graph

        self._need_history("outdated_by")
        graph = dependence_graph(self._solver, every_run=True)
        readers = networkx.ancestors(graph, (source, key)) if (source, key) in graph else ()
        return {reader for reader in readers if isinstance(reader[0], Attribute)}

    def _need_history(self, method: str) -> None:
        if not self._solver.explain:
            raise AttributorError(f"{method}() needs a solution made with explain=True")


def solve(
    program: object,
    seeds: Iterable[Seed],
    *,
    virtual_uses: Iterable[VirtualUse] = (),
    budget: int | None = None,
    monitor: Monitor | None = None,
    shuffle: int | None = None,
    explain: bool = True,
    verify: bool = False,
    on_event: Callable[[Event], object] | None = None,
    describe: Callable[[Any], str] = str,
) -> Solution:
    """Find the fixpoint of the seeds and of all that they read.

    seeds     (attribute, position) pairs, or attributes that list their own `positions`.
    budget    the most rule runs to make. Past it, what is unsettled keeps only what is known.
    monitor   can stop the solve in the same way, by a deadline or from another thread.
    shuffle   a seed for a random schedule, to test that the result does not depend on it.
    explain   keep reads and reasons, for `why` and `graph`. Without them a solve is faster.
    verify    run every rule again on the result; raises `FixpointError` if one disagrees.
    on_event  is called with each `Event`.
    describe  names a position or a place in messages.
    """
    if budget is not None and budget < 0:
        raise AttributorError(f"the budget must not be negative, but is {budget}")
    solver = (ProfilingSolver if monitor and monitor._profile else Solver)(
        program,
        virtual_uses=virtual_uses,
        budget=budget,
        monitor=monitor,
        shuffle=shuffle,
        explain=explain,
        on_event=on_event,
        describe=describe,
    )
    pairs = [pair for seed in seeds for pair in _pairs(program, seed)]
    for attribute, position in solver.worklist.ordered(pairs):
        solver.solve(attribute, position)
    solver.report()
    if verify:
        check(solver)
    return Solution(solver)


def _pairs(program: object, seed: Seed) -> list[tuple[Attribute[Any, Any], Hashable]]:
    if isinstance(seed, tuple):
        return [seed]
    if not isinstance(seed, Attribute):
        raise AttributorError(f"a seed is an attribute or (attribute, position), not {seed!r}")
    if seed.positions is None:
        raise AttributorError(f"'{seed.name}' lists no positions: seed it as (attribute, position)")
    return [(seed, position) for position in seed.positions(program)]
