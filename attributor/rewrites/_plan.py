"""What a rewrite works with: it reads a solution, queues edits and reports them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

from attributor.attributes import Edits, Program, is_live, unused
from attributor.engine import Query
from attributor.ir import Argument, Function, Instruction, SourceLocation


class Remark(NamedTuple):
    """Something that a pass did, could not do, or found out."""

    kind: Literal["passed", "missed", "analysis"]
    pass_name: str
    name: str
    function: str
    message: str
    location: SourceLocation | None = None


class Plan:
    """The rewrites of one round. `q` reads the solution; nothing changes until all is planned."""

    def __init__(self, q: Query, edits: Edits) -> None:
        self.q = q
        self.program: Program = q.program
        self.edits = edits
        self.remarks: list[Remark] = []
        self.functions = [
            function
            for function in self.program.definitions
            if self.program.may_change(function)
            and not (function.is_local and q.get(unused, function))
        ]
        self._live: dict[Function, list[Instruction]] = {}

    def live_in(self, function: Function) -> list[Instruction]:
        if function not in self._live:
            self._live[function] = [
                each for each in function.instructions() if is_live(self.q, each)
            ]
        return self._live[function]

    def live(self) -> Iterator[Instruction]:
        for function in self.functions:
            yield from self.live_in(function)

    def remark(
        self,
        name: str,
        at: Function | Argument | Instruction,
        message: str,
        kind: Literal["passed", "missed"] = "passed",
    ) -> None:
        function = at if isinstance(at, Function) else at.function
        location = (None if isinstance(at, Argument) else at.location) or function.location
        self.remarks.append(Remark(kind, "attributor", name, function.name, message, location))
