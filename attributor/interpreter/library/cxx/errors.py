"""The standard exception classes, and the functions by which the headers throw them."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, NoReturn

from attributor import ir

from ...values import NULL, Byte, Pointer, Value
from ..c.printing import formatted
from ..heap import allocate
from ..prototypes import Library
from ..support import POINTER, cells_of, static_text
from .exceptions import throw
from .objects import WORD, Class, Field, View, delete, member_function, symbol
from .type_info import describe_class

if TYPE_CHECKING:
    from ...machine.api import Machine

_WITH_MESSAGES = {
    "logic_error": "exception",
    "runtime_error": "exception",
    **dict.fromkeys(["domain_error", "invalid_argument"], "logic_error"),
    **dict.fromkeys(["length_error", "out_of_range"], "logic_error"),
    **dict.fromkeys(["range_error", "overflow_error", "underflow_error"], "runtime_error"),
}
_BASES = {
    "exception": None,
    **dict.fromkeys(["bad_alloc", "bad_cast", "bad_typeid", "bad_exception"], "exception"),
    **dict.fromkeys(["bad_function_call", "bad_weak_ptr"], "exception"),
    "bad_array_new_length": "bad_alloc",
    **_WITH_MESSAGES,
}
_STRING = "RKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
_SIZE, _TABLE_START = 16, 16

ERRORS = Library()


class _Error(View):
    table, message = Field(0, POINTER), Field(8, POINTER)

    def construct(self, name: str, text: bytes = b"") -> None:
        self.table = symbol(self.machine, f"_ZTV{_mangled(name)}") + _TABLE_START
        if name in _WITH_MESSAGES:
            self.keep(text)

    def keep(self, text: bytes) -> None:
        self.message = copy = allocate(self.machine, len(text) + 1, family="message")
        self.machine.write(copy, text + b"\0")

    def destroy(self, name: str) -> None:
        if name in _WITH_MESSAGES:
            self.machine.free(self.message, family="message")


def _mangled(name: str) -> str:
    return f"St{len(name)}{name}"


def throw_error(machine: Machine, name: str, message: bytes = b"") -> NoReturn:
    """Throw an object of the class `std::NAME`."""
    error = _Error(machine, allocate(machine, _SIZE, family="exception"))
    error.construct(name, message)
    destructor = member_function(machine, f"_ZN{_mangled(name)}D1Ev")
    throw(machine, error.at, symbol(machine, f"_ZTI{_mangled(name)}"), destructor)


def _virtual_table(name: str, machine: Machine) -> list[Byte]:
    mangled = _mangled(name)
    destructors = [member_function(machine, f"_ZN{mangled}D{variant}Ev") for variant in "10"]
    what = member_function(machine, f"_ZNK{mangled}4whatEv", "ptr")
    words = [NULL, symbol(machine, f"_ZTI{mangled}"), *destructors, what]
    return cells_of(machine, ir.ArrayType(POINTER, len(words)), words)


def _what(name: str, error: _Error) -> Value:
    if name in _WITH_MESSAGES:
        return error.message
    is_bare = name in ("bad_function_call", "bad_weak_ptr")
    return static_text(error.machine, (name if is_bare else f"std::{name}").encode())


def _delete(name: str, error: _Error) -> None:
    error.destroy(name)
    delete(error.machine, error.at)


def _message_of(machine: Machine, error: Pointer) -> bytes:
    return machine.read_string(_Error(machine, error).message)


def _text_of(machine: Machine, string: Pointer) -> bytes:
    data, length = machine.load(ir.StructType([POINTER, WORD]), string)
    return machine.read_bytes(data, machine.integer(length))


def _assign(name: str, error: _Error, other: Pointer) -> _Error:
    text = _message_of(error.machine, other)
    error.destroy(name)
    error.keep(text)
    return error


def _define_class(name: str, base: str | None) -> None:
    describe_class(ERRORS, _mangled(name), base and _mangled(base))
    ERRORS.variables[f"_ZTV{_mangled(name)}"] = partial(_virtual_table, name)
    add = Class(ERRORS, _mangled(name), _Error).add
    add("4whatEv", "ptr()", partial(_what, name))
    add("D?Ev", "void()", lambda error: error.destroy(name))
    add("D0Ev", "void()", partial(_delete, name))
    thrower = _mangled(f"__throw_{name}")
    if name not in _WITH_MESSAGES:
        ERRORS.add(f"_Z{thrower}v __cxa_{name}", "any()", lambda m: throw_error(m, name))
        return
    add("C?EPKc", "void(ptr)", lambda e, text: e.construct(name, e.machine.read_string(text)))
    add(f"C?E{_STRING}", "void(ptr)", lambda e, s: e.construct(name, _text_of(e.machine, s)))
    add("C?ERKS_ C?EOS_", "void(ptr)", lambda e, o: e.construct(name, _message_of(e.machine, o)))
    add("aSERKS_ aSEOS_", "ptr(ptr)", partial(_assign, name))
    ERRORS.add(f"_Z{thrower}PKc", "any(ptr)", lambda m, s: throw_error(m, name, m.read_string(s)))


@ERRORS.define("_ZSt24__throw_out_of_range_fmtPKcz", "any(ptr, ...)")
def _throw_formatted(machine: Machine, template: Value, *operands: Value) -> NoReturn:
    rest = iter(operands)
    message = formatted(machine, template, lambda type: next(rest, "missing"))
    throw_error(machine, "out_of_range", message)


for _name, _base in _BASES.items():
    _define_class(_name, _base)
ERRORS.add(
    "__cxa_throw_bad_array_new_length", "any()", lambda m: throw_error(m, "bad_array_new_length")
)
