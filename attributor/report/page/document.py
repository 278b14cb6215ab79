"""Choosing what a page shows, and gathering it."""

from __future__ import annotations

import gc
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from typing import Any

import attrs

from attributor._printable import printable
from attributor.attributes import Program, function_of, solve
from attributor.checkers.linkage import inline_definitions, trust_inline_definitions
from attributor.dataflow import Checker
from attributor.engine import Attribute, Event, VirtualUse
from attributor.ir import Function, Module
from attributor.passes import Report
from attributor.passes.registry import Registry
from attributor.report.calls import collect_calls
from attributor.report.facts import WORKING_NOTES
from attributor.report.kernel_views import KernelView
from attributor.report.names import counted, function_name
from attributor.report.page.changes import changes_of
from attributor.report.page.kernels import Kernels, columns_of, table_of
from attributor.report.page.listing import Listing, copy_of, size_of
from attributor.report.page.origins import Origins
from attributor.report.page.pointers import Trails, add_calls, add_pointers, findings_of
from attributor.report.page.recording import Recording
from attributor.report.page.tables import Tables
from attributor.report.sources import Sources

LARGE = 15_000
"""The number of instructions above which a page leaves out what was not asked for."""


@attrs.frozen(kw_only=True)
class Request:
    """What the user asked for. None leaves the choice to the size of the module."""

    attributes: Sequence[Attribute[Any, Any]] | None
    functions: Container[str] | None  # by reference, since the page may be of a copy
    passes: str | None
    precision: str | None
    everything: bool
    checkers: Sequence[Checker]
    settings: Mapping[str, Any]  # the other options of `solve`
    virtual_uses_of: Callable[[Module], Iterable[VirtualUse]] | None = None


def document_of(
    module: Module, request: Request, registry: Registry, run: Callable[[Module, str], Report]
) -> tuple[dict[str, Any], list[str]]:
    """The data of a page, and the warnings of the passes that `run` applies.

    The module must be verified, and `with_true_lines`.
    """
    page = _Page(module, request, registry)
    page.add_facts()
    gc.collect()  # a solution is full of cycles, and the next one can use its memory
    page.add_pointers()
    changes, warnings = changes_of(module, page.listing, page.pipeline(), run)
    shown = list(map(printable, dict.fromkeys([*registry.warnings, *warnings])))
    return page.finished() | {"changes": changes, "warnings": shown}, warnings


class _Page:
    def __init__(self, module: Module, request: Request, registry: Registry) -> None:
        self._module, self._request, self._registry = module, request, registry
        self.listing, self._sources, self._tables = Listing(module), Sources(module), Tables()
        program = Program(module, closed_world=request.settings["closed_world"])
        views = registry.plugins("attributor.kernel_views", KernelView)
        self._kernels: Kernels = {v: found for v in views if (found := list(v.kernels(program)))}
        self._is_cut_down = not request.everything and sum(map(size_of, module.functions)) > LARGE
        self._omissions: list[str] = []
        self._exposed: Container[Function] = ()
        self._document: dict[str, Any] = {"module": printable(module.name), "complete": True}

    def add_facts(self) -> None:
        request, kernels = self._request, self._kernels
        is_outline = self._is_cut_down and request.attributes is None and request.functions is None
        precision = request.precision or ("quick" if is_outline and not kernels else "full")
        if is_outline:
            self._omissions.append(
                "The module is large, so only the facts of whole functions were solved"
                + ", at the quick precision" * (precision == "quick")
                + ". For all facts of a function give -f NAME, for all of an attribute give"
                " -a NAME, and for everything give --all."
            )
        elif request.functions is not None:
            self._omissions.append("Facts were solved only for the functions that -f names.")
        givers = dict.fromkeys([request.virtual_uses_of, *(v.virtual_uses_of for v in kernels)])
        events: list[Event] = []
        solution = solve(
            self._module,
            (),
            precision=precision,
            virtual_uses=[use for give in givers if give for use in give(self._module)],
            on_event=events.append,
            **request.settings,
        )
        listed: dict[Attribute[Any, Any], set[Any]] = {}
        for attribute, position in self._wanted(solution.program, is_outline):
            solution.get(attribute, position)
            listed.setdefault(attribute, set()).add(position)
        columns = columns_of(solution, kernels)
        for column in columns:
            listed.setdefault(column.attribute, set()).update(column.values)
        functions = self.listing.spans
        recording = Recording(solution, functions, listed, events, self._sources, self._tables)
        self._document["attributes"] = recording.attributes()
        self._document["kernels"] = table_of(kernels, columns, functions, recording)
        self._document["complete"] &= solution.complete

    def _wanted(self, program: Program, is_outline: bool) -> Iterator[tuple[Any, Any]]:
        attributes, named = self._request.attributes, self._request.functions
        for attribute in self._registry.attributes() if attributes is None else attributes:
            if not attribute.positions or (is_outline and attribute in WORKING_NOTES):
                continue
            for position in attribute.positions(program):
                function = function_of(position)
                if named is not None and not (function and function.reference in named):
                    continue
                if not is_outline or position is function:
                    yield attribute, position

    def add_pointers(self) -> None:
        """As `calls` and `find` solve them."""
        settings = {**self._request.settings, "precision": "quick", "call_graph": "points-to"}
        solution = solve(self._module, (), **settings)
        graph, trails = collect_calls(solution), Trails(self._sources, self._tables)
        self._exposed = graph.exposed
        if unexplained := add_calls(solution, graph, self.listing.spans, trails, self._tables):
            self._omissions.append(
                f"The reasons for {counted(unexplained, 'edge')} of the call graph are left out."
                " `attributor calls --why NAME` gives them."
            )
        add_pointers(solution, self._tables)
        self._document["complete"] &= solution.complete
        if inline_definitions(self._module):
            copy = copy_of(self._module)
            trust_inline_definitions(copy)
            solution = solve(copy, (), explain=False, **settings)
        self._document["findings"] = findings_of(solution, self._request.checkers, trails)
        self._document["complete"] &= solution.complete

    def pipeline(self) -> str:
        if self._request.passes is not None:
            return self._request.passes.strip()
        before = [view.passes_before for view in self._kernels]
        after = [view.passes_after for view in self._kernels]
        pipeline = ",".join(filter(None, [*before, "attributor", *after]))
        if self._is_cut_down:
            self._omissions.append(f"No passes were run. For their diff give -passes={pipeline}.")
        return "" if self._is_cut_down else pipeline

    def finished(self) -> dict[str, Any]:
        origins = Origins(self._sources, self._tables)
        functions = [
            {
                "name": function_name(function),
                "symbol": printable(function.reference),
                "location": printable(str(function.location or "")),
                "declared": function.is_declaration,
                "exposed": function in self._exposed,
                "size": size_of(function),
                "first": span[0],
                "last": span[-1],
                "stretches": origins.add(function),
            }
            for function, span in self.listing.spans.items()
        ]
        listing = {"lines": self.listing.shown_lines(), "groups": self.listing.attribute_groups()}
        rest = {"functions": functions, "sources": origins.files, "omissions": self._omissions}
        return self._document | listing | rest | self._tables.encoded()
