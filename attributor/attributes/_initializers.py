"""Reading part of a constant as a load would. None is "not known"."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from functools import partial
from typing import Literal

from attributor.ir import (
    ArrayType,
    Constant,
    ConstantAggregate,
    ConstantFloat,
    ConstantInt,
    ConstantNull,
    ConstantSplat,
    ConstantString,
    DataLayout,
    FloatType,
    IntType,
    PointerType,
    Poison,
    StructType,
    Type,
    Undef,
    VectorType,
    ZeroInitializer,
)

_MAX_BYTES = 16


def member(constant: Constant, indices: Iterable[int]) -> Constant | None:
    for index in indices:
        type = constant.type
        if isinstance(type, StructType):
            inner = type.fields[index]
        elif isinstance(type, ArrayType | VectorType) and index < type.count:
            inner = type.element
        else:
            return None
        match constant:
            case ConstantAggregate():
                constant = constant.elements[index]
            case ConstantString():
                constant = ConstantInt(inner, constant.data[index])
            case ConstantSplat():
                constant = constant.element
            case _:
                if (filled := _uniform(constant, inner)) is None:
                    return None
                constant = filled
    return constant


def _uniform(constant: Constant, type: Type) -> Constant | None:
    """What any part of a constant is, where all its bytes are alike."""
    if isinstance(constant, Undef):
        return Undef(type)
    if isinstance(constant, Poison):
        return Poison(type)
    if isinstance(constant, ZeroInitializer | ConstantNull):
        return ZeroInitializer(type) if _has_zero(type) else None
    return None


def _has_zero(type: Type) -> bool:
    return isinstance(type, IntType | FloatType | PointerType | VectorType | ArrayType | StructType)


def read(layout: DataLayout, constant: Constant, offset: int, type: Type) -> Constant | None:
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
    layout: DataLayout, constant: Constant, offset: int, size: int
) -> tuple[Constant, int] | None:
    """The one member that holds some bytes, and their offset in it."""
    type = constant.type
    if isinstance(type, StructType):
        start_of = partial(layout.field_offset, type)
        index = bisect_right(range(len(type.fields)), offset, key=start_of) - 1
        if index < 0:
            return None
        offset -= start_of(index)
    elif isinstance(type, ArrayType | VectorType):
        stride = layout.alloc_size(type.element)
        if not stride or (
            isinstance(type, VectorType) and not _fills(layout, type.element, stride)
        ):
            return None
        index, offset = divmod(offset, stride)
    else:
        return None
    inner = member(constant, [index])
    if inner is None or offset + size > (layout.store_size(inner.type) or 0):
        return None
    return inner, offset


def _fills(layout: DataLayout, type: Type, size: int) -> bool:
    """Whether a scalar has just the bits of `size` bytes."""
    if isinstance(type, IntType | FloatType):
        return type.bits == 8 * size
    return isinstance(type, PointerType) and layout.store_size(type) == size


def _order(layout: DataLayout) -> Literal["big", "little"]:
    return "big" if layout.big_endian else "little"


def _bytes(layout: DataLayout, constant: Constant, offset: int, size: int) -> bytes | None:
    if size > _MAX_BYTES or not layout.is_known:
        return None
    if isinstance(constant, ConstantInt | ConstantFloat):
        whole = layout.store_size(constant.type) or 0
        if whole > _MAX_BYTES or not _is_plain_number(layout, constant.type, whole):
            return None
        bits = constant.value if isinstance(constant, ConstantInt) else constant.bits
        return bits.to_bytes(whole, _order(layout))[offset : offset + size]
    if size == 1:
        return None
    parts = [read(layout, constant, offset + n, IntType(8)) for n in range(size)]
    known = [part.value for part in parts if isinstance(part, ConstantInt)]
    return bytes(known) if len(known) == size else None


def _is_plain_number(layout: DataLayout, type: Type, size: int) -> bool:
    return _fills(layout, type, size) and getattr(type, "name", "") != "ppc_fp128"


def _from_bytes(layout: DataLayout, data: bytes | None, type: Type) -> Constant | None:
    if data is None:
        return None
    if not any(data) and _has_zero(type):
        return ZeroInitializer(type)
    if not _is_plain_number(layout, type, len(data)):
        return None
    bits = int.from_bytes(data, _order(layout))
    if isinstance(type, FloatType):
        return ConstantFloat.from_bits(type, bits)
    return ConstantInt(type, bits) if isinstance(type, IntType) else None


def repeated(layout: DataLayout, byte: int, type: Type) -> Constant | None:
    """The value of a load from memory in which every byte is the same."""
    size = layout.store_size(type)
    if byte == 0 and _has_zero(type):
        return ZeroInitializer(type)
    return _from_bytes(layout, bytes([byte]) * size, type) if size and size <= _MAX_BYTES else None


def reinterpreted(layout: DataLayout, constant: Constant, type: Type) -> Constant | None:
    """The result of a `bitcast`."""
    scalars = IntType | FloatType
    if constant.type is type:
        return constant
    if isinstance(constant.type, scalars) and isinstance(type, scalars):
        return read(layout, constant, 0, type)
    return None
