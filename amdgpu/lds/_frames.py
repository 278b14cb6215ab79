"""What all kernels need, and each kernel's frame as a fact.

One kernel's addresses depend on what the others reach, and a frame says nothing of how it would
change if they reached more. So frames are ordered by the needs that they were laid out for. That
makes `lds_frame` monotone, and lets it share a solve with `lds`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import NamedTuple

from amdgpu import targets
from amdgpu.lds._layout import (
    DEFAULT_STRATEGY,
    Conflict,
    Frame,
    Layout,
    Need,
    lay_out,
    stated_size,
)
from amdgpu.lds._reach import kernels_beside_lds, lds, through_calls
from amdgpu.lds._sets import VARIABLE_SETS, VariableSet
from amdgpu.lds._variables import inventory
from attributor.engine import Query, attribute
from attributor.ir import Function, Module


class _Reach(NamedTuple):
    """A `Need` as a lattice value."""

    variables: VariableSet
    through_calls: VariableSet
    stated_size: int


class Needs:
    """What each kernel of a module needs. Fewer kernels and fewer variables are better."""

    def __init__(self, reach: Mapping[Function, _Reach]) -> None:
        self.reach = reach

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Needs) and self.reach == other.reach)

    def __hash__(self) -> int:
        return len(self.reach)

    @cached_property
    def by_kernel(self) -> dict[Function, Need]:
        return {
            kernel: Need(each.variables.members, each.through_calls.members, each.stated_size)
            for kernel, each in self.reach.items()
        }

    @cached_property
    def default_layout(self) -> Layout | Conflict:
        try:
            return lay_out(self.by_kernel, DEFAULT_STRATEGY)
        except Conflict as conflict:
            return conflict.with_traceback(None)


class _AllNeeds:
    best: Needs | None = Needs({})
    worst = None

    def meet(self, a: Needs | None, b: Needs | None) -> Needs | None:
        if a is None or b is None:
            return None
        if not a.reach:
            return b
        return Needs({**a.reach, **b.reach, **_of_both(a, b, VARIABLE_SETS.meet, max)})

    def join(self, a: Needs | None, b: Needs | None) -> Needs | None:
        if a is None or b is None:
            return a or b
        return Needs(_of_both(a, b, VARIABLE_SETS.join, min))

    def describe(self, value: Needs | None) -> str:
        return "unknown" if value is None else f"those of {len(value.reach)} kernels"


def _of_both(
    a: Needs,
    b: Needs,
    sets: Callable[[VariableSet, VariableSet], VariableSet],
    sizes: Callable[[int, int], int],
) -> dict[Function, _Reach]:
    """Combine the entries of the kernels that both have."""
    return {
        kernel: _Reach(
            sets(ours.variables, theirs.variables),
            sets(ours.through_calls, theirs.through_calls),
            sizes(ours.stated_size, theirs.stated_size),
        )
        for kernel, ours in a.reach.items()
        if (theirs := b.reach.get(kernel))
    }


_NEEDS = _AllNeeds()


@attribute(VARIABLE_SETS)
def lds_through_calls(q: Query, kernel: Function) -> VariableSet:
    """The LDS variables that a kernel can reach through its calls."""
    return VariableSet(through_calls(q, kernel), inventory(q, kernel.module))


@attribute(_NEEDS)
def lds_needs(q: Query, module: Module) -> Needs | None:
    """What every kernel reaches, and the part of that which it reaches through calls."""
    found, reach = inventory(q, module), {}
    for kernel in targets.kernels(module):
        called = q.get(lds_through_calls, kernel).bits
        everything = q.get(lds, kernel).bits | called  # `lds` may be yet to see those calls
        reach[kernel] = _Reach(
            VariableSet(everything, found), VariableSet(called, found), stated_size(kernel)
        )
    return Needs(reach)


class _PlacedFrame(Frame):
    """A frame that knows whose it is, and for which needs it was laid out."""

    # A function, since an updatable solve searches each value for the IR that it names.
    origin: Callable[[], tuple[Function, Needs]]


def _frame_of(kernel: Function, needs: Needs | None) -> Frame | None:
    if needs is None or isinstance(layout := needs.default_layout, Conflict):
        return None
    if kernel not in layout.frames:
        return _Frames.best
    frame = _PlacedFrame(*layout.frames[kernel])
    frame.origin = lambda: (kernel, needs)
    return frame


class _Frames:
    """The empty frame is the best, and None is any. Two kernels' frames are not comparable."""

    best: Frame | None = Frame({}, (), 0)
    worst = None

    def meet(self, a: Frame | None, b: Frame | None) -> Frame | None:
        if a == self.best or b in (self.best, a):
            return b if a == self.best else a
        return _combined(a, b, _NEEDS.meet, self.worst)

    def join(self, a: Frame | None, b: Frame | None) -> Frame | None:
        if a is None or b in (None, a):
            return b if a is None else a
        return self.best if self.best in (a, b) else _combined(a, b, _NEEDS.join, self.best)

    def describe(self, value: Frame | None) -> str:
        return "unknown" if value is None else str(value)


def _combined(
    a: Frame | None,
    b: Frame | None,
    operation: Callable[[Needs, Needs], Needs | None],
    if_unrelated: Frame | None,
) -> Frame | None:
    if isinstance(a, _PlacedFrame) and isinstance(b, _PlacedFrame):
        (kernel, ours), (other, theirs) = a.origin(), b.origin()
        if kernel is other:
            return _frame_of(kernel, operation(ours, theirs))
    return if_unrelated


@attribute(_Frames(), positions=kernels_beside_lds)
def lds_frame(q: Query, kernel: Function) -> Frame | None:
    """The size of a kernel's LDS, and the bytes that lowering gives each variable by default."""
    if not targets.is_kernel(kernel) or kernel.is_declaration:
        q.give_up("it is not a kernel with a body", at=kernel)
    needs = q.require(lds_needs, kernel.module)
    if needs and isinstance(conflict := needs.default_layout, Conflict):
        q.give_up(str(conflict), at=conflict.at.symbol)
    frame = _frame_of(kernel, needs)
    return q.blame(frame, f"it has {frame}", at=kernel)
