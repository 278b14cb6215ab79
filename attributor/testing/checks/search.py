"""Trying checks on many modules, and reducing one failure of each kind."""

from __future__ import annotations

import time
import traceback
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import closing
from functools import partial
from itertools import tee
from pathlib import Path
from typing import NamedTuple, TypeVar

import attrs

from attributor._workers import Lost, in_workers
from attributor.engine import NeedsWidening
from attributor.errors import AttributorError

from ..strategies import Example
from .case import Case, Check
from .failure import Failure
from .limits import OutOfTime, Stuck, deadline, processor_limit
from .long_falls import widening_failure
from .sources import Source

T = TypeVar("T")

_SECONDS_FOR_A_CHECK = 10
_SECONDS_FOR_A_LINE = 0.05
_SHARE_FOR_SEARCHING = 0.6
_FRAMES_SHOWN = 3


class Sighting(NamedTuple):
    check: str  # the one that ran, which for a crash is not the failure's
    seed: int
    failure: Failure


@attrs.define
class Findings:
    """`sightings` has, for each title, a failure from every module that showed it."""

    tally: Counter[str] = attrs.Factory(Counter)
    sightings: dict[str, list[Sighting]] = attrs.Factory(dict)
    failures: list[Failure] = attrs.Factory(list)


@attrs.frozen
class Search:
    checks: Mapping[str, Check]
    source: Source
    jobs: int = 1

    def run(
        self,
        seeds: Iterable[int],
        *,
        seconds: float | None = None,
        stop_at_first: bool = False,
        on_progress: Callable[[Findings], object] = lambda findings: None,
    ) -> Findings:
        """Try each seed, and end within `seconds`. A share of those is kept for reducing."""
        findings = Findings()
        start = time.monotonic()
        end = None if seconds is None else start + seconds
        soon = None if seconds is None else start + seconds * _SHARE_FOR_SEARCHING
        with closing(self._map((seed, partial(self._try, seed, soon)) for seed in seeds)) as tries:
            for tally, sightings in tries:
                if not tally:
                    break
                findings.tally.update(tally)
                for sighting in sightings:
                    findings.sightings.setdefault(sighting.failure.title, []).append(sighting)
                on_progress(findings)
                if sightings and stop_at_first:
                    break
        groups = findings.sightings.values()
        smallest = [min(group, key=lambda each: len(each.failure.module)) for group in groups]
        if stop_at_first:  # the others are most often its consequences
            del smallest[1:]
        rounds = -(-len(smallest) // self.jobs)
        tasks = [
            (sighting.seed, partial(self._reduce, sighting, end, rounds - index // self.jobs))
            for index, sighting in enumerate(smallest)
        ]
        with closing(self._map(tasks)) as reduced:
            for failure in reduced:
                findings.failures.append(failure)
                on_progress(findings)
        return findings

    def _try(self, seed: int, until: float | None) -> tuple[Counter[str], list[Sighting]]:
        found: dict[str, Sighting] = {}
        try:
            with deadline(until):
                case = Case(self.source.example(seed), seed)
                for name in self.checks:
                    for failure in self._failures(name, case):
                        found.setdefault(failure.title, Sighting(name, seed, failure))
        except OutOfTime:
            if not found:
                return Counter(), []
        return case.tally + Counter(modules=1), list(found.values())

    def _failures(self, name: str, case: Case) -> list[Failure]:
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
        origin = self.source.origin(case.seed)
        return [attrs.evolve(failure, module=text, origin=origin) for failure in found]

    def _reduce(self, sighting: Sighting, end: float | None, rounds_left: int) -> Failure:
        name, seed, best = sighting
        if best.check == "hang":  # each step would take as long again
            return best
        # What a crash is named after is no attribute that a check could look harder at.
        focus = None if best.check == "crash" else best
        now = time.monotonic()

        def still_fails(example: Example) -> bool:
            nonlocal best
            for failure in self._failures(name, Case(example, seed, focus)):
                if failure.title == best.title:
                    best = failure
                    return True
            return False

        try:
            with deadline(None if end is None else now + (end - now) / rounds_left):
                self.source.reduce(seed, still_fails)
        except OutOfTime:
            return attrs.evolve(best, origin=f"{best.origin}; time ran out while reducing it")
        return best

    def _map(self, tasks: Iterable[tuple[int, Callable[[], T]]]) -> Generator[T, None, None]:
        """Do each seed's task. Results come in order, so they do not depend on `jobs`."""
        if self.jobs == 1:
            yield from (task() for _, task in tasks)
            return
        tasks, copies = tee(tasks)
        jobs = (partial(_attempt, task) for _, task in tasks)
        early: dict[int, T | Lost] = {}
        turn = 0
        with closing(in_workers(jobs, self.jobs)) as results:
            for number, ended in results:
                early[number] = ended
                while turn in early:
                    seed, _ = next(copies)
                    if isinstance(result := early.pop(turn), Lost):
                        raise AttributorError(f"{self.source.origin(seed)}: {result.cause}")
                    yield result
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
