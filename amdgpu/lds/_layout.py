"""Laying out the frame of each kernel, by one of four strategies.

A function has one body for all kernels. So a variable that it names has either one address in every
kernel that reaches it through calls, or an entry in a table. A kernel's own uses can follow its
frame freely.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from amdgpu.lds._packing import Addresses, FreeSpace, end_of, pack, round_up
from amdgpu.lds._variables import Variable
from attributor.ir import Function

SIZE_ATTRIBUTE = '"amdgpu-lds-size"'
_MOST_CANDIDATES = 3
# Moving one variable repacks its whole frame, so a frame gets this many divided by its variables.
_EFFORT = 20_000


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
        return round_up(self.static_size, self.dynamic_align)

    def __str__(self) -> str:
        placed = sorted(self.addresses.items(), key=lambda pair: pair[1])
        parts = [f"{address}..{address + each.size} {each}" for each, address in placed]
        if self.dynamic:
            parts.append(f"{self.size}.. " + " = ".join(map(str, self.dynamic)))
        size = f"{self.size} byte" + "s" * (self.size != 1)
        return f"{size}: {', '.join(parts)}" if parts else size


class Layout(NamedTuple):
    """The frames, and the variables that functions find at one address in all of them."""

    frames: Mapping[Function, Frame]
    fixed: Mapping[Variable, int]


class Conflict(Exception):
    """No layout exists. `at` is the variable to point at."""

    def __init__(self, cause: str, at: Variable) -> None:
        super().__init__(cause)
        self.at = at


_Statics = Mapping[Function, list[Variable]]
_Sharers = Mapping[Variable, list[Function]]  # the kernels that reach a variable through calls
_Placement = tuple[dict[Function, Addresses], Addresses]


def lay_out(needs: Mapping[Function, Need], strategy: str) -> Layout:
    """Frames that hold what each kernel needs. Those of a lowered module are only read."""
    statics = {
        kernel: [each for each in need.variables if each.size] for kernel, need in needs.items()
    }
    sharers: dict[Variable, list[Function]] = {}
    for kernel, need in needs.items():
        for variable in need.through_calls:
            if variable.size:
                sharers.setdefault(variable, []).append(kernel)
    is_lowered = _is_lowered(statics)
    placed, fixed = (_as_lowered if is_lowered else STRATEGIES[strategy])(statics, sharers)
    frames = {}
    for kernel, need in needs.items():
        size = end_of(placed[kernel])
        if is_lowered or not statics[kernel]:
            size = max(size, need.stated_size)
        has_dynamic = len(statics[kernel]) < len(need.variables)
        dynamic = tuple(each for each in need.variables if each.is_dynamic) if has_dynamic else ()
        frames[kernel] = Frame(placed[kernel], dynamic, size)
    return Layout(frames, fixed)


def stated_size(kernel: Function) -> int:
    """The bytes that an earlier lowering gave a kernel, or 0."""
    text = str(kernel.attributes.get(SIZE_ATTRIBUTE)).partition(",")[0]
    return int(text) if text.isascii() and text.isdigit() and len(text) < 20 else 0


def _is_lowered(statics: _Statics) -> bool:
    examples: dict[bool, tuple[Function, Variable]] = {}
    for kernel, variables in statics.items():
        for variable in variables:
            if (has_address := variable.address is not None) not in examples:
                examples[has_address] = kernel, variable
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
    placed = {
        kernel: {each: each.address or 0 for each in variables}
        for kernel, variables in statics.items()
    }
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
    """Start from the tightest frames, and fix each address that can be fixed without growth."""

    ranks = {each: (0, -each.align) for own in statics.values() for each in own}
    ranks |= {each: (-len(kernels), -each.align) for each, kernels in sharers.items()}
    most_shared_first = ranks.__getitem__
    drafts = {k: _Draft(sorted(own, key=most_shared_first)) for k, own in statics.items()}
    fixed: Addresses = {}
    for variable in sorted(sharers, key=most_shared_first):
        involved = sorted((drafts[k] for k in sharers[variable]), key=attrgetter("size"))
        address = _agree(variable, involved)
        if address is not None:
            fixed[variable] = address
    return {kernel: draft.addresses for kernel, draft in drafts.items()}, fixed


class _Draft:
    """A frame in which the variables that are not `fixed` can still move."""

    def __init__(self, variables: list[Variable]) -> None:
        self.variables = variables
        self.fixed: Addresses = {}
        self.addresses = pack(variables, {})
        self.size = end_of(self.addresses)
        self.moves_left = _EFFORT // max(len(variables), 1)

    def with_(self, variable: Variable, address: int) -> Addresses | None:
        """A frame, no larger than this one, that has the variable at the address."""
        if self.addresses[variable] == address:
            return self.addresses
        if address + variable.size > self.size:
            return None
        if not FreeSpace(self.fixed.items()).has_room(address, variable.size):
            return None
        moved = pack(self.variables, self.fixed | {variable: address}, self.size)
        return moved if end_of(moved) <= self.size else None


def _agree(variable: Variable, drafts: list[_Draft]) -> int | None:
    """Fix a variable at one address in all the drafts, which come smallest first, if possible."""
    candidates = list(dict.fromkeys([draft.addresses[variable] for draft in drafts]))
    if len(candidates) > 1:
        if not all(draft.moves_left for draft in drafts):
            return None
        for draft in drafts:
            draft.moves_left -= 1
        space = FreeSpace({pair for draft in drafts for pair in draft.fixed.items()})
        (lowest,), _ = space.fit([variable])
        if lowest + variable.size > drafts[0].size:
            return None
        candidates = list(dict.fromkeys([lowest, *candidates]))
    for address in candidates[:_MOST_CANDIDATES]:
        frames = []
        for draft in drafts:
            if (frame := draft.with_(variable, address)) is None:
                break
            frames.append(frame)
        else:
            for draft, frame in zip(drafts, frames, strict=True):
                draft.addresses, draft.fixed[variable] = frame, address
            return address
    return None


STRATEGIES: dict[str, Callable[[_Statics, _Sharers], _Placement]] = {
    "hybrid": _hybrid,
    "table": _table,
    "module": _module,
    "kernel": _kernel,
}
DEFAULT_STRATEGY = "hybrid"
