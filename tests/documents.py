"""The fenced blocks of a Markdown page."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent

_FENCED = re.compile(r"^( *)```(\w*)[^\n]*\n(.*?)^\1```$", re.M | re.S)


class Block(NamedTuple):
    language: str
    text: str
    line: int
    printed: str | None  # the `text` block that directly follows it


def blocks_of(page):
    source = page.read_text(encoding="utf-8")
    found = list(_FENCED.finditer(source))
    for block, after in zip(found, [*found[1:], None], strict=False):
        is_output = after and after[2] == "text" and not source[block.end() : after.start()].strip()
        line = source.count("\n", 0, block.start(3)) + 1
        yield Block(block[2], _body(block), line, _body(after) if is_output else None)


def _body(block):
    return re.sub(f"(?m)^{block[1]}", "", block[3])
