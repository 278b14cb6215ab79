"""Pointer arithmetic that can be read off the instructions, with no deduction."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from attributor.attributes._program import body, intrinsic
from attributor.engine import Input, Query
from attributor.ir import (
    Alloca,
    Call,
    Cast,
    Constant,
    ConstantExpr,
    ConstantInt,
    DataLayout,
    Function,
    GetElementPtr,
    GlobalVariable,
    Instruction,
    IntType,
    Load,
    MemoryAccess,
    PointerType,
    Store,
    Type,
    Value,
)

_MAX_STEPS = 32
_SAME_ADDRESS = (
    "launder.invariant.group",
    "strip.invariant.group",
    "ssa.copy",
    "threadlocal.address",
)
_MOVING = (GetElementPtr, Cast, Call, ConstantExpr)
_OFFSETTING = (GetElementPtr, ConstantExpr)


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
    if not isinstance(pointer, _MOVING) or not isinstance(pointer.type, PointerType):
        return None
    base = pointer.operands[0]
    if isinstance(pointer, _OFFSETTING) and pointer.source_type is not None:
        indices = pointer.operands[1:]
        found = layout.gep_offset(pointer.source_type, indices, pointer.type.address_space)
        offset, variable = found or (None, ())
        return Address(base, offset, variable or (), "inbounds" in pointer.flags)
    if not isinstance(pointer, Call):
        copies = pointer.opcode in ("bitcast", "addrspacecast")
        return Address(base, 0) if copies and isinstance(base.type, PointerType) else None
    name = intrinsic(pointer)
    if name.startswith(_SAME_ADDRESS):
        return Address(base, 0)
    return Address(base, None, (), False) if name.startswith("ptrmask") else None


def arithmetic(layout: DataLayout, pointer: Value) -> Address | None:
    """`step`, but only where the address is the base's plus the offset."""
    return _if_plain_sum(pointer, step(layout, pointer))


def _if_plain_sum(pointer: Value, found: Address | None) -> Address | None:
    if found is None or found.base.type is not pointer.type or isinstance(pointer, Call):
        return None
    return found


def stripped(layout: DataLayout, pointer: Value) -> Address:
    """A pointer as an offset from what it is computed from, over a limited number of steps."""
    return _added_up(layout, pointer, lambda value: step(layout, value))


def _added_up(
    layout: DataLayout, pointer: Value, step_from: Callable[[Value], Address | None]
) -> Address:
    total = step_from(pointer)
    if total is None:
        return Address(pointer, 0)
    for _ in range(_MAX_STEPS - 1):
        one = step_from(total.base)
        if one is None:
            break
        offset = None
        if total.offset is not None and one.offset is not None:
            offset = wrapped(layout, one.base, total.offset + one.offset)
        indices = (*total.indices, *one.indices)
        total = Address(one.base, offset, indices, total.inbounds and one.inbounds)
    return total


class Addresses(NamedTuple):
    """`step` and `stripped` of each pointer that a function computes from another."""

    steps: Mapping[Value, Address]
    totals: Mapping[Value, Address]


@Input
def addresses(q: Query, function: Function) -> Addresses:
    layout = q.program.data_layout
    steps: dict[Value, Address] = {}
    for block in body(q, function):
        for pointer in block.instructions:
            if isinstance(pointer, _MOVING) and (moved := step(layout, pointer)):
                steps[pointer] = moved

    def step_from(value: Value) -> Address | None:
        return step(layout, value) if isinstance(value, ConstantExpr) else steps.get(value)

    totals = steps.copy()
    for value, moved in steps.items():
        if isinstance(moved.base, _MOVING):
            totals[value] = _added_up(layout, value, step_from)
    return Addresses(steps, totals)


def step_of(q: Query, pointer: Value) -> Address | None:
    """`step`, worked out once in a solve."""
    if not isinstance(pointer, _MOVING):
        return None
    if isinstance(pointer, Instruction):
        return addresses(q, pointer.block.function).steps.get(pointer)
    return step(q.program.data_layout, pointer)


def arithmetic_of(q: Query, pointer: Value) -> Address | None:
    """`arithmetic`, worked out once in a solve."""
    return _if_plain_sum(pointer, step_of(q, pointer))


def address_of(q: Query, pointer: Value) -> Address:
    """`stripped`, worked out once in a solve."""
    if not isinstance(pointer, _MOVING):
        return Address(pointer, 0)
    if isinstance(pointer, Instruction):
        return addresses(q, pointer.block.function).totals.get(pointer) or Address(pointer, 0)
    return stripped(q.program.data_layout, pointer)


def base_of(q: Query, pointer: Value) -> Value:
    """What a pointer is computed from by offsets and casts."""
    if not isinstance(pointer, _MOVING):
        return pointer
    if isinstance(pointer, Instruction):
        found = addresses(q, pointer.block.function).totals.get(pointer)
        return pointer if found is None else found.base
    return stripped(q.program.data_layout, pointer).base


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
        return layout.alloc_size(value.value_type)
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
