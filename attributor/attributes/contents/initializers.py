"""Reading part of a constant as a load would. None is "not known"."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from functools import partial
from typing import Literal

from attributor import ir

_MAX_BYTES = 16
_WITH_ZERO = (ir.IntType, ir.FloatType, ir.PointerType, ir.VectorType, ir.ArrayType, ir.StructType)


def member(constant: ir.Constant, indices: Iterable[int]) -> ir.Constant | None:
    for index in indices:
        type = constant.type
        if isinstance(type, ir.StructType):
            inner = type.fields[index]
        elif isinstance(type, ir.ArrayType | ir.VectorType) and index < type.count:
            inner = type.element
        else:
            return None
        match constant:
            case ir.ConstantAggregate():
                constant = constant.elements[index]
            case ir.ConstantString():
                constant = ir.ConstantInt(inner, constant.data[index])
            case ir.ConstantSplat():
                constant = constant.element
            case _:
                if (filled := _uniform(constant, inner)) is None:
                    return None
                constant = filled
    return constant


def _uniform(constant: ir.Constant, type: ir.Type) -> ir.Constant | None:
    """What any part of a constant is, where all its bytes are alike."""
    if isinstance(constant, ir.Undef):
        return ir.Undef(type)
    if isinstance(constant, ir.Poison):
        return ir.Poison(type)
    if isinstance(constant, ir.ZeroInitializer | ir.ConstantNull):
        return ir.ZeroInitializer(type) if isinstance(type, _WITH_ZERO) else None
    return None


def read(
    layout: ir.DataLayout, constant: ir.Constant, offset: int, type: ir.Type
) -> ir.Constant | None:
    """The value of a load of `type`, `offset` bytes into memory that holds `constant`."""
    size, whole = layout.store_size(type), layout.store_size(constant.type)
    if size is None or whole is None or offset < 0 or offset + size > whole:
        return None
    while constant.type is not type or offset:
        if (filled := _uniform(constant, type)) is not None:
            return filled
        inner = _member_at(layout, constant, offset, size)
        if inner is None:
            return _from_bytes(layout, _bytes(layout, constant, offset, size), type)
        constant, offset = inner
    return constant


def _member_at(
    layout: ir.DataLayout, constant: ir.Constant, offset: int, size: int
) -> tuple[ir.Constant, int] | None:
    """The one member that holds some bytes, and their offset in it."""
    type = constant.type
    if isinstance(type, ir.StructType):
        start_of = partial(layout.field_offset, type)
        index = bisect_right(range(len(type.fields)), offset, key=start_of) - 1
        if index < 0:
            return None
        offset -= start_of(index)
    elif isinstance(type, ir.ArrayType | ir.VectorType):
        stride = layout.alloc_size(type.element)
        if not stride or (
            isinstance(type, ir.VectorType) and not _fills(layout, type.element, stride)
        ):
            return None
        index, offset = divmod(offset, stride)
    else:
        return None
    inner = member(constant, [index])
    if inner is None or offset + size > (layout.store_size(inner.type) or 0):
        return None
    return inner, offset


def _fills(layout: ir.DataLayout, type: ir.Type, size: int) -> bool:
    """Whether a scalar has just the bits of `size` bytes."""
    if isinstance(type, ir.IntType | ir.FloatType):
        return type.bits == 8 * size
    return isinstance(type, ir.PointerType) and layout.store_size(type) == size


def _order(layout: ir.DataLayout) -> Literal["big", "little"]:
    return "big" if layout.big_endian else "little"


def _bytes(layout: ir.DataLayout, constant: ir.Constant, offset: int, size: int) -> bytes | None:
    if size > _MAX_BYTES or not layout.is_known:
        return None
    if isinstance(constant, ir.ConstantInt | ir.ConstantFloat):
        whole = layout.store_size(constant.type) or 0
        if whole > _MAX_BYTES or not _is_plain_number(layout, constant.type, whole):
            return None
        bits = constant.value if isinstance(constant, ir.ConstantInt) else constant.bits
        return bits.to_bytes(whole, _order(layout))[offset : offset + size]
    if size == 1:
        return None
    parts = [read(layout, constant, offset + n, ir.IntType(8)) for n in range(size)]
    known = [part.value for part in parts if isinstance(part, ir.ConstantInt)]
    return bytes(known) if len(known) == size else None


def _is_plain_number(layout: ir.DataLayout, type: ir.Type, size: int) -> bool:
    return _fills(layout, type, size) and getattr(type, "name", "") != "ppc_fp128"


def _from_bytes(layout: ir.DataLayout, data: bytes | None, type: ir.Type) -> ir.Constant | None:
    if data is None:
        return None
    if not any(data) and isinstance(type, _WITH_ZERO):
        return ir.ZeroInitializer(type)
    if not _is_plain_number(layout, type, len(data)):
        return None
    bits = int.from_bytes(data, _order(layout))
    if isinstance(type, ir.FloatType):
        return ir.ConstantFloat.from_bits(type, bits)
    return ir.ConstantInt(type, bits) if isinstance(type, ir.IntType) else None


def repeated(layout: ir.DataLayout, byte: int, type: ir.Type) -> ir.Constant | None:
    """The value of a load from memory in which every byte is the same."""
    size = layout.store_size(type)
    if byte == 0 and isinstance(type, _WITH_ZERO):
        return ir.ZeroInitializer(type)
    return _from_bytes(layout, bytes([byte]) * size, type) if size and size <= _MAX_BYTES else None


def reinterpreted(
    layout: ir.DataLayout, constant: ir.Constant, type: ir.Type
) -> ir.Constant | None:
    """The result of a `bitcast`."""
    scalars = ir.IntType | ir.FloatType
    if constant.type is type:
        return constant
    if isinstance(constant.type, scalars) and isinstance(type, scalars):
        return read(layout, constant, 0, type)
    return None
