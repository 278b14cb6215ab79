"""What must hold of a module of kernels after a pass."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from random import Random
from typing import NamedTuple

from attributor import ir
from attributor.interpreter import Buffer, Fragment, Run, Unsupported, Value, show
from attributor.testing import Failure, Kit, Trial
from openmp_opt.testing.external_functions import OUTSIDE
from openmp_opt.testing.generator import FEATURES, PARTS, generate
from openmp_opt.testing.host import launch, launch_mode

_BODIES = {name: each.body for name, each in OUTSIDE.items()}
_CELLS = 256  # small i32 in the buffer for each pointer
_STEP_ALLOWANCE = 40  # every thread may now run the sequential code, and its guards
_LEAST_STEPS = 20_000


class _Team(NamedTuple):
    warp: int
    warps: int

    def __str__(self) -> str:
        return f"{self.warps * self.warp} threads in warps of {self.warp}"


_TEAMS_BEFORE = (_Team(2, 1), _Team(2, 2))
_TEAMS_AFTER = (_Team(2, 1), _Team(2, 2), _Team(4, 1), _Team(2, 3))


def _arguments(kernel: ir.Function, seed: int) -> list[Value]:
    random = Random(seed)

    def argument(type: ir.Type) -> Value:
        if isinstance(type, ir.PointerType):
            return Buffer(b"".join(bytes([each % 8, 0, 0, 0]) for each in random.randbytes(_CELLS)))
        if isinstance(type, ir.IntType | ir.FloatType):
            return random.randrange(8)
        raise Unsupported(f"cannot choose an argument of type {type}")

    return [argument(each.type) for each in kernel.arguments]


def _run(module: ir.Module, kernel: str, seed: int, team: _Team, order: int, steps: int) -> Run:
    return launch(
        module,
        kernel,
        _arguments(module.function(kernel), seed),
        warp=team.warp,
        warps=team.warps,
        seed=order,
        externals=_BODIES,
        max_steps=steps,
    )


def _results(run: Run) -> dict[str, Sequence[object]]:
    results: dict[str, Sequence[object]] = {
        **{f"buffer {index}": cells for index, cells in enumerate(run.buffers)},
        **{f"@{name}": cells for name, cells in run.globals.items()},
    }
    return results | {"the output": [f"{each.kind} {show(each.values)}" for each in run.output]}


def _agree(old: object, new: object) -> bool:
    """Addresses differ between runs, so any two bytes that are made from them agree.

    A number that has passed through a pointer may count as an address in one run only.
    """
    return type(old) is type(new) is Fragment or _shown(old) == _shown(new)


def _shown(cell: object) -> object:
    if not isinstance(cell, Fragment):
        return cell
    return cell.value >> 8 * cell.position & 0xFF if isinstance(cell.value, int) else "address"


def _difference(before: Run, after: Run) -> tuple[str, str] | None:
    results = _results(after)
    for name, old in _results(before).items():
        if old != (new := results.get(name, [])):
            for index, cells in enumerate(zip_longest(old, new, fillvalue="nothing")):
                if not _agree(*cells):
                    was, now = (list(map(_shown, each[index : index + 4])) for each in (old, new))
                    return f"{name} has {was} at offset {index}", f"it has {now}"
    return None


def _expected(trial: Trial, kernel: str) -> Run | None:
    """A run before the pass, unless it fails or a team of another size gets other results."""
    trial.tally["runs"] += 1
    try:
        first, second = (
            _run(trial.before, kernel, trial.seed, team, trial.seed, 10 * _LEAST_STEPS)
            for team in _TEAMS_BEFORE
        )
    except Unsupported:
        trial.tally["unsupported runs"] += 1
        return None
    if {first.outcome, second.outcome} != {"returned"} or _difference(first, second):
        return None
    trial.tally["conclusive runs"] += 1
    return second


def _kernels(module: ir.Module) -> list[ir.Function]:
    return [each for each in module.functions if launch_mode(each) is not None]


def _fate(before: ir.Function, after: ir.Function) -> str:
    if launch_mode(before) != 1:
        return "kernels that were SPMD"
    if launch_mode(after) != 1:
        return "kernels made SPMD"
    callees = (each.callee.name for each in after.instructions() if isinstance(each, ir.Call))
    has_loop = any(name.startswith("__kmpc_kernel_parallel") for name in callees)
    return "kernels with a custom loop" if has_loop else "other generic kernels"


def team_results(trial: Trial) -> Iterator[Failure]:
    for kernel in _kernels(trial.before):
        rewritten = trial.after.symbol(kernel.name)
        if not isinstance(rewritten, ir.Function) or launch_mode(rewritten) is None:
            claim = f"the host can launch {kernel.reference}"
            yield Failure("team", "a kernel is lost", claim, "it is gone, or its mode is")
            continue
        if (before := _expected(trial, kernel.name)) is None:
            continue
        trial.tally[_fate(kernel, rewritten)] += 1
        steps = max(_LEAST_STEPS, _STEP_ALLOWANCE * before.steps)
        for order, team in enumerate(_TEAMS_AFTER, trial.seed):
            after = _run(trial.after, kernel.name, trial.seed, team, order, steps)
            trial.tally["compared runs"] += 1
            scenario = f"{kernel.reference} on {team}, in order {order}"
            if after.outcome != "returned":
                kind = after.fault.rule if after.fault else after.outcome
                event = str(after.fault or after.outcome)
                yield Failure("team", kind, "the kernel returns", event, input=scenario)
                break
            if found := _difference(before, after):
                yield Failure("team", "another result", *found, input=scenario)
                break


def runtime_stays_linked(trial: Trial) -> Iterator[Failure]:
    start = trial.before.symbol("__kmpc_target_init")
    if start is None or not start.is_local:
        return
    for function in trial.after.functions:
        old = trial.before.symbol(function.name)
        is_new = old is None or not old.is_declaration
        if function.is_declaration and function.uses and is_new and not function.is_intrinsic:
            claim = "nothing is linked after the runtime"
            event = f"{function.reference} is called, and has no body"
            yield Failure("linking", "an undefined function", claim, event)


KIT = Kit(
    "openmp",
    passes=("openmp-opt", "openmp-opt-postlink", "openmp-opt-cgscc"),
    generate=generate,
    features=FEATURES,
    parts=PARTS,
    checks={"team": team_results, "linking": runtime_stays_linked},
)
"""Generated kernels and their checks, for `check_pass` and `attributor check`."""
