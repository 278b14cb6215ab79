"""What holds of the data layout of every target."""

from __future__ import annotations

from collections.abc import Iterable

from attributor.ir.model.constants import ConstantInt
from attributor.ir.model.types import ArrayType, FloatType, IntType, StructType, Type, VectorType
from attributor.ir.model.values import Value
from attributor.ir.target.layout import DataLayout

_BYTE = IntType(8)


class UnknownLayout(DataLayout):
    """Stands in for the layout of a target that we do not know.

    A size or an offset that depends on the target is None, and every alignment is 1. The byte
    order and the widths of pointers mean nothing: test `is_known` before you rely on them.
    """

    is_known = False

    def alloc_size(self, type: Type) -> int | None:
        size, element = self.store_size(type), type
        while isinstance(element, ArrayType):
            element = element.element
        return size if size == 0 or element is _BYTE else None

    def preferred_align(self, type: Type) -> int:
        return 1

    def gep_offset(
        self, source_type: Type, indices: Iterable[Value], address_space: int = 0
    ) -> tuple[int, list[tuple[Value, int]]] | None:
        stays = all(isinstance(index, ConstantInt) and index.is_zero for index in indices)
        return (0, []) if stays else None

    def _measure_from_members(self, type: Type) -> tuple[int | None, int]:
        match type:
            case IntType() | FloatType() | VectorType(IntType() | FloatType()):
                return super()._measure_from_members(type)[0], 1
            case ArrayType(_, 0):
                return 0, 1
            case ArrayType():
                return super()._measure_from_members(type)
            case StructType() if not type.is_opaque:
                if all(self.store_size(field) == 0 for field in type.fields):
                    return super()._measure_from_members(type)
        return None, 1
