"""A module's text by function."""

from __future__ import annotations

import re
from itertools import pairwise

from attributor._printable import printable
from attributor.ir import Function, Module, parse_module
from attributor.report.names import shortened
from attributor.report.sources import lines_of

_CLOSING = re.compile(r"\s*\}\s*(;.*)?")
_GROUP = re.compile(r"\s*attributes\s+(#[0-9]+)\s*=\s*\{(.*)\}")
_LONGEST_LINE = 2000


class Listing:
    """The lines of a module that has not been edited. Line numbers count from 1."""

    def __init__(self, module: Module) -> None:
        self.lines = ["", *lines_of(module.text())]
        starts = sorted({symbol.ir_line or 0 for symbol in module.symbols})
        following = dict(pairwise([*starts, len(self.lines)]))
        self.spans = {
            function: self._span(function, first, following[first])
            for function in module.functions
            if (first := function.ir_line)
        }
        inside = {number for span in self.spans.values() for number in span}
        outside = {n for n, line in enumerate(self.lines) if n not in inside and line.strip()}
        self._comments = {n for n in outside if self.lines[n].lstrip().startswith(";")}
        self.rest = sorted(outside - self._comments)

    def shown_lines(self) -> list[str]:
        """Each line, but for the metadata and the comments between functions, which are blank."""
        metadata = {n for n in self.rest if self.lines[n].lstrip().startswith(("!", "^"))}
        left_out = metadata | self._comments
        return ["" if n in left_out else shown(line) for n, line in enumerate(self.lines)]

    def attribute_groups(self) -> dict[str, str]:
        found = (_GROUP.match(self.lines[number]) for number in self.rest)
        return {group[1]: printable(group[2].strip()) for group in found if group}

    def _span(self, function: Function, first: int, limit: int) -> range:
        if function.is_declaration or self.lines[first].rstrip().endswith("}"):
            return range(first, first + 1)
        closings = (n for n in range(first, limit) if _CLOSING.fullmatch(self.lines[n]))
        return range(first, next(closings, limit - 1) + 1)


def shown(line: str) -> str:
    return printable(shortened(line, _LONGEST_LINE).expandtabs(4))


def size_of(function: Function) -> int:
    return sum(len(block.instructions) for block in function.blocks)


def with_true_lines(module: Module) -> Module:
    """The module, or a copy if edits have outdated the line numbers that a page shows."""
    return copy_of(module) if module.revision else module


def copy_of(module: Module) -> Module:
    return parse_module(module.text(), module.name, llvm_version=module.dialect.version)
