"""Bodies for the streams of `<stdio.h>`. Nothing that is written waits in a buffer."""

from __future__ import annotations

import errno
import os
from functools import partial
from typing import TYPE_CHECKING

from attrs import define

from attributor import ir

from ...values import NULL, Pointer, Value, start_of
from ..c.printing import Arguments, define_variadic, formatted
from ..c.scanning import Scanner, scan, spelled
from ..heap import reallocate
from ..prototypes import Library
from ..support import (
    EOF,
    INT,
    POINTER,
    Failure,
    c_int,
    c_long,
    c_pointer,
    cells_of,
    errno_location,
    failing_with,
    long_type,
    once,
)
from .filesystem import (
    APPEND,
    CREATE,
    EXCLUSIVE,
    READ_ONLY,
    READ_WRITE,
    TRUNCATE,
    WRITE_ONLY,
    File,
    OpenFile,
    file_system,
    path_at,
)

if TYPE_CHECKING:
    from ...machine.api import Machine

_STANDARD = ("stdin", "stdout", "stderr")
_MODES = {
    b"r": READ_ONLY,
    b"w": WRITE_ONLY | CREATE | TRUNCATE,
    b"a": WRITE_ONLY | CREATE | APPEND,
}
# glibc's inline functions look into a FILE: they find no buffer there, and these flags first.
_FILE_SIZE, _AT_END, _FAILED = 216, 0x10, 0x20

OUTPUT, STREAMS = Library(), Library()


@define(eq=False)
class Stream:
    machine: Machine
    pointer: Pointer
    descriptor: int
    flags: int = 0
    pushed_back: bytes = b""

    @property
    def opened(self) -> OpenFile:
        return self.machine._files.opened(self.descriptor)

    def set_flags(self, flags: int) -> None:
        assert self.pointer.object is not None
        self.flags, self.pointer.object.cells[:4] = flags, cells_of(self.machine, INT, flags)

    def read(self, size: int) -> bytes:
        """That many bytes, or fewer at the end of the file."""
        self.machine.touch_inaccessible()
        data, self.pushed_back = self.pushed_back[:size], self.pushed_back[size:]
        try:
            while len(data) < size and not self.flags & _AT_END:
                data += (more := self.opened.read(size - len(data)))
                if not more:
                    self.set_flags(self.flags | _AT_END)
        except Failure:
            self.set_flags(self.flags | _FAILED)
            raise
        return data

    def unread(self, data: bytes) -> None:
        if data:
            self.pushed_back = data + self.pushed_back
            self.set_flags(self.flags & ~_AT_END)

    def read_line(self, end: int, limit: int) -> bytes:
        line = Scanner(self).take(end.__ne__, limit)
        return line + self.read(int(len(line) < limit))

    def write(self, data: bytes) -> int:
        try:
            if isinstance(self.opened.target, File):
                self.machine.touch_inaccessible()
                self.seek(0, os.SEEK_CUR)
            self.opened.write(data)
        except Failure:
            self.set_flags(self.flags | _FAILED)
            raise
        return len(data)

    def tell(self) -> int:
        return self.opened.seek(0, os.SEEK_CUR) - len(self.pushed_back)

    def seek(self, offset: int, origin: int) -> None:
        self.opened.seek(offset - len(self.pushed_back) * (origin == os.SEEK_CUR), origin)
        self.pushed_back = b""
        self.set_flags(self.flags & ~_AT_END)


def _streams(machine: Machine) -> dict[Pointer, Stream]:
    return once(machine, "streams", dict)


def _adopt(machine: Machine, pointer: Pointer, descriptor: int) -> Stream:
    stream = _streams(machine)[pointer] = Stream(machine, pointer, descriptor)
    return stream


def standard(machine: Machine, name: str) -> Stream:
    """The stream that `stdin`, `stdout` or `stderr` points to at the start."""

    def create() -> Stream:
        pointer = start_of(machine._memory.create("global", name, _FILE_SIZE, 8))
        return _adopt(machine, pointer, _STANDARD.index(name))

    return once(machine, name, create)


def stream_at(machine: Machine, pointer: Value) -> Stream:
    if isinstance(pointer, str):
        return standard(machine, pointer)
    if (stream := _streams(machine).get(c_pointer(machine, pointer))) is not None:
        return stream
    if pointer.is_null or (pointer.object and pointer.object.family == "fopen"):
        machine.undefined("stream", f"{pointer} is not an open stream")
    machine.unsupported(f"the stream {pointer}, which the library did not open")


def _used(machine: Machine, pointer: Value) -> Stream:
    machine.touch_inaccessible()
    return stream_at(machine, pointer)


# Writing


@OUTPUT.define("putchar putchar_unlocked", "int(int)")
@OUTPUT.define("putc fputc putc_unlocked fputc_unlocked _IO_putc", "int(int, ptr)")
@failing_with(EOF)
def _put_character(machine: Machine, character: Value, stream: Value = "stdout") -> int:
    byte = machine.integer(character) & 0xFF
    stream_at(machine, stream).write(bytes([byte]))
    return byte


@OUTPUT.define("fputs fputs_unlocked", "int(ptr, ptr)")
@failing_with(EOF)
def _put_text(machine: Machine, text: Value, stream: Value) -> int:
    stream_at(machine, stream).write(machine.read_string(text))
    return 1


@OUTPUT.define("puts", "int(ptr)")
@failing_with(EOF)
def _put_line(machine: Machine, text: Value) -> int:
    return standard(machine, "stdout").write(machine.read_string(text) + b"\n")


@define_variadic(OUTPUT, "{}fprintf", "ptr, ptr")
@failing_with(-1)
def _fprintf(machine: Machine, stream: Value, template: Value, rest: Arguments) -> int:
    return stream_at(machine, stream).write(formatted(machine, template, rest))


@define_variadic(OUTPUT, "{}printf", "ptr")
def _printf(machine: Machine, template: Value, rest: Arguments) -> int:
    return _fprintf(machine, "stdout", template, rest)


@define_variadic(STREAMS, "{}dprintf", "int, ptr")
@failing_with(-1)
def _dprintf(machine: Machine, descriptor: Value, template: Value, rest: Arguments) -> int:
    text = formatted(machine, template, rest)
    file_system(machine).opened(c_int(machine, descriptor)).write(text)
    return len(text)


@OUTPUT.define("fwrite fwrite_unlocked", "int(ptr, int, int, ptr)")
@failing_with(0)
def _fwrite(machine: Machine, data: Value, size: Value, count: Value, stream: Value) -> Value:
    total = machine.integer(size) * machine.integer(count)
    stream_at(machine, stream).write(machine.read_bytes(data, total, allows_undef=True))
    return count if total else 0


@STREAMS.define("perror", "void(ptr)")
@failing_with(None)
def _print_error(machine: Machine, subject: Value) -> None:
    text = b"" if subject == NULL else machine.read_string(subject)
    cause = os.strerror(c_int(machine, machine.load(INT, errno_location(machine))))
    standard(machine, "stderr").write(text + b": " * bool(text) + cause.encode() + b"\n")


# Reading


@STREAMS.define("getchar getchar_unlocked", "int()")
@STREAMS.define("getc fgetc getc_unlocked fgetc_unlocked _IO_getc __uflow", "int(ptr)")
@failing_with(EOF)
def _get_character(machine: Machine, stream: Value = "stdin") -> int:
    return next(iter(stream_at(machine, stream).read(1)), EOF)


@STREAMS.define("ungetc", "int(int, ptr)")
def _unget(machine: Machine, character: Value, stream: Value) -> int:
    if c_int(machine, character) == EOF:
        return EOF
    _used(machine, stream).unread(bytes([byte := machine.integer(character) & 0xFF]))
    return byte


@STREAMS.define("fgets fgets_unlocked", "ptr(ptr, int, ptr)")
@failing_with(NULL)
def _get_text(machine: Machine, target: Value, size: Value, stream: Value) -> Value:
    room = c_int(machine, size) - 1
    line = stream_at(machine, stream).read_line(ord("\n"), room)
    if room and not line:
        return NULL
    machine.write(target, line + b"\0")
    return target


@STREAMS.define("getdelim __getdelim", "int(ptr, ptr, int, ptr)")
@failing_with(-1)
def _get_line(machine: Machine, place: Value, size: Value, end: Value, stream: Value) -> int:
    line = stream_at(machine, stream).read_line(machine.integer(end) & 0xFF, 1 << 64)
    target = machine.load(POINTER, place)
    if target == NULL or machine.integer(machine.load(long_type(machine), size)) <= len(line):
        machine.store(POINTER, target := reallocate(machine, target, len(line) + 1), place)
        machine.store(long_type(machine), len(line) + 1, size)
    if line:
        machine.write(target, line + b"\0")
    return len(line) or -1


@STREAMS.define("fread fread_unlocked", "int(ptr, int, int, ptr)")
@failing_with(0)
def _fread(machine: Machine, target: Value, size: Value, count: Value, stream: Value) -> int:
    data = stream_at(machine, stream).read(machine.integer(size) * machine.integer(count))
    machine.write(target, data)
    return len(data) // int(size or 1)


@define_variadic(STREAMS, spelled("{}fscanf"), "ptr, ptr")
@failing_with(EOF)
def _fscanf(machine: Machine, stream: Value, template: Value, rest: Arguments) -> int:
    return scan(machine, stream_at(machine, stream), template, rest)


@define_variadic(STREAMS, spelled("{}scanf"), "ptr")
def _scanf(machine: Machine, template: Value, rest: Arguments) -> int:
    return _fscanf(machine, "stdin", template, rest)


# Opening, closing and moving


def _open_path(machine: Machine, path: Value, mode: Value) -> int:
    letters = machine.read_string(mode)
    if (flags := _MODES.get(letters[:1])) is None:
        raise Failure(errno.EINVAL)
    if b"+" in letters:
        flags = flags & ~WRITE_ONLY | READ_WRITE
    files = file_system(machine)
    descriptor = files.open(path_at(machine, path), flags | EXCLUSIVE * (b"x" in letters))
    if flags & APPEND and flags & WRITE_ONLY and isinstance(files.opened(descriptor).target, File):
        files.opened(descriptor).seek(0, os.SEEK_END)
    return descriptor


def _new_stream(machine: Machine, descriptor: int) -> Pointer:
    pointer = machine.allocate(_FILE_SIZE, zeroed=True, family="fopen")
    return _adopt(machine, pointer, descriptor).pointer


@STREAMS.define("fopen fopen64", "ptr(ptr, ptr)")
@failing_with(NULL)
def open_stream(machine: Machine, path: Value, mode: Value) -> Pointer:
    return _new_stream(machine, _open_path(machine, path, mode))


@STREAMS.define("fdopen", "ptr(int, ptr)")
@failing_with(NULL)
def _open_descriptor(machine: Machine, descriptor: Value, mode: Value) -> Pointer:
    machine.read_string(mode)
    file_system(machine).opened(c_int(machine, descriptor))
    return _new_stream(machine, descriptor)


@STREAMS.define("tmpfile tmpfile64", "ptr()")
def _open_temporary(machine: Machine) -> Pointer:
    return _new_stream(machine, file_system(machine).describe(OpenFile(File(), READ_WRITE)))


@STREAMS.define("freopen freopen64", "ptr(ptr, ptr, ptr)")
@failing_with(NULL)
def _reopen(machine: Machine, path: Value, mode: Value, pointer: Value) -> Value:
    stream = _used(machine, pointer)
    if path != NULL:
        file_system(machine).descriptors.pop(stream.descriptor, None)
        stream.descriptor, stream.pushed_back = _open_path(machine, path, mode), b""
    stream.set_flags(0)
    return pointer


@STREAMS.define("fclose", "int(ptr)")
@failing_with(EOF)
def close_stream(machine: Machine, pointer: Value) -> int:
    """The `FILE` is not freed, since LLVM takes this function to be `nofree`."""
    descriptor = stream_at(machine, pointer).descriptor
    if pointer.object.kind == "heap":
        del _streams(machine)[pointer]
    file_system(machine).close(descriptor)
    return 0


@STREAMS.define("fseek fseeko fseeko64", "int(ptr, int, int)")
@failing_with(-1)
def _seek(machine: Machine, stream: Value, offset: Value, origin: Value) -> int:
    _used(machine, stream).seek(c_long(machine, offset), machine.integer(origin))
    return 0


@STREAMS.define("ftell ftello ftello64", "int(ptr)")
@failing_with(-1)
def _tell(machine: Machine, stream: Value) -> int:
    return _used(machine, stream).tell()


@STREAMS.define("fgetpos fgetpos64", "int(ptr, ptr)")
@failing_with(-1)
def _get_position(machine: Machine, stream: Value, place: Value) -> int:
    machine.store(long_type(machine), _used(machine, stream).tell(), place)
    return 0


@STREAMS.define("fsetpos fsetpos64", "int(ptr, ptr)")
def _set_position(machine: Machine, stream: Value, place: Value) -> Value:
    return _seek(machine, stream, machine.load(long_type(machine), place), os.SEEK_SET)


@STREAMS.define("rewind", "void(ptr)")
def _rewind(machine: Machine, stream: Value) -> None:
    _seek(machine, stream, 0, os.SEEK_SET)
    _used(machine, stream).set_flags(0)


def _has_flag(flag: int, machine: Machine, stream: Value) -> bool:
    machine.touch_inaccessible(ir.READ)
    return bool(stream_at(machine, stream).flags & flag)


def _needs_no_work(machine: Machine, stream: Value, *rest: Value) -> int:
    _used(machine, stream)
    return 0


def _set_buffer(machine: Machine, stream: Value, buffer: Value, *rest: Value) -> int:
    """The buffer is not used here, but a real stream keeps it."""
    machine.capture(buffer)
    return _needs_no_work(machine, stream)


def _variable(name: str, machine: Machine) -> Value:
    return cells_of(machine, POINTER, standard(machine, name).pointer)


OUTPUT.add("fflush fflush_unlocked", "int(ptr)", lambda machine, stream: 0)
OUTPUT.add("__overflow", "int(ptr, int)", lambda m, stream, byte: _put_character(m, byte, stream))
STREAMS.add("getline", "int(ptr, ptr, ptr)", lambda m, p, size, f: _get_line(m, p, size, 10, f))
STREAMS.add("feof feof_unlocked", "int(ptr)", partial(_has_flag, _AT_END))
STREAMS.add("ferror ferror_unlocked", "int(ptr)", partial(_has_flag, _FAILED))
STREAMS.add("clearerr clearerr_unlocked", "void(ptr)", lambda m, f: _used(m, f).set_flags(0))
STREAMS.add("fileno fileno_unlocked", "int(ptr)", lambda m, stream: stream_at(m, stream).descriptor)
STREAMS.add("setvbuf", "int(ptr, ptr, int, int)", _set_buffer)
STREAMS.add("setbuf", "void(ptr, ptr)", _set_buffer)
STREAMS.add("ftrylockfile", "int(ptr)", _needs_no_work)
STREAMS.add("setlinebuf flockfile funlockfile", "void(ptr)", _needs_no_work)
STREAMS.variables |= {name: partial(_variable, name) for name in _STANDARD}
