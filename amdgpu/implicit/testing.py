"""Check the `amdgpu-no-*` attributes and launch bounds against runs of generated kernels."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from random import Random

from amdgpu.implicit._generator import STATEMENTS, generate
from amdgpu.implicit._work_group import INPUT_NAMES, Device, InputUse, Launch
from amdgpu.targets import kernels
from attributor.errors import AttributorError
from attributor.ir import Function, Module, parse_module
from attributor.passes import run_passes
from attributor.testing import CheckFailed, Failure, Kit, Trial

__all__ = ["KIT", "Device", "InputUse", "Launch", "check_inputs", "generate"]

Rewrite = str | Callable[[Module], object]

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
    tally = Counter[str]()
    for each in range(seed, seed + count):
        if failure := next(_failures(rewrite, each, set(), tally), None):
            raise CheckFailed([_reduced(rewrite, each, failure) if reduce else failure])
    if not tally["marks reached"]:
        raise AttributorError(f"no function that ran is marked, in {tally['modules']} modules")
    return tally


def _reduced(rewrite: Rewrite, seed: int, failure: Failure) -> Failure:
    dropped: set[int] = set()
    for number in reversed(range(STATEMENTS)):
        if smaller := next(_failures(rewrite, seed, dropped | {number}, Counter()), None):
            dropped.add(number)
            failure = smaller
    return failure


def _failures(
    rewrite: Rewrite, seed: int, dropped: set[int], tally: Counter[str]
) -> Iterator[Failure]:
    text = generate(seed, dropped)
    module = parse_module(text)
    run_passes(module, rewrite) if isinstance(rewrite, str) else rewrite(module)
    tally["modules"] += 1
    return _launched(text, module, seed, tally)


def _check_trial(trial: Trial) -> Iterator[Failure]:
    return _launched(trial.before.text(), trial.after, trial.seed, trial.tally)


def _launched(text: str, module: Module, seed: int, tally: Counter[str]) -> Iterator[Failure]:
    """`module` is what the rewrite made of `text`."""
    output, random = module.text(), Random(seed)
    device = Device(output)
    for kernel in kernels(module) * _LAUNCHES:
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
            yield Failure("inputs", kind, claim, event, "", scenario, text, output, f"seed {seed}")


def _contradictions(
    launched: Launch, ran: list[Function], size: int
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


def _is_marked(function: Function, name: str) -> bool:
    return function.has(f'"amdgpu-no-{name}"')


def _is_uniform(function: Function) -> bool:
    return bool(function.attributes.get('"uniform-work-group-size"') == "true")


def _group_sizes(function: Function) -> tuple[int, int]:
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
