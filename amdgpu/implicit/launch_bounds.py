"""What is known of the launches under which a function runs. It flows from kernels to callees."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from amdgpu.implicit.inputs import device_functions
from amdgpu.targets import is_entry_point, stated_numbers, target_of
from attributor import ir
from attributor.attributes import use_list
from attributor.engine import FLAG, Attribute, CappedSet, Interval, Query, attribute

V = TypeVar("V")
Numbers = tuple[int, ...]

UNIFORM = '"uniform-work-group-size"'
FLAT_SIZE = '"amdgpu-flat-work-group-size"'
WAVES = '"amdgpu-waves-per-eu"'
WORK_GROUPS = '"amdgpu-max-num-workgroups"'
CLUSTER = '"amdgpu-cluster-dims"'

_LARGEST_GROUP = 1024
_UNLIMITED = 2**32 - 1


def spelled(numbers: Iterable[int]) -> str:
    return ",".join(map(str, numbers))


class _Maxima:
    """Upper bounds, each merged on its own."""

    def __init__(self, count: int) -> None:
        self.best: Numbers = (0,) * count
        self.worst: Numbers = (_UNLIMITED,) * count

    def meet(self, a: Numbers, b: Numbers) -> Numbers:
        return tuple(map(max, a, b))

    def join(self, a: Numbers, b: Numbers) -> Numbers:
        return tuple(map(min, a, b))

    def describe(self, value: Numbers) -> str:
        return {self.best: "never called", self.worst: "any"}.get(value) or spelled(value)


class _Sizes(Interval):
    def describe(self, value: tuple[int, int] | None) -> str:
        return "never called" if value is None else super().describe(value)


class _OneShape(CappedSet[Numbers]):
    def describe(self, value: frozenset[Numbers] | None) -> str:
        return "any" if value is None else "".join(map(spelled, value)) or "never called"


def _callers(q: Query, function: ir.Function) -> Iterator[ir.Function]:
    if is_entry_point(function):
        q.give_up("it is launched, and its attributes promise nothing", at=function)
    if not function.is_local:
        q.give_up("it may be called from outside the module", at=function)
    q.exclude_virtual_uses(function)
    for use in use_list(q, function):
        q.at = call = use.user
        # Even a known callback may run in another launch.
        if not isinstance(call, ir.Call) or not call.is_callee(use):
            q.give_up("its address is taken")
        yield call.function


def _inherited(q: Query, fact: Attribute[ir.Function, V], function: ir.Function) -> V:
    value = fact.lattice.best
    for caller in _callers(q, function):
        found = q.require(fact, caller)
        q.blame(found, f"{caller.reference} calls it", because=(fact, caller))
        value = fact.lattice.meet(value, found)
    return value


@attribute(FLAG, positions=device_functions)
def uniform_work_group_size(q: Query, function: ir.Function) -> bool:
    """The grid is a whole number of work-groups in every launch that runs the function."""
    if is_entry_point(function) and function.attributes.get(UNIFORM) == "true":
        return True
    return _inherited(q, uniform_work_group_size, function)


@attribute(_Sizes(1, _LARGEST_GROUP), positions=device_functions)
def flat_work_group_size(q: Query, function: ir.Function) -> tuple[int, int] | None:
    """The least and the most work-items in a work-group that runs the function."""
    low, high = stated_numbers(function, FLAT_SIZE, 2) or (1, _LARGEST_GROUP)
    if not 1 <= low <= high <= _LARGEST_GROUP:
        q.give_up(f"llc ignores its {FLAT_SIZE}, which is out of range", at=function)
    if (low, high) != (1, _LARGEST_GROUP):
        return q.blame((low, high), "its attributes say so", at=function)
    return _inherited(q, flat_work_group_size, function)


def _requested_waves(function: ir.Function) -> Numbers | None:
    """A function's own request, cut to what its target has; None if that asks for nothing."""
    numbers = stated_numbers(function, WAVES, 1, 2)
    if numbers is None:
        return None
    most = target_of(function).max_waves_per_eu
    low, high = max(numbers[0], 1), min((*numbers, most)[1], most)
    return (low, high) if low <= high and (low, high) != (1, most) else None


@attribute(_Maxima(2), positions=device_functions)
def waves_per_eu(q: Query, function: ir.Function) -> Numbers:
    """The occupancy to compile for: the largest minimum and maximum that a caller asks for."""
    if own := _requested_waves(function):
        return q.blame(own, "its attributes say so", at=function)
    return _inherited(q, waves_per_eu, function)


def _stated_work_groups(q: Query, function: ir.Function) -> Numbers:
    numbers = stated_numbers(function, WORK_GROUPS, 3) or (0, 0, 0)
    return tuple(number or _UNLIMITED for number in numbers)


@attribute(_Maxima(3), known=_stated_work_groups, positions=device_functions)
def max_work_groups(q: Query, function: ir.Function) -> Numbers:
    """The most work-groups, along each axis, of a launch that runs the function."""
    return _inherited(q, max_work_groups, function)


@attribute(_OneShape(1), positions=device_functions)
def cluster_dimensions(q: Query, function: ir.Function) -> frozenset[Numbers] | None:
    """The shape of a cluster of work-groups, if it is the same in every launch."""
    if not target_of(function).has_clusters:
        q.give_up("its target has no clusters", at=function)
    if own := stated_numbers(function, CLUSTER, 3):
        return q.blame(frozenset([own]), "its attributes say so", at=function)
    return _inherited(q, cluster_dimensions, function)


def to_write(q: Query, function: ir.Function) -> Iterator[tuple[str, Any]]:
    """The attributes that state what is known of a function's launches."""

    def bound(fact: Attribute[ir.Function, Any]) -> Any:
        value = q.get(fact, function)
        return () if value in (fact.lattice.best, fact.lattice.worst) else value

    yield UNIFORM, "true" if q.get(uniform_work_group_size, function) else "false"
    found = {FLAT_SIZE: bound(flat_work_group_size), WORK_GROUPS: bound(max_work_groups)}
    found[CLUSTER] = next(iter(bound(cluster_dimensions)), ())
    # A request of its own stays as it is, unless its minimum is 0.
    if not _requested_waves(function) or 0 in (stated_numbers(function, WAVES, 1, 2) or ())[:1]:
        found[WAVES] = bound(waves_per_eu)
    yield from ((name, spelled(numbers)) for name, numbers in found.items() if numbers)
