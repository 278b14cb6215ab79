"""A call graph as text, JSON and DOT. docs/reference/commands.md describes the formats."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from attributor._printable import printable
from attributor.ir import Function
from attributor.report.calls import CallGraph, CallSite
from attributor.report.dot import quoted
from attributor.report.explanation import quotation
from attributor.report.json import function_entry
from attributor.report.names import counted, function_name
from attributor.report.sources import Sources

FORMAT_VERSION = 1

RESTS = {
    "other": "other code: a library's, or an escaped function of another signature",
    "unknown": "unknown code",
}
_MISMATCH = "another signature"
_EDGE_STYLES = {"direct": "solid", "indirect": "dashed", "assembly": "dashed", "callback": "dotted"}
_LEGEND = "Solid: a direct call. Dashed: through a pointer. Dotted: a callback. Grey: no body."


def format_calls(graph: CallGraph) -> str:
    """Each function that makes a call, with its direct callees and then its other calls."""
    sources, lines = Sources(graph.module), []
    for function, sites in _by_caller(graph).items():
        lines.append(function_name(function))
        direct = (line for site in sites if site.kind == "direct" for line in _arrows(site))
        lines += [f"  {line}" for line in dict.fromkeys(direct)]
        for site in sites:
            if site.kind != "direct":
                lines.append(f"  {quotation(sources, site.call)}")
                lines += [f"    {line}" for line in _arrows(site)]
    lines += [""] * bool(lines) + [_summary(graph.sites)]
    return "".join(printable(line) + "\n" for line in lines)


def _arrows(site: CallSite) -> Iterator[str]:
    how = f"  (called back by {function_name(site.broker)})" if site.broker else ""
    for target in site.targets:
        yield f"-> {function_name(target)}{f'  ({_MISMATCH})' if site.mismatches(target) else how}"
    if site.kind == "assembly":
        yield "-> inline assembly"
    elif site.rest:
        yield f"-> {RESTS[site.rest]}{how}"
    elif not site.targets:
        yield f"-> nothing: no function that it could call reaches its pointer{how}"


def _summary(sites: Sequence[CallSite]) -> str:
    def count(kind: str) -> int:
        return sum(site.kind == kind for site in sites)

    indirect = [site for site in sites if site.kind == "indirect"]
    parts = [counted(count("direct"), "direct call"), counted(len(indirect), "indirect call")]
    if indirect:
        parts[-1] += f" with {counted(sum(len(site.targets) for site in indirect), 'target')}"
    if callbacks := count("callback"):
        parts.append(counted(callbacks, "callback"))
    unknown = sum(site.rest == "unknown" for site in sites)
    return ", ".join(parts) + (f"; {unknown} may run unknown code" if unknown else "")


def _by_caller(graph: CallGraph) -> dict[Function, list[CallSite]]:
    found = defaultdict(list)
    for site in graph.sites:
        found[site.call.function].append(site)
    return found


def format_calls_json(graph: CallGraph) -> str:
    """The graph as `calls --json` writes it."""
    sites = _by_caller(graph)
    functions = [
        function_entry(function)
        | {
            "defined": not function.is_declaration,
            "exposed": function in graph.exposed,
            "calls": list(map(_call_entry, sites.get(function, ()))),
        }
        for function in graph.functions
    ]
    document = {
        "format_version": FORMAT_VERSION,
        "module": printable(graph.module.name),
        "functions": functions,
    }
    return json.dumps(document, indent=2) + "\n"


def _call_entry(site: CallSite) -> dict[str, Any]:
    at = site.call.location
    return {
        "kind": site.kind,
        "location": at and {"file": printable(at.file), "line": at.line, "column": at.column},
        "ir_line": site.call.ir_line,
        "targets": list(map(_symbol, site.targets)),
        "other_signature": [_symbol(each) for each in site.targets if site.mismatches(each)],
        "rest": site.rest,
        "broker": site.broker and _symbol(site.broker),
    }


def _symbol(function: Function) -> str:
    return printable(function.name or function.reference)


def format_calls_dot(graph: CallGraph) -> str:
    """The graph in Graphviz's language. Calls of one kind between two functions share an arrow."""
    ids: dict[object, str] = {each: f"n{number}" for number, each in enumerate(graph.functions)}
    lines = [
        "digraph calls {",
        f"  graph [rankdir=LR, fontname=Helvetica, label={quoted(_LEGEND)}];",
        '  node [shape=box, style="rounded,filled", fontname=Helvetica];',
        "  edge [fontname=Helvetica, fontsize=10];",
    ]
    for function in graph.functions:
        fill = "gray90" if function.is_declaration else "white"
        lines.append(
            f"  {ids[function]} [label={quoted(function_name(function))}, fillcolor={fill}];"
        )
    for rest, words in RESTS.items():
        if any(site.rest == rest for site in graph.sites):
            ids[rest] = rest
            lines.append(f"  {rest} [label={quoted(words)}, shape=ellipse, fillcolor=mistyrose];")
    for (caller, target, kind), labels in _edges(graph).items():
        label = f", label={quoted(*labels)}" if labels else ""
        style = f"class={kind}, style={_EDGE_STYLES[kind]}{label}"
        lines.append(f"  {ids[caller]} -> {ids[target]} [{style}];")
    return "\n".join([*lines, "}\n"])


def _edges(graph: CallGraph) -> dict[tuple[Function, object, str], dict[str, None]]:
    """The lines of the label of each (caller, target, kind)."""
    edges: dict[tuple[Function, object, str], dict[str, None]] = {}
    for site in graph.sites:
        place = str(site.call.location or f"IR line {site.call.ir_line}")
        notes = [] if site.kind == "direct" else [place]
        notes += [f"by {function_name(site.broker)}"] if site.broker else []
        ends: list[tuple[object, bool]] = [(each, site.mismatches(each)) for each in site.targets]
        for target, mismatches in ends + [(site.rest, False)] * bool(site.rest):
            labels = edges.setdefault((site.call.function, target, site.kind), {})
            if label := ", ".join(notes + [_MISMATCH] * mismatches):
                labels[label] = None
    return edges
