"""Trying each mutant on the cases of a passing check that ran its line, and on more like them."""

from __future__ import annotations

import multiprocessing
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from enum import Enum
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import attrs

from attributor import ir
from attributor._workers import Lost, in_workers
from attributor.engine import at_least, describe_value
from attributor.errors import AttributorError

from ..checks.case import Case
from ..checks.limits import Stuck, processor_limit
from ..checks.reference import Fact
from ..checks.rules import Problem
from ..checks.soundness import Subject, claims_of, problem_of, refutations
from ..checks.sources import Draw
from ..steering.guide import Guide
from .faults import Fault, Mutant, mutants

_SECONDS_FOR_A_SOLVE = 3
_MEMORY_FOR_MUTANTS = 1 << 30
_CASES_OF_ITS_OWN = 16


class Verdict(Enum):
    """What became of a planted fault. The value says it of several."""

    CLAIMS_MORE = "claim more, and no run contradicted them"
    NEVER_RAN = "are in lines that never ran"
    SAME_CLAIMS = "changed no claim"
    CLAIMS_LESS = "only claim less, which is sound"
    CAUGHT = "were caught"


class Survivor(NamedTuple):
    """A planted fault that was not caught. `claim` is one that only the faulty rule makes."""

    fault: Fault
    verdict: Verdict
    claim: str = ""

    def __str__(self) -> str:
        return f"{self.fault}\n    {self.claim}" if self.claim else str(self.fault)


@attrs.frozen
class Mutations:
    """The faults that were planted in a rule. As text it is a report, the worst survivors first."""

    caught: tuple[Fault, ...]
    survivors: tuple[Survivor, ...]

    def __str__(self) -> str:
        planted = len(self.caught) + len(self.survivors)
        lines = [f"planted {planted:,} faults, and caught {len(self.caught):,}"]
        for verdict in Verdict:
            if group := [each for each in self.survivors if each.verdict is verdict]:
                lines.append(f"survivors that {verdict.value}: {len(group):,}")
                lines += [f"  {each}" for each in group]
        return "\n".join(lines)


def survey(subject: Subject, guide: Guide, patience: int, jobs: int = 1) -> Mutations:
    """Plant each fault in turn. `guide` has been through a search in which the rule passed.

    A mutant that has not claimed more than the rule on `patience` cases is tried on no more.
    """
    planted = mutants(guide.code)
    shares = [planted[first::jobs] for first in range(jobs)]
    tasks = [partial(_judge, subject, guide, share, patience) for share in shares]
    fates: list[Survivor] = []
    with closing(in_workers(tasks, jobs)) as results:
        for _, result in results:
            if isinstance(result, Lost):
                raise AttributorError(f"while faults were planted, {result.cause}")
            fates += result
    fates.sort(key=lambda each: each.fault)
    return Mutations(
        tuple(each.fault for each in fates if each.verdict is Verdict.CAUGHT),
        tuple(each for each in fates if each.verdict is not Verdict.CAUGHT),
    )


def require_mutable(subject: Subject, guide: Guide) -> None:
    """Raise an error unless there is code to plant faults in, and an oracle to catch them."""
    names = ", ".join(f"'{each.name}'" for each in guide.attributes[:3])
    if guide.code.lacks_source:
        raise AttributorError(f"cannot plant faults in {names}: the source is not at hand")
    if not guide.code.definitions:
        raise AttributorError(f"cannot plant faults in {names}: no code of yours is part of it")
    if not any(subject.oracles.values()):
        raise AttributorError(f"no planted fault can be caught: there is no oracle for {names}")


@attrs.define
class _Fate:
    mutant: Mutant
    verdict: Verdict = Verdict.NEVER_RAN
    claim: str = ""
    cases: int = 0
    bolder_on: list[Draw] = attrs.Factory(list)  # where it claimed more than the rule


def _judge(
    subject: Subject, guide: Guide, share: Sequence[Mutant], patience: int
) -> list[Survivor]:
    limit_memory()
    fates = [_Fate(each) for each in share]
    for draw, response in guide.tried:
        ran = guide.probes.lines(response.hits)
        due = [
            each
            for each in fates
            if each.mutant.statement in ran and each.verdict is not Verdict.CAUGHT
            if each.cases < patience or each.verdict is Verdict.CLAIMS_MORE
        ]
        if due:
            _try_all(subject, guide, draw, due)
    # The search gave few turns to what the rule leaves alone. That of a mutant would give more.
    for fate in fates:
        for draw in islice(guide.more_like(fate.bolder_on), _CASES_OF_ITS_OWN):
            if fate.verdict is not Verdict.CLAIMS_MORE:
                break
            _try_all(subject, guide, draw, [fate])
    return [Survivor(each.mutant.fault, each.verdict, each.claim) for each in fates]


def _try_all(subject: Subject, guide: Guide, draw: Draw, fates: list[_Fate]) -> None:
    case = Case(draw.example(), draw.seed)
    right = _values(subject, problem_of(subject, case.module))
    for fate in fates:
        _try(subject, guide, case, right, fate, draw)


def _values(subject: Subject, problem: Problem) -> dict[Fact, Any]:
    """Every fact that was solved and has an oracle, be it a claim or the worst value."""
    return {
        (attribute, position): value
        for attribute, oracle in subject.oracles.items()
        if oracle
        for position, value in problem.solution.values(attribute).items()
    }


def _try(
    subject: Subject, guide: Guide, case: Case, right: dict[Fact, Any], fate: _Fate, draw: Draw
) -> None:
    fate.cases += 1
    problem = problem_of(subject, case.module)
    try:
        with processor_limit(_SECONDS_FOR_A_SOLVE):
            # The oracle may share a helper with the rule, so the fault is only in the solve.
            with guide.code.running({fate.mutant.definition: fate.mutant.code}):
                claims = claims_of(subject.oracles, problem)
            more = list(_stronger(claims, right))
        if any(fact in right for fact, _ in guide.telling(more)):
            fate.bolder_on.append(draw)
        is_caught = bool(more) and any(refutations(subject, case, problem, more))
    except (Exception, Stuck):
        is_caught = True
    if is_caught:
        fate.verdict, fate.claim = Verdict.CAUGHT, ""
    elif fate.verdict is not Verdict.CLAIMS_MORE:
        # A fact that only one of the two rules asked for shows no difference between them.
        common = [each for each in _values(subject, problem).items() if each[0] in right]
        _classify(fate, problem, guide.telling(common), right)


def _stronger(claims: list[tuple[Fact, Any]], right: dict[Fact, Any]) -> Iterator[tuple[Fact, Any]]:
    """The claims that those of the right rule do not imply."""
    for fact, value in claims:
        if fact not in right or (
            value != right[fact] and not at_least(fact[0].lattice, right[fact], value)
        ):
            yield fact, value


def _classify(
    fate: _Fate, problem: Problem, values: list[tuple[Fact, Any]], right: dict[Fact, Any]
) -> None:
    if more := next(_stronger(values, right), None):
        fate.verdict, fate.claim = Verdict.CLAIMS_MORE, _shown(problem, *more, right)
    elif any(value != right[fact] for fact, value in values):
        fate.verdict = Verdict.CLAIMS_LESS
    elif fate.verdict is Verdict.NEVER_RAN:
        fate.verdict = Verdict.SAME_CLAIMS


def _shown(problem: Problem, fact: Fact, value: Any, right: dict[Fact, Any]) -> str:
    attribute, position = fact
    text = (
        str(position).strip()
        if isinstance(position, ir.Instruction)
        else problem.describe(position)
    )
    new, old = (describe_value(attribute.lattice, each) for each in (value, right[fact]))
    return f"it claims {new} in place of {old}, at {text}"


def limit_memory() -> None:
    """In a worker, turn a wild `1 << n` into a `MemoryError` before it fills the machine."""
    if multiprocessing.parent_process() and sys.platform == "linux":
        import resource

        pages = int(Path("/proc/self/statm").read_text().split()[0])
        soft, hard = resource.getrlimit(resource.RLIMIT_AS)
        if soft == resource.RLIM_INFINITY:
            limit = pages * resource.getpagesize() + _MEMORY_FOR_MUTANTS
            resource.setrlimit(resource.RLIMIT_AS, (limit, hard))
