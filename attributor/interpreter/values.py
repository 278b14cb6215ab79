"""What registers and memory hold.

A defined integer is an unsigned `int`, a float is a `float`, and a vector, array or struct is a
`tuple`. The classes here are the rest.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from enum import Enum
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from attrs import define, field, frozen

if TYPE_CHECKING:
    from attributor import ir

    from .observe.record import Activation
    from .observe.rules import ObjectRule, PointerRule

Value: TypeAlias = Any
"""A value in a run. The IR's type says its class, so a union would only cost casts."""
# One byte of memory: an int, POISON, UNDEF, UndefBits or a Fragment.
Byte: TypeAlias = Any


class Marker(Enum):
    POISON = "poison"
    UNDEF = "undef"

    def __repr__(self) -> str:
        return self.value

    __str__ = __repr__


POISON = Marker.POISON
"""The value `poison`, of any scalar type."""
UNDEF = Marker.UNDEF
"""The value `undef`, of any scalar type."""


@frozen
class UndefBits:
    """An integer whose bits in `mask` are undef. `value` has the others.

    If `samples` is not empty the bits are not independent, and only these values are certain
    to be possible.
    """

    value: int
    mask: int
    samples: tuple[int, ...] = ()

    def __str__(self) -> str:
        return f"{self.value:#x} with undef bits {self.mask:#x}"


class Chosen(int):
    """An integer that another seed may make different: an address, or a frozen undef.

    `pointers` are those that it was computed from. With `is_address`, it is the address of
    the first of them.
    """

    cause: str
    pointers: tuple[Pointer, ...]
    is_address: bool

    def __new__(
        cls, value: int, cause: str, pointers: tuple[Pointer, ...] = (), is_address: bool = False
    ) -> Chosen:
        self = super().__new__(cls, value)
        self.cause, self.pointers, self.is_address = cause, pointers, is_address
        return self


@frozen
class WideFloat:
    """An `x86_fp80` or `fp128`, which a Python float cannot hold, as its bit pattern."""

    bits: int


@define(eq=False, repr=False)
class MemoryObject:
    """One allocation. `kind` is "global", "function", "block", "stack" or "heap".

    `name` is the same in every run for a global (`@g`) and for a `Buffer` (`buffer0`).
    `serial` orders allocations, and is 0 for a global.
    """

    kind: str
    name: str
    size: int
    align: int
    address: int
    address_space: int
    serial: int
    cells: list[Byte]
    origin: ir.Value | None = None  # the global, block, alloca or allocating call
    owner: Activation | None = None  # of a stack object
    maker: Activation | None = None  # the call that allocated it, in a recorded run
    is_live: bool = True
    is_freed: bool = False  # a stack object between lifetime markers is dead but not freed
    is_constant: bool = False
    family: str = ""  # of the allocator
    _initial: list[Byte] | None = field(default=None, init=False)
    _invariant: set[int] | None = field(default=None, init=False)
    _rules: tuple[ObjectRule, ...] = field(default=(), init=False)
    # Of a definition that was replaced, and that only the module's aliases still name.
    _is_shadowed: bool = field(default=False, init=False)

    def __repr__(self) -> str:
        return self.name

    @property
    def gpu_space(self) -> int:
        """The address space in which a GPU keeps it: 5 for the stack, and 1 if none is named."""
        return 5 if self.kind == "stack" else self.address_space or 1


@define(eq=False, repr=False)
class Tag:
    """Marks the pointers that are based on argument `index` of one activation."""

    activation: Activation
    index: int
    outer: Tag | None  # what the passed pointer was based on

    def __repr__(self) -> str:
        return f"argument {self.index} of {self.activation.function.reference}"


@define(unsafe_hash=True, repr=False, weakref_slot=False)
class Pointer:
    """An address, and the object that it may access. Null has no object.

    Two pointers are equal if their objects and addresses are.
    """

    object: MemoryObject | None = field(hash=False)
    address: int
    _tag: Tag | None = field(default=None, eq=False)
    _rules: tuple[PointerRule, ...] = field(default=(), eq=False)
    _cells: list[Byte] | None = field(default=None, eq=False, init=False)

    @property
    def offset(self) -> int:
        """From the start of the object; the address itself if there is none."""
        offset = self.address - (self.object.address if self.object else 0)
        return offset - (1 << 64) if offset >> 63 > 0 else offset

    @property
    def is_null(self) -> bool:
        return self.address == 0

    @property
    def is_in_bounds(self) -> bool:
        """Whether it points into its object or just past it, be the object live or not."""
        target = self.object
        return target is not None and 0 <= self.address - target.address <= target.size

    @property
    def dereferenceable(self) -> int:
        """How many bytes can be read from here now. The record has the number for earlier times."""
        target = self.object
        if target is None or target.is_freed or self.address < target.address:
            return 0
        return max(target.address + target.size - self.address, 0)

    @property
    def based_on(self) -> frozenset[Tag]:
        tags, tag = [], self._tag
        while tag is not None:
            tags.append(tag)
            tag = tag.outer
        return frozenset(tags)

    def is_based_on(self, activation: Activation, index: int | None = None) -> bool:
        """Whether it comes from that argument of the activation, or without `index` from any."""
        tag = self._tag
        while tag is not None and tag.activation.serial >= activation.serial:
            if tag.activation is activation:
                return index is None or tag.index == index
            tag = tag.outer
        return False

    def __add__(self, distance: int) -> Pointer:
        return Pointer(self.object, (self.address + distance) % (1 << 64), self._tag, self._rules)

    def __repr__(self) -> str:
        if self.object is None:
            return f"address {self.address:#x}" if self.address else "null"
        return f"{self.object}{self.offset:+}" if self.offset else str(self.object)


NULL = Pointer(None, 0)
"""The null pointer."""


def start_of(target: MemoryObject) -> Pointer:
    return Pointer(target, target.address)


class Fragment(NamedTuple):
    """Byte number `position`, from the least significant, of a pointer or a `Chosen` in memory."""

    value: Value
    position: int


@frozen(eq=False)
class Buffer:
    """An argument that points to fresh heap memory. Passed twice, it is the same memory.

    `contents` is the bytes, or a number of uninitialised ones. `buffer + 4` points into it.
    """

    contents: bytes | int
    align: int = 16
    offset: int = 0
    _whole: Buffer | None = field(default=None, repr=False)

    @property
    def whole(self) -> Buffer:
        return self._whole or self

    def __add__(self, distance: int) -> Buffer:
        return Buffer(self.contents, self.align, self.offset + distance, self.whole)


def scalars(value: Value) -> Iterator[Value]:
    if type(value) is tuple:
        for member in value:
            yield from scalars(member)
    else:
        yield value


def is_well_defined(value: Value) -> bool:
    """Whether no bit of it is undef or poison."""
    if type(value) is tuple:
        return all(map(is_well_defined, value))
    return type(value) is not Marker and type(value) is not UndefBits


def identical(left: Value, right: Value) -> bool:
    """Equality that tells 0.0 from -0.0, and takes a NaN to be itself."""
    if type(left) is float and type(right) is float:
        return struct.pack("d", left) == struct.pack("d", right)
    if type(left) is tuple and type(right) is tuple:
        return len(left) == len(right) and all(map(identical, left, right))
    return bool(left == right)


def signed(value: int, bits: int) -> int:
    """An unsigned value of that width, read as two's complement."""
    return value - (1 << bits) if value >> bits - 1 else int(value)


def show(value: Value) -> str:
    """A value as messages write it."""
    if type(value) is tuple:
        return f"{{{', '.join(map(show, value))}}}"
    if isinstance(value, int) and value.bit_length() > 128:
        return hex(value)
    return "void" if value is None else str(value)
