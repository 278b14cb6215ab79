"""Why the calls of a call graph may reach a function."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from attributor._printable import printable
from attributor.attributes import UNKNOWN, CallArgument, Privacy, call_targets, points_to, privacy
from attributor.attributes.aliasing.points_to import origin_of_modelled
from attributor.engine import Attribute, Explanation, Solution, Without
from attributor.ir import Function
from attributor.report.calls import CallGraph, CallSite
from attributor.report.explanation import format_explanation, quotation
from attributor.report.names import function_name
from attributor.report.sources import Sources


def format_call_reasons(
    solution: Solution, graph: CallGraph, targets: Sequence[Function], *, elide: bool = True
) -> str:
    """A paragraph for each call that may reach a target, and one if unknown code may call it."""
    paragraphs = (each for f in targets for each in _paragraphs(solution, graph, f, elide))
    return "\n".join(paragraphs)


def _paragraphs(
    solution: Solution, graph: CallGraph, target: Function, elide: bool
) -> Iterator[str]:
    def paragraph(heading: str, site: CallSite | None, reasons: Explanation | None) -> str:
        lines = [heading, *([f"    {quotation(sources, site.call)}"] if site else ())]
        steps = format_explanation(graph.module, reasons, elide=elide) if reasons else ""
        return "".join(printable(line) + "\n" for line in lines) + steps

    sources, name = Sources(graph.module), function_name(target)
    is_exposed = target in graph.exposed
    sites = [s for s in graph.sites if target in s.targets or (is_exposed and s.rest == "unknown")]
    for site in sites:
        caller = function_name(site.call.function)
        if site.kind == "direct":
            yield paragraph(f"{caller} calls {name} by its name", site, None)
        else:
            callee = name if target in site.targets else f"unknown code, and so {name},"
            how = function_name(site.broker) if site.broker else "a pointer"
            heading = f"{caller} may call {callee} through {how}"
            asked = question_about(solution, site, target)
            reasons = asked and solution.why(*asked)
            first = quotation(sources, reasons.steps[0].at) if reasons else None
            is_quoted = first == quotation(sources, site.call)
            yield paragraph(heading, None if is_quoted else site, reasons)
    if is_exposed:
        has_points_to = solution.program.call_graph == "points-to"
        reasons = solution.why(privacy, target, Privacy.PRIVATE) if has_points_to else None
        yield paragraph(f"unknown code may call {name}", None, reasons)
    elif not sites:
        yield f"none of the calls may reach {name}\n"


def question_about(
    solution: Solution, site: CallSite, target: Function | None
) -> tuple[Attribute[Any, Any], object, Without] | None:
    """Why the called pointer may point to the target, or else why it may be unknown."""
    if solution.program.call_graph == "points-to" and site.kind != "assembly":
        position = _called_pointer(solution, site)
        targets = solution.get(points_to, position) or {}
        for member in (target, UNKNOWN):
            if member in targets:
                return points_to, position, Without(member)
    return None if site.broker or not target else (call_targets, site.call, Without(target))


def _called_pointer(solution: Solution, site: CallSite) -> object:
    if site.pointer is None:
        return site.call.callee
    if isinstance(site.pointer, int):
        return CallArgument(site.call, site.pointer)
    origin = solution.ask(partial(origin_of_modelled, call=site.call, pointer=site.pointer))
    return origin[1] if origin else site.call.callee
