"""Writing a file so that a failure or an interrupt leaves the old one as it was."""

from __future__ import annotations

import contextlib
import errno
import os
import stat
from collections.abc import Iterator
from io import BufferedWriter

from attributor.errors import AttributorError

_BINARY = getattr(os, "O_BINARY", 0)
_NAMELESS: int | None = getattr(os, "O_TMPFILE", None)


def write_atomically(path: str | os.PathLike[str], data: bytes, mode: int = 0o666) -> None:
    """Give the file at `path` these contents, all of them or none.

    A new file gets `mode`, less the umask.
    An existing file keeps its mode, and a symbolic link keeps pointing at it. A device or a pipe
    is written directly; if a pipe's reader has left, `BrokenPipeError` comes out as it is.
    """
    name = os.fspath(path)
    with failing_to("write", name):
        _write(name, data, mode)


@contextlib.contextmanager
def failing_to(verb: str, name: str) -> Iterator[None]:
    """Word a failure with the file `name` for the user, unless a pipe's reader has left."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise AttributorError(f"{name}: error: cannot {verb}: {describe(error)}") from error
    except ValueError as error:  # a NUL
        raise AttributorError(f"{name!r}: error: cannot {verb}: {error}") from error


def describe(error: OSError) -> str:
    """The system's words for a failure, fit for the middle of a sentence."""
    words = error.strerror or str(error)
    return words[:1].lower() + words[1:]


def _write(name: str, data: bytes, mode: int) -> None:
    try:
        existing = os.stat(name)
    except FileNotFoundError:
        if not os.path.basename(name):  # resolving "missing/" would drop the slash
            raise
        _replace(os.path.realpath(name), data, mode, None)
        return
    target = os.path.realpath(name)
    if not stat.S_ISREG(existing.st_mode) or _is_open_descriptor(name, target):
        with open(name, "ab") as stream:
            stream.write(data)
    elif os.access(target, os.W_OK):
        _replace(target, data, 0o600, stat.S_IMODE(existing.st_mode))
    else:  # a rename asks only the directory, and would defeat a read-only file
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))


def _is_open_descriptor(name: str, target: str) -> bool:
    """Whoever redirected the descriptor still holds the old file, and would miss a new one."""
    return (
        name in ("/dev/stdout", "/dev/stderr")
        or name.startswith(("/dev/fd/", "/proc/self/fd/"))
        or not os.path.exists(target)
    )


def _replace(target: str, data: bytes, at_first: int, mode: int | None) -> None:
    # Not tempfile: it ignores the umask, which cannot be read without changing it for all threads.
    temporary = os.path.join(os.path.dirname(target), f".attributor-{os.urandom(8).hex()}.tmp")
    try:
        if not _created_whole(temporary, data, at_first):
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY
            with open(os.open(temporary, flags, at_first), "wb") as stream:
                _fill(stream, data)
        if mode is not None:
            os.chmod(temporary, mode)
        os.replace(temporary, target)
    except BaseException:
        with contextlib.suppress(OSError):
            os.unlink(temporary)
        raise


def _created_whole(path: str, data: bytes, mode: int) -> bool:
    """On Linux a file can be named after it is written, so that even SIGKILL leaves no part."""
    if _NAMELESS is None:
        return False
    try:
        descriptor = os.open(os.path.dirname(path), _NAMELESS | os.O_WRONLY, mode)
    except OSError:  # not on this file system; any other cause will show again
        return False
    with open(descriptor, "wb") as stream:
        _fill(stream, data)
        try:
            # Given a descriptor, which it has no use for here, `link` follows the symbolic link.
            os.link(f"/proc/self/fd/{descriptor}", path, src_dir_fd=descriptor)
        except OSError:
            return False
    return True


def _fill(stream: BufferedWriter, data: bytes) -> None:
    stream.write(data)
    stream.flush()
    os.fsync(stream.fileno())  # some file systems report a full disk only now
