"""One module under test, with the runs of it that all checks share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, TypeAlias, TypeVar, cast

import attrs

from attributor import ir
from attributor.interpreter import Run, Unsupported

from ..oracles.refinement import is_conclusive
from ..strategies import Example, Input
from .failure import Failure
from .reference import Fact

T = TypeVar("T")


@attrs.define(eq=False)
class Case:
    """`tally` counts what was compared. `focus` is the failure being reduced, if any.

    `soundness` leaves its `claims` here, and in `tested` the names of the attributes of which a run
    tested one. `repeated` has the facts for which an oracle has repeated a run.
    """

    example: Example
    seed: int
    focus: Failure | None = None
    tally: Counter[str] = attrs.Factory(Counter)
    claims: list[tuple[Fact, Any]] = attrs.Factory(list)
    tested: set[str] = attrs.Factory(set)
    repeated: set[Fact] = attrs.Factory(set)
    _shared: dict[object, Any] = attrs.Factory(dict)

    def shared(self, key: object, make: Callable[[], T]) -> T:
        """What `make` gave the first check that asked with this key."""
        if key not in self._shared:
            self._shared[key] = make()
        return cast("T", self._shared[key])

    @cached_property
    def module(self) -> ir.Module:
        """The example's module. Every check reads this one, so none may edit it."""
        return self.example.module()

    @cached_property
    def runs(self) -> list[tuple[Input, Run]]:
        """The runs that can contradict a claim: they are defined, and were not cut short."""
        conclusive = [(input, run) for input, run in self.all_runs if is_conclusive(run)]
        self.tally["conclusive runs"] += len(conclusive)
        return conclusive

    @cached_property
    def all_runs(self) -> list[tuple[Input, Run]]:
        """The run of each input, unless the interpreter lacks something for it."""
        found = [(input, self.run(self.module, input)) for input in self.example.inputs]
        self.tally["runs"] += len(found)
        return [(input, run) for input, run in found if run]

    def run(self, module: ir.Module, input: Input, **options: Any) -> Run | None:
        try:
            return self.example.run(module, input, **options)
        except Unsupported:
            self.tally["unsupported runs"] += 1
            return None

    def rerun(self, input: Input, fact: Fact, /, **options: Any) -> Run | None:
        """One of `runs` again, for an oracle that changes something in it to test a fact."""
        self.tally["changed runs"] += 1
        if run := self.run(self.module, input, **options):
            self.repeated.add(fact)
        return run

    def scenario(self, input: Input, *more: str) -> str:
        """A call, and what the world outside the module does during it."""
        example = self.example
        return "\n".join(map(str, (*more, input, *example.contents, *example.behaviours)))


Check: TypeAlias = Callable[[Case], Iterable[Failure]]
