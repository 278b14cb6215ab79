"""Where a command's results and complaints go."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable

from attributor._output import describe, write_atomically
from attributor._printable import printable
from attributor.cli._invocation import invocation
from attributor.errors import AttributorError

RESERVE = 8 << 20  # bytes to set aside, untouched, so that running out of memory can be reported


class UsageError(AttributorError):
    """The command line is wrong, rather than the input."""


class Finished(BaseException):
    """The command has nothing more to do, as after `--help`."""


def write_bytes(data: bytes, path: str = "-") -> None:
    if path == "-" or path.startswith("/dev/"):
        with invocation().progress:  # it may be the same terminal
            _write_stdout(data) if path == "-" else write_atomically(path, data)
    else:
        write_atomically(path, data)


def _write_stdout(data: bytes) -> None:
    if sys.stdout is None:
        raise AttributorError("<stdout>: error: cannot write: it is closed")
    try:
        rest = memoryview(data)
        while rest:  # under `python -u` a write may be partial
            rest = rest[sys.stdout.buffer.write(rest) :]
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise AttributorError(f"<stdout>: error: cannot write: {describe(error)}") from error


def write_text(text: str) -> None:
    """Write for a person, in the terminal's encoding."""
    write_bytes(text.encode(getattr(sys.stdout, "encoding", "utf-8"), "backslashreplace"))


def terminal_width() -> int | None:
    """None when the output goes to a file or a pipe, where a wrapped line would defeat grep."""
    if sys.stdout is None or not sys.stdout.isatty():
        return None
    import shutil

    return shutil.get_terminal_size().columns


def wants_color() -> bool:
    is_refused = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return terminal_width() is not None and not is_refused


def complain(severity: str, message: str) -> None:
    """A message that names its place is not given another."""
    if not re.match(rf".*: {severity}: ", message):
        message = f"{invocation().speaker}: {severity}: {message}"
    write_stderr(message)


def write_stderr(message: str) -> None:
    lines = ("\t".join(map(printable, line.split("\t"))) for line in message.split("\n"))
    if sys.stderr is not None:
        with invocation().progress:
            try:
                print(*lines, sep="\n", file=sys.stderr)
            except BrokenPipeError:
                raise
            except OSError:  # a log on a full disk must not cost the output as well
                pass


def warn_of(messages: Iterable[str]) -> None:
    for message in messages:
        complain("warning", message)


def warn_of_plugins() -> None:
    """Say what the registry has found wrong since this was last called."""
    now = invocation()
    warn_of(now.registry.warnings[now.warnings_told :])
    now.warnings_told = len(now.registry.warnings)
