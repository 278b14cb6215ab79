"""Instructions that compute a value or access memory."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Self

from attributor.ir.edit import journal
from attributor.ir.errors import EditError
from attributor.ir.model.instruction import Instruction
from attributor.ir.model.types import (
    I1,
    VOID,
    PointerType,
    StructType,
    Type,
    VectorType,
    member_type,
    shaped_like,
)
from attributor.ir.model.values import Editable, Value, editable, operand

if TYPE_CHECKING:
    from attributor.ir.model.function import Block


class UnaryOp(Instruction):
    """`fneg`."""

    __slots__ = ("opcode",)
    __match_args__ = ("opcode", "value")
    value: Value = operand(0)

    def __init__(
        self, opcode: str, value: Value, *, flags: Iterable[str] = (), name: str = ""
    ) -> None:
        Instruction.__init__(self, value.type, [value], name, flags)
        self.opcode = opcode


class BinaryOp(Instruction):
    """An arithmetic, shift or bitwise operation on two values of one type, named by `opcode`."""

    __slots__ = ("opcode",)
    __match_args__ = ("opcode", "left", "right")
    left: Value = operand(0)
    right: Value = operand(1)

    def __init__(
        self, opcode: str, left: Value, right: Value, *, flags: Iterable[str] = (), name: str = ""
    ) -> None:
        Instruction.__init__(self, left.type, [left, right], name, flags)
        self.opcode = opcode


class Cast(Instruction):
    """A conversion of `value` to `type`, named by `opcode`: `zext`, `ptrtoint` and the rest."""

    __slots__ = ("opcode",)
    __match_args__ = ("opcode", "value", "type")
    value: Value = operand(0)

    def __init__(
        self, opcode: str, value: Value, type: Type, *, flags: Iterable[str] = (), name: str = ""
    ) -> None:
        Instruction.__init__(self, type, [value], name, flags)
        self.opcode = opcode


class Compare(Instruction):
    """A comparison of `left` and `right` by `predicate`."""

    __slots__ = ("predicate",)
    __match_args__ = ("predicate", "left", "right")
    left: Value = operand(0)
    right: Value = operand(1)

    def __init__(
        self,
        predicate: str,
        left: Value,
        right: Value,
        *,
        flags: Iterable[str] = (),
        name: str = "",
    ) -> None:
        Instruction.__init__(self, shaped_like(left.type, I1), [left, right], name, flags)
        self.predicate = predicate


class ICmp(Compare):
    """`icmp`: a comparison of integers or pointers."""

    __slots__ = ()
    opcode = "icmp"


class FCmp(Compare):
    """`fcmp`: a comparison of floating-point values."""

    __slots__ = ()
    opcode = "fcmp"


class Select(Instruction):
    """`select`: `if_true` or `if_false`, lane by lane if `condition` is a vector."""

    __slots__ = ()
    __match_args__ = ("condition", "if_true", "if_false")
    opcode = "select"
    condition: Value = operand(0)
    if_true: Value = operand(1)
    if_false: Value = operand(2)

    def __init__(
        self,
        condition: Value,
        if_true: Value,
        if_false: Value,
        *,
        flags: Iterable[str] = (),
        name: str = "",
    ) -> None:
        Instruction.__init__(self, if_true.type, [condition, if_true, if_false], name, flags)


class Phi(Instruction):
    """The operands are the incoming values. Operand `i` comes from `incoming_blocks[i]`."""

    __slots__ = ("_places", "incoming_blocks")
    opcode = "phi"

    def __init__(
        self,
        type: Type,
        incoming: Iterable[tuple[Value, Block]] = (),
        *,
        flags: Iterable[str] = (),
        name: str = "",
    ) -> None:
        pairs = list(incoming)
        Instruction.__init__(self, type, [value for value, _ in pairs], name, flags)
        self.incoming_blocks = [block for _, block in pairs]
        self._places: dict[Block, int] | None = None  # where entries were; may be out of date

    @property
    def incoming(self) -> list[tuple[Value, Block]]:
        return list(zip(self.operands, self.incoming_blocks, strict=True))

    def add_incoming(self, value: Value, block: Block) -> None:
        if value.type is not self.type:
            raise EditError(f"'{self}' cannot take a value of type {value.type}")
        journal.append_incoming(self, value, block)

    def with_operands(self, operands: Iterable[Value]) -> Self:
        new = super().with_operands(operands)
        new.incoming_blocks, new._places = list(self.incoming_blocks), None
        return new


def after_phis(first: Instruction | None) -> Instruction | None:
    """The first instruction from this one on that is no phi."""
    while isinstance(first, Phi):
        first = first._next
    return first


class Freeze(Instruction):
    """`freeze`: `value`, with some fixed value in place of undef or poison."""

    __slots__ = ()
    __match_args__ = ("value",)
    opcode = "freeze"
    value: Value = operand(0)

    def __init__(self, value: Value, *, name: str = "") -> None:
        Instruction.__init__(self, value.type, [value], name)


class ExtractValue(Instruction):
    """`extractvalue`: the member of a struct or an array at `indices`."""

    __slots__ = ("indices",)
    opcode = "extractvalue"
    aggregate: Value = operand(0)

    def __init__(self, aggregate: Value, indices: Iterable[int], *, name: str = "") -> None:
        self.indices = tuple(indices)
        Instruction.__init__(self, _indexed_type(aggregate.type, self.indices), [aggregate], name)


class InsertValue(Instruction):
    """`insertvalue`: a copy of a struct or an array with the member at `indices` replaced."""

    __slots__ = ("indices",)
    opcode = "insertvalue"
    aggregate: Value = operand(0)
    value: Value = operand(1)

    def __init__(
        self, aggregate: Value, value: Value, indices: Iterable[int], *, name: str = ""
    ) -> None:
        self.indices = tuple(indices)
        if (expected := _indexed_type(aggregate.type, self.indices)) is not value.type:
            raise EditError(f"the member has type {expected}, but the value has type {value.type}")
        Instruction.__init__(self, aggregate.type, [aggregate, value], name)


def _indexed_type(type: Type, indices: Iterable[int]) -> Type:
    for index in indices:
        member = member_type(type, index)
        if member is None:
            raise EditError(f"{type} has no member {index}")
        type = member
    return type


def _vector_type(value: Value) -> VectorType:
    if not isinstance(value.type, VectorType):
        raise EditError(f"expected a vector, found {value.type}")
    return value.type


class ExtractElement(Instruction):
    """`extractelement`: one lane of a vector."""

    __slots__ = ()
    opcode = "extractelement"
    vector: Value = operand(0)
    index: Value = operand(1)

    def __init__(self, vector: Value, index: Value, *, name: str = "") -> None:
        Instruction.__init__(self, _vector_type(vector).element, [vector, index], name)


class InsertElement(Instruction):
    """`insertelement`: a copy of a vector with one lane replaced."""

    __slots__ = ()
    opcode = "insertelement"
    vector: Value = operand(0)
    value: Value = operand(1)
    index: Value = operand(2)

    def __init__(self, vector: Value, value: Value, index: Value, *, name: str = "") -> None:
        Instruction.__init__(self, _vector_type(vector), [vector, value, index], name)


class ShuffleVector(Instruction):
    """`shufflevector`: the lanes of `left` and `right` that `mask` picks."""

    __slots__ = ()
    opcode = "shufflevector"
    left: Value = operand(0)
    right: Value = operand(1)
    mask: Value = operand(2)

    def __init__(self, left: Value, right: Value, mask: Value, *, name: str = "") -> None:
        type = shaped_like(_vector_type(mask), _vector_type(left).element)
        Instruction.__init__(self, type, [left, right, mask], name)


class VAArg(Instruction):
    """`va_arg`: the next variable argument of the list at `pointer`."""

    __slots__ = ()
    opcode = "va_arg"
    pointer: Value = operand(0)

    def __init__(self, pointer: Value, type: Type, *, name: str = "") -> None:
        Instruction.__init__(self, type, [pointer], name)


class Alloca(Instruction):
    """`count` is None when it is not written, which means one. `inalloca` is among the flags."""

    __slots__ = ("_align", "allocated_type")
    opcode = "alloca"
    type: PointerType
    align: Editable[int | None] = editable("_align")

    def __init__(
        self,
        allocated_type: Type,
        count: Value | None = None,
        *,
        align: int | None = None,
        address_space: int = 0,
        flags: Iterable[str] = (),
        name: str = "",
    ) -> None:
        operands = [] if count is None else [count]
        Instruction.__init__(self, PointerType(address_space), operands, name, flags)
        self.allocated_type = allocated_type
        self._align = align

    @property
    def count(self) -> Value | None:
        return self.operands[0] if self.operands else None


def element_pointer_type(operands: Sequence[Value]) -> Type:
    """A `getelementptr` gives a vector of pointers if any operand is a vector."""
    for value in operands:
        if isinstance(value.type, VectorType):
            return shaped_like(value.type, operands[0].type.scalar)
    return operands[0].type


class GetElementPtr(Instruction):
    """`getelementptr`: an address from `pointer` and `indices` into `source_type`."""

    __slots__ = ("source_type",)
    opcode = "getelementptr"
    pointer: Value = operand(0)

    def __init__(
        self,
        source_type: Type,
        pointer: Value,
        indices: Iterable[Value],
        *,
        flags: Iterable[str] = (),
        name: str = "",
    ) -> None:
        operands = [pointer, *indices]
        Instruction.__init__(self, element_pointer_type(operands), operands, name, flags)
        self.source_type = source_type

    @property
    def indices(self) -> Sequence[Value]:
        return self.operands[1:]


class MemoryAccess(Instruction):
    """A load, store, `atomicrmw` or `cmpxchg`. `ordering` is None unless it is atomic."""

    __slots__ = ("_align", "ordering", "syncscope", "volatile")
    pointer: Value = operand(0)
    align: Editable[int | None] = editable("_align")
    _align: int | None
    ordering: str | None
    syncscope: str | None
    volatile: bool

    def set_pointer(self, pointer: Value) -> None:
        """Access memory through another pointer, which may be in another address space."""
        if not isinstance(pointer.type, PointerType):
            raise EditError(f"'{self}' needs a pointer, not {pointer.type}")
        journal.set_operand(self, 1 if isinstance(self, Store) else 0, pointer)


class Load(MemoryAccess):
    """`load`: reads a value of `type` at `pointer`."""

    __slots__ = ()
    __match_args__ = ("pointer",)
    opcode = "load"

    def __init__(
        self,
        type: Type,
        pointer: Value,
        *,
        align: int | None = None,
        volatile: bool = False,
        ordering: str | None = None,
        syncscope: str | None = None,
        name: str = "",
    ) -> None:
        Instruction.__init__(self, type, [pointer], name)
        self._align, self.volatile = align, volatile
        self.ordering, self.syncscope = ordering, syncscope


class Store(MemoryAccess):
    """`store`: writes `value` at `pointer`."""

    __slots__ = ()
    __match_args__ = ("value", "pointer")
    opcode = "store"
    value: Value = operand(0)
    pointer: Value = operand(1)

    def __init__(
        self,
        value: Value,
        pointer: Value,
        *,
        align: int | None = None,
        volatile: bool = False,
        ordering: str | None = None,
        syncscope: str | None = None,
    ) -> None:
        Instruction.__init__(self, VOID, [value, pointer])
        self._align, self.volatile = align, volatile
        self.ordering, self.syncscope = ordering, syncscope


class AtomicRMW(MemoryAccess):
    """`atomicrmw`: applies `operation` to memory and `value`, and gives what was there before."""

    __slots__ = ("operation",)
    opcode = "atomicrmw"
    value: Value = operand(1)

    def __init__(
        self,
        operation: str,
        pointer: Value,
        value: Value,
        ordering: str = "seq_cst",
        *,
        align: int | None = None,
        volatile: bool = False,
        syncscope: str | None = None,
        name: str = "",
    ) -> None:
        Instruction.__init__(self, value.type, [pointer, value], name)
        self.operation = operation
        self._align, self.volatile = align, volatile
        self.ordering, self.syncscope = ordering, syncscope


class CmpXchg(MemoryAccess):
    """`cmpxchg`: stores `replacement` if memory holds `expected`. Gives (old value, success)."""

    __slots__ = ("failure_ordering", "weak")
    opcode = "cmpxchg"
    expected: Value = operand(1)
    replacement: Value = operand(2)

    def __init__(
        self,
        pointer: Value,
        expected: Value,
        replacement: Value,
        ordering: str = "seq_cst",
        failure_ordering: str = "seq_cst",
        *,
        weak: bool = False,
        align: int | None = None,
        volatile: bool = False,
        syncscope: str | None = None,
        name: str = "",
    ) -> None:
        type = StructType([expected.type, I1])
        Instruction.__init__(self, type, [pointer, expected, replacement], name)
        self.failure_ordering, self.weak = failure_ordering, weak
        self._align, self.volatile = align, volatile
        self.ordering, self.syncscope = ordering, syncscope


class Fence(Instruction):
    """`fence`: orders the accesses around it."""

    __slots__ = ("ordering", "syncscope")
    opcode = "fence"

    def __init__(self, ordering: str = "seq_cst", *, syncscope: str | None = None) -> None:
        Instruction.__init__(self, VOID, [])
        self.ordering, self.syncscope = ordering, syncscope
