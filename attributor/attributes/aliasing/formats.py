"""What the formats of `printf` and `scanf` say about the operands that follow them."""

from __future__ import annotations

import re

from attributor import ir
from attributor.attributes.aliasing import cells
from attributor.attributes.aliasing.offsets import START, Offsets
from attributor.attributes.aliasing.targets import Object, Targets
from attributor.engine import Query

_PRINTS_OR_WRITES = re.compile(rb"%[^a-zA-Z%]*(?:[hljztLqIZ]|wf?\d+)*[pn]")
_CONVERSION = re.compile(
    rb"%(?P<skip>\*)?(?P<width>\d{0,9})(?P<length>[hljztLq]*)(?P<letter>\[\^?.[^]]*\]|.?)", re.S
)


def prints_only_text(q: Query, format: Targets) -> bool:
    """Whether a `printf` format is sure to have neither `%p` nor `%n`."""
    texts = (_text(q, each) for each in format)
    return all(text is not None and not _PRINTS_OR_WRITES.search(text) for text in texts)


def scanned_sizes(q: Query, format: Object, at: Offsets) -> list[int] | None:
    """The most bytes of numbers that a `scanf` format writes through each operand, if known."""
    text = _text(q, format)
    if text is None or at != START:
        return None
    found = _CONVERSION.finditer(text.partition(b"\0")[0])
    sizes = [_size(each) for each in found if not each["skip"] and each["letter"] != b"%"]
    return None if None in sizes else [size or 0 for size in sizes]


def _size(conversion: re.Match[bytes]) -> int | None:
    letter, length = conversion["letter"][:1], conversion["length"]
    if letter in (b"s", b"["):
        return 0
    if letter == b"c":
        return int(conversion["width"] or 1) * (4 if length else 1)
    if not letter or letter not in b"diuoxXnpeEfFgG":  # such as `%1$d`, or `%ms`, which allocates
        return None
    return 16 if length == b"L" else 8 if letter == b"p" or length.strip(b"h") else 4


def _text(q: Query, found: Object) -> bytes | None:
    if not (isinstance(found, ir.GlobalVariable) and cells.is_immutable(q, found)):
        return None
    if isinstance(found.initializer, ir.ConstantString):
        return found.initializer.data
    return b"" if isinstance(found.initializer, ir.ZeroInitializer) else None
