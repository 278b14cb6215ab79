"""What the generator knows of a value, and what parameters and results promise of theirs.

Runs are mostly defined because each side keeps these promises. They do not appear in the IR,
except now and then as attributes, so an analysis has to find them out.
"""

from __future__ import annotations

from enum import Enum, auto

import attrs

DATA_BYTES = 8
DATA_ALIGN = 4
PAIR_TYPE = "{ i32, ptr }"


class Kind(Enum):
    INT = auto()  # an i32 that is neither undef nor poison
    LOOSE = auto()  # any i32
    FUEL = auto()  # an INT that falls with each recursive call
    DATA = auto()  # points to DATA_BYTES of integers that may be written
    VIEW = auto()  # points to four bytes that may be read, at any alignment
    MAYBE = auto()  # DATA or null
    LOW = auto()  # DATA or null, for a function that may access null
    UNIQUE = auto()  # DATA that nothing else points to
    OWNED = auto()  # DATA on the heap, for the receiver to free
    COPY = auto()  # DATA passed byval
    OPAQUE = auto()  # any pointer; it is never accessed
    SLOT = auto()  # points to a DATA pointer
    CODE = auto()  # points to a function with the module's shared signature
    PAIR = auto()  # an INT and a DATA pointer in a struct
    VECTOR = auto()  # of integers; never a parameter or a result

    @property
    def type(self) -> str:
        if self is Kind.PAIR:
            return PAIR_TYPE
        return "i32" if self in (Kind.INT, Kind.LOOSE, Kind.FUEL) else "ptr"


@attrs.frozen
class Contract:
    kind: Kind
    attributes: str = ""
    below: int | None = None  # a power of two that an INT stays under
    is_binding: bool = False  # each call must state the attributes too

    @property
    def as_parameter(self) -> str:
        return f"{self.kind.type} {self.attributes}".rstrip()


@attrs.frozen
class Signature:
    parameters: tuple[Contract, ...]
    result: Contract | None

    @property
    def result_type(self) -> str:
        return self.result.kind.type if self.result else "void"

    @property
    def as_result(self) -> str:
        return f"{self.result.attributes if self.result else ''} {self.result_type}".lstrip()


@attrs.define(eq=False)
class Storage:
    """An object that the function being generated allocated or owns."""

    pointer: str
    on_heap: bool
    loop_depth: int
    alive: bool = True
    initialized: bool = True
    escaped: bool = False


@attrs.frozen
class Value:
    """An operand. A pointer has the kind DATA, SLOT, CODE or OPAQUE."""

    text: str
    type: str
    kind: Kind = Kind.INT
    defined: bool = True  # expected to be neither undef nor poison
    ahead: int = 0  # bytes of its object from here on
    behind: int = 0
    align: int = 1
    writable: bool = False
    nullable: bool = False
    storage: frozenset[Storage] = frozenset()  # those it may point into

    def __str__(self) -> str:
        return f"{self.type} {self.text}"

    @property
    def alive(self) -> bool:
        return all(storage.alive for storage in self.storage)

    @property
    def is_initialized(self) -> bool:
        return all(storage.initialized for storage in self.storage)

    @property
    def on_stack(self) -> bool:
        return any(not storage.on_heap for storage in self.storage)

    def offers(self, size: int, align: int = 1, write: bool = False) -> bool:
        """Whether it points to that many bytes of integers, unless it is null."""
        return (
            self.kind is Kind.DATA
            and self.ahead >= size
            and self.align >= align
            and (self.writable or not write)
            and self.alive
        )

    def moved(self, text: str, offset: int) -> Value:
        align = min(self.align, offset & -offset) if offset else self.align
        ahead, behind = self.ahead - offset, self.behind + offset
        return attrs.evolve(self, text=text, ahead=ahead, behind=behind, align=align)

    def merged(self, text: str, other: Value) -> Value:
        """What holds of a value that is either this one or `other`."""
        return Value(
            text,
            self.type,
            self.kind if self.kind is other.kind else Kind.OPAQUE,
            self.defined and other.defined,
            min(self.ahead, other.ahead),
            min(self.behind, other.behind),
            min(self.align, other.align),
            self.writable and other.writable,
            self.nullable or other.nullable,
            self.storage | other.storage,
        )


def data_pointer(text: str, size: int = DATA_BYTES, align: int = DATA_ALIGN) -> Value:
    return Value(text, "ptr", Kind.DATA, ahead=size, align=align, writable=True)


NULL = attrs.evolve(data_pointer("null"), nullable=True)


def received(text: str, kind: Kind, storage: frozenset[Storage] = frozenset()) -> Value:
    """A parameter or a call's result, as its contract describes it."""
    match kind:
        case Kind.INT | Kind.FUEL | Kind.LOOSE:
            return Value(text, "i32", defined=kind is not Kind.LOOSE)
        case Kind.VIEW:
            return Value(text, "ptr", Kind.DATA, ahead=4, storage=storage)
        case Kind.OPAQUE | Kind.SLOT | Kind.CODE | Kind.PAIR:
            return Value(text, kind.type, kind, kind is not Kind.OPAQUE, storage=storage)
        case _:
            return attrs.evolve(data_pointer(text), nullable=kind is Kind.MAYBE, storage=storage)
