"""Pointer arithmetic that can be read off the instructions, with no deduction."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from attributor.attributes._program import intrinsic
from attributor.ir import (
    Alloca,
    Call,
    Cast,
    Constant,
    ConstantExpr,
    ConstantInt,
    DataLayout,
    GetElementPtr,
    GlobalVariable,
    IntType,
    Load,
    MemoryAccess,
    PointerType,
    Store,
    Type,
    Value,
)

_MAX_STEPS = 32
_SAME_ADDRESS = ("launder.invariant.group", "strip.invariant.group", "ssa.copy")


class Address(NamedTuple):
    """A pointer as `base + offset + sum(index * scale)`. An offset of None is not known."""

    base: Value
    offset: int | None
    indices: Sequence[tuple[Value, int]] = ()
    inbounds: bool = True

    @property
    def constant(self) -> int | None:
        return None if self.indices else self.offset


def step(layout: DataLayout, pointer: Value) -> Address | None:
    """How a pointer comes from one other, into the same object; None if it does not."""
    if not isinstance(pointer.type, PointerType):
        return None
    if isinstance(pointer, GetElementPtr | ConstantExpr) and pointer.source_type is not None:
        base, *indices = pointer.operands
        found = layout.gep_offset(pointer.source_type, indices, pointer.type.address_space)
        inbounds = "inbounds" in pointer.flags
        return Address(base, *found, inbounds) if found else Address(base, None, (), inbounds)
    if isinstance(pointer, Cast | ConstantExpr):
        base = pointer.operands[0]
        copies = pointer.opcode in ("bitcast", "addrspacecast")
        return Address(base, 0) if copies and isinstance(base.type, PointerType) else None
    if isinstance(pointer, Call) and (name := intrinsic(pointer)):
        if name.startswith((*_SAME_ADDRESS, "threadlocal.address")):
            return Address(pointer.operands[0], 0)
        if name.startswith("ptrmask"):
            return Address(pointer.operands[0], None, (), False)
    return None


def arithmetic(layout: DataLayout, pointer: Value) -> Address | None:
    """`step`, but only where the address is the base's plus the offset."""
    found = step(layout, pointer)
    if found is None or found.base.type is not pointer.type or isinstance(pointer, Call):
        return None
    return found


def stripped(layout: DataLayout, pointer: Value) -> Address:
    """A pointer as an offset from what it is computed from, over a limited number of steps."""
    total = Address(pointer, 0)
    for _ in range(_MAX_STEPS):
        one = step(layout, total.base)
        if one is None:
            break
        offset = None
        if total.offset is not None and one.offset is not None:
            offset = wrapped(layout, one.base, total.offset + one.offset)
        indices = (*total.indices, *one.indices)
        total = Address(one.base, offset, indices, total.inbounds and one.inbounds)
    return total


def wrapped(layout: DataLayout, pointer: Value, offset: int) -> int:
    """An offset as the signed number that it is in the pointer's index width."""
    if -0x80 <= offset < 0x80:
        return offset
    half = 1 << layout.index_bits(getattr(pointer.type, "address_space", 0)) - 1
    return (offset + half) % (2 * half) - half


def displaced(layout: DataLayout, base: Constant, offset: int) -> Constant:
    """The constant for `base + offset` bytes."""
    if isinstance(base, ConstantExpr) and (inner := arithmetic(layout, base)):
        if inner.constant is not None and isinstance(inner.base, Constant):
            base, offset = inner.base, wrapped(layout, base, offset + inner.constant)
    if offset == 0:
        return base
    index = IntType(layout.index_bits(getattr(base.type, "address_space", 0)))
    operands = [base, ConstantInt(index, offset)]
    return ConstantExpr("getelementptr", base.type, operands, source_type=IntType(8))


def object_size(layout: DataLayout, value: Value) -> int | None:
    """The bytes of a global variable, or of a stack slot with a constant count."""
    if isinstance(value, GlobalVariable):
        return layout.store_size(value.value_type)
    if not isinstance(value, Alloca):
        return None
    size, count = layout.alloc_size(value.allocated_type), value.count
    if size is None or count is None:
        return size
    return size * count.value if isinstance(count, ConstantInt) else None


def accessed_type(access: MemoryAccess) -> Type:
    """The type of the memory that a load, a store or an atomic update touches."""
    if isinstance(access, Load):
        return access.type
    return access.value.type if isinstance(access, Store) else access.operands[1].type
