"""Copying a static library without some of its members."""

from __future__ import annotations

import os
from collections.abc import Container, Iterator
from pathlib import Path

_MAGIC, _THIN_MAGIC = b"!<arch>\n", b"!<thin>\n"
_HEADER_BYTES = 60
_NAME, _SIZE = slice(0, 16), slice(48, 58)
_LONG_NAMES, _INDEXES = b"//", (b"/", b"/SYM64/")


def copy_without(source: str, offsets: Container[int], destination: str) -> None:
    """Write the archive without the members whose headers are at these offsets.

    `ar` cannot do that, since members may share a name. The copy has no index: lld needs none.
    """
    with open(destination, "wb") as copy:
        copy.write(_MAGIC)
        for offset, name, contents in _members(source):
            if offset not in offsets and name not in _INDEXES:
                header = name.ljust(_NAME.stop) + b"%-12d%-6d%-6d%-8d%-10d`\n" % (
                    0, 0, 0, 644, len(contents)
                )  # fmt: skip
                copy.write(header + contents + b"\n" * (len(contents) % 2))


def _members(path: str) -> Iterator[tuple[int, bytes, bytes]]:
    """The offset, the name field and the contents of each. A thin archive only names its files."""
    data = Path(path).read_bytes()
    offset, long_names = len(_MAGIC), b""
    while header := data[offset : offset + _HEADER_BYTES]:
        name, size = header[_NAME].rstrip(), int(header[_SIZE])
        start = offset + _HEADER_BYTES
        if data.startswith(_THIN_MAGIC) and name not in (_LONG_NAMES, *_INDEXES):
            file = long_names[int(name[1:].split()[0]) :].partition(b"/\n")[0]
            contents, size = Path(os.path.dirname(path), os.fsdecode(file)).read_bytes(), 0
        else:
            contents = data[start : start + size]
        if name == _LONG_NAMES:
            long_names = contents
        yield offset, name, contents
        offset = start + size + size % 2
