"""What must hold of every run of a module that is marked."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from random import Random

import attrs

from amdgpu.implicit.testing.device import INPUT_NAMES, Device, Launch
from amdgpu.implicit.testing.generator import STATEMENTS, generate
from amdgpu.targets import kernels
from attributor import ir
from attributor.errors import AttributorError
from attributor.testing import Failure, Kit, Trial, check_pass

Rewrite = str | Callable[[ir.Module], object]

_LAUNCHES = 2  # of each kernel


def check_inputs(
    rewrite: Rewrite = "amdgpu-attributor", *, count: int = 200, seed: int = 0, reduce: bool = True
) -> Counter[str]:
    """Raise `CheckFailed` if a run of the output uses an input that is marked as unneeded.

    `rewrite` is a pipeline, or a function that edits a module. It is tried on `count` generated
    modules from `seed` on. With `reduce` a failure loses the statements that it does not need.
    Returns counts of what was tried.
    """
    __tracebackhide__ = True
    kit = KIT if reduce else attrs.evolve(KIT, parts=0)
    tally = check_pass(rewrite, kit=kit, count=count, seed=seed)
    if not tally["marks reached"]:
        raise AttributorError(f"no function that ran is marked, in {tally['modules']} modules")
    return tally


def _check_trial(trial: Trial) -> Iterator[Failure]:
    device, random, tally = Device(trial.output), Random(trial.seed), trial.tally
    for kernel in kernels(trial.after) * _LAUNCHES:
        flags, size = random.getrandbits(4), random.randint(*_group_sizes(kernel))
        launched = device.launch(kernel.name, [flags], size=size)
        tally["runs"] += 1
        if launched.run.outcome != "returned":
            continue
        ran = list(dict.fromkeys(call.function for call in launched.run.calls))
        tally.update(["conclusive runs", "compared runs"])
        tally["uses"] += len(launched.uses)
        tally["marks reached"] += sum(_is_marked(f, name) for f in ran for name in INPUT_NAMES)
        scenario = f"{kernel.reference}({flags}) in a work-group of {size}"
        for kind, claim, event in _contradictions(launched, ran, size):
            yield Failure("inputs", kind, claim, event, input=scenario)


def _contradictions(
    launched: Launch, ran: list[ir.Function], size: int
) -> Iterator[tuple[str, str, str]]:
    for use in launched.uses:
        for function in use.needed_by:
            if _is_marked(function, use.input):
                yield use.input, f"{function.reference} is amdgpu-no-{use.input}", use.event
    kernel = ran[0]
    for function in ran:
        low, high = _group_sizes(function)
        if not low <= size <= high:
            claim = f"{function.reference} runs in groups of {low} to {high}"
            yield "flat-work-group-size", claim, f"it runs in one of {size}"
        if _is_uniform(function) and not _is_uniform(kernel):
            claim = f"{function.reference} runs only in uniform work-groups"
            yield "uniform-work-group-size", claim, f"{kernel.reference} does not promise that"


def _is_marked(function: ir.Function, name: str) -> bool:
    return function.has(f'"amdgpu-no-{name}"')


def _is_uniform(function: ir.Function) -> bool:
    return bool(function.attributes.get('"uniform-work-group-size"') == "true")


def _group_sizes(function: ir.Function) -> tuple[int, int]:
    low, high = function.attributes.get('"amdgpu-flat-work-group-size"', "1,1024").split(",")
    return int(low), int(high)


KIT = Kit(
    "amdgpu-inputs",
    passes=("amdgpu-attributor",),
    generate=lambda seed, features, dropped: generate(seed, dropped),
    parts=STATEMENTS,
    checks={"inputs": _check_trial},
)
"""Generated kernels and their checks, for `check_pass` and `attributor check`."""
