"""What a rewrite works with: it reads a solution, queues edits and reports them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

from attributor.attributes import Edits, Program, _liveness, unused
from attributor.engine import Query
from attributor.ir import Argument, Call, Function, Instruction, SourceLocation, Value


class Remark(NamedTuple):
    """Something that a pass did, could not do, or found out."""

    kind: Literal["passed", "missed", "analysis"]
    pass_name: str
    name: str
    function: str
    message: str
    location: SourceLocation | None = None


class Plan:
    """The rewrites of one round. `q` reads the solution; nothing changes until all is planned.

    `exposes_more` tells whether a new solve may see more than this one; making the edits may
    still set it. In the functions in `loses_grounds` it may see less: an access that goes, say,
    showed that its pointer is not null.
    """

    def __init__(self, q: Query, edits: Edits) -> None:
        self.q = q
        self.program: Program = q.program
        self.edits = edits
        self.remarks: list[Remark] = []
        self.replacements: dict[Argument | Instruction, Value] = {}
        self.dead_writes: set[Instruction] = set()
        self.loses_grounds: set[Function] = set()
        self.exposes_more = False
        self.has_unknown_load = False  # of those that the rules try to follow
        self.functions = [
            function
            for function in self.program.definitions
            if self.program.may_change(function)
            and not (function.is_local and q.get(unused, function))
        ]
        self._live: dict[Function, list[Instruction]] = {}
        self._calls: dict[Function, list[Call]] = {}
        # The solver nests only so deep, and must then run rules again. This order keeps it shallow.
        self.callees_first = _callees_first(self.functions)

    def live_in(self, function: Function) -> list[Instruction]:
        if function not in self._live:
            self._live[function] = _liveness.reached_instructions(self.q, function)
        return self._live[function]

    def calls_in(self, function: Function) -> list[Call]:
        if function not in self._calls:
            live = self.live_in(function)
            self._calls[function] = [each for each in live if isinstance(each, Call)]
        return self._calls[function]

    def remark(
        self,
        name: str,
        at: Function | Argument | Instruction,
        message: str,
        kind: Literal["passed", "missed"] = "passed",
        *,
        foreseen: bool = False,
    ) -> None:
        """Report an edit, or a missed one. It is `foreseen` if the rules went by it already."""
        if kind == "passed" and not foreseen:
            self.exposes_more = True
        function = at if isinstance(at, Function) else at.function
        location = (None if isinstance(at, Argument) else at.location) or function.location
        self.remarks.append(Remark(kind, "attributor", name, function.name, message, location))


def _callees_first(functions: list[Function]) -> list[Function]:
    def callees(function: Function) -> list[Value]:
        blocks = function.blocks
        return [each.callee for b in blocks for each in b.instructions if isinstance(each, Call)]

    unseen: dict[Value, Function] = {function: function for function in functions}
    order = []
    path: list[tuple[Function | None, Iterator[Value]]] = [(None, iter(functions))]
    while path:
        for callee in path[-1][1]:
            if found := unseen.pop(callee, None):
                path.append((found, iter(callees(found))))
                break
        else:
            if done := path.pop()[0]:
                order.append(done)
    return order
