"""Bodies for `qsort` and `bsearch`."""

from __future__ import annotations

from functools import cmp_to_key
from typing import TYPE_CHECKING

from ...values import NULL, Value
from ..prototypes import Library
from ..support import c_int, c_pointer

if TYPE_CHECKING:
    from ...machine.api import Machine

SORTING = Library()


@SORTING.define("qsort", "void(ptr, int, int, ptr)")
@SORTING.define("qsort_r", "void(ptr, int, int, ptr, ptr)")
def _sort(
    machine: Machine, start: Value, count: Value, size: Value, compare: Value, *context: Value
) -> None:
    """The sort is stable, as glibc's is. The comparison gets pointers into the array."""
    count, size = machine.integer(count), machine.integer(size)
    if count < 2 or not size:
        return
    cells = machine.read(start, count * size)

    def order(a: int, b: int) -> int:
        earlier, later = sorted((a, b))  # as in glibc, for comparisons that never give less than 0
        is_after = (
            c_int(machine, machine.call(compare, [start + earlier, start + later, *context])) > 0
        )
        return 1 if is_after == (a == earlier) else -1

    offsets = sorted(range(0, count * size, size), key=cmp_to_key(order))
    machine.write(start, [cell for offset in offsets for cell in cells[offset : offset + size]])


@SORTING.define("bsearch", "ptr(ptr, ptr, int, int, ptr)")
def _search(
    machine: Machine, key: Value, start: Value, count: Value, size: Value, compare: Value
) -> Value:
    low, high = 0, machine.integer(count)
    while low < high:
        middle = (low + high) // 2
        element = c_pointer(machine, start) + middle * machine.integer(size)
        if not (order := c_int(machine, machine.call(compare, [key, element]))):
            return element
        low, high = (low, middle) if order < 0 else (middle + 1, high)
    return NULL
