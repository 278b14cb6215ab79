"""One line on the terminal that says what a long command is doing."""

from __future__ import annotations

import os
import sys
import time
from _thread import RLock
from collections.abc import Callable

from attributor._printable import printable

PATIENCE = 2.0  # seconds before anything is shown
_INTERVAL = 0.2

_ERASE = "\r\x1b[K"


class ProgressLine:
    """Shows `status()` if standard error is a terminal. Write anything else inside `with line:`."""

    def __init__(self, status: Callable[[], str]) -> None:
        self.status = status
        self._start = time.monotonic()
        self._lock = RLock()
        self._is_shown = self._has_thread = False
        is_terminal = sys.stderr is not None and sys.stderr.isatty()
        self._is_wanted = is_terminal and os.environ.get("TERM") != "dumb"

    def __enter__(self) -> None:
        self._lock.acquire()
        if self._is_shown:
            self._is_shown = False
            self._write(_ERASE)

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def keep_drawing(self) -> None:
        """Redraw from a thread, because reading a module reports no progress of its own."""
        if self._is_wanted and not self._has_thread:
            from threading import Thread

            self._has_thread = True
            Thread(target=self._redraw, daemon=True).start()

    def draw(self) -> None:
        seconds = time.monotonic() - self._start
        with self._lock:
            if self._is_wanted and seconds >= PATIENCE and (width := _width()):
                text = printable(f"[{seconds:.0f} s] {self.status()}")
                self._is_shown = True
                self._write(f"\r\x1b[?7l{text[: width - 1]}\x1b[K\x1b[?7h")  # with wrapping off

    def close(self) -> None:
        with self:
            self._is_wanted = False

    def abandon(self) -> None:
        """Stop without erasing, as a forked worker must: the terminal is its parent's."""
        self._is_wanted = self._is_shown = False

    def _redraw(self) -> None:
        while self._is_wanted:
            time.sleep(_INTERVAL)
            self.draw()

    def _write(self, text: str) -> None:
        try:  # not through the stream, whose lock a thread must not hold as Python exits
            os.write(sys.stderr.fileno(), text.encode(sys.stderr.encoding, "replace"))
        except (OSError, ValueError):
            self._is_wanted = False


def _width() -> int | None:
    """The terminal's width, or None in a background job, which must not draw over the prompt."""
    try:
        if os.tcgetpgrp(sys.stderr.fileno()) != os.getpgrp():
            return None
    except (OSError, AttributeError):  # no job control on this terminal
        pass
    try:
        return os.get_terminal_size(sys.stderr.fileno()).columns or 80
    except OSError:
        return None
