"""What the parts of a running command share: its plug-ins, its monitor and its clock."""

from __future__ import annotations

import time
from argparse import Namespace
from collections.abc import Container, Iterable
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING, Any

from attributor.cli.costs import Account, add_to
from attributor.cli.loading import LoadedFiles
from attributor.cli.progress import ProgressLine
from attributor.passes.interface import REMARK_KINDS
from attributor.passes.registry import Registry

if TYPE_CHECKING:
    from attributor.engine import Monitor, NeedsWidening
    from attributor.ir import Module
    from attributor.passes import Report
    from attributor.passes.pipeline import Stage

_CURRENT: ContextVar[Invocation] = ContextVar("invocation")


def invocation() -> Invocation:
    return _CURRENT.get()


def _tell_if_overdue(fall: NeedsWidening) -> None:
    from attributor.cli.streams import complain

    if fall.is_overdue:
        complain("warning", str(fall))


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
        self.times: Account = {}
        self._work: Account = {}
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
        """The one that every solve of the command reports to."""
        if self._monitor is None:
            from attributor.engine import Monitor

            self._monitor = Monitor(profile=self.keeps_statistics, on_long_fall=_tell_if_overdue)
        return self._monitor

    def begin(self, stage: str) -> None:
        """Name the work from now on, for the progress line and -time-passes. "" is none."""
        now = (time.process_time(), time.perf_counter())
        if self._stage:
            add_to(self.times, {self._stage: (now[0] - self._began[0], now[1] - self._began[1])})
        self._stage, self._began = stage, now
        if stage:
            self.progress.keep_drawing()

    def settings(self, arguments: Namespace) -> dict[str, Any]:
        """What every solve and every pass of the command is given."""
        flags = ("precision", "call_graph", "closed_world")
        return {name: getattr(arguments, name) for name in flags} | {"monitor": self.monitor}

    def run_passes(
        self,
        module: Module,
        stages: Iterable[Stage],
        arguments: Namespace,
        remark_kinds: Container[str] = REMARK_KINDS,
    ) -> Report:
        """Run a pipeline on a verified module. What a loaded pass leaves is verified again."""
        from attributor.ir import IRError, verify
        from attributor.passes import Pass, Report
        from attributor.passes.run import run_stage, without_first_verify

        report = Report([], [])
        loaded = dict(self.files.offered(Pass))
        run = partial(run_stage, module, remark_kinds=remark_kinds)
        for stage in without_first_verify(stages):
            self.begin(stage.step.name)
            run(stage, report, arguments.pass_options, **self.settings(arguments))
            if stage.step in loaded:
                self.begin("verify")
                try:
                    verify(module)
                except IRError as error:
                    error.add_note(f"left by the pass '{stage.step.name}' of {loaded[stage.step]}")
                    raise
        return report

    @property
    def work(self) -> Account:
        """What each attribute cost, here and in the workers."""
        total = dict(self._work)
        add_to(total, self._monitor.work if self._monitor else {})
        return total

    def add_costs(self, times: Account, work: Account) -> None:
        """Count those of a worker."""
        add_to(self.times, times)
        add_to(self._work, work)

    def for_file(self, path: str) -> Invocation:
        """The invocation for one file of many. It has its own accounts, and no progress line."""
        part = Invocation()
        part.files, part.registry, part.speaker = self.files, self.registry, path
        part.keeps_statistics = self.keeps_statistics
        part.progress.abandon()
        return part

    def _status(self) -> str:
        runs = self._monitor.runs if self._monitor else 0
        return f"{self._stage}{f', {runs:,} rule runs' if runs else ''}: {self.subject}"
