"""Rows of figures, their verdicts, and the two forms in which they are written."""

import math
from dataclasses import dataclass, field
from statistics import geometric_mean
from typing import Any, NamedTuple

FORMAT_VERSION = 1


class Limit(NamedTuple):
    figure: str
    bound: float
    at_least: bool = False

    def holds(self, value: float) -> bool:
        return value >= self.bound if self.at_least else value <= self.bound


@dataclass
class Row:
    name: str
    figures: dict[str, Any] = field(default_factory=dict)
    limits: list[Limit] = field(default_factory=list)
    failure: str = ""

    @property
    def verdict(self) -> str | None:
        """`met`, `missed` or `failed`; None for a row that is only there to compare with."""
        if self.failure:
            return "failed"
        if self.limits:
            holds = all(limit.holds(self.figures[limit.figure]) for limit in self.limits)
            return "met" if holds else "missed"
        return None


@dataclass
class Table:
    title: str
    columns: dict[str, str]  # heading -> a format over a row's figures; the first is its name
    rows: list[Row]


def exit_status(tables: dict[str, Table]) -> int:
    verdicts = {row.verdict for table in tables.values() for row in table.rows}
    return 1 if verdicts & {"missed", "failed"} else 0


def as_json(setting: dict[str, Any], tables: dict[str, Table]) -> dict[str, Any]:
    sections = {
        name: [
            vars(row) | {"limits": [each._asdict() for each in row.limits], "verdict": row.verdict}
            for row in table.rows
        ]
        for name, table in tables.items()
    }
    return {"version": FORMAT_VERSION, "setting": setting, "sections": sections}


def as_markdown(table: Table) -> str:
    lines = [
        [*table.columns, "Limit", "Verdict"],
        ["---", *["--:"] * len(table.columns), "---"],
        *(_cells(table, row) for row in table.rows),
    ]
    return f"### {table.title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def mean_of(rows: list[Row], bound: float) -> Row:
    ratio = geometric_mean(row.figures["ratio"] for row in rows)
    return Row("Geometric mean", {"ratio": ratio}, [Limit("ratio", bound)])


def _cell(form: str, **figures: Any) -> str:
    """Empty if the row lacks a figure, as that of a mean does."""
    try:
        return form.format(**figures)
    except KeyError:
        return ""


def _cells(table: Table, row: Row) -> list[str]:
    if row.failure:
        return [row.name, *[""] * len(table.columns), "failed: " + row.failure.replace("|", r"\|")]
    figures = {key: math.nan if value is None else value for key, value in row.figures.items()}
    cells = [_cell(form, name=row.name, **figures) for form in table.columns.values()]
    limits = (f"{'≥' if limit.at_least else '≤'} {limit.bound:g}" for limit in row.limits)
    return [*cells, ", ".join(limits), row.verdict or ""]
