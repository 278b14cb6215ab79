"""Bodies for C++ streams as objects: their state, `cout` and its kin, string and file streams."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from ...values import NULL, Byte, Pointer, Value
from ..prototypes import Library
from ..support import CHAR, INT, POINTER, c_long, cells_of, static
from ..system.streams import standard
from .buffers import IN, OUT, FileBuffer, StringBuffer, buffer_at
from .errors import throw_error
from .objects import WORD, Class, Field, View, delete, member_function, symbol
from .strings import String

if TYPE_CHECKING:
    from ...machine.api import Machine

BAD, END, FAIL = 1, 2, 4
DECIMAL, SKIP_SPACES = 2, 4096

_GROUP_SIZE, _GROUP_START = 40, 24  # a virtual table has a group of five words for each base
_MODE = "St13_Ios_Openmode"


class State(View):
    """The `std::ios` that every stream has as a virtual base."""

    precision, width = Field(8, WORD), Field(16, WORD)
    flags, exceptions, errors = Field(24, INT), Field(28, INT), Field(32, INT)
    tied, fill = Field(216, POINTER), Field(224, CHAR)
    buffer = Field(232, POINTER)

    def clear(self, errors: int = 0) -> None:
        self.errors = errors = errors | BAD * self.buffer.is_null
        if errors & self.exceptions:
            throw_error(self.machine, "runtime_error", b"basic_ios::clear: iostream error")

    def report(self, errors: int) -> None:
        if errors:
            self.clear(self.errors | errors)

    def exchange(self, name: str, value: Value) -> Value:
        old = getattr(self, name)
        setattr(self, name, value)
        return old


class Stream(View):
    """A `std::ostream` or `std::istream`. Only the second has a `count`."""

    table, count = Field(0, POINTER), Field(8, WORD)

    @property
    def state(self) -> State:
        offset = self.machine.load(WORD, self.table + -_GROUP_START)
        return State(self.machine, self.at + c_long(self.machine, offset))

    @property
    def buffer(self) -> StringBuffer | FileBuffer:
        return buffer_at(self.machine, self.state.buffer)


def _words(machine: Machine, *words: int | Pointer) -> list[Byte]:
    pairs = ((WORD if isinstance(word, int) else POINTER, word) for word in words)
    return [cell for pair in pairs for cell in cells_of(machine, *pair)]


def _character_types() -> bytes:
    """A `std::ctype<char>` whose tables for `widen` and `narrow` are filled in."""
    return bytes(56) + b"\1" + bytes(range(256)) * 2 + b"\1"


def _initial_state(machine: Machine, buffer: Pointer) -> list[Byte]:
    """The cells of a `State` but for its first word."""
    flags = cells_of(machine, INT, DECIMAL | SKIP_SPACES)
    errors = cells_of(machine, INT, BAD * buffer.is_null)
    types = static(machine, "std::ctype<char>", _character_types, is_constant=True)
    cells = [*_words(machine, 6, 0), *flags, *bytes(4), *errors, *bytes(188), *b" \1", *bytes(6)]
    return cells + _words(machine, buffer, types, 0, 0)


def _initialize(state: State, buffer: Pointer) -> None:
    state.machine.write(state.at + 8, _initial_state(state.machine, buffer))


def _plain_table(machine: Machine, offset: int) -> Pointer:
    """A virtual table that says only how far away the state is."""
    name, contents = f"a stream's table ({offset})", partial(_words, machine, offset, 0, 0)
    return static(machine, name, contents, is_constant=True) + _GROUP_START


def _standard_stream(name: str, machine: Machine) -> list[Byte]:
    def buffer() -> list[Byte]:
        table = FileBuffer.table_in(machine) + 16
        return [
            *_words(machine, table),
            *bytes(96),
            *_words(machine, standard(machine, name).pointer),
        ]

    own = [0] * (name == "stdin")
    head = _words(machine, _plain_table(machine, 8 + 8 * len(own)), *own, 0)
    return head + _initial_state(machine, static(machine, f"the buffer of {name}", buffer))


class _Kind(NamedTuple):
    """A class of streams that own their buffers. With both directions, it has two bases."""

    name: str
    buffer_class: type[StringBuffer] | type[FileBuffer]
    direction: int
    state_offset: int

    @property
    def spelled(self) -> str:
        return f"N{self.name}E" if self.buffer_class is StringBuffer else self.name

    @property
    def bases(self) -> list[int]:
        return [0, 16] if self.direction == IN | OUT else [0]

    def buffer(self, stream: View) -> Value:
        offset = {OUT: 8, IN: 16, IN | OUT: 24}[self.direction]
        return self.buffer_class(stream.machine, stream.at + offset)

    def virtual_table(self, machine: Machine) -> list[Byte]:
        """Only through its first base can such a stream be deleted."""
        destructors = [member_function(machine, f"_ZN{self.name}D{each}Ev") for each in "10"]
        words: list[int | Pointer] = [self.state_offset, 0, 0, *destructors]
        for base in self.bases[1:]:
            words += [self.state_offset - base, -base, 0, 0, 0]
        return _words(machine, *words, -self.state_offset, -self.state_offset, 0, 0, 0)

    def construction_tables(self, machine: Machine) -> list[Byte]:
        """The tables that inline constructors and destructors install, base by base."""
        bases = [0, 0, 0, 0, 16, 0, 0, 16, 0, 16] if len(self.bases) > 1 else [0] * 4
        return _words(machine, *(_plain_table(machine, self.state_offset - at) for at in bases))

    def construct(self, stream: Stream, source: Pointer | None = None, mode: int = 0) -> None:
        machine, buffer = stream.machine, self.buffer(stream)
        machine.write(stream.at, bytes(buffer.at.address - stream.at.address))
        for group, base in enumerate(self.bases):
            table = symbol(machine, f"_ZTV{self.spelled}") + group * _GROUP_SIZE
            Stream(machine, stream.at + base).table = table + _GROUP_START
        _initialize(stream.state, buffer.at)
        buffer.construct()
        if source or self.buffer_class is StringBuffer:
            self.open(stream, source, mode or self.direction)

    def open(self, stream: Stream, source: Pointer | None, mode: int) -> None:
        implied = self.direction if len(self.bases) == 1 else 0
        if self.buffer(stream).open(mode | implied, source):
            stream.state.clear()
        else:
            stream.state.report(FAIL)

    def delete(self, stream: Stream) -> None:
        self.buffer(stream).close()
        delete(stream.machine, stream.at)


def _by_name(body: Callable[..., None], stream: Stream, name: Pointer, mode: int) -> None:
    body(stream, String(stream.machine, name).data, mode)


def _define_kind(kind: _Kind) -> None:
    IOSTREAMS.variables[f"_ZTV{kind.spelled}"] = kind.virtual_table
    IOSTREAMS.variables[f"_ZTT{kind.spelled}"] = kind.construction_tables
    add, buffer = Class(IOSTREAMS, kind.name, Stream).add, kind.buffer
    add("C1Ev", "void()", kind.construct)
    add("D?Ev", "void(...)", lambda stream, *tables: buffer(stream).close())
    add("D0Ev", "void()", kind.delete)
    add("5rdbufEv", "ptr()", buffer)
    if kind.buffer_class is StringBuffer:
        text = "RKNS_12basic_stringIcS2_S3_EE"
        add(f"C1E{_MODE}", "void(int)", lambda stream, mode: kind.construct(stream, None, mode))
        add(f"C1E{text}{_MODE}", "void(ptr, int)", kind.construct)
        add(f"3strE{text}", "void(ptr)", lambda stream, new: buffer(stream).set_text(new))
        Class(IOSTREAMS, kind.name, String).add(  # the place of the result comes before `this`
            "3strEv", "void(ptr)", lambda s, at: s.construct(buffer(s.other(at)).string.cells())
        )
        return
    for member, body in (("C1", kind.construct), ("4open", kind.open)):
        add(f"{member}EPKc{_MODE}", "void(ptr, int)", body)
        name = "RKNSt7__cxx1112basic_stringIcS1_SaIcEEE"
        add(f"{member}E{name}{_MODE}", "void(ptr, int)", partial(_by_name, body))
    add("7is_openEv", "int()", lambda stream: not buffer(stream).file.is_null)
    add(
        "5closeEv",
        "void()",
        lambda stream: stream.state.report(FAIL * (not buffer(stream).close())),
    )


def _set_buffer(state: State, buffer: Pointer) -> Value:
    old = state.exchange("buffer", buffer)
    state.clear()
    return old


def _set_exceptions(state: State, errors: int) -> None:
    state.exceptions = errors
    state.clear(state.errors)


IOSTREAMS = Library()
for _name, _file in {"3cin": "stdin", "4cout": "stdout", "4cerr": "stderr"}.items():
    IOSTREAMS.variables[f"_ZSt{_name}"] = partial(_standard_stream, _file)
IOSTREAMS.variables["_ZSt4clog"] = IOSTREAMS.variables["_ZSt4cerr"]
for _letter, _direction, _offset in (("o", OUT, 8), ("i", IN, 16), ("", IN | OUT, 24)):
    _name = f"St7__cxx11{18 + len(_letter)}basic_{_letter}stringstreamIcSt11char_traitsIcESaIcEE"
    _define_kind(_Kind(_name, StringBuffer, _direction, _offset + StringBuffer.SIZE))
    _name = f"St{13 + len(_letter)}basic_{_letter}fstreamIcSt11char_traitsIcEE"
    _define_kind(_Kind(_name, FileBuffer, _direction, _offset + FileBuffer.SIZE))

for _name in ("So", "Si", "Sd"):
    Class(IOSTREAMS, _name, Stream).add("D?Ev", "void(...)", lambda stream, *tables: None)
IOSTREAMS.add("_ZSt21ios_base_library_initv", "void()", lambda machine: None)
IOSTREAMS.add("_ZNSt8ios_base15sync_with_stdioEb", "int(int)", lambda machine, is_wanted: 1)
_add = Class(IOSTREAMS, "St8ios_base", State).add
_add("4InitC?Ev 4InitD?Ev D?Ev", "void()", lambda state: None)
_add("C?Ev", "void()", lambda state: _initialize(state, NULL))
_add = Class(IOSTREAMS, "St9basic_iosIcSt11char_traitsIcEE", State).add
_add("4initEPSt15basic_streambufIcS1_E", "void(ptr)", _initialize)
_add("5clearESt12_Ios_Iostate", "void(int)", State.clear)
_add("8setstateESt12_Ios_Iostate", "void(int)", State.report)
_add("10exceptionsESt12_Ios_Iostate", "void(int)", _set_exceptions)
_add("7rdstateEv", "int()", lambda state: state.errors)
_add("4goodEv", "int()", lambda state: not state.errors)
_add("cvbEv", "int()", lambda state: not state.errors & (BAD | FAIL))
_add("4failEv ntEv", "int()", lambda state: bool(state.errors & (BAD | FAIL)))
_add("3badEv", "int()", lambda state: bool(state.errors & BAD))
_add("3eofEv", "int()", lambda state: bool(state.errors & END))
_add("4fillEv", "int()", lambda state: state.fill)
_add("4fillEc", "int(int)", lambda state, character: state.exchange("fill", character))
_add("3tieEPSo", "ptr(ptr)", lambda state, stream: state.exchange("tied", stream))
_add("5rdbufEv", "ptr()", lambda state: state.buffer)
_add("5rdbufEPSt15basic_streambufIcS1_E", "ptr(ptr)", _set_buffer)
_add("5widenEc", "int(int)", lambda state, character: character)
