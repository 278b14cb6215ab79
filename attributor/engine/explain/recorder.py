"""The record of a solve: what each node and input read, and how each node moved."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import count
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from attributor.engine.declarations import Attribute, Fact, Input, P, V, VirtualUse
from attributor.engine.lattices import resolve_part
from attributor.engine.node import Node
from attributor.engine.observer import Kind, Observer
from attributor.engine.query import Because, Demand, GaveUp, Query
from attributor.engine.solver import Solver
from attributor.graphs import closure

ReadKind = Literal["optional", "required", "virtual"]


class Read(NamedTuple):
    how: ReadKind
    at: object
    value: Any


class Cause(NamedTuple):
    """Why a run gave no more than `bound`."""

    bound: Any
    reason: str | None
    at: object = None
    source: History | None = None
    source_part: Any = None


class Move(NamedTuple):
    """A fall or a rise to `value`. The rule gave `result`, which widening may have lowered."""

    time: float
    value: Any
    result: Any
    causes: list[Cause]
    reads: dict[History, Read]


class Record:
    """What is kept of an input, or of a node: `kind` at `key`."""

    __slots__ = ("inputs", "key", "kind")

    is_cut_off = False

    def __init__(self, kind: Kind, key: Hashable) -> None:
        self.kind: Any = kind
        self.key = key
        self.inputs: dict[Record, None] = {}

    def sources(self) -> Iterable[Record]:
        """All that it has read, in any run."""
        return self.inputs


class History(Record):
    """The record of a node. `reads` and `causes` are those of its last run."""

    __slots__ = ("causes", "given", "is_cut_off", "moves", "node", "old_reads", "reads", "undone")

    node: Node
    given: Any  # its known value at the start

    def __init__(self, kind: Kind, key: Hashable) -> None:
        super().__init__(kind, key)
        self.reads: dict[History, Read] = {}
        self.old_reads: dict[History, Read] = {}
        self.causes: list[Cause] = []
        self.moves: list[Move] = []
        self.undone: tuple[Move, ...] = ()  # the falls that a later phase took back
        self.is_cut_off = False

    def sources(self) -> Iterable[Record]:
        return (*self.inputs, *(self.old_reads | self.reads))


class Recorder(Observer):
    """Keeps a record of each node and input."""

    def __init__(self, solver: Solver) -> None:
        self.solver = solver
        self.records: defaultdict[Kind, dict[Hashable, Any]] = defaultdict(dict)
        self.asked: set[Record] = set()  # what the solution's user has read
        self.clock: Callable[[], float] = count(1).__next__
        # Removed records that are used again if their keys come back, as readers point to them.
        self.reusable: dict[tuple[Kind, Hashable], Record] = {}
        self._new: list[Record] = []
        self._first_open = 0  # the records in `_new` before this rest on nothing unsettled
        self.entered_records: list[Record | None] = [None]  # the last is the one that is reading

    def history(self, node: Node) -> History:
        found: History = self.records[node.attribute][node.position]
        return found

    def value(self, record: Record) -> Any:
        """The value of a node or an input. For an input that failed, it is the exception."""
        if isinstance(record, History):
            return record.node.assumed
        failure = self.solver.input_failures[record.kind].get(record.key)
        return self.solver.inputs[record.kind][record.key] if failure is None else failure

    def values_seen(self, record: Record) -> Any:
        """All that readers may have seen of a record, as one value or a list of them."""
        value = self.value(record)
        if isinstance(record, History) and (record.undone or len(record.moves) > 1):
            return [value, *(move.value for move in (*record.undone, *record.moves))]
        return value.args if isinstance(value, BaseException) else value

    def take_new(self) -> list[Record]:
        """The records that have been made since the last call."""
        new, self._new, self._first_open = self._new, [], 0
        return new

    def remove(self, record: Record) -> None:
        """Take a node or an input out of the solver, so that the next read makes it anew."""
        solver, kind, key = self.solver, record.kind, record.key
        del self.records[kind][key]
        if isinstance(record, History):
            solver.nodes[kind].pop(key, None)
        else:
            solver.inputs[kind].pop(key, None)
            solver.input_failures[kind].pop(key, None)

    def open_histories(self) -> list[History]:
        """Those of the new nodes that are unsettled, or have read one that is, directly or not."""
        new = [each for each in self._new[self._first_open :] if isinstance(each, History)]
        readers: defaultdict[Record, list[History]] = defaultdict(list)
        for history in new:
            for source in history.sources():
                readers[source].append(history)
        unsettled = [h for h in (*new, *readers) if isinstance(h, History) and not h.node.settled]
        found = set(closure(unsettled, readers.__getitem__))
        return [each for each in new if each in found]

    def created(self, node: Node) -> None:
        history = self.record(node.attribute, node.position)
        history.node, history.given = node, node.known
        if not self.solver.components:
            self._first_open = len(self._new)
        self._new.append(history)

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
        self.entered_records.append(record)

    def left(self, kind: Kind, key: Hashable) -> None:
        self.entered_records.pop()

    def gave_up(self, reason: str | None, at: object, because: Because | None) -> None:
        if reader := self.entered_records[-1]:
            self.blame(reader.kind.worst, reason, at, because)

    def new_query(self, solver: Solver, demand: Demand | None) -> Query:
        return RecordingQuery(self, demand)

    def blame(self, bound: Any, reason: str | None, at: object, because: Because | None) -> None:
        if isinstance(reader := self.entered_records[-1], History):
            source = part = None
            if because and (node := self.solver.nodes[because[0]].get(because[1])):
                source = self.history(node)
                part = resolve_part(because[0].lattice, because[2]) if len(because) == 3 else None
            reader.causes.append(Cause(bound, reason, at, source, part))

    def record(self, kind: Kind, key: Hashable) -> Any:
        """The record of a node or an input, which is made if there is none."""
        record = self.records[kind].get(key)
        if record is None:
            cls = Record if isinstance(kind, Input) else History
            record = self.reusable.get((kind, key)) or cls.__new__(cls)
            cls.__init__(record, kind, key)
            self.records[kind][key] = record
            if cls is Record:  # a node counts once it is created, which its known value may prevent
                self._new.append(record)
        return record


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
        if hooks.reading:
            hooks.reading(attribute, position)
        self._use, self._how = None, "optional"  # the runs that this read starts share the query
        value = Query.get(self, attribute, position)
        self._use = use
        if use and value != attribute.best:
            self._last_low = attribute, position
        if isinstance(reader := recorder.entered_records[-1], History):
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
        if reader := recorder.entered_records[-1]:
            reader.inputs[recorder.records[source].get(key) or recorder.record(source, key)] = None
        values: dict[Hashable, V] = solver.inputs[source]
        return values[key] if key in values else super()._input(source, key)
