"""Bodies that write to a `std::ostream` and read from a `std::istream`."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Callable
from functools import partial

from attributor import ir

from ...operations.floats import format_of
from ...values import Pointer, Value, signed
from ..c.numbers import parse_float, rounded
from ..c.printing import float_text, integer_text, long_double, printed_address
from ..c.scanning import Scanner
from ..prototypes import Library
from ..support import EOF, c_long
from .buffers import IN, OUT, buffer_at
from .objects import Class
from .streams import BAD, DECIMAL, END, FAIL, SKIP_SPACES, Stream
from .strings import NOWHERE, String

_WORDS, _FIXED, _HEX, _INTERNAL, _LEFT, _OCTAL, _SCIENTIFIC = 1, 4, 8, 16, 32, 64, 256
_SHOW_BASE, _SHOW_POINT, _SHOW_PLUS, _UPPER_CASE = 512, 1024, 2048, 16384
_BASE = DECIMAL | _HEX | _OCTAL
_STYLES = {0: "g", _FIXED: "f", _SCIENTIFIC: "e", _FIXED | _SCIENTIFIC: "a"}
# By mangled name: the width, and whether the type is signed.
_INTEGERS = {
    letter: (bits, letter == pair[0])
    for pair, bits in {"st": 16, "ij": 32, "lm": 64, "xy": 64}.items()
    for letter in pair
}
# A stream takes all that could begin a number, and gives nothing back if it then is none.
_FLOAT_START = re.compile(rb"[+-]?(\.|(\d+\.?\d*|\.\d+)([eE][+-]?\d*)?)?")
_LARGEST = {"f": float.fromhex("0x1.fffffep127"), "d": float.fromhex("0x1.fffffffffffffp1023")}

_TRAITS = "St11char_traitsIcE"
_OSTREAM, _ISTREAM = (f"RSt13basic_{letter}streamIT_T0_E" for letter in "oi")
_STRING = "NSt7__cxx1112basic_stringIS4_S5_T1_EE"

FORMATTING = Library()
_OUT, _IN = Class(FORMATTING, "So", Stream), Class(FORMATTING, "Si", Stream)

# Output


def _write(stream: Stream, text: bytes) -> Stream:
    state = stream.state
    if state.errors & BAD:
        state.report(FAIL)
    elif not state.errors and not stream.buffer.write(text):
        state.report(BAD)
    return stream


def _write_padded(stream: Stream, text: bytes, prefix_length: int = 0) -> Stream:
    state = stream.state
    width, flags = c_long(stream.machine, state.exchange("width", 0)), state.flags
    place = len(text) if flags & _LEFT else prefix_length if flags & _INTERNAL else 0
    padding = String(stream.machine, stream.at).repeated(max(width - len(text), 0), state.fill)
    return _write(stream, text[:place] + padding + text[place:])


def _write_number(stream: Stream, text: str) -> Stream:
    prefix_length = 1 if text.startswith(("+", "-")) else 2 * text.lower().startswith("0x")
    return _write_padded(stream, text.encode(), prefix_length)


def _write_integer(bits: int, is_signed: bool, stream: Stream, value: int) -> Stream:
    flags = stream.state.flags
    letter = {_OCTAL: "o", _HEX: "xX"[bool(flags & _UPPER_CASE)]}.get(flags & _BASE)
    letter = letter or "ud"[is_signed]
    options = "#" * bool(flags & _SHOW_BASE) + "+" * bool(flags & _SHOW_PLUS)
    value = signed(value, bits) if letter == "d" else value
    return _write_number(stream, integer_text(value, letter, options))


@_OUT.define("lsEb 9_M_insertIbEERSoT_", "ptr(int)")
def _write_truth(stream: Stream, value: int) -> Stream:
    if stream.state.flags & _WORDS:
        return _write_padded(stream, b"true" if value else b"false")
    return _write_integer(64, True, stream, value)


@_OUT.define("lsEf lsEd lsEe 9_M_insertIdEERSoT_ 9_M_insertIeEERSoT_", "ptr(float)")
def _write_float(stream: Stream, value: Value) -> Stream:
    state, format = stream.state, format_of(stream.machine.argument_types[1])
    flags, precision = state.flags, c_long(stream.machine, state.precision)
    letter = _STYLES[flags & (_FIXED | _SCIENTIFIC)]
    options = "#" * bool(flags & _SHOW_POINT) + "+" * bool(flags & _SHOW_PLUS)
    precision = -1 if letter == "a" else precision
    letter = letter.upper() if flags & _UPPER_CASE and letter != "f" else letter
    return _write_number(stream, float_text(format, value, letter, options, 0, precision))


@_OUT.define("lsEPKv 9_M_insertIPKvEERSoT_", "ptr(ptr)")
def _write_address(stream: Stream, pointer: Pointer) -> Stream:
    return _write_number(stream, integer_text(printed_address(stream.machine, pointer), "x", "#"))


def _write_text(stream: Stream, start: Pointer) -> Stream:
    if start.is_null:
        stream.state.report(BAD)
        return stream
    return _write_padded(stream, stream.machine.read_string(start))


@_OUT.define("lsEPSt15basic_streambufIcSt11char_traitsIcEE", "ptr(ptr)")
def _write_rest(stream: Stream, buffer: Pointer) -> Stream:
    text = buffer_at(stream.machine, buffer).read(NOWHERE >> 1)
    stream.state.report(FAIL * (not text))
    return _write(stream, text)


def _bytes(stream: Stream, start: Pointer, count: int) -> bytes:
    return stream.machine.read_bytes(start, count, allows_undef=True)


def _set(name: str, stream: Stream, value: int) -> Stream:
    stream.state.exchange(name, signed(value, 32))
    return stream


def _manipulate(takes_state: bool, stream: Stream, manipulator: Pointer) -> Stream:
    stream.machine.call(manipulator, [stream.state.at if takes_state else stream.at])
    return stream


# Input


def _reading(
    is_formatted: bool, is_member: bool = True
) -> Callable[[Callable[..., bool]], Callable[..., Stream]]:
    """Make a body of one that gets a scanner too, and says whether it found what it wanted."""
    sets_count = is_member and not is_formatted

    def decorate(body: Callable[..., bool]) -> Callable[..., Stream]:
        def read(stream: Stream, *operands: Value) -> Stream:
            state = stream.state
            if sets_count:
                stream.count = 0
            if state.errors:
                state.report(FAIL)
                return stream
            scanner = Scanner(stream.buffer)
            if is_formatted and state.flags & SKIP_SPACES:
                scanner.skip_spaces()
            has_found = not (is_formatted and scanner.is_at_end()) and body(
                stream, scanner, *operands
            )
            if sets_count:
                stream.count = scanner.taken
            state.report(FAIL * (not has_found) | END * scanner.has_met_end)
            return stream

        return read

    return decorate


def _any(byte: int) -> bool:
    return True


@_reading(is_formatted=True)
def _read_integer(stream: Stream, scanner: Scanner, place: Pointer, letter: str) -> bool:
    bits, is_signed = _INTEGERS[letter]
    base = {DECIMAL: 10, _HEX: 16, _OCTAL: 8}.get(stream.state.flags & _BASE, 0)
    value, high = scanner.number(base), (1 << bits - is_signed) - 1
    if value is None:
        scanner.take(b"+-".__contains__, 1)
        scanner.is_at_end()
    kept = value or 0
    if not -high - is_signed <= kept <= high:
        kept = -high - 1 if is_signed and kept < 0 else high
    stream.machine.store(ir.IntType(bits), kept, place)
    return bool(kept == value)


def _continues_float(text: bytes, byte: int) -> bool:
    return bool(_FLOAT_START.fullmatch(text + bytes([byte])))


@_reading(is_formatted=True)
def _read_float(stream: Stream, scanner: Scanner, place: Pointer, letter: str) -> bool:
    names = {"f": "float", "d": "double"}
    type = ir.FloatType(names[letter]) if letter in names else long_double(stream.machine)
    text = b""
    while more := scanner.take(partial(_continues_float, text), 1):
        text += more
    number, length = parse_float(text)
    is_number = 0 < length == len(text)
    value = rounded(format_of(type), number if is_number else parse_float(b"0")[0])
    overflows = isinstance(value, float) and math.isinf(value)
    if overflows:
        if letter not in _LARGEST:
            stream.machine.unsupported("reading a number that is too large for a long double")
        value = math.copysign(_LARGEST[letter], value)
    stream.machine.store(type, value, place)
    return is_number and not overflows


def _take_character(stream: Stream, scanner: Scanner, place: Pointer) -> bool:
    stream.machine.write(place, character := scanner.take(_any, 1))
    return bool(character)


@_reading(is_formatted=True)
def _read_word(stream: Stream, scanner: Scanner, place: Pointer) -> bool:
    word = scanner.word(stream.state.exchange("width", 0) or NOWHERE)
    String(stream.machine, place).assign(word)
    return bool(word)


@_reading(is_formatted=False, is_member=False)
def _read_line(stream: Stream, scanner: Scanner, place: Pointer, end: int = ord("\n")) -> bool:
    String(stream.machine, place).assign(scanner.take(end.__ne__))
    scanner.take(_any, 1)
    return scanner.taken > 0


@_IN.define("7getlineEPcl", "ptr(ptr, int)")
@_IN.define("7getlineEPclc", "ptr(ptr, int, int)")
@_reading(is_formatted=False)
def _read_into(
    stream: Stream, scanner: Scanner, place: Pointer, size: int, end: int = ord("\n")
) -> bool:
    stream.machine.write(place, scanner.take(end.__ne__, size - 1) + b"\0")
    return bool(scanner.take(end.__eq__, 1) or (scanner.has_met_end and scanner.taken))


@_IN.define("4readEPcl", "ptr(ptr, int)")
@_reading(is_formatted=False)
def _read_block(stream: Stream, scanner: Scanner, place: Pointer, size: int) -> bool:
    stream.machine.write(place, scanner.take(_any, size))
    return scanner.taken == size


@_IN.define("6ignoreEv", "ptr()")
@_IN.define("6ignoreEl", "ptr(int)")
@_IN.define("6ignoreEli", "ptr(int, int)")
@_reading(is_formatted=False)
def _ignore(stream: Stream, scanner: Scanner, count: int = 1, end: int = EOF) -> bool:
    scanner.take(end.__ne__, count)
    scanner.take(_any, int(scanner.taken < count))
    return True


def _next_character(is_peek: bool, stream: Stream) -> int:
    character = b""

    def take(stream: Stream, scanner: Scanner) -> bool:
        nonlocal character
        character = scanner.take(_any, 1)
        if is_peek:
            scanner.give_back(character)
        return is_peek or bool(character)

    _reading(is_formatted=False)(take)(stream)
    return character[0] if character else EOF


@_IN.define("7putbackEc", "ptr(int)")
def _put_back(stream: Stream, character: int) -> Stream:
    state, stream.count = stream.state, 0
    state.errors &= ~END
    if state.errors:
        state.report(FAIL)
    elif not stream.buffer.put_back(bytes([character & 0xFF])):
        state.report(BAD)
    return stream


@_reading(is_formatted=False, is_member=False)
def _skip_spaces(stream: Stream, scanner: Scanner) -> bool:
    scanner.skip_spaces()
    return True


# Positions


def _seek(direction: int, stream: Stream, offset: int, origin: int) -> Stream:
    state = stream.state
    if direction == IN:
        state.errors &= ~END
    if not state.errors & (BAD | FAIL):
        position = stream.buffer.seek(direction, c_long(stream.machine, offset), origin)
        state.report(FAIL * (position < 0))
    return stream


def _tell(direction: int, stream: Stream) -> tuple[int, int]:
    if direction == IN and stream.state.errors:  # as for any input, the end is a failure too
        stream.state.report(FAIL)
    has_failed = stream.state.errors & (BAD | FAIL)
    return -1 if has_failed else stream.buffer.seek(direction, 0, os.SEEK_CUR), 0


def _define_both_ways(members: Class, shift: str, suffix: str, direction: int) -> None:
    own = f"PFR{members.name}S_E"
    members.add(f"{shift}E{own}", "ptr(ptr)", partial(_manipulate, False))
    members.add(f"{shift}EPFRSt8ios_baseS0_E", "ptr(ptr)", partial(_manipulate, True))
    members.add(f"5tell{suffix}Ev", "{int, int}()", partial(_tell, direction))
    members.add(f"5seek{suffix}ElSt12_Ios_Seekdir", "ptr(int, int)", partial(_seek, direction))
    members.add(
        f"5seek{suffix}ESt4fposI11__mbstate_tE",
        "ptr(int, int)",
        lambda stream, position, shift_state: _seek(direction, stream, position, os.SEEK_SET),
    )
    operator = f"_ZSt{shift}Ic{_TRAITS}E{_OSTREAM if direction == OUT else _ISTREAM}S6_"
    setters = {"St5_Setw": "width", "St13_Setprecision": "precision", "St8_SetfillIS3_E": "fill"}
    for setter, name in setters.items():
        members.add_functions(operator + setter, "ptr(ptr, int)", partial(_set, name))


def _read_as(body: Callable[..., Stream], letter: str, stream: Stream, place: Pointer) -> Stream:
    return body(stream, place, letter)


_define_both_ways(_OUT, "ls", "p", OUT)
_define_both_ways(_IN, "rs", "g", IN)
for _letter, _kind in _INTEGERS.items():
    _members = f"lsE{_letter} 9_M_insertI{_letter}EERSoT_"
    _OUT.add(_members, "ptr(int)", partial(_write_integer, *_kind))
for _letter in [*_INTEGERS, *"fde"]:
    _body = partial(_read_as, _read_integer if _letter in _INTEGERS else _read_float, _letter)
    _IN.add(f"rsER{_letter} 10_M_extractI{_letter}EERSiRT_", "ptr(ptr)", _body)

_OUT.add("3putEc", "ptr(int)", lambda stream, character: _write(stream, bytes([character & 0xFF])))
_OUT.add("5writeEPKcl", "ptr(ptr, int)", lambda s, *span: _write(s, _bytes(s, *span)))
_OUT.add("5flushEv", "ptr()", lambda stream: stream)
_IN.add("3getEv", "int()", partial(_next_character, False))
_IN.add("4peekEv", "int()", partial(_next_character, True))
_IN.add("3getERc", "ptr(ptr)", _reading(is_formatted=False)(_take_character))
_IN.add("6gcountEv", "int()", lambda stream: stream.count)

_add, _PUT = _OUT.add_functions, f"_ZStlsI{_TRAITS}ERSt13basic_ostreamIcT_ES5_"
for _name, _text in {"4endl": b"\n", "4ends": b"\0", "5flush": b""}.items():
    _add(f"_ZSt{_name}Ic{_TRAITS}E{_OSTREAM}S6_", "ptr(ptr)", partial(_write, text=_text))
_add(f"{_PUT}PKc {_PUT}PKh {_PUT}PKa", "ptr(ptr, ptr)", _write_text)
_add(f"{_PUT}c {_PUT}h {_PUT}a", "ptr(ptr, i8)", lambda s, byte: _write_padded(s, bytes([byte])))
_add(
    f"_ZSt16__ostream_insertIc{_TRAITS}E{_OSTREAM}S6_PKS3_l",
    "ptr(ptr, ptr, int)",
    lambda stream, *span: _write_padded(stream, _bytes(stream, *span)),
)
_add(
    f"_ZStlsIc{_TRAITS}SaIcEE{_OSTREAM}S7_RK{_STRING}",
    "ptr(ptr, ptr)",
    lambda stream, text: _write_padded(stream, String(stream.machine, text).text()),
)
_add(f"_ZStrsIc{_TRAITS}E{_ISTREAM}S6_RS3_", "ptr(ptr, ptr)", _reading(True)(_take_character))
_add(f"_ZStrsIc{_TRAITS}SaIcEE{_ISTREAM}S7_R{_STRING}", "ptr(ptr, ptr)", _read_word)
_add(f"_ZSt7getlineIc{_TRAITS}SaIcEE{_ISTREAM}S7_R{_STRING}", "ptr(ptr, ptr)", _read_line)
_add(f"_ZSt7getlineIc{_TRAITS}SaIcEE{_ISTREAM}S7_R{_STRING}S4_", "ptr(ptr, ptr, int)", _read_line)
_add(f"_ZSt2wsIc{_TRAITS}E{_ISTREAM}S6_", "ptr(ptr)", _skip_spaces)
