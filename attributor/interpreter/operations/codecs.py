"""Between values and the bytes that hold them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import repeat
from typing import Literal, NamedTuple

from attributor import ir

from ..errors import Unsupported
from ..machine.core import Core
from ..values import POISON, UNDEF, Byte, Chosen, Fragment, Marker, Pointer, UndefBits, Value
from . import pointers
from .floats import format_of
from .integers import has_free_bits, split_undef, with_undef

_LONGEST_AGGREGATE = 1 << 20
_DEEPEST_AGGREGATE = 200


class Codec(NamedTuple):
    size: int
    encode: Callable[[Value], Sequence[Byte]]
    decode: Callable[[list[Byte]], Value]


def members(type: ir.Type) -> Sequence[ir.Type] | None:
    """The type of each member of a struct, array or vector; None for a scalar."""
    if not isinstance(type, ir.StructType | ir.ArrayType | ir.VectorType):
        return None
    if not _is_modest(type) or (isinstance(type, ir.VectorType) and type.scalable):
        raise Unsupported(f"a value of type {type}")
    return type.fields if isinstance(type, ir.StructType) else [type.element] * type.count


@lru_cache(maxsize=256)
def _is_modest(type: ir.Type) -> bool:
    """Whether a value of it can be held member by member. Its text may be far shorter."""
    level = Counter([type])  # how often each type occurs at this depth
    for _ in range(_DEEPEST_AGGREGATE):
        inner = Counter[ir.Type]()
        for outer, times in level.items():
            count = outer.count if isinstance(outer, ir.ArrayType | ir.VectorType) else 1
            for member in outer.contained:
                inner[member] += times * count
        if not inner or inner.total() > _LONGEST_AGGREGATE:
            return not inner
        level = inner
    return False


def filled(type: ir.Type, scalar: Callable[[ir.Type], Value]) -> Value:
    """A value of `type`. An aggregate is always a tuple, even if all of it is poison."""
    parts = members(type)
    return scalar(type) if parts is None else tuple([filled(part, scalar) for part in parts])


def member_offsets(layout: ir.DataLayout, type: ir.Type) -> Sequence[int]:
    if isinstance(type, ir.StructType):
        return [layout.field_offset(type, index) for index in range(len(type.fields))]
    assert isinstance(type, ir.ArrayType | ir.VectorType)
    stride = pointers.stride(layout, type) or 0
    return [index * stride for index in range(type.count)]


class Codecs(dict[ir.Type, Codec]):
    def __init__(self, core: Core) -> None:
        self._core = core
        self._layout = core.layout
        self._order: Literal["big", "little"] = "big" if core.layout.big_endian else "little"
        self._step = -1 if core.layout.big_endian else 1

    def __missing__(self, type: ir.Type) -> Codec:
        size = self._layout.store_size(type)
        if size is None or isinstance(type, ir.X86Type):
            raise Unsupported(f"the type {type} in memory")
        match type:
            case ir.IntType(bits):
                codec = self._integer(bits, size)
            case ir.FloatType():
                codec = self._float(type)
            case ir.PointerType(space):
                codec = self._pointer(self._layout.pointer_bits(space), size)
            case ir.VectorType(ir.IntType(bits), count) if bits % 8:
                codec = self._packed(bits, count)
            case _:
                codec = self._aggregate(type, size)
        self[type] = codec
        return codec

    def _fragments(self, value: Value, size: int) -> list[Byte]:
        pairs = zip(repeat(value), range(size)[:: self._step])
        return list(map(tuple.__new__, repeat(Fragment), pairs))  # far faster than Fragment(...)

    def _integer(self, bits: int, size: int) -> Codec:
        order, top = self._order, (1 << bits) - 1

        def encode(value: Value) -> Sequence[Byte]:
            if type(value) is int:
                return value.to_bytes(size, order)
            if type(value) is Marker:
                return [value] * size
            if not has_free_bits(value):
                return self._fragments(value, size)
            known, mask = (part.to_bytes(size, order) for part in split_undef(value, bits))
            return [with_undef(*pair, 8) for pair in zip(known, mask, strict=True)]

        def decode(cells: list[Byte]) -> Value:
            try:
                return int.from_bytes(cells, order) & top
            except TypeError:
                return self._mixed_integer(cells, bits)

        return Codec(size, encode, decode)

    def _mixed_integer(self, cells: list[Byte], bits: int) -> Value:
        """Reading a pointer's bytes as an integer is taken as `ptrtoint`."""
        core, size = self._core, len(cells)
        if POISON in cells:
            return POISON
        if type(cells[0]) is Fragment and cells == self._fragments(whole := cells[0].value, size):
            if type(whole) is Pointer and bits >= self._layout.pointer_bits():
                return pointers.to_integer(core, whole, bits, bits)
            if type(whole) is Chosen and not whole >> bits:
                return whole
            if type(whole) is UndefBits and not (whole.value | whole.mask) >> bits:
                return whole
        known = mask = 0
        sources: dict[int, Value] = {}
        for position, cell in enumerate(cells[:: self._step]):
            if type(cell) is Fragment:
                source = sources.get(id(cell.value))
                if source is None:
                    source = cell.value
                    if type(source) is Pointer:
                        source = pointers.to_integer(core, source, 128, 128)
                    sources[id(cell.value)] = source
                number = source.samples[0] if type(source) is UndefBits else source
                cell = number >> 8 * cell.position & 0xFF
            byte, byte_mask = split_undef(cell, 8)
            known |= byte << 8 * position
            mask |= byte_mask << 8 * position
        top = (1 << bits) - 1
        chosen = [source for source in sources.values() if type(source) is Chosen]
        if chosen and not mask & top:
            bases = tuple(pointer for source in chosen for pointer in source.pointers)
            return Chosen(known & top, chosen[0].cause, bases)
        core.observe(tuple(chosen))
        return with_undef(known & top, mask & top, bits)

    def _float(self, float_type: ir.FloatType) -> Codec:
        core, format = self._core, format_of(float_type)
        integer = self[ir.IntType(format.bits)]

        def encode(value: Value) -> Sequence[Byte]:
            if type(value) is Marker:
                return [value] * integer.size
            return integer.encode(format.observed_bits(core, value))

        def decode(cells: list[Byte]) -> Value:
            bits = integer.decode(cells)
            if type(bits) is Marker:
                return bits
            return format.from_bits(core.settle(bits, format.bits))

        return Codec(integer.size, encode, decode)

    def _pointer(self, bits: int, size: int) -> Codec:
        integer = self[ir.IntType(bits)]

        def encode(value: Value) -> Sequence[Byte]:
            if type(value) is Marker:
                return [value] * size
            if value.object is None and value._tag is None:
                return integer.encode(value.address & (1 << bits) - 1)
            if value._cells is None or len(value._cells) != size:
                value._cells = self._fragments(value, size)
            cells: list[Byte] = value._cells
            return cells

        def decode(cells: list[Byte]) -> Value:
            first = cells[0]
            whole = first.value if type(first) is Fragment else None
            if type(whole) is Pointer and (cells == whole._cells or cells == encode(whole)):
                return whole
            return pointers.from_integer(self._core, integer.decode(cells), bits)

        return Codec(size, encode, decode)

    def _packed(self, bits: int, count: int) -> Codec:
        """A vector whose lanes are not whole bytes is stored as one integer."""
        core, integer, top = self._core, self[ir.IntType(bits * count)], (1 << bits) - 1
        shifts = range(0, bits * count, bits)[:: self._step]

        def encode(lanes: Value) -> Sequence[Byte]:
            if POISON in lanes:
                if lanes.count(POISON) < count:
                    core.note_choice("poison in part of a byte")
                return integer.encode(POISON)
            known = mask = 0
            for lane, shift in zip(lanes, shifts, strict=True):
                lane = lane if has_free_bits(lane) else core.settle(lane, bits)
                value, value_mask = split_undef(lane, bits)
                known, mask = known | value << shift, mask | value_mask << shift
            return integer.encode(with_undef(known, mask, bits * count))

        def decode(cells: list[Byte]) -> Value:
            whole = integer.decode(cells)
            if whole is POISON:
                return (POISON,) * count
            whole = whole if has_free_bits(whole) else core.settle(whole, bits * count)
            known, mask = split_undef(whole, bits * count)
            return tuple(with_undef(known >> s & top, mask >> s & top, bits) for s in shifts)

        return Codec(integer.size, encode, decode)

    def _aggregate(self, type: ir.Type, size: int) -> Codec:
        codecs = [self[member] for member in members(type) or ()]
        parts = list(zip(member_offsets(self._layout, type), codecs, strict=True))

        def encode(value: Value) -> Sequence[Byte]:
            cells: list[Byte] = [UNDEF] * size
            for (offset, codec), member in zip(parts, value, strict=True):
                cells[offset : offset + codec.size] = codec.encode(member)
            return cells

        def decode(cells: list[Byte]) -> Value:
            return tuple([codec.decode(cells[at : at + codec.size]) for at, codec in parts])

        return Codec(size, encode, decode)
