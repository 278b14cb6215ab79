"""Checks of LDS reachability and lowering against runs of a work-group. See docs/lds.md."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from attrs import evolve

from amdgpu.lds._direct_reach import named_through_direct_calls
from amdgpu.lds._generator import CALLBACK, DYNAMIC_SIZE, REPLACED, THREADS, Kernels, generate
from amdgpu.lds._pass import LOWER_MODULE_LDS
from amdgpu.lds._reach import lds
from amdgpu.lds._work_group import WorkGroup, run_work_group
from amdgpu.targets import kernels as kernels_of
from attributor import ir
from attributor.attributes import solve
from attributor.errors import AttributorError
from attributor.interpreter import Buffer
from attributor.passes import run_passes
from attributor.testing import CheckFailed, Failure, Kit, Trial

__all__ = ["KIT", "Kernels", "WorkGroup", "check_lowering", "generate", "lower", "run_work_group"]

_CHECK = LOWER_MODULE_LDS.name
_REDUCIBLE_STATEMENTS = 100


def lower(text: str, strategy: str = "hybrid") -> str:
    """A module after this package's own pass."""
    module = ir.parse_module(text)
    run_passes(module, f"{_CHECK},verify", options={f"{_CHECK}-strategy": strategy})
    return module.text()


def check_lowering(
    lowering: Callable[[str], str] = lower, *, count: int = 100, seed: int = 0
) -> Counter[str]:
    """Run generated kernels before and after `lowering`, which maps IR to IR.

    Raises `CheckFailed`, with a reduced module, if a kernel touches LDS that `lds` does not list
    or that is outside its frame, uses two variables that overlap, or computes something else; if
    `lds` lists more than a kernel with only direct calls names; or if lowering twice differs from
    lowering once. Returns counts of what was tried.
    """
    __tracebackhide__ = True
    tally = Counter[str]()
    for each in range(seed, seed + count):
        if failure := next(_failures(generate(each), lowering, tally), None):
            raise CheckFailed([evolve(_reduced(failure, each, lowering), origin=f"seed {each}")])
    return tally


def _reduced(failure: Failure, seed: int, lowering: Callable[[str], str]) -> Failure:
    dropped: set[int] = set()
    for number in range(generate(seed).statements):
        found = _failures(generate(seed, dropped | {number}), lowering, Counter(), failure.input)
        if smaller := next((each for each in found if each.kind == failure.kind), None):
            dropped.add(number)
            failure = smaller
    return failure


def _failures(
    kernels: Kernels, lowering: Callable[[str], str], tally: Counter[str], only: str | None = None
) -> Iterator[Failure]:
    tally["modules"] += 1
    return _compared(kernels.text, lowering(kernels.text), lowering, tally, only)


def _check_trial(trial: Trial) -> Iterator[Failure]:
    return _compared(trial.before.text(), trial.output, trial.transform, trial.tally, None)


def _compared(
    text: str, output: str, lowering: Callable[[str], str], tally: Counter[str], only: str | None
) -> Iterator[Failure]:
    """With `only`, the one launch of that description is made."""
    tally["modules with a table"] += "call i32 @llvm.amdgcn.lds." in output
    failure = partial(Failure, _CHECK, module=text, output=output)
    module = ir.parse_module(text)
    solution = solve(module, [lds], explain=False)
    for name in (kernel.name for kernel in kernels_of(module)):
        listed = {each.symbol.name for each in solution.get(lds, module.function(name)).members}
        named = named_through_direct_calls(module.function(name))
        tally["kernels whose calls are all direct"] += named is not None
        if named is not None and only in (None, f"@{name}"):
            for extra in sorted(listed - named):
                claim = f"it and its callees name only {sorted(named)}"
                yield failure("precision", claim, f"`lds` lists @{extra}", input=f"@{name}")
        for choice in (0, 1):
            launch = f"@{name} with choice {choice}"
            if only not in (None, launch):
                continue
            before = _launch(text, name, choice, lowered=False)
            if before.run.outcome != "returned":
                raise AttributorError(f"a generated kernel is wrong: {before.run}\n{text}")
            after = _launch(output, name, choice, lowered=True)
            tally.update({"launches": 1, "launches that use static LDS": bool(before.static)})
            tally["compared runs"] += 1
            for fault in after.faults:
                yield failure("frame", "a kernel stays in its frame", fault, input=launch)
            if (after.run.outcome, after.run.buffers) != ("returned", before.run.buffers):
                event = str(after.run) if after.run.fault else f"it writes {after.run.buffers}"
                yield failure("result", f"it writes {before.run.buffers}", event, input=launch)
            for missed in sorted(before.static - listed):
                claim = f"it reaches only {sorted(listed)}"
                yield failure("reachability", claim, f"it touches @{missed}", input=launch)
    if lowering(output) != output:
        yield failure("second run", "a second run changes nothing", "it does")


def _launch(text: str, kernel: str, choice: int, *, lowered: bool) -> WorkGroup:
    return run_work_group(
        text,
        kernel,
        [Buffer(bytes(4 * THREADS)), choice],
        threads=THREADS,
        dynamic_size=DYNAMIC_SIZE,
        externals=dict.fromkeys(
            [CALLBACK, REPLACED], lambda machine, callee, *rest: machine.call(callee, rest)
        ),
        lowered=lowered,
    )


KIT = Kit(
    "amdgpu-lds",
    passes=(_CHECK,),
    generate=lambda seed, features, dropped: generate(seed, dropped).text,
    parts=_REDUCIBLE_STATEMENTS,
    checks={"frames": _check_trial},
)
"""Generated kernels and their checks, for `check_pass` and `attributor check`."""
