"""Telling a rule that needs a widening from one that hangs."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TypeVar

from attributor.engine import Monitor, NeedsWidening

from .failure import Failure
from .limits import Stuck

T = TypeVar("T")

ENDLESS = "a value keeps changing"  # one kind for all, since any fact of a cycle may be its first


class FallGuard:
    """Raises a `NeedsWidening` when it is overdue, or when time is up before that.

    To reduce such a failure, the first report is raised `at_once`.
    """

    def __init__(self, *, at_once: bool) -> None:
        self._at_once = at_once
        self._raised: NeedsWidening | None = None

    def run(self, solve: Callable[[Monitor], T]) -> T:
        """Once a solve has failed, the later ones of the same facts fail without a try."""
        if self._raised:
            raise self._raised
        reports: list[NeedsWidening] = []

        def note(fall: NeedsWidening) -> None:
            reports.append(fall)
            if self._at_once or fall.is_overdue:
                raise fall

        try:
            return solve(Monitor(on_long_fall=note))
        except (NeedsWidening, Stuck):
            if not reports:
                raise
            self._raised = reports[-1]
            raise self._raised from None


def raising_long_falls() -> AbstractContextManager[object]:
    """Make an error of the warning, for the solves that the user's code starts."""
    return warnings.catch_warnings(action="error", category=NeedsWidening)


def widening_failure(fall: NeedsWidening) -> Failure:
    return Failure("widening", ENDLESS, "every value comes to rest", str(fall))
