"""Laying out the frame of each kernel, by one of four strategies.

A function has one body for all kernels. So a variable that it names has either one address in every
kernel that reaches it through calls, or an entry in a table. A kernel's own uses can follow its
frame freely.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import islice, takewhile
from operator import attrgetter
from typing import NamedTuple

from amdgpu.lds.packing import Addresses, end_of, overlap, pack
from amdgpu.lds.variables import Variable
from attributor import ir

SIZE_ATTRIBUTE = '"amdgpu-lds-size"'
DEFAULT_STRATEGY = "hybrid"
_MOST_CANDIDATES = 3
_MOST_FAILURES = 100  # a frame that was repacked in vain so often is taken to be full
_GRANULE = 256  # every processor hands LDS out in multiples of so many bytes


class Need(NamedTuple):
    """What a kernel reaches, the part that it reaches through calls, and the size it states."""

    variables: Sequence[Variable]
    through_calls: Sequence[Variable]
    stated_size: int


class Frame(NamedTuple):
    """A kernel's LDS: the address of each static variable, and the dynamic ones after them.

    `static_size` is where the static variables end. `size` is what the launch must reserve, and
    the address of the dynamic variables.
    """

    addresses: Mapping[Variable, int]
    dynamic: tuple[Variable, ...]
    static_size: int

    @property
    def dynamic_align(self) -> int:
        return max((variable.align for variable in self.dynamic), default=1)

    @property
    def size(self) -> int:
        return self.static_size + -self.static_size % self.dynamic_align

    def __str__(self) -> str:
        placed = sorted(self.addresses.items(), key=lambda pair: pair[1])
        parts = [f"{address}..{address + each.size} {each}" for each, address in placed]
        if self.dynamic:
            parts.append(f"{self.size}.. " + " = ".join(map(str, self.dynamic)))
        size = f"{self.size} byte" + "s" * (self.size != 1)
        return f"{size}: {', '.join(parts)}" if parts else size


class Layout(NamedTuple):
    """The frames, and the variables that functions find at one address in all of them."""

    frames: Mapping[ir.Function, Frame]
    fixed: Mapping[Variable, int]


class Conflict(Exception):
    """No layout exists. `at` is the variable to point at."""

    def __init__(self, cause: str, at: Variable) -> None:
        super().__init__(cause)
        self.at = at


_Statics = Mapping[ir.Function, list[Variable]]
_Sharers = Mapping[Variable, list[ir.Function]]  # the kernels that reach a variable through calls
_Placement = tuple[dict[ir.Function, Addresses], Addresses]


def lay_out(needs: Mapping[ir.Function, Need], strategy: str = DEFAULT_STRATEGY) -> Layout:
    """Frames that hold what each kernel needs. Those of a lowered module are only read."""
    statics = {k: [each for each in need.variables if each.size] for k, need in needs.items()}
    sharers: dict[Variable, list[ir.Function]] = {}
    for kernel, need in needs.items():
        for variable in (each for each in need.through_calls if each.size):
            sharers.setdefault(variable, []).append(kernel)
    is_lowered = _is_lowered(statics)
    placed, fixed = (_as_lowered if is_lowered else STRATEGIES[strategy])(statics, sharers)
    frames = {}
    for kernel, need in needs.items():
        least = need.stated_size if is_lowered or not statics[kernel] else 0
        dynamic = tuple(each for each in need.variables if each.is_dynamic)
        frames[kernel] = Frame(placed[kernel], dynamic, max(least, end_of(placed[kernel])))
    return Layout(frames, fixed)


def stated_size(kernel: ir.Function) -> int:
    """The bytes that an earlier lowering gave a kernel, or 0."""
    text = str(kernel.attributes.get(SIZE_ATTRIBUTE)).partition(",")[0]
    return int(text) if text.isascii() and text.isdigit() and len(text) < 20 else 0


def _is_lowered(statics: _Statics) -> bool:
    reached = [(kernel, variable) for kernel, own in statics.items() for variable in own]
    examples = {each.address is not None: (kernel, each) for kernel, each in reversed(reached)}
    if len(examples) == 2:
        (first, lowered), (second, unlowered) = examples[True], examples[False]
        raise Conflict(
            f"the module mixes lowered and unlowered LDS: {first.reference} reaches {lowered},"
            f" which has an address, and {second.reference} reaches {unlowered}, which has none;"
            " lower once, after the last link",
            unlowered,
        )
    return True in examples


def _as_lowered(statics: _Statics, sharers: _Sharers) -> _Placement:
    placed = {k: {each: each.address or 0 for each in own} for k, own in statics.items()}
    return placed, {each: each.address or 0 for each in sharers}


def _module(statics: _Statics, sharers: _Sharers) -> _Placement:
    block = pack(list(sharers), {})
    users = {kernel for kernels in sharers.values() for kernel in kernels}
    return {k: pack(own, block if k in users else {}) for k, own in statics.items()}, block


def _table(statics: _Statics, sharers: _Sharers) -> _Placement:
    return {kernel: pack(variables, {}) for kernel, variables in statics.items()}, {}


def _kernel(statics: _Statics, sharers: _Sharers) -> _Placement:
    for variable, kernels in sharers.items():
        if len(kernels) > 1:
            raise Conflict(
                f"the strategy 'kernel' cannot place {variable}, which both"
                f" {kernels[0].reference} and {kernels[1].reference} reach through calls",
                variable,
            )
    placed, _ = _table(statics, sharers)
    return placed, {variable: placed[kernel][variable] for variable, (kernel,) in sharers.items()}


def _hybrid(statics: _Statics, sharers: _Sharers) -> _Placement:
    """Start from the tightest frames, and fix each address that can be fixed without growth.

    The variables that the same kernels share are fixed together, so that a frame is repacked once
    for all of them. Where that fails, each half of them is tried. Only the most shared ones may
    cost some padding.
    """

    def most_shared_first(variable: Variable) -> tuple[int, int]:
        return -len(sharers.get(variable, ())), -variable.align

    drafts = {k: _Draft(sorted(own, key=most_shared_first)) for k, own in statics.items()}
    groups: dict[tuple[ir.Function, ...], list[Variable]] = {}
    for variable in sorted(sharers, key=most_shared_first):
        groups.setdefault(tuple(sharers[variable]), []).append(variable)
    fixed: Addresses = {}
    for kernels, group in groups.items():
        involved, batches = sorted((drafts[k] for k in kernels), key=attrgetter("size")), [group]
        while batches:
            agreed = _agree(batch := batches.pop(), involved)
            if not agreed and not fixed and batch is group:
                agreed = _put_first(group, involved)
            if agreed:
                fixed |= agreed
            elif half := len(batch) // 2:
                batches += batch[half:], batch[:half]
    return {kernel: draft.addresses for kernel, draft in drafts.items()}, fixed


class _Draft:
    """A frame in which the variables that are not `fixed` can still move."""

    def __init__(self, variables: list[Variable]) -> None:
        self.variables = variables
        self.fixed: Addresses = {}
        self.addresses = pack(variables, {})
        self.size = end_of(self.addresses)
        self.failures = 0

    def with_(self, wanted: Addresses) -> Addresses:
        """A frame, no larger than this one, with some variables where wanted; or else nothing."""
        if wanted.items() <= self.addresses.items():
            return self.addresses
        fixed = self.fixed | wanted
        if end_of(wanted) > self.size or self.failures == _MOST_FAILURES or overlap(fixed):
            return {}
        moved = pack(self.variables, fixed, self.size)
        self.failures += end_of(moved) > self.size
        return moved if end_of(moved) <= self.size else {}


def _agree(batch: list[Variable], drafts: list[_Draft]) -> Addresses | None:
    """Fix variables at the same addresses in all the drafts, smallest first, if possible."""
    candidates = dict.fromkeys(tuple(draft.addresses[each] for each in batch) for draft in drafts)
    if len(candidates) > 1:
        beside = pack(batch, {v: at for draft in drafts for v, at in draft.fixed.items()})
        candidates = {tuple(beside[each] for each in batch): None} | candidates
    for addresses in islice(candidates, _MOST_CANDIDATES):
        wanted = dict(zip(batch, addresses, strict=True))
        frames = list(takewhile(bool, (draft.with_(wanted) for draft in drafts)))
        if len(frames) == len(drafts):
            for draft, frame in zip(drafts, frames, strict=True):
                draft.addresses = frame
                draft.fixed |= wanted
            return wanted
    return None


def _put_first(group: list[Variable], drafts: list[_Draft]) -> Addresses | None:
    """Start all the drafts with some variables, unless the padding costs one another granule."""
    block = pack(group, {})
    frames = {draft: pack(draft.variables, block) for draft in drafts}
    if any(end_of(frame) > draft.size + -draft.size % _GRANULE for draft, frame in frames.items()):
        return None
    for draft, frame in frames.items():
        draft.addresses, draft.fixed, draft.size = frame, dict(block), end_of(frame)
    return block


STRATEGIES: dict[str, Callable[[_Statics, _Sharers], _Placement]] = {
    "hybrid": _hybrid,
    "table": _table,
    "module": _module,
    "kernel": _kernel,
}
