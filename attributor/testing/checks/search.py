"""Trying checks on many modules, and reducing one failure of each kind."""

from __future__ import annotations

import time
import traceback
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import closing, nullcontext
from functools import partial
from itertools import tee
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import attrs

from attributor._workers import Lost, in_workers
from attributor.engine import Attribute, NeedsWidening
from attributor.errors import AttributorError

from ..steering.guide import Guide
from ..steering.response import Response
from ..strategies import Example
from .case import Case, Check
from .failure import Failure
from .limits import OutOfTime, Stuck, deadline, processor_limit
from .long_falls import widening_failure
from .sources import Draw, Source
from .tally import Tally

T = TypeVar("T")

_SECONDS_FOR_A_CHECK = 10
_SECONDS_FOR_A_LINE = 0.05
# By these shares of the time, the stages of a search have ended.
_SHARE_FOR_SMALL_CASES, _SHARE_BEFORE_VARIANTS, _SHARE_FOR_SEARCHING = 0.2, 0.55, 0.6
_FRAMES_SHOWN = 3


class Sighting(NamedTuple):
    check: str  # the one that ran, which for a crash is not the failure's
    draw: Draw
    failure: Failure

    @property
    def seed(self) -> int:
        return self.draw.seed


@attrs.define
class Findings:
    """`sightings` has, for each title, a failure from every module that showed it.

    `claimed` has the names of the attributes that claimed something, and `tested` those of which a
    conclusive run tested a claim.
    """

    is_of_counterexamples: bool = False
    tally: Tally = attrs.Factory(Tally)
    claimed: set[str] = attrs.Factory(set)
    tested: set[str] = attrs.Factory(set)
    sightings: dict[str, list[Sighting]] = attrs.Factory(dict)
    failures: list[Failure] = attrs.Factory(list)

    def require_tested(self, attributes: Iterable[Attribute[Any, Any]]) -> None:
        """Raise an error if no claim of one of these was tested.

        To claim nothing about a counterexample is a right answer to it.
        """
        for name in (each.name for each in attributes if each.name not in self.tested):
            if name in self.claimed or not self.is_of_counterexamples:
                cause = "nothing that a run could test" if name in self.claimed else "nothing"
                raise AttributorError(
                    f"the check tested nothing: on {self.tally['modules']:,} modules with"
                    f" {self.tally['conclusive runs']:,} conclusive runs, '{name}' claims {cause}"
                )
            self.tally.silent += (name,)


class _Outcome(NamedTuple):
    """What one module showed. Each failure comes with the name of the check that ran."""

    tally: Counter[str]
    claimed: set[str]
    tested: set[str]
    failures: list[tuple[str, Failure]]
    response: Response


@attrs.frozen
class Search:
    """With a `guide`, its small cases come before the source's modules, and its variants after."""

    checks: Mapping[str, Check]
    source: Source
    jobs: int = 1
    guide: Guide | None = None

    def run(
        self,
        seeds: Iterable[int],
        *,
        seconds: float | None = None,
        stop_at_first: bool = False,
        on_progress: Callable[[Findings], object] = lambda findings: None,
    ) -> Findings:
        """Try each seed, and end within `seconds`. A share of those is kept for reducing.

        With a guide the seeds must be a `range`, whose length says how much the guide may add.
        """
        findings = Findings(self.source.has_counterexamples)
        start = time.monotonic()

        def moment(share: float) -> float | None:
            return None if seconds is None else start + seconds * share

        with self.guide.probes.installed() if self.guide else nullcontext():
            for rounds, share in self._stages(seeds):
                with closing(self._tries(rounds, moment(share))) as tries:
                    for draw, outcome in tries:
                        self._note(findings, draw, outcome)
                        on_progress(findings)
                        if outcome.failures and stop_at_first:
                            break
                if findings.sightings and stop_at_first:
                    break
        if self.guide:
            findings.tally.never_ran = self.guide.never_ran
        groups = findings.sightings.values()
        smallest = [min(group, key=lambda each: len(each.failure.module)) for group in groups]
        if stop_at_first:  # the others are most often its consequences
            del smallest[1:]
        turns = -(-len(smallest) // self.jobs)
        tasks = [
            (sighting.draw, partial(self._reduce, sighting, moment(1), turns - index // self.jobs))
            for index, sighting in enumerate(smallest)
        ]
        with closing(self._map(tasks)) as reduced:
            for _, failure in reduced:
                findings.failures.append(failure)
                on_progress(findings)
        return findings

    def _stages(self, seeds: Iterable[int]) -> list[tuple[Iterable[Iterable[Draw]], float]]:
        """The rounds of draws of each stage, and the share of the time by which it must end."""
        modules = [(Draw(self.source, seed) for seed in seeds)]
        if not self.guide or not self._quick_checks:
            return [(modules, _SHARE_FOR_SEARCHING)]
        assert isinstance(seeds, range)
        has_variants = self.guide.code.definitions
        return [
            (self.guide.small_cases(seeds.start, len(seeds)), _SHARE_FOR_SMALL_CASES),
            (modules, _SHARE_BEFORE_VARIANTS if has_variants else _SHARE_FOR_SEARCHING),
            (self.guide.variants(seeds.start, len(seeds)), _SHARE_FOR_SEARCHING),
        ]

    @property
    def _quick_checks(self) -> list[str]:
        """The one check that the guide's cases get, since there are many of them."""
        return [name for name in ("soundness", "monotone") if name in self.checks][:1]

    def _tries(
        self, rounds: Iterable[Iterable[Draw]], until: float | None
    ) -> Generator[tuple[Draw, _Outcome], None, None]:
        for draws in rounds:
            with closing(self._map((d, partial(self._try, d, until)) for d in draws)) as tries:
                for draw, outcome in tries:
                    if outcome is None:
                        return
                    yield draw, outcome

    def _note(self, findings: Findings, draw: Draw, outcome: _Outcome) -> None:
        findings.tally.update(outcome.tally)
        findings.claimed |= outcome.claimed
        findings.tested |= outcome.tested
        for check, failure in outcome.failures:
            findings.sightings.setdefault(failure.title, []).append(Sighting(check, draw, failure))
        if self.guide:
            self.guide.learn(draw, outcome.response)

    def _try(self, draw: Draw, until: float | None) -> _Outcome | None:
        """None if time ran out before it showed anything."""
        found: dict[str, tuple[str, Failure]] = {}
        try:
            with deadline(until):
                case = Case(draw.example(), draw.seed)
                for name in self.checks if draw.kind == "modules" else self._quick_checks:
                    for failure in self._failures(name, case, draw):
                        found.setdefault(failure.title, (name, failure))
        except OutOfTime:
            if not found:
                return None
        response = self.guide.response(case) if self.guide else Response()
        tally, claimed = (
            case.tally + Counter([draw.kind]),
            {fact[0].name for fact, _ in case.claims},
        )
        return _Outcome(tally, claimed, case.tested, [*found.values()], response)

    def _failures(self, name: str, case: Case, draw: Draw) -> list[Failure]:
        text = case.example.text
        limit = _SECONDS_FOR_A_CHECK + _SECONDS_FOR_A_LINE * text.count("\n")
        try:
            with processor_limit(limit):
                found = list(self.checks[name](case))
        except Stuck:
            found = [Failure("hang", name, "the check ends", f"it ran for {limit:.0f} s")]
        except NeedsWidening as fall:
            found = [widening_failure(fall)]
        except Exception as error:
            found = [_crash(error)]
        return [attrs.evolve(failure, module=text, origin=draw.origin()) for failure in found]

    def _reduce(self, sighting: Sighting, end: float | None, rounds_left: int) -> Failure:
        name, draw, best = sighting
        if best.check == "hang":  # each step would take as long again
            return best
        # What a crash is named after is no attribute that a check could look harder at.
        focus = None if best.check == "crash" else best
        now = time.monotonic()

        def still_fails(example: Example) -> bool:
            nonlocal best
            for failure in self._failures(name, Case(example, draw.seed, focus), draw):
                if failure.title == best.title:
                    best = failure
                    return True
            return False

        try:
            with deadline(None if end is None else now + (end - now) / rounds_left):
                draw.source.reduce(draw.seed, still_fails)
        except OutOfTime:
            return attrs.evolve(best, origin=f"{best.origin}; time ran out while reducing it")
        return best

    def _map(
        self, tasks: Iterable[tuple[Draw, Callable[[], T]]]
    ) -> Generator[tuple[Draw, T], None, None]:
        """Do each draw's task. Results come in order, so they do not depend on `jobs`."""
        if self.jobs == 1:
            yield from ((draw, task()) for draw, task in tasks)
            return
        tasks, copies = tee(tasks)
        jobs = (partial(_attempt, task) for _, task in tasks)
        early: dict[int, T | Lost] = {}
        turn = 0
        with closing(in_workers(jobs, self.jobs)) as results:
            for number, ended in results:
                early[number] = ended
                while turn in early:
                    draw, _ = next(copies)
                    if isinstance(result := early.pop(turn), Lost):
                        raise AttributorError(f"{draw.origin()}: {result.cause}")
                    yield draw, result
                    turn += 1


def _attempt(task: Callable[[], T]) -> T | Lost:
    try:
        return task()
    except AttributorError as error:
        return Lost(str(error))


def _crash(error: Exception) -> Failure:
    frames = traceback.extract_tb(error.__traceback__)
    kind = f"{type(error).__name__} in {frames[-1].name} ({Path(frames[-1].filename).name})"
    lines = traceback.format_list(frames[-_FRAMES_SHOWN:]) + traceback.format_exception_only(error)
    return Failure("crash", kind, "no valid module raises an exception", "".join(lines))
