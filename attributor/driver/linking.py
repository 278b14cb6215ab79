"""The link steps that we take part in."""

from __future__ import annotations

from collections.abc import Sequence

from attributor.driver.front_end import NO_OPENMP_OPT
from attributor.driver.pipelines import Optimiser
from attributor.driver.processes import run
from attributor.driver.steps import Step


class Link:
    """A link step. It is false if it can run as the driver would run it."""

    def __init__(
        self,
        step: Step,
        command: Sequence[str],
        optimiser: Optimiser,
        scratch: str,
        whole_program: bool,
    ) -> None:
        self._original = step
        self._step = _without_openmp_opt(step)

    def __bool__(self) -> bool:
        return self._step != self._original

    def run(self) -> int:
        return run(self._step.words).status


def _without_openmp_opt(step: Step) -> Step:
    if step.has(f".*{NO_OPENMP_OPT}"):
        return step
    if "linker-wrapper" in step.tool:
        step = step.adding(f"--offload-opt={NO_OPENMP_OPT}")
    if step.has("-plugin-opt=.*") and step.has("-lomp"):
        step = step.adding(f"-plugin-opt={NO_OPENMP_OPT}")
    return step
