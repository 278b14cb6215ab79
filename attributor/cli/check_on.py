"""`attributor check --on`: hold the facts of a program against a run of it."""

from __future__ import annotations

import os
from argparse import Namespace
from functools import partial

from attributor.cli import streams
from attributor.cli.input import read_verified
from attributor.cli.invocation import invocation
from attributor.interpreter import Output, Run
from attributor.interpreter.machine.api import PROGRAM_STEPS
from attributor.testing.checks.programs import Testimony, hold_against_program
from attributor.testing.checks.soundness import Subject


def check_on(arguments: Namespace, subject: Subject) -> int:
    if arguments.max_steps is not None and arguments.max_steps < 1:
        raise streams.UsageError("--max-steps must be at least 1")
    module = read_verified(arguments.on)
    invocation().begin("solve")
    testimony = hold_against_program(
        subject,
        module,
        [arguments.on, *arguments.files],
        _show_progress,
        seed=arguments.seed or 0,
        max_steps=arguments.max_steps or PROGRAM_STEPS,
        stdin=streams.standard_input(),
        environment=os.environ,
        host_files=True,
        on_output=_pass_on_errors,
    )
    streams.write_output(_report(testimony))
    return 1 if testimony.failures else 0


def _show_progress(steps: int) -> None:
    if not steps:
        invocation().begin("run")
    invocation().progress.status = partial("{:,} steps".format, steps)
    invocation().progress.draw()


def _pass_on_errors(event: Output) -> None:
    """A program that complains of its input has not run as the user meant it to."""
    if event.kind == "stderr":
        streams.relay_stderr(event.values[0])


def _report(testimony: Testimony) -> str:
    failures, tally, run = testimony
    lines = [f"{failure}\n" for failure in failures]
    lines += [f"the program {_ending(run)}", *(f"  {each}" for each in str(tally).splitlines())]
    lines += [f"FAILED {failure.title}" for failure in failures] or ["no false fact"]
    return "\n".join(lines) + "\n"


def _ending(run: Run) -> str:
    if run.outcome != "exited":
        return "never ends" if run.diverges else "did not catch an exception"
    how = f"exited with {run.value}" if run.value >= 0 else f"was ended by signal {-run.value}"
    return f"{how}, and printed {len(run.stdout):,} bytes"
