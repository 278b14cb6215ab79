"""What a rule sees of the solver."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NoReturn, cast

from attributor.engine.contributions import Contribution, collect, deliver, gate
from attributor.engine.declarations import AnyAttribute, Attribute, Fact, Input, P, V, VirtualUse
from attributor.errors import AttributorError

if TYPE_CHECKING:
    from attributor.engine.node import Node
    from attributor.engine.solver import Solver

Because = Fact | tuple[AnyAttribute, Any, Any]  # a fact, and perhaps the part of it that failed
Demand = Callable[[AnyAttribute, Any], "Node"]

_NO_ASSUMPTIONS: Mapping[Fact, Any] = MappingProxyType({})


class GaveUp(BaseException):
    """Ends the run of a rule. Its `args` are the reason, the place and the fact that failed.

    Each may be None. It is not an `Exception`, so that no rule catches it by mistake.
    """

    args: tuple[str | None, object, Because | None]


class Query:
    """A rule's access to the solve. Reading through it records the dependence and the reason.

    `program` is what was given to `solve`. `at` is the place in the program that the rule is
    looking at: set it, and explanations name that place for the reads that follow.
    """

    __slots__ = ("_demand", "_inputs", "_nodes", "_solver", "at", "program")

    def __init__(self, solver: Solver, demand: Demand | None) -> None:
        """`demand` makes a missing node. A query without it finds none, and refuses every read."""
        self.program: Any = solver.program
        self.at: object = None
        self._solver = solver
        self._inputs = solver.inputs
        self._nodes = solver.nodes if demand else defaultdict(dict)
        self._demand = demand or _refuse

    def get(self, attribute: Attribute[P, V], position: P) -> V:
        """The assumed value. The rule runs again when it changes."""
        node = self._nodes[attribute].get(position) or self._demand(attribute, position)
        value: V = node.assumed
        if node.settled:
            return value
        reader = self._solver.reader
        assert reader
        if node.index < reader.lowlink:
            reader.lowlink = node.index
        if node.is_inductive is not reader.is_inductive:
            return cast("V", self._solver.read_across(node, reader))
        if node.provisional:
            reader.read_provisional = True
        if node.readers is None:
            node.readers = {}
        node.readers[reader] = reader.runs
        return value

    def require(self, attribute: Attribute[P, V], position: P) -> V:
        """The assumed value. Gives up if that is the worst, now or later, without another run."""
        value = self.get(attribute, position)
        if value == attribute.worst:
            raise GaveUp(None, self.at, (attribute, position))
        node = self._nodes[attribute][position]
        if not node.settled and (reader := self._solver.reader):
            if reader.required is None:
                reader.required = set()
            reader.required.add(node)
        return value

    def give_up(
        self, reason: str, *, at: object = None, because: Because | None = None
    ) -> NoReturn:
        """End the run with no more than is known. `because` is a fact that was read and failed."""
        raise GaveUp(reason, self.at if at is None else at, because)

    def attempt(self, code: Callable[[], V], otherwise: V) -> V:
        """What `code` gives, or `otherwise` if it gives up. What it requires, the rule does not."""
        reader = self._solver.reader
        required = set(reader.required) if reader and reader.required else None
        try:
            return code()
        except GaveUp as gave_up:
            reason, at, because = gave_up.args
            return self.blame(otherwise, reason or "it needs a fact", at=at, because=because)
        finally:
            if reader:
                reader.required = required

    def blame(
        self, bound: V, reason: str, *, at: object = None, because: Because | None = None
    ) -> V:
        """Note why the result is no better than `bound`, for `why`, and return `bound`.

        `because` is (attribute, position) or (attribute, position, part), read in this run.
        """
        return bound

    def contribute(
        self,
        attribute: Attribute[P, V],
        position: P,
        value: V,
        reason: str = "it is contributed",
        *,
        at: object = None,
        because: Because | None = None,
    ) -> None:
        """Make a node no better than `value`. Only the attribute's `contributor` may call this.

        To be monotone, a run on worse values contributes to the same nodes or more, and no better
        values. `reason`, `at` and `because` are for `why`, as in `blame`.
        """
        if attribute.contributor is None:
            raise AttributorError(
                f"'{attribute.name}' takes no contribution: give it a contributor"
            )
        if self.get(gate, attribute.contributor):
            sent = Contribution(value, reason, self.at if at is None else at, because)
            deliver(self._solver, attribute, position, sent)

    def _received(self, attribute: Attribute[P, V], position: P) -> V:
        """The meet of the contributions to the node whose rule is running."""
        assert attribute.contributor
        self.require(gate, attribute.contributor)
        inbox = collect(self._solver, attribute, position)
        return inbox.total if inbox else attribute.best

    def assumptions(self, scope: Hashable) -> Mapping[Fact, Any]:
        """What `Solution.assuming` now assumes in `scope`, as {(attribute, position): value}.

        A position's scope is `program.scope_of(position)`, or without that method the position.
        Like an input, this records the dependence, and inputs and known values may call it.
        """
        return _NO_ASSUMPTIONS  # only a solve that is recorded can have any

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
            self.give_up(use.reason)
        self.at = at

    def _input(self, source: Input[P, V], key: P) -> V:
        """Compute an input that has no value yet. One that has failed fails again the same way."""
        failures = self._solver.input_failures[source]
        if not (failures and key in failures):
            try:
                return self._solver.compute(source, key)
            except (GaveUp, Exception) as error:
                failures[key] = error
        failure = failures[key]
        if isinstance(failure, GaveUp):
            reason, at, _ = failure.args
            raise GaveUp(reason, self.at if at is None else at, None)
        raise failure


def _refuse(attribute: AnyAttribute, position: Any) -> NoReturn:
    raise AttributorError(f"only a rule may read an attribute, here {attribute!r}")
