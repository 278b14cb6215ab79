"""The accounts behind `-time-passes` and `-stats`, and their tables."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

Account = dict[str, tuple[float, ...]]
"""The CPU and wall seconds of each stage, or the nodes, runs and seconds of each attribute."""


def add_to(account: Account, more: Mapping[str, Sequence[float]]) -> None:
    for name, row in more.items():
        account[name] = _sums([account[name], row] if name in account else [row])


def time_table(times: Account) -> str:
    """The stages in the order in which they began. A pass that ran twice has one row."""
    total = _sums([(0, 0), *times.values()])
    rows = [
        (f"{cpu:.3f}", _share(cpu, total[0]), f"{wall:.3f}", name)
        for name, (cpu, wall) in [*times.items(), ("total", total)]
    ]
    return _table(("CPU s", "Share", "Wall s", "Stage"), rows)


def work_table(work: Account) -> str:
    """The attributes, with the slowest first."""
    total = _sums([(0, 0, 0), *work.values()])
    slowest = sorted(work.items(), key=lambda item: (-item[1][2], item[0]))
    rows = [
        (str(nodes), str(runs), f"{seconds:.3f}", _share(seconds, total[2]), name)
        for name, (nodes, runs, seconds) in [*slowest, ("total", total)]
    ]
    return _table(("Nodes", "Runs", "Seconds", "Share", "Attribute"), rows)


def _sums(rows: Iterable[Sequence[float]]) -> tuple[float, ...]:
    return tuple(map(sum, zip(*rows, strict=True)))


def _share(part: float, whole: float) -> str:
    return f"{part / whole:.1%}" if whole else "-"


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Numbers are set to the right and the name is last, so that `sort` and `awk` can read it."""
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    widths[-1] = 0
    return "\n".join("  ".join(map(str.rjust, row, widths)) for row in (headings, *rows))
