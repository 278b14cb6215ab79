"""The link steps that we take part in."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Sequence

from attributor.driver import deferred, link_warnings, lto, offloading
from attributor.driver.front_end import NO_OPENMP_OPT
from attributor.driver.pipelines import Optimiser, Stage, Unit
from attributor.driver.processes import Outcome, relay, run
from attributor.driver.steps import Listing, Step, list_steps
from attributor.errors import AttributorError
from attributor.ir import read_module
from attributor.ir.bitcode import nearest_tool

_OLDEST_LLD = 19  # for --lto-emit-llvm
_QUESTIONS = ("--?version", "--?help")  # with which a linker links nothing
_NO_IR = (
    "warning: no input has IR, so no pass ran; compile with `attributor cc --whole-program` too"
)


class Link:
    """A link step. Its diagnostics and its status are the linker's."""

    def __init__(
        self,
        step: Step,
        command: Sequence[str],
        listing: Listing,
        optimiser: Optimiser,
        scratch: str,
        whole_program: bool,
    ) -> None:
        self._original, self._command = step, command
        self._product = self._subject = listing.product(step, scratch)
        self._optimiser, self._scratch = optimiser, scratch
        self._step = _without_openmp_opt(step)
        is_for_a_gpu = step.value("-m") == "elf64_amdgpu" or step.has(offloading.FAT_BINARY_ONLY)
        # Without -fgpu-rdc, each source's device code has a link of its own.
        if is_for_a_gpu and (origin := listing.first_source(step)) and not origin.has("-fgpu-rdc"):
            self._subject = origin.input
        self._is_whole_program = whole_program and not is_for_a_gpu
        if self._is_whole_program:
            self._step = self._step.adding(deferred.PERMISSION)
        self._is_hip_program = is_for_a_gpu and step.has("-plugin-opt=-amdgpu-internalize-symbols")

    @property
    def is_ours(self) -> bool:
        """Whether it differs from the step as the driver would run it."""
        is_changed = self._step != self._original or _is_wrapper(self._step)
        return is_changed or self._is_whole_program or self._is_hip_program

    def run(self) -> int:
        outcome = self._link()
        if outcome.status:
            # The step without our passes tells a fault of the program from one of ours.
            plain = run(self._step.words, capture=True)
            if not plain.status:
                raise AttributorError(
                    f"{self._subject}: error: the link fails with our passes in it, and not"
                    f" without them:\n{outcome.text}"
                )
            if plain.status > 0:  # a crash says less about the program than the first attempt
                outcome = plain
        relay(outcome.said)
        return outcome.status

    def _link(self) -> Outcome:
        step, choice, outcome = self._step, self._optimiser.choice, None
        if _is_wrapper(step):
            step = offloading.with_optimised_images(step, self._folder(), choice, self._optimise)
        if self._is_whole_program:
            outcome = lto.link_through(
                self._with_lld(step),
                self._folder(),
                self._optimise_program,
                before=[lto.ONLY_DEAD_CODE],  # LLVM's passes are to follow ours
            )
        elif self._is_hip_program and choice.pipeline(Stage.HIP_DEVICE):
            outcome = lto.link_through(
                step.without("--lto-partitions=.*"),
                self._folder(),
                self._optimise_hip,
                before=[lto.NO_LDS_LAYOUT],
                after=[lto.NO_PASSES],  # and here to precede them
            )
        if outcome is None:
            outcome = run(step.words, capture=True)
            if step != self._step and not outcome.status:
                lto.correct_dependencies(step, [], self._scratch)
            if self._is_whole_program and not outcome.status and not step.has(*_QUESTIONS):
                return Outcome(0, outcome.said + os.fsencode(f"{self._subject}: {_NO_IR}\n"))
        return outcome

    def _with_lld(self, step: Step) -> Step:
        """The step as `-flto -fuse-ld=lld` would make it, and taking bitcode from fat objects."""
        listing = list_steps(self._command, self._scratch, "-flto")
        for_lto = next((each for each in reversed(listing.steps) if each.is_link), step)
        lld = _find_lld(for_lto)
        flags = [flag for flag in for_lto.matching("-plugin-opt=.*") if flag not in step.words]
        flags.append("--fat-lto-objects")
        if lld != _chosen_linker(step):
            flags += _gnu_defaults(step)
        step = _without_openmp_opt(step.without("-plugin ").adding(*flags))
        if _is_wrapper(step):
            return step.without("--linker-path=.*").adding(f"--linker-path={lld}")
        return Step((lld, *step.words[1:]))

    def _optimise_program(self, path: str, version: int) -> None:
        # The link's own flags do not tell whether the files were compiled at -O0.
        functions = read_module(path, llvm_version=version).functions
        is_optimised = not all(each.is_declaration or each.has("optnone") for each in functions)
        self._optimise(Stage.WHOLE_PROGRAM, path, version, "", is_optimised=is_optimised)

    def _optimise_hip(self, path: str, version: int) -> None:
        processor = "".join(self._step.matching("-plugin-opt=mcpu=.*")).rpartition("=")[2]
        self._optimise(Stage.HIP_DEVICE, path, version, processor)

    def _optimise(
        self, stage: Stage, path: str, version: int, processor: str, *, is_optimised: bool = True
    ) -> None:
        unit = Unit(path, self._subject, self._product, stage, processor, version)
        self._optimiser.run(unit, self._optimiser.choice.pipeline(stage, is_optimised=is_optimised))

    def _folder(self) -> str:
        return tempfile.mkdtemp(dir=self._scratch)


def _is_wrapper(step: Step) -> bool:
    return "linker-wrapper" in step.tool


def _without_openmp_opt(step: Step) -> Step:
    flags = [f"--offload-opt={NO_OPENMP_OPT}", link_warnings.SILENCE] if _is_wrapper(step) else []
    if step.has("-plugin-opt=.*") and step.has("-lomp"):
        flags.append(f"-plugin-opt={NO_OPENMP_OPT}")
    return step.adding(*(flag for flag in flags if flag not in step.words))


def _gnu_defaults(step: Step) -> list[str]:
    """Where lld's differ from those that the build was written for."""
    unless = {
        "-znostart-stop-gc": "(-z)?start-stop-gc",
        "--undefined-version": "--?no-undefined-version",
    }
    return [flag for flag, opposite in unless.items() if not step.has(opposite)]


def _chosen_linker(step: Step) -> str:
    return "".join(step.matching("--linker-path=.*")).partition("=")[2] or step.words[0]


def _find_lld(step: Step) -> str:
    """The lld that the user chose, or else that of the compiler, or else the nearest newer one."""
    chosen = _chosen_linker(step)
    if "lld" in os.path.basename(chosen):
        return chosen
    plugin = step.value("-plugin") or ""
    beside = os.path.normpath(os.path.join(os.path.dirname(plugin), "..", "bin", "ld.lld"))
    if plugin and os.path.exists(beside):
        return beside
    if found := nearest_tool("ld.lld", _OLDEST_LLD):
        return found[0]
    raise AttributorError(
        f"--whole-program needs ld.lld {_OLDEST_LLD} or newer, and no older than the compiler;"
        " install it (on Debian or Ubuntu, the package lld-VERSION)"
    )
