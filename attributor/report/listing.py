"""A module's text by function, and the difference between two such texts."""

from __future__ import annotations

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Any

from attributor._printable import printable
from attributor.ir import Function, Module
from attributor.report.names import function_name, shortened
from attributor.report.sources import lines_of

_CLOSING = re.compile(r"\s*\}\s*(;.*)?")
_GROUP = re.compile(r"\s*attributes\s+(#[0-9]+)\s*=\s*\{(.*)\}")
_LONGEST_LINE = 2000
_CONTEXT = 3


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
        self.rest = [n for n, line in enumerate(self.lines) if n not in inside and line.strip()]

    def shown_lines(self) -> list[str]:
        """Each line, but for the metadata and the comments between functions, which are blank."""
        left_out = {n for n in self.rest if self.lines[n].lstrip().startswith(("!", ";", "^"))}
        return ["" if n in left_out else _shown(line) for n, line in enumerate(self.lines)]

    def attribute_groups(self) -> dict[str, str]:
        found = (_GROUP.match(self.lines[number]) for number in self.rest)
        return {group[1]: printable(group[2].strip()) for group in found if group}

    def _span(self, function: Function, first: int, limit: int) -> range:
        if function.is_declaration or self.lines[first].rstrip().endswith("}"):
            return range(first, first + 1)
        closings = (n for n in range(first, limit) if _CLOSING.fullmatch(self.lines[n]))
        return range(first, next(closings, limit - 1) + 1)


def differences(old: Listing, new: Listing) -> Iterator[dict[str, Any]]:
    """The hunks of each function that differs, and last those of all the other lines."""
    old_by_name, new_by_name = ({f.reference: f for f in each.spans} for each in (old, new))
    index_of = {function: index for index, function in enumerate(old.spans)}
    for reference, function in (new_by_name | old_by_name).items():
        before = old.spans[function] if reference in old_by_name else range(0)
        after = new.spans[new_by_name[reference]] if reference in new_by_name else range(0)
        if hunks := _hunks(old, list(before), new, list(after)):
            yield {
                "name": function_name(function),
                "function": index_of.get(function, -1),
                "status": "changed" if before and after else "removed" if before else "added",
                "hunks": hunks,
            }
    if hunks := _hunks(old, old.rest, new, new.rest):
        yield {"name": "(module)", "function": len(index_of), "status": "changed", "hunks": hunks}


def _hunks(
    old: Listing, before: list[int], new: Listing, after: list[int]
) -> list[list[tuple[int, int, str]]]:
    """A row is (old line number, new line number, text), with 0 for the side that lacks it."""
    a, b = [old.lines[n] for n in before], [new.lines[n] for n in after]
    if a == b:
        return []
    hunks = []
    for group in SequenceMatcher(None, a, b).get_grouped_opcodes(_CONTEXT):
        rows = []
        for tag, a_start, a_end, b_start, b_end in group:
            in_a, in_b = range(a_start, a_end), range(b_start, b_end)
            if tag == "equal":
                rows += [
                    (before[i], after[j], _shown(a[i])) for i, j in zip(in_a, in_b, strict=True)
                ]
            else:
                rows += [(before[i], 0, _shown(a[i])) for i in in_a]
                rows += [(0, after[j], _shown(b[j])) for j in in_b]
        hunks.append(rows)
    return hunks


def _shown(line: str) -> str:
    return printable(shortened(line, _LONGEST_LINE).expandtabs(4))
