"""Starting a solve, and reading its result."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from attributor._arguments import each_of, expect
from attributor._room import with_room
from attributor.engine._attribute import NOTHING, Attribute, Input, VirtualUse
from attributor.engine._check import check
from attributor.engine._explain import Explanation, default_part, explain, first_causes, first_step
from attributor.engine._follower import Change, Follower, Suggestion
from attributor.engine._lattices import FLAG, at_least, describe, resolve_part
from attributor.engine._monitor import Monitor
from attributor.engine._node import Event, Node
from attributor.engine._profile import ProfilingSolver
from attributor.engine._query import GaveUp, Query, assumptions
from attributor.engine._solver import Solver
from attributor.errors import AttributorError

if TYPE_CHECKING:
    import networkx

    from attributor.engine._ledger import Entry, Ledger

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

    def __init__(self, solver: Solver, seeds: list[Seed]) -> None:
        self._solver = solver
        self._seeds = seeds
        self._is_seeded = False
        self._budget = solver.budget
        self._ledger: Ledger | None = None
        self._follower: Follower | None = None
        self._manifests = 0

    @property
    def program(self) -> Any:
        return self._solver.program

    @property
    def complete(self) -> bool:
        """False if the budget ran out or the monitor stopped. The values are sound all the same."""
        return not self._solver.exhausted

    @property
    def statistics(self) -> Statistics:
        solver = self._seeded()
        work: dict[str, tuple[int, int]] = {}
        for attribute, nodes in solver.nodes.items():
            count, runs = work.get(attribute.name, (0, 0))
            work[attribute.name] = (count + len(nodes), runs + sum(n.runs for n in nodes.values()))
        total = sum(count for count, _ in work.values())
        return Statistics(total, solver.runs, solver.falls, solver.phases + 1, work)

    def get(self, attribute: Attribute[P, V], position: P) -> V:
        return self._node(attribute, position).assumed  # type: ignore[no-any-return]

    def input(self, source: Input[P, V], key: P) -> V:
        """A view of the program, as the rules saw it."""
        try:
            return source(self._current().query(None), key)
        except GaveUp as gave_up:
            place = self._solver.describe(key)
            raise AttributorError(
                f"the input '{source.name}' gives up at {place}: {gave_up.args[0]}"
            ) from None

    def ask(self, question: Callable[[Query], V]) -> V:
        """Run code that is written for a query, such as a helper of rules, on the final values."""
        asker = Node(NOTHING, None)
        asker.settled = True
        try:
            return question(self._current().query(asker))
        except GaveUp as gave_up:
            reason, at = gave_up.args
            place = "" if at is None else f" at {self._solver.describe(at)}"
            reason = reason or "a fact that it requires does not hold"
            raise AttributorError(f"the question gives up{place}: {reason}") from None

    def verify(self) -> None:
        """Run every rule again on the values so far. Raises `FixpointError` if one disagrees."""
        check(self._seeded())

    def values(self, attribute: Attribute[P, V]) -> dict[P, V]:
        """The value at each position that has been solved."""
        expect(attribute, Attribute, "the attribute")
        nodes = self._seeded().nodes.get(attribute, {})
        return {node.position: node.assumed for node in nodes.values() if node.settled}

    def text(self, attribute: Attribute[P, V], position: P) -> str:
        """The value in words."""
        return describe(attribute.lattice, self.get(attribute, position))

    def why(
        self, attribute: Attribute[P, V], position: P, part: V | str | None = None
    ) -> Explanation:
        """Why the value does or does not claim `part`: a value, a part's name, or else the best."""
        self._need_history("why")
        node = self._node(attribute, position)
        wanted = default_part(node) if part is None else resolve_part(attribute.lattice, part)
        return explain(node, wanted, self._solver.describe)

    def graph(self) -> networkx.DiGraph[tuple[Any, Any]]:
        """Edges from each (attribute, position) to what its last run read, inputs included.

        An edge's `kind` is "required", "optional", "virtual" or "input".
        """
        from attributor.engine._graph import dependence_graph

        self._need_history("graph")
        return dependence_graph(self._seeded())

    def outdated_by(self, source: Input[P, Any], key: P) -> set[tuple[Attribute[Any, Any], Any]]:
        """The facts whose value may change if this input does."""
        ledger = self._accounts("outdated_by")
        view = self._solver.inputs[source].get(key)
        readers = ledger.downstream(view) if view else ()
        return {(each.attribute, each.position) for each in readers if isinstance(each, Node)}

    def update(
        self, edited: Iterable[Hashable] = (), removed: Iterable[Hashable] = ()
    ) -> list[Change]:
        """Solve again what edits can reach, and list the changes to facts that were asked for.

        edited   positions and keys of inputs at which the program is different now.
        removed  those that it no longer has.

        A solution for a module finds out the edits by itself. Each update has the budget anew.
        """
        follower = self._follower
        if follower is None:
            raise AttributorError("update() needs a solution made with updatable=True")
        # A slip must show before the follower forgets the edits.
        named, gone = _positions(edited, "edited"), set(_positions(removed, "removed"))
        told = {place for position in (*named, *gone) for place in follower.places(position)}
        if gone:
            self._seeds = [s for s in self._seeds if isinstance(s, Attribute) or s[1] not in gone]
        with follower.updating(self) as (altered, suspect):
            altered |= told
            ledger = self._accounts("update")
            places = ledger.by_place if suspect is None else (*altered, *suspect)
            entries = [each for place in places for each in ledger.by_place.get(place, ())]
            if suspect is None:
                altered.update(ledger.by_place)
                entries += ledger.entries.values()
            ledger.all_is_provisional = self._is_seeded = False
            return self._revise([*entries, *ledger.provisional], altered, gone)

    @contextmanager
    def assuming(
        self, attribute: Attribute[P, V], position: P, part: V | str | None = None
    ) -> Iterator[list[Change]]:
        """Within the block, answer as if `part` were given. Gives the other facts that change."""
        solver, lattice = self._seeded(), attribute.lattice
        self._need_history("assuming")
        wanted = lattice.best if part is None else resolve_part(lattice, part)
        fact, before = (attribute, position), solver.assumptions
        node = solver.solve(*fact)
        was_asked = node in solver.asked
        solver.asked.add(node)  # so that it stays while it is assumed

        scope_of = getattr(solver.program, "scope_of", None)
        scope = solver.scopes[fact] = scope_of(position) if scope_of else position

        def assume(made: dict[Any, Any]) -> list[Entry]:
            entries = self._accounts("assuming").entries
            solver.assumptions = made
            # An update within the block may have dropped the node, or made another.
            now = solver.nodes[attribute].get(position), solver.inputs[assumptions].get(scope)
            return [entries[each] for each in now if each]

        given = lattice.join(solver.given(node), lattice.meet(lattice.best, wanted))
        manifests = self._manifests
        changes = self._revise(assume(before | {fact: given}), set(), ())
        try:
            yield [change for change in changes if change[:2] != fact]
        finally:
            outdated = assume(before)
            is_behind = self._follower is not None and self._follower.is_behind()
            if is_behind or self._manifests != manifests:
                self._accounts("assuming").provisional.update(dict.fromkeys(outdated))
                if not is_behind:
                    self.update()  # takes back what was written on the strength of the assumption
            else:
                self._revise(outdated, set(), ())
            if not was_asked:
                solver.asked.discard(node)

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
        solver = self._seeded()
        wanting = [
            node
            for node in solver.nodes[goal].values()
            if node in solver.asked and node.assumed != goal.lattice.best
        ]
        upstream = self._accounts("suggest").upstream(wanting)
        kinds = {node.attribute for node in first_causes(wanting)}
        causes = [
            (node.attribute, node.position)
            for node in upstream
            if isinstance(node, Node) and node.attribute in kinds and node.attribute.known
            if node.attribute.lattice is FLAG and not node.assumed and not first_step(node, True)[1]
        ]
        found = []
        for cause in causes:
            if solver.monitor and solver.monitor.stopped:
                break  # a trial could now only lose facts
            gains = [
                change.position
                for change in self.what_if(*cause)
                if change.attribute is goal and at_least(goal.lattice, change.new, change.old)
            ]
            if gains:
                found.append(Suggestion(*cause, gains))
        return sorted(found, key=lambda each: -len(each.gains))

    def _node(self, attribute: Attribute[Any, Any], position: Hashable) -> Node:
        solver = self._solver if self._follower is None else self._current()
        try:
            node = solver.solve(attribute, position)
        except (AttributeError, TypeError):
            _check_question(solver.program, attribute, position)
            raise
        if solver.explain:
            solver.asked.add(node)
        return node

    def _current(self) -> Solver:
        if self._follower and self._follower.is_behind():
            raise AttributorError("the program was edited since the solve: call update() first")
        return self._solver

    def _seeded(self) -> Solver:
        """An update leaves the seeds at new positions until something lists all facts."""
        solver = self._current()
        if not self._is_seeded:
            pairs = [pair for seed in self._seeds for pair in _pairs(solver.program, seed)]
            if self._follower:
                erased = {
                    seed
                    for seed in self._seeds
                    if isinstance(seed, tuple) and self._follower.is_gone(seed[1])
                }
                pairs = [pair for pair in pairs if pair not in erased]
            if pairs:
                with_room(lambda: [self._node(*each) for each in solver.worklist.ordered(pairs)])
            solver.report()
            self._is_seeded = True
        return solver

    def _follow(self, follower: Follower) -> None:
        self._follower = follower
        self._accounts("update")

    def _distrust_later_nodes(self) -> None:
        """What is solved from now on may rest on what a manifest wrote."""
        self._accounts("update").all_is_provisional = True
        self._manifests += 1

    def _accounts(self, method: str) -> Ledger:
        from attributor.engine._ledger import Ledger

        self._need_history(method)
        if self._solver.failure:
            raise self._solver.failure
        if self._ledger is None:
            self._ledger = Ledger(self._follower or Follower())
        self._ledger.enter(self._solver.take_settled())
        return self._ledger

    def _revise(self, outdated: list[Entry], edited: set[Hashable], gone: Any) -> list[Change]:
        from attributor.engine._revision import Revision

        solver = self._solver
        assert self._ledger
        if self._budget is not None:
            solver.budget = solver.runs + self._budget
        solver.exhausted, solver.pause = False, 0
        changes = Revision(solver, self._ledger, edited, gone).run(outdated)
        solver.exhausted |= self._ledger.has_cut_off()
        solver.report()
        return changes

    def _repr_html_(self) -> str:
        from attributor.engine._notebook import solution_html

        return solution_html(self, list(self._solver.nodes), self._solver.describe)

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
    updatable: bool = False,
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
    updatable also keep who read what, for `update`.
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
    solver = (ProfilingSolver if monitor and monitor._profile else Solver)(
        program,
        virtual_uses=each_of(virtual_uses, VirtualUse, "virtual_uses"),
        budget=budget,
        monitor=monitor,
        shuffle=shuffle,
        explain=explain or updatable,
        on_event=on_event,
        describe=describe,
    )
    solution = Solution(solver, list(seeds))
    solution._seeded()
    if verify:
        solution.verify()
    if updatable:
        solution._follow(Follower())
    return solution


def _check_question(program: object, attribute: Attribute[Any, Any], position: object) -> None:
    """After a failure, so that it costs a good question nothing: was the fault the asker's?"""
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


def _pairs(program: object, seed: Seed) -> list[tuple[Attribute[Any, Any], Hashable]]:
    if isinstance(seed, tuple) and len(seed) == 2:
        return [seed]
    if not isinstance(seed, Attribute):
        raise AttributorError(f"a seed is an attribute or (attribute, position), not {seed!r}")
    if seed.positions is None:
        raise AttributorError(f"'{seed.name}' lists no positions: seed it as (attribute, position)")
    return [(seed, position) for position in seed.positions(program)]
