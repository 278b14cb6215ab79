"""Bodies for C's output functions, with their format strings."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ..machine.memory import LARGEST_OBJECT
from ..machine.symbols import STREAMS
from ..values import Pointer, Value, signed
from .libc import byte_at
from .prototypes import Library

if TYPE_CHECKING:
    from ..machine.api import Machine

_CONVERSION = re.compile(r"%([-+ #0]*)(\*|\d*)(?:\.(\*|\d*))?(hh|h|ll|l|j|z|t|L)?(.?)", re.DOTALL)

STDIO = Library()
add, define = STDIO.add, STDIO.define


def _print(machine: Machine, text: bytes, stream: Value = None) -> int:
    name = "stdout" if stream is None else str(stream)
    if name not in STREAMS:
        machine.unsupported("output to a stream other than stdout or stderr")
    machine.emit(name, text)
    return len(text)


@define("putchar", "int(int)")
@define("putc fputc", "int(int, ptr)")
def _putchar(machine: Machine, character: Value, stream: Value = None) -> int:
    byte = machine.integer(character) & 0xFF
    _print(machine, bytes([byte]), stream)
    return byte


@define("fprintf", "int(ptr, ptr, ...)")
def _fprintf(machine: Machine, stream: Value, template: Value, *rest: Value) -> int:
    return _print(machine, _format(machine, template, rest), stream)


@define("fwrite", "int(ptr, int, int, ptr)")
def _fwrite(machine: Machine, data: Value, size: Value, count: Value, stream: Value) -> Value:
    total = machine.integer(size) * machine.integer(count)
    _print(machine, bytes(byte_at(machine, data, offset) for offset in range(total)), stream)
    return count if total else 0


@define("snprintf", "int(ptr, int, ptr, ...)")
def _snprintf(machine: Machine, target: Value, size: Value, template: Value, *rest: Value) -> int:
    text = _format(machine, template, rest)
    if room := machine.integer(size):
        machine.write(target, text[: room - 1] + b"\0")
    return len(text)


add("printf", "int(ptr, ...)", lambda machine, *rest: _fprintf(machine, None, *rest))
add("sprintf", "int(ptr, ptr, ...)", lambda m, target, *rest: _snprintf(m, target, 1 << 64, *rest))
add("puts", "int(ptr)", lambda machine, text: _print(machine, machine.read_string(text) + b"\n"))
add("fputs", "int(ptr, ptr)", lambda m, text, stream: _print(m, m.read_string(text), stream))
add("fflush", "int(ptr)", lambda machine, stream: 0)


def _format(machine: Machine, template: Value, arguments: Sequence[Value]) -> bytes:
    remaining = iter(arguments)
    text = machine.read_string(template).decode("latin-1")
    return _CONVERSION.sub(lambda m: _convert(machine, m, remaining), text).encode("latin-1")


def _convert(machine: Machine, match: re.Match[str], remaining: Iterator[Value]) -> str:
    def take(kind: type[object]) -> Value:
        value = next(remaining, "missing")
        if not isinstance(value, kind):
            machine.undefined("printf", f"the argument for '{match[0]}' is {value}")
        return machine.integer(value) if kind is int else value

    def number(text: str) -> int:
        return signed(take(int) & 0xFFFFFFFF, 32) if text == "*" else int(text or 0)

    flags, width_text, precision_text, length, letter = match.groups()
    if letter == "%":
        return "%"
    is_wide = length == "L" or (length and letter in "cs")
    if not letter or letter not in "diuoxXcspfFeEgG" or is_wide:
        machine.unsupported(f"the conversion '{match[0]}'")
    width = number(width_text)
    flags, width = flags + "-" * (width < 0), abs(width)
    precision = -1 if precision_text is None else number(precision_text)
    if max(width, 0 if letter == "s" else precision) > LARGEST_OBJECT:
        machine.unsupported(f"the conversion '{match[0]}', which is too wide")
    if letter in "fFeEgG":
        value = take(float)
        flags = flags if value - value == 0 else flags.replace("0", "")
        return str(f"%{flags}{width or ''}.{6 if precision < 0 else precision}{letter}" % value)
    if letter == "c":
        text = chr(take(int) & 0xFF)
    elif letter == "s":
        limit = None if precision < 0 else precision
        text = machine.read_string(take(Pointer), limit).decode("latin-1")
    elif letter == "p":
        pointer = take(Pointer)
        machine.capture(pointer, ["address"])
        if pointer.object is not None:
            machine.note_choice("address")
        text = hex(pointer.address) if pointer.address else "(nil)"
    else:
        long = machine.data_layout.pointer_bits()
        bits = {None: 32, "hh": 8, "h": 16, "ll": 64, "j": 64}.get(length, long)
        text = _integer(take(int) & (1 << bits) - 1, bits, letter, flags, width, precision)
    return text.ljust(width) if "-" in flags else text.rjust(width)


def _integer(value: int, bits: int, letter: str, flags: str, width: int, precision: int) -> str:
    prefix = ""
    if letter in "di":
        value = signed(value, bits)
        prefix = "-" if value < 0 else "+" if "+" in flags else " " if " " in flags else ""
    digits = format(abs(value), letter if letter in "oxX" else "d") if value or precision else ""
    digits = digits.zfill(precision)
    if "#" in flags and letter in "xX" and value:
        prefix = "0" + letter
    if "#" in flags and letter == "o" and not digits.startswith("0"):
        digits = "0" + digits
    if "0" in flags and "-" not in flags and precision < 0:
        digits = digits.zfill(width - len(prefix))
    return prefix + digits
