"""How a solution and an explanation show themselves in a notebook.

The HTML has no script and takes its colours from the notebook, so that any theme suits it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from html import escape
from itertools import islice
from typing import TYPE_CHECKING, Any

from attributor._printable import printable

if TYPE_CHECKING:
    from attributor.engine.explain.reasons import Step
    from attributor.engine.solution import Solution

_MOST_ROWS = 200
_LONGEST_TEXT = 400
_DEEPEST_INDENT = 12
_CELL = 'style="text-align:left"'


def explanation_html(steps: Sequence[Step], describe: Callable[[Any], str]) -> str:
    """A long explanation keeps its start and its end, where the first cause is."""
    half, elided = _MOST_ROWS // 2, len(steps) - _MOST_ROWS
    if elided <= 0:
        items = [*_items(steps, describe)]
    else:
        gap = f"<li>... {elided:,} more steps ...</li>"
        items = [*_items(steps[:half], describe), gap, *_items(steps[-half:], describe)]
    return f'<ul style="list-style:none;padding:0">{"".join(items)}</ul>'


def solution_html(solution: Solution, describe: Callable[[Any], str]) -> str:
    """A table for each attribute. It shows what has been solved, and solves nothing."""
    sections: list[str] = []
    for attribute in solution.attributes:
        values = solution.values(attribute)
        rows = [
            f"<tr><td {_CELL}><code>{_text(describe(position))}</code></td>"
            f"<td {_CELL}>{_text(solution.text(attribute, position))}</td></tr>"
            for position in islice(values, _MOST_ROWS)
        ]
        if len(values) > _MOST_ROWS:
            rows.append(f"<tr><td {_CELL}>... {len(values) - _MOST_ROWS:,} more ...</td></tr>")
        held = sum(value != attribute.lattice.worst for value in values.values())
        sections.append(
            f"<details{'' if sections else ' open'}><summary><b>{_text(attribute.name)}</b>"
            f" claims something at {held:,} of {len(values):,} positions</summary>"
            f"<table>{''.join(rows)}</table></details>"
        )
    work = solution.statistics
    state = "A solution" if solution.complete else "A solution that was cut short"
    heading = f"<p>{state}. Facts: {work.nodes:,}. Rule runs: {work.runs:,}.</p>"
    return f"<div>{heading}{''.join(sections)}</div>"


def _items(steps: Iterable[Step], describe: Callable[[Any], str]) -> Iterator[str]:
    for step in steps:
        indent = min(step.depth, _DEEPEST_INDENT) if step.holds else 0
        colour = "#2e9e5b" if step.holds else "#d9534f"
        line = f"{'because ' if step.depth else ''}<b>{_text(step.claim)}</b> {_text(step.verdict)}"
        line += f" for <code>{_text(describe(step.position))}</code>"
        if step.reason:
            line += f": {_text(step.reason)}"
        if step.at is not None:
            line += f'<div style="opacity:.75">at <code>{_text(describe(step.at))}</code></div>'
        style = f"margin:.3em 0 .3em {indent}em;padding-left:.6em;border-left:3px solid {colour}"
        yield f'<li style="{style}">{line}</li>'


def _text(text: str) -> str:
    shown = text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "..."
    # MathJax would typeset what stands between two dollar signs of one text node.
    return escape(printable(shown)).replace("$", "<span>$</span>")
