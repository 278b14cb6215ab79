"""The plot of growth: one log-log panel for each family."""

import math
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from benchmarks.speed.processes import OPT, OURS
from benchmarks.speed.results import Row

COLUMNS = 5
STYLES = {OURS: {"color": "#0072b2", "marker": "o"}, OPT: {"color": "#d55e00", "marker": "s"}}


def draw(rows: list[Row], path: Path) -> None:
    columns = min(COLUMNS, len(rows))
    lines = math.ceil(len(rows) / columns)
    figure = Figure(figsize=(max(5, 2.4 * columns), 2.6 * lines + 0.6), layout="constrained")
    panels = figure.subplots(lines, columns, sharey=True, squeeze=False).flatten()
    for panel, row in zip(panels, rows, strict=False):
        for tool, points in row.figures["curves"].items():
            # Size 1 is there to measure start-up, and would squeeze the rest.
            shown = [point for point in points if point[0] > 1]
            sizes, seconds = [n for n, _ in shown], [s for _, s in shown]
            panel.loglog(sizes, seconds, label=tool, markersize=4, **STYLES[tool])
        size, seconds = row.figures["curves"][OURS][-1]
        linear = [size / 100, size], [seconds / 100, seconds]
        panel.loglog(*linear, ":", color="grey", label="linear", zorder=1)
        panel.set_title(row.name)
        panel.grid(color="#e4e4e4")
        panel.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        for axis in (panel.xaxis, panel.yaxis):
            axis.set_minor_formatter(NullFormatter())
    for panel in panels[len(rows) :]:
        panel.remove()
    figure.supxlabel("Size")
    figure.supylabel("CPU seconds")
    legend = panels[0].get_legend_handles_labels()
    figure.legend(*legend, loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(path, dpi=110)
