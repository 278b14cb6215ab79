"""Finding the text that an instruction or a function came from."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from attributor.attributes import CallArgument, Result
from attributor.ir import (
    Argument,
    Block,
    Call,
    Function,
    GlobalValue,
    GlobalVariable,
    Instruction,
    MDNode,
    MetadataValue,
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
        self._variables: dict[Function, dict[object, MDNode]] = {}
        self._ir_lines: list[str] | None = None

    def excerpt(self, at: object) -> Excerpt | None:
        """The source line where it can be had, and else the line of IR."""
        if (subject := _subject(at)) is None:
            return None
        if found := self.source_line(at):
            return Excerpt(found.place, found.text or self._ir_text(subject))
        line = f":{subject.ir_line}" if subject.ir_line else ""
        return Excerpt(self._module.name + line, self._ir_text(subject))

    def source_line(self, at: object) -> Excerpt | None:
        """The place that the debug info names. The text is empty if the file cannot be had."""
        node = self.debug_node(at)
        if not (node and (location := source_location(node))):
            return None
        lines = self.lines(file_of(node))
        text = lines[location.line - 1] if 0 < location.line <= len(lines) else ""
        return Excerpt(str(location), text.strip().expandtabs(1))

    def debug_node(self, at: object) -> MDNode | None:
        """The metadata with the line of a position. A stack slot has that of its variable."""
        subject = _subject(at)
        node = subject.metadata.get("dbg") if subject else None
        if isinstance(subject, GlobalVariable):
            node = node and node.fields.get("var")
        elif isinstance(subject, Instruction) and not (node and node.fields.get("line")):
            if subject.function not in self._variables:
                self._variables[subject.function] = dict(_variables_of(subject.function))
            node = self._variables[subject.function].get(subject)
        return node if isinstance(node, MDNode) and node.fields.get("line") else None

    def _ir_text(self, at: Instruction | GlobalValue) -> str:
        if isinstance(at, Instruction):
            return " ".join(line.strip() for line in str(at).split("\n"))
        if self._module.revision or at.ir_line is None:  # after an edit, lines have moved
            return str(at).strip().partition("\n")[0].removesuffix(" {")
        if self._ir_lines is None:
            self._ir_lines = lines_of(self._module.text())
        return self._ir_lines[at.ir_line - 1].strip().removesuffix(" {")

    def lines(self, file: MDNode | None) -> list[str]:
        """Those of a `DIFile`, or none if it cannot be had."""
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


def ir_line_of(at: object) -> int | None:
    subject = at if isinstance(at, Block) else _subject(at)
    return subject.ir_line if subject else None


def _variables_of(function: Function) -> Iterator[tuple[object, MDNode]]:
    """Each value that holds a variable of the source, or its address, with that variable."""
    for each in function.instructions():
        described = [record.arguments for record in each.debug_records]
        if isinstance(each, Call) and getattr(each.callee, "name", "").startswith("llvm.dbg."):
            described.append(tuple(a for a in each.arguments if isinstance(a, MetadataValue)))
        for value, variable, *_ in (pair for pair in described if len(pair) > 1):
            if isinstance(value.metadata, Instruction) and isinstance(variable.metadata, MDNode):
                yield value.metadata, variable.metadata


def _subject(at: object) -> Instruction | GlobalValue | None:
    if isinstance(at, CallArgument):
        return at.call
    if isinstance(at, Argument | Result):
        return at.function
    if isinstance(at, Block):
        return next((each for each in at.instructions if each.location), at.instructions[0])
    if isinstance(at, tuple):
        return next(filter(None, map(_subject, at)), None)
    return at if isinstance(at, Instruction | GlobalValue) else None


def _is_what_was_compiled(data: bytes, file: MDNode) -> bool:
    """Whether the checksum, if any, matches. A line of a file that has changed would mislead."""
    algorithm = _DIGESTS.get(str(file.fields.get("checksumkind")))
    if algorithm is None:
        return True
    digest = hashlib.new(algorithm, data, usedforsecurity=False).hexdigest()
    return digest == str(file.fields.get("checksum")).lower()
