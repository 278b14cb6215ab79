"""What the IR layer raises."""

from __future__ import annotations

from attributor.errors import AttributorError

_EXCERPT_WIDTH = 160


class IRError(AttributorError):
    """A fault in a module. `line` and `column` count from 1, and are None where no text exists."""

    def __init__(
        self,
        cause: str,
        file: str = "<string>",
        line: int | None = None,
        column: int | None = None,
        source_line: str | None = None,
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.file = file
        self.line = line
        self.column = column
        self.source_line = source_line

    def __str__(self) -> str:
        place = ":".join(str(p) for p in (self.file, self.line, self.column) if p is not None)
        cause = "\n  ".join(map(_printable, self.cause.split("\n  ")))  # details are indented
        message = f"{_printable(place)}: error: {cause}"
        if not self.source_line:
            return message
        text, caret = self.source_line, (self.column or 1) - 1
        if len(text) > _EXCERPT_WIDTH:
            start = max(0, caret - _EXCERPT_WIDTH // 2)
            end = start + _EXCERPT_WIDTH
            before, after = "..." if start else "", "..." if end < len(text) else ""
            text, caret = before + text[start:end] + after, caret - start + len(before)
        return f"{message}\n{_printable(text)}\n{' ' * caret}^"


class EditError(AttributorError):
    """An edit that would leave the module invalid, or one made while it is frozen."""


def _printable(text: str) -> str:
    """Keep control characters and undecodable bytes away from the terminal, column for column."""
    return "".join(c if c.isprintable() else " " if c == "\t" else "?" for c in text)


def line_around(source: str, offset: int) -> tuple[int, int]:
    """Where the line starts and ends, whichever line ends the file has."""
    start = max(source.rfind("\n", 0, offset), source.rfind("\r", 0, offset)) + 1
    if start == 0 and offset and source.startswith("\ufeff"):
        start = 1
    ends = (source.find(ending, offset) for ending in "\r\n")
    return start, min((end for end in ends if end >= 0), default=len(source))


def error_at(cause: str, file: str, source: str, offset: int) -> IRError:
    start, end = line_around(source, offset)
    line = sum(source.count(ending, 0, start) for ending in "\r\n") - source.count("\r\n", 0, start)
    return IRError(cause, file, line + 1, offset - start + 1, source[start:end])
