"""Starting a solve, and reading its result."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import AbstractContextManager
from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple

from attributor._arguments import each_of, expect
from attributor._room import with_room
from attributor.engine.declarations import AnyAttribute, Attribute, Fact, Input, P, V, VirtualUse
from attributor.engine.events import Event, Events
from attributor.engine.explain.reasons import Explanation, Question, default_part
from attributor.engine.explain.recorder import Recorder
from attributor.engine.explain.records import History
from attributor.engine.incremental.follower import Change, Follower, Suggestion
from attributor.engine.lattices import Without, describe_value, resolve_part
from attributor.engine.monitor import Limits, Monitor, Profiler
from attributor.engine.node import Node
from attributor.engine.query import GaveUp, Query
from attributor.engine.replacing import definitions
from attributor.engine.solver import Solver
from attributor.engine.verify import verify
from attributor.errors import AttributorError

if TYPE_CHECKING:
    import networkx

    from attributor.engine.incremental.updater import Updater

Seed = AnyAttribute | Fact


class Statistics(NamedTuple):
    """The work of a solve. `by_attribute` maps a name to its nodes and runs."""

    nodes: int
    runs: int
    falls: int
    phases: int
    by_attribute: Mapping[str, tuple[int, int]]


class Solution:
    """The values at a fixpoint. A fact that no one asked about yet is solved when it is read."""

    def __init__(
        self,
        solver: Solver,
        seeds: list[Seed],
        limits: Limits,
        recorder: Recorder | None,
        follower: Follower | None,
    ) -> None:
        self.follower: Follower | None = follower
        self._solver, self._seeds, self._limits, self._recorder = solver, seeds, limits, recorder
        self._is_seeded = False
        self._made_updater: Updater | None = None

    @property
    def program(self) -> Any:
        return self._solver.program

    @property
    def complete(self) -> bool:
        """False if the budget ran out or the monitor stopped. The values are sound all the same."""
        return not self._solver.is_cut_off

    @property
    def attributes(self) -> list[Attribute[Any, Any]]:
        """Those that have been solved at some position."""
        return [attribute for attribute, nodes in self._seeded().nodes.items() if nodes]

    @property
    def statistics(self) -> Statistics:
        solver = self._seeded()
        work: dict[str, tuple[int, int]] = {}
        for attribute in self.attributes:
            nodes = solver.nodes[attribute].values()
            count, runs = work.get(attribute.name, (0, 0))
            work[attribute.name] = (count + len(nodes), runs + sum(node.runs for node in nodes))
        total = sum(count for count, _ in work.values())
        return Statistics(total, solver.runs, solver.falls, solver.phases + 1, work)

    def get(self, attribute: Attribute[P, V], position: P) -> V:
        value: V = self._node(attribute, position).assumed
        return value

    def values(self, attribute: Attribute[P, V]) -> dict[P, V]:
        """The value at each position that has been solved."""
        expect(attribute, Attribute, "the attribute")
        nodes = self._seeded().nodes.get(attribute, {})
        return {node.position: node.assumed for node in nodes.values() if node.settled}

    def text(self, attribute: Attribute[P, V], position: P) -> str:
        """The value in words."""
        return describe_value(attribute.lattice, self.get(attribute, position))

    def input(self, source: Input[P, V], key: P) -> V:
        """A view of the program, as the rules saw it."""
        try:
            return source(self._current().input_query, key)
        except GaveUp as gave_up:
            place = self._solver.describe(key)
            raise AttributorError(
                f"the input '{source.name}' gives up at {place}: {gave_up.args[0]}"
            ) from None

    def ask(self, question: Callable[[Query], V]) -> V:
        """Run code that is written for a query, such as a helper of rules, on the final values."""
        solver = self._current()
        try:
            return question(solver.new_query(solver.solve))
        except GaveUp as gave_up:
            reason, at, _ = gave_up.args
            place = "" if at is None else f" at {solver.describe(at)}"
            reason = reason or "a fact that it requires does not hold"
            raise AttributorError(f"the question gives up{place}: {reason}") from None

    def verify(self) -> None:
        """Run every rule again on the values so far. Raises `FixpointError` if one disagrees."""
        solver, runs_left = self._seeded(), self._limits.runs_left
        self._limits.allow(inf)  # a rule may now read nodes that no run needed
        try:
            verify(solver)
        finally:
            self._limits.allow(runs_left)

    def why(
        self, attribute: Attribute[P, V], position: P, part: V | Without | str | None = None
    ) -> Explanation:
        """Why the value does or does not claim `part`: a value, a part's name, or else the best.

        With `Without(member)` it says why a set has that member.
        """
        self._records("why")
        return Explanation(self.question(attribute, position, part), self._solver.describe)

    def question(
        self, attribute: Attribute[P, V], position: P, part: V | Without | str | None = None
    ) -> Question:
        """The same as `why`, to be answered one step at a time."""
        history = self._history("question", attribute, position)
        wanted = default_part(history) if part is None else resolve_part(attribute.lattice, part)
        return Question(history, wanted)

    def reads(self, attribute: Attribute[P, V], position: P) -> dict[Fact, str]:
        """The facts that the last run read, each as "required", "optional" or "virtual"."""
        reads = self._history("reads", attribute, position).reads
        return {(source.kind, source.key): read.how for source, read in reads.items()}

    def graph(self) -> networkx.DiGraph[tuple[Any, Any]]:
        """Edges from each (attribute, position) to what its last run read, inputs included.

        An edge's `kind` is "required", "optional", "virtual" or "input".
        """
        from attributor.engine.explain.graph import dependence_graph

        recorder = self._records("graph")
        self._seeded()
        return dependence_graph(recorder)

    def outdated_by(self, source: Input[P, Any], key: P) -> set[tuple[Attribute[Any, Any], Any]]:
        """The facts whose value may change if this input does."""
        return self._updater("outdated_by").outdated_by(source, key)

    def update(
        self, edited: Iterable[Hashable] = (), removed: Iterable[Hashable] = ()
    ) -> list[Change]:
        """Solve again what edits can reach, and list the changes to facts that were asked for.

        edited   positions and keys of inputs at which the program is different now.
        removed  those that it no longer has.

        A solution for a module finds out the edits by itself. Each update has the budget anew.
        """
        if self.follower is None:
            raise AttributorError("update() needs a solution made with updatable=True")
        named, gone = _positions(edited, "edited"), set(_positions(removed, "removed"))
        if gone:
            self._seeds = [s for s in self._seeds if isinstance(s, Attribute) or s[1] not in gone]
        self._is_seeded = False
        self._solver.long_falls.start_anew()
        return self._updater("update").update(named, gone)

    def note_manifest(self) -> None:
        """Say that facts were written into the program, and that the follower will take them back.

        Whatever is solved before the next update may rest on them, so that solves it again.
        """
        self._updater("note_manifest").note_manifest()

    def assuming(
        self, attribute: Attribute[P, V], position: P, part: V | str | None = None
    ) -> AbstractContextManager[list[Change]]:
        """Within the block, answer as if `part` were given. Gives the other facts that change."""
        from attributor.engine.incremental.what_if import assuming

        self._seeded()
        wanted = attribute.best if part is None else resolve_part(attribute.lattice, part)
        return assuming(self._updater("assuming"), (attribute, position), wanted, self.update)

    def what_if(
        self, attribute: Attribute[P, V], position: P, part: V | str | None = None
    ) -> list[Change]:
        """What else would change, of the facts that were asked for, if `part` were given."""
        with self.assuming(attribute, position, part) as changes:
            return changes

    def suggest(self, goal: Attribute[Any, Any]) -> list[Suggestion]:
        """The single assumptions that improve `goal` where it was asked for, the best first.

        It tries flags that a program can state, of the kinds at which the goal's losses begin.
        """
        from attributor.engine.incremental.what_if import suggest

        self._seeded()
        return suggest(self._updater("suggest"), goal, self.what_if)

    def _repr_html_(self) -> str:
        from attributor.engine.explain.notebook import solution_html

        return solution_html(self, self._solver.describe)

    def _node(self, attribute: AnyAttribute, position: Hashable) -> Node:
        solver = self._current() if self.follower else self._solver
        try:
            node = solver.solve(attribute, position)
        except (AttributeError, TypeError):
            _check_question(solver.program, attribute, position)
            raise
        if self._recorder:
            self._recorder.asked.add(self._recorder.history(node))
        return node

    def _current(self) -> Solver:
        if self.follower and self.follower.is_behind():
            raise AttributorError("the program was edited since the solve: call update() first")
        return self._solver

    def _seeded(self) -> Solver:
        """An update leaves the seeds at new positions until something lists all facts."""
        solver = self._current()
        if not self._is_seeded:
            facts = [fact for seed in self._seeds for fact in self._facts_of(seed)]
            if facts := solver.worklist.order_seeds(facts):
                with_room(lambda: [self._node(*fact) for fact in facts])
            self._limits.report()
            self._is_seeded = True
        return solver

    def _facts_of(self, seed: Seed) -> list[Fact]:
        if isinstance(seed, tuple) and len(seed) == 2:
            return [] if self.follower and self.follower.is_gone(seed[1]) else [seed]
        if not isinstance(seed, Attribute):
            raise AttributorError(f"a seed is an attribute or (attribute, position), not {seed!r}")
        if seed.positions is None:
            raise AttributorError(
                f"'{seed.name}' lists no positions: seed it as (attribute, position)"
            )
        return [(seed, position) for position in seed.positions(self.program)]

    def _records(self, method: str) -> Recorder:
        if self._recorder is None:
            raise AttributorError(f"{method}() needs a solution made with explain=True")
        return self._recorder

    def _history(self, method: str, attribute: AnyAttribute, position: Hashable) -> History:
        return self._records(method).history(self._node(attribute, position))

    def _updater(self, method: str) -> Updater:
        from attributor.engine.incremental.updater import Updater

        if self._made_updater is None:
            follower = self.follower or Follower()
            self._made_updater = Updater(self._records(method), self._limits, follower)
        return self._made_updater


def solve(
    program: object,
    seeds: Iterable[Seed],
    *,
    virtual_uses: Iterable[VirtualUse] = (),
    replace: Mapping[Attribute[Any, Any], Attribute[Any, Any]] | None = None,
    disable: Iterable[Attribute[Any, Any]] = (),
    budget: int | None = None,
    monitor: Monitor | None = None,
    shuffle: int | None = None,
    explain: bool = True,
    updatable: bool | Follower = False,
    verify: bool = False,
    on_event: Callable[[Event], object] | None = None,
    describe: Callable[[Any], str] = str,
) -> Solution:
    """Find the fixpoint of the seeds and of all that they read.

    seeds     (attribute, position) pairs, or attributes that list their own `positions`.
    replace   maps an attribute to another, of the same lattice and kind, whose rule it then runs.
              It adds to the program's own `replacements`, if that has any.
    disable   attributes that run no rule, and so have their known values.
    budget    the most rule runs to make. Past it, what is unsettled keeps only what is known.
    monitor   can stop the solve in the same way, by a deadline or from another thread.
    shuffle   a seed for a random schedule, to test that the result does not depend on it.
    explain   keep reads and reasons, for `why` and `graph`. Without them a solve is faster.
    updatable also keep who read what, for `update`. A `Follower` here finds out the edits.
    verify    run every rule again on the result; raises `FixpointError` if one disagrees.
    on_event  is called with each `Event`.
    describe  names a position or a place in messages.
    """
    expect(seeds, Iterable, "the seeds", "; put a single one in a list")
    expect(0 if budget is None else budget, int, "the budget")
    if monitor is not None:
        expect(monitor, Monitor, "the monitor")
    if budget is not None and budget < 0:
        raise AttributorError(f"the budget must not be negative, but is {budget}")
    uses = each_of(virtual_uses, VirtualUse, "virtual_uses")
    rules = definitions(getattr(program, "replacements", {}), ()) | definitions(replace, disable)
    solver = Solver(program, rules, uses, shuffle, describe)
    if monitor and monitor._on_long_fall:
        solver.long_falls.report = monitor._on_long_fall
    limits = Limits(solver, budget, monitor)
    recorder = Recorder(solver) if explain or updatable else None
    observers = [
        limits if monitor or budget is not None else None,
        recorder,
        Profiler(monitor) if monitor and monitor._profile else None,
        Events(solver, on_event) if on_event else None,
    ]
    solver.set_observers([each for each in observers if each])
    follower = updatable if isinstance(updatable, Follower) else Follower() if updatable else None
    solution = Solution(solver, list(seeds), limits, recorder, follower)
    solution._seeded()
    if verify:
        solution.verify()
    if follower:
        solution._updater("update").dependences()  # now, so that the first update is as quick
    return solution


def _check_question(program: object, attribute: AnyAttribute, position: object) -> None:
    """Raise a clear error if a failure was the asker's fault. A good question never pays for it."""
    expect(attribute, Attribute, "the attribute", "; it comes before the position")
    expect(position, Hashable, "a position")
    if isinstance(position, str | None) and attribute.positions:
        kinds = {type(each).__name__ for each in attribute.positions(program)}
        if kinds and type(position).__name__ not in kinds:
            wanted = " or ".join(sorted(kinds))
            raise AttributorError(f"'{attribute.name}' is about a {wanted}, not {position!r}")


def _positions(given: Iterable[Hashable], what: str) -> list[Hashable]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise AttributorError(f"{what} must be a list of positions; put a single one in a list")
    positions = list(given)
    for position in positions:
        expect(position, Hashable, "a position")
    return positions
