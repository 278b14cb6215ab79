"""Limiting and measuring solves: a budget, a deadline, a cancel, progress and a profile."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from math import inf
from time import monotonic, perf_counter
from typing import NamedTuple

from attributor.engine.declarations import Input
from attributor.engine.long_falls import NeedsWidening
from attributor.engine.node import Node
from attributor.engine.observer import Kind, Observer, call_back
from attributor.engine.signals import Stop
from attributor.engine.solver import Solver
from attributor.errors import AttributorError

_RUNS_BETWEEN_REPORTS = 256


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
    on_long_fall  is called with a `NeedsWidening` when a fact on a cycle has changed 128 times,
                 and again each time that this doubles. The solve then gives no warning itself.
    """

    def __init__(
        self,
        *,
        timeout: float | None = None,
        profile: bool = False,
        on_progress: Callable[[Monitor], object] | None = None,
        on_long_fall: Callable[[NeedsWidening], object] | None = None,
    ) -> None:
        if timeout is not None and not (isinstance(timeout, int | float) and timeout >= 0):
            raise AttributorError(
                f"the timeout must be a number and not be negative, but is {timeout!r}"
            )
        self._deadline = None if timeout is None else monotonic() + timeout
        self._cancelled = False
        self._profile = profile
        self._on_progress, self._on_long_fall = on_progress, on_long_fall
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


class Limits(Observer):
    """Stops a solve when its budget is spent or its monitor says so, and reports its progress."""

    def __init__(self, solver: Solver, budget: int | None, monitor: Monitor | None) -> None:
        self.budget = inf if budget is None else budget
        self._solver, self._monitor = solver, monitor
        self._reported = 0
        self.allow(self.budget)

    @property
    def is_stopped(self) -> bool:
        return self._monitor is not None and self._monitor.stopped

    @property
    def runs_left(self) -> float:
        return self._last_run - self._solver.runs

    def allow(self, runs: float) -> None:
        """Let the solver make so many more runs from now on."""
        self._last_run = self._solver.runs + runs
        self._next_check: float = 0

    def running(self, node: Node) -> None:
        if self._solver.runs >= self._next_check:
            self.report()
            if self.runs_left <= 0 or self.is_stopped:
                raise Stop
            self._next_check = min(self._solver.runs + _RUNS_BETWEEN_REPORTS, self._last_run)

    def report(self) -> None:
        """Tell the monitor of the runs that it has not heard of."""
        if (monitor := self._monitor) and self._reported < self._solver.runs:
            monitor._runs += self._solver.runs - self._reported
            self._reported = self._solver.runs
            if monitor._on_progress:
                call_back(self._solver, monitor._on_progress, monitor)


class Profiler(Observer):
    """Charges each moment to the attribute or input whose code is running."""

    def __init__(self, monitor: Monitor) -> None:
        self._work = monitor._work
        self._entered: list[Kind] = []
        self._since = 0.0

    def created(self, node: Node) -> None:
        self._charge(node.attribute, nodes=1)

    def running(self, node: Node) -> None:
        self._charge(node.attribute, runs=1)

    def entered(self, kind: Kind, key: Hashable) -> None:
        self._charge_time()
        self._entered.append(kind)
        if isinstance(kind, Input):
            self._charge(kind, nodes=1, runs=1)

    def left(self, kind: Kind, key: Hashable) -> None:
        self._charge_time()
        self._entered.pop()

    def _charge_time(self) -> None:
        since, self._since = self._since, perf_counter()
        if self._entered:
            self._charge(self._entered[-1], seconds=self._since - since)

    def _charge(self, kind: Kind, nodes: int = 0, runs: int = 0, seconds: float = 0.0) -> None:
        name = f"{kind.name} (input)" if isinstance(kind, Input) else kind.name
        old = self._work.get(name, (0, 0, 0.0))
        self._work[name] = Work(old[0] + nodes, old[1] + runs, old[2] + seconds)
