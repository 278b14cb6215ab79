"""The fixpoint algorithm.

Nodes are made on demand. The first read of one solves it there and then, so that outside cycles
a rule runs once and reads only final values. Unsettled nodes stand on a stack, cut into
*components*; reading one of them merges its component with all above it, as in the path-based
algorithm for strongly connected components. Only the top component is iterated. When nothing in
it changes it is settled and popped: that is its optimistic fixpoint.

Nested solving uses Python's stack, but only to a fixed depth. Past it the unfinished runs are
abandoned and queued, and the outermost loop carries on with the deepest node. Rules are pure,
so an abandoned run costs only time.

A component with both optimistic and inductive nodes is solved in phases. Each kind sees the
other's *known* value, which is sound. When a phase ends, known becomes assumed; inductive nodes
that saw less run again, and optimistic ones start again from the best value, with their readers.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from heapq import heappop, heappush
from typing import Any, cast

from attributor.engine._attribute import Attribute, VirtualUse
from attributor.engine._monitor import Monitor
from attributor.engine._node import Cause, Event, EventKind, Fall, History, Node
from attributor.engine._query import GaveUp, Query, RecordingQuery
from attributor.engine._signals import OutOfBudget, RuleFailed, TooDeep
from attributor.engine._tables import Tables
from attributor.engine._worklist import DeepestFirst, Shuffled, Worklist

_MAX_DEPTH = 32
_RUNS_BETWEEN_REPORTS = 256


class Solver(Tables):
    __slots__ = (
        "_depth",
        "_held",
        "_is_observed",
        "_on_event",
        "_queries",
        "_reported",
        "_rises",
        "_shuffle",
        "_stack",
        "_watched",
        "budget",
        "exhausted",
        "failure",
        "falls",
        "monitor",
        "moved",
        "pause",
        "phases",
        "runs",
        "worklist",
    )

    def __init__(
        self,
        program: object,
        *,
        virtual_uses: Iterable[VirtualUse],
        budget: int | None,
        monitor: Monitor | None,
        shuffle: int | None,
        explain: bool,
        on_event: Callable[[Event], object] | None,
        describe: Callable[[Any], str],
    ) -> None:
        super().__init__(program, virtual_uses, explain, describe)
        self.runs = self.falls = self.phases = self._rises = 0
        self.exhausted = False
        self.budget = budget
        self.monitor = monitor
        self.pause = 0  # the number of runs at which to look at the budget and the monitor
        self._reported = 0
        self._on_event = on_event
        self._shuffle = shuffle
        self._is_observed = explain or on_event is not None
        self._queries: list[Query] = []  # one for each depth of nesting, where none records
        self._stack: list[Node] = []
        self.start_afresh()

    def start_afresh(self) -> None:
        """Forget a failure, and all that is unsettled."""
        for node in self._stack:
            if not node.settled:
                del self.nodes[node.attribute][node.position]
        shuffle = self._shuffle
        self.worklist: Worklist = DeepestFirst() if shuffle is None else Shuffled(shuffle)
        self._stack = []
        self.components = []
        self._watched: list[int] = []  # heap of nodes that the other kind may have seen outdated
        self._depth = 0
        self._held = 0  # if the lowest component is a replay's, how much of it has been vetted
        self.moved: list[Node] = []  # in a replay, which empties this
        self.failure: BaseException | None = None

    def solve(self, attribute: Attribute[Any, Any], position: Hashable) -> Node:
        """The settled node."""
        if self.failure:
            raise self.failure
        node = self.nodes[attribute].get(position)
        if node is not None:
            return node
        try:
            node = self._create(attribute, position)
            if not node.settled:
                self.components.append(node.index)
                try:  # noqa: SIM105, as `suppress` is slow
                    self._run(node)
                except TooDeep:
                    pass
                if node.settled and len(self._stack) == 1:
                    del self._stack[0], self.components[0]
                else:
                    self._drive(0, None)
        except OutOfBudget:
            self._cut_off()
        except RuleFailed as failed:
            self.failure = failed.unwrapped()
        except BaseException as interruption:
            self.failure = interruption
        if failure := self.failure:
            # A subscriber or an interrupt can stop the solver halfway through settling a cycle.
            if isinstance(failure, Exception) and not self._on_event:
                self.start_afresh()
            raise failure
        return self.nodes[attribute][position]

    def report(self) -> None:
        """Tell the monitor of the runs that it has not heard of."""
        if self.monitor:
            runs, self._reported = self.runs - self._reported, self.runs
            self.call_back(self.monitor._report, runs)

    def demand(self, attribute: Attribute[Any, Any], position: Hashable, reader: Node) -> Node:
        if reader.settled:  # a check is running the rule again
            return self.solve(attribute, position)
        try:
            node = self._create(attribute, position)
            if node.settled:
                return node
            if self._shuffle is not None and self.worklist.defers():
                self._enqueue(node)
                return node
            components = self.components
            base = len(components)
            components.append(node.index)
            if self._depth >= _MAX_DEPTH:
                self._enqueue(node)
                raise TooDeep
            if reader.runs > 2 and self._depth < _MAX_DEPTH // 2:
                # Not abandoned yet again: with many deep dependences that would be quadratic.
                self._enqueue(node)
                self._drive(base, reader)
                return node
            self._run(node)
            if node.settled and self._stack[-1] is node:  # on no cycle, as most are
                self._stack.pop()
                components.pop()
            elif len(components) > base:
                self._drain(base)
        except Exception as error:  # from a lattice, a widening or a subscriber
            raise RuleFailed(error) from None
        return node

    def depend(self, reader: Node, node: Node, required: bool) -> Any:
        if self.components[-1] > node.index:
            self.merge_down_to(node.index)
        if node.is_inductive != reader.is_inductive:
            if node.onlookers is None:
                node.onlookers, node.shown = [], node.known
                heappush(self._watched, -node.index)
            node.onlookers.append(reader)
            return node.known
        if node.readers is None:
            node.readers = {}
        if required:
            node.readers[reader] = -reader.runs
        elif node.readers.get(reader) != -reader.runs:
            node.readers[reader] = reader.runs
        return node.assumed

    def _create(self, attribute: Attribute[Any, Any], position: Hashable) -> Node:
        node = Node(attribute, position)
        if self.explain:
            node = self._with_history(node)
        elif attribute.known is not None:
            node.known = node.assumed = self.given(node)
        self.nodes[attribute][position] = node
        best = attribute._best
        is_open = node.known != best
        if node.history:
            node.history.cut_off = is_open and self.exhausted
        if is_open and not self.exhausted:
            if not attribute.inductive:
                node.assumed = best
            node.index = len(self._stack)
            self._stack.append(node)
        if self._on_event:
            self._emit("created", node)
        if node.index < 0:
            self._settle(node)
        return node

    def _with_history(self, node: Node) -> Node:
        attribute, position = node.attribute, node.position
        if self.revision and (former := self.revision.former(attribute, position)):
            node = former
            Node.__init__(node, attribute, position)
        node.history = History()
        node.known = node.assumed = node.history.given = self.given(node)
        return node

    def _drive(self, base: int, waiting: Node | None) -> None:
        while len(self.components) > base:
            try:
                self._drain(base)
            except TooDeep as abandoned:
                # The waiting run yields its place on Python's stack to one that restarts as often.
                if waiting and waiting.runs <= 2 * abandoned.most_runs:
                    raise

    def _drain(self, base: int) -> None:
        """Solve the components above `base`, until they are settled or merged into lower ones."""
        components, stack, pop = self.components, self._stack, self.worklist.pop
        while len(components) > base:
            start = components[-1]
            index = pop(start)
            if index >= 0:
                node = stack[index]
                node.queued = False
                if not node.settled and (node.is_inductive or node.assumed != node.known):
                    self._run(node)
            elif self._held and not start:
                return
            elif not (self._watched and self._next_phase(start)):
                components.pop()
                self._settle_from(start)

    def _run(self, node: Node) -> None:
        if self.runs >= self.pause:
            self._consult_limits()
        self.runs += 1
        node.runs += 1
        attribute, history = node.attribute, node.history
        depth = self._depth
        if history is not None:
            q: Query = RecordingQuery(self, node, history.inputs)
        elif depth < len(self._queries):
            q = self._queries[depth]
            q._node = node
            q.at = None
            q._final = True
            q._has_required = False
        else:
            self._queries.append(q := Query(self, node))
        self._depth = depth + 1
        try:
            result = attribute.rule(q, node.position)
            if result is not attribute._best and result is not attribute._worst:
                result = attribute.lattice.meet(attribute._best, result)
        except GaveUp:
            result = attribute._worst
        except TooDeep as abandoned:
            abandoned.most_runs = max(abandoned.most_runs, node.runs)
            self._enqueue(node)
            raise
        except Exception as error:
            error.add_note(f"in the rule of {self.name(node)}")
            raise RuleFailed(error) from None
        finally:
            self._depth = depth
            # An abandoned run too: what it required can end the node without another.
            if history is not None and isinstance(q, RecordingQuery):
                history.note_run(q.reads, q.causes)
        if self._is_observed or attribute.widen:
            self._take(node, result, q._final)
        # The rest is `_take` made short, for the common cases.
        elif not q._final:
            old = node.assumed
            if result == old:
                return
            if node.is_inductive or node.known is not attribute._worst:
                self._take(node, result, False)
            elif (new := attribute.lattice.meet(old, result)) != old:
                node.assumed = new
                self.falls += 1
                if node.readers:
                    self._tell_readers(node)
        elif node.runs == 1 and node.readers is None and node.onlookers is None:
            if node.known is not attribute._worst:
                result = attribute.lattice.join(node.known, result)
            if not node.is_inductive and result != attribute._best:
                self.falls += 1
            node.known = node.assumed = result
            node.settled = True
        else:
            self._take(node, result, True)

    def _consult_limits(self) -> None:
        self.report()
        budget = self.budget
        if (budget is not None and self.runs >= budget) or (self.monitor and self.monitor.stopped):
            raise OutOfBudget
        self.pause = self.runs + _RUNS_BETWEEN_REPORTS
        if budget is not None:
            self.pause = min(self.pause, budget)

    def _take(self, node: Node, result: Any, is_final: bool) -> None:
        """Move a node towards the result of its run."""
        if self._on_event:
            self._emit("ran", node)
        attribute, old = node.attribute, node.assumed
        lattice = attribute.lattice
        if result != old:
            if attribute.inductive:
                result = lattice.join(node.known, result)
                if (new := lattice.join(old, result)) != old:
                    self._rise(node, new)
            else:
                new = lattice.meet(old, result)
                if attribute.widen and new != old and not is_final:
                    new = self._widened(node, attribute.widen, new)
                if node.known != lattice.worst:
                    new, result = lattice.join(node.known, new), lattice.join(node.known, result)
                if new != old:
                    self._fall(node, new, result)
        # A value under the result rests on an outdated phase, and the next one will improve it.
        if is_final and node.assumed == result:
            if node.history:
                node.history.final = True
            self._settle(node)

    def _widened(self, node: Node, widen: Callable[[Any, Any, Any], Any], new: Any) -> Any:
        try:
            return node.attribute.lattice.meet(new, widen(node.position, node.assumed, new))
        except Exception as error:
            error.add_note(f"in the widening of {self.name(node)}")
            raise

    def _rise(self, node: Node, value: Any) -> None:
        node.assumed = value
        if history := node.history:
            self._rises += 1
            history.rises = history.rises or []
            history.rises.append(Fall(self._rises, value, value, history.causes, history.reads))
            if self._held:
                self.moved.append(node)
        if node.onlookers:
            heappush(self._watched, -node.index)
        if self._on_event:
            self._emit("rose", node)
        self._tell_readers_of_rise(node)

    def _tell_readers_of_rise(self, node: Node) -> None:
        for reader, run in (node.readers or {}).items():
            if abs(run) == reader.runs and reader.assumed != reader.attribute._best:
                self._enqueue(reader)

    def _fall(self, first: Node, value: Any, result: Any) -> None:
        self._lower(first, value, result, None)
        self._tell_readers(first)

    def _tell_readers(self, first: Node) -> None:
        fallen, push = [first], self.worklist.push
        for node in fallen:
            if not node.readers:
                continue
            for reader, run in node.readers.items():
                if run == reader.runs:
                    if not reader.queued and reader.assumed != reader.known:
                        reader.queued = True
                        push(reader.index, run)
                elif run == -reader.runs and reader.assumed != reader.known:
                    if node.assumed == node.attribute._worst:
                        self._lower(reader, reader.known, reader.known, node)
                        fallen.append(reader)
                    else:
                        self._enqueue(reader)

    def _lower(self, node: Node, value: Any, result: Any, required: Node | None) -> None:
        node.assumed = value
        self.falls += 1
        if history := node.history:
            causes = history.causes
            if required:
                read = history.reads.get(required)
                causes = [Cause(node.attribute._worst, None, read and read.at, required)]
            history.falls.append(Fall(self.falls, value, result, causes, history.reads))
            if self._held:
                self.moved.append(node)
        if self._on_event:
            self._emit("fell", node)

    def _next_phase(self, start: int) -> bool:
        """End a phase of the top component, and say whether another has begun."""
        outdated: list[Node] = []
        while self._watched and -self._watched[0] >= start:
            node = self._stack[-heappop(self._watched)]
            if node.onlookers and node.assumed != node.shown:
                outdated += node.onlookers
                node.known, node.onlookers = node.assumed, None
        reopened: set[Node] = set()
        for node in outdated:
            if node.settled or node in reopened:
                continue
            reopened.add(node)
            best = node.attribute._best
            if not node.is_inductive:
                node.known = node.assumed
            if node.assumed == best:
                continue
            self._enqueue(node)
            if not node.is_inductive:
                # Readers of any earlier run count too: their fall may be what keeps this one low.
                outdated += node.readers or ()
                self._reopen(node, best)
        self.phases += bool(reopened)
        return bool(reopened)

    def _reopen(self, node: Node, best: Any) -> None:
        node.assumed, node.readers = best, None
        if node.onlookers:
            heappush(self._watched, -node.index)
        if node.history:
            node.history.falls = []
        if self._on_event:
            self._emit("reopened", node)

    def _cut_off(self) -> None:
        """Take every unsettled node to its pessimistic fixpoint."""
        self.exhausted = True
        for node in self._stack:
            if node.settled:
                continue
            if node.history:
                node.history.cut_off = True
            if not node.is_inductive and node.assumed != node.known:
                node.assumed = node.known
                self.falls += 1
                if self._on_event:
                    self._emit("fell", node)
        self._settle_from(0)
        self.start_afresh()

    def _enqueue(self, node: Node) -> None:
        if not node.queued:
            node.queued = True
            self.worklist.push(node.index, node.runs)

    def _settle_from(self, start: int) -> None:
        stack, first = self._stack, len(self.settled)
        while len(stack) > start:
            node = stack.pop()
            if not node.settled:
                self._settle(node)
            node.readers = node.onlookers = None
        if len(self.settled) > first + 1:
            self.settled[first:] = [cast("list[Node]", self.settled[first:])]

    def _settle(self, node: Node) -> None:
        node.known = node.assumed
        node.settled = True
        if node.history:
            self.settled.append(node)
        if self._on_event:
            self._emit("settled", node)

    def _emit(self, kind: EventKind, node: Node) -> None:
        if self._on_event:
            self.call_back(self._on_event, Event(kind, node.attribute, node.position, node.assumed))
