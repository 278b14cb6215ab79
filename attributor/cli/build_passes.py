"""Running the passes on the modules that `attributor cc` meets."""

from __future__ import annotations

import os
from argparse import Namespace
from pathlib import Path

from attributor.cli.input import chosen_passes
from attributor.cli.invocation import invocation
from attributor.cli.remarks import ShownRemarks
from attributor.cli.streams import make_folder, warn_of, write_output
from attributor.driver.pipelines import Choice, Unit
from attributor.ir import read_module, verify


class BuildPasses:
    """The launcher's `Optimiser`. After a failure, `failed` is a command that repeats it."""

    def __init__(self, arguments: Namespace, choice: Choice) -> None:
        self._arguments = arguments
        self._remarks = ShownRemarks(arguments)
        self.choice = choice
        self.wants_locations = bool(self._remarks.kinds or arguments.report)
        self.failed: list[str] = []

    def examine(self, unit: Unit) -> None:
        pass

    def run(self, unit: Unit, pipeline: str) -> None:
        stages, now = chosen_passes(pipeline), invocation()
        self._save(unit, "before")
        now.subject = unit.subject
        now.begin("read")
        module = read_module(unit.path, llvm_version=unit.llvm_version)
        now.begin("verify")
        verify(module)
        report = now.run_passes(module, stages, self._arguments, self._remarks.kinds)
        now.begin("write")
        Path(unit.path).write_bytes(module.to_bytes())
        now.begin("")
        self._save(unit, "after")
        warn_of(report.warnings)
        self._remarks.show(report.remarks, f"{unit.subject}: ")

    def _save(self, unit: Unit, moment: str) -> None:
        if folder := self._arguments.save_ir:
            make_folder(folder)
            name = f"{os.path.basename(unit.subject)}.{unit.stage}.{moment}.ll"
            write_output(Path(unit.path).read_bytes(), os.path.join(folder, name))
