"""What an IR tells about the order in which its instructions run. `attributor.dataflow` asks."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from attributor.engine import Input, Query
from attributor.errors import AttributorError


class Edge(NamedTuple):
    """A step from one instruction to the next in the same function.

    A `target` of None leaves the function. An exceptional edge is taken when `source` throws.
    """

    source: Any
    target: Any
    is_exceptional: bool = False


class FlowGraph:
    """The body of a function. An instruction is any hashable value that is in no other body.

    instructions   those that the entry leads to, in reverse postorder.
    successors     the edges out of each.
    predecessors   the edges into each. None leads to the entry.
    exits          the edges that leave the function.
    loop_heads     the targets of the edges that go back. Every cycle has one.
    """

    def __init__(self, entry: Any, edges: Iterable[Edge]) -> None:
        given: dict[Any, list[Edge]] = {}
        for edge in dict.fromkeys(edges):
            given.setdefault(edge.source, []).append(edge)
        self.entry = entry
        self.instructions: Sequence[Any] = list(_postorder(entry, given))[::-1]
        self.successors = {each: given.get(each, []) for each in self.instructions}
        self.predecessors: dict[Any, list[Edge]] = {each: [] for each in self.instructions}
        self.exits: list[Edge] = []
        self.loop_heads: set[Any] = set()
        passed = set()
        for source, out in self.successors.items():
            passed.add(source)
            for edge in out:
                (self.exits if edge.target is None else self.predecessors[edge.target]).append(edge)
                if edge.target in passed:
                    self.loop_heads.add(edge.target)
        if self.predecessors[entry]:
            raise AttributorError(f"an edge leads to {entry!r}, which is the entry of its function")


def _postorder(entry: Any, edges: dict[Any, list[Edge]]) -> Iterator[Any]:
    seen = {entry, None}
    path = [(entry, reversed(edges.get(entry, ())))]
    while path:
        for _, target, _ in path[-1][1]:
            if target not in seen:
                seen.add(target)
                path.append((target, reversed(edges.get(target, ()))))
                break
        else:
            yield path.pop()[0]


class Callees(NamedTuple):
    """What a call may run.

    entered   functions whose bodies tell what the call does.
    opaque    functions that have no such body.
    is_open   whether it may run other code too.
    """

    entered: Sequence[Any] = ()
    opaque: Sequence[Any] = ()
    is_open: bool = False

    @property
    def runs_unknown_code(self) -> bool:
        return self.is_open or bool(self.opaque)


class Callers(NamedTuple):
    """The calls that enter a function. With `is_open` unknown code may call it too, at any time."""

    calls: Sequence[Any] = ()
    is_open: bool = False


class ControlFlow(ABC):
    """The control flow of a program in some IR. Give an instance to `engine.solve`.

    A class may be both this and a `Program`. `is_live`, `callees` and `callers` may read
    attributes, if worse values give more edges. The other methods read only inputs.
    """

    @abstractmethod
    def functions(self) -> Iterable[Any]:
        """Every function, in a fixed order."""

    @abstractmethod
    def flow_graph(self, q: Query, function: Any) -> FlowGraph | None:
        """The body of a function, if it has one. Rules read it as `flow_graph(q, function)`."""

    @abstractmethod
    def function_of(self, instruction: Any) -> Any:
        """The function that an instruction is in."""

    @abstractmethod
    def is_call(self, instruction: Any) -> bool:
        """Whether an instruction runs a function, and goes on when that returns or throws."""

    @abstractmethod
    def callees(self, q: Query, call: Any) -> Callees:
        """What a call may run."""

    @abstractmethod
    def callers(self, q: Query, function: Any) -> Callers:
        """The calls that have the function among their `entered` callees.

        A function at which the program starts is open, and so is a callback.
        """

    def is_live(self, q: Query, edge: Edge) -> bool:
        """Whether an edge may be taken once its function is called. By default each may."""
        return True

    def returns_twice(self, q: Query, call: Any) -> bool:
        """Whether a later call may jump back to the end of this one, as to `setjmp`."""
        return False


@Input
def flow_graph(q: Query, function: Any) -> FlowGraph | None:
    """The body of a function, if it has one."""
    return control_flow(q).flow_graph(q, function)


def control_flow(q: Query) -> ControlFlow:
    """The program, if it tells its control flow."""
    if not isinstance(q.program, ControlFlow):
        raise AttributorError(
            f"a data-flow analysis needs a portable.ControlFlow, not a {type(q.program).__name__};"
            " for LLVM IR, solve with attributor.solve"
        )
    return q.program
