"""Checking something that maps IR to IR: a pipeline, a function, or another program."""

from __future__ import annotations

import contextlib
import os
import re
import signal
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TypeAlias

from attributor import ir
from attributor.errors import AttributorError
from attributor.interpreter import Run
from attributor.passes import Pass, run_passes

from ..oracles.refinement import difference
from ..strategies.world.supply import is_exported
from .case import Case, Check
from .failure import Failure

Rewrite: TypeAlias = str | Pass | Callable[[ir.Module], object]
Transform: TypeAlias = Callable[[str], str]

TRIVIAL_MODULE = "define void @f() {\n  ret void\n}\n"

_TOOL_SECONDS = 20
_MAX_COMPLAINT_LINES = 4
_CANNOT_START = (126, 127)  # the shell's statuses
# The rewritten program may take longer, and a run that is cut short proves nothing.
_STEP_ALLOWANCE = 4
_LEAST_STEPS = 2_000


class ToolFailed(AttributorError):
    def __init__(self, kind: str, complaint: str) -> None:
        super().__init__(f"{kind}\n{complaint}".strip())
        self.kind = kind


def transform_of(
    rewrite: Rewrite, options: Mapping[str, object] | None = None, extra_passes: Sequence[Pass] = ()
) -> Transform:
    def transform(text: str) -> str:
        module = ir.parse_module(text)
        if isinstance(rewrite, str):
            run_passes(module, rewrite, options=options, extra_passes=extra_passes)
        elif isinstance(rewrite, Pass):
            run_passes(module, rewrite.name, options=options, extra_passes=[rewrite])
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


def pass_checks(transform: Transform) -> dict[str, Check]:
    return {"refinement": partial(_refinement, transform)}


def _refinement(transform: Transform, case: Case) -> Iterator[Failure]:
    # With undef or a race for addresses in play, one run does not show all that was allowed.
    runs = [(input, run) for input, run in case.runs if run.is_deterministic]
    needs_run = case.focus is not None and bool(case.focus.input)
    if needs_run and not runs:
        return
    try:
        text = transform(case.example.text)
    except ToolFailed as failed:
        yield Failure("refinement", failed.kind, "the tool takes any valid module", str(failed))
        return
    report = partial(Failure, "refinement", output=_without_clutter(text))
    try:
        after = ir.parse_module(text)
        ir.verify(after)
    except ir.IRError as error:
        yield report("the output is not valid", "a valid module stays valid", str(error))
        return
    case.tally["changed modules"] += text != case.example.text
    for symbol in filter(is_exported, case.module.symbols):
        kept = after.symbol(symbol.name)
        if kept is None or kept.is_declaration or kept.is_local:
            claim = f"other modules can use {symbol.reference}"
            yield report("an exported symbol is lost", claim, "it is gone, or is local now")
            return
    for input, before in runs:
        rerun = case.run(after, input, max_steps=_steps_for(before))
        if rerun is None:
            continue
        case.tally["compared runs"] += 1
        if found := difference(before, rerun):
            claim, event = f"before the pass: {found.before}", f"after it: {found.after}"
            yield report(found.kind, claim, event, input=case.scenario(input))


def _steps_for(before: Run) -> int:
    return max(_LEAST_STEPS, _STEP_ALLOWANCE * before.steps)


def _without_clutter(text: str) -> str:
    clutter = r"(?m)^(; ModuleID|source_filename|; Function Attrs).*\n| +; preds = .*$"
    return re.sub(clutter, "", text)
