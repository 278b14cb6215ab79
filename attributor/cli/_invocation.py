"""What the parts of a running command share: its plug-ins, its monitor and its clock."""

from __future__ import annotations

import time
from collections.abc import Container, Iterable, Mapping
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from attributor.cli._loading import LoadedFiles
from attributor.cli._progress import ProgressLine
from attributor.passes.interface import REMARK_KINDS
from attributor.passes.registry import Registry

if TYPE_CHECKING:
    from attributor.engine import Monitor
    from attributor.ir import Module
    from attributor.passes import Report
    from attributor.passes.pipeline import Stage

_CURRENT: ContextVar[Invocation] = ContextVar("invocation")


def invocation() -> Invocation:
    return _CURRENT.get()


class Invocation:
    """One command line. Inside `with`, it is what `invocation()` gives."""

    def __init__(self) -> None:
        self.files = LoadedFiles()
        self.registry = Registry(self.files.offered)
        self.warnings_told = 0
        self.progress = ProgressLine(self._status)
        self.speaker = "attributor"  # of a message without a place; among many files, the file
        self.subject = ""  # the module at hand
        self.times_passes = self.keeps_statistics = False
        self.times: dict[str, tuple[float, float]] = {}  # CPU and wall seconds, by stage
        self._work: dict[str, tuple[int, int, float]] = {}  # that of workers
        self._stage = ""
        self._began = (0.0, 0.0)
        self._monitor: Monitor | None = None

    def __enter__(self) -> Invocation:
        self._token = _CURRENT.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        self.progress.close()
        _CURRENT.reset(self._token)

    @property
    def monitor(self) -> Monitor:
        """For every solve of the command."""
        if self._monitor is None:
            from attributor.engine import Monitor

            self._monitor = Monitor(profile=self.keeps_statistics)
        return self._monitor

    def begin(self, stage: str) -> None:
        """Name the work from now on, for the progress line and -time-passes. "" is none."""
        now = (time.process_time(), time.perf_counter())
        if self._stage:
            self.add_times({self._stage: (now[0] - self._began[0], now[1] - self._began[1])})
        self._stage, self._began = stage, now
        if stage:
            self.progress.keep_drawing()

    def run_passes(
        self,
        module: Module,
        stages: Iterable[Stage],
        given: Mapping[str, Any],
        closed_world: bool,
        remark_kinds: Container[str] = REMARK_KINDS,
    ) -> Report:
        """Verify the module and run a pipeline on it. A loaded pass's work is verified too."""
        from attributor.ir import IRError, verify
        from attributor.passes import Pass, Report
        from attributor.passes.run import run_stage, without_first_verify

        report = Report([], [])
        loaded = dict(self.files.offered(Pass))
        self.begin("verify")
        verify(module)
        for stage in without_first_verify(stages):
            self.begin(stage.step.name)
            run_stage(
                module,
                stage,
                report,
                given,
                closed_world,
                monitor=self.monitor,
                remark_kinds=remark_kinds,
            )
            if stage.step in loaded:
                self.begin("verify")
                try:
                    verify(module)
                except IRError as error:
                    error.add_note(f"left by the pass '{stage.step.name}' of {loaded[stage.step]}")
                    raise
        return report

    @property
    def work(self) -> dict[str, tuple[int, int, float]]:
        """Nodes, runs and seconds, by attribute."""
        own = self._monitor.work if self._monitor else {}
        return self._work | {name: (nodes, runs, s) for name, (nodes, runs, s) in own.items()}

    def add_times(self, times: Mapping[str, tuple[float, float]]) -> None:
        for name, (cpu, wall) in times.items():
            old = self.times.get(name, (0.0, 0.0))
            self.times[name] = (old[0] + cpu, old[1] + wall)

    def add_work(self, work: Mapping[str, tuple[int, int, float]]) -> None:
        for name, (nodes, runs, seconds) in work.items():
            old = self._work.get(name, (0, 0, 0.0))
            self._work[name] = (old[0] + nodes, old[1] + runs, old[2] + seconds)

    def for_file(self, path: str) -> Invocation:
        """For one file of many: the same plug-ins, its own accounts, and no progress line."""
        part = Invocation()
        part.files, part.registry, part.speaker = self.files, self.registry, path
        part.keeps_statistics = self.keeps_statistics
        part.progress.abandon()
        return part

    def _status(self) -> str:
        runs = self._monitor.runs if self._monitor else 0
        return f"{self._stage}{f', {runs:,} rule runs' if runs else ''}: {self.subject}"
