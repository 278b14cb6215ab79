"""Oracles for what a pointer may point to. Each has its attribute's name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, partial
from itertools import combinations, product
from random import Random
from typing import Any, NamedTuple

from attributor import attributes, ir
from attributor.attributes import UNKNOWN, Privacy, VariadicArguments
from attributor.attributes.aliasing.targets import Object, Targets
from attributor.engine import Solution
from attributor.interpreter import Activation, Computed, MemoryObject, Pointer, Run
from attributor.interpreter.values import scalars

from .calls import Events
from .observations import Observation, once_per_run, values_at

_SIGHTINGS_PAIRED = 16  # of one object
_SIGHTINGS_COMPARED = 200  # of one value in one object
_MOVING = (ir.Argument, ir.Call, ir.MemoryAccess)


def pointers_at(run: Run, position: object) -> Iterator[tuple[Pointer, Observation]]:
    """Those that point into an object, in any lane."""
    for seen in values_at(run, position):
        for value in scalars(seen.value):
            if isinstance(value, Pointer) and value.object is not None:
                yield value, seen


def points_to(
    run: Run, position: Any, targets: Targets, solution: Solution | None = None
) -> Events:
    """Without a solution to say what has escaped, the unknown object stands for any."""
    for pointer, seen in pointers_at(run, position):
        assert pointer.object
        origin = _origins(run)(pointer.object)
        if any(name in targets and targets[name].includes(pointer.offset) for name in origin.names):
            continue
        if UNKNOWN not in targets:
            yield f"{seen}, which {origin}"
        elif solution and origin.is_private(solution):
            yield f"{seen}, which {origin} and is said not to have escaped"


class Pair(NamedTuple):
    """The operands of `may_alias`."""

    a: ir.Value
    b: ir.Value
    size_a: int | None = None
    size_b: int | None = None

    def __str__(self) -> str:
        sides = ((self.a, self.size_a), (self.b, self.size_b))
        return " and ".join(
            f"{size} bytes at " * bool(size) + attributes.describe(value) for value, size in sides
        )


def may_alias(run: Run, pair: Pair, answer: bool) -> Events:
    at_a, at_b = (_sightings_by_value(run).get(value, {}) for value in pair[:2])
    for target in filter(at_b.__contains__, at_a):
        some_a, some_b = at_a[target][-_SIGHTINGS_COMPARED:], at_b[target][-_SIGHTINGS_COMPARED:]
        for one, other in product(some_a, some_b):
            distance = other.offset - one.offset
            if _are_compared(one, other) and -(pair.size_b or 1) < distance < (pair.size_a or 1):
                yield f"they are at the offsets {one.offset} and {other.offset} of {target}"


def aliases_in(run: Run, random: Random) -> Iterator[Pair]:
    """Some pairs of the values that pointed into one object."""
    for sightings in _sightings(run).values():
        chosen = random.sample(sightings, min(len(sightings), _SIGHTINGS_PAIRED))
        yield from _pairs(combinations(chosen, 2))


def aliases_of_origins(run: Run) -> Iterator[Pair]:
    """Each pointer that came from memory or across a call, with the first one into its object."""
    for first, *others in _sightings(run).values():
        moved = (each for each in others if isinstance(each.value, _MOVING))
        yield from _pairs((first, each) for each in moved)


def _pairs(candidates: Iterable[tuple[_Sighting, _Sighting]]) -> Iterator[Pair]:
    """With sizes that make them share just one byte."""
    for one, other in candidates:
        if one.value is not other.value and _are_compared(one, other):
            distance = other.offset - one.offset
            sizes = (reach + 1 if reach > 0 else None for reach in (distance, -distance))
            yield Pair(one.value, other.value, *sizes)


class _Sighting(NamedTuple):
    """A value pointed to a byte of an object during `call`. A symbol always does."""

    value: ir.Value
    offset: int
    call: Activation | None


def _are_compared(one: _Sighting, other: _Sighting) -> bool:
    if one.call is None or other.call is None:
        return True
    return one.call is other.call or one.call.function is not other.call.function


@once_per_run
def _sightings_by_value(run: Run) -> Mapping[ir.Value, Mapping[MemoryObject, list[_Sighting]]]:
    found: dict[ir.Value, dict[MemoryObject, list[_Sighting]]] = defaultdict(dict)
    for target, sightings in _sightings(run).items():
        for each in sightings:
            found[each.value].setdefault(target, []).append(each)
    return found


@once_per_run
def _sightings(run: Run) -> dict[MemoryObject, list[_Sighting]]:
    """For each object, its symbol or the instruction that made it comes first."""
    values: list[ir.Value] = [event.instruction for event in run.events_of(Computed)]
    values += [each for call in run.calls for each in call.function.arguments]
    found: dict[MemoryObject, dict[_Sighting, None]] = defaultdict(dict)
    for value in dict.fromkeys(each for each in values if isinstance(each.type, ir.PointerType)):
        for pointer, seen in pointers_at(run, value):
            target = pointer.object
            assert target
            if isinstance(target.origin, ir.GlobalValue) and not target._is_shadowed:
                found[target][_Sighting(target.origin, 0, None)] = None
            if 0 <= pointer.offset < max(target.size, 1):
                found[target][_Sighting(value, pointer.offset, seen.call)] = None
    return {
        target: sorted(sightings, key=lambda each: each.value is not target.origin)
        for target, sightings in found.items()
    }


class _Origin:
    """The names that an object may go by. One that has none is the outside world's.

    `calls` are the one that allocated a heap block, and those that handed it up as their result.
    """

    def __init__(self, *names: Object, calls: tuple[Activation, ...] = ()) -> None:
        self.names = [*names, *(each.call for each in calls if each.call)]
        self.calls = calls

    def is_private(self, solution: Solution) -> bool:
        def has_escaped(name: Object) -> bool:
            return solution.get(attributes.privacy, name) is not Privacy.PRIVATE

        def is_unknown_code(call: Activation) -> bool:
            """Whether the block came out of a call that was not followed, or went to one."""
            if call.call is None or not isinstance(call.result, Pointer):
                return True
            targets = solution.get(attributes.points_to, call.call)
            return has_escaped(call.function) and (targets is None or UNKNOWN in targets)

        escapes = any(map(has_escaped, self.names)) or any(map(is_unknown_code, self.calls))
        return bool(self.names) and not escapes

    def __str__(self) -> str:
        return f"comes from {attributes.describe(self.names[0]) if self.names else 'outside'}"


@once_per_run
def _origins(run: Run) -> Callable[[MemoryObject], _Origin]:
    return cache(partial(_origin_of, is_over=run.outcome != "running"))


def _origin_of(target: MemoryObject, *, is_over: bool) -> _Origin:
    maker, owner = target.maker, target.owner
    if target.kind == "heap" and maker:
        calls = [maker]
        while (caller := calls[-1].parent) and _may_hand_up(caller, target, is_over=is_over):
            calls.append(caller)
        return _Origin(calls=tuple(calls))
    if owner and maker and maker.function.name.startswith("llvm.va_start"):
        return _Origin(VariadicArguments(owner.function))
    if owner and not owner.is_external:
        for argument, value in zip(owner.function.arguments, owner.arguments, strict=False):
            if argument.has("byval") and getattr(value, "object", None) is target:
                return _Origin(argument)
    # Last, as a copy for a call from outside has whatever instruction ran before it as its origin.
    if isinstance(target.origin, ir.GlobalValue | ir.Alloca):
        return _Origin(target.origin)
    return _Origin()


def _may_hand_up(call: Activation, target: MemoryObject, *, is_over: bool) -> bool:
    if call.ended is None and not is_over:
        return isinstance(call.function.return_type, ir.PointerType)
    return getattr(call.result, "object", None) is target
