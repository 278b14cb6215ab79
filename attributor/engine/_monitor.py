"""Watching solves from outside: a deadline, a cancel, progress and a profile."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from time import monotonic
from typing import NamedTuple

from attributor.errors import AttributorError


class Work(NamedTuple):
    """What one attribute or input cost. `seconds` leaves out the nodes and inputs that it read."""

    nodes: int
    runs: int
    seconds: float


class Monitor:
    """Watches any number of solves. Once it stops, each ends as if its budget were spent.

    timeout      stop this many seconds from now.
    profile      fill `work`, which slows a solve.
    on_progress  is called with the monitor every few hundred runs, in the solving thread.
    """

    def __init__(
        self,
        *,
        timeout: float | None = None,
        profile: bool = False,
        on_progress: Callable[[Monitor], object] | None = None,
    ) -> None:
        if timeout is not None and not (isinstance(timeout, int | float) and timeout >= 0):
            raise AttributorError(
                f"the timeout must be a number and not be negative, but is {timeout!r}"
            )
        self._deadline = None if timeout is None else monotonic() + timeout
        self._cancelled = False
        self._profile = profile
        self._on_progress = on_progress
        self._runs = 0
        self._work: dict[str, Work] = {}

    def cancel(self) -> None:
        """Stop. Any thread may call this."""
        self._cancelled = True

    @property
    def stopped(self) -> bool:
        return self._cancelled or (self._deadline is not None and monotonic() >= self._deadline)

    @property
    def runs(self) -> int:
        """The rule runs that were made under this monitor, as of the last report of progress."""
        return self._runs

    @property
    def work(self) -> Mapping[str, Work]:
        """The cost of each attribute and input, by name. An input's name ends in " (input)"."""
        return dict(self._work)

    def _report(self, runs: int) -> None:
        self._runs += runs
        if runs and self._on_progress:
            self._on_progress(self)

    def _charge(self, name: str, nodes: int, runs: int, seconds: float) -> None:
        old = self._work.get(name, (0, 0, 0.0))
        self._work[name] = Work(old[0] + nodes, old[1] + runs, old[2] + seconds)
