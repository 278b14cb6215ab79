"""Finding the text that an instruction or a function came from."""

from __future__ import annotations

import hashlib
import os
import re
from typing import NamedTuple

from attributor.attributes import CallArgument, Result
from attributor.ir import (
    Argument,
    Block,
    Function,
    GlobalValue,
    GlobalVariable,
    Instruction,
    MDNode,
    Module,
)
from attributor.ir.model.metadata import file_of, source_location

_DIGESTS = {"CSK_MD5": "md5", "CSK_SHA1": "sha1", "CSK_SHA256": "sha256"}
_LARGEST_SOURCE = 64 << 20


class Excerpt(NamedTuple):
    place: str
    text: str


class Sources:
    """The source files of a module, each read once."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._files: dict[MDNode, list[str]] = {}
        self._ir_lines: list[str] | None = None

    def excerpt(self, at: object) -> Excerpt | None:
        """The source line where it can be had, and else the line of IR."""
        if (subject := _subject(at)) is None:
            return None
        if found := self.source_line(subject):
            return Excerpt(found.place, found.text or self._ir_text(subject))
        line = f":{subject.ir_line}" if subject.ir_line else ""
        return Excerpt(self._module.name + line, self._ir_text(subject))

    def source_line(self, at: object) -> Excerpt | None:
        """The place that the debug info names. The text is empty if the file cannot be had."""
        subject = _subject(at)
        if isinstance(subject, GlobalVariable):
            node = subject.metadata.get("dbg")
            node = node and node.fields.get("var")
            location = source_location(node) if isinstance(node, MDNode) else None
        elif isinstance(subject, Instruction | Function):
            node, location = subject.metadata.get("dbg"), subject.location
        else:
            return None
        if not (location and node):
            return None
        lines = self._lines(file_of(node))
        text = lines[location.line - 1] if 0 < location.line <= len(lines) else ""
        return Excerpt(str(location), text.strip())

    def _ir_text(self, at: Instruction | GlobalValue) -> str:
        if isinstance(at, Instruction):
            return " ".join(line.strip() for line in str(at).split("\n"))
        if self._module.revision or at.ir_line is None:  # after an edit, lines have moved
            return str(at).strip().partition("\n")[0].removesuffix(" {")
        if self._ir_lines is None:
            self._ir_lines = lines_of(self._module.text())
        return self._ir_lines[at.ir_line - 1].strip().removesuffix(" {")

    def _lines(self, file: MDNode | None) -> list[str]:
        if file is None:
            return []
        if file not in self._files:
            text = self._read(file).decode("utf-8-sig", "surrogateescape")
            self._files[file] = lines_of(text)
        return self._files[file]

    def _read(self, file: MDNode) -> bytes:
        """Look where it was compiled, then beside the IR, then in the working directory."""
        name, directory = (str(file.fields.get(key, "")) for key in ("filename", "directory"))
        beside = os.path.dirname(self._module.name)
        for folder in (os.path.join(beside, directory), beside, ""):
            path = os.path.join(folder, name)
            try:
                # The module chose this path: a pipe or a device there could block for ever.
                if not os.path.isfile(path) or os.path.getsize(path) > _LARGEST_SOURCE:
                    continue
                with open(path, "rb") as stream:
                    data = stream.read(_LARGEST_SOURCE)
            except OSError:
                continue
            if _is_what_was_compiled(data, file):
                return data
        return b""


def lines_of(text: str) -> list[str]:
    """Cut where the reader and the compilers count a new line."""
    return re.split(r"\n|\r\n?", text.removeprefix("\ufeff"))


def _subject(at: object) -> Instruction | GlobalValue | None:
    if isinstance(at, CallArgument):
        return at.call
    if isinstance(at, Argument | Result):
        return at.function
    if isinstance(at, Block):
        return at.instructions[0]
    return at if isinstance(at, Instruction | GlobalValue) else None


def _is_what_was_compiled(data: bytes, file: MDNode) -> bool:
    """Whether the checksum, if any, matches. A line of a file that has changed would mislead."""
    algorithm = _DIGESTS.get(str(file.fields.get("checksumkind")))
    if algorithm is None:
        return True
    digest = hashlib.new(algorithm, data, usedforsecurity=False).hexdigest()
    return digest == str(file.fields.get("checksum")).lower()
