"""Which passes run on which code, and when."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple, Protocol


class Stage(StrEnum):
    """A point in a build at which our passes can run. `--passes` knows it by its value."""

    HOST = "host"  # C, C++ and Fortran, before LLVM's passes
    WHOLE_PROGRAM = "whole-program"  # what the linker has joined and internalized
    OPENMP_DEVICE = "openmp-device"  # one file, before LLVM's passes
    OPENMP_LINKED = "openmp-linked"  # a device program with the runtime in it
    HIP_HOST = "hip-host"  # before LLVM's passes
    HIP_EARLY = "hip-early"  # device code, before LLVM's passes
    HIP_DEVICE = "hip-device"  # a whole device program, after LLVM's passes


PIPELINES = {
    Stage.HOST: "attributor",
    Stage.WHOLE_PROGRAM: "attributor",
    Stage.OPENMP_DEVICE: "openmp-opt",
    Stage.OPENMP_LINKED: "openmp-opt-postlink",
    Stage.HIP_HOST: "hip-direct-launch,attributor",
    Stage.HIP_EARLY: "",
    Stage.HIP_DEVICE: "amdgpu-attributor,amdgpu-lower-module-lds",
}

# Code that meets two stages gets the user's passes at the other one, so that they run once.
_SECOND_STAGES = (Stage.OPENMP_LINKED, Stage.HIP_EARLY)


class Choice(NamedTuple):
    """What the user said about the passes."""

    everywhere: str | None  # from `--passes=A,B`
    by_stage: Mapping[Stage, str]  # from `--passes=STAGE=A,B`
    loaded: Sequence[str]  # the passes of `--load`
    last: str = ""  # what a language extension adds to the stage's own passes

    def pipeline(self, stage: Stage, *, is_optimised: bool = True) -> str:
        """The passes to run. At -O0 they are only those that the user named or loaded."""
        if stage in self.by_stage:
            return self.by_stage[stage]
        if self.everywhere is not None:
            theirs, ours = [self.everywhere], [self.last]
        else:
            theirs, ours = list(self.loaded), [PIPELINES[stage], self.last]
        chosen = theirs * (stage not in _SECOND_STAGES) + ours * is_optimised
        return ",".join(filter(None, chosen))

    def with_openmp(self) -> Choice:
        """For host code under -fopenmp. Its pass does not wait for the link."""
        return self._replace(last="openmp-opt") if self.everywhere is None else self

    def before_the_link(self, stage: Stage) -> Choice:
        """For host code whose passes wait for the link. Those for HIP's launches cannot wait."""
        waits = self.everywhere is not None or stage is Stage.HOST
        return self._replace(everywhere="" if waits else None, loaded=())


class Unit(NamedTuple):
    """A module on its way through a build."""

    path: str  # its IR, as text
    subject: str  # the source or the program that it comes from
    output: str  # the file that the command makes, which tells two compilations of a source apart
    stage: Stage
    processor: str
    llvm_version: int

    @property
    def is_for_the_host(self) -> bool:
        return self.stage in (Stage.HOST, Stage.WHOLE_PROGRAM, Stage.HIP_HOST)


class Optimiser(Protocol):
    """What the launcher needs of the command that runs the passes."""

    choice: Choice
    wants_locations: bool  # whether someone will read remarks or findings

    def run(self, unit: Unit, pipeline: str) -> None:
        """Replace the module's file by what the passes make of it. There may be none."""
