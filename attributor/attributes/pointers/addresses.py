"""Pointer arithmetic that can be read off the instructions, with no deduction."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from attributor import ir
from attributor.attributes.framework.semantics import MEMORY_INTRINSICS, intrinsic
from attributor.attributes.value.ssa import definition, ssa_form
from attributor.engine import Input, Query

_MAX_STEPS = 32
_MAX_INDICES = 16
_SAME_ADDRESS = (
    "launder.invariant.group",
    "strip.invariant.group",
    "ssa.copy",
    "threadlocal.address",
)
_MOVING = (ir.GetElementPtr, ir.Cast, ir.Call, ir.ConstantExpr)
_OFFSETTING = (ir.GetElementPtr, ir.ConstantExpr)


class Address(NamedTuple):
    """A pointer as `base + offset + sum(index * scale)`. An offset of None is not known."""

    base: ir.Value
    offset: int | None
    indices: Sequence[tuple[ir.Value, int]] = ()
    inbounds: bool = True

    @property
    def constant(self) -> int | None:
        return None if self.indices else self.offset


def _step(layout: ir.DataLayout, pointer: ir.Value, operands: Sequence[ir.Value]) -> Address | None:
    """How a pointer comes from one other, into the same object; None if it does not."""
    if not isinstance(pointer, _MOVING) or not isinstance(pointer.type, ir.PointerType):
        return None
    base = operands[0]
    if isinstance(pointer, _OFFSETTING) and pointer.source_type is not None:
        found = layout.gep_offset(pointer.source_type, operands[1:], pointer.type.address_space)
        offset, variable = found or (None, ())
        return Address(base, offset, variable or (), "inbounds" in pointer.flags)
    if not isinstance(pointer, ir.Call):
        copies = pointer.opcode in ("bitcast", "addrspacecast")
        return Address(base, 0) if copies and isinstance(base.type, ir.PointerType) else None
    name = intrinsic(pointer)
    if name.startswith(_SAME_ADDRESS):
        return Address(base, 0)
    return Address(base, None, (), False) if name.startswith("ptrmask") else None


def _if_plain_sum(pointer: ir.Value, found: Address | None) -> Address | None:
    if found is None or found.base.type is not pointer.type or isinstance(pointer, ir.Call):
        return None
    return found


def _added(layout: ir.DataLayout, inner: Address, outer: Address) -> Address:
    """`outer`, whose base is `inner`, as an offset from the base of that."""
    indices, inbounds = (*outer.indices, *inner.indices), outer.inbounds and inner.inbounds
    if outer.offset is None or inner.offset is None or len(indices) > _MAX_INDICES:
        return Address(inner.base, None, (), inbounds)
    offset = wrapped(layout, inner.base, outer.offset + inner.offset)
    return Address(inner.base, offset, indices, inbounds)


def stripped(layout: ir.DataLayout, pointer: ir.Value) -> Address:
    """A pointer as an offset from what it is computed from, over a limited number of steps."""
    total = Address(pointer, 0)
    for _ in range(_MAX_STEPS):
        inner = _step(layout, total.base, total.base.operands)
        if inner is None:
            break
        total = _added(layout, inner, total)
    return total


class _Addresses(NamedTuple):
    """For each pointer that a function computes from another: the last step, and all of them."""

    steps: dict[ir.Value, Address]
    totals: dict[ir.Value, Address]


@Input
def _addresses(q: Query, function: ir.Function) -> _Addresses:
    layout, form = q.program.data_layout, ssa_form(q, function)
    found = _Addresses({}, {})
    for pointer in form.instructions():
        if isinstance(pointer, _MOVING) and isinstance(pointer.type, ir.PointerType):
            operands = [form.definitions.get(each, each) for each in pointer.operands]
            if moved := _step(layout, pointer, operands):
                is_constant = isinstance(moved.base, ir.ConstantExpr)
                inner = (
                    stripped(layout, moved.base) if is_constant else found.totals.get(moved.base)
                )
                found.steps[pointer] = moved
                found.totals[pointer] = moved if inner is None else _added(layout, inner, moved)
    return found


def step_of(q: Query, pointer: ir.Value) -> Address | None:
    """How a pointer comes from one other, into the same object; None if it does not."""
    if not isinstance(pointer, _MOVING):
        return None
    if isinstance(pointer, ir.Instruction):
        return _addresses(q, pointer.block.function).steps.get(pointer)
    return _step(q.program.data_layout, pointer, pointer.operands)


def arithmetic_of(q: Query, pointer: ir.Value) -> Address | None:
    """`step_of`, but only where the address is the base's plus the offset."""
    return _if_plain_sum(pointer, step_of(q, pointer))


def address_of(q: Query, pointer: ir.Value) -> Address:
    """A pointer as an offset from what it is computed from, seen through promoted slots."""
    pointer = definition(q, pointer)
    if not isinstance(pointer, _MOVING):
        return Address(pointer, 0)
    if isinstance(pointer, ir.Instruction):
        return _addresses(q, pointer.block.function).totals.get(pointer) or Address(pointer, 0)
    return stripped(q.program.data_layout, pointer)


def base_of(q: Query, pointer: ir.Value) -> ir.Value:
    """What a pointer is computed from by offsets and casts."""
    return address_of(q, pointer).base


def wrapped(layout: ir.DataLayout, pointer: ir.Value, offset: int) -> int:
    """An offset as the signed number that it is in the pointer's index width."""
    if -0x80 <= offset < 0x80:
        return offset
    half = 1 << layout.index_bits(getattr(pointer.type, "address_space", 0)) - 1
    return (offset + half) % (2 * half) - half


def displaced(layout: ir.DataLayout, base: ir.Constant, offset: int) -> ir.Constant:
    """The constant for `base + offset` bytes."""
    if isinstance(base, ir.ConstantExpr) and (
        inner := _if_plain_sum(base, _step(layout, base, base.operands))
    ):
        if inner.constant is not None and isinstance(inner.base, ir.Constant):
            base, offset = inner.base, wrapped(layout, base, offset + inner.constant)
    if offset == 0:
        return base
    index = ir.IntType(layout.index_bits(getattr(base.type, "address_space", 0)))
    operands = [base, ir.ConstantInt(index, offset)]
    return ir.ConstantExpr("getelementptr", base.type, operands, source_type=ir.IntType(8))


def written_length(q: Query, instruction: ir.Instruction) -> int | None:
    """The bytes that a `memcpy`, `memmove` or `memset` writes, if it is one of constant length."""
    if not intrinsic(instruction).startswith(MEMORY_INTRINSICS):
        return None
    length = definition(q, instruction.operands[2])
    return length.value if isinstance(length, ir.ConstantInt) else None


def object_size(layout: ir.DataLayout, value: ir.Value) -> int | None:
    """The bytes of a global variable, or of a stack slot with a constant count."""
    if isinstance(value, ir.GlobalVariable):
        return layout.alloc_size(value.value_type)
    if not isinstance(value, ir.Alloca):
        return None
    size, count = layout.alloc_size(value.allocated_type), value.count
    if size is None or count is None:
        return size
    return size * count.value if isinstance(count, ir.ConstantInt) else None
