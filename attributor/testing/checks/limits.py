"""Stopping a check that does not end. It takes signals, so only the main thread is guarded."""

from __future__ import annotations

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Stuck(BaseException):
    """A check has used up its processor time."""


class OutOfTime(BaseException):
    """The search as a whole has."""


@contextmanager
def processor_limit(seconds: float) -> Iterator[None]:
    """Processor time, so that a busy machine does not make a check fail."""
    with _timer("ITIMER_VIRTUAL", "SIGVTALRM", seconds, Stuck):
        yield


@contextmanager
def deadline(moment: float | None) -> Iterator[None]:
    """`moment` is on the clock of `time.monotonic`, which forked workers share."""
    if moment is None:
        yield
        return
    if (left := moment - time.monotonic()) <= 0:
        raise OutOfTime
    with _timer("ITIMER_REAL", "SIGALRM", left, OutOfTime):
        yield


@contextmanager
def _timer(clock: str, name: str, seconds: float, error: type[BaseException]) -> Iterator[None]:
    if not hasattr(signal, clock) or threading.current_thread() is not threading.main_thread():
        yield
        return

    def interrupt(number: int, frame: object) -> None:
        raise error

    which, number = getattr(signal, clock), getattr(signal, name)
    handler = signal.signal(number, interrupt)
    earlier = signal.setitimer(which, seconds, 1)  # it repeats, in case a handler swallows it
    try:
        yield
    finally:
        signal.setitimer(which, *earlier)
        signal.signal(number, handler)
