"""What memory is known to hold at each point of a function.

A load or a store *links* a cell to a value, until the cell is overwritten. A load of a linked cell
is a copy of that value, so one pointer has one SSA value however often the source loads it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import chain, count
from typing import NamedTuple

from attributor import ir
from attributor.attributes import ssa_form, use_list
from attributor.attributes.contents import initializers
from attributor.attributes.control.shape import predecessors
from attributor.dataflow.llvm.sparse.accessors import moves_by
from attributor.dataflow.llvm.sparse.places import Move, Name, places
from attributor.dataflow.llvm.sparse.spans import Place, Span
from attributor.dataflow.llvm.sparse.writes import Write, writes
from attributor.engine import Input, Query

Blocks = Mapping[ir.Block, Sequence[ir.Instruction]]


class Link(NamedTuple):
    """`value` is in the bytes `span` of `cell.base` wherever `bit` is among the valid links."""

    bit: int
    cell: Place
    span: Span
    value: ir.Value


class _ByName:
    """Sets of instructions, as bits, by the bytes that they access."""

    def __init__(self) -> None:
        self._bits: defaultdict[Name, defaultdict[Span, int]] = defaultdict(
            lambda: defaultdict(int)
        )

    def add(self, name: Name, span: Span, bit: int) -> None:
        self._bits[name][span] |= bit

    def overlapping(self, name: Name, span: Span) -> int:
        found = 0
        if name in self._bits:
            for other, bits in self._bits[name].items():
                if other.overlaps(span):
                    found |= bits
        return found


class Memory:
    """The values, places and moves of a function, with the loads of linked cells resolved.

    `by_base` and `by_value` list links by their two ends.
    """

    def __init__(self, q: Query, function: ir.Function) -> None:
        self.raw = places(q, function)
        self.moves: dict[ir.Instruction, Sequence[Move]] = {}
        self.by_base: dict[ir.Value, list[Link]] = {}
        self.by_value: dict[ir.Value, list[Link]] = {}
        self._by_cell: dict[Hashable, list[Link]] = {}
        self._fills: dict[ir.Value, list[tuple[ir.Instruction, Move]]] = {}
        self._loaded: dict[ir.Value, ir.Value] = {}
        self._bits: dict[ir.Instruction, int] = {}
        self._move_bits: dict[ir.Instruction, Sequence[int]] = {}
        self._kills: dict[ir.Instruction, int] = {}
        self._writers = _ByName()
        self._before: dict[ir.Instruction, tuple[int, int]] = {}
        blocks = ssa_form(q, function).blocks
        moves = dict(self._all_moves(q, blocks))
        self._number(moves, writes(q, function))
        self._solve(blocks, predecessors(q, function))
        for instruction, listed in moves.items():
            pairs = zip(listed, self._move_bits[instruction], strict=True)
            resolved = [self._resolved(q, instruction, each, bit) for each, bit in pairs]
            if instruction in self.raw.moves:
                self.moves[instruction] = resolved

    def value(self, value: ir.Value) -> ir.Value:
        """The first value that this one is a copy of."""
        value = self.raw.value(value)
        return self._loaded.get(value, value)

    def place(self, pointer: ir.Value) -> Place:
        """The pointer as an offset from a value that is no copy and no offset of another."""
        return self._rebased(self.raw.place(pointer))

    def links_before(self, instruction: ir.Instruction) -> int:
        return self._before[instruction][0]

    def links_after(self, instruction: ir.Instruction) -> int:
        kept = self._before[instruction][0] & ~self._kills.get(instruction, 0)
        return kept | self._bits.get(instruction, 0)

    def content(self, q: Query, at: ir.Instruction, cell: Place, type: ir.Type) -> ir.Value | None:
        """The value in a cell before an instruction, if that is known."""
        valid = self.links_before(at)
        for link in reversed(self._by_cell.get((cell.base, cell.start, cell.choice, type), ())):
            if link.bit & valid:
                return link.value
        for filler, move in self._fills.get(cell.base, ()) if not cell.stride else ():
            bit = self._bits[filler]
            if (
                bit & valid
                and self._writing(cell, self.raw.size(type)) & self._before[at][1] == bit
            ):
                return self._filled(q, filler, move, cell, type)
        return _fixed_content(q, cell, type)

    def _filled(
        self, q: Query, filler: ir.Instruction, move: Move, cell: Place, type: ir.Type
    ) -> ir.Value | None:
        """What a `memset` or a copy put in a cell that nothing else has written."""
        assert move.target
        offset = cell.start - move.target.start
        if not 0 <= offset <= move.size - self.raw.size(type):
            return None
        if move.source is None:
            match filler:
                case ir.Call(_, [_, ir.ConstantInt(value=byte), ir.ConstantInt(), *_]):
                    return initializers.repeated(self.raw.layout, byte & 0xFF, type)
            return None
        source = move.source.plus(Place(cell.base, offset))
        return None if source.base is cell.base else self.content(q, filler, source, type)

    def is_as_on_entry(self, at: ir.Instruction, cell: Place, size: float) -> bool:
        """Whether nothing may have written a cell between the function's start and `at`."""
        return not self._writing(cell, size) & self._before[at][1]

    def overwrites(self, instruction: ir.Instruction, cell: Place, size: float) -> bool:
        return bool(self._writing(cell, size) & self._bits.get(instruction, 0))

    def _writing(self, cell: Place, size: float) -> int:
        return self._writers.overlapping(self.raw.name(cell.base), cell.cover(size))

    def _all_moves(
        self, q: Query, blocks: Blocks
    ) -> Iterator[tuple[ir.Instruction, Sequence[Move]]]:
        for each in chain.from_iterable(blocks.values()):
            if each in self.raw.moves:
                yield each, self.raw.moves[each]
            elif isinstance(each, ir.Call) and (made := list(moves_by(q, self.raw, each))):
                yield each, made

    def _number(
        self,
        moves: Mapping[ir.Instruction, Sequence[Move]],
        written: Mapping[ir.Instruction, Sequence[Write]],
    ) -> None:
        """Give each access a bit, and find the links that each write ends."""
        linking = _ByName()
        fresh = (1 << number for number in count())
        self._bits = {each: next(fresh) for each in written if each not in moves}
        for instruction, listed in moves.items():
            bits = self._move_bits[instruction] = [next(fresh) for _ in listed]
            self._bits[instruction] = sum(bits)
            for bit, (size, target, source, value) in zip(bits, listed, strict=True):
                if value and (cell := target or source):
                    linking.add(self.raw.name(cell.base), cell.cover(size), bit)
        ended: dict[tuple[Name, Span], int] = {}
        for instruction, each in written.items():
            kills = 0
            for write in each:
                self._writers.add(*write, self._bits[instruction])
                if write not in ended:
                    ended[write] = linking.overlapping(*write)
                kills |= ended[write]
            self._kills[instruction] = kills

    def _solve(self, blocks: Blocks, sources: Mapping[ir.Block, Sequence[ir.Block]]) -> None:
        """Before each instruction: the links that are valid, and the accesses that may have run."""
        ends: dict[ir.Block, tuple[int, int]] = {}
        is_stable = False
        while not is_stable:
            is_stable = True
            for block, left in blocks.items():
                valid, run = -1 if sources[block] else 0, 0
                for links, accesses in (ends[each] for each in sources[block] if each in ends):
                    valid, run = valid & links, run | accesses
                if block in ends and self._before[left[0]] == (valid, run):
                    continue
                for each in left:
                    self._before[each] = valid, run
                    if bit := self._bits.get(each):
                        valid, run = valid & ~self._kills.get(each, 0) | bit, run | bit
                ends[block], is_stable = (valid, run), False

    def _rebased(self, place: Place) -> Place:
        if place.choice:
            place = place._replace(choice=tuple((self.value(v), by) for v, by in place.choice))
        return (
            self.place(self._loaded[place.base]).plus(place)
            if place.base in self._loaded
            else place
        )

    def _resolved(self, q: Query, instruction: ir.Instruction, move: Move, bit: int) -> Move:
        target, source = (each and self._rebased(each) for each in (move.target, move.source))
        cell = target or source
        if move.value is None or cell is None:
            if target and not target.stride:
                self._fills.setdefault(target.base, []).append(
                    (instruction, Move(move.size, target, source))
                )
            return Move(move.size, target, source)
        type, known = move.value.type, None
        if source:
            known = self.content(q, instruction, cell, type)
            if known:
                self._loaded[instruction] = known
        value = self.value(move.value)
        link = Link(bit, cell, cell.cover(move.size), value)
        if cell.choice is not None:
            self._by_cell.setdefault((cell.base, cell.start, cell.choice, type), []).append(link)
        if not known:
            self.by_base.setdefault(cell.base, []).append(link)
            self.by_value.setdefault(self.place(value).base, []).append(link)
        return Move(move.size, target, source, move.value)


@Input
def memory(q: Query, function: ir.Function) -> Memory:
    return Memory(q, function)


def _fixed_content(q: Query, cell: Place, type: ir.Type) -> ir.Value | None:
    """What a cell always holds, if it is in a global that is never written."""
    variable = cell.base
    if cell.stride or not isinstance(variable, ir.GlobalVariable) or not _is_fixed(q, variable):
        return None
    initializer = variable.initializer
    return initializer and initializers.read(q.program.data_layout, initializer, cell.start, type)


@Input
def _is_fixed(q: Query, variable: ir.GlobalVariable) -> bool:
    return variable.is_constant or (
        (variable.is_local or q.program.closed_world)
        and all(isinstance(u.user, ir.Load) and not u.user.volatile for u in use_list(q, variable))
    )
