"""Bodies for the buffers behind C++ streams: `std::stringbuf` and `std::filebuf`."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from ...values import NULL, Pointer, Value
from ..prototypes import Library
from ..support import INT, POINTER, Failure, static_text
from ..system.streams import close_stream, open_stream, stream_at
from .objects import Class, Field, View, symbol
from .strings import String

if TYPE_CHECKING:
    from ...machine.api import Machine

APPEND, AT_END, BINARY, IN, OUT, TRUNCATE = (1 << bit for bit in range(6))
_FILE_MODES = {
    **dict.fromkeys([OUT, OUT | TRUNCATE], b"w"),
    **dict.fromkeys([APPEND, OUT | APPEND], b"a"),
    **dict.fromkeys([IN | APPEND, IN | OUT | APPEND], b"a+"),
    IN: b"r",
    IN | OUT: b"r+",
    IN | OUT | TRUNCATE: b"w+",
}
_TABLE_START = 16


class Buffer(View):
    """A `std::streambuf`. The pointers bound its get and put areas."""

    NAME = "St15basic_streambufIcSt11char_traitsIcEE"
    table = Field(0, POINTER)
    get_start, get_next, get_end = (Field(offset, POINTER) for offset in (8, 16, 24))
    put_start, put_next, put_end = (Field(offset, POINTER) for offset in (32, 40, 48))

    @classmethod
    def table_in(cls, machine: Machine) -> Pointer:
        return symbol(machine, f"_ZTVN{cls.NAME}E" if "cxx11" in cls.NAME else f"_ZTV{cls.NAME}")

    def construct(self) -> None:
        self.machine.write(self.at, bytes(64))
        self.table = self.table_in(self.machine) + _TABLE_START


class StringBuffer(Buffer):
    """Its string is always up to date, so the put area has no room to spare."""

    NAME, SIZE = "St7__cxx1115basic_stringbufIcSt11char_traitsIcESaIcEE", 104
    mode = Field(64, INT)

    @property
    def string(self) -> String:
        return String(self.machine, self.at + 72)

    def open(self, mode: int, text: Pointer | None = None) -> bool:
        self.construct()
        self.mode = mode
        self.string.construct()
        self.set_text(text or self.string.at)
        return True

    def close(self) -> None:
        self.string.dispose()

    def set_text(self, text: Pointer) -> None:
        self.string.assign(String(self.machine, text).cells())
        self.place_areas(0, self.string.length if self.mode & (AT_END | APPEND) else 0)

    def place_areas(self, taken: int, put: int) -> None:
        start, mode = self.string.data, self.mode
        end = self.get_end = start + self.string.length
        self.get_start, self.get_next = (start, start + taken) if mode & IN else (end, end)
        if mode & OUT:
            self.put_start, self.put_next, self.put_end = start, start + put, end

    def position(self, direction: int) -> int:
        if direction == IN:
            return int(self.get_next.address - self.get_start.address)
        return int(self.put_next.address - self.put_start.address)

    def seek(self, direction: int, offset: int, origin: int) -> int:
        offset += (0, self.position(direction), self.string.length)[origin % 3]
        if not (self.mode & direction and 0 <= offset <= self.string.length):
            return -1
        if direction == IN:
            self.get_next = self.get_start + offset
        else:
            self.put_next = self.put_start + offset
        return offset

    def read(self, size: int) -> bytes:
        start = self.get_next
        size = min(size, self.get_end.address - start.address)
        self.get_next = start + size
        return self.machine.read_bytes(start, size, allows_undef=True)

    def unread(self, data: bytes) -> None:
        self.get_next += -len(data)

    def put_back(self, character: bytes) -> bool:
        """Only a buffer that can be written takes another character than the one it gave."""
        if not self.position(IN):
            return False
        if self.mode & OUT:
            self.machine.write(self.get_next + -1, character)
        elif self.machine.read_bytes(self.get_next + -1, 1, allows_undef=True) != character:
            return False
        self.unread(character)
        return True

    def write(self, data: bytes) -> bool:
        if self.mode & OUT:
            taken, put = self.position(IN), self.position(OUT)
            self.string.replace(put, self.string.limit(put, len(data)), data)
            self.place_areas(taken, put + len(data))
        return bool(self.mode & OUT)


class FileBuffer(Buffer):
    """It passes everything on to a stream of the C library. So do those of `cout` and its kin."""

    NAME, SIZE = "St13basic_filebufIcSt11char_traitsIcEE", 240
    file = Field(104, POINTER)

    def construct(self) -> None:
        super().construct()
        self.file = NULL

    def open(self, mode: int, path: Pointer) -> bool:
        letters = _FILE_MODES.get(mode & ~(AT_END | BINARY))
        if letters is None or not self.file.is_null:
            return False
        self.file = open_stream(self.machine, path, static_text(self.machine, letters))
        if mode & AT_END:
            self.seek(mode, 0, os.SEEK_END)
        return not self.file.is_null

    def close(self) -> bool:
        file, self.file = self.file, NULL
        return not file.is_null and not close_stream(self.machine, file)

    def _use(self, failure: Value, action: str, *operands: Value) -> Value:
        if self.file.is_null:
            return failure
        try:
            return getattr(stream_at(self.machine, self.file), action)(*operands)
        except Failure:
            return failure

    def seek(self, direction: int, offset: int, origin: int) -> int:
        return -1 if self._use(-1, "seek", offset, origin) else int(self._use(-1, "tell"))

    def read(self, size: int) -> bytes:
        return bytes(self._use(b"", "read", size))

    def unread(self, data: bytes) -> None:
        self._use(None, "unread", data)

    def put_back(self, character: bytes) -> bool:
        self.unread(character)
        return not self.file.is_null

    def write(self, data: bytes) -> bool:
        return bool(self._use(-1, "write", data) >= 0)


def buffer_at(machine: Machine, at: Pointer) -> StringBuffer | FileBuffer:
    table = Buffer(machine, at).table
    for kind in (StringBuffer, FileBuffer):
        if table.object is kind.table_in(machine).object:
            return kind(machine, at)
    machine.unsupported(f"a stream buffer of the program's own class, {table.object}")


BUFFERS = Library()
_add = Class(BUFFERS, StringBuffer.NAME, StringBuffer).add
_add("7_M_syncEPcmm", "void(ptr, int, int)", lambda b, start, *places: b.place_areas(*places))
_add = Class(BUFFERS, FileBuffer.NAME, FileBuffer).add
_add("C?Ev", "void()", FileBuffer.construct)
_add("D?Ev", "void()", FileBuffer.close)
_add("5closeEv", "ptr()", lambda buffer: buffer if buffer.close() else NULL)
_add("4openEPKcSt13_Ios_Openmode", "ptr(ptr, int)", lambda b, p, m: b if b.open(m, p) else NULL)
_add = Class(BUFFERS, "St12__basic_fileIcE", View).add
_add("7is_openEv", "int()", lambda file: file.machine.load(POINTER, file.at) != NULL)
_add("D?Ev", "void()", lambda file: None)
# There is one locale, so an object of that class needs no contents.
Class(BUFFERS, "St6locale", View).add("C?Ev C?ERKS_ D?Ev", "void(...)", lambda *operands: None)
