"""Holding a checker to runs: one that shows a bug must have a finding."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from attributor._arguments import each_of
from attributor.attributes import describe, solve
from attributor.dataflow import Checker, Finding, collect_findings
from attributor.errors import AttributorError
from attributor.interpreter import Activation, Free, Run

from ..oracles.findings import FindingOracle, Witness
from ..strategies import Example, Input
from .case import Case, Check
from .failure import Failure
from .long_falls import raising_long_falls


def finding_checks(witnesses: Mapping[Checker, Witness], **settings: Any) -> dict[str, Check]:
    """The check `findings`. The settings are those of `solve`."""
    return {"findings": partial(_missed_findings, witnesses, settings)}


def require_bugs(checkers: Iterable[Checker], tested: Container[str]) -> None:
    """Raise an error if one of them passed only because it had nothing to find."""
    for checker in checkers:
        if checker.name not in tested:
            raise AttributorError(
                f"the check tested nothing: the oracle of '{checker.name}' saw no bug in any run;"
                " programs call the functions that it is about only if they are in the library"
            )


def _missed_findings(
    witnesses: Mapping[Checker, Witness], settings: Mapping[str, Any], case: Case
) -> Iterator[Failure]:
    runs = [(input, run) for input, run in case.all_runs if _is_fair(case.example, input, run)]
    case.tally["runs held against findings"] += len(runs)
    solution = solve(case.module, (), explain=False, **settings)
    for checker, (oracle, _) in witnesses.items():
        bugs = [(input, bug) for input, run in runs for bug in _ask(checker, oracle, run)]
        if not bugs:
            continue
        with raising_long_falls():
            reported = collect_findings(solution, [checker])
        if any(True for _ in checker.cut_short(solution)):  # which `find` warns of
            continue
        case.tested.add(checker.name)
        case.tally["bugs in runs"] += len(bugs)
        for input, bug in bugs:
            if not any(each.rule == bug.rule and bug.at in (None, each.at) for each in reported):
                place = "" if bug.at is None else f" at {describe(bug.at)}"
                claim = f"'{checker.name}' has no finding of the rule '{bug.rule}'{place}"
                yield Failure("findings", bug.rule, claim, bug.message, input=case.scenario(input))


def _is_fair(example: Example, input: Input, run: Run) -> bool:
    """Whether the module's own code is to blame for a bug in the run.

    The bug may well be undefined behaviour, but it must not hang on what undef was.
    """
    unknown = {each.function for each in example.behaviours}
    unknown -= {each.name for each in example.library}
    meddles = any(_meddles(call) for call in run.calls if call.function.name in unknown)
    calls_back = any(call.parent and call.parent.function.name in unknown for call in run.calls)
    return run.is_deterministic and input.after is None and not (meddles or calls_back)


def _meddles(call: Activation) -> bool:
    """Whether unknown code did more than read, throw or give a number."""
    writes = any(access.kind == "write" for access in call.accesses())
    gives_pointer = call.function.return_type.holds_pointer
    return bool(writes or gives_pointer or call.events_of(Free) or call.ended == "jumped")


def _ask(checker: Checker, oracle: FindingOracle, run: Run) -> list[Finding]:
    found = list(each_of(oracle(run) or (), Finding, f"what the oracle of '{checker.name}' gives"))
    for each in found:
        if each.rule not in checker.rules:
            raise AttributorError(
                f"'{checker.name}' has no rule '{each.rule}', which its oracle gives"
            )
    return found
