"""Bodies for `<ctype.h>` and `<locale.h>`. The only locale is "C"."""

from __future__ import annotations

import string
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from attributor import ir

from ...values import NULL, Byte, Pointer, Value
from ..prototypes import Library
from ..support import INT, POINTER, c_int, c_pointer, cells_of, static, static_text

if TYPE_CHECKING:
    from ...machine.api import Machine

_GRAPHIC = string.ascii_letters + string.digits + string.punctuation
# In the order of their bits in glibc's table, which its macros read directly.
_CLASSES = {
    "upper": string.ascii_uppercase,
    "lower": string.ascii_lowercase,
    "alpha": string.ascii_letters,
    "digit": string.digits,
    "xdigit": string.hexdigits,
    "space": string.whitespace,
    "print": _GRAPHIC + " ",
    "graph": _GRAPHIC,
    "blank": " \t",
    "cntrl": "".join(map(chr, [*range(32), 127])),
    "punct": string.punctuation,
    "alnum": string.ascii_letters + string.digits,
}
_TABLE_RANGE = range(-128, 256)  # any `char`, signed or not, and EOF
_LCONV_TEXTS, _LCONV_NUMBERS, _NOT_AVAILABLE = 10, 16, 127

CHARACTERS = Library()
add, define = CHARACTERS.add, CHARACTERS.define


def _is_in(name: str, character: int) -> bool:
    return 0 <= character < 128 and chr(character) in _CLASSES[name]


def _class_bit(name: str, machine: Machine) -> int:
    """glibc numbers the bits as a big-endian target sees them."""
    position = list(_CLASSES).index(name)
    return 1 << (position if machine.data_layout.big_endian else position ^ 8)


def _is_of_class(name: str, machine: Machine, character: Value) -> int:
    return _class_bit(name, machine) * _is_in(name, c_int(machine, character))


def _classes(machine: Machine, character: int) -> int:
    return sum(_is_of_class(name, machine, character) for name in _CLASSES)


@define("tolower", "int(int)")
def _lower(machine: Machine, character: Value) -> int:
    return c_int(machine, character) + 32 * _is_in("upper", character)


@define("toupper", "int(int)")
def _upper(machine: Machine, character: Value) -> int:
    return c_int(machine, character) - 32 * _is_in("lower", character)


def _table(type: ir.IntType, entry: Callable[[Machine, int], int], machine: Machine) -> Pointer:
    """A pointer to a pointer to entry 0 of the table."""
    name = machine.activation.function.name

    def entries() -> list[Byte]:
        values = [entry(machine, each if each == -1 else each & 0xFF) for each in _TABLE_RANGE]
        return cells_of(machine, ir.ArrayType(type, len(values)), values)

    def pointer() -> list[Byte]:
        table = static(machine, f"the table of {name}", entries, is_constant=True)
        return cells_of(machine, POINTER, table + -_TABLE_RANGE.start * type.bits // 8)

    return static(machine, name, pointer, is_constant=True)


@define("setlocale", "ptr(int, ptr)")
def _set_locale(machine: Machine, category: Value, name: Value) -> Pointer:
    is_query = c_pointer(machine, name).is_null
    is_known = is_query or machine.read_string(name) in (b"", b"C", b"POSIX")
    return static_text(machine, b"C") if is_known else NULL


@define("localeconv", "ptr()")
def _conventions(machine: Machine) -> Pointer:
    def contents() -> list[Byte]:
        texts = [static_text(machine, b"." * (index == 0)) for index in range(_LCONV_TEXTS)]
        pointers = cells_of(machine, ir.ArrayType(POINTER, _LCONV_TEXTS), texts)
        return pointers + [_NOT_AVAILABLE] * _LCONV_NUMBERS

    return static(machine, "lconv", contents, is_constant=True)


for _name in _CLASSES:
    add(f"is{_name} isw{_name}", "int(int)", partial(_is_of_class, _name))
add("isascii", "int(int)", lambda machine, character: machine.integer(character) < 128)
add("toascii", "int(int)", lambda machine, character: machine.integer(character) & 127)
add("__ctype_b_loc", "ptr()", partial(_table, ir.IntType(16), _classes))
add("__ctype_tolower_loc", "ptr()", partial(_table, INT, _lower))
add("__ctype_toupper_loc", "ptr()", partial(_table, INT, _upper))
add("__ctype_get_mb_cur_max", "int()", lambda machine: 1)
