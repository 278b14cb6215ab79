"""Oracles for a `ValueAnalysis`: each value and each state of a run lies within what it claims."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import lru_cache
from typing import Any, TypeAlias

from attributor import ir
from attributor.dataflow import UNREACHED
from attributor.interpreter import Activation, Computed, Run, show
from attributor.interpreter.values import Value

from .observations import values_at
from .values import _instances

Allows: TypeAlias = Callable[[Any, Value, ir.Type], object]
"""`allows(claim, value, type)` says whether a value of the interpreter is among those claimed."""

_Frame = Mapping[Hashable, Value]


def value_oracle(allows: Allows) -> Callable[[Run, Any, Any], Iterator[object]]:
    def oracle(run: Run, position: Any, claim: Any) -> Iterator[object]:
        seen = values_at(run, position)
        return (each for each in seen if not _is_allowed(allows, claim, each.value, position.type))

    return oracle


def state_oracle(allows: Allows) -> Callable[[Run, Any, Any], Iterator[object]]:
    """The memory cells of a state are checked by `value_oracle`, when they are loaded."""

    def oracle(run: Run, instruction: ir.Instruction, state: Any) -> Iterator[object]:
        for frame in _frames(run).get(instruction, ()):
            if state is UNREACHED:
                yield "the instruction runs"
                return
            for key in state.keys() & frame.keys():
                if not _is_allowed(allows, state[key], frame[key], key.type):
                    yield f"{key.reference} is {show(frame[key])} there"

    return oracle


def _is_allowed(allows: Allows, claim: Any, value: Value, type: ir.Type) -> bool:
    """Poison is allowed by any claim, and undef by one that allows all it may be."""
    return all(allows(claim, each, type) for each in _instances(value, type))


@lru_cache(maxsize=4)
def _frames(run: Run) -> Mapping[ir.Instruction, list[_Frame]]:
    """For each time that an instruction gave a value, what its call had computed before."""
    latest: dict[Activation, _Frame] = {}
    found = defaultdict(list)
    for event in run.events_of(Computed):
        call = event.activation
        if call not in latest:
            latest[call] = dict(zip(call.function.arguments, call.arguments, strict=False))
        found[event.instruction].append(latest[call])
        latest[call] = {**latest[call], event.instruction: event.value}
    return found
