"""Where a command's results and complaints go."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Collection, Iterable
from io import BufferedIOBase

from attributor._nearest import did_you_mean
from attributor._output import failing_to, write_atomically
from attributor._printable import printable
from attributor.cli.invocation import invocation
from attributor.errors import AttributorError

RESERVE = 8 << 20  # bytes to set aside, untouched, so that running out of memory can be reported


class UsageError(AttributorError):
    """The command line is wrong, rather than the input."""


class Finished(BaseException):
    """The command has nothing more to do, as after `--help`."""


def require_known(kind: str, name: str, known: Collection[str], otherwise: str = "") -> None:
    """Refuse an unknown name, and offer the nearest ones or else say `otherwise`, or list them."""
    if name not in known:
        otherwise = otherwise or f"the {kind}s are {', '.join(known) or 'none'}"
        raise UsageError(f"there is no {kind} named '{name}'{did_you_mean(name, known, otherwise)}")


def standard_input() -> bytes | BufferedIOBase:
    """What an interpreted program reads."""
    stream = getattr(sys.stdin, "buffer", None)  # there is none if it is closed
    return stream if isinstance(stream, BufferedIOBase) else b""


def write_output(contents: str | bytes, path: str = "-") -> None:
    """Write a result to a file, all of it or none, or for "-" to standard output.

    A string is for a person, and so is written in the terminal's encoding.
    """
    if path == "-" and sys.stdout is None:
        raise AttributorError("<stdout>: error: cannot write: it is closed")
    if isinstance(contents, str):
        contents = contents.encode(sys.stdout.encoding, "backslashreplace")
    with invocation().progress:  # it may be on the same terminal
        if path == "-":
            _write_stdout(contents)
        else:
            write_atomically(path, contents)


def make_folder(path: str) -> None:
    with failing_to("create", path):
        os.makedirs(path, exist_ok=True)


def _write_stdout(data: bytes) -> None:
    with failing_to("write", "<stdout>"):
        rest = memoryview(data)
        while rest:  # under `python -u` a write may be partial
            rest = rest[sys.stdout.buffer.write(rest) :]
        sys.stdout.buffer.flush()


def terminal_width() -> int | None:
    """The width to wrap at. A file or a pipe has none, since a wrapped line would defeat grep."""
    if sys.stdout is None or not sys.stdout.isatty():
        return None
    import shutil

    return shutil.get_terminal_size().columns


def wants_color() -> bool:
    is_refused = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return terminal_width() is not None and not is_refused


def complain(severity: str, message: str) -> None:
    """Write a message to standard error, after the program's name unless it names its place."""
    if not re.match(rf".*: {severity}: ", message):
        message = f"{invocation().speaker}: {severity}: {message}"
    write_stderr(message)


def write_stderr(message: str, end: str = "\n") -> None:
    lines = ("\t".join(map(printable, line.split("\t"))) for line in message.split("\n"))
    if sys.stderr is not None:
        with invocation().progress:
            try:
                print(*lines, sep="\n", end=end, file=sys.stderr, flush=True)
            except BrokenPipeError:
                raise
            except OSError:  # a log on a full disk must not cost the output as well
                pass


def relay_stderr(data: bytes) -> None:
    """Pass on what an interpreted program wrote to its standard error."""
    write_stderr(data.decode(errors="surrogateescape"), end="")


def warn_of(messages: Iterable[str]) -> None:
    for message in messages:
        complain("warning", message)


def warn_of_plugins() -> None:
    """Say what the registry has found wrong since this was last called."""
    now = invocation()
    warn_of(now.registry.warnings[now.warnings_told :])
    now.warnings_told = len(now.registry.warnings)
