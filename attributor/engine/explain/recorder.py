"""Watching a solve, to record what each node and input read and how each node moved."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from itertools import count
from types import MappingProxyType
from typing import Any

from attributor.engine.contributions import collect
from attributor.engine.declarations import Attribute, Fact, Input, P, V, VirtualUse
from attributor.engine.explain.records import TOGETHER, Cause, History, Move, Read, ReadKind, Record
from attributor.engine.lattices import resolve_part
from attributor.engine.node import Node
from attributor.engine.observer import Kind, Observer
from attributor.engine.query import Because, Demand, GaveUp, Query
from attributor.engine.solver import Solver
from attributor.graphs import closure


class Recorder(Observer):
    """Keeps a record of each node and input."""

    def __init__(self, solver: Solver) -> None:
        self.solver = solver
        self.records: defaultdict[Kind, dict[Hashable, Any]] = defaultdict(dict)
        self.asked: set[Record] = set()  # what the solution's user has read
        self.clock: Callable[[], float] = count(1).__next__
        # Removed records that are used again if their keys come back, as readers point to them.
        self.reusable: dict[tuple[Kind, Hashable], Record] = {}
        self.readers: list[Record | None] = [None]  # what has been entered; the last is reading
        self._new: list[Record] = []
        self._first_open = 0  # the records in `_new` before this rest on nothing unsettled

    def record(self, kind: Kind, key: Hashable) -> Any:
        """The record of a node or an input, which is made if there is none."""
        if record := self.records[kind].get(key):
            return record
        if record := self.reusable.get((kind, key)):
            record.clear()
        else:
            record = Record(kind, key) if isinstance(kind, Input) else History(kind, key)
        if isinstance(record, History) and not self.solver.components:
            self._first_open = len(self._new)
        self.records[kind][key] = record
        self._new.append(record)
        return record

    def history(self, node: Node) -> History:
        found: History = self.records[node.attribute][node.position]
        return found

    def value(self, record: Record) -> Any:
        """The value of a node or an input. For an input that failed, it is the exception."""
        if isinstance(record, History):
            return record.node.assumed
        failure = self.solver.input_failures[record.kind].get(record.key)
        return self.solver.inputs[record.kind][record.key] if failure is None else failure

    def take_new(self) -> list[Record]:
        """The records that have been made since the last call."""
        new, self._new, self._first_open = self._new, [], 0
        return new

    def remove(self, record: Record) -> None:
        """Take a node or an input out of the solver, so that the next read makes it anew."""
        solver, kind, key = self.solver, record.kind, record.key
        del self.records[kind][key]
        if isinstance(record, History):
            if node := solver.nodes[kind].pop(key, None):
                solver.inboxes.pop(node, None)
        else:
            solver.inputs[kind].pop(key, None)
            solver.input_failures[kind].pop(key, None)

    def open_histories(self) -> list[History]:
        """Those of the new nodes that are unsettled, or have read one that is, directly or not."""
        new = [each for each in self._new[self._first_open :] if isinstance(each, History)]
        readers: defaultdict[Record, list[Record]] = defaultdict(list)
        for history in new:
            for source in history.old_reads | history.reads:
                readers[source].append(history)
        nodes = {each: self.solver.nodes[each.kind].get(each.key) for each in (*new, *readers)}
        unsettled = (each for each, node in nodes.items() if not (node and node.settled))
        found = set(closure(unsettled, readers.__getitem__))
        return [each for each in new if each in found]

    # What the solver reports

    def created(self, node: Node) -> None:
        history = self.record(node.attribute, node.position)
        history.node, history.given = node, node.known

    def moved(self, node: Node, result: Any, lost: Node | None) -> None:
        history = self.history(node)
        if history.is_cut_off:
            return
        causes = history.causes
        if lost:
            source = self.history(lost)
            causes = [Cause(node.attribute.worst, None, history.reads[source].at, source)]
        history.moves.append(Move(self.clock(), node.assumed, result, causes, history.reads))

    def reopened(self, node: Node) -> None:
        history = self.history(node)
        while history.moves and history.moves[-1].value != node.assumed:
            history.undone += (history.moves.pop(),)

    def cut_off(self, node: Node) -> None:
        self.history(node).is_cut_off = True

    def discarded(self) -> None:
        # A node that settled early has the right value, but its reasons go with those it read.
        doomed = set(self.open_histories())
        for history in doomed:
            self.remove(history)
        start = self._first_open
        self._new[start:] = [each for each in self._new[start:] if each not in doomed]

    def entered(self, kind: Kind, key: Hashable) -> None:
        record = self.record(kind, key)
        if isinstance(record, History) and (node := self.solver.nodes[record.kind].get(key)):
            if node.settled:  # a check of the result, which has no part in it
                record = None
            else:
                record.old_reads |= record.reads
                record.reads, record.causes = {}, []
        self.readers.append(record)

    def left(self, kind: Kind, key: Hashable) -> None:
        self.readers.pop()

    def gave_up(self, reason: str | None, at: object, because: Because | None) -> None:
        if reader := self.readers[-1]:
            self.blame(reader.kind.worst, reason, at, because)

    def new_query(self, solver: Solver, demand: Demand | None) -> Query:
        return RecordingQuery(self, demand)

    def blame(self, bound: Any, reason: str | None, at: object, because: Because | None) -> None:
        if isinstance(reader := self.readers[-1], History):
            source = part = None
            if because and (node := self.solver.nodes[because[0]].get(because[1])):
                source = self.history(node)
                part = resolve_part(because[0].lattice, because[2]) if len(because) == 3 else None
            reader.causes.append(Cause(bound, reason, at, source, part))


@Input
def assumptions(q: Query, scope: Hashable) -> Mapping[Fact, Any]:
    made = q._solver.assumptions.items()
    return MappingProxyType({fact: each.value for fact, each in made if each.scope == scope})


class RecordingQuery(Query):
    """A query that adds each read, and each reason, to the record of the code that is running."""

    __slots__ = ("_how", "_last_low", "_recorder", "_use")

    def __init__(self, recorder: Recorder, demand: Demand | None) -> None:
        super().__init__(recorder.solver, demand)
        self._recorder = recorder
        self._inputs = defaultdict(dict)  # left empty, so that each call of an input comes here
        self._how: ReadKind = "optional"  # of the next read
        self._use: VirtualUse | None = None  # whose callback is running
        self._last_low: Fact | None = None  # the last fact below the best that the callback read

    def get(self, attribute: Attribute[P, V], position: P) -> V:
        recorder, hooks, use, how = self._recorder, self._solver.hooks, self._use, self._how
        self._use, self._how = None, "optional"  # the runs that this read starts share the query
        if hooks.reading:
            hooks.reading(attribute, position)
        value = Query.get(self, attribute, position)
        self._use = use
        if use and value != attribute.best:
            self._last_low = attribute, position
        if isinstance(reader := recorder.readers[-1], History):
            source = recorder.records[attribute][position]
            if not (first := reader.reads.get(source)) or how == "required":
                at = first.at if first else self.at
                reader.reads[source] = Read("virtual" if use else how, at, value)
        return value

    def require(self, attribute: Attribute[P, V], position: P) -> V:
        self._how = "required"
        return Query.require(self, attribute, position)

    def blame(
        self, bound: V, reason: str, *, at: object = None, because: Because | None = None
    ) -> V:
        self._recorder.blame(bound, reason, self.at if at is None else at, because)
        return bound

    def _received(self, attribute: Attribute[P, V], position: P) -> V:
        total = super()._received(attribute, position)
        inbox = collect(self._solver, attribute, position)
        for contribution in inbox.causes if inbox else ():
            self._recorder.blame(*contribution)
        if inbox:  # a lattice with a cap may lose more than any one of them takes
            self._recorder.blame(total, TOGETHER, None, None)
        return total

    def assumptions(self, scope: Hashable) -> Mapping[Fact, Any]:
        return assumptions(self, scope)

    def _exclude(self, use: VirtualUse) -> None:
        outer = self._use, self._last_low
        self._use, self._last_low = use, None
        try:
            super()._exclude(use)
        except GaveUp as gave_up:
            reason, at, because = gave_up.args
            raise GaveUp(reason or use.reason, at, because or self._last_low) from None
        finally:
            self._use, self._last_low = outer

    def _input(self, source: Input[P, V], key: P) -> V:
        solver, recorder = self._solver, self._recorder
        if solver.hooks.reading:
            solver.hooks.reading(source, key)
        if reader := recorder.readers[-1]:
            reader.inputs[recorder.records[source].get(key) or recorder.record(source, key)] = None
        values: dict[Hashable, V] = solver.inputs[source]
        return values[key] if key in values else super()._input(source, key)
