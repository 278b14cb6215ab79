"""Exceptions in flight, and which clause of a landing pad takes one."""

from __future__ import annotations

from collections.abc import Sequence

from attributor import ir

from ..errors import Unsupported
from ..values import Pointer, Value

_SINGLE_BASE = "_ZTVN10__cxxabiv120__si_class_type_infoE"
_SEVERAL_BASES = "_ZTVN10__cxxabiv121__vmi_class_type_infoE"


class Thrown(BaseException):
    """An exception of the program, while it passes through an external's body."""

    def __init__(self, exception: Pointer, type_info: Pointer | None) -> None:
        self.exception = exception
        self.type_info = type_info


def _is_caught_by(thrown: Thrown, handled: Pointer) -> bool:
    """Whether `handled` is the thrown class or a base, by the Itanium ABI's type information."""
    if handled.is_null:
        return True
    if thrown.type_info is None or thrown.type_info.object is None or handled.object is None:
        return False
    current, seen = thrown.type_info.object.origin, set()
    while current is not handled.object.origin:
        description = current.initializer if isinstance(current, ir.GlobalVariable) else None
        if not isinstance(description, ir.ConstantAggregate) or current in seen:
            return False
        seen.add(current)
        table = description.elements[0]
        kind = (table.operands[0] if isinstance(table, ir.ConstantExpr) else table).name
        if kind == _SEVERAL_BASES:
            raise Unsupported("catching a class with several or virtual bases by another type")
        if kind != _SINGLE_BASE:
            return False
        current = description.elements[-1]
    return True


class Selectors(dict[Pointer, int]):
    """The number that `llvm.eh.typeid.for` and landing pads give to each type."""

    def __missing__(self, type_info: Pointer) -> int:
        self[type_info] = len(self) + 1
        return self[type_info]

    def select(
        self, thrown: Thrown, clauses: Sequence[tuple[str, Value]], is_cleanup: bool
    ) -> int | None:
        """The selector for a landing pad, or None if the exception passes it by."""
        for kind, value in clauses:
            if kind == "catch" and _is_caught_by(thrown, value):
                return self[value]
            if kind == "filter" and not any(_is_caught_by(thrown, allowed) for allowed in value):
                return -1
        return 0 if is_cleanup else None
