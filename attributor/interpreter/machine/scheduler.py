"""Runs a team's threads one at a time, in an order that the seed decides.

Each has a Python thread of its own only so that an external's body can block in the middle.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable

from ..errors import Stop
from .core import NO_ACTIVATION, Core, Thread


class _Abandoned(BaseException):
    """Unwinds a thread that was waiting for its turn when the run ended."""


class Scheduler:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._arrived: dict[Hashable, list[int]] = {}
        self._finished: list[int] = []
        self._failure: BaseException | None = None
        self._over = threading.Event()

    def run(self, body: Callable[[], None]) -> None:
        """Run `body` on every thread. The first exception ends them all, and is raised here."""
        core = self._core
        if not core.is_parallel:
            body()
            return
        workers = []
        try:
            for thread in core.threads:
                thread.gate.acquire()
                worker = threading.Thread(target=self._work, args=(thread, body), daemon=True)
                worker.start()
                workers.append((thread, worker))
            self._hand_to(core.random.choice(core.threads))
            self._over.wait()
        finally:
            self._over.set()
            for thread, worker in workers:
                if thread.gate.locked():
                    thread.gate.release()
                worker.join()
        if self._failure is not None:
            raise self._failure

    @property
    def is_alone(self) -> bool:
        """Whether the running thread need never call `preempt`."""
        return len(self._finished) + 1 >= len(self._core.threads) and not self._over.is_set()

    def _work(self, thread: Thread, body: Callable[[], None]) -> None:
        try:
            self._await_turn(thread)
            body()
            thread.is_finished = True
            self._finished.append(thread.index)
            if len(self._finished) < len(self._core.threads):
                self._hand_to(self._choose())
                return
        except _Abandoned:
            return
        except BaseException as failure:
            self._failure = failure
        self._over.set()

    def _await_turn(self, thread: Thread) -> None:
        thread.gate.acquire()
        if self._over.is_set():
            raise _Abandoned

    def _become(self, thread: Thread) -> None:
        core = self._core
        core.thread.at = core.at
        core.thread, core.at = thread, thread.at
        core.set_activation(thread.frames[-1].activation if thread.frames else NO_ACTIVATION)

    def _hand_to(self, thread: Thread) -> None:
        self._become(thread)
        thread.gate.release()

    def _choose(self) -> Thread:
        live = [thread for thread in self._core.threads if not thread.is_finished]
        ready = [thread for thread in live if thread.condition is None or thread.condition()]
        if ready:
            return self._core.random.choice(ready)
        waits: dict[str, list[str]] = {}
        for thread in live:
            waits.setdefault(thread.waits_for, []).append(str(thread.index))
        self._become(live[0])
        detail = "; ".join(
            f"thread {who[0]} waits for {what}"
            if len(who) == 1
            else f"threads {', '.join(who)} wait for {what}"
            for what, who in waits.items()
        )
        raise Stop("deadlock", "deadlock", detail)

    def preempt(self) -> None:
        current = self._core.thread
        if self._over.is_set():
            raise _Abandoned
        if (chosen := self._choose()) is not current:
            self._hand_to(chosen)
            self._await_turn(current)

    def wait_until(self, condition: Callable[[], object], what: str) -> None:
        thread = self._core.thread
        thread.condition, thread.waits_for = condition, what
        self.preempt()
        thread.condition = None

    def barrier(self, key: Hashable, count: int, skip_finished: bool) -> None:
        arrived = self._arrived.setdefault(key, [])
        arrived.append(self._core.thread.index)

        def is_open() -> bool:
            if self._arrived.get(key) is not arrived:
                return True
            absent = self._finished if skip_finished else []
            if len(arrived) + len(absent) < count:
                return False
            del self._arrived[key]
            self._core.clocks.meet(arrived + absent)
            return True

        self.wait_until(is_open, "the barrier" if key is None else f"barrier {key}")
