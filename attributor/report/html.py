"""The explorer: a module, its solve and what passes would do to it, as one HTML page."""

from __future__ import annotations

import base64
import gzip
import hashlib
import html
import json
from collections.abc import Callable, Iterable, Mapping
from importlib.resources import files
from string import Template
from typing import Any, NamedTuple

from attributor._arguments import each_of, expect
from attributor._printable import printable
from attributor.attributes import CallModel, Program, solve
from attributor.engine import Attribute, Event, Monitor, Solution, VirtualUse
from attributor.errors import AttributorError
from attributor.ir import Function, Module, parse_module, verify
from attributor.passes import Pass, PipelineError, Report, run_passes
from attributor.passes.pipeline import parse_pipeline
from attributor.passes.registry import Registry
from attributor.report.kernel_views import KernelView
from attributor.report.listing import Listing, differences
from attributor.report.names import demangled, function_name, readable
from attributor.report.recording import Recording

FORMAT_VERSION = 1

# They share one scope, and each may use at its top level only what those before it declare.
_SCRIPTS = "dom data state facts search code reasons graph kernels changes replay main"


def format_html(
    module: Module,
    attributes: Iterable[Attribute[Any, Any]] | None = None,
    *,
    passes: str | None = None,
    options: Mapping[str, object] | None = None,
    precision: str = "full",
    call_graph: str = "values",
    closed_world: bool = False,
    call_models: Iterable[CallModel] = (),
    virtual_uses_of: Callable[[Module], Iterable[VirtualUse]] | None = None,
    extra_passes: Iterable[Pass] = (),
    monitor: Monitor | None = None,
) -> str:
    """The page of `attributor explore`. The module is not changed.

    attributes       those to solve, by default all that are installed.
    passes           the pipeline whose diff is shown: by default `attributor` and the passes of
                     the module's kernels, and "" for none.
    virtual_uses_of  gives the virtual uses of a module. It is called with copies of this one.

    The others are those of `run_passes`.
    """
    expect(module, Module, "the module", "; parse_module and read_module make one")
    expect(passes or "", str, "passes")
    extra_passes = each_of(extra_passes, Pass, "extra_passes")
    call_models = each_of(call_models, CallModel, "call_models")
    if virtual_uses_of is not None:
        expect(virtual_uses_of, Callable, "virtual_uses_of")
    registry = Registry(extra_passes=extra_passes)
    parse_pipeline(passes or "", registry)  # a misspelt name should not cost a solve
    chosen = registry.attributes() if attributes is None else attributes
    verify(module)
    settings: dict[str, Any] = {
        "precision": precision,
        "call_graph": call_graph,
        "closed_world": closed_world,
        "call_models": call_models,
        "monitor": monitor,
    }

    def run(copy: Module, pipeline: str) -> Report:
        uses = virtual_uses_of(copy) if virtual_uses_of else ()
        return run_passes(
            copy,
            pipeline,
            options=options,
            virtual_uses=uses,
            extra_passes=extra_passes,
            **settings,
        )

    chosen = each_of(chosen, Attribute, "attributes")
    return explorer_page(module, chosen, registry, passes, run, virtual_uses_of, **settings).html


class Page(NamedTuple):
    html: str
    warnings: list[str]  # those of the passes


def explorer_page(
    module: Module,
    attributes: Iterable[Attribute[Any, Any]],
    registry: Registry,
    passes: str | None,
    run: Callable[[Module, str], Report],
    virtual_uses_of: Callable[[Module], Iterable[VirtualUse]] | None = None,
    **settings: Any,
) -> Page:
    """Solve a verified module with these settings, and have `run` apply the passes to a copy."""
    if module.revision:  # the page needs the line numbers of the text that it shows
        module = _copy(module)
    program = Program(module, closed_world=settings["closed_world"])
    views = registry.plugins("attributor.kernel_views", KernelView)
    kernels = {view: found for view in views if (found := list(view.kernels(program)))}
    givers = dict.fromkeys([virtual_uses_of, *(view.virtual_uses_of for view in kernels)])
    uses = [use for give in givers if give for use in give(module)]
    events: list[Event] = []
    solution = solve(module, (), virtual_uses=uses, on_event=events.append, **settings)
    listing = Listing(module)
    document = _facts(solution, attributes, kernels, listing, events)
    if passes is None:
        before, after = [v.passes_before for v in kernels], [v.passes_after for v in kernels]
        passes = ",".join(filter(None, [*before, "attributor", *after]))
    document["changes"], warnings = _changes(module, listing, passes.strip(), run)
    document["warnings"] = list(map(printable, dict.fromkeys([*registry.warnings, *warnings])))
    return Page(_assembled(document), warnings)


def _copy(module: Module) -> Module:
    return parse_module(module.text(), module.name, llvm_version=module.dialect.version)


def _facts(
    solution: Solution,
    attributes: Iterable[Attribute[Any, Any]],
    views: Mapping[KernelView, list[Function]],
    listing: Listing,
    events: list[Event],
) -> dict[str, Any]:
    module = solution.program.module
    listed: dict[Attribute[Any, Any], set[Any]] = {}
    for attribute in attributes:
        for position in attribute.positions(solution.program) if attribute.positions else ():
            solution.get(attribute, position)
            listed.setdefault(attribute, set()).add(position)
    columns = _columns(solution, views)
    for column in columns:
        listed.setdefault(column.attribute, set()).update(column.values)
    recording = Recording(solution, listing.spans, listed, events)
    kernels = {kernel for found in views.values() for kernel in found}
    rows = [
        {"function": index, "cells": [_cell(column, function, recording) for column in columns]}
        for index, function in enumerate(listing.spans)
        if function in kernels
    ]
    return {
        "format_version": FORMAT_VERSION,
        "module": printable(module.name),
        "complete": solution.complete,
        "lines": listing.shown_lines(),
        "groups": listing.attribute_groups(),
        "functions": [_function(function, span) for function, span in listing.spans.items()],
        "kernels": {"headings": [printable(column.heading) for column in columns], "rows": rows},
    } | recording.encoded()


class _Column(NamedTuple):
    heading: str
    attribute: Attribute[Any, Any]
    picture: Callable[[Any], Iterable[tuple[str, int, int | None]]] | None
    values: dict[Function, Any]


def _columns(solution: Solution, views: Mapping[KernelView, list[Function]]) -> list[_Column]:
    """The columns that have a value, in the order in which the passes of their views run."""
    columns = []
    for view in sorted(views, key=lambda view: not view.passes_before):
        for heading, attribute in view.columns.items():
            kernels = views[view]
            listed = set(attribute.positions(solution.program) if attribute.positions else kernels)
            values = {each: solution.get(attribute, each) for each in kernels if each in listed}
            if values:
                columns.append(_Column(heading, attribute, view.pictures.get(heading), values))
    return columns


def _cell(column: _Column, kernel: Function, recording: Recording) -> dict[str, Any] | None:
    if kernel not in column.values:
        return None
    cell: dict[str, Any] = {"node": recording.number_of(column.attribute, kernel)}
    if column.picture:
        spans = column.picture(column.values[kernel])
        cell["spans"] = [(readable(label), start, size) for label, start, size in spans]
    return cell


def _function(function: Function, span: range) -> dict[str, Any]:
    return {
        "name": function_name(function),
        "symbol": printable(function.reference),
        "location": printable(str(function.location or "")),
        "declared": function.is_declaration,
        "first": span[0],
        "last": span[-1],
    }


def _changes(
    module: Module, old: Listing, pipeline: str, run: Callable[[Module, str], Report]
) -> tuple[dict[str, Any], list[str]]:
    """What the pipeline does to a copy of the module, and its warnings."""
    changes: dict[str, Any] = {"pipeline": printable(pipeline), "sections": [], "remarks": []}
    if not pipeline:
        return changes, []
    copy = _copy(module)
    try:
        report = run(copy, pipeline)
    except PipelineError:
        raise
    except AttributorError as refusal:  # the facts may be just what explains it
        told = "\n".join([str(refusal), *getattr(refusal, "__notes__", ())]).split("\n")
        changes["error"] = list(map(printable, told))
        cause = getattr(refusal, "cause", str(refusal)).partition("\n")[0]
        report = Report([], [f"the diff stops at a pass that refuses the module: {cause}"])
    try:
        new = Listing(_copy(copy))
    except AttributorError:
        if "error" in changes:  # a faulty pass left no module to compare
            return changes, report.warnings
        raise
    changes["sections"], changes["groups"] = list(differences(old, new)), new.attribute_groups()
    changes["remarks"] = [
        {
            "kind": remark.kind,
            "pass": printable(remark.pass_name),
            "function": printable(demangled(remark.function)),
            "message": readable(remark.message),
        }
        for remark in report.remarks
    ]
    return changes, report.warnings


def _assembled(document: dict[str, Any]) -> str:
    """The page around the document. That is in base64, so the HTML parser sees none of it."""
    packed = gzip.compress(json.dumps(document, separators=(",", ":")).encode(), 6, mtime=0)
    style = _source("style.css")
    script = "\n".join(_source(f"{name}.js") for name in _SCRIPTS.split())
    policy = (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)};"
        " base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    page = Template(_source("page.html")).substitute(
        title=html.escape(document["module"]),
        policy=policy,
        style=style,
        script=script,
        version=FORMAT_VERSION,
        data=base64.b64encode(packed).decode(),
    )
    return page.encode("ascii", "xmlcharrefreplace").decode()  # right in any encoding


def _source(name: str) -> str:
    return files("attributor.report").joinpath("explorer").joinpath(name).read_text("ascii")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
