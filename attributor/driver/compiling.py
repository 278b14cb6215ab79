"""One source through the front end, our passes and the rest of the compiler."""

from __future__ import annotations

import os
import re
import shutil
import sys
import tempfile

from attributor.driver import deferred, front_end, link_warnings, records
from attributor.driver.pipelines import Optimiser, Stage, Unit
from attributor.driver.processes import Outcome, relay, run
from attributor.driver.steps import Listing, Step
from attributor.errors import AttributorError

_FAT_OBJECTS_SINCE = 18
_CODE_OUTPUTS = ("-split-dwarf-output ", "-stack-usage-file ", "-opt-record-file ")
_TALLY = re.compile(rb"\d+ (warning|error)s? (and \d+ errors? )?generated")


class Compilation:
    """A step that makes code. Its diagnostics and its status are what the compiler's would be."""

    def __init__(
        self, step: Step, listing: Listing, optimiser: Optimiser, scratch: str, whole_program: bool
    ) -> None:
        self._original, self._origin = step, listing.origin(step)
        self._optimiser, self._choice = optimiser, optimiser.choice
        self._output = listing.product(step, scratch)
        self._folder = tempfile.mkdtemp(dir=scratch)
        self._stdin = os.path.join(self._folder, "stdin") if step.input == "-" else None
        self._stage = _first_stage(self._origin)
        self._is_host = self._stage in (Stage.HOST, Stage.HIP_HOST) and not step.is_for_a_gpu
        makes_object = step.action == "-emit-obj" or (
            step.action == "-emit-llvm-bc" and step.has("-flto=.*")
        )
        readers = [each for each in listing.steps if each != step and each.input == step.output]
        self._is_host_object = self._is_host and (makes_object or bool(readers))
        self._step = front_end.without_openmp_opt(step)
        if self._is_host and step.has("-fopenmp"):
            self._choice = self._choice.with_openmp()
        # GNU's assembler does not know the section that holds the IR.
        can_hold_ir = all(each.is_built_in for each in readers)
        self._waits_for_link = whole_program and self._is_host_object and can_hold_ir
        if self._waits_for_link:
            self._choice = self._choice.before_the_link(self._stage)
            if step.llvm_version < _FAT_OBJECTS_SINCE:
                raise AttributorError(f"--whole-program needs clang {_FAT_OBJECTS_SINCE} or newer")
            if not step.is_elf:
                raise AttributorError(f"--whole-program needs an ELF target, not {step.triple}")
            self._step = front_end.with_bitcode_beside_code(self._step)

    def run(self) -> int:
        if self._stdin:  # it may have to be read twice
            with open(self._stdin, "wb") as copy:
                shutil.copyfileobj(sys.stdin.buffer, copy)
        path = self._file(self._stage)
        first = front_end.to_ir(self._step, path)
        if self._optimiser.wants_locations:
            first = front_end.with_locations(first)
        front = _run(first, self._stdin)
        if front.status:
            relay(front.said)
            return front.status
        try:
            back = self._finish(path)
        except BaseException:
            relay(front.said)
            raise
        return self._conclude(front, back)

    def _finish(self, path: str) -> Outcome:
        self._optimise(path, self._stage)
        if self._waits_for_link:
            deferred.prepare(path, self._step.llvm_version)
        if self._is_host_object:
            records.add_to_module(path, self._origin)
            link_warnings.add_to_module(path, self._step)
        is_last_of_hip = self._stage is Stage.HIP_EARLY and not _is_optimised_at_link(self._step)
        if not (is_last_of_hip and self._pipeline(Stage.HIP_DEVICE)):
            return _run(front_end.from_ir(self._step), path)
        late = self._file(Stage.HIP_DEVICE)
        middle = _run(front_end.llvm_passes_only(self._step, late), path)
        if middle.status:
            return middle
        self._optimise(late, Stage.HIP_DEVICE)
        last = _run(front_end.without_llvm_passes(front_end.from_ir(self._step)), late)
        return Outcome(last.status, middle.said + last.said)

    def _conclude(self, front: Outcome, back: Outcome) -> int:
        """Tell the diagnostics once, and give the status.

        From IR the back end cannot name the source line that it complains of, and the fault may
        be ours. The unchanged step shows both.
        """
        told = front.said.splitlines()
        lines = back.said.splitlines(keepends=True)
        news = b"".join(line for line in lines if line.rstrip(b"\n") not in told)
        if not back.status and not re.search(rb"warning: ", news):
            relay(front.said + (b"" if _TALLY.match(news) else news))
            return 0
        # After a failure it keeps its outputs, since they may be what cannot be written.
        aside = self._original.writing(self._file("plain")).without(*_CODE_OUTPUTS)
        is_in_place = back.status and self._original.output != "-"
        plain = _run(self._original if is_in_place else aside, self._stdin)
        if back.status and not plain.status:
            relay(plain.said)
            raise AttributorError(
                f"{self._origin.input}: error: the compiler fails on what our passes made of this"
                f" file, and not without them:\n{Outcome(back.status, news).text}"
            )
        relay(plain.said if plain.said != front.said else front.said + news)
        return plain.status

    def _optimise(self, path: str, stage: Stage) -> None:
        step = self._step
        processor = (step.is_for_a_gpu and step.value("-target-cpu")) or ""
        unit = Unit(path, self._origin.input, self._output, stage, processor, step.llvm_version)
        self._optimiser.run(unit, self._pipeline(stage))

    def _pipeline(self, stage: Stage) -> str:
        return self._choice.pipeline(stage, is_optimised=self._step.is_optimised)

    def _file(self, name: str) -> str:
        return os.path.join(self._folder, f"{name}.ll")


def _run(step: Step, stdin: str | None) -> Outcome:
    if stdin is None:  # ours stays open, for a source named /dev/stdin
        return run(step.words, capture=True)
    with open(stdin, "rb") as stream:
        return run(step.words, capture=True, stdin=stream)


def _is_optimised_at_link(device: Step) -> bool:
    """If so, LDS must not be laid out before."""
    is_for_lto = device.action == "-emit-llvm-bc" and device.has("--offload-new-driver", "-flto.*")
    return is_for_lto or device.has("-fgpu-rdc")


def _first_stage(step: Step) -> Stage:
    if step.has("-fopenmp-is-(target-)?device"):
        return Stage.OPENMP_DEVICE
    if (step.value("-x") or "").startswith("hip"):
        return Stage.HIP_EARLY if step.has("-fcuda-is-device") else Stage.HIP_HOST
    return Stage.HOST
