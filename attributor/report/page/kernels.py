"""The table of kernels."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from attributor._printable import printable
from attributor.engine import Attribute, Solution
from attributor.ir import Function
from attributor.report.kernel_views import KernelView
from attributor.report.names import readable
from attributor.report.page.recording import Recording

Kernels = Mapping[KernelView, list[Function]]


class Column(NamedTuple):
    heading: str
    attribute: Attribute[Any, Any]
    picture: Callable[[Any], Iterable[tuple[str, int, int | None]]] | None
    values: dict[Function, Any]


def columns_of(solution: Solution, views: Kernels) -> list[Column]:
    """The columns that have a value, in the order in which the passes of their views run."""
    columns = []
    for view in sorted(views, key=lambda view: not view.passes_before):
        for heading, attribute in view.columns.items():
            kernels = views[view]
            listed = set(attribute.positions(solution.program) if attribute.positions else kernels)
            values = {each: solution.get(attribute, each) for each in kernels if each in listed}
            if values:
                columns.append(Column(heading, attribute, view.pictures.get(heading), values))
    return columns


def table_of(
    views: Kernels, columns: Sequence[Column], functions: Iterable[Function], recording: Recording
) -> dict[str, Any]:
    kernels = {kernel for found in views.values() for kernel in found}
    rows = [
        {"function": index, "cells": [_cell(column, function, recording) for column in columns]}
        for index, function in enumerate(functions)
        if function in kernels
    ]
    return {"headings": [printable(column.heading) for column in columns], "rows": rows}


def _cell(column: Column, kernel: Function, recording: Recording) -> dict[str, Any] | None:
    if kernel not in column.values:
        return None
    cell: dict[str, Any] = {"node": recording.number_of(column.attribute, kernel)}
    if column.picture:
        spans = column.picture(column.values[kernel])
        cell["spans"] = [(readable(label), start, size) for label, start, size in spans]
    return cell
