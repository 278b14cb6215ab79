"""Which writes to some bytes of an object each read of them can see.

This is SSA construction for those bytes alone, so it costs time for their accesses and not for
the size of the function. Only a write that the instructions show to cover the bytes hides earlier
ones: were that deduced, learning of a write would remove others, which is not monotone.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from attributor.attributes import _pointer_info
from attributor.attributes._accesses import Access
from attributor.attributes._addresses import stripped
from attributor.attributes._program import intrinsic
from attributor.attributes._sets import EMPTY, Choices, Ordered
from attributor.attributes._shape import block_order, dominators, index_in_block, may_repeat
from attributor.engine import Input, Map, Query, attribute
from attributor.ir import (
    READ,
    WRITE,
    Alloca,
    Argument,
    Block,
    Call,
    ConstantInt,
    Function,
    Instruction,
    Store,
)

Write = Instruction | None  # None stands for what the object holds at first
Writes = frozenset[Write] | None
_WRITES = Choices[Write](16)
_AT_FIRST: frozenset[Write] = Ordered([None])


class Bytes(NamedTuple):
    object: Argument | Instruction
    offset: int
    size: int


class _Tree(NamedTuple):
    """Blocks numbered so that those a block dominates follow it, up to `end`."""

    start: dict[Block, int]
    end: dict[Block, int]
    frontier: dict[Block, list[Block]]


@Input
def _tree(q: Query, function: Function) -> _Tree:
    order = block_order(q, function)
    tree = _Tree({}, {}, {block: [] for block in order})
    parent = dominators(q, function).immediate
    sizes = dict.fromkeys(order, 1)
    for block in reversed(list(order)):
        if above := parent(block):
            sizes[above] += sizes[block]
    free: dict[Block, int] = {}
    for block in order:
        above = parent(block)
        tree.start[block] = free[above] if above else 0
        tree.end[block], free[block] = tree.start[block] + sizes[block], tree.start[block] + 1
        if above:
            free[above] = tree.end[block]
        for source in block.predecessors:
            runner: Block | None = source
            while runner in order and runner is not above and runner is not None:
                if tree.frontier[runner][-1:] == [block]:
                    break
                tree.frontier[runner].append(block)
                runner = parent(runner)
    return tree


class _State:
    """The writes that can be seen at some point: its own, and those of the states before it."""

    __slots__ = ("before", "writes")

    def __init__(self, writes: Writes) -> None:
        self.writes = writes
        self.before: list[_State] = []


@attribute(Map[Instruction, Writes](_WRITES))
def reaching_writes(q: Query, place: Bytes) -> Mapping[Instruction, Writes] | None:
    """For each instruction that reads the bytes, the writes that can come last before it."""
    info = q.require(_pointer_info.pointer_info, place.object)
    reads = info.overlapping(READ, place.offset, place.size)
    writes = info.overlapping(WRITE, place.offset, place.size)
    if reads is None or writes is None:
        q.give_up("it has too many accesses at unknown offsets")
    writers = Ordered(write.site for write in writes)
    states, seen = _link(q, place, writers, {read.site for read in reads})
    changed = True
    while changed:
        changed = False
        for state in states:
            old = state.writes
            for earlier in state.before:
                state.writes = _WRITES.meet(state.writes, earlier.writes)
            changed |= state.writes != old
    return {reader: state.writes for reader, state in seen.items()}


def writes_seen_by(q: Query, place: Bytes, reader: Instruction) -> Iterator[Access | None]:
    """The writes whose bytes a reader may see; None for the first contents. Gives up if many."""
    sites = (q.require(reaching_writes, place) or {}).get(reader, EMPTY)
    if sites is None:
        q.give_up("too many writes reach it")
    info = q.require(_pointer_info.pointer_info, place.object)
    for site in sites:
        if site is None:
            yield None
        elif (
            spans := None if info.sites is None else info.sites.get((site, WRITE), EMPTY)
        ) is None:
            yield Access(site, WRITE, None)
        else:
            near = (span for span in spans if span.overlaps(place.offset, place.size))
            yield from (Access(site, WRITE, span) for span in near)


def _merge_points(tree: _Tree, blocks: Iterable[Block]) -> Iterable[Block]:
    merges: dict[Block, None] = {}
    pending = list(dict.fromkeys(blocks))
    for block in pending:
        for merge in tree.frontier.get(block, ()):
            if merge not in merges:
                merges[merge] = None
                pending.append(merge)
    return merges


def _link(
    q: Query, place: Bytes, writes: frozenset[Instruction], readers: set[Instruction]
) -> tuple[list[_State], dict[Instruction, _State]]:
    """The states in an order that suits their flow, and the one that each reader sees."""
    tree = _tree(q, place.object.function)
    order = block_order(q, place.object.function)
    last = max((order.get(reader.block, 0) for reader in readers), default=0)
    # A merge that leads to no reader is often a shared exit, with an edge from every block.
    merges = {
        block: _State(EMPTY)
        for block in _merge_points(tree, (site.block for site in writes))
        if order[block] <= last or may_repeat(q, block)
    }
    sites: dict[Block, list[Instruction]] = {block: [] for block in merges}
    feeds: dict[Block, list[_State]] = {}
    for merge, state in merges.items():
        for source in merge.predecessors:
            sites.setdefault(source, [])
            feeds.setdefault(source, []).append(state)
    for site in readers | writes:
        sites.setdefault(site.block, []).append(site)
    states, seen = [], {}
    open_blocks = [(len(tree.start), _State(_AT_FIRST))]
    for block in sorted(sites.keys() & tree.start.keys(), key=tree.start.__getitem__):
        while open_blocks[-1][0] <= tree.start[block]:
            open_blocks.pop()
        current = merges.get(block) or open_blocks[-1][1]
        if block in merges:
            states.append(current)
        for site in sorted(sites[block], key=index_in_block(q, block).__getitem__):
            if site in readers:
                seen[site] = current
            if site in writes:
                earlier, current = current, _State(Ordered([site]))
                if not _covers(q, site, place):
                    current.before.append(earlier)
                    states.append(current)
        for merge_state in feeds.get(block, ()):
            merge_state.before.append(current)
        open_blocks.append((tree.end[block], current))
    return states, seen


def _covers(q: Query, site: Instruction, place: Bytes) -> bool:
    """Whether an instruction is sure to write all the bytes."""
    layout = q.program.data_layout
    name = intrinsic(site)
    if isinstance(site, Store):
        pointer, size = site.pointer, layout.store_size(site.value.type)
    elif isinstance(site, Call) and name.startswith(("memset.", "memcpy.", "memmove.")):
        pointer, length = site.operands[0], site.operands[2]
        size = length.value if isinstance(length, ConstantInt) else None
    elif (
        isinstance(site, Call) and name.startswith("lifetime.") and isinstance(place.object, Alloca)
    ):
        *length_operand, pointer = site.arguments
        given = length_operand[0] if length_operand else None
        size = given.value if isinstance(given, ConstantInt) else place.offset + place.size
    else:
        return False
    address = stripped(layout, pointer)
    if address.base is not place.object or address.constant is None or size is None:
        return False
    return address.constant <= place.offset and place.offset + place.size <= address.constant + size
