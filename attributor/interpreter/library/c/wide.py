"""Bodies for the basic strings of `<wchar.h>`, whose characters are those of an `int`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...values import Value
from ..intrinsics import copy_memory
from ..prototypes import Library
from ..support import INT, c_int, c_pointer

if TYPE_CHECKING:
    from ...machine.api import Machine

_SIZE = INT.bits // 8

WIDE = Library()


def _character(machine: Machine, text: Value, index: int) -> int:
    return c_int(machine, machine.load(INT, c_pointer(machine, text) + index * _SIZE))


@WIDE.define("wcslen", "int(ptr)")
def _length(machine: Machine, text: Value) -> int:
    length = 0
    while _character(machine, text, length):
        length += 1
    return length


@WIDE.define("wcscpy", "ptr(ptr, ptr)")
def _copy(machine: Machine, target: Value, source: Value) -> Value:
    return copy_memory(False, machine, target, source, (_length(machine, source) + 1) * _SIZE)


@WIDE.define("wcscat", "ptr(ptr, ptr)")
def _append(machine: Machine, target: Value, source: Value) -> Value:
    _copy(machine, c_pointer(machine, target) + _length(machine, target) * _SIZE, source)
    return target


@WIDE.define("wcscmp", "int(ptr, ptr)")
def _compare(machine: Machine, a: Value, b: Value) -> int:
    index = 0
    while (x := _character(machine, a, index)) == (y := _character(machine, b, index)) and x:
        index += 1
    return (x > y) - (x < y)
