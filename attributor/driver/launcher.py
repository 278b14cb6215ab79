"""Running a compiler's command line with our passes in it."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Sequence
from contextlib import suppress

from attributor.driver.compiling import Compilation
from attributor.driver.linking import Link
from attributor.driver.pipelines import Optimiser
from attributor.driver.processes import quoted, relay, run
from attributor.driver.steps import Listing, Step, list_steps
from attributor.errors import AttributorError

_SIGNALLED = 128


def launch(command: Sequence[str], optimiser: Optimiser, *, whole_program: bool = False) -> int:
    """Do what the command does, with our passes in it, and give its exit status.

    A failure of ours is an exception, and leaves none of the outputs that were still to come.
    """
    with tempfile.TemporaryDirectory(prefix="attributor-") as scratch:
        listing = Listing([], "") if "-###" in command else list_steps(command, scratch)
        if listing.is_gcc:
            raise AttributorError(
                f"{command[0]} is GCC, which makes no LLVM IR; use clang or flang"
            )
        work: dict[Step, Compilation | Link] = {
            step: Compilation(step, listing, optimiser, scratch, whole_program)
            for step in listing.compilations()
        }
        for step in (each for each in listing.steps if each.is_link):
            if (link := Link(step, command, listing, optimiser, scratch, whole_program)).is_ours:
                work[step] = link
        if work:
            return _run_steps(command, listing, work)
    status = run(command).status
    return status if status >= 0 else _SIGNALLED - status


def _run_steps(
    command: Sequence[str], listing: Listing, work: dict[Step, Compilation | Link]
) -> int:
    """As the driver does, go on after a failure with the steps that do not depend on it."""
    relay(os.fsencode(listing.said))
    if any(word.startswith("-MJ") for word in command):  # the driver writes that file itself
        run([*command, "-fdriver-only"], capture=True)
    failed: list[Step] = []
    first_status = 0
    for number, step in enumerate(listing.steps):
        if any(_depends(step, earlier) for earlier in failed):
            failed.append(step)
            continue
        if "-v" in command:
            relay(os.fsencode(f" {' '.join(map(quoted, step.words))}\n"))
        try:
            status = work[step].run() if step in work else run(step.words).status
        except Exception:
            for unfinished in listing.steps[number:]:
                _remove_output(unfinished)
            raise
        if status:
            failed.append(step)
            _remove_output(step)
            relay(os.fsencode(_obituary(command[0], step, status)))
            first_status = first_status or max(status, 1)
    return first_status


def _depends(step: Step, earlier: Step) -> bool:
    """Whether it reads the other's output, or would repeat its errors for another target."""
    if step.is_front_end and step.input == earlier.input:
        return True
    return earlier.output is None or step.mentions(earlier.output)


def _remove_output(step: Step) -> None:
    if step.output and step.output != step.input and os.path.isfile(step.output):
        with suppress(OSError):
            os.unlink(step.output)


def _obituary(driver: str, step: Step, status: int) -> str:
    """What the driver says of a failed step. Its own front ends and assembler have said all."""
    if step.is_built_in and status == 1:
        return ""
    tool = "linker" if step.is_link else "assembler" if step.tool.endswith("as") else step.tool
    how = f"with exit code {status}" if status > 0 else "due to signal"
    name = os.path.basename(driver)
    return f"{name}: error: {tool} command failed {how} (use -v to see invocation)\n"
