"""Checking something that maps IR to IR, by refinement or with the checks of a package's kit."""

from __future__ import annotations

import contextlib
import os
import re
import signal
import subprocess
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import attrs

from attributor import ir
from attributor.errors import AttributorError
from attributor.passes import Pass, run_passes

from ..oracles.refinement import difference
from ..strategies.world.supply import is_exported
from .case import Case, Check
from .failure import Failure
from .long_falls import raising_long_falls

Rewrite: TypeAlias = str | Pass | Callable[[ir.Module], object]
Transform: TypeAlias = Callable[[str], str]

TRIVIAL_MODULE = "define void @f() {\n  ret void\n}\n"

_TOOL_SECONDS = 20
_MAX_COMPLAINT_LINES = 4
_CANNOT_START = (126, 127)  # the shell's statuses
# The rewritten program may take longer, and a run that is cut short proves nothing.
_STEP_ALLOWANCE = 4
_LEAST_STEPS = 2_000


class Trial(NamedTuple):
    """One module and what a pass made of it, which is valid. Neither is to be edited."""

    before: ir.Module
    after: ir.Module
    output: str  # the text of `after`, as the pass wrote it
    transform: Transform  # the pass, from text to text
    seed: int
    tally: Counter[str]  # for the report


@attrs.frozen
class Kit:
    """Offer one under the entry point group `attributor.kits`.

    passes    `attributor check` takes the kit for a pipeline that has one of these.
    generate  `generate(seed, features, dropped)` gives IR without the parts whose numbers are in
              `dropped`. A failure is reduced that way, so what the generator promises still holds.
              A variant that is not valid IR is passed over.
    parts     the numbers are below this.
    checks    by name. Each gives the failures that it finds in a trial, and counts what it
              ran as "compared runs".
    """

    name: str
    passes: tuple[str, ...]
    generate: Callable[[int, frozenset[str], Container[int]], str]
    parts: int
    checks: Mapping[str, Callable[[Trial], Iterable[Failure]]]
    features: frozenset[str] = frozenset()


class ToolFailed(AttributorError):
    def __init__(self, kind: str, complaint: str) -> None:
        super().__init__(f"{kind}\n{complaint}".strip())
        self.kind = kind


def transform_of(
    rewrite: Rewrite,
    options: Mapping[str, object] | None = None,
    extra_passes: Sequence[Pass] = (),
    **settings: Any,
) -> Transform:
    def transform(text: str) -> str:
        module = ir.parse_module(text)
        if isinstance(rewrite, str):
            run_passes(module, rewrite, options=options, extra_passes=extra_passes, **settings)
        elif isinstance(rewrite, Pass):
            run_passes(module, rewrite.name, options=options, extra_passes=[rewrite], **settings)
        elif isinstance(result := rewrite(module), ir.Module):
            return result.text()
        elif isinstance(result, str):
            return result
        return module.text()

    return transform


def run_tool(command: str, text: str) -> str:
    """Pipe IR through a shell command."""
    with subprocess.Popen(
        command,
        shell=True,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,  # so that all of a pipeline can be ended
    ) as tool:
        try:
            data = text.encode(errors="surrogateescape")
            output, errors = tool.communicate(data, timeout=_TOOL_SECONDS)
        except BaseException as interruption:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(tool.pid, signal.SIGKILL)
            if isinstance(interruption, subprocess.TimeoutExpired):
                raise ToolFailed(f"the tool takes more than {_TOOL_SECONDS} s", "") from None
            raise
    if tool.returncode:
        complaint = errors.decode(errors="replace").splitlines()[:_MAX_COMPLAINT_LINES]
        status = tool.returncode
        how = "cannot be started" if status in _CANNOT_START else f"ends with status {status}"
        raise ToolFailed(f"the tool {how}", "\n".join(complaint))
    if output.startswith(b"BC\xc0\xde"):
        raise ToolFailed("the tool writes bitcode", "it must write text, as `opt -S` does")
    return output.decode(errors="surrogateescape")


def pass_checks(transform: Transform, kit: Kit | None = None) -> dict[str, Check]:
    """The kit's checks of what the transform makes of a module, or else `refinement`."""
    if kit is None:
        return {"refinement": partial(_refinement, transform)}
    return {name: partial(_with_kit, check, transform) for name, check in kit.checks.items()}


def _trial(transform: Transform, case: Case, check: str, invalid: str) -> Trial | Failure:
    """Run the transform. If its output is no module, that fails `check` with the kind `invalid`."""
    try:
        with raising_long_falls():
            output = transform(case.example.text)
    except ToolFailed as failed:
        return Failure(check, failed.kind, "the tool takes any valid module", str(failed))
    try:
        ir.verify(after := ir.parse_module(output))
    except ir.IRError as error:
        return Failure(check, invalid, "a valid module stays valid", str(error), output=output)
    case.tally["changed modules"] += output != case.example.text
    return Trial(case.module, after, output, transform, case.seed, case.tally)


def _with_kit(
    check: Callable[[Trial], Iterable[Failure]], transform: Transform, case: Case
) -> list[Failure]:
    trial = case.shared(Trial, partial(_trial, transform, case, "output", "not valid"))
    if isinstance(trial, Failure):
        return [trial]
    return [attrs.evolve(failure, output=trial.output) for failure in check(trial)]


def _refinement(transform: Transform, case: Case) -> Iterator[Failure]:
    # With undef or a race for addresses in play, one run does not show all that was allowed.
    runs = [(input, run) for input, run in case.runs if run.is_deterministic]
    if case.focus is not None and case.focus.input and not runs:
        return
    trial = _trial(transform, case, "refinement", "the output is not valid")
    if isinstance(trial, Failure):
        yield attrs.evolve(trial, output=_without_clutter(trial.output))
        return
    after = trial.after
    report = partial(Failure, "refinement", output=_without_clutter(trial.output))
    for symbol in filter(is_exported, case.module.symbols):
        kept = after.symbol(symbol.name)
        if kept is None or kept.is_declaration or kept.is_local:
            claim = f"other modules can use {symbol.reference}"
            yield report("an exported symbol is lost", claim, "it is gone, or is local now")
            return
    for input, before in runs:
        rerun = case.run(after, input, max_steps=max(_LEAST_STEPS, _STEP_ALLOWANCE * before.steps))
        if rerun is None:
            continue
        case.tally["compared runs"] += 1
        if found := difference(before, rerun):
            claim, event = f"before the pass: {found.before}", f"after it: {found.after}"
            yield report(found.kind, claim, event, input=case.scenario(input))


def _without_clutter(text: str) -> str:
    clutter = r"(?m)^(; ModuleID|source_filename|; Function Attrs).*\n| +; preds = .*$"
    return re.sub(clutter, "", text)
