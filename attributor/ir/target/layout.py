"""Sizes, alignments and offsets, from a module's `target datalayout`."""

from __future__ import annotations

from collections.abc import Iterable

from attributor.errors import AttributorError
from attributor.ir.errors import IRError
from attributor.ir.model.constants import ConstantInt, uniform_integer
from attributor.ir.model.types import (
    ArrayType,
    FloatType,
    IntType,
    PointerType,
    StructType,
    Type,
    VectorType,
    X86Type,
    parts_first,
)
from attributor.ir.model.values import Value
from attributor.ir.target.triples import implied_layout

_LARGEST_SIZE = 1 << 128  # or nested arrays would make numbers as long as the file


def _round_up(size: int, align: int) -> int:
    return -(-size // align) * align


def _natural_align(bits: int) -> int:
    return 1 << max((bits + 7) // 8 - 1, 0).bit_length()


def _align(bits: str) -> int:
    align = max(int(bits) // 8, 1)
    if align.bit_count() != 1 or align >> 16:
        raise ValueError(bits)
    return align


def _space(digits: str) -> int:
    if int(digits) >> 24:
        raise ValueError(digits)
    return int(digits)


class DataLayout:
    """Everything is in bytes unless its name says bits. `str()` gives the layout string."""

    is_known = True
    """False if it stands in for the layout of a target that we do not know."""

    def __init__(self, text: str = "") -> None:
        self._text = text
        self.big_endian = False
        self.alloca_address_space = self.global_address_space = self.program_address_space = 0
        self._aggregate_align = 1
        self._aligns: dict[str, dict[int, int]] = {
            "i": {1: 1, 8: 1, 16: 2, 32: 4, 64: 4},
            "f": {},
            "v": {},
        }
        self._pointers = {0: (64, 8, 64)}  # bits, alignment, index bits
        self._preferred = {("i", 64): 8, ("a", 0): 8}  # by letter, and width or address space
        self._space_names: dict[str, int] = {}
        self._non_integral: set[int] = set()
        self._measures: dict[Type, tuple[int | None, int]] = {}  # store size, alignment
        self._offsets: dict[Type, list[int]] = {}
        for part in text.split("-") if text else ():
            try:
                self._apply(part)
            except (ValueError, IndexError):
                raise IRError(f"'{part}' is not valid in a data layout", "<data layout>") from None

    @classmethod
    def for_triple(cls, triple: str, llvm_version: int = 22) -> DataLayout | None:
        """The layout that this LLVM gives the target. None for a target that we do not know."""
        text = implied_layout(triple, llvm_version)
        return None if text is None else cls(text)

    def _apply(self, part: str) -> None:
        letter, (head, *rest) = part[0], part[1:].split(":")
        if part in ("e", "E"):
            self.big_endian = part == "E"
        elif letter == "A":
            self.alloca_address_space = _space(head)
        elif letter == "G":
            self.global_address_space = _space(head)
        elif letter == "P":
            self.program_address_space = _space(head)
        elif letter == "p":
            number, _, name = head.partition("(")
            space = int(number.lstrip("ue") or 0)
            if name:
                self._space_names[name.removesuffix(")")] = space
            bits = int(rest[0])
            index_bits = int(rest[3]) if len(rest) > 3 else bits
            if not 0 < index_bits <= bits < 1 << 24:
                raise ValueError(part)
            self._pointers[space] = (bits, _align(rest[1]), index_bits)
            self._preferred["p", space] = _align(rest[1:3][-1])
            if head.startswith(("u", "e")):
                self._non_integral.add(space)
        elif letter in self._aligns:
            self._aligns[letter][int(head)] = _align(rest[0])
            self._preferred[letter, int(head)] = _align(rest[:2][-1])
        elif letter == "a":
            self._aggregate_align = _align(rest[0])
            self._preferred["a", 0] = _align(rest[:2][-1])
        elif part.startswith("ni:"):
            self._non_integral.update(map(int, rest))
        elif letter not in "nmSFs":
            raise ValueError(part)

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"DataLayout({self._text!r})"

    def _pointer(self, address_space: int) -> tuple[int, int, int]:
        return self._pointers.get(address_space) or self._pointers[0]

    def pointer_bits(self, address_space: int = 0) -> int:
        return self._pointer(address_space)[0]

    def index_bits(self, address_space: int = 0) -> int:
        return self._pointer(address_space)[2]

    def address_space_named(self, name: str) -> int | None:
        """What `addrspace("name")` means: "A", "G", "P", or a name that the layout gives."""
        standard = {
            "A": self.alloca_address_space,
            "G": self.global_address_space,
            "P": self.program_address_space,
        }
        return (self._space_names | standard).get(name)

    def is_non_integral(self, address_space: int) -> bool:
        return address_space in self._non_integral

    def store_size(self, type: Type) -> int | None:
        """The bytes that a store may overwrite; None if the type is unsized or scalable."""
        return (self._measures.get(type) or self._measure(type))[0]

    def alloc_size(self, type: Type) -> int | None:
        """The distance between array elements; None if the type is unsized or scalable."""
        size, align = self._measures.get(type) or self._measure(type)
        return None if size is None else -(-size // align) * align

    def abi_align(self, type: Type) -> int:
        return self._measure(type)[1]

    def preferred_align(self, type: Type) -> int:
        """The alignment that the target would rather give an object. It is at least the ABI's."""
        least = self.abi_align(type)
        while isinstance(type, ArrayType):
            type = type.element
        match type:
            case IntType(bits):
                entry = "i", self._nearest_width(bits)
            case FloatType(bits=bits):
                entry = "f", bits
            case PointerType(space):
                entry = "p", space if space in self._pointers else 0
            case VectorType(element, count):
                entry = "v", self._scalar_bits(element) * count
            case StructType():
                entry = "a", 0
            case _:
                return least
        return max(least, self._preferred.get(entry, 1))

    def field_offset(self, struct: StructType, index: int) -> int:
        if self._measure(struct)[0] is None:
            raise AttributorError(f"{struct} has no fixed layout")
        return self._offsets[struct][index]

    def gep_offset(
        self, source_type: Type, indices: Iterable[Value], address_space: int = 0
    ) -> tuple[int, list[tuple[Value, int]]] | None:
        """What a `getelementptr` adds: constant bytes, and (index, scale) for each other index.

        The constant is signed and wraps at the index width. The result is None for a vector
        of indices, or where a step has no fixed size.
        """
        bits = self.index_bits(address_space)
        constant, variable = 0, []
        current: Type | None = None
        for index in indices:
            if not isinstance(index.type, IntType):
                return None
            if isinstance(current, StructType):
                field = uniform_integer(index)
                if field is None or field >= len(current.fields):
                    return None
                if field:
                    if self.store_size(current) is None:
                        return None
                    constant += self._offsets[current][field]
                current = current.fields[field]
                continue
            is_lane = isinstance(current, VectorType)
            if current is None:
                current = source_type
            elif isinstance(current, ArrayType | VectorType):
                current = current.element
            else:
                return None
            if isinstance(index, ConstantInt) and not index.signed:
                continue
            scale = self._lane_size(current) if is_lane else self.alloc_size(current)
            if scale is None:
                return None
            if isinstance(index, ConstantInt):
                constant += index.signed * scale
            elif scale:
                variable.append((index, scale))
        if constant.bit_length() < bits:
            return constant, variable
        half = 1 << bits - 1
        return (constant + half) % (2 * half) - half, variable

    def _lane_size(self, element: Type) -> int | None:
        """The distance between a vector's elements, which are packed by bits."""
        size, odd_bits = divmod(self._scalar_bits(element), 8)
        return None if odd_bits or not size else size

    def _measure(self, type: Type) -> tuple[int | None, int]:
        measures = self._measures
        if type not in measures:
            for current in parts_first(type, measures.__contains__):
                measures[current] = self._measure_from_members(current)
        return measures[type]

    def _scalar_bits(self, type: Type) -> int:
        if isinstance(type, PointerType):
            return self.pointer_bits(type.address_space)
        return type.bits if isinstance(type, IntType | FloatType) else 0

    def _nearest_width(self, bits: int) -> int:
        """The width of the listed integer type whose alignment an integer of `bits` has."""
        listed = self._aligns["i"]
        return min((width for width in listed if width >= bits), default=max(listed))

    def _measure_from_members(self, type: Type) -> tuple[int | None, int]:
        match type:
            case IntType(bits):
                return (bits + 7) // 8, self._aligns["i"][self._nearest_width(bits)]
            case FloatType():
                return type.bits // 8, self._aligns["f"].get(type.bits, _natural_align(type.bits))
            case PointerType(address_space):
                bits, align, _ = self._pointer(address_space)
                return (bits + 7) // 8, align
            case VectorType(element, count, scalable):
                bits = self._scalar_bits(element) * count
                align = self._aligns["v"].get(bits, _natural_align(bits))
                return None if scalable or not bits else (bits + 7) // 8, align
            case ArrayType(element, count):
                size = self.alloc_size(element)
                if size is None or size * count > _LARGEST_SIZE:
                    return None, self.abi_align(element)
                return size * count, self.abi_align(element)
            case StructType() if not type.is_opaque:
                return self._measure_struct(type)
            case X86Type(name):
                return (8, 8) if name == "x86_mmx" else (1024, 64)
        return None, 1

    def _measure_struct(self, struct: StructType) -> tuple[int | None, int]:
        aligns = [1 if struct.packed else self.abi_align(field) for field in struct.fields]
        widest = max(aligns, default=1)
        abi_align = 1 if struct.packed else max(widest, self._aggregate_align)
        end, offsets = 0, []
        for field, align in zip(struct.fields, aligns, strict=True):
            size = self.alloc_size(field)
            if size is None:
                return None, abi_align
            offsets.append(_round_up(end, align))
            end = offsets[-1] + size
        self._offsets[struct] = offsets
        return _round_up(end, widest) if end <= _LARGEST_SIZE else None, abi_align
