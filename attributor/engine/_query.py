"""What a rule sees of the solver."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from attributor.engine._attribute import Attribute, Input, VirtualUse
from attributor.engine._lattices import resolve_part
from attributor.engine._node import Cause, InputNode, Node, Read, ReadKind
from attributor.errors import AttributorError

if TYPE_CHECKING:
    from attributor.engine._tables import Tables

P = TypeVar("P", bound=Hashable)
V = TypeVar("V")

Fact = tuple[Attribute[Any, Any], Any] | tuple[Attribute[Any, Any], Any, Any]
Assumptions = Mapping[tuple[Attribute[Any, Any], Any], Any]

_NO_ASSUMPTIONS: Assumptions = MappingProxyType({})


@Input
def assumptions(q: Query, scope: Hashable) -> Assumptions:
    solver = q._solver
    made = solver.assumptions.items()
    return MappingProxyType({fact: value for fact, value in made if solver.scopes[fact] == scope})


class GaveUp(BaseException):
    """Ends a run, with a reason and a place. No Exception, so that a rule does not catch it."""

    args: tuple[str | None, object]


class Query:
    """One run of a rule. Reading through it records the dependence and the reason.

    `program` is what was given to `solve`. `at` is the place in the program that the rule is
    looking at: set it, and explanations name that place for the reads that follow.
    """

    __slots__ = ("_final", "_has_required", "_node", "_solver", "_views", "at", "program")

    def __init__(self, solver: Tables, node: Node | None) -> None:
        self.program: Any = solver.program
        self.at: object = None
        self._solver = solver
        self._views = solver.views
        self._node = node
        self._final = True  # whether all that was read is settled
        self._has_required = False

    def get(self, attribute: Attribute[P, V], position: P) -> V:
        """The assumed value. The rule runs again when it changes."""
        solver, reader = self._solver, self._node
        if reader is None:
            raise _not_a_rule(attribute)
        node = solver.nodes[attribute].get(position) or solver.demand(attribute, position, reader)
        if node.settled:
            return node.assumed  # type: ignore[no-any-return]
        self._final = False
        readers = node.readers
        if readers is None or self._has_required or node.is_inductive != reader.is_inductive:
            return solver.depend(reader, node, False)  # type: ignore[no-any-return]
        # What `depend` comes to when a cycle is iterated.
        if solver.components[-1] > node.index:
            solver.merge_down_to(node.index)
        readers[reader] = reader.runs
        return node.assumed  # type: ignore[no-any-return]

    def require(self, attribute: Attribute[P, V], position: P) -> V:
        """The assumed value. Gives up if that is the worst, now or later, without another run."""
        solver, reader = self._solver, self._node
        if reader is None:
            raise _not_a_rule(attribute)
        node = solver.nodes[attribute].get(position) or solver.demand(attribute, position, reader)
        value: V = node.assumed
        if not node.settled:
            self._final, self._has_required = False, True
            value = solver.depend(reader, node, True)
        if value == attribute._worst:
            raise GaveUp(None, self.at)
        return value

    def give_up(self, reason: str, *, at: object = None, because: Fact | None = None) -> NoReturn:
        """End the run with no more than is known. `because` is a fact that was read and failed."""
        raise GaveUp(reason, self.at if at is None else at)

    def blame(self, bound: V, reason: str, *, at: object = None, because: Fact | None = None) -> V:
        """Note why the result is no better than `bound`, for `why`, and return `bound`.

        `because` is (attribute, position) or (attribute, position, part), read in this run.
        """
        return bound

    def assumptions(self, scope: Hashable) -> Assumptions:
        """What `Solution.assuming` now assumes in `scope`, as {(attribute, position): value}.

        A position's scope is `program.scope_of(position)`, or without that method the position.
        Like an input, this records the dependence, and inputs and known values may call it.
        """
        return _NO_ASSUMPTIONS

    def exclude_virtual_uses(self, value: Hashable) -> None:
        """Give up if a use of `value` may yet appear. Call this before relying on all its uses."""
        for use in self._virtual_uses(value):
            self._exclude(use)

    def exclude_virtual_accesses(self, value: Hashable) -> None:
        """Give up if a read or a write through `value` may yet appear."""
        for use in self._virtual_uses(value):
            if use.accesses or use.writes:
                self._exclude(use)

    def exclude_virtual_writes(self, value: Hashable) -> None:
        """Give up if the contents of `value` may yet change. Call this before relying on them."""
        for use in self._virtual_uses(value):
            if use.writes:
                self._exclude(use)

    def _virtual_uses(self, value: Hashable) -> Sequence[VirtualUse]:
        """Those given to the solve, and those that the program itself has, if it can have any."""
        given = self._solver.virtual_uses.get(value, ())
        hidden = getattr(self.program, "hidden_uses", None)
        return given if hidden is None else (*given, *hidden(self, value))

    def _exclude(self, use: VirtualUse) -> None:
        at = self.at
        if use.may_appear(self):
            self._stop(use.reason)
        self.at = at

    def _stop(self, reason: str | None, at: object = None) -> NoReturn:
        raise GaveUp(reason, self.at if at is None else at)

    def _input(self, source: Input[P, V], key: P) -> V:
        """An input that is not among the views yet, or that failed."""
        solver = self._solver
        failed = solver.inputs[source]
        if failed and key in failed:
            self._fail(failed[key].failure)
        q = solver.bystander
        at, q.at = q.at, None
        try:
            value: V = solver.view(source, key, q)
        except (GaveUp, Exception) as failure:
            failed[key] = InputNode(source, key)
            failed[key].failure = failure
            q.at = at
            self._fail(failure)
        q.at = at
        self._views[source][key] = value
        return value

    def _fail(self, failure: BaseException | None) -> NoReturn:
        assert failure
        if isinstance(failure, GaveUp):
            self._stop(*failure.args)
        raise failure


class RecordingQuery(Query):
    """A query that also keeps what was read, and why the result is no better."""

    __slots__ = ("_inputs", "_last_low", "_virtual", "causes", "reads")

    def __init__(self, solver: Tables, node: Node | None, inputs: dict[InputNode, None]) -> None:
        Query.__init__(self, solver, node)
        self._inputs = inputs
        self._virtual: VirtualUse | None = None
        self._last_low: Node | None = None  # what a virtual use read last that was not the best
        self.reads: dict[Node, Read] = {}
        self.causes: list[Cause] = []

    def get(self, attribute: Attribute[P, V], position: P) -> V:
        return self._read(attribute, position, "optional")  # type: ignore[no-any-return]

    def require(self, attribute: Attribute[P, V], position: P) -> V:
        value: V = self._read(attribute, position, "required")
        if value == attribute._worst:
            source = self._solver.nodes[attribute][position]
            self._stop(self._virtual and self._virtual.reason, None, source)
        return value

    def give_up(self, reason: str, *, at: object = None, because: Fact | None = None) -> NoReturn:
        if self._node:
            self.blame(self._node.attribute._worst, reason, at=at, because=because)
        raise GaveUp(reason, self.at if at is None else at)

    def blame(self, bound: V, reason: str, *, at: object = None, because: Fact | None = None) -> V:
        source = self._solver.nodes[because[0]].get(because[1]) if because else None
        part = None
        if because and len(because) == 3:
            part = resolve_part(because[0].lattice, because[2])
        self.causes.append(Cause(bound, reason, self.at if at is None else at, source, part))
        return bound

    def assumptions(self, scope: Hashable) -> Assumptions:
        return assumptions(self, scope)

    def _exclude(self, use: VirtualUse) -> None:
        outer, at = self._virtual, self.at
        self._virtual, self._last_low = use, None
        if use.may_appear(self):
            self._stop(use.reason, None, self._last_low)
        self._virtual, self.at = outer, at

    def _stop(self, reason: str | None, at: object = None, source: Node | None = None) -> NoReturn:
        at = self.at if at is None else at
        if self._node:
            self.causes.append(Cause(self._node.attribute._worst, reason, at, source))
        raise GaveUp(reason, at)

    def _read(self, attribute: Attribute[Any, Any], position: Any, kind: ReadKind) -> Any:
        solver, reader = self._solver, self._node
        if reader is None:
            raise _not_a_rule(attribute)
        node = solver.nodes[attribute].get(position)
        if node is None or (solver.revision and not solver.revision.admits(node)):
            node = solver.demand(attribute, position, reader)
        if node.settled:
            value = node.assumed
        else:
            self._final = False
            value = solver.depend(reader, node, kind == "required")
        if self._virtual and value != attribute._best:
            self._last_low = node
        earlier = self.reads.get(node)
        if earlier is None or kind == "required":
            at = earlier.at if earlier else self.at
            self.reads[node] = Read("virtual" if self._virtual else kind, at, value)
        return value

    def _input(self, source: Input[P, V], key: P) -> V:
        solver = self._solver
        nodes = solver.inputs[source]
        node = nodes.get(key)
        if node is None or (solver.revision and not solver.revision.admits(node)):
            node = nodes[key] = solver.compute(source, key)
            solver.settled.append(node)
        self._inputs[node] = None
        if node.failure is not None:
            self._fail(node.failure)
        return node.value  # type: ignore[no-any-return]


def _not_a_rule(attribute: Attribute[Any, Any]) -> AttributorError:
    return AttributorError(f"only a rule may read an attribute, here {attribute!r}")
