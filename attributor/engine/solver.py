"""The fixpoint algorithm.

Demand. The first read of a node solves it there and then, so outside cycles a rule runs once and
reads only settled values. Such runs nest on Python's stack to a fixed depth. Past it they are
abandoned and queued, which costs only time because rules are pure.

Components. Unsettled nodes stand on a stack that is cut into components, as in the path-based
algorithm for strongly connected components: a node that has read a lower one merges the components
between them. Only the top component is iterated. When nothing in it waits for a run, it is at its
fixpoint, and is settled and popped.

Phases. Optimistic and inductive nodes see only each other's known values, so that no fact rests on
itself through an inductive one. A fall that follows from such a value is provisional. A phase ends
when the component is stable, which proves its assumed values. If a reader of the other kind has
seen less, there is another phase, and the provisional falls that rested on that are taken back.

Settling early. A node does not wait for its component if its value is final: it has read only
settled nodes, or fallen to its known value with no provisional fall, or risen to the best. Reading
it then records nothing, and ties the reader into no cycle.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from heapq import heappop, heappush
from typing import Any, NamedTuple

from attributor.engine.contributions import Inbox, takes_part
from attributor.engine.declarations import AnyAttribute, AnyInput, Fact, Input, P, V, VirtualUse
from attributor.engine.long_falls import MANY_RUNS, LongFalls
from attributor.engine.node import NO_LINK, Node
from attributor.engine.observer import Hooks, Observer
from attributor.engine.query import Demand, GaveUp, Query
from attributor.engine.signals import Failed, Stop, TooDeep
from attributor.engine.worklist import Shuffled, Worklist
from attributor.errors import AttributorError

_MAX_DEPTH = 32


class Assumption(NamedTuple):
    value: Any
    scope: Hashable


class Solver:
    """The nodes of one solve. `definitions` maps an attribute to the one whose rule it takes."""

    def __init__(
        self,
        program: object,
        definitions: Mapping[AnyAttribute, AnyAttribute],
        virtual_uses: Iterable[VirtualUse],
        shuffle: int | None,
        describe: Callable[[Any], str],
    ) -> None:
        self.program = program
        self.definitions = definitions
        self.describe = describe
        self.virtual_uses: dict[Hashable, list[VirtualUse]] = {}
        for use in virtual_uses:
            self.virtual_uses.setdefault(use.value, []).append(use)
        self.assumptions: dict[Fact, Assumption] = {}  # they take the place of known values

        self.nodes: defaultdict[AnyAttribute, dict[Hashable, Node]] = defaultdict(dict)
        self.inputs: defaultdict[AnyInput, dict[Hashable, Any]] = defaultdict(dict)
        # An input that makes objects of its own must be shared by solves that are to be compared.
        self.inputs.update(getattr(program, "shared_inputs", {}))
        self.input_failures: defaultdict[AnyInput, dict[Any, BaseException]] = defaultdict(dict)
        self.inboxes: defaultdict[Node, dict[Fact, Inbox]] = defaultdict(dict)  # by their gate

        self.stack: list[Node] = []
        self.components: list[int] = []  # where each starts on the stack
        self.worklist = Worklist(self.stack) if shuffle is None else Shuffled(self.stack, shuffle)
        self.crossed: list[int] = []  # a heap of the negated indices of nodes with cross readers
        self.reader: Node | None = None  # the node whose rule is running
        self._depth = 0

        self.runs = self.falls = self.phases = 0
        self.long_falls = LongFalls()
        self.is_cut_off = False
        self.failure: BaseException | None = None  # what has made the solver unusable

    def set_observers(self, observers: list[Observer]) -> None:
        """Choose who watches from now on. A solver needs this before it is used."""
        self.observers, self.hooks = observers, Hooks(observers)
        self.rule_query, self.input_query = self.new_query(self.demand), self.new_query(None)

    def new_query(self, demand: Demand | None) -> Query:
        return (self.hooks.new_query or Query)(self, demand)

    # Demand

    def solve(self, attribute: AnyAttribute, position: Hashable) -> Node:
        """The settled node, for a caller that is not a rule."""
        if self.failure:
            raise self.failure
        if node := self.nodes[attribute].get(position):
            return node
        try:
            return self.demand(attribute, position)
        except Stop:
            self._cut_off()
            return self.nodes[attribute][position]
        except Failed as failed:
            self.discard_unsettled()
            error = failed.unwrapped()
        except BaseException as interruption:  # it may have come between any two lines
            self.failure = interruption
            raise
        raise error

    def demand(self, attribute: AnyAttribute, position: Hashable) -> Node:
        """Make a node, and solve it until it is settled or has joined its reader's component."""
        stack, components = self.stack, self.components
        try:
            node = self._create(attribute, position)
            if node.settled:
                return node
            node.index = index = len(stack)
            stack.append(node)
            if self.reader and self.worklist.defers():
                self.worklist.push(node)
                return node
            components.append(index)
            try:
                self._run(node)
            except TooDeep as abandoned:
                self._abandon_reader(abandoned)
            is_alone = components[-1] == index == len(stack) - 1 and not node.cross_readers
            if is_alone and node.settled and not node.queued:  # a contribution may have queued it
                del stack[-1], components[-1]  # there is nothing to iterate, as for most nodes
            else:
                self.iterate(index)
        except Exception as error:
            raise Failed(error) from None
        return node

    def _create(self, attribute: AnyAttribute, position: Hashable) -> Node:
        node = Node(attribute, position, self.definitions.get(attribute, attribute))
        if attribute.known or self.assumptions:
            node.known = node.assumed = self.known_value(node)
        is_open = node.known != attribute.best
        if is_open and not (node.is_inductive or self.is_cut_off):
            node.assumed = attribute.best
        self.nodes[attribute][position] = node
        if self.hooks.created:
            self.hooks.created(node)
        if not is_open:
            self._settle(node)
        elif self.is_cut_off:
            self._settle_pessimistically(node)
        return node

    def _abandon_reader(self, abandoned: TooDeep) -> None:
        """Abandon the waiting reader's run too, unless it has restarted more than those above it.

        A reader of many deep chains would otherwise start again for each, at a quadratic cost.
        """
        if reader := self.reader:
            if reader.runs <= max(2, 2 * abandoned.most_runs) or self._depth >= _MAX_DEPTH // 2:
                raise abandoned
        abandoned.__traceback__ = None  # or the abandoned frames would wait for the cycle collector

    # Iteration

    def iterate(self, floor: int) -> None:
        """Solve the components from index `floor` up, until they settle or merge into a lower one.

        A component with a negative start is left open when it is stable, for a replay to go on.
        """
        components = self.components
        while components and (start := components[-1]) >= floor:
            if node := self.worklist.pop(start):
                if not node.settled and (node.is_inductive or node.assumed != node.known):
                    try:
                        self._run(node)
                    except TooDeep as abandoned:
                        self._abandon_reader(abandoned)
            elif start < 0:
                return
            elif not self._start_next_phase(start):
                self._settle_top_component()

    def _run(self, node: Node) -> None:
        """Run a node's rule, move its value to the result, and settle it if that is final."""
        hooks, reader, depth = self.hooks, self.reader, self._depth
        if depth >= _MAX_DEPTH:
            self.worklist.push(node)
            raise TooDeep
        if hooks.running:
            hooks.running(node)
        self.runs += 1
        node.runs += 1
        node.required, node.lowlink, node.read_provisional = None, NO_LINK, False
        self.reader, self._depth = node, depth + 1
        try:
            bound = node.attribute.best if node.is_inductive else node.assumed
            result = self.evaluate(node, node.definition.rule, self.rule_query, bound)
        except TooDeep as abandoned:
            abandoned.most_runs = max(abandoned.most_runs, node.runs)
            self.worklist.push(node)
            self._merge_components(node)
            raise
        finally:
            self.reader, self._depth = reader, depth
        if hooks.ran:
            hooks.ran(node)

        if result is not node.assumed:
            has_moved = self._rise(node, result) if node.is_inductive else self._fall(node, result)
            if has_moved and node.readers:
                self.propagate(node)
                if node.runs > MANY_RUNS:
                    self.long_falls.note(node, self.name)
        if node.settled:
            return
        if node.lowlink == NO_LINK and not node.provisional:
            self._settle(node)
        elif node.lowlink < self.components[-1]:
            self._merge_components(node)

    def _merge_components(self, node: Node) -> None:
        """Make one component of those from the lowest node that `node` has read up to its own."""
        starts = self.components
        del starts[bisect_right(starts, node.lowlink) : bisect_right(starts, node.index)]

    def _fall(self, node: Node, result: Any, lost: Node | None = None) -> bool:
        """Lower an optimistic node to `result`, but not below known. Say whether it has moved."""
        attribute, value = node.attribute, result
        if node.definition.widen and result not in (node.assumed, attribute.worst):
            value = self._widened(node, node.definition.widen, result)
        if node.known is not attribute.worst:
            value = attribute.lattice.join(node.known, value)
        if value == node.assumed:
            return False
        if not node.provisional and (node.read_provisional or (lost and lost.provisional)):
            node.provisional, node.ceiling = True, node.assumed
        node.assumed = value
        self.falls += 1
        if self.hooks.moved:
            self.hooks.moved(node, result, lost)
        if value == node.known and not node.provisional:
            self._settle(node)
        return True

    def _widened(self, node: Node, widen: Callable[[Any, Any, Any], Any], result: Any) -> Any:
        if node.lowlink == NO_LINK:  # this fall is the last
            return result
        try:
            return node.attribute.lattice.meet(result, widen(node.position, node.assumed, result))
        except Exception as error:
            error.add_note(f"in the widening of {self.name(node)}")
            raise

    def _rise(self, node: Node, result: Any) -> bool:
        """Add `result` to what an inductive node has proved. Say whether it has moved."""
        value = node.attribute.lattice.join(node.assumed, result)
        if value == node.assumed:
            return False
        node.assumed = value
        if node.cross_readers:
            heappush(self.crossed, -node.index)
        if self.hooks.moved:
            self.hooks.moved(node, result, None)
        if value == node.attribute.best:
            self._settle(node)
        return True

    def propagate(self, first: Node) -> None:
        """Queue the readers of a node that has moved. Those that required a lost one fall too."""
        moved = [first]
        for node in moved:
            if not node.readers:
                continue
            is_lost = node.assumed == node.attribute.worst
            for reader, run in node.readers.items():
                if reader.settled or run != reader.runs:
                    continue
                if is_lost and reader.required and node in reader.required:
                    if self._fall(reader, reader.attribute.worst, node):
                        moved.append(reader)
                elif not reader.queued:
                    self.worklist.push(reader)

    # Phases

    def read_across(self, node: Node, reader: Node) -> Any:
        """What a reader of the other kind sees of an unsettled node: only what has been proved."""
        reader.read_provisional = True
        if node.cross_readers is None:
            node.cross_readers = []
            heappush(self.crossed, -node.index)
        node.cross_readers.append(reader)
        return node.known

    def _start_next_phase(self, start: int) -> bool:
        """End a phase of the top component, which is stable, and say whether another begins."""
        outdated: list[Node] = []
        while self.crossed and -self.crossed[0] >= start:
            node = self.stack[-heappop(self.crossed)]
            if node.cross_readers and node.assumed != node.known:
                outdated += node.cross_readers
                node.cross_readers = None
                self._prove(node)
        begins = False
        for node in outdated:
            if node.settled or node.queued:
                continue
            if not node.is_inductive:
                self._prove(node)
                if node.settled:
                    continue
                # The readers of any earlier run count too: they may have fallen because of it.
                outdated += node.readers or ()
                self._reopen(node)
            self.worklist.push(node)
            begins = True
        self.phases += begins
        return begins

    def _prove(self, node: Node) -> None:
        """Make the assumed value known. An optimistic one is final unless it is provisional."""
        if takes_part(node):  # it must run in every phase, to make its contributions again
            if not node.provisional:
                node.ceiling = node.assumed
            return
        node.known = node.assumed
        if not (node.settled or node.is_inductive or node.provisional):
            self._settle(node)

    def _reopen(self, node: Node) -> None:
        """Take back a node's provisional falls."""
        node.assumed, node.provisional = node.ceiling, False
        node.readers = node.required = None
        self.inboxes.pop(node, None)
        if node.cross_readers:
            heappush(self.crossed, -node.index)
        if self.hooks.reopened:
            self.hooks.reopened(node)

    # Settling

    def _settle(self, node: Node) -> None:
        node.settled = True
        if self.hooks.settled:
            self.hooks.settled(node)

    def _settle_top_component(self) -> None:
        start = self.components.pop()
        while len(self.stack) > start:
            node = self.stack.pop()
            node.readers = node.cross_readers = node.required = None
            if not node.settled:
                self._settle(node)

    def _settle_pessimistically(self, node: Node) -> None:
        if self.hooks.cut_off:
            self.hooks.cut_off(node)
        if not node.is_inductive:
            self._fall(node, node.attribute.worst)
        if not node.settled:
            self._settle(node)

    def _cut_off(self) -> None:
        """Leave every unsettled node, and every later one, with only what has been proved."""
        self.is_cut_off = True
        for node in self.stack:
            if not node.settled:
                self._settle_pessimistically(node)
        self._clear()

    def discard_unsettled(self) -> None:
        """Forget the unsettled nodes, so that reading one of them solves it from the start."""
        for node in self.stack:
            if not node.settled:
                del self.nodes[node.attribute][node.position]
                self.inboxes.pop(node, None)
        self._clear()
        if self.hooks.discarded:
            self.hooks.discarded()

    def _clear(self) -> None:
        for pending in (self.stack, self.components, self.crossed, self.worklist):
            pending.clear()

    # The user's code

    def known_value(self, node: Node) -> Any:
        """What is true of a node without deduction."""
        attribute = node.attribute
        if self.assumptions and (assumption := self.assumptions.get((attribute, node.position))):
            return assumption.value
        if attribute.known is None:
            return attribute.worst
        return self.evaluate(node, attribute.known, self.input_query, attribute.best)

    def evaluate(self, node: Node, code: Callable[[Query, Any], Any], q: Query, bound: Any) -> Any:
        """The meet of `bound` and what a node's rule, or its function for known values, gives."""
        attribute, hooks = node.attribute, self.hooks
        at, q.at = q.at, None
        if hooks.entered:
            hooks.entered(attribute, node.position)
        try:
            value = code(q, node.position)
            if value is attribute.worst:
                return value
            return bound if value == bound else attribute.lattice.meet(bound, value)
        except GaveUp as gave_up:
            if hooks.gave_up:
                hooks.gave_up(*gave_up.args)
            return attribute.worst
        except Exception as error:
            role = "known value" if q is self.input_query else "rule"
            error.add_note(f"in the {role} of {self.name(node)}")
            raise
        finally:
            q.at = at
            if hooks.left:
                hooks.left(attribute, node.position)

    def compute(self, source: Input[P, V], key: P) -> V:
        """Compute an input, and keep its value."""
        q, hooks = self.input_query, self.hooks
        at, q.at = q.at, None
        if hooks.entered:
            hooks.entered(source, key)
        try:
            value = source.compute(q, key)
        finally:
            q.at = at
            if hooks.left:
                hooks.left(source, key)
        if hasattr(value, "__next__"):
            raise AttributorError(
                f"the input '{source.name}' gives an iterator, which only its first reader would"
                " see: return a tuple"
            )
        self.inputs[source][key] = value
        return value

    def name(self, node: Node) -> str:
        return f"'{node.attribute.name}' at {self.describe(node.position)}"
