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
from typing import Any

from attributor._arguments import each_of, expect
from attributor.attributes import CallModel
from attributor.checkers import BUILT_IN
from attributor.dataflow import Checker
from attributor.engine import Attribute, Monitor, VirtualUse
from attributor.ir import Function, Module, verify
from attributor.passes import Pass, Report, run_passes
from attributor.passes.pipeline import parse_pipeline
from attributor.passes.registry import Registry
from attributor.report.page.document import Request, document_of
from attributor.report.page.listing import with_true_lines

FORMAT_VERSION = 1

# They share one scope, and each may use at its top level only what those before it declare.
_SCRIPTS = (
    "dom data state facts search source code trails reasons findings calls pointers graph kernels"
    " changes replay main"
)


def format_html(
    module: Module,
    attributes: Iterable[Attribute[Any, Any]] | None = None,
    *,
    functions: Iterable[Function] | None = None,
    everything: bool = False,
    checkers: Iterable[Checker] | None = None,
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
    functions        those whose facts to solve, by default all.
    everything       leave nothing out, however large the module is.
    checkers         those whose findings to show, by default the built-in ones.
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
    verify(module)
    settings: dict[str, Any] = {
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
            precision=precision,
            virtual_uses=uses,
            extra_passes=extra_passes,
            **settings,
        )

    named = None if functions is None else each_of(functions, Function, "functions")
    request = Request(
        attributes=None if attributes is None else each_of(attributes, Attribute, "attributes"),
        functions=None if named is None else {each.reference for each in named},
        passes=passes,
        precision=None if precision == "full" else precision,
        everything=everything,
        checkers=BUILT_IN if checkers is None else each_of(checkers, Checker, "checkers"),
        settings=settings,
        virtual_uses_of=virtual_uses_of,
    )
    return page_around(document_of(with_true_lines(module), request, registry, run)[0])


def page_around(document: dict[str, Any]) -> str:
    """The page around the document. That is in base64, so the HTML parser sees none of it."""
    document = {"format_version": FORMAT_VERSION, **document}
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
