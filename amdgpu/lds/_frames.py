"""Each kernel's frame as a fact, for `analyze`."""

from __future__ import annotations

from amdgpu import targets
from amdgpu.lds._layout import DEFAULT_STRATEGY, Conflict, Frame, Layout, Need, lay_out
from amdgpu.lds._reach import kernels_beside_lds, through_calls
from amdgpu.lds._variables import inventory, numbers_in, summary
from attributor.engine import Input, Query, Solution, attribute, solve
from attributor.ir import Function, Module


class _Frames:
    """The empty frame is the best, and None is any frame. No other is better than another."""

    best: Frame | None = Frame({}, (), 0)
    worst = None

    def meet(self, a: Frame | None, b: Frame | None) -> Frame | None:
        return b if a == self.best else a if b in (self.best, a) else None

    def join(self, a: Frame | None, b: Frame | None) -> Frame | None:
        return b if a is None else a if b in (None, a) else self.best

    def describe(self, value: Frame | None) -> str:
        return "unknown" if value is None else str(value)


def needs_of(solution: Solution) -> dict[Function, Need]:
    """What each kernel needs."""

    def needs(q: Query) -> dict[Function, Need]:
        variables = inventory(q, q.program.module).variables
        found = {}
        for kernel in targets.kernels(q.program.module):
            bits = through_calls(q, kernel)
            called = numbers_in(bits if bits >= 0 else (1 << len(variables)) - 1)
            numbers = sorted({*called, *summary(q, kernel).named})
            found[kernel] = Need([variables[n] for n in numbers], [variables[n] for n in called])
        return found

    return solution.ask(needs)


@Input
def _default_layout(q: Query, module: Module) -> Layout:
    """A layout is not monotone in what kernels reach, so that comes from a solve of its own."""
    try:
        return lay_out(needs_of(solve(q.program, [], explain=False)), DEFAULT_STRATEGY)
    except Conflict as conflict:
        q.give_up(str(conflict), at=conflict.at.symbol)


@attribute(_Frames(), positions=kernels_beside_lds)
def lds_frame(q: Query, kernel: Function) -> Frame | None:
    """The size of a kernel's LDS, and the bytes that lowering gives each variable by default."""
    frame = _default_layout(q, kernel.module).frames.get(kernel)
    if frame is None:
        q.give_up("it is not a kernel with a body", at=kernel)
    return q.blame(frame, f"it has {frame}", at=kernel)
