"""`attributor opt` on many files. Workers compute; this process writes files and messages."""

from __future__ import annotations

import io
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import closing, redirect_stderr
from functools import partial
from importlib import import_module
from typing import NamedTuple

from attributor._workers import Lost, in_workers
from attributor.cli.costs import Account
from attributor.cli.failures import BAD_INPUT, report_failure
from attributor.cli.invocation import invocation
from attributor.cli.outputs import Job, Product, save
from attributor.cli.streams import RESERVE, complain, write_stderr
from attributor.errors import AttributorError


class _Outcome(NamedTuple):
    products: list[Product] | None  # None if it failed
    said: str
    times: Account
    work: Account


def run_batch(make: Callable[[Job], list[Product]], jobs: Sequence[Job], workers: int) -> int:
    """Each file is written as soon as it is ready. Messages come in the order of the files."""
    now = invocation()
    import_module("attributor.ir.write.writer")  # once, rather than in each worker
    messages: dict[int, str] = {}  # of the files that have ended, until their turn
    told = written = failed = 0
    now.progress.status = lambda: (
        f"{written + failed} of {len(jobs)} files done, waiting for {jobs[told].input}"
        if told < len(jobs)
        else "done"
    )
    results = in_workers((partial(_attempt, make, job) for job in jobs), workers, now.progress.draw)
    try:
        with closing(results):
            for number, outcome in results:
                is_written, messages[number] = _take(jobs[number], outcome)
                written, failed = written + is_written, failed + (not is_written)
                while told in messages:
                    _tell(messages.pop(told))
                    told += 1
    except KeyboardInterrupt:
        for number in sorted(messages):
            _tell(messages[number])
        complain("note", f"stopped with {written} of {len(jobs)} files done")
        raise
    if failed:
        complain("note", f"{failed} of {len(jobs)} files failed, and their outputs are unchanged")
    return BAD_INPUT if failed else 0


def _attempt(make: Callable[[Job], list[Product]], job: Job) -> _Outcome:
    products, reserve = None, bytes(RESERVE)
    with redirect_stderr(io.StringIO()) as said, invocation().for_file(job.input) as part:
        try:
            products = make(job)
        except (Exception, SystemExit) as error:
            del reserve
            if report_failure(error) is None:
                complain("error", "attributor itself failed on this file")
                traceback.print_exc(file=sys.stderr)
            elif job.input not in said.getvalue().rpartition(": error: ")[0].rpartition("\n")[2]:
                complain("note", "this file was being optimised")
        part.begin("")
    return _Outcome(products, said.getvalue(), part.times, part.work)


def _take(job: Job, outcome: _Outcome | Lost) -> tuple[bool, str]:
    """Write what a worker made. Gives whether all is well, and what there is to say."""
    if isinstance(outcome, Lost):
        return False, f"{job.input}: error: {outcome.cause}"
    invocation().add_costs(outcome.times, outcome.work)
    try:
        save(outcome.products or ())
    except AttributorError as error:
        return False, f"{outcome.said}{error}"
    return outcome.products is not None, outcome.said


def _tell(message: str) -> None:
    if message:
        write_stderr(message.removesuffix("\n"))
