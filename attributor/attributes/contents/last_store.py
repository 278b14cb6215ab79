"""A store shortly before a load that is sure to be what the load reads, whatever the object."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from attributor import ir
from attributor.attributes.control.shape import predecessors
from attributor.attributes.effects import memory, operations
from attributor.attributes.framework.semantics import MEMORY_INTRINSICS, TOUCHING_MEMORY, intrinsic
from attributor.attributes.pointers.addresses import Address, address_of
from attributor.attributes.value.ssa import definition, ssa_form
from attributor.engine import Input, Query

_WINDOW = 24  # accesses and calls
_HARMLESS = ir.MemoryEffects.of(
    dict.fromkeys(("inaccessiblemem", "target_mem0", "target_mem1"), ir.READ | ir.WRITE), ir.READ
)
_OVERWRITING = (*MEMORY_INTRINSICS, "lifetime.")
_APART_FROM_SLOTS = (ir.Alloca, ir.Argument, ir.GlobalVariable)


class _Recent(NamedTuple):
    """The stores and calls that a load may look back over, the last first."""

    instruction: ir.Store | ir.Call
    address: Address | None  # of a store
    time: int
    rest: _Recent | None


def last_store(q: Query, load: ir.Load) -> tuple[ir.Store, bool] | None:
    """The store, and whether the calls in between are sure to leave its value there."""
    found = _last_stores(q, load.block.function).get(load)
    return found and (found[0], all(_leaves_memory(q, call) for call in found[1]))


@Input
def _last_stores(
    q: Query, function: ir.Function
) -> Mapping[ir.Load, tuple[ir.Store, Sequence[ir.Call]]]:
    """For each load that has such a store: the store, and the calls in between."""
    found = {}
    ends: dict[ir.Block, tuple[int, _Recent]] = {}
    for block, instructions in ssa_form(q, function).blocks.items():
        time, recent = 0, None
        if ends and len(sources := predecessors(q, function)[block]) == 1:
            time, recent = ends.get(sources[0], (0, None))
        for each in instructions:
            if not isinstance(each, TOUCHING_MEMORY):
                continue
            time += 1
            if recent and time - recent.time > _WINDOW:
                recent = None
            if isinstance(each, ir.Call):
                hides = not recent or intrinsic(each).startswith(_OVERWRITING)
                recent = None if hides else _Recent(each, None, time, recent)
            elif not isinstance(each, (ir.Load, ir.Store)) or each.volatile or each.ordering:
                recent = None
            elif isinstance(each, ir.Store):
                recent = _Recent(each, address_of(q, each.pointer), time, recent)
            elif recent and (stored := _look_back(q, each, time, recent)):
                found[each] = stored
        if recent:
            ends[block] = (time, recent)
    return found


def _look_back(
    q: Query, load: ir.Load, time: int, recent: _Recent | None
) -> tuple[ir.Store, Sequence[ir.Call]] | None:
    calls: list[ir.Call] = []
    layout, read = q.program.data_layout, address_of(q, load.pointer)
    while recent and time - recent.time <= _WINDOW:
        earlier, target, _, recent = recent
        if isinstance(earlier, ir.Call):
            calls.append(earlier)
            continue
        assert target
        is_same = target.base is read.base and (
            None is not target.constant == read.constant
            or definition(q, earlier.pointer) is definition(q, load.pointer)
        )
        if is_same and earlier.value.type is load.type:
            return earlier, calls
        sizes = layout.store_size(load.type), layout.store_size(earlier.value.type)
        if not _are_apart(read, target, *sizes):
            return None
    return None


def _are_apart(a: Address, b: Address, size_a: int | None, size_b: int | None) -> bool:
    if a.base is b.base:
        if a.constant is None or b.constant is None or size_a is None or size_b is None:
            return False
        return a.constant + size_a <= b.constant or b.constant + size_b <= a.constant
    if isinstance(a.base, ir.Alloca):
        return isinstance(b.base, _APART_FROM_SLOTS)
    if isinstance(b.base, ir.Alloca):
        return isinstance(a.base, _APART_FROM_SLOTS)
    return all(isinstance(base, ir.GlobalVariable) and base.is_local for base in (a.base, b.base))


def _leaves_memory(q: Query, call: ir.Call) -> bool:
    return memory.of_call(q, call)[0] <= _HARMLESS and operations.never_synchronizes(q, call)
