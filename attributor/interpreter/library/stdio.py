"""C's format strings."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ..machine.memory import LARGEST_OBJECT
from ..values import Pointer, Value, signed

if TYPE_CHECKING:
    from ..machine.api import Machine

_CONVERSION = re.compile(r"%([-+ #0]*)(\*|\d*)(?:\.(\*|\d*))?(hh|h|ll|l|j|z|t|L)?(.?)", re.DOTALL)


def format_c(machine: Machine, template: Value, arguments: Sequence[Value]) -> bytes:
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
    if (
        not letter
        or letter not in "diuoxXcspfFeEgG"
        or length == "L"
        or (length and letter in "cs")
    ):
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
