"""Doing jobs in forked processes, one for each, so that a crash or a kill loses only its own."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterable
from multiprocessing.connection import Connection, wait
from typing import Any, NamedTuple, TypeVar

from attributor._output import describe

T = TypeVar("T")

_PATIENCE = 0.2  # seconds between two calls of `meanwhile`
_STOPS = {signal.SIGINT, signal.SIGTERM}


class Lost(NamedTuple):
    """In place of the result of a job whose worker did not give one."""

    cause: str


def in_workers(
    jobs: Iterable[Callable[[], T]], workers: int, meanwhile: Callable[[], None] = lambda: None
) -> Generator[tuple[int, T | Lost], None, None]:
    """The number and the result of each job, as it ends. Closing kills the rest."""
    numbered = enumerate(jobs)
    if "fork" not in multiprocessing.get_all_start_methods():
        yield from ((number, job()) for number, job in numbered)
        return
    running: dict[Any, tuple[int, Any]] = {}
    due = next(numbered, None)
    try:
        while due or running:
            while due and len(running) < workers:
                try:
                    _start(*due, running)
                except OSError as error:
                    if running:  # at a limit on processes or files, so go on with fewer
                        workers = len(running)
                        break
                    yield due[0], Lost(f"cannot start a worker: {describe(error)}")
                due = next(numbered, None)
            ready = wait(list(running), _PATIENCE) if running else []
            for pipe in ready:
                number, worker = running[pipe]
                result = _result(pipe, worker)
                del running[pipe]
                yield number, result
            meanwhile()
    finally:
        for _, worker in running.values():
            worker.kill()
        for pipe, (_, worker) in running.items():
            worker.join()
            pipe.close()


def _start(number: int, job: Callable[[], object], running: dict[Any, tuple[int, Any]]) -> None:
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)
    # Held back until the worker has its own handlers, and the parent knows of the worker.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _STOPS)
    try:
        worker = context.Process(target=_work, args=(job, writer))
        worker.start()
        running[reader] = (number, worker)
    finally:
        writer.close()
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _work(job: Callable[[], object], pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends the workers
    for stop in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stop) != signal.SIG_IGN:
            signal.signal(stop, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOPS)
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    result = job()
    if sys.stdout is not None:
        sys.stdout.flush()
    pipe.send(result)


def _end_with_the_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _result(pipe: Any, worker: Any) -> Any:
    with pipe:
        try:
            result = pipe.recv()
        except (EOFError, OSError):
            worker.join()
            return Lost(_fate(worker.exitcode))
    worker.join()
    return result


def _fate(status: int) -> str:
    if status >= 0:
        return f"its worker ended with status {status}"
    if status == -signal.SIGKILL:
        return "its worker was killed by SIGKILL, perhaps for lack of memory"
    names = {each.value: each.name for each in signal.Signals}
    return f"its worker was killed by {names.get(-status, f'signal {-status}')}"
