"""Bodies for `<string.h>` and `<strings.h>`."""

from __future__ import annotations

import os
from functools import partial
from itertools import takewhile
from typing import TYPE_CHECKING

from ...values import NULL, UNDEF, Pointer, Value
from ..heap import allocate
from ..intrinsics import copy_memory, set_memory
from ..prototypes import Library
from ..support import (
    POINTER,
    c_int,
    c_pointer,
    errno_location,
    static,
    static_text,
)

if TYPE_CHECKING:
    from ...machine.api import Machine

_ENDLESS = 1 << 64

STRINGS = Library()
add, define = STRINGS.add, STRINGS.define


def _text(machine: Machine, source: Value, limit: Value = None) -> bytes:
    return machine.read_string(source, None if limit is None else machine.integer(limit))


def _byte(machine: Machine, value: Value) -> int:
    return machine.integer(value) & 0xFF


# Copying


@define("strdup __strdup", "ptr(ptr)")
@define("strndup", "ptr(ptr, int)")
def _duplicate(machine: Machine, source: Value, limit: Value = None) -> Pointer:
    text = _text(machine, source, limit) + b"\0"
    copy = allocate(machine, len(text))
    machine.write(copy, text)
    return copy


@define("memset", "ptr(ptr, int, int)")
def _memset(machine: Machine, target: Value, byte: Value, size: Value) -> Value:
    return set_memory(machine, target, UNDEF if byte is UNDEF else _byte(machine, byte), size)


@define("mempcpy", "ptr(ptr, ptr, int)")
def _mempcpy(machine: Machine, target: Value, source: Value, size: Value) -> Value:
    return c_pointer(machine, copy_memory(False, machine, target, source, size)) + size


@define("memccpy", "ptr(ptr, ptr, int, int)")
def _memccpy(machine: Machine, target: Value, source: Value, byte: Value, size: Value) -> Value:
    before = machine.read_while(source, _byte(machine, byte).__ne__, machine.integer(size))
    end = _mempcpy(machine, target, source, min(len(before) + 1, size))
    return end if len(before) < size else NULL


@define("stpcpy", "ptr(ptr, ptr)")
def _stpcpy(machine: Machine, target: Value, source: Value) -> Value:
    text = machine.read_string(source)
    machine.write(target, text + b"\0")
    return target + len(text)


@define("stpncpy", "ptr(ptr, ptr, int)")
def _stpncpy(machine: Machine, target: Value, source: Value, size: Value) -> Value:
    text = _text(machine, source, size)
    set_memory(machine, target, 0, size)
    machine.write(target, text)
    return c_pointer(machine, target) + len(text)


@define("strcpy", "ptr(ptr, ptr)")
@define("strncpy", "ptr(ptr, ptr, int)")
def _strcpy(machine: Machine, target: Value, *rest: Value) -> Value:
    (_stpcpy if len(rest) == 1 else _stpncpy)(machine, target, *rest)
    return target


@define("strcat", "ptr(ptr, ptr)")
@define("strncat", "ptr(ptr, ptr, int)")
def _strcat(machine: Machine, target: Value, source: Value, limit: Value = None) -> Value:
    length = len(machine.read_string(target))
    machine.write(target + length, _text(machine, source, limit) + b"\0")
    return target


@define("strxfrm", "int(ptr, ptr, int)")
def _strxfrm(machine: Machine, target: Value, source: Value, size: Value) -> int:
    text = machine.read_string(source)
    machine.write(target, (text + b"\0")[: machine.integer(size)])
    return len(text)


# Comparing


def _compare(is_text: bool, machine: Machine, a: Value, b: Value, limit: Value = _ENDLESS) -> int:
    """Reads no further than the first difference. Padding may be compared, but text is defined."""
    limit, peek = machine.integer(limit), machine._memory.peek
    while limit:
        pairs = zip(range(limit - 1), peek(a), peek(b), strict=False)
        alike = takewhile(lambda each: each[1] == each[2] and (each[1] or not is_text), pairs)
        size = sum(1 for _ in alike) + 1
        x, y = (machine.read_bytes(each, size, allows_undef=not is_text)[-1] for each in (a, b))
        if x != y or (is_text and not x):
            return (x > y) - (x < y)
        a, b, limit = a + size, b + size, limit - size
    return 0


@define("strcasecmp", "int(ptr, ptr)")
@define("strncasecmp", "int(ptr, ptr, int)")
def _compare_ignoring_case(machine: Machine, a: Value, b: Value, limit: Value = None) -> int:
    x, y = (_text(machine, each, limit).lower() for each in (a, b))
    return (x > y) - (x < y)


# Searching


def _at(start: Value, offset: int) -> Value:
    return NULL if offset < 0 else start + offset


@define("memchr", "ptr(ptr, int, int)")
@define("rawmemchr", "ptr(ptr, int)")
def _memchr(machine: Machine, start: Value, byte: Value, size: Value = _ENDLESS) -> Value:
    before = machine.read_while(start, _byte(machine, byte).__ne__, machine.integer(size))
    return start + len(before) if len(before) < size else NULL


@define("memrchr", "ptr(ptr, int, int)")
def _memrchr(machine: Machine, start: Value, byte: Value, size: Value) -> Value:
    return _at(start, machine.read_bytes(start, machine.integer(size)).rfind(_byte(machine, byte)))


@define("memmem", "ptr(ptr, int, ptr, int)")
def _memmem(machine: Machine, start: Value, size: Value, part: Value, length: Value) -> Value:
    whole = machine.read_bytes(start, machine.integer(size))
    return _at(
        c_pointer(machine, start), whole.find(machine.read_bytes(part, machine.integer(length)))
    )


def _first_of(machine: Machine, start: Value, stops: bytes) -> Value:
    """The first place that holds one of `stops`, or the end of the string."""
    return start + len(machine.read_while(start, lambda byte: byte and byte not in stops))


def _find(machine: Machine, start: Value, wanted: bytes) -> Value:
    place = _first_of(machine, c_pointer(machine, start), wanted)
    return place if machine.read_bytes(place, 1) in wanted else NULL


@define("strrchr rindex", "ptr(ptr, int)")
def _strrchr(machine: Machine, start: Value, byte: Value) -> Value:
    return _at(start, (machine.read_string(start) + b"\0").rfind(_byte(machine, byte)))


@define("strchrnul", "ptr(ptr, int)")
def _strchrnul(machine: Machine, start: Value, byte: Value) -> Value:
    return _first_of(machine, c_pointer(machine, start), bytes([_byte(machine, byte)]))


@define("strspn", "int(ptr, ptr)")
def _strspn(machine: Machine, start: Value, accepted: Value) -> int:
    return len(machine.read_while(start, machine.read_string(accepted).__contains__))


@define("strcspn", "int(ptr, ptr)")
def _strcspn(machine: Machine, start: Value, rejected: Value) -> int:
    stops = machine.read_string(rejected) + b"\0"
    return len(machine.read_while(start, lambda byte: byte not in stops))


@define("strsep", "ptr(ptr, ptr)")
def _strsep(machine: Machine, place: Value, separators: Value) -> Value:
    start = c_pointer(machine, machine.load(POINTER, place))
    if not start.is_null:
        end = _find(machine, start, machine.read_string(separators))
        if not end.is_null:
            machine.write(end, b"\0")
        machine.store(POINTER, NULL if end.is_null else end + 1, place)
    return start


@define("strtok_r", "ptr(ptr, ptr, ptr)")
def _strtok_r(machine: Machine, start: Value, separators: Value, place: Value) -> Value:
    if c_pointer(machine, start).is_null:
        start = machine.load(POINTER, place)
    skipped = _strspn(machine, start, separators)
    length = _strcspn(machine, start + skipped, separators)
    end = start + skipped + length
    if machine.read_bytes(end, 1) != b"\0":
        machine.write(end, b"\0")
        end += 1
    machine.store(POINTER, end, place)
    return start + skipped if length else NULL


@define("strtok", "ptr(ptr, ptr)")
def _strtok(machine: Machine, start: Value, separators: Value) -> Value:
    return _strtok_r(machine, start, separators, static(machine, "strtok", lambda: bytes(8)))


@define("strerror", "ptr(int)")
def _strerror(machine: Machine, number: Value) -> Pointer:
    return static_text(machine, os.strerror(c_int(machine, number)).encode())


add("__errno_location", "ptr()", errno_location)
add("memcpy", "ptr(ptr, ptr, int)", partial(copy_memory, False))
add("memmove", "ptr(ptr, ptr, int)", partial(copy_memory, True))
add("bcopy", "void(ptr, ptr, int)", lambda m, source, to, n: copy_memory(True, m, to, source, n))
add("bzero explicit_bzero", "void(ptr, int)", lambda m, target, n: set_memory(m, target, 0, n))
add("memcmp bcmp", "int(ptr, ptr, int)", partial(_compare, False))
add("strcmp strcoll", "int(ptr, ptr)", partial(_compare, True))
add("strncmp", "int(ptr, ptr, int)", partial(_compare, True))
add("strchr index", "ptr(ptr, int)", lambda m, text, byte: _find(m, text, bytes([_byte(m, byte)])))
add("strpbrk", "ptr(ptr, ptr)", lambda m, text, wanted: _find(m, text, m.read_string(wanted)))
add("strstr", "ptr(ptr, ptr)", lambda m, a, b: _at(a, _text(m, a).find(_text(m, b))))
add(
    "strcasestr",
    "ptr(ptr, ptr)",
    lambda m, a, b: _at(a, _text(m, a).lower().find(_text(m, b).lower())),
)
add("strlen", "int(ptr)", lambda *given: len(_text(*given)))
add("strnlen", "int(ptr, int)", lambda *given: len(_text(*given)))
