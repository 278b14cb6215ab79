"""Writing a file so that a failure or an interrupt leaves the old one as it was."""

from __future__ import annotations

import contextlib
import errno
import os
import stat

from attributor.errors import AttributorError

_BINARY = getattr(os, "O_BINARY", 0)


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    """Give the file at `path` these contents, all of them or none.

    An existing file keeps its mode, and a symbolic link keeps pointing at it. A device or a pipe
    is written directly; if a pipe's reader has left, `BrokenPipeError` comes out as it is.
    """
    name = os.fspath(path)
    try:
        _write(name, data)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise AttributorError(f"{name}: error: cannot write: {describe(error)}") from error


def describe(error: OSError) -> str:
    """The system's words for a failure, fit for the middle of a sentence."""
    words = error.strerror or str(error)
    return words[:1].lower() + words[1:]


def _write(name: str, data: bytes) -> None:
    try:
        existing = os.stat(name)
    except FileNotFoundError:
        if not os.path.basename(name):  # resolving "missing/" would drop the slash
            raise
        _replace(os.path.realpath(name), data, None)
        return
    target = os.path.realpath(name)
    if not stat.S_ISREG(existing.st_mode) or _is_open_descriptor(name, target):
        with open(name, "ab") as stream:
            stream.write(data)
    elif os.access(target, os.W_OK):
        _replace(target, data, stat.S_IMODE(existing.st_mode))
    else:  # a rename asks only the directory, and would defeat a read-only file
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))


def _is_open_descriptor(name: str, target: str) -> bool:
    """Whoever redirected the descriptor still holds the old file, and would miss a new one."""
    return (
        name in ("/dev/stdout", "/dev/stderr")
        or name.startswith(("/dev/fd/", "/proc/self/fd/"))
        or not os.path.exists(target)
    )


def _replace(target: str, data: bytes, mode: int | None) -> None:
    # Not tempfile: it ignores the umask, which cannot be read without changing it for all threads.
    temporary = os.path.join(os.path.dirname(target), f".attributor-{os.urandom(8).hex()}.tmp")
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY
    try:
        with open(os.open(temporary, flags, 0o666 if mode is None else 0o600), "wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())  # some file systems report a full disk only now
        if mode is not None:
            os.chmod(temporary, mode)
        os.replace(temporary, target)
    except BaseException:
        with contextlib.suppress(OSError):
            os.unlink(temporary)
        raise
