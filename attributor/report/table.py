"""Facts as a table for the terminal."""

from __future__ import annotations

import io
from collections.abc import Iterable, Sequence
from itertools import groupby

from attributor._printable import printable
from attributor.report.facts import Fact
from attributor.report.names import function_name, local_name, with_demangled_symbols

_UNWRAPPED = 100


def format_table(facts: Iterable[Fact], *, width: int | None = None, color: bool = False) -> str:
    """One row for each position. Cells wrap to fit `width`, if there is one."""
    rows = []
    for function, in_function in groupby(facts, key=lambda fact: fact.function):
        name = function_name(function) if function else "(module)"
        for position, there in groupby(in_function, key=lambda fact: fact.position):
            rows.append((name, local_name(position), ", ".join(map(_claim, there))))
            name = ""
    return layout(("Function", "Position", "Facts"), rows, width=width, color=color)


def _claim(fact: Fact) -> str:
    name = fact.attribute.name
    if isinstance(fact.value, bool):
        return name if fact.value else f"not {name}"
    text = with_demangled_symbols(fact.text)
    return text if text.startswith(f"{name}(") else f"{name}({text})"


def layout(
    headings: Sequence[str], rows: Iterable[Sequence[str]], *, width: int | None, color: bool
) -> str:
    """Any table of plain strings."""
    from rich.cells import cell_len

    cells = [[printable(cell) for cell in row] for row in rows]
    if width is None and not color:
        # With nothing to wrap or to style, rich would only slow a long table down.
        columns = zip(headings, *cells, strict=True)
        widths = [min(max(map(cell_len, column)), _UNWRAPPED) for column in columns]
        lines = [
            "  ".join(c + " " * (w - cell_len(c)) for c, w in zip(row, widths, strict=True))
            for row in (headings, *cells)
        ]
    else:
        lines = _rendered(headings, cells, width, color).splitlines()
    return "".join(line.rstrip() + "\n" for line in lines)


def _rendered(
    headings: Sequence[str], rows: list[list[str]], width: int | None, color: bool
) -> str:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False, header_style="bold underline")
    for index, heading in enumerate(headings):
        table.add_column(heading, overflow="fold", style=None if index else "cyan")
    for row in rows:
        table.add_row(*map(Text, row))  # Text, so that nothing in a name is taken for markup
    page = io.StringIO()
    Console(
        file=page,
        width=width or len(headings) * _UNWRAPPED,
        force_terminal=color,
        color_system="standard" if color else None,
    ).print(table)
    return page.getvalue()
