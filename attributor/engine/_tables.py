"""The nodes and inputs of a solve, and the calls of the user's code that fill them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import TYPE_CHECKING, Any

from attributor.engine._attribute import Attribute, Input, VirtualUse
from attributor.engine._node import InputNode, Node
from attributor.engine._query import GaveUp, Query, RecordingQuery
from attributor.errors import AttributorError

if TYPE_CHECKING:
    from attributor.engine._revision import Revision


class Tables:
    """The part of a solver that a query sees. The order of runs is left to the subclass."""

    __slots__ = (
        "asked",
        "assumptions",
        "bystander",
        "components",
        "describe",
        "explain",
        "inputs",
        "nodes",
        "program",
        "revision",
        "scopes",
        "settled",
        "views",
        "virtual_uses",
    )

    def __init__(
        self,
        program: object,
        virtual_uses: Iterable[VirtualUse],
        explain: bool,
        describe: Callable[[Any], str],
    ) -> None:
        self.program = program
        self.explain = explain
        self.describe = describe
        self.nodes: defaultdict[Attribute[Any, Any], dict[Hashable, Node]] = defaultdict(dict)
        self.inputs: defaultdict[Input[Any, Any], dict[Hashable, InputNode]] = defaultdict(dict)
        # Where no dependence is kept, an input that did not fail is just its value.
        self.views: defaultdict[Input[Any, Any], dict[Hashable, Any]] = defaultdict(dict)
        self.virtual_uses: dict[Hashable, list[VirtualUse]] = {}
        for use in virtual_uses:
            self.virtual_uses.setdefault(use.value, []).append(use)
        self.components: list[int] = []  # where each starts on the stack of unsettled nodes
        # The rest is kept only with `explain`, for updates.
        self.settled: list[Node | InputNode | list[Node]] = []  # a list was settled as one
        self.asked: set[Node | InputNode] = set()
        self.assumptions: dict[tuple[Attribute[Any, Any], Hashable], Any] = {}
        self.scopes: dict[tuple[Attribute[Any, Any], Hashable], Hashable] = {}  # of assumptions
        self.revision: Revision | None = None
        self.bystander = Query(self, None)  # for all inputs and known values, if none is recorded

    def call_back(self, subscriber: Callable[[Any], object], news: object) -> None:
        try:
            subscriber(news)
        except Exception as error:
            if self.revision:  # which would pass over it, as it does over an error of a rule
                self.revision.interruption = error
            raise

    def demand(self, attribute: Attribute[Any, Any], position: Hashable, reader: Node) -> Node:
        """Make a node for a running rule, and solve it as far as is possible now."""
        raise NotImplementedError

    def depend(self, reader: Node, node: Node, required: bool) -> Any:
        """Record a read of an unsettled node, and give the value that the reader may see."""
        raise NotImplementedError

    def merge_down_to(self, index: int) -> None:
        components = self.components
        while components[-1] > index:
            components.pop()

    def take_settled(self) -> list[Node | InputNode | list[Node]]:
        settled, self.settled = self.settled, []
        return settled

    def query(self, node: Node | None) -> Query:
        """A query for anything but the solver's own runs."""
        return RecordingQuery(self, node, {}) if self.explain else Query(self, node)

    def evaluate(self, node: Node, q: Query) -> Any:
        """The rule's result, as a value of the lattice."""
        return self._value_by(node.attribute.rule, "rule", node, q)

    def given(self, node: Node) -> Any:
        """What is known of a node without deduction."""
        attribute = node.attribute
        if self.assumptions and (attribute, node.position) in self.assumptions:
            return self.assumptions[attribute, node.position]
        if attribute.known is None:
            return attribute._worst
        history = node.history
        q = self.bystander if history is None else RecordingQuery(self, None, history.inputs)
        return self._value_by(attribute.known, "known value", node, q)

    def _value_by(self, code: Callable[[Query, Any], Any], role: str, node: Node, q: Query) -> Any:
        attribute = node.attribute
        try:
            value = code(q, node.position)
            if value is attribute._best or value is attribute._worst:
                return value
            return attribute.lattice.meet(attribute._best, value)
        except GaveUp:
            return attribute._worst
        except Exception as error:
            error.add_note(f"in the {role} of {self.name(node)}")
            raise

    def compute(self, source: Input[Any, Any], key: Hashable) -> InputNode:
        node = InputNode(source, key)
        if self.revision and (former := self.revision.former(source, key)):
            node = former
            InputNode.__init__(node, source, key)
        try:
            node.value = self.view(source, key, RecordingQuery(self, None, node.inputs))
        except (GaveUp, Exception) as failure:
            # A rule may go on from a failure, and then depends on the input as on any other.
            node.failure = failure
        return node

    def view(self, source: Input[Any, Any], key: Hashable, q: Query) -> Any:
        value = source.compute(q, key)
        if hasattr(value, "__next__"):
            raise AttributorError(
                f"the input '{source.name}' gives an iterator, which only its first reader would"
                " see: return a tuple"
            )
        return value

    def name(self, node: Node) -> str:
        return f"'{node.attribute.name}' at {self.describe(node.position)}"
