"""What a run shows about a position: the calls that it stands for, and the values that it had."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence, Set
from functools import lru_cache, partial, wraps
from inspect import signature
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary, ref

from attributor import ir
from attributor.attributes import CallArgument, Result, describe
from attributor.interpreter import Activation, Computed, Run, show
from attributor.interpreter.values import Value

T = TypeVar("T")

_COPIED = ("byval", "inalloca", "preallocated")


class Observation(NamedTuple):
    """A value that a position had in `call`. Then `dereferenceable` bytes could be read at it."""

    position: object
    value: Value
    dereferenceable: int
    call: Activation

    def __str__(self) -> str:
        return f"{describe(self.position)} is {show(self.value)}"


def once_per_run(summarize: Callable[[Run], T]) -> Callable[[Run], T]:
    """Keep the function's result for as long as its run exists."""
    results = WeakKeyDictionary[Run, T]()

    @wraps(summarize, updated=())
    def cached(run: Run) -> T:
        if run not in results:
            results[run] = summarize(run)
        return results[run]

    return cached


class _Index:
    def __init__(self, run: Run) -> None:
        self.calls: dict[object, list[Activation]] = defaultdict(list)
        self.computed: dict[object, list[Computed]] = defaultdict(list)
        for call in run.calls:
            self.calls[call.function].append(call)
            self.calls[call.call].append(call)
        for event in run.events_of(Computed):
            self.computed[event.instruction].append(event)


_index = once_per_run(_Index)


def is_reached(run: Run, position: object) -> bool:
    """Whether the run has a call or a value there."""
    return bool(calls_at(run, position)) or position in _index(run).computed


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


def traits_so_far(
    run: Run, position: object, trait: Callable[[Value], Hashable], *, per_call: bool
) -> Mapping[Activation | None, Set[Hashable]]:
    """The traits of the values that a position has had, in the earlier parts of a run too.

    They are listed under their call, or without `per_call` under None. To miss none, ask in each
    part of the run.
    """
    key = position, trait, per_call
    latest, traits = run.notes.get(key, (None, {}))
    if latest is None or latest() is not run:
        traits = {call: each for call, each in traits.items() if not call or _has_events(call)}
        for seen in values_at(run, position):
            traits.setdefault(seen.call if per_call else None, set()).add(trait(seen.value))
        run.notes[key] = ref(run), traits
    return traits  # type: ignore[no-any-return]


def _has_events(call: Activation) -> bool:
    """False once the call has ended in an earlier part."""
    return call.start != call.stop


def supplied(oracle: Callable[..., T], **offered: object) -> Callable[..., T]:
    """The oracle, with each of the offered arguments for which it has a parameter."""
    wanted = _parameters(oracle)
    return partial(oracle, **{name: each for name, each in offered.items() if name in wanted})


def repeats_runs(oracle: Callable[..., object] | None) -> bool:
    return oracle is not None and "rerun" in _parameters(oracle)


@lru_cache(maxsize=256)
def _parameters(oracle: Callable[..., object]) -> frozenset[str]:
    return frozenset(signature(oracle).parameters)


def is_copied(position: object) -> bool:
    """Whether a call gives its callee a copy of the memory there, and never the pointer."""
    return isinstance(position, CallArgument) and any(
        name in position.call.argument_attributes[position.index] for name in _COPIED
    )
