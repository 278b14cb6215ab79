"""What must hold of `lds`, and of every run of a module that is lowered."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from amdgpu.lds.reachability import lds
from amdgpu.lds.testing.generator import CALLBACK, DYNAMIC_SIZE, REPLACED, THREADS, generate
from amdgpu.lds.testing.work_group import WorkGroup, run_work_group
from amdgpu.targets import LDS, kernels
from attributor import ir
from attributor.attributes import solve
from attributor.errors import AttributorError
from attributor.graphs import closure
from attributor.interpreter import Buffer, External
from attributor.passes import run_passes
from attributor.testing import Failure, Kit, Trial, check_pass

_PASS = "amdgpu-lower-module-lds"
_ONE_SOURCE = ("internal", "private", "external", "linkonce_odr", "weak_odr")
_EXTERNALS: dict[str, External] = dict.fromkeys(
    [CALLBACK, REPLACED], lambda machine, callee, *rest: machine.call(callee, rest)
)


def lower(text: str, strategy: str = "hybrid") -> str:
    """A module after this package's own pass."""
    module = ir.parse_module(text)
    run_passes(module, f"{_PASS},verify", options={f"{_PASS}-strategy": strategy})
    return module.text()


def check_lowering(
    lowering: Callable[[str], str] = lower, *, count: int = 100, seed: int = 0
) -> Counter[str]:
    """Run generated kernels before and after `lowering`, which maps IR to IR.

    Raises `CheckFailed`, with a reduced module, if a kernel touches LDS that `lds` does not list
    or that is outside its frame, uses two variables that overlap, or computes something else; or
    if `lds` lists more than a kernel with only direct calls names.

    Returns counts of what was tried.
    """
    __tracebackhide__ = True
    return check_pass(lambda module: lowering(module.text()), kit=KIT, count=count, seed=seed)


def _check_trial(trial: Trial) -> Iterator[Failure]:
    text, tally, failure = trial.before.text(), trial.tally, partial(Failure, _PASS)
    tally["modules with a table"] += "call i32 @llvm.amdgcn.lds." in trial.output
    solution = solve(trial.before, [lds], explain=False)
    for kernel in kernels(trial.before):
        listed = {each.symbol.name for each in solution.get(lds, kernel).members}
        named = _named_through_direct_calls(kernel)
        tally["kernels whose calls are all direct"] += named is not None
        for extra in () if named is None else sorted(listed - named):
            claim = f"it and its callees name only {sorted(named or ())}"
            yield failure("precision", claim, f"`lds` lists @{extra}", input=kernel.reference)
        for choice in (0, 1):
            launch = f"{kernel.reference} with choice {choice}"
            before = _launch(text, kernel.name, choice, lowered=False)
            if before.run.outcome != "returned":
                raise AttributorError(f"a generated kernel is wrong: {before.run}\n{text}")
            after = _launch(trial.output, kernel.name, choice, lowered=True)
            tally.update(["launches", "compared runs"])
            tally["launches that use static LDS"] += bool(before.static)
            for fault in after.faults:
                yield failure("frame", "a kernel stays in its frame", fault, input=launch)
            if (after.run.outcome, after.run.buffers) != ("returned", before.run.buffers):
                event = str(after.run) if after.run.fault else f"it writes {after.run.buffers}"
                yield failure("result", f"it writes {before.run.buffers}", event, input=launch)
            for missed in sorted(before.static - listed):
                claim = f"it reaches only {sorted(listed)}"
                yield failure("reachability", claim, f"it touches @{missed}", input=launch)


def _launch(text: str, kernel: str, choice: int, *, lowered: bool) -> WorkGroup:
    run = partial(run_work_group, threads=THREADS, dynamic_size=DYNAMIC_SIZE, externals=_EXTERNALS)
    return run(text, kernel, [Buffer(bytes(4 * THREADS)), choice], lowered=lowered)


def _named_through_direct_calls(kernel: ir.Value) -> set[str] | None:
    """The LDS variables that a kernel and its callees name, or None if a call may go elsewhere.

    This judges `lds`, so it shares no code with it.
    """

    def parts(value: ir.Value) -> Iterable[ir.Value]:
        if isinstance(value, ir.GlobalValue) and not isinstance(value, ir.GlobalAlias):
            return value.instructions() if isinstance(value, ir.Function) else ()
        callee = value.callee if isinstance(value, ir.Call) else None
        return (o for o in value.operands if o is callee or not isinstance(o, ir.Function))

    found = closure([kernel], parts)
    if not all(_is_direct(each.callee) for each in found if isinstance(each, ir.Call)):
        return None
    return {v.name for v in found if isinstance(v, ir.GlobalVariable) and v.address_space == LDS}


def _is_direct(callee: ir.Value) -> bool:
    if not isinstance(callee, ir.Function):
        return isinstance(callee, ir.InlineAsm) and callee.text.startswith("s_nop")
    if callee.is_declaration:
        return callee.name.startswith("llvm.amdgcn.")
    return callee.linkage in _ONE_SOURCE


KIT = Kit(
    "amdgpu-lds",
    passes=(_PASS,),
    generate=lambda seed, features, dropped: generate(seed, dropped).text,
    parts=100,  # statements with higher numbers, if any, survive reduction
    checks={"frames": _check_trial},
)
"""Generated kernels and their checks, for `check_pass` and `attributor check`."""
