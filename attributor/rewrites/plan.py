"""What a rewrite works with: it reads a solution, queues edits and reports them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container
from functools import cached_property
from typing import Literal, NamedTuple

from attributor import ir
from attributor.attributes import (
    Edits,
    Program,
    changeable_signature,
    reached_instructions,
    ssa_form,
    unused,
)
from attributor.engine import Query


class Remark(NamedTuple):
    """Something that a pass did, could not do, or found out.

    `ir_line` is the line of the input that it is about, if that is not the function's first.
    """

    kind: Literal["passed", "missed", "analysis"]
    pass_name: str
    name: str
    function: str
    message: str
    location: ir.SourceLocation | None = None
    ir_line: int | None = None


class Plan:
    """The rewrites of one round. `q` reads the solution; nothing changes until all is planned.

    functions      those that may be rewritten
    callees_first  the same, in the order in which they are quickest to solve
    reshaped       for each function, the edits that change what a solve sees of it
    """

    def __init__(self, q: Query, edits: Edits, remark_kinds: Container[str]) -> None:
        self.q = q
        self.program: Program = q.program
        self.edits = edits
        self.remarks: list[Remark] = []
        self.reshaped: Counter[ir.Function] = Counter()
        self._remark_kinds = remark_kinds
        changeable = filter(self.program.may_change, self.program.definitions)
        self.functions = [each for each in changeable if not q.get(unused, each)]
        rewritten = set(self.functions)
        self.callees_first = [each for each in self.program.callees_first if each in rewritten]
        self._live: dict[ir.Function, list[ir.Instruction]] = {}
        self._calls: dict[ir.Function, list[ir.Call]] = {}

    @cached_property
    def with_changeable_signature(self) -> list[ir.Function]:
        """Those of `callees_first` whose parameters and results may change."""
        local = (each for each in self.callees_first if each.is_local)
        return [each for each in local if self.q.get(changeable_signature, each)]

    def live_in(self, function: ir.Function) -> list[ir.Instruction]:
        if function not in self._live:
            self._live[function] = reached_instructions(self.q, function)
        return self._live[function]

    def calls_in(self, function: ir.Function) -> list[ir.Call]:
        """The live calls, but for the lifetime markers of promoted slots."""
        if function not in self._calls:
            slots = ssa_form(self.q, function).slots
            calls = (each for each in self.live_in(function) if isinstance(each, ir.Call))
            self._calls[function] = [each for each in calls if each not in slots]
        return self._calls[function]

    def remark(
        self,
        name: str,
        at: ir.Function | ir.Argument | ir.Instruction,
        message: str,
        kind: Literal["passed", "missed"] = "passed",
    ) -> None:
        """Report an edit, or a missed one."""
        if kind in self._remark_kinds:
            function = at if isinstance(at, ir.Function) else at.function
            location = (None if isinstance(at, ir.Argument) else at.location) or function.location
            line = at.ir_line if isinstance(at, ir.Instruction) else None
            self.remarks.append(
                Remark(kind, "attributor", name, function.name, message, location, line)
            )
