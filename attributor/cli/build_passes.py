"""Running the passes on the modules that `attributor cc` meets."""

from __future__ import annotations

import os
import shutil
import tempfile
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attributor.cli.input import chosen_passes
from attributor.cli.invocation import invocation
from attributor.cli.remarks import REMARK_FLAGS, ShownRemarks
from attributor.cli.streams import make_folder, warn_of, write_output
from attributor.driver.pipelines import Choice, Unit
from attributor.ir import Module, read_module, verify

if TYPE_CHECKING:
    from attributor.rewrites import Remark


class BuildPasses:
    """The launcher's `Optimiser`.

    After a failure on a module, `failed` is the `opt` or `find` command that repeats it.
    """

    def __init__(self, arguments: Namespace, choice: Choice) -> None:
        self._arguments = arguments
        self._remarks = ShownRemarks(arguments)
        self.choice = choice
        self.wants_locations = bool(self._remarks.kinds or arguments.report)
        self.failed: list[str] = []

    def run(self, unit: Unit, pipeline: str) -> None:
        folder, now = self._arguments.report, invocation()
        now.subject, now.times = unit.subject, {}
        findings = self._find(unit) if folder and unit.is_for_the_host else []
        remarks = self._optimise(unit, pipeline) if pipeline else []
        now.begin("")
        self._remarks.show(remarks, f"{unit.subject}: ")
        if folder and (pipeline or unit.is_for_the_host):
            from attributor.driver.build_report import Entry, remark_fields, write_entry

            seconds = {step: round(cpu, 4) for step, (cpu, _) in now.times.items()}
            place = (os.getcwd(), unit.subject, unit.output, unit.stage, unit.processor)
            said = list(map(remark_fields, remarks))
            write_entry(folder, Entry(*place, pipeline, seconds, said, findings))

    def _optimise(self, unit: Unit, pipeline: str) -> list[Remark]:
        arguments, now = self._arguments, invocation()
        stages = chosen_passes(pipeline)
        self._save(unit, "before")
        flags = [f"--precision={arguments.precision}", f"--call-graph={arguments.call_graph}"]
        flags += [f"-{name}={_spelled(value)}" for name, value in arguments.pass_options.items()]
        with self._repeatable(unit, ["opt", f"-passes={pipeline}", *flags, "-disable-output"]):
            module = _read(unit)
            kinds = REMARK_FLAGS if arguments.report else self._remarks.kinds
            report = now.run_passes(module, stages, arguments, kinds)
            now.begin("write")
            text = module.to_bytes()
        write_output(text, unit.path)
        self._save(unit, "after")
        warn_of(report.warnings)
        return report.remarks

    def _find(self, unit: Unit) -> list[dict[str, Any]]:
        from attributor.cli.commands.find import every_finding
        from attributor.driver.build_report import finding_fields

        with self._repeatable(unit, ["find"]):
            module = _read(unit)
            module.name = unit.subject  # rather than a temporary file
            invocation().begin("find")
            return finding_fields(module, every_finding(module))

    @contextmanager
    def _repeatable(self, unit: Unit, command: Sequence[str]) -> Iterator[None]:
        """Keep the module if the work fails, since the build's own files may not last."""
        try:
            yield
        except Exception as error:
            kept = os.path.join(tempfile.mkdtemp(prefix="attributor-failed-"), _name(unit) + ".ll")
            shutil.copyfile(unit.path, kept)
            loads = [f"--load={path}" for path in invocation().files.modules]
            self.failed = [*command, *loads, f"--llvm-version={unit.llvm_version}", kept]
            error.add_note(f"this happened to {unit.subject}, at the stage '{unit.stage}'")
            raise

    def _save(self, unit: Unit, moment: str) -> None:
        if folder := self._arguments.save_ir:
            make_folder(folder)
            path = os.path.join(folder, f"{_name(unit)}.{moment}.ll")
            write_output(Path(unit.path).read_bytes(), path)


def _read(unit: Unit) -> Module:
    invocation().begin("read")
    module = read_module(unit.path, llvm_version=unit.llvm_version)
    invocation().begin("verify")
    verify(module)
    return module


def _name(unit: Unit) -> str:
    subject = "stdin" if unit.subject == "-" else os.path.basename(unit.subject)
    return ".".join(filter(None, [subject, unit.stage, unit.processor]))


def _spelled(value: object) -> str:
    return ",".join(value) if isinstance(value, list) else str(value)
