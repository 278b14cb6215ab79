"""The moments at which a run was about to execute an instruction."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from operator import itemgetter
from typing import TypeAlias

import attrs

from attributor import ir
from attributor.errors import AttributorError
from attributor.interpreter import Activation, Capture, Computed, Entered, Event, Run, Value
from attributor.interpreter.observe.events import place

from .observations import once_per_run

_History: TypeAlias = dict[ir.Value, list[tuple[int, Value]]]
"""The values of each argument and instruction of one call, with the steps that gave them."""


@attrs.frozen(eq=False, repr=False)
class Visit:
    """One moment just before `instruction` ran in `call`.

    `values` has the latest value of each argument and instruction of that call. What the
    instruction itself does belongs to the future. The past and the future of a run that was too
    long to keep whole are not at hand, and asking for them is an error.
    """

    instruction: ir.Instruction
    call: Activation
    _history: _History
    _whole_run: Sequence[Event | Activation] | None
    _now: int

    @property
    def values(self) -> Mapping[ir.Value, Value]:
        return _LatestValues(self._history, self._now)

    @property
    def _steps(self) -> Sequence[Event | Activation]:
        if self._whole_run is None:
            raise AttributorError(
                "an oracle reads the past or the future of a visit, but the run is too long to"
                " keep whole; give the program a smaller input"
            )
        return self._whole_run

    @property
    def events_before(self) -> list[Event]:
        return [each for each in self._steps[: self._now] if isinstance(each, Event)]

    @property
    def events_after(self) -> list[Event]:
        return [each for each in self._steps[self._now :] if isinstance(each, Event)]

    @property
    def calls_before(self) -> list[Activation]:
        """The calls that have started, in that order."""
        return [each for each in self._steps[: self._now] if isinstance(each, Activation)]

    @property
    def calls_after(self) -> list[Activation]:
        """The calls that have yet to start, in that order."""
        return [each for each in self._steps[self._now :] if isinstance(each, Activation)]

    def __str__(self) -> str:
        return f"the run is {place(self.instruction, None)}"


@attrs.frozen(eq=False)
class _LatestValues(Mapping[ir.Value, Value]):
    _history: _History
    _now: int

    def __getitem__(self, key: ir.Value) -> Value:
        values = self._history.get(key, [])
        if count := bisect_left(values, self._now, key=itemgetter(0)):
            return values[count - 1][1]
        raise KeyError(key)

    def __iter__(self) -> Iterator[ir.Value]:
        return filter(self.__contains__, self._history)

    def __len__(self) -> int:
        return sum(1 for _ in self)


def visits_at(run: Run, instruction: object) -> Sequence[Visit]:
    """Each moment at which a run of one thread was about to execute an instruction."""
    return _visits(run).get(instruction, ())


@attrs.define
class _Progress:
    """How far a call has got. `next` is None from the start of a terminator to the next block."""

    history: _History
    next: ir.Instruction | None = None

    def advance(self, last: ir.Instruction | None) -> list[ir.Instruction]:
        """The instructions that start until `last` has, or without one to the block's end."""
        started, ahead = [], self.next
        while ahead is not None:
            started.append(ahead)
            if ahead is last or (last is None and ahead.is_terminator):
                self.next = ahead.next
                return started
            ahead = ahead.next
        return []  # it has started already


@once_per_run
def _visits(run: Run) -> Mapping[object, list[Visit]]:
    """An instruction that leaves no event, as `ret`, is placed just before the next that does."""
    steps = _in_order(run)
    whole_run = steps if run.is_whole else None
    found: dict[object, list[Visit]] = defaultdict(list)
    running: dict[Activation, _Progress] = {}

    def advance(call: Activation, last: ir.Instruction | None, now: int) -> None:
        progress = running[call]
        for each in progress.advance(last):
            found[each].append(Visit(each, call, progress.history, whole_run, now))

    def end_calls(now: int, going_on: set[Activation]) -> list[Activation]:
        ended = [each for each in reversed(running) if each not in going_on]
        for call in ended:
            if call.ended == "returned":
                advance(call, None, now)
            del running[call]
        return ended

    for now, step in enumerate(steps):
        call, at = _place_of(step)
        ended = end_calls(now, set(call.stack()) if call else set())
        if call in running and at is not None:
            if any(each.ended == "jumped" for each in ended):  # `setjmp` returns again
                running[call].next = at.next
            advance(call, at, now)
        if isinstance(step, Activation):
            arguments = zip(step.function.arguments, step.arguments, strict=False)
            running[step] = _Progress({argument: [(now, value)] for argument, value in arguments})
        elif isinstance(step, Entered):
            running[step.activation].next = step.block.instructions[0]
        elif isinstance(step, Computed):
            history = running[step.activation].history
            history.setdefault(step.instruction, []).append((now, step.value))
    end_calls(len(steps), set())
    return found


def _place_of(step: Event | Activation) -> tuple[Activation | None, ir.Instruction | None]:
    if isinstance(step, Activation):
        return step.parent, step.call
    is_at_the_end = isinstance(step, Capture) and step.how in ("returned", "stored")
    return step.activation, None if is_at_the_end else step.instruction


def _in_order(run: Run) -> list[Event | Activation]:
    """The events, with each call before the first of its own."""
    timed: list[tuple[int, Event | Activation]] = [(call.start, call) for call in run.calls]
    timed += enumerate(run.events)
    return [step for _, step in sorted(timed, key=lambda each: each[0])]
