"""Bodies for the C library: memory and strings, maths, and the end of the program."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, NoReturn

from attributor import ir

from ..operations import functions
from ..operations.instructions import width
from ..values import NULL, UNDEF, Pointer, Value, signed, start_of
from .heap import allocate
from .intrinsics import copy_memory, float_builder, pure, set_memory
from .prototypes import Library, uniform

if TYPE_CHECKING:
    from ..machine.api import Machine

_SIGABRT = -6
_BYTE = ir.IntType(8)
# The maths functions that C names otherwise than LLVM does, or lacks.
_C_NAMES = {"minnum": "fmin", "maxnum": "fmax"} | dict.fromkeys(
    ["fmuladd", "canonicalize", "minimum", "maximum", "minimumnum", "maximumnum"], ""
)

LIBC = Library()
add, define = LIBC.add, LIBC.define


def _text(machine: Machine, source: Value, limit: Value = None) -> bytes:
    return machine.read_string(source, None if limit is None else machine.integer(limit))


@define("strdup", "ptr(ptr)")
@define("strndup", "ptr(ptr, int)")
def _duplicate(machine: Machine, source: Value, limit: Value = None) -> Pointer:
    text = _text(machine, source, limit) + b"\0"
    copy = allocate(machine, len(text))
    machine.write(copy, text)
    return copy


@define("__errno_location", "ptr()")
def _errno(machine: Machine) -> Pointer:
    key = "errno", machine.thread
    if key not in machine.state:
        machine.state[key] = machine._memory.create("global", "errno", 4, 4)
    return start_of(machine.state[key])


@define("memset", "ptr(ptr, int, int)")
def _memset(machine: Machine, target: Value, byte: Value, size: Value) -> Value:
    byte = UNDEF if byte is UNDEF else machine.integer(byte) & 0xFF
    return set_memory(machine, target, byte, size)


def byte_at(machine: Machine, pointer: Value, offset: int) -> int:
    return machine.integer(machine.load(_BYTE, pointer + offset if offset else pointer))


def _compare(is_text: bool, machine: Machine, a: Value, b: Value, limit: Value = 1 << 64) -> int:
    for offset in range(machine.integer(limit)):
        x, y = byte_at(machine, a, offset), byte_at(machine, b, offset)
        if x != y or (is_text and not x):
            return (x > y) - (x < y)
    return 0


def _find(
    is_text: bool, machine: Machine, start: Value, byte: Value, limit: Value = 1 << 64
) -> Value:
    wanted = machine.integer(byte) & 0xFF
    for offset in range(machine.integer(limit)):
        found = byte_at(machine, start, offset)
        if found == wanted:
            return start + offset
        if is_text and not found:
            break
    return NULL


@define("strrchr", "ptr(ptr, int)")
def _strrchr(machine: Machine, start: Value, byte: Value) -> Value:
    offset = (machine.read_string(start) + b"\0").rfind(machine.integer(byte) & 0xFF)
    return NULL if offset < 0 else start + offset


@define("strcpy", "ptr(ptr, ptr)")
def _strcpy(machine: Machine, target: Value, source: Value) -> Value:
    machine.write(target, machine.read_string(source) + b"\0")
    return target


@define("strncpy", "ptr(ptr, ptr, int)")
def _strncpy(machine: Machine, target: Value, source: Value, size: Value) -> Value:
    text = _text(machine, source, size)
    set_memory(machine, target, 0, size)
    machine.write(target, text)
    return target


@define("strcat", "ptr(ptr, ptr)")
def _strcat(machine: Machine, target: Value, source: Value) -> Value:
    length = len(machine.read_string(target))
    _strcpy(machine, target + length, source)
    return target


@define("abs labs llabs", "int(int)")
def _absolute(machine: Machine, value: Value) -> int:
    bits = width(machine.argument_types[0])
    if machine.integer(value) == 1 << bits - 1:
        machine.undefined("abs", "the least integer has no absolute value")
    return abs(signed(value, bits))


@define("atexit", "int(ptr)")
@define("__cxa_atexit", "int(ptr, ptr, ptr)")
def _register_at_exit(machine: Machine, function: Value, *arguments: Value) -> int:
    machine.touch_inaccessible()
    for pointer in (function, *arguments[:1]):
        machine.capture(pointer)
    machine.state.setdefault("atexit", []).append((function, arguments[:1]))
    return 0


def _is_listed_call(entry: Value) -> bool:
    return type(entry) is tuple and len(entry) > 1 and isinstance(entry[0], int)


def call_listed(machine: Machine, name: str, reverse: bool = False) -> None:
    """Call the functions of `llvm.global_ctors` or `llvm.global_dtors`, by priority."""
    variable = machine.module.symbol(name)
    if isinstance(variable, ir.GlobalVariable) and variable.initializer is not None:
        entries = machine._executor.symbols.value(variable.initializer)
        if type(entries) is not tuple or not all(map(_is_listed_call, entries)):
            machine.unsupported(f"@{name}, which is not a list of priorities and functions")
        for _, function, *_ in sorted(entries, key=lambda entry: entry[0])[:: -1 if reverse else 1]:
            machine.call(function)


@define("exit", "any(int)")
def exit_normally(machine: Machine, status: Value) -> None:
    handlers = machine.state.get("atexit", [])
    while handlers:
        machine.call(*handlers.pop())
    if machine.state.pop("has constructed", False):
        call_listed(machine, "llvm.global_dtors", reverse=True)
    _exit_at_once(machine, status)


@define("_exit _Exit", "any(int)")
def _exit_at_once(machine: Machine, status: Value) -> None:
    machine.exit(machine.integer(status) & 0xFF)


@define("abort __assert_fail", "any(...)")
def abort(machine: Machine, *arguments: Value) -> NoReturn:
    machine.exit(_SIGABRT)


add("memcpy", "ptr(ptr, ptr, int)", partial(copy_memory, False))
add("memmove", "ptr(ptr, ptr, int)", partial(copy_memory, True))
add("memcmp bcmp", "int(ptr, ptr, int)", partial(_compare, False))
add("strcmp", "int(ptr, ptr)", partial(_compare, True))
add("strncmp", "int(ptr, ptr, int)", partial(_compare, True))
add("memchr", "ptr(ptr, int, int)", partial(_find, False))
add("strchr", "ptr(ptr, int)", partial(_find, True))
add("strlen", "int(ptr)", lambda *given: len(_text(*given)))
add("strnlen", "int(ptr, int)", lambda *given: len(_text(*given)))
for _name, _count in functions.FLOAT_FUNCTIONS.items():
    if _in_c := _C_NAMES.get(_name, _name):
        _body = pure(partial(float_builder, _name))
        add(f"{_in_c} {_in_c}f {_in_c}l", uniform("float", _count), _body)
