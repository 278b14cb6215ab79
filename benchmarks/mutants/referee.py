"""Deciding whether a rule is unsound, with nothing of the testing kit, solver or interpreter.

The referee calls the rule itself on one instruction, hands it facts about the operands, and
compares its claim with plain arithmetic on the numbers that those facts allow. At three and four
bits it takes every fact and every number. At 8 and 32 bits it takes those at the edges.
"""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from types import FrameType, ModuleType
from typing import Any, NamedTuple


class Trial(NamedTuple):
    """`claim` runs a part of an analysis. `refutes` says whether its answer is false."""

    what: object
    claim: Callable[[ModuleType], Any]
    refutes: Callable[[Any], bool]


class Referee:
    """Knows the right answer to each trial, and the lines of `right` that it runs."""

    def __init__(self, right: ModuleType, trials: Iterable[Trial]) -> None:
        self._by_line: dict[int, list[tuple[Trial, Any]]] = defaultdict(list)
        for trial in trials:
            answer, lines = _traced(trial, right)
            if trial.refutes(answer):
                raise AssertionError(f"{right.__name__} claims {answer} of {trial.what}")
            for line in lines:
                self._by_line[line].append((trial, answer))

    def witness(self, mutant: ModuleType, line: int) -> str | None:
        """A false claim of a mutant with a fault in this line. To crash is to claim nothing."""
        return next(self._witnesses(mutant, line), None)

    def _witnesses(self, mutant: ModuleType, line: int) -> Iterator[str]:
        for trial, right in self._by_line[line]:
            with suppress(Exception):
                if (answer := trial.claim(mutant)) != right and trial.refutes(answer):
                    yield f"{answer} for {trial.what}"


def _traced(trial: Trial, module: ModuleType) -> tuple[Any, set[int]]:
    lines: set[int] = set()

    def trace(frame: FrameType, event: str, argument: object) -> Any:
        if frame.f_globals is not vars(module):
            return None
        lines.add(frame.f_lineno)
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        return trial.claim(module), lines
    finally:
        sys.settrace(before)
