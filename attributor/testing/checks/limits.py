"""Stopping a check that does not end. It takes signals, so only the main thread is guarded."""

from __future__ import annotations

import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext


class Stuck(BaseException):
    """A check has used up its processor time."""


class OutOfTime(BaseException):
    """The search as a whole has used up its time."""


def processor_limit(seconds: float) -> AbstractContextManager[None]:
    """Raise `Stuck` after this much processor time, which a busy machine does not use up."""
    return _timer("ITIMER_PROF", "SIGPROF", seconds, Stuck)


def deadline(moment: float | None) -> AbstractContextManager[None]:
    """Raise `OutOfTime` at a moment of `time.monotonic`, a clock that forked workers share."""
    if moment is None:
        return nullcontext()
    if (left := moment - time.monotonic()) <= 0:
        raise OutOfTime
    return _timer("ITIMER_REAL", "SIGALRM", left, OutOfTime)


@contextmanager
def _timer(clock: str, name: str, seconds: float, error: type[BaseException]) -> Iterator[None]:
    if not hasattr(signal, clock) or threading.current_thread() is not threading.main_thread():
        yield
        return

    def interrupt(number: int, frame: object) -> None:
        raise error

    def report(ignored: sys.UnraisableHookArgs) -> None:
        if ignored.exc_type is not error:  # ours lands in a finalizer now and then
            report_others(ignored)

    report_others, sys.unraisablehook = sys.unraisablehook, report
    which, number = getattr(signal, clock), getattr(signal, name)
    handler = signal.signal(number, interrupt)
    earlier = signal.setitimer(which, seconds, 1)  # it repeats, in case a handler swallows it
    try:
        yield
    finally:
        signal.setitimer(which, *earlier)
        signal.signal(number, handler)
        sys.unraisablehook = report_others
