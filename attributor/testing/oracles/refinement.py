"""Whether one run does only what another allows: the same, but for poison and undef."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile, zip_longest
from typing import NamedTuple

from attributor import ir
from attributor.interpreter import (
    POISON,
    UNDEF,
    Activation,
    Allocation,
    Chosen,
    Fragment,
    MemoryObject,
    Pointer,
    Run,
    UndefBits,
    show,
)
from attributor.interpreter.values import Byte, Value, identical


class Difference(NamedTuple):
    kind: str
    before: str
    after: str


def is_conclusive(run: Run) -> bool:
    """Whether a run is free of undefined behaviour, and would stay so if it were let go on."""
    return run.outcome in ("returned", "unwound", "exited") or run.diverges


def difference(before: Run, after: Run) -> Difference | None:
    """What `after` does that `before` rules out. `before` is conclusive and deterministic."""
    if after.fault is not None:
        return Difference(f"new undefined behaviour ({after.fault.rule})", str(before), str(after))
    if not is_conclusive(after):
        return None
    if before.outcome != after.outcome:
        kind = f"{_ending(before)} becomes {_ending(after)}"
        return Difference(kind, str(before), str(after))
    if grown := _grown_recursion(before, after):
        return Difference("a recursion takes more stack", *grown)
    return next(_Comparison().differences(before, after), None)


def _ending(run: Run) -> str:
    return "never ending" if run.diverges else run.outcome


def _kind(what: str, after: Value) -> str:
    return f"{what} becomes poison" if after is POISON else f"{what} changes"


class _Comparison:
    """Compares two runs. What they allocate has no common name, so it is paired as it appears."""

    def __init__(self) -> None:
        self._partners: dict[MemoryObject, MemoryObject] = {}

    def differences(self, before: Run, after: Run) -> Iterator[Difference]:
        if before.outcome != "unwound" and not self.refines(before.value, after.value):
            yield Difference(_kind("the result", after.value), str(before), str(after))
        if not before.diverges:
            yield from self._memory(before, after)
        yield from self._output(before, after)

    def _output(self, before: Run, after: Run) -> Iterator[Difference]:
        if before.stdout != after.stdout and not before.diverges:
            yield Difference(
                "the output changes", *(f"prints {r.stdout!r}" for r in (before, after))
            )
        # Text is compared as a whole, since `printf` may become `puts`.
        old, new = ([e for e in run.output if e.kind != "stdout"] for run in (before, after))
        for was, now in zip(old, new, strict=False) if before.diverges else zip_longest(old, new):
            if not (was and now and was.kind == now.kind and self.refines(was.values, now.values)):
                shown = (str(event or "outputs nothing more") for event in (was, now))
                yield Difference("the output changes", *shown)

    def _memory(self, before: Run, after: Run) -> Iterator[Difference]:
        for index, pair in enumerate(zip(before.buffers, after.buffers, strict=True)):
            if all(pair):
                yield from self._contents(f"buffer{index}", *pair)
            elif any(pair):  # `Run.buffers` has nothing for one that was freed
                states = (f"buffer{index} is {'live' if each else 'freed'}" for each in pair)
                yield Difference("memory is freed" if pair[0] else "a free is lost", *states)
        for name, cells in before.globals.items():
            if name in after.globals:
                yield from self._contents(name, cells, after.globals[name])
        compared: set[MemoryObject] = set()
        while pending := [each for each in self._partners if each not in compared]:
            compared.update(pending)
            for old in pending:
                new = self._partners[old]
                if old.is_live and not new.is_live:
                    yield Difference("memory is freed", f"{old} is live", f"{new} is not")
                elif old.is_live and new.size < old.size:
                    sizes = (f"{each} has {each.size} bytes" for each in (old, new))
                    yield Difference("an object shrinks", *sizes)
                elif old.is_live:
                    yield from self._contents(old.name, old.cells, new.cells[: len(old.cells)])

    def _contents(
        self, name: str, old: Sequence[Byte], new: Sequence[Byte]
    ) -> Iterator[Difference]:
        for offset, (was, now) in enumerate(zip(old, new, strict=True)):
            if not self.refines(was, now):
                shown = (f"leaves {_byte(each)} in byte {offset} of {name}" for each in (was, now))
                yield Difference(_kind("memory", now), *shown)

    def refines(self, old: Value, new: Value) -> bool:
        if old is POISON:
            return True
        if isinstance(old, Fragment) or isinstance(new, Fragment):
            return self._fragment_refines(old, new)
        if isinstance(old, tuple) or isinstance(new, tuple):
            size = len(old if isinstance(old, tuple) else new)
            olds, news = (v if isinstance(v, tuple) else (v,) * size for v in (old, new))
            return len(olds) == len(news) and all(map(self.refines, olds, news))
        if old is UNDEF or isinstance(old, Chosen):
            return new is not POISON
        if isinstance(old, UndefBits):
            if isinstance(new, UndefBits) and new.samples:
                # With samples of its own, `old` may have values that its mask does not show.
                return bool(old.samples) or all(self.refines(old, each) for each in new.samples)
            if isinstance(new, UndefBits):
                return not (new.mask | new.value ^ old.value) & ~old.mask
            return isinstance(new, int) and not (new ^ old.value) & ~old.mask
        if isinstance(old, Pointer):
            return isinstance(new, Pointer) and self._pointer_refines(old, new)
        if isinstance(old, float) and math.isnan(old):
            return isinstance(new, float) and math.isnan(new)
        return identical(old, new)

    def _fragment_refines(self, old: Byte, new: Byte) -> bool:
        if isinstance(old, Fragment) and isinstance(new, Fragment):
            if isinstance(old.value, Pointer) and isinstance(new.value, Pointer):
                return old.position == new.position and self.refines(old.value, new.value)
        elif isinstance(old, Fragment) and isinstance(old.value, Pointer):
            if old.value.object and not old.value.object.is_freed:
                return False  # no fixed or undef byte can stand for a part of a live pointer
        return self.refines(_as_number(old), _as_number(new))

    def _pointer_refines(self, old: Pointer, new: Pointer) -> bool:
        was, now = old.object, new.object
        if was is None:
            return old.address == new.address
        if was.is_freed:  # only its address is left, and that could have been any
            return True
        if now is None or old.offset != new.offset:
            return False
        if _is_named(was) or _is_named(now):
            return was.name == now.name
        if _is_another_function(was.origin, now.origin):
            return False
        return self._partners.setdefault(was, now) is now


def _is_named(target: MemoryObject) -> bool:
    """Whether code outside the module knows the object, so that no other can stand for it."""
    if isinstance(target.origin, ir.GlobalValue):
        return not target.origin.is_local
    return target.serial == 0 and target.kind == "heap"


def _is_another_function(was: object, now: object) -> bool:
    """Whether they differ by more than a renaming, a clone, or a merge of `unnamed_addr` ones."""
    if not (isinstance(was, ir.Function) and isinstance(now, ir.Function)):
        return False
    is_old = bool(now.name) and was.module.symbol(now.name) is not None
    return is_old and was.name != now.name and not was.unnamed_addr


def _as_number(byte: Byte) -> Value:
    if not isinstance(byte, Fragment):
        return byte
    value = byte.value
    if isinstance(value, Pointer) and value.object is None:
        return value.address >> 8 * byte.position & 0xFF
    if isinstance(value, UndefBits):
        known, mask, *samples = (
            part >> 8 * byte.position & 0xFF for part in (value.value, value.mask, *value.samples)
        )
        return UndefBits(known, mask, tuple(samples)) if mask else known
    number = value.address if isinstance(value, Pointer) else value
    return Chosen(number >> 8 * byte.position & 0xFF, "an address")


def _byte(byte: Byte) -> str:
    return f"a part of {show(byte.value)}" if isinstance(byte, Fragment) else show(byte)


def _frame_sizes(run: Run) -> Counter[Activation]:
    sizes: Counter[Activation] = Counter()
    for event in run.events_of(Allocation):
        if event.object.owner is not None:
            sizes[event.object.owner] += event.object.size
    return sizes


def _heap_users(run: Run) -> Counter[str]:
    """How many blocks each function took from the heap."""
    callers = (
        each.activation.parent for each in run.events_of(Allocation) if not each.object.owner
    )
    return Counter(call.function.name for call in callers if call)


def _grown_recursion(before: Run, after: Run) -> list[str]:
    """Words for each run, if a pass moved memory from the heap into the frames of a recursion.

    A frame lasts until its call returns, so a depth that fitted the stack may no longer do so.
    """
    if not any(call.recursed for call in after.calls):
        return []
    old, new = _frame_sizes(before), _frame_sizes(after)
    for name in _heap_users(before) - _heap_users(after):
        size = max((old[call] for call in before.calls_of(name)), default=0)
        grown = {call for call in after.calls_of(name) if new[call] > size}
        if any(_is_called_by(call, grown) for call in grown):
            sizes = (size, max(new[call] for call in grown))
            return [f"each level of @{name} has up to {n} bytes of stack" for n in sizes]
    return []


def _is_called_by(call: Activation, callers: set[Activation]) -> bool:
    """Whether one of them led to it through the module's own code, and not from outside."""
    inside = list(takewhile(lambda each: not each.is_external, call.stack()))
    return not callers.isdisjoint(inside[1:])
