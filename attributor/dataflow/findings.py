"""What an analysis reports: findings, each with the path that leads to it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from attributor._arguments import each_of, expect
from attributor.engine import Attribute, CappedSet, Ordered, Query, Solution
from attributor.errors import AttributorError


class Step(NamedTuple):
    """An instruction on the path of a finding, and what happens there.

    After a "call" the path is in the callee, up to the matching "return" or to its end.
    """

    at: Any
    message: str
    kind: Literal["event", "branch", "call", "return"] = "event"


class Finding(NamedTuple):
    """A breach of a rule at an instruction. The `path` leads there from the cause."""

    rule: str
    at: Any
    message: str
    path: tuple[Step, ...] = ()

    def __str__(self) -> str:
        return f"{self.rule}: {self.message}"


class Checker:
    """Something that reports findings. `attributor find --load` runs those of a file.

    rules     the id of each rule that it reports, with a sentence on what that finds.
    findings  an attribute: the set of those that `check` gives for a function.
    """

    def __init__(
        self, name: str, rules: Mapping[str, str], check: Callable[[Query, Any], Iterable[Finding]]
    ) -> None:
        def rule(q: Query, function: Any) -> frozenset[Finding] | None:
            return Ordered(map(self._checked, check(q, function)))

        self.name, self.rules = name, dict(rules)
        self.findings: Attribute[Any, frozenset[Finding] | None] = Attribute(
            name, CappedSet(), rule, positions=lambda program: program.functions()
        )

    def cut_short(self, solution: Solution) -> Iterable[Any]:
        """The functions in which a limit may have hidden a finding, of those collected so far."""
        return ()

    def _checked(self, finding: Finding) -> Finding:
        expect(finding, Finding, f"what '{self.name}' reports")
        expect(finding.message, str, "the message of a finding")
        if finding.rule not in self.rules:
            raise AttributorError(f"'{self.name}' reports '{finding.rule}', not one of its rules")
        path = tuple(each_of(finding.path, Step, "the path of a finding"))
        for step in path:
            expect(step.message, str, "the message of a step")
        return finding._replace(path=path)

    def __repr__(self) -> str:
        return f"<checker {self.name}>"


def checker(rule: str) -> Callable[[Callable[[Query, Any], Iterable[Finding]]], Checker]:
    """Turn `check(q, function)` into the `Checker` of one rule, which its docstring describes."""
    return lambda check: Checker(rule, {rule: (check.__doc__ or rule).strip()}, check)


def collect_findings(solution: Solution, checkers: Iterable[Checker]) -> list[Finding]:
    """The findings in all functions. Some are missing if the solution is not `complete`."""
    found = [
        (function, finding)
        for each in checkers
        for function in solution.program.functions()
        for finding in solution.get(each.findings, function) or ()
    ]
    # One that a caller has too is told from there, with more of its history.
    entered: defaultdict[tuple[str, Any], set[Any]] = defaultdict(set)
    for function, finding in found:
        steps = (step for before, step in pairwise(finding.path) if before.kind == "call")
        inner = {solution.program.function_of(step.at) for step in steps}
        entered[finding.rule, finding.at].update((function, each) for each in inner)
    return [
        finding
        for function, finding in found
        if not _is_told_by_a_caller(function, entered[finding.rule, finding.at])
    ]


def _is_told_by_a_caller(function: Any, entered: set[tuple[Any, Any]]) -> bool:
    return any(inner == function and (inner, outer) not in entered for outer, inner in entered)
