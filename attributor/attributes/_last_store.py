"""A store shortly before a load that is sure to be what the load reads, whatever the object."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from attributor.attributes import _flags, _memory
from attributor.attributes._addresses import Address, address_of
from attributor.attributes._program import intrinsic
from attributor.attributes._shape import block_order
from attributor.engine import Input, Query
from attributor.ir import (
    READ,
    WRITE,
    Alloca,
    Argument,
    Block,
    Call,
    CatchPad,
    CatchRet,
    DataLayout,
    Fence,
    Function,
    GlobalVariable,
    Load,
    MemoryAccess,
    MemoryEffects,
    Store,
    VAArg,
)

_WINDOW = 24  # arithmetic does not count, so that removing some shows nothing new
_HARMLESS = MemoryEffects.of(
    dict.fromkeys(("inaccessiblemem", "target_mem0", "target_mem1"), READ | WRITE), READ
)
_OVERWRITING = ("memcpy.", "memmove.", "memset.", "lifetime.")
_TOUCHING = (MemoryAccess, Call, Fence, VAArg, CatchPad, CatchRet)
_APART_FROM_SLOTS = (Alloca, Argument, GlobalVariable)


class _Recent(NamedTuple):
    """The stores and calls that a load may look back over, the last first."""

    instruction: Store | Call
    time: int
    rest: _Recent | None


def last_store(q: Query, load: Load) -> tuple[Store, bool] | None:
    """The store, and whether the calls in between are sure to leave its value there."""
    found = last_stores(q, load.block.function).get(load)
    return found and (found[0], all(_leaves_memory(q, call) for call in found[1]))


@Input
def last_stores(q: Query, function: Function) -> Mapping[Load, tuple[Store, Sequence[Call]]]:
    """For each load that has such a store: the store, and the calls in between."""
    found = {}
    ends: dict[Block, tuple[int, _Recent]] = {}
    for block in block_order(q, function):
        time, recent = 0, None
        if ends and len(sources := block.predecessors) == 1:
            time, recent = ends.get(sources[0], (0, None))
        for each in block.instructions:
            if not isinstance(each, _TOUCHING):
                continue
            time += 1
            if recent and time - recent.time > _WINDOW:
                recent = None
            if isinstance(each, Call):
                hides = not recent or intrinsic(each).startswith(_OVERWRITING)
                recent = None if hides else _Recent(each, time, recent)
            elif not isinstance(each, MemoryAccess) or each.volatile or each.ordering:
                recent = None
            elif isinstance(each, Store):
                recent = _Recent(each, time, recent)
            elif not isinstance(each, Load):
                recent = None
            elif recent and (stored := _look_back(q, each, time, recent)):
                found[each] = stored
        if recent:
            ends[block] = (time, recent)
    return found


def _look_back(
    q: Query, load: Load, time: int, recent: _Recent | None
) -> tuple[Store, Sequence[Call]] | None:
    calls: list[Call] = []
    while recent and time - recent.time <= _WINDOW:
        earlier, _, recent = recent
        if isinstance(earlier, Call):
            calls.append(earlier)
            continue
        layout = q.program.data_layout
        size = layout.store_size(load.type)
        if size is None:
            return None
        address, target = address_of(q, load.pointer), address_of(q, earlier.pointer)
        is_same = earlier.pointer is load.pointer or (
            target.base is address.base and None is not target.constant == address.constant
        )
        if is_same and earlier.value.type is load.type:
            return earlier, calls
        if not _are_apart(layout, address, size, target, earlier):
            return None
    return None


def _are_apart(layout: DataLayout, read: Address, size: int, target: Address, store: Store) -> bool:
    if read.base is target.base:
        written = layout.store_size(store.value.type)
        if read.constant is None or target.constant is None or written is None:
            return False
        return read.constant + size <= target.constant or target.constant + written <= read.constant
    if isinstance(read.base, Alloca):
        return isinstance(target.base, _APART_FROM_SLOTS)
    if isinstance(target.base, Alloca):
        return isinstance(read.base, _APART_FROM_SLOTS)
    return all(
        isinstance(base, GlobalVariable) and base.is_local for base in (read.base, target.base)
    )


def _leaves_memory(q: Query, call: Call) -> bool:
    return _memory.of_call(q, call)[0] <= _HARMLESS and _flags.never_synchronizes(q, call)
