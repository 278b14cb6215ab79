"""The descriptors in which flang hands arrays to its runtime.

A descriptor has 24 bytes that start with the address of the data, and 24 more for each dimension.
That of a derived type has another 16, which lead to its assignment and its finalizers.
"""

from __future__ import annotations

from attributor import ir
from attributor.attributes import intrinsic

_UNIT = 24
_DATA, _KIND = 0, 5  # fields
_ALLOCATABLE = 2
_PADDING = ir.ArrayType(ir.IntType(8), 3)


def is_of_intrinsic_type(descriptor: ir.Value) -> bool:
    """Whether the code that fills a descriptor shows it to be too short for a derived type."""
    sizes = [_bytes_written(each) for each in _writers(descriptor)]
    return bool(sizes) and all(size and size % _UNIT == 0 for size in sizes)


def has_no_procedures(descriptor: ir.Value) -> bool:
    """Whether an assignment of its type is sure to run no finalizer and no defined assignment."""
    writers = _writers(descriptor)
    return is_of_intrinsic_type(descriptor) or (
        bool(writers) and all(map(_stores_plain_type, writers))
    )


def _stores_plain_type(writer: ir.Store | ir.Call) -> bool:
    """The description of a derived type ends in those two flags and three bytes of padding."""
    if not isinstance(writer, ir.Store) or not isinstance(writer.value.type, ir.StructType):
        return False
    pointer = _field(writer.value, len(writer.value.type.fields) - 2)
    variable = pointer.operands[0] if isinstance(pointer, ir.ConstantExpr) else pointer
    if not isinstance(variable, ir.GlobalVariable) or not variable.is_constant:
        return False
    *flags, padding = getattr(variable.initializer, "elements", ())[-3:] or [variable]
    return padding.type is _PADDING and [getattr(each, "value", 0) for each in flags] == [1, 1]


def fixed_data(descriptor: ir.Value) -> ir.Value | None:
    """The address in a local descriptor that is filled once, unless its array is allocatable."""
    seen = set()
    while _is_stack_slot(descriptor) and descriptor not in seen:
        seen.add(descriptor)
        writers = _writers(descriptor)
        if len(writers) != 1 or not all(u.user in writers or _keeps(u) for u in descriptor.uses):
            return None
        if isinstance(writers[0], ir.Store):
            data, kind = (_field(writers[0].value, index) for index in (_DATA, _KIND))
            return data if getattr(kind, "value", _ALLOCATABLE) != _ALLOCATABLE else None
        descriptor = writers[0].operands[1]
    return None


def _is_stack_slot(pointer: ir.Value) -> bool:
    """On amdgcn a slot is used only through a cast."""
    if isinstance(pointer, ir.Cast) and len(pointer.value.uses) == 1:
        pointer = pointer.value
    return isinstance(pointer, ir.Alloca)


def _writers(descriptor: ir.Value) -> list[ir.Store | ir.Call]:
    """The stores and copies to its start. Those of a global could be anywhere."""
    uses = () if isinstance(descriptor, ir.Constant) else descriptor.uses
    return [
        user
        for user, index in ((use.user, use.index) for use in uses)
        if (isinstance(user, ir.Store) and index == 1)
        or (isinstance(user, ir.Call) and intrinsic(user).startswith("memcpy.") and index == 0)
    ]


def _bytes_written(writer: ir.Store | ir.Call) -> int | None:
    if isinstance(writer, ir.Store):
        return writer.function.module.data_layout.alloc_size(writer.value.type)
    length = writer.operands[2]
    return length.value if isinstance(length, ir.ConstantInt) else None


def _keeps(use: ir.Use) -> bool:
    """Whether a use leaves a descriptor as it is, if that is not of an allocatable array."""
    names = ("llvm.memcpy.", "llvm.lifetime.", "_FortranAAssign")
    return isinstance(use.user, ir.Call) and use.user.callee.name.startswith(names)


def _field(descriptor: ir.Value, index: int) -> ir.Value | None:
    while isinstance(descriptor, ir.InsertValue):
        if tuple(descriptor.indices) == (index,):
            return descriptor.operands[1]
        descriptor = descriptor.operands[0]
    fields = descriptor.elements if isinstance(descriptor, ir.ConstantAggregate) else ()
    return fields[index] if index < len(fields) else None
