"""The line of source that each line of IR came from, and the stretches of source to show."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from attributor._printable import printable
from attributor.ir import Function, Instruction, MDNode
from attributor.ir.model.metadata import file_of
from attributor.report.page.listing import shown
from attributor.report.page.tables import Tables
from attributor.report.sources import Sources

_LONGEST_GAP = 40  # lines without code, between two that have some, which are shown all the same


class Origins:
    """`files` gets the lines that some function shows, and no others."""

    def __init__(self, sources: Sources, tables: Tables) -> None:
        self._sources, self._table = sources, tables["origins"]
        self._file_of_scope: dict[object, MDNode | None] = {}
        self._numbers: dict[MDNode | None, int] = {}
        self.files: list[dict[str, Any]] = []

    def add(self, function: Function) -> list[tuple[int, int, int]]:
        """Note the origins in a function. Gives (file, first line, last line) of its source."""
        used: dict[MDNode | None, set[int]] = defaultdict(set)
        located: list[Function | Instruction] = [function, *function.instructions()]
        # A function that the compiler made up has no line, but its instructions may have.
        for each in located if "dbg" in function.metadata else ():
            if (node := self._sources.debug_node(each)) and (line := each.ir_line):
                file, source_line = self._file(node), node.fields["line"]
                self._table.add(line, self._number(file), source_line)
                used[file].add(source_line)
        return [each for file, numbers in used.items() for each in self._keep(file, numbers)]

    def _file(self, node: MDNode) -> MDNode | None:
        scope = node.fields.get("file") or node.fields.get("scope")
        if scope not in self._file_of_scope:
            self._file_of_scope[scope] = file_of(node)
        return self._file_of_scope[scope]

    def _number(self, file: MDNode | None) -> int:
        if file not in self._numbers:
            self._numbers[file] = len(self.files)
            name = file.fields.get("filename", "") if file else "<unknown>"
            is_missing = not any(self._sources.lines(file))
            self.files.append({"name": printable(str(name)), "lines": {}, "missing": is_missing})
        return self._numbers[file]

    def _keep(self, file: MDNode | None, numbers: set[int]) -> Iterator[tuple[int, int, int]]:
        lines, index = self._sources.lines(file), self._numbers[file]
        for first, last in _stretches(sorted(n for n in numbers if 0 < n <= len(lines))):
            self.files[index]["lines"] |= {n: shown(lines[n - 1]) for n in range(first, last + 1)}
            yield index, first, last


def _stretches(numbers: Iterable[int]) -> list[tuple[int, int]]:
    found: list[tuple[int, int]] = []
    for number in numbers:
        is_near = found and number - found[-1][1] <= _LONGEST_GAP
        found.append((found.pop()[0] if is_near else number, number))
    return found
