"""The formats of `scanf`, and the bodies that scan memory."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

from attrs import define

from attributor import ir

from ...operations.floats import format_of
from ...values import Value
from ..prototypes import Library
from ..support import EOF, POINTER
from .numbers import IN_NUMBERS, SPACES, parse_float, parse_integer, rounded
from .printing import Arguments, define_variadic, integer_type, long_double

if TYPE_CHECKING:
    from ...machine.api import Machine

_DIRECTIVE = re.compile(rb"\s+|%(\*?)(\d{0,9})(hh|h|ll|l|j|z|t|L|q)?(\[\^?.[^]]*]|.?)|.", re.DOTALL)
_BASES = {b"d": 10, b"u": 10, b"i": 0, b"o": 8, b"x": 16, b"X": 16}
_ENDLESS = 1 << 64

SCANNING = Library()


class Source(Protocol):
    def read(self, size: int) -> bytes: ...
    def unread(self, data: bytes) -> None: ...


@define
class _Text:
    data: bytes
    position: int = 0

    def read(self, size: int) -> bytes:
        data = self.data[self.position : self.position + size]
        self.position += len(data)
        return data

    def unread(self, data: bytes) -> None:
        self.position -= len(data)


@define
class Scanner:
    """Takes words and numbers from a source, and counts the bytes that it took."""

    source: Source
    taken: int = 0
    has_met_end: bool = False

    def _next(self) -> bytes:
        byte = self.source.read(1)
        self.has_met_end = not byte
        return byte

    def give_back(self, text: bytes) -> None:
        if text:
            self.source.unread(text)
            self.taken, self.has_met_end = self.taken - len(text), False

    def take(self, accepts: Callable[[int], bool], limit: int = _ENDLESS) -> bytes:
        text = bytearray()
        while len(text) < limit and (byte := self._next()):
            if not accepts(byte[0]):
                self.source.unread(byte)
                break
            text += byte
        self.taken += len(text)
        return bytes(text)

    def is_at_end(self) -> bool:
        self.source.unread(byte := self._next())
        return not byte

    def skip_spaces(self) -> None:
        self.take(SPACES.__contains__)

    def word(self, limit: int = _ENDLESS) -> bytes:
        return self.take(lambda byte: byte not in SPACES, limit)

    def number(self, base: int | None, limit: int = _ENDLESS) -> Value:
        """An integer in that base, or with None a float. None if the text is no such number."""
        text = self.take(IN_NUMBERS.__contains__, limit)
        value, length = parse_float(text) if base is None else parse_integer(text, base)
        self.give_back(text[length:])
        return value if length else None


def spelled(name: str) -> str:
    """The names under which glibc's headers declare a member of the family."""
    return " ".join(prefix + name for prefix in ("", "__isoc99_", "__isoc23_"))


@define_variadic(SCANNING, spelled("{}sscanf"), "ptr, ptr")
def _sscanf(machine: Machine, text: Value, template: Value, rest: Arguments) -> int:
    return scan(machine, _Text(machine.read_string(text)), template, rest)


def scan(machine: Machine, source: Source, template: Value, arguments: Arguments) -> int:
    """Store what the template converts, and give the number of those, or EOF."""
    scanner, stored = Scanner(source), 0
    for match in _DIRECTIVE.finditer(machine.read_string(template)):
        is_skipped, width, length, letter = match.groups()
        if match[0].isspace() or (letter and letter[:1] not in b"c[n"):
            scanner.skip_spaces()
        if match[0].isspace():
            continue
        if letter != b"n" and scanner.is_at_end():
            return stored or EOF
        if letter is None or letter == b"%":
            if not scanner.take(match[0][-1].__eq__, 1):
                break
            continue
        type, value = _convert(
            machine, scanner, letter, int(width or 0), length.decode() if length else None
        )
        if value is None or value == b"":
            break
        if not is_skipped:
            stored += letter != b"n"
            if type is None:
                machine.write(arguments(POINTER), value + b"\0" * (letter != b"c"))
            else:
                machine.store(type, value, arguments(POINTER))
    return stored


def _convert(
    machine: Machine, scanner: Scanner, letter: bytes, width: int, length: str | None
) -> tuple[ir.Type | None, Value]:
    """The value that one conversion finds, and its type unless it is text."""
    limit = width or _ENDLESS
    if letter == b"n":
        return integer_type(machine, length), scanner.taken
    if letter in _BASES:
        return integer_type(machine, length), scanner.number(_BASES[letter], limit)
    if letter and letter in b"fFeEgGaA":
        type = (
            long_double(machine) if length == "L" else ir.FloatType("double" if length else "float")
        )
        number = scanner.number(None, limit)
        return type, None if number is None else rounded(format_of(type), number)
    if letter == b"c" and not length:
        return None, scanner.take(lambda byte: True, width or 1)
    if letter == b"s" and not length:
        return None, scanner.word(limit)
    if len(letter) > 1 and not length:
        is_negated = letter.startswith(b"[^")
        spans = re.findall(rb"(.)(?:-(.))?", letter[1 + is_negated : -1], re.DOTALL)
        members = {byte for low, high in spans for byte in range(low[0], (high or low)[0] + 1)}
        return None, scanner.take(lambda byte: (byte in members) != is_negated, limit)
    machine.unsupported(f"the conversion '%{length or ''}{letter.decode('latin-1')}' of scanf")
