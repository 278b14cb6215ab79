"""Tokens, and the pieces of source text that the model remembers.

Parsing works on bare token strings from one `findall`. Where a token is in the text is worked out
only when an error, a line number or the writer asks.
"""

from __future__ import annotations

import re
from array import array
from collections.abc import Sequence
from typing import Any

NAME_CHARACTERS = r"-a-zA-Z$._0-9"
STRING = r'"[^"]*+"'
COMMENT = r";[^\r\n]*+|/\*(?s:.*?)(?:\*/|\Z)"
TRIVIA = rf"\s*+(?>(?:(?:{COMMENT})\s*+)*)"

_ANY_TOKEN = (
    rf"[,=()\[\]]|[%@#^][{NAME_CHARACTERS}]++|\${STRING}|[{NAME_CHARACTERS}+]++:?"
    rf"|![{NAME_CHARACTERS}\\]++|[%@!]{STRING}|{STRING}:?|[^\s;/]|/(?!\*)"
)
_TOKEN = re.compile(rf"\s*+(?:({_ANY_TOKEN})|{COMMENT}|\Z)", re.ASCII)
_PADDED_TOKEN = rf"(?a){TRIVIA}(?:{_ANY_TOKEN})"


def tokenize(source: str, start: int, end: int) -> list[str]:
    return list(filter(None, _TOKEN.findall(source, start, end)))


def token_offsets(source: str, start: int, end: int) -> Sequence[int]:
    """Where each token starts, and last where the text ends."""
    offsets = array("q", [m.start(1) for m in _TOKEN.finditer(source, start, end) if m.lastindex])
    offsets.append(end)
    return offsets


def padded_tokens(source: str, start: int, end: int) -> list[str]:
    """Each token with the blanks and comments before it. The text must end in a token."""
    return re.compile(_PADDED_TOKEN).findall(source, start, end)


class Entry:
    """One top-level definition as it was read: `source[start:end]` defines `subject`."""

    __slots__ = ("end", "kind", "start", "subject")

    def __init__(self, kind: str, start: int, end: int, subject: Any = None) -> None:
        self.kind = kind
        self.start = start
        self.end = end
        self.subject = subject


class BodyText:
    """A function's text from `{` to `}`."""

    __slots__ = ("_offsets", "end", "item_starts", "source", "start", "use_orders")

    def __init__(self, source: str, start: int, end: int) -> None:
        self.source = source
        self.start = start
        self.end = end
        # The first token of each label, debug record, instruction and directive, and of the `}`.
        self.item_starts: list[int] = []
        self.use_orders: list[tuple[int, Any, list[int]]] = []  # first token, value, indexes
        self._offsets: Sequence[int] | None = None

    def offsets(self) -> Sequence[int]:
        if self._offsets is None:
            self._offsets = token_offsets(self.source, self.start, self.end)
        return self._offsets
