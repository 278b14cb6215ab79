"""Places where so many pointers meet that following each through them would be quadratic."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator

from attributor.attributes._addresses import address_of, base_of
from attributor.attributes._program import body, use_list
from attributor.engine import Input, Query
from attributor.ir import (
    Alloca,
    Argument,
    Call,
    Freeze,
    Function,
    GlobalVariable,
    Instruction,
    Load,
    Phi,
    PointerType,
    Select,
    Store,
    Value,
)

MERGES = (Phi, Select, Freeze)
_CROWD = 64
_SMALL = 128  # instructions
_FEW_STORES = 8
_MAX_PAIRS = 2048
_MAX_STEPS = 1 << 16  # for all of a function's objects together
_Place = tuple[Value, int | None]  # a stack slot and an offset


def _place(q: Query, pointer: Value) -> _Place | None:
    address = address_of(q, pointer)
    return (address.base, address.constant) if isinstance(address.base, Alloca) else None


def _copies(q: Query, function: Function) -> Iterator[tuple[Hashable, Hashable]]:
    """Each way in which a pointer may become another, or go into or out of a stack slot."""
    for block in body(q, function):
        for user in block.instructions:
            if isinstance(user, Store):
                if isinstance(user.value.type, PointerType) and (place := _place(q, user.pointer)):
                    yield base_of(q, user.value), place
            elif not isinstance(user.type, PointerType):
                continue
            elif isinstance(user, Load):
                if place := _place(q, user.pointer):
                    yield place, user
            elif isinstance(user, (*MERGES, Call)):
                for operand in user.operands:
                    if isinstance(operand.type, PointerType):
                        yield base_of(q, operand), user


def _may_be_object(q: Query, pointer: Hashable) -> bool:
    if isinstance(pointer, Call):  # in a chain of calls that hand one pointer on, only the first
        return "noalias" in pointer.result_attributes or not any(
            isinstance(each.type, PointerType) and isinstance(base_of(q, each), (*MERGES, Call))
            for each in pointer.arguments
        )
    if isinstance(pointer, GlobalVariable):
        return pointer.is_local and not pointer.is_constant
    return isinstance(pointer, Alloca | Argument)


@Input
def crowded_pointers(q: Query, function: Function) -> frozenset[Instruction]:
    """The pointers that may be based on any of many objects, in a function that is large too."""
    size = sum(len(block.instructions) for block in body(q, function))
    if size <= _SMALL:
        return frozenset()
    copies: dict[Hashable, list[Hashable]] = {}
    for source, copy in _copies(q, function):
        copies.setdefault(source, []).append(copy)
    objects = [each for each in copies if _may_be_object(q, each)]
    if len(objects) <= _CROWD or len(objects) * size <= _MAX_STEPS:
        return frozenset()
    counts: Counter[Hashable] = Counter()
    for found in objects:
        pending, seen = [found], {found}
        for current in pending:
            for copy in copies.get(current, ()):
                # All that follows a crowded pointer is crowded already.
                if copy not in seen and counts[copy] <= _CROWD:
                    counts[copy] += 1
                    seen.add(copy)
                    pending.append(copy)
    crowded = (each for each, count in counts.items() if count > _CROWD)
    return frozenset(each for each in crowded if isinstance(each, Instruction))


@Input
def _is_crowded_slot(q: Query, slot: Alloca) -> bool:
    stores = sum(isinstance(use.user, Store) for use in use_list(q, slot))
    return stores > _FEW_STORES and stores * len(use_list(q, slot)) > _MAX_PAIRS


@Input
def _crowded_places(q: Query, function: Function) -> frozenset[_Place]:
    stores: Counter[_Place] = Counter()
    reads: Counter[_Place] = Counter()
    totals: Counter[Value] = Counter()
    for block in body(q, function):
        for user in block.instructions:
            if isinstance(user, Store):
                if isinstance(user.value.type, PointerType) and (place := _place(q, user.pointer)):
                    stores[place] += 1
            elif isinstance(user, Load | Call):
                for operand in user.operands:
                    if place := _place(q, operand):
                        reads[place if isinstance(user, Load) else (place[0], None)] += 1
                        totals[place[0]] += 1
    return frozenset(
        (slot, offset)
        for (slot, offset), count in stores.items()
        if count > _CROWD
        and (totals[slot] if offset is None else reads[slot, offset] + reads[slot, None]) > _CROWD
    )


def is_crowded(q: Query, slot: Alloca, offset: int | None) -> bool:
    """Whether so many stores and loads share a place that pairing them all would cost too much."""
    return _is_crowded_slot(q, slot) or (slot, offset) in _crowded_places(q, slot.function)
