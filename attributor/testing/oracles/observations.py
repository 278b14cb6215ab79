"""What a run shows about a position: the calls that it stands for, and the values that it had."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from attributor import ir
from attributor.attributes import CallArgument, Result, describe
from attributor.interpreter import Activation, Computed, Run, show
from attributor.interpreter.values import Value

_COPIED = ("byval", "inalloca", "preallocated")


class Observation(NamedTuple):
    """A value that a position had in `call`. Then `dereferenceable` bytes could be read at it."""

    position: object
    value: Value
    dereferenceable: int
    call: Activation

    def __str__(self) -> str:
        return f"{describe(self.position)} is {show(self.value)}"


class _Index:
    def __init__(self, run: Run) -> None:
        self.calls: dict[object, list[Activation]] = defaultdict(list)
        self.computed: dict[object, list[Computed]] = defaultdict(list)
        for call in run.calls:
            self.calls[call.function].append(call)
            self.calls[call.call].append(call)
        for event in run.events_of(Computed):
            self.computed[event.instruction].append(event)


_index = lru_cache(maxsize=4)(_Index)  # the oracles ask about one run at a time


def calls_at(run: Run, position: object) -> Sequence[Activation]:
    """The calls of a function or at a call site, also given an argument or the result of it."""
    if isinstance(position, ir.Argument | Result):
        position = position.function
    elif isinstance(position, CallArgument):
        position = position.call
    return _index(run).calls.get(position, ())


def values_at(run: Run, position: object) -> list[Observation]:
    """Each value of an instruction, an argument, a result or a call's argument, poison included."""
    if isinstance(position, ir.Instruction):
        return [
            Observation(position, event.value, event.dereferenceable, event.activation)
            for event in _index(run).computed.get(position, ())
        ]
    calls = calls_at(run, position)
    if isinstance(position, Result):
        return [
            Observation(position, call.result, call.result_dereferenceable, call)
            for call in calls
            if call.ended == "returned"
        ]
    if isinstance(position, ir.Argument):
        n = position.index
        # An argument is a value of this body, which does not run if the linker took another.
        return [
            Observation(position, call.arguments[n], call.dereferenceable[n], call)
            for call in calls
            if not call.is_external and n < len(call.arguments)
        ]
    if isinstance(position, CallArgument) and not is_copied(position):
        n = position.index
        return [
            Observation(position, call.arguments[n], call.dereferenceable[n], call.parent)
            for call in calls
            if call.parent and n < min(len(call.arguments), len(call.dereferenceable))
        ]
    return []


def is_copied(position: object) -> bool:
    """Whether a call gives its callee a copy of the memory there, and never the pointer."""
    return isinstance(position, CallArgument) and any(
        name in position.call.argument_attributes[position.index] for name in _COPIED
    )
