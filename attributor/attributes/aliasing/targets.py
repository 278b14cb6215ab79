"""The value of `points_to`: for each object that a pointer may point into, the offsets."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from enum import Enum
from math import lcm
from typing import NamedTuple

from attributor import ir
from attributor.attributes.aliasing.offsets import ANYWHERE, START, Offsets, added, either
from attributor.attributes.framework.positions import brief

MAX_OBJECTS = 64


class Special(Enum):
    UNKNOWN = "unknown"
    NEW = "new"

    __hash__ = object.__hash__  # an enum's own is a call into Python

    def __str__(self) -> str:
        return self.value


UNKNOWN = Special.UNKNOWN
"""The one object for all that unknown code can reach: its own memory, and what has escaped."""


class VariadicArguments(NamedTuple):
    """The object that holds what calls pass for the `...` of a function."""

    function: ir.Function

    def __str__(self) -> str:
        return f"the variadic arguments of {self.function.reference}"


Object = Hashable
"""A global, a function, a slot, a `byval` argument, a call that allocates, or one of the above."""
Targets = Mapping[Object, Offsets]

NOWHERE: Targets = {}
OUTSIDE: Targets = {UNKNOWN: ANYWHERE}
MERGED: Targets = {UNKNOWN: Offsets((0, 1), 1)}
"""What a set becomes that has too many objects. They are merged into the unknown one.

It means the same as `OUTSIDE`, but it absorbs whatever it meets, so that it never changes again.
"""


def name_of(found: Object) -> str:
    """An object as it is shown in a set."""
    if isinstance(found, ir.Instruction | ir.Argument):
        return f"{found.reference} of {found.function.reference}"
    return brief(found)


def describe_target(found: Object, where: Offsets) -> str:
    return name_of(found) + ("" if where == START or found is UNKNOWN else f" + {where}")


def union(a: Targets, b: Targets) -> Targets:
    if a is b or a is MERGED or not b:
        return a
    if b is MERGED or not a:
        return b
    if b.items() <= a.items():
        return a
    both = {**a, **b}
    if len(both) < len(a) + len(b):
        for shared in a.keys() & b.keys():
            if a[shared] != b[shared]:
                both[shared] = either(a[shared], b[shared])
    return both


def moved(targets: Targets, by: Offsets) -> Targets:
    """The targets of a pointer to which one of some offsets is added."""
    if by == START or targets is MERGED:
        return targets
    sums = {where: added(where, by) for where in set(targets.values())}
    return {found: sums[where] for found, where in targets.items()}


class TargetSets:
    """The lattice. None, the worst, is what a solve that was cut short leaves."""

    best: Targets | None = NOWHERE
    worst: Targets | None = None

    def meet(self, a: Targets | None, b: Targets | None) -> Targets | None:
        if a is None or b is None:
            return None
        both = union(a, b)
        # Functions are cheap to keep, since nothing is loaded from them.
        if len(both) > MAX_OBJECTS and sum(type(o) is not ir.Function for o in both) > MAX_OBJECTS:
            return MERGED
        return both

    def join(self, a: Targets | None, b: Targets | None) -> Targets | None:
        if a is None or b is None:
            return b if a is None else a
        if a is MERGED or b is MERGED:
            return b if a is MERGED else a
        common = {found: _common(where, b[found]) for found, where in a.items() if found in b}
        return {found: where for found, where in common.items() if where.starts}

    def describe(self, value: Targets | None) -> str:
        if value is None:
            return "anything"
        shown = (describe_target(found, where) for found, where in value.items())
        return "{" + ", ".join(sorted(shown)) + "}"

    def describe_member(self, member: Object) -> str:
        return name_of(member)


def _common(a: Offsets, b: Offsets) -> Offsets:
    if a.stride and b.stride:
        period = lcm(a.stride, b.stride)
        return Offsets(tuple(filter(b.includes, range(a.starts[0], period, a.stride))), period)
    exact, other = (b, a) if a.stride else (a, b)
    return Offsets(tuple(filter(other.includes, exact.starts)))


TARGETS = TargetSets()
