"""Bodies for the POSIX functions on files and their descriptors."""

from __future__ import annotations

import errno
import os
import stat
import struct
from typing import TYPE_CHECKING

from ...values import NULL, Value
from ..prototypes import Library
from ..support import Failure, c_int, c_long, failing_with, once, set_errno, static_text
from .filesystem import (
    CREATE,
    EXCLUSIVE,
    READ_WRITE,
    Device,
    File,
    OpenFile,
    file_system,
    path_at,
)

if TYPE_CHECKING:
    from ...machine.api import Machine

_PLACEHOLDER = "XXXXXX"
_BLOCK = 4096
_GET_FLAGS, _SET_FLAGS, _GET_STATUS, _GET_LOCK, _SET_LOCK, _AWAIT_LOCK = 1, 2, 3, 5, 6, 7
_UNLOCKED = 2
_ABOUT_A_TERMINAL = (0x5401, 0x5413)  # TCGETS and TIOCGWINSZ
_UMASK = 0o022

DESCRIPTORS = Library()
define = DESCRIPTORS.define


def _opened(machine: Machine, descriptor: Value) -> OpenFile:
    return file_system(machine).opened(c_int(machine, descriptor))


def _positioned(machine: Machine, descriptor: Value, offset: tuple[Value, ...]) -> OpenFile:
    """The open file; or, given an offset, a view of it that leaves its position alone."""
    opened = _opened(machine, descriptor)
    if offset:
        opened = OpenFile(opened.target, opened.flags)
        opened.seek(c_long(machine, *offset), 0)
    return opened


@define("open open64", "int(ptr, int, ...)")
@failing_with(-1)
def _open(machine: Machine, path: Value, flags: Value, *mode: Value) -> int:
    flags = machine.integer(flags)
    permissions = [machine.integer(each) & 0o777 for each in mode[:1] if flags & CREATE]
    return file_system(machine).open(path_at(machine, path), flags, *permissions)


@define("close", "int(int)")
@failing_with(-1)
def _close(machine: Machine, descriptor: Value) -> int:
    file_system(machine).close(c_int(machine, descriptor))
    return 0


@define("dup", "int(int)")
@failing_with(-1)
def _duplicate(machine: Machine, descriptor: Value) -> int:
    return file_system(machine).describe(_opened(machine, descriptor))


@define("dup2", "int(int, int)")
@failing_with(-1)
def _duplicate_as(machine: Machine, old: Value, new: Value) -> Value:
    file_system(machine).descriptors[c_int(machine, new)] = _opened(machine, old)
    return new


@define("read", "int(int, ptr, int)")
@define("pread pread64", "int(int, ptr, int, int)")
@failing_with(-1)
def _read(machine: Machine, descriptor: Value, target: Value, size: Value, *offset: Value) -> int:
    data = _positioned(machine, descriptor, offset).read(machine.integer(size))
    machine.write(target, data)
    return len(data)


@define("write", "int(int, ptr, int)")
@define("pwrite pwrite64", "int(int, ptr, int, int)")
@failing_with(-1)
def _write(machine: Machine, descriptor: Value, source: Value, size: Value, *offset: Value) -> int:
    data = machine.read_bytes(source, machine.integer(size), allows_undef=True)
    _positioned(machine, descriptor, offset).write(data)
    return len(data)


@define("lseek lseek64", "int(int, int, int)")
@failing_with(-1)
def _seek(machine: Machine, descriptor: Value, offset: Value, origin: Value) -> int:
    return _opened(machine, descriptor).seek(c_long(machine, offset), machine.integer(origin))


@define("ftruncate ftruncate64", "int(int, int)")
@failing_with(-1)
def _truncate(machine: Machine, descriptor: Value, size: Value) -> int:
    _opened(machine, descriptor).file.resize(machine.integer(size))
    return 0


@define("fsync fdatasync", "int(int)")
@failing_with(-1)
def _synchronize(machine: Machine, descriptor: Value) -> int:
    _opened(machine, descriptor)
    return 0


@define("fcntl fcntl64", "int(int, int, ...)")
@failing_with(-1)
def _control(machine: Machine, descriptor: Value, command: Value, *rest: Value) -> int:
    """No other process holds a lock, and none is started that could inherit a descriptor."""
    opened = _opened(machine, descriptor)
    if machine.integer(command) == _GET_LOCK and rest:
        machine.write(rest[0], struct.pack("<h", _UNLOCKED))
    elif command not in (_GET_FLAGS, _SET_FLAGS, _GET_STATUS, _SET_LOCK, _AWAIT_LOCK):
        machine.unsupported(f"the command {command} of fcntl")
    return opened.flags if command == _GET_STATUS else 0


@define("isatty", "int(int)")
def _is_terminal(machine: Machine, descriptor: Value) -> int:
    set_errno(machine, errno.ENOTTY)
    return 0


@define("ioctl", "int(int, int, ...)")
@failing_with(-1)
def _control_device(machine: Machine, descriptor: Value, request: Value, *rest: Value) -> int:
    _opened(machine, descriptor)
    if machine.integer(request) not in _ABOUT_A_TERMINAL:
        machine.unsupported(f"the request {request:#x} of ioctl")
    raise Failure(errno.ENOTTY)


@define("access", "int(ptr, int)")
@failing_with(-1)
def _access(machine: Machine, name: Value, mode: Value) -> int:
    files, path, wanted = file_system(machine), path_at(machine, name), machine.integer(mode)
    if not files.exists(path):
        raise Failure(errno.ENOENT)
    if wanted and not files.is_folder(path) and isinstance(file := files.find(path), File):
        may_run = file.permissions & 0o111
        if (wanted & os.W_OK and not file.is_writable) or (wanted & os.X_OK and not may_run):
            raise Failure(errno.EACCES)
    return 0


@define("unlink remove", "int(ptr)")
@failing_with(-1)
def _remove(machine: Machine, path: Value) -> int:
    file_system(machine).remove(path_at(machine, path))
    return 0


@define("rename", "int(ptr, ptr)")
@failing_with(-1)
def _rename(machine: Machine, old: Value, new: Value) -> int:
    file_system(machine).rename(path_at(machine, old), path_at(machine, new))
    return 0


@define("mkstemp mkstemp64", "int(ptr)")
@failing_with(-1)
def _make_temporary(machine: Machine, template: Value) -> int:
    files, pattern = file_system(machine), path_at(machine, template)
    if not pattern.endswith(_PLACEHOLDER):
        raise Failure(errno.EINVAL)
    path = files.unused_name(pattern.removesuffix(_PLACEHOLDER))
    machine.write(template, os.fsencode(path))
    return files.open(path, READ_WRITE | CREATE | EXCLUSIVE, 0o600)


@define("tmpnam", "ptr(ptr)")
def _temporary_name(machine: Machine, target: Value) -> Value:
    names = once(machine, "tmpnam", list[str])
    names.append(file_system(machine).unused_name(f"/tmp/file{len(names)}"))
    if target == NULL:
        return static_text(machine, names[-1].encode())
    machine.write(target, names[-1].encode() + b"\0")
    return target


@define("getcwd", "ptr(ptr, int)")
@failing_with(NULL)
def _current_folder(machine: Machine, target: Value, size: Value) -> Value:
    text = os.fsencode(file_system(machine).folder) + b"\0"
    if target == NULL:
        target = machine.allocate(size := machine.integer(size) or len(text))
    if len(text) > machine.integer(size):
        raise Failure(errno.ERANGE)
    machine.write(target, text)
    return target


def _store_status(machine: Machine, target: File | Device | str, place: Value) -> int:
    """Fill in a `struct stat`. A path stands for a folder or a link.

    Owners are zero, and so are times but for those of the host's files.
    """
    if not machine.module.triple.startswith("x86_64"):
        machine.unsupported("stat on a target other than x86-64")
    size, mode, times = 0, stat.S_IFIFO | 0o644, [0, 0, 0]
    if isinstance(target, str):
        mode = stat.S_IFLNK | 0o777 if machine._files.is_link(target) else stat.S_IFDIR | 0o755
    elif isinstance(target, File):
        size, mode = len(target.data), stat.S_IFREG | target.permissions & ~_UMASK
        if host := target.on_host:
            mode, times = host.st_mode, [host.st_atime_ns, host.st_mtime_ns, host.st_ctime_ns]
    inodes = once(machine, "inodes", dict[object, int])
    inode = inodes.setdefault(target, len(inodes) + 1)
    fields = 1, inode, 1, mode, size, _BLOCK, -(-size // 512)
    stamps = (part for time in times for part in divmod(time, 10**9))
    machine.write(place, struct.pack("<3QI20x9q24x", *fields, *stamps))
    return 0


@define("stat stat64", "int(ptr, ptr)")
@failing_with(-1)
def _status(machine: Machine, name: Value, place: Value) -> int:
    files, path = file_system(machine), path_at(machine, name)
    is_folder = path and files.is_folder(path)
    return _store_status(machine, files.resolve(path) if is_folder else files.find(path), place)


@define("lstat lstat64", "int(ptr, ptr)")
def _status_of_link(machine: Machine, name: Value, place: Value) -> Value:
    if file_system(machine).is_link(path := path_at(machine, name)):
        return _store_status(machine, path, place)
    return _status(machine, name, place)


@define("fstat fstat64", "int(int, ptr)")
@failing_with(-1)
def _status_of_descriptor(machine: Machine, descriptor: Value, place: Value) -> int:
    return _store_status(machine, _opened(machine, descriptor).target, place)
