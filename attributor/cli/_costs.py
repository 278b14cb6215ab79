"""The tables of `-time-passes` and `-stats`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence


def time_table(times: Mapping[str, tuple[float, float]]) -> str:
    """The stages in the order in which they began. A pass that ran twice has one row."""
    total = (sum(cpu for cpu, _ in times.values()), sum(wall for _, wall in times.values()))
    rows = [
        (f"{cpu:.3f}", _share(cpu, total[0]), f"{wall:.3f}", name)
        for name, (cpu, wall) in [*times.items(), ("total", total)]
    ]
    return _table(("CPU s", "Share", "Wall s", "Stage"), rows)


def work_table(work: Mapping[str, tuple[int, int, float]]) -> str:
    """The dearest attribute first."""
    total = tuple(sum(costs[column] for costs in work.values()) for column in range(3))
    dearest = sorted(work.items(), key=lambda item: (-item[1][2], item[0]))
    rows = [
        (str(nodes), str(runs), f"{seconds:.3f}", _share(seconds, total[2]), name)
        for name, (nodes, runs, seconds) in [*dearest, ("total", total)]
    ]
    return _table(("Nodes", "Runs", "Seconds", "Share", "Attribute"), rows)


def _share(part: float, whole: float) -> str:
    return f"{part / whole:.1%}" if whole else "-"


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Numbers to the right, and the name last, so that `sort` and `awk` can read it."""
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    widths[-1] = 0
    return "\n".join("  ".join(map(str.rjust, row, widths)) for row in (headings, *rows))
