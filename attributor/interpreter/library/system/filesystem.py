"""The files that a run sees. What it writes or removes stays in memory."""

from __future__ import annotations

import errno
import io
import os
import stat
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from itertools import count
from typing import TYPE_CHECKING

from attrs import Factory, define

from ...errors import Unsupported
from ..support import Failure

if TYPE_CHECKING:
    from ...machine.api import Machine

# Linux's flags for `open`, whatever the host's are.
READ_ONLY, WRITE_ONLY, READ_WRITE = 0, 1, 2
CREATE, EXCLUSIVE, TRUNCATE, APPEND = 0o100, 0o200, 0o1000, 0o2000

ANYONE = 0o666  # the permissions that `fopen` asks for

_ACCESS_MODE = 3
_LARGEST_FILE = 1 << 30
_STANDARD = ("/dev/stdin", "/dev/stdout", "/dev/stderr")


@define(eq=False)
class File:
    data: bytearray = Factory(bytearray)
    is_changed: bool = False
    permissions: int = ANYONE  # for a new file, before the umask
    on_host: os.stat_result | None = None
    is_writable: bool = True

    def resize(self, size: int) -> None:
        if size > _LARGEST_FILE:
            raise Unsupported(f"a file of {size} bytes (the limit is {_LARGEST_FILE})")
        self.data[size:] = b""
        self.data += bytes(size - len(self.data))
        self.is_changed = True


@define(eq=False)
class Device:
    """What a descriptor reads and writes if it is not a file. It has no position."""

    read: Callable[[int], bytes] = lambda size: b""
    write: Callable[[bytes], None] = lambda data: None


@define(eq=False)
class OpenFile:
    target: File | Device
    flags: int
    position: int = 0

    @property
    def file(self) -> File:
        if not isinstance(self.target, File):
            raise Failure(errno.ESPIPE)
        return self.target

    def read(self, size: int) -> bytes:
        if self.flags & _ACCESS_MODE == WRITE_ONLY:
            raise Failure(errno.EBADF)
        if isinstance(self.target, Device):
            return self.target.read(min(size, _LARGEST_FILE))
        data = bytes(self.target.data[self.position : self.position + size])
        self.position += len(data)
        return data

    def write(self, data: bytes) -> None:
        if self.flags & _ACCESS_MODE == READ_ONLY:
            raise Failure(errno.EBADF)
        if isinstance(file := self.target, Device):
            file.write(data)
            return
        start = len(file.data) if self.flags & APPEND else self.position
        self.position = start + len(data)
        file.resize(max(self.position, len(file.data)))
        file.data[start : self.position] = data

    def seek(self, offset: int, origin: int) -> int:
        """`origin` is the start, the position or the end, as 0, 1 or 2."""
        bases = 0, self.position, len(self.file.data)
        if origin not in range(len(bases)) or bases[origin] + offset < 0:
            raise Failure(errno.EINVAL)
        self.position = bases[origin] + offset
        return self.position


class FileSystem:
    def __init__(
        self,
        machine: Machine,
        stdin: bytes | io.BufferedIOBase,
        files: Mapping[str, bytes],
        reads_host: bool,
    ) -> None:
        self._machine, self.reads_host = machine, reads_host
        self.folder = os.getcwd() if reads_host else "/"
        # None stands for a file that the run has removed.
        self._files: dict[str, File | None] = {
            self.resolve(path): File(bytearray(data)) for path, data in files.items()
        }
        self._created: set[str] = set()
        source = io.BytesIO(stdin) if isinstance(stdin, bytes) else stdin
        self.descriptors = {
            0: OpenFile(Device(read=source.read1), READ_ONLY),
            1: OpenFile(Device(write=lambda data: machine.emit("stdout", data)), WRITE_ONLY),
            2: OpenFile(Device(write=lambda data: machine.emit("stderr", data)), WRITE_ONLY),
        }
        self._devices: dict[str, File | Device] = {
            **{name: self.descriptors[number].target for number, name in enumerate(_STANDARD)},
            **dict.fromkeys(["/dev/random", "/dev/urandom"], Device(read=self._random_bytes)),
            "/dev/null": Device(),
            "/dev/zero": Device(read=bytes),
        }

    def _random_bytes(self, size: int) -> bytes:
        self._machine.note_choice("random bytes")
        return self._machine.random.randbytes(size)

    def resolve(self, path: str) -> str:
        whole = os.path.join(self.folder, path)
        return os.path.realpath(whole) if self.reads_host else os.path.normpath(whole)

    def is_folder(self, path: str) -> bool:
        """Without the host's files, only those above a file are known as folders."""
        path = self.resolve(path)
        return (
            path in ("/", "/tmp")
            or (self.reads_host and os.path.isdir(path))
            or any(file and name.startswith(path + "/") for name, file in self._files.items())
        )

    def find(self, path: str) -> File | Device:
        if device := self._devices.get(path):
            return device
        if path and self.is_folder(path):
            raise Failure(errno.EISDIR)
        if (name := self.resolve(path)) not in self._files and self.reads_host and path:
            if isinstance(found := _from_host(path), Device):
                return self._devices.setdefault(path, found)
            self._files[name] = found
        if not (file := self._files.get(name)):
            raise Failure(errno.ENOENT)
        return file

    def is_link(self, path: str) -> bool:
        return self.reads_host and os.path.islink(path)

    def exists(self, path: str) -> bool:
        try:
            return bool(self.find(path))
        except Failure as failure:
            return failure.number != errno.ENOENT

    def _place(self, path: str, file: File) -> None:
        name = self.resolve(path)
        if not path or (self.reads_host and not self.is_folder(os.path.dirname(name))):
            raise Failure(errno.ENOENT)
        if name not in self._files:
            self._created.add(name)
        self._files[name], file.is_changed = file, True

    def open(self, path: str, flags: int, permissions: int = ANYONE) -> int:
        if flags & CREATE and not self.exists(path):
            self._place(path, File(permissions=permissions))
        elif flags & CREATE and flags & EXCLUSIVE:
            raise Failure(errno.EEXIST)
        if isinstance(target := self.find(path), File):
            if flags & (_ACCESS_MODE | TRUNCATE) and not target.is_writable:
                raise Failure(errno.EACCES)
            if flags & TRUNCATE:
                target.resize(0)
        return self.describe(OpenFile(target, flags))

    def describe(self, opened: OpenFile) -> int:
        """Give it the lowest descriptor that is free."""
        number = next(number for number in count() if number not in self.descriptors)
        self.descriptors[number] = opened
        return number

    def opened(self, descriptor: int) -> OpenFile:
        if descriptor not in self.descriptors:
            raise Failure(errno.EBADF)
        return self.descriptors[descriptor]

    def close(self, descriptor: int) -> None:
        self.opened(descriptor)
        del self.descriptors[descriptor]

    def _refuse_links(self, *paths: str) -> None:
        """A link has no entry of its own here, so the change would hit the file behind it."""
        for path in filter(self.is_link, paths):
            raise Unsupported(f"the removal or renaming of {path}, which is a symbolic link")

    def remove(self, path: str) -> File:
        self._refuse_links(path)
        if not isinstance(file := self.find(path), File):
            raise Failure(errno.EACCES)
        self._files[self.resolve(path)] = None
        return file

    def rename(self, old: str, new: str) -> None:
        self._refuse_links(old, new)
        if not isinstance(file := self.find(old), File):
            raise Failure(errno.EACCES)
        if not (self.exists(new) and self.find(new) is file):
            self._place(new, file)
            self.remove(old)

    def unused_name(self, prefix: str) -> str:
        names = (f"{prefix}{number:06}" for number in count())
        return next(name for name in names if not self.exists(name))

    def permissions(self, path: str) -> int:
        return file.permissions if (file := self._files.get(self.resolve(path))) else ANYONE

    def changes(self) -> dict[str, bytes | None]:
        return {
            path: bytes(file.data) if file else None
            for path, file in self._files.items()
            if (file.is_changed if file else path not in self._created)
        }


@contextmanager
def _failing_as_the_host() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Failure(error.errno or errno.EIO) from None


def _from_host(path: str) -> File | Device:
    """A pipe or a terminal is read only once the program reads it, since that may wait."""

    def refuse(data: bytes) -> None:
        raise Unsupported(f"a write to {path}, which is a device or a pipe of the host")

    with _failing_as_the_host():
        status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):
        contents = cache(lambda: io.BytesIO(_read_from_host(path)))
        return Device(lambda size: contents().read(size), refuse)
    permissions, is_writable = status.st_mode & 0o777, os.access(path, os.W_OK)
    return File(bytearray(_read_from_host(path)), False, permissions, status, is_writable)


def _read_from_host(path: str) -> bytes:
    with _failing_as_the_host(), open(path, "rb") as stream:
        data = stream.read(_LARGEST_FILE + 1)
    if len(data) > _LARGEST_FILE:
        raise Unsupported(f"the file {path}, which has over {_LARGEST_FILE} bytes")
    return data


def file_system(machine: Machine) -> FileSystem:
    """The run's files, for a body that is about to use them."""
    machine.touch_inaccessible()
    return machine._files


def path_at(machine: Machine, pointer: object) -> str:
    return os.fsdecode(machine.read_string(pointer))
