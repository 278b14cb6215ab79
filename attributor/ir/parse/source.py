"""Tokens, and the pieces of source text that the model remembers.

Parsing works on bare token strings from one `findall`. Where a token is in the text is worked out
only when an error, a line number or the writer asks.
"""

from __future__ import annotations

import re
from array import array
from collections.abc import Sequence
from typing import Any

from attrs import Factory, define

from attributor.ir.errors import line_around

NAME_CHARACTERS = r"-a-zA-Z$._0-9"
BLANK = r"[\s\0]"
STRING = r'"[^"]*+"'
COMMENT = r";[^\r\n]*+|/\*(?s:.*?)(?:\*/|\Z)"
TRIVIA = rf"{BLANK}*+(?>(?:(?:{COMMENT}){BLANK}*+)*)"

_NAME = f"[{NAME_CHARACTERS}]"
# As in LLVM, a type or a number ends at its last digit: `i32-1` and `[4x i8]` need no blanks.
_ANY_TOKEN = "|".join(
    [
        r"[,=()\[\]]",
        rf"[%@](?:[0-9]++|{_NAME}++|{STRING})",
        r"(?:i[0-9]++|[a-hj-zA-Z_]\w*+|[0-9]++)(?=[ ,)\n])",  # the usual case of what follows
        rf"!(?:[0-9]++|[{NAME_CHARACTERS}\\]++|{STRING})",
        rf"(?<!{_NAME}){_NAME}++:",
        r"i[0-9]++|[#^][0-9]++|#?[a-zA-Z_]\w*+|0x[HRKLM]?[0-9a-fA-F]++",
        r"[-+]?[0-9]++(?:\.[0-9]*+(?:[eE][-+]?[0-9]++)?)?",
        rf"\$(?:{STRING}|{_NAME}++)|\.\.\.|{STRING}:?|[^\s\0;/]|/(?!\*)",
    ]
)
_TOKEN = re.compile(rf"{BLANK}*+(?:({_ANY_TOKEN})|{COMMENT}|\Z)", re.ASCII)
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


def hint(source: str, offset: int) -> str:
    """Names a character on this line that only a string may hold, as an editor may put it in."""
    start, end = line_around(source, offset)
    code = re.sub(f"{STRING}|{COMMENT}", "", source[start:end])
    stray = re.search(r"[^\0-\x7f]", code)
    if stray is None:
        return ""
    point = ord(stray[0])
    what = f"the byte 0x{point - 0xDC00:X}" if 0xDC80 <= point <= 0xDCFF else f"U+{point:04X}"
    return f"; this line has {what}, which is not ASCII and can stand only in quotes or a comment"


@define(eq=False)
class Entry:
    """One top-level definition as it was read: `source[start:end]` defines `subject`."""

    kind: str
    start: int
    end: int
    subject: Any = None


@define(eq=False, repr=False)
class BodyText:
    """A function's text from `{` to `}`."""

    source: str
    start: int
    end: int
    # The first token of each label, debug record, instruction and directive, and of the `}`.
    item_starts: Sequence[int] = ()
    use_orders: Sequence[tuple[int, Any, list[int]]] = ()  # first token, value, indexes
    _offsets: Sequence[int] | None = None
    _matches: dict[str, bool] = Factory(dict)

    def has_match(self, pattern: str) -> bool:
        """The text never changes, so every solve but the first finds the answer here."""
        if pattern not in self._matches:
            found = re.compile(pattern).search(self.source, self.start, self.end)
            self._matches[pattern] = found is not None
        return self._matches[pattern]

    def offsets(self) -> Sequence[int]:
        if self._offsets is None:
            self._offsets = token_offsets(self.source, self.start, self.end)
        return self._offsets
