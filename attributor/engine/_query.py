"""What a rule sees of the solver."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from attributor.engine._attribute import Attribute, Input, VirtualUse
from attributor.engine._lattices import resolve_part
from attributor.engine._node import Cause, InputNode, Node, Read, ReadKind
from attributor.errors import AttributorError

if TYPE_CHECKING:
    from attributor.engine._solver import Solver

P = TypeVar("P", bound=Hashable)
V = TypeVar("V")

Fact = tuple[Attribute[Any, Any], Any] | tuple[Attribute[Any, Any], Any, Any]


class GaveUp(BaseException):
    """Ends a run. Not an Exception, so that a rule's own `except` lets it through."""

    def __init__(self, reason: str | None, at: object) -> None:
        self.reason, self.at = reason, at


class Query:
    """One run of a rule. Reading through it records the dependence and the reason.

    `program` is what was given to `solve`. `at` is the place in the program that the rule is
    looking at: set it, and explanations name that place for the reads that follow.
    """

    __slots__ = (
        "_causes",
        "_final",
        "_inputs",
        "_last_low",
        "_node",
        "_reads",
        "_solver",
        "_virtual",
        "at",
        "program",
    )

    def __init__(
        self, solver: Solver, node: Node | None, inputs: dict[InputNode, None] | None
    ) -> None:
        self.program: Any = solver.program
        self.at: object = None
        self._solver = solver
        self._node = node
        self._inputs = inputs
        self._final = True  # whether all that was read is settled
        self._virtual: VirtualUse | None = None
        self._last_low: Node | None = None  # what a virtual use read last that was not the best
        self._reads: dict[Node, Read] | None = None
        self._causes: list[Cause] | None = None
        if inputs is not None:
            self._reads, self._causes = {}, []

    def get(self, attribute: Attribute[P, V], position: P) -> V:
        """The assumed value. The rule runs again when it changes."""
        solver = self._solver
        node = solver.nodes[attribute].get(position)
        if node is not None and node.settled and self._reads is None and self._node:
            return node.assumed  # type: ignore[no-any-return]
        return self._read(node, attribute, position, "optional")  # type: ignore[no-any-return]

    def require(self, attribute: Attribute[P, V], position: P) -> V:
        """The assumed value. Gives up if that is the worst, now or later, without another run."""
        nodes = self._solver.nodes[attribute]
        value: V = self._read(nodes.get(position), attribute, position, "required")
        if value == attribute.lattice.worst:
            self._stop(self._virtual and self._virtual.reason, self.at, nodes[position])
        return value

    def give_up(self, reason: str, *, at: object = None, because: Fact | None = None) -> NoReturn:
        """End the run with no more than is known. `because` is a fact that was read and failed."""
        if self._causes is not None and self._node:
            self.blame(self._node.attribute.lattice.worst, reason, at=at, because=because)
        raise GaveUp(reason, self.at if at is None else at)

    def blame(self, bound: V, reason: str, *, at: object = None, because: Fact | None = None) -> V:
        """Note why the result is no better than `bound`, for `why`, and return `bound`.

        `because` is (attribute, position) or (attribute, position, part), read in this run.
        """
        if self._causes is not None:
            source = self._solver.nodes[because[0]].get(because[1]) if because else None
            part = None
            if because and len(because) == 3:
                part = resolve_part(because[0].lattice, because[2])
            self._causes.append(Cause(bound, reason, self.at if at is None else at, source, part))
        return bound

    def exclude_virtual_uses(self, value: Hashable) -> None:
        """Give up if a use of `value` may yet appear. Call this before relying on all its uses."""
        for use in self._solver.virtual_uses.get(value, ()):
            self._exclude(use)

    def exclude_virtual_writes(self, value: Hashable) -> None:
        """Give up if the contents of `value` may yet change. Call this before relying on them."""
        for use in self._solver.virtual_uses.get(value, ()):
            if use.writes:
                self._exclude(use)

    def _exclude(self, use: VirtualUse) -> None:
        outer, at = self._virtual, self.at
        self._virtual, self._last_low = use, None
        if use.may_appear(self):
            self._stop(use.reason, self.at, self._last_low)
        self._virtual, self.at = outer, at

    def _stop(self, reason: str | None, at: object, source: Node | None) -> NoReturn:
        if self._causes is not None and self._node:
            self._causes.append(Cause(self._node.attribute.lattice.worst, reason, at, source))
        raise GaveUp(reason, at)

    def _read(
        self, node: Node | None, attribute: Attribute[Any, Any], position: Any, kind: ReadKind
    ) -> Any:
        reader = self._node
        if reader is None:
            raise AttributorError(f"only a rule may read an attribute, here {attribute!r}")
        if node is None:
            node = self._solver.demand(attribute, position, reader)
        if node.settled:
            value = node.assumed
        else:
            self._final = False
            value = self._solver.depend(reader, node, kind == "required")
        if self._virtual and value != attribute.lattice.best:
            self._last_low = node
        if self._reads is not None and (kind == "required" or node not in self._reads):
            at = self._reads[node].at if node in self._reads else self.at
            self._reads[node] = Read("virtual" if self._virtual else kind, at, value)
        return value

    def _input(self, source: Input[P, V], key: P) -> V:
        nodes = self._solver.inputs[source]
        node = nodes.get(key)
        if node is None:
            node = nodes[key] = self._compute(source, key)
        if self._inputs is not None:
            self._inputs[node] = None
        if node.failure is None:
            return node.value  # type: ignore[no-any-return]
        if isinstance(node.failure, GaveUp):
            at = node.failure.at
            self._stop(node.failure.reason, self.at if at is None else at, None)
        raise node.failure

    def _compute(self, source: Input[P, Any], key: P) -> InputNode:
        node = InputNode(source, key)
        inner = Query(self._solver, None, None if self._inputs is None else node.inputs)
        try:
            node.value = source.compute(inner, key)
        except (GaveUp, Exception) as failure:
            # A rule may go on from a failure, and then depends on the input as on any other.
            node.failure = failure
        if isinstance(node.value, Iterator):
            raise AttributorError(
                f"the input '{source.name}' gives an iterator, which only its first reader would"
                " see: return a tuple"
            )
        return node
