"""What all kernels need, and each kernel's frame as a fact.

One kernel's addresses depend on what the others reach, and a frame says nothing of how it would
change if they reached more. So frames are ordered by the needs that they were laid out for. That
makes `lds_frame` monotone, and lets it share a solve with `lds`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import attrs

from amdgpu import targets
from amdgpu.lds.layout import Conflict, Frame, Layout, Need, lay_out, stated_size
from amdgpu.lds.reachability import kernels_beside_lds, lds, through_calls
from amdgpu.lds.variable_sets import VARIABLE_SETS, VariableSet
from amdgpu.lds.variables import inventory
from attributor import ir
from attributor.engine import BoundedInteger, Map, Product, Query, attribute

_EMPTY = Frame({}, (), 0)
# The best size is one that no kernel states, so that the map keeps every kernel, in order.
_SIZES = BoundedInteger(best=-1, worst=1 << 64)
_BY_KERNEL = Map[ir.Function, Any](Product(VARIABLE_SETS, VARIABLE_SETS, _SIZES))


@attrs.frozen
class Needs:
    """For each kernel, the fields of its `Need` as lattice values."""

    reach: Mapping[ir.Function, tuple[VariableSet, VariableSet, int]]

    @cached_property
    def by_kernel(self) -> dict[ir.Function, Need]:
        return {k: Need(a.members, b.members, size) for k, (a, b, size) in self.reach.items()}

    @cached_property
    def default_layout(self) -> Layout | Conflict:
        try:
            return lay_out(self.by_kernel)
        except Conflict as conflict:
            return conflict.with_traceback(None)


class _AllNeeds:
    best: Needs | None = Needs({})
    worst = None

    def meet(self, a: Needs | None, b: Needs | None) -> Needs | None:
        return b if a == self.best else a and b and Needs(_BY_KERNEL.meet(a.reach, b.reach) or {})

    def join(self, a: Needs | None, b: Needs | None) -> Needs | None:
        return Needs(_BY_KERNEL.join(a.reach, b.reach) or {}) if a and b else a or b

    def describe(self, value: Needs | None) -> str:
        if value is None:
            return "unknown"
        reached = ((k, VARIABLE_SETS.describe(each[0])) for k, each in value.reach.items())
        return "; ".join(f"{k.reference} reaches {text}" for k, text in reached) or "none"


@attribute(VARIABLE_SETS)
def lds_through_calls(q: Query, kernel: ir.Function) -> VariableSet:
    """The LDS variables that a kernel can reach through its calls."""
    return VariableSet(through_calls(q, kernel), inventory(q, kernel.module).variables)


@attribute(_AllNeeds())
def lds_needs(q: Query, module: ir.Module) -> Needs | None:
    """What every kernel reaches, and the part of that which it reaches through calls."""
    variables, reach = inventory(q, module).variables, {}
    for kernel in targets.kernels(module):
        called = VariableSet(q.get(lds_through_calls, kernel).bits, variables)
        everything = VARIABLE_SETS.meet(called, q.get(lds, kernel))  # which may be yet to see them
        reach[kernel] = everything, called, stated_size(kernel)
    return Needs(reach)


class _PlacedFrame(Frame):
    """A frame that knows whose it is, and for which needs it was laid out."""

    # It is a function, since an updatable solve searches each value for the IR that it names.
    origin: Callable[[], tuple[ir.Function, Needs]]


def _frame_of(kernel: ir.Function, needs: Needs | None) -> Frame | None:
    if needs is None or isinstance(layout := needs.default_layout, Conflict):
        return None
    frame = _PlacedFrame(*layout.frames.get(kernel, _EMPTY))
    frame.origin = lambda: (kernel, needs)
    return frame


class _Frames:
    """The empty frame is the best, and None is any. Two kernels' frames are not comparable."""

    best: Frame | None = _EMPTY
    worst = None

    def meet(self, a: Frame | None, b: Frame | None) -> Frame | None:
        if a == _EMPTY or b in (_EMPTY, a):
            return b if a == _EMPTY else a
        both = _origins(a, b)
        return both and _frame_of(both[0], lds_needs.lattice.meet(*both[1:]))

    def join(self, a: Frame | None, b: Frame | None) -> Frame | None:
        if a is None or b in (None, a):
            return b if a is None else a
        both = None if _EMPTY in (a, b) else _origins(a, b)
        return _frame_of(both[0], lds_needs.lattice.join(*both[1:])) if both else _EMPTY

    def describe(self, value: Frame | None) -> str:
        return "unknown" if value is None else str(value)


def _origins(a: Frame | None, b: Frame | None) -> tuple[ir.Function, Needs, Needs] | None:
    """For two frames of one kernel, that kernel and the needs behind each."""
    if not isinstance(a, _PlacedFrame) or not isinstance(b, _PlacedFrame):
        return None
    (kernel, ours), (other, theirs) = a.origin(), b.origin()
    return (kernel, ours, theirs) if kernel is other else None


@attribute(_Frames(), positions=kernels_beside_lds)
def lds_frame(q: Query, kernel: ir.Function) -> Frame | None:
    """The size of a kernel's LDS, and the bytes that lowering gives each variable by default."""
    if not targets.is_kernel(kernel) or kernel.is_declaration:
        q.give_up("it is not a kernel with a body", at=kernel)
    needs = q.require(lds_needs, kernel.module)
    if needs and isinstance(conflict := needs.default_layout, Conflict):
        q.give_up(str(conflict), at=conflict.at.symbol)
    frame = _frame_of(kernel, needs)
    if q.get(lds, kernel).bits:
        return q.blame(frame, "it holds what the kernel reaches", because=(lds, kernel))
    return q.blame(frame, "the kernel states that size", at=kernel)
