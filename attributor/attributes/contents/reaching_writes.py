"""`reaching_writes`: which writes to some bytes of an object each read of them can see.

This is SSA construction for those bytes alone, so it costs time for their accesses and not for
the size of the function. Only a write that the instructions show to cover the bytes hides earlier
ones: were that deduced, learning of a write would remove others, which is not monotone.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from attributor import ir
from attributor.attributes.control.dominance import NearestDominator, merge_points
from attributor.attributes.control.shape import (
    block_order,
    dominators,
    index_in_block,
    predecessors,
)
from attributor.attributes.framework.semantics import MEMORY_INTRINSICS, intrinsic
from attributor.attributes.framework.sets import Choices
from attributor.attributes.pointers import pointer_info
from attributor.attributes.pointers.accesses import Access, SetsByKey
from attributor.attributes.pointers.addresses import address_of, written_length
from attributor.engine import EMPTY, Input, Query, attribute

Write = ir.Instruction | None  # None stands for what the object holds at first
Writes = frozenset[Write] | None
_WRITES = Choices[Write](16)
_AT_FIRST: frozenset[Write] = frozenset([None])
_Sites = dict[ir.Instruction, None]


class Bytes(NamedTuple):
    object: ir.Argument | ir.Instruction
    offset: int
    size: int


class _State:
    """The writes that can be seen at some point: its own, and those that flow into it."""

    __slots__ = ("after", "writes")

    def __init__(self, writes: Writes) -> None:
        self.writes = writes
        self.after: list[_State] = []


@attribute(SetsByKey(_WRITES))
def reaching_writes(q: Query, place: Bytes) -> Mapping[ir.Instruction, Writes] | None:
    """For each instruction that reads the bytes, the writes that can come last before it."""
    info = q.require(pointer_info.pointer_info, place.object)
    reads = info.overlapping(ir.READ, place.offset, place.size)
    writes = info.overlapping(ir.WRITE, place.offset, place.size)
    if reads is None or writes is None:
        q.give_up("its accesses are not listed")
    order = block_order(q, place.object.function)
    readers = dict.fromkeys(read.site for read in reads if read.site.block in order)
    writes = [write for write in writes if write.site.block in order]
    if not readers or not writes:
        return dict.fromkeys(readers, _AT_FIRST)
    states, seen = _link(q, place, dict.fromkeys([write.site for write in writes]), readers)
    pending = deque(states)
    while pending:
        state = pending.popleft()
        for later in state.after:
            if (merged := _WRITES.meet(later.writes, state.writes)) != later.writes:
                later.writes = merged
                pending.append(later)
    return {reader: state.writes for reader, state in seen.items()}


def writes_seen_by(q: Query, place: Bytes, reader: ir.Instruction) -> list[Access | None]:
    """The writes whose bytes a reader may see; None for the first contents. Gives up if many."""
    sites = (q.require(reaching_writes, place) or {}).get(reader, EMPTY)
    if sites is None:
        q.give_up("too many writes reach it")
    listed = q.require(pointer_info.pointer_info, place.object).sites
    writes: list[Access | None] = []
    for site in sites:
        if site is None:
            writes.append(None)
        elif listed is None or (spans := listed.get((site, ir.WRITE), EMPTY)) is None:
            writes.append(Access(site, ir.WRITE, None))
        else:
            near = [span for span in spans if span.overlaps(place.offset, place.size)]
            writes += [Access(site, ir.WRITE, span) for span in near]
    return writes


@Input
def _numbered_sources(q: Query, block: ir.Block) -> Sequence[int]:
    tree = dominators(q, block.function)
    return sorted(tree.interval(each).start for each in predecessors(q, block.function)[block])


def _link(
    q: Query, place: Bytes, writes: _Sites, readers: _Sites
) -> tuple[list[_State], dict[ir.Instruction, _State]]:
    """The states that have a write of their own, and the state that each reader sees."""
    function = place.object.function
    order, tree = block_order(q, function), dominators(q, function)
    sites: dict[ir.Block, list[ir.Instruction]] = {}
    for site in readers | writes:
        sites.setdefault(site.block, []).append(site)
    writing = list(dict.fromkeys(site.block for site in writes))
    last_read = max(order[reader.block] for reader in readers)
    merges = {block: _State(EMPTY) for block in merge_points(q, writing, last_read)}
    nearest = NearestDominator(tree, {*writing, *merges})
    states, seen = [_State(_AT_FIRST)], {}
    at_end: dict[ir.Block | None, _State] = {None: states[0]}
    at_end.update(merges.items())
    for block in sorted(sites, key=order.__getitem__):
        current = merges.get(block) or at_end[nearest.of(tree.immediate(block))]
        for site in sorted(sites[block], key=index_in_block(q, block).__getitem__):
            if site in readers:
                seen[site] = current
            if site in writes:
                earlier, current = current, _State(frozenset([site]))
                states.append(current)
                if not _covers(q, site, place):
                    earlier.after.append(current)
        at_end[block] = current
    for merge, state in merges.items():
        for source in nearest.of_each(_numbered_sources(q, merge)):
            at_end[source].after.append(state)
    return states, seen


def _covers(q: Query, site: ir.Instruction, place: Bytes) -> bool:
    """Whether an instruction is sure to write all the bytes."""
    layout = q.program.data_layout
    if isinstance(site, ir.Store):
        pointer, size = site.pointer, layout.store_size(site.value.type)
    elif not isinstance(site, ir.Call):
        return False
    elif (name := intrinsic(site)).startswith(MEMORY_INTRINSICS):
        pointer, size = site.operands[0], written_length(q, site)
    elif name.startswith("lifetime.") and isinstance(place.object, ir.Alloca):
        *length_operand, pointer = site.arguments
        given = length_operand[0] if length_operand else None
        size = given.value if isinstance(given, ir.ConstantInt) else place.offset + place.size
    else:
        return False
    address = address_of(q, pointer)
    if address.base is not place.object or address.constant is None or size is None:
        return False
    return address.constant <= place.offset and place.offset + place.size <= address.constant + size
