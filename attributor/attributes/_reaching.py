"""Which writes to some bytes of an object each read of them can see.

This is SSA construction for those bytes alone, so it costs time for their accesses and not for
the size of the function. Only a write that the instructions show to cover the bytes hides earlier
ones: were that deduced, learning of a write would remove others, which is not monotone.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from attributor.attributes import _pointer_info
from attributor.attributes._accesses import Access, SetsByKey
from attributor.attributes._addresses import address_of
from attributor.attributes._program import intrinsic
from attributor.attributes._sets import EMPTY, Choices
from attributor.attributes._shape import block_order, dominators, index_in_block, may_repeat
from attributor.engine import Input, Query, attribute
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
_AT_FIRST: frozenset[Write] = frozenset([None])
_Sites = dict[Instruction, None]


class Bytes(NamedTuple):
    object: Argument | Instruction
    offset: int
    size: int


class _Tree(NamedTuple):
    """Blocks numbered so that those a block dominates follow it, up to `end`."""

    start: dict[Block, int]
    end: dict[Block, int]
    frontier: dict[Block, list[Block]]
    sources: dict[Block, list[int]]  # the sorted numbers of the predecessors, if there are several


@Input
def _tree(q: Query, function: Function) -> _Tree:
    order = block_order(q, function)
    immediate = dominators(q, function).immediate if len(order) > 1 else lambda _: None
    parent = {block: immediate(block) for block in order}
    sizes = dict.fromkeys(order, 1)
    for block, above in reversed(parent.items()):
        if above is not None:
            sizes[above] += sizes[block]
    tree = _Tree({}, {}, {}, {})
    free: dict[Block | None, int] = {None: 0}
    for block, above in parent.items():
        start = tree.start[block] = free[above]
        tree.end[block] = free[above] = start + sizes[block]
        free[block] = start + 1
    _add_frontiers(tree, parent)
    return tree


def _add_frontiers(tree: _Tree, parent: dict[Block, Block | None]) -> None:
    """Leave out of a block's frontier what follows from its loop header's, or nests cost n²."""
    headers: dict[Block, Block] = {}
    for block, above in reversed(parent.items()):
        sources = [source for source in block.predecessors if source in parent]
        if len(sources) < 2:
            continue
        tree.sources[block] = sorted([tree.start[source] for source in sources])
        for source in sources:
            is_latch = tree.start[block] <= tree.start[source] < tree.end[block]
            runner: Block | None = source
            while runner is not above and runner is not None:
                following = headers.get(runner)
                if following is block:
                    break
                if following is None:
                    frontier = tree.frontier.setdefault(runner, [])
                    if frontier and frontier[-1] is block:
                        break
                    frontier.append(block)
                    following = parent[runner]
                if is_latch and runner is not block:
                    headers[runner] = block
                runner = following


class _State:
    """The writes that can be seen at some point: its own, and those that flow into it."""

    __slots__ = ("after", "writes")

    def __init__(self, writes: Writes) -> None:
        self.writes = writes
        self.after: list[_State] = []


@attribute(SetsByKey(_WRITES))
def reaching_writes(q: Query, place: Bytes) -> Mapping[Instruction, Writes] | None:
    """For each instruction that reads the bytes, the writes that can come last before it."""
    info = q.require(_pointer_info.pointer_info, place.object)
    reads = info.overlapping(READ, place.offset, place.size)
    writes = info.overlapping(WRITE, place.offset, place.size)
    if reads is None or writes is None:
        q.give_up("it has too many accesses at unknown offsets")
    order = block_order(q, place.object.function)
    readers = dict.fromkeys([read.site for read in reads if read.site.block in order])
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


def writes_seen_by(q: Query, place: Bytes, reader: Instruction) -> list[Access | None]:
    """The writes whose bytes a reader may see; None for the first contents. Gives up if many."""
    sites = (q.require(reaching_writes, place) or {}).get(reader, EMPTY)
    if sites is None:
        q.give_up("too many writes reach it")
    listed = q.require(_pointer_info.pointer_info, place.object).sites
    writes: list[Access | None] = []
    for site in sites:
        if site is None:
            writes.append(None)
        elif listed is None or (spans := listed.get((site, WRITE), EMPTY)) is None:
            writes.append(Access(site, WRITE, None))
        else:
            near = [span for span in spans if span.overlaps(place.offset, place.size)]
            writes += [Access(site, WRITE, span) for span in near]
    return writes


def _merge_points(q: Query, tree: _Tree, writes: _Sites, readers: _Sites) -> dict[Block, _State]:
    pending = list(dict.fromkeys([site.block for site in writes]))
    order = block_order(q, pending[0].function)
    last = max([order[reader.block] for reader in readers])
    merges: dict[Block, _State] = {}
    for block in pending:
        for merge in tree.frontier.get(block, ()):
            # A merge that leads to no reader is often an exit, with an edge from every block.
            if merge not in merges and (order[merge] <= last or may_repeat(q, merge)):
                merges[merge] = _State(EMPTY)
                pending.append(merge)
    return merges


def _link(
    q: Query, place: Bytes, writes: _Sites, readers: _Sites
) -> tuple[list[_State], dict[Instruction, _State]]:
    """The states that have a write of their own, and the state that each reader sees."""
    tree = _tree(q, place.object.function)
    merges = _merge_points(q, tree, writes, readers)
    sites: dict[Block, list[Instruction]] = {block: [] for block in merges}
    for site in readers | writes:
        if site.block in tree.start:
            sites.setdefault(site.block, []).append(site)
    states, seen = [_State(_AT_FIRST)], {}
    ends = _Ends(len(tree.start), states[0])
    for block in sorted(sites, key=tree.start.__getitem__):
        inherited = ends.move_to(tree.start[block])
        current = merges.get(block, inherited)
        if len(sites[block]) > 1:
            sites[block].sort(key=index_in_block(q, block).__getitem__)
        for site in sites[block]:
            if site in readers:
                seen[site] = current
            if site in writes:
                earlier, current = current, _State(frozenset([site]))
                states.append(current)
                if not _covers(q, site, place):
                    earlier.after.append(current)
        ends.cover(tree.start[block], tree.end[block], current)
    ends.move_to(len(tree.start))
    for merge, state in merges.items():
        for earlier in ends.of(tree.sources[merge]):
            earlier.after.append(state)
    return states, seen


class _Ends:
    """The state that each block ends in, kept for runs of block numbers and not for each."""

    def __init__(self, count: int, first: _State) -> None:
        self.starts, self.states = [0], [first]
        self.open = [(count + 1, first)]

    def move_to(self, number: int) -> _State:
        """Leave the blocks that do not dominate this one, and give the state that it inherits."""
        while self.open[-1][0] <= number:
            self.starts.append(self.open.pop()[0])
            self.states.append(self.open[-1][1])
        return self.open[-1][1]

    def cover(self, start: int, end: int, state: _State) -> None:
        self.starts.append(start)
        self.states.append(state)
        self.open.append((end, state))

    def of(self, numbers: list[int]) -> Iterator[_State]:
        """The states of some blocks, in time for the runs that these lie in."""
        index = 0
        while index < len(numbers):
            following = bisect_right(self.starts, numbers[index])
            yield self.states[following - 1]
            if following == len(self.starts):
                return
            index = bisect_left(numbers, self.starts[following], index)


def _covers(q: Query, site: Instruction, place: Bytes) -> bool:
    """Whether an instruction is sure to write all the bytes."""
    layout = q.program.data_layout
    name = "" if isinstance(site, Store) else intrinsic(site)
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
    address = address_of(q, pointer)
    if address.base is not place.object or address.constant is None or size is None:
        return False
    return address.constant <= place.offset and place.offset + place.size <= address.constant + size
