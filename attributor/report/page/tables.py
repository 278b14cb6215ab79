"""The tables of integers that the explorer reads, and the strings that they refer to."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from itertools import chain, pairwise
from typing import Any

from attributor.report.names import readable, shortened

NONE = -1

_COLUMNS = {
    "values": ("text", "level"),
    "positions": ("name", "kind", "function", "line", "operand"),
    "excerpts": ("position", "place", "text"),
    "nodes": ("attribute", "position", "value", "listed"),
    "edges": ("reader", "read", "kind"),
    "events": ("node", "kind", "value"),
    "questions": ("node", "step", "part"),
    "steps": ("node", "claim", "verdict", "holds", "reason", "at"),
    "links": ("step", "next"),
    "origins": ("line", "file", "source_line"),
    "trails": ("text", "line", "place", "source", "depth", "next"),
    "calls": ("line", "kind", "target", "rest", "broker", "trail"),
    "pointers": ("line", "name", "set"),
    "members": ("set", "text", "line"),
}
_LONGEST_TEXT = 1000


def key_of(thing: object) -> Hashable:
    """A key for a position or a value, which need not be hashable. It must be kept alive."""
    try:
        hash(thing)
    except TypeError:
        return key_of, id(thing)
    return thing


class Table:
    """Rows of integers. A column is written as the differences between rows, which pack well."""

    def __init__(self, columns: Iterable[str]) -> None:
        self._columns = columns
        self.rows: list[tuple[int, ...]] = []

    def add(self, *row: int) -> int:
        self.rows.append(row)
        return len(self.rows) - 1

    def encoded(self) -> dict[str, list[int]]:
        return {
            name: [b - a for a, b in pairwise(chain([0], (row[index] for row in self.rows)))]
            for index, name in enumerate(self._columns)
        }


class Tables:
    def __init__(self) -> None:
        self._tables = {name: Table(columns) for name, columns in _COLUMNS.items()}
        self._strings: dict[str, int] = {}

    def __getitem__(self, name: str) -> Table:
        return self._tables[name]

    def string(self, text: str | None) -> int:
        if text is None:
            return NONE
        return self._strings.setdefault(shortened(text, _LONGEST_TEXT), len(self._strings))

    def encoded(self) -> dict[str, Any]:
        return {
            "strings": list(map(readable, self._strings)),
            "tables": {name: table.encoded() for name, table in self._tables.items()},
        }
