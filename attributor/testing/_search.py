"""Trying checks on many modules, and reducing one failure of each kind."""

from __future__ import annotations

import multiprocessing
import signal
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import attrs

from attributor.errors import AttributorError
from attributor.testing._case import Case, Check
from attributor.testing._failure import Failure
from attributor.testing._limits import OutOfTime, Stuck, deadline, processor_limit
from attributor.testing._reduce import reduce_example
from attributor.testing.strategies import Example

T = TypeVar("T")

_SECONDS_FOR_A_CHECK = 10
_SECONDS_FOR_A_LINE = 0.05
_SHARE_FOR_SEARCHING = 0.6
_FRAMES_SHOWN = 3


class Source(NamedTuple):
    """The example for a seed, and how to tell the user where it came from."""

    example: Callable[[int], Example]
    origin: Callable[[int], str] = "seed {}".format
    # In place of the IR reducer: offers ever smaller examples of a seed to `still_fails`.
    reduce: Callable[[int, Callable[[Example], bool]], None] | None = None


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
        """Within `seconds`, of which a share is kept for reducing once something has failed."""
        findings = Findings()
        start = time.monotonic()
        end = None if seconds is None else start + seconds
        soon = None if seconds is None else start + seconds * _SHARE_FOR_SEARCHING
        for tally, sightings in self._map(Search._try, ((seed, soon) for seed in seeds)):
            if not tally:
                break
            findings.tally.update(tally)
            for sighting in sightings:
                findings.sightings.setdefault(sighting.failure.title, []).append(sighting)
            on_progress(findings)
            if sightings and stop_at_first:
                break
        smallest = [min(group, key=_size) for group in findings.sightings.values()]
        if stop_at_first:  # the others are most often its consequences
            del smallest[1:]
        rounds = -(-len(smallest) // self.jobs)
        tasks = [
            (sighting, end, rounds - index // self.jobs) for index, sighting in enumerate(smallest)
        ]
        for failure in self._map(Search._reduce, tasks):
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
                if self.source.reduce:
                    self.source.reduce(seed, still_fails)
                else:
                    still_fails(reduce_example(self.source.example(seed), still_fails))
        except OutOfTime:
            return attrs.evolve(best, origin=f"{best.origin}; time ran out while reducing it")
        return best

    def _map(self, work: Callable[..., T], tasks: Iterable[Sequence[Any]]) -> Iterator[T]:
        """In order, so that the findings do not depend on the number of jobs."""
        if self.jobs == 1 or "fork" not in multiprocessing.get_all_start_methods():
            yield from (work(self, *task) for task in tasks)
            return
        # A forked worker inherits the checks, which as closures could not be pickled.
        others = set(multiprocessing.active_children())
        with multiprocessing.get_context("fork").Pool(self.jobs, _adopt, [self]) as pool:
            workers = set(multiprocessing.active_children()) - others
            waiting = []
            for task in tasks:
                waiting.append(pool.apply_async(_work, (work, task)))
                if len(waiting) > 8 * self.jobs:
                    yield _awaited(waiting.pop(0), workers)
            yield from (_awaited(result, workers) for result in waiting)


def _awaited(result: Any, workers: Iterable[Any]) -> Any:
    """A pool replaces a worker that was killed, but would wait for its task for ever."""
    while not result.ready():
        result.wait(0.2)
        if not all(worker.is_alive() for worker in workers):
            raise AttributorError("a worker was killed, perhaps for lack of memory")
    return result.get()


_search_of_worker: Search


def _adopt(search: Search) -> None:
    global _search_of_worker
    _search_of_worker = search
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends the pool


def _work(work: Callable[..., Any], task: Sequence[Any]) -> Any:
    return work(_search_of_worker, *task)


def _size(sighting: Sighting) -> int:
    return len(sighting.failure.module)


def _crash(error: Exception) -> Failure:
    frames = traceback.extract_tb(error.__traceback__)
    kind = f"{type(error).__name__} in {frames[-1].name} ({Path(frames[-1].filename).name})"
    lines = traceback.format_list(frames[-_FRAMES_SHOWN:]) + traceback.format_exception_only(error)
    return Failure("crash", kind, "no valid module raises an exception", "".join(lines))
