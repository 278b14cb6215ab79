"""What flow functions give, and what the summary of a function holds."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple

from attributor.portable import Edge


class Report(NamedTuple):
    """What a flow function gives in place of a fact, for a finding at its instruction.

    Equal reports at one instruction make one finding. A `subject` keeps them apart.
    """

    rule: str
    message: str
    subject: Hashable = None


class Then(NamedTuple):
    """A fact or a `Report`, with a `note` for the path, or only if a condition is `given`."""

    fact: Hashable
    note: str | None = None
    given: Any = None


class FactContext(NamedTuple):
    """A function with one fact at its entry. With None it has the facts that arise within it.

    `known` is what `Conditions.passed` gave for the call.
    """

    function: Any
    fact: Hashable = None
    known: Hashable = ()

    def __str__(self) -> str:
        name = getattr(self.function, "reference", self.function)
        return str(name) if self.fact is None else f"{name} entered with {self.fact}"


class Exit(NamedTuple):
    """A fact that leaves the function along an edge."""

    edge: Edge
    fact: Hashable

    def __str__(self) -> str:
        return f"{self.fact} at an exit"


class Alarm(NamedTuple):
    """A report at an instruction. If that is in a callee, `call` may say which call led there."""

    report: Report
    at: Any
    call: Any = None

    def __str__(self) -> str:
        return self.report.message


class Overflow(NamedTuple):
    """A fact is dropped, because `function` has reached a limit on its facts or its contexts."""

    function: Any

    def __str__(self) -> str:
        return "a fact is dropped at a limit"


Outcome = Exit | Alarm | Overflow
Summary = Mapping[Outcome, Any]
"""The outcomes of a context, each with the guard that all paths to it have in common."""


class Summaries:
    """The lattice of summaries. None, the worst, is what a solve that was cut short leaves."""

    worst: Summary | None = None

    def __init__(self, merge: Callable[[Any, Any], Any]) -> None:
        self.best: Summary | None = {}
        self._merge = merge

    def meet(self, a: Summary | None, b: Summary | None) -> Summary | None:
        if a is None or b is None:
            return None
        shared = {each: self._merge(a[each], guard) for each, guard in b.items() if each in a}
        return {**a, **b, **shared}

    def join(self, a: Summary | None, b: Summary | None) -> Summary | None:
        if a is None or b is None:
            return b if a is None else a
        return {
            each: guard if self._merge(guard, b[each]) == b[each] else b[each]
            for each, guard in a.items()
            if each in b
        }

    def describe(self, value: Summary | None) -> str:
        return "anything" if value is None else "{" + ", ".join(sorted(map(str, value))) + "}"
