"""A store shortly before a load that is sure to be what the load reads, whatever the object."""

from __future__ import annotations

from collections.abc import Iterator

from attributor.attributes import _flags, _memory
from attributor.attributes._addresses import Address, stripped
from attributor.attributes._program import intrinsic
from attributor.engine import Query
from attributor.ir import (
    WRITE,
    Alloca,
    Argument,
    Call,
    DataLayout,
    GlobalVariable,
    Instruction,
    Load,
    MemoryAccess,
    Store,
)

_WINDOW = 24
_HARMLESS_WRITES = ("inaccessiblemem", "target_mem0", "target_mem1")
_OVERWRITING = ("memcpy.", "memmove.", "memset.", "lifetime.")
_MAY_WRITE = ("fence", "va_arg", "catchpad", "catchret", "atomicrmw", "cmpxchg")


def last_store(q: Query, load: Load) -> tuple[Store, bool] | None:
    """The store, and whether the calls in between are sure to leave its value there."""
    layout = q.program.data_layout
    size = layout.store_size(load.type)
    if load.ordering is not None or size is None:
        return None
    address = stripped(layout, load.pointer)
    calls: list[Call] = []
    for earlier in _before(load):
        if isinstance(earlier, Store) and not earlier.volatile and earlier.ordering is None:
            target = stripped(layout, earlier.pointer)
            is_same = earlier.pointer is load.pointer or (
                target.base is address.base and None is not target.constant == address.constant
            )
            if is_same and earlier.value.type is load.type:
                return earlier, all(_leaves_memory(q, call) for call in calls)
            if not _are_apart(layout, address, size, target, earlier):
                return None
        elif isinstance(earlier, Call):
            if intrinsic(earlier).startswith(_OVERWRITING):
                return None
            calls.append(earlier)
        elif earlier.opcode in _MAY_WRITE or (
            isinstance(earlier, MemoryAccess) and (earlier.volatile or earlier.ordering)
        ):
            return None
    return None


def _before(instruction: Instruction) -> Iterator[Instruction]:
    for _ in range(_WINDOW):
        previous = instruction.previous
        if previous is None:
            sources = instruction.block.predecessors
            if len(sources) != 1:
                return
            previous = sources[0].terminator
        yield previous
        instruction = previous


def _are_apart(layout: DataLayout, read: Address, size: int, target: Address, store: Store) -> bool:
    if read.base is target.base:
        written = layout.store_size(store.value.type)
        if read.constant is None or target.constant is None or written is None:
            return False
        return read.constant + size <= target.constant or target.constant + written <= read.constant
    bases = (read.base, target.base)
    if any(isinstance(base, Alloca) for base in bases):
        return all(isinstance(base, Alloca | Argument | GlobalVariable) for base in bases)
    return all(isinstance(base, GlobalVariable) and base.is_local for base in bases)


def _leaves_memory(q: Query, call: Call) -> bool:
    effects = _memory.of_call(q, call)[0]
    for location in _HARMLESS_WRITES:
        effects = effects.with_(location, 0)
    return not effects.access() & WRITE and _flags.never_synchronizes(q, call)
