"""`attributor calls`: the call graph, and why a call may reach a function."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence

from attributor.cli import selection
from attributor.cli.flags import Parser
from attributor.cli.input import module_parser
from attributor.cli.outputs import refuse_to_overwrite
from attributor.cli.places import parse_place
from attributor.cli.streams import UsageError, complain, write_output
from attributor.cli.whole_program import add_whole_program_flag, has_main
from attributor.engine import Solution
from attributor.ir import Function
from attributor.report import (
    CallGraph,
    collect_calls,
    format_calls,
    format_calls_dot,
    format_calls_json,
)
from attributor.report.call_reasons import format_call_reasons
from attributor.report.names import function_name

_MANY = 0.25  # the share of unknown calls from which a note says what would help


def main(words: list[str]) -> int:
    arguments = _parser().read(words)
    _check(arguments)
    solution = selection.start_solution(arguments, explain=bool(arguments.why))
    callees = selection.chosen_functions(solution, arguments.callees)
    callers = selection.chosen_functions(solution, arguments.callers or arguments.why)
    graph = _narrowed(collect_calls(solution, callees=callees, callers=callers), arguments.at)
    text = _formatted(solution, graph, callers or (), arguments)
    is_for_a_person = arguments.o == "-" and not (arguments.json or arguments.dot)
    write_output(text if is_for_a_person else text.encode(), arguments.o)
    _suggest_whole_program(graph, arguments)
    return 0


def _parser() -> Parser:
    parser = module_parser("calls", "Show the call graph, with the targets of indirect calls.")
    parser.set_defaults(call_graph="points-to")
    add_whole_program_flag(parser)
    for name, summary in (
        ("callers", "only the calls that may reach this function"),
        ("callees", "only the calls that this function makes"),
        ("why", "explain why calls may reach this function"),
    ):
        parser.flag(name, "NAME", f"{summary}; may be repeated", action="append")
    parser.flag("at", "FILE:LINE", "only the calls on this line of the source or the IR")
    parser.switch("all", "with --why, leave no step out of a long explanation")
    parser.switch("json", "write JSON instead of text")
    parser.switch("dot", "write DOT instead of text")
    parser.flag("o", "FILE", "where to write", default="-")
    return parser


def _check(arguments: Namespace) -> None:
    for group in (("json", "dot", "why"), ("callers", "why")):
        given = [f"--{name}" for name in group if getattr(arguments, name)]
        if len(given) > 1:
            raise UsageError(f"{given[0]} and {given[1]} cannot be given together")
    if arguments.at is not None and not parse_place(arguments.at):
        raise UsageError(f"--at takes FILE:LINE or FILE:LINE:COLUMN, not '{arguments.at}'")
    refuse_to_overwrite(arguments.file, arguments.o, "the call graph")


def _narrowed(graph: CallGraph, at: str | None) -> CallGraph:
    if not (place := parse_place(at or "")):
        return graph
    if not any(place.has(each) for f in graph.module.functions for each in f.instructions()):
        raise UsageError(f"{graph.module.name} has no instruction at {at}")
    sites = [site for site in graph.sites if place.has(site.call)]
    ends = {each for site in sites for each in (site.call.function, site.broker, *site.targets)}
    return graph._replace(functions=[f for f in graph.functions if f in ends], sites=sites)


def _formatted(
    solution: Solution, graph: CallGraph, sought: Sequence[Function], arguments: Namespace
) -> str:
    if arguments.json:
        return format_calls_json(graph)
    if arguments.dot:
        return format_calls_dot(graph)
    if arguments.why:
        return format_call_reasons(solution, graph, sought, elide=not arguments.all)
    exposed = (function_name(each) for each in sought if each in graph.exposed)
    return format_calls(graph) + "".join(f"unknown code may call {name}\n" for name in exposed)


def _suggest_whole_program(graph: CallGraph, arguments: Namespace) -> None:
    indirect = [site for site in graph.sites if site.kind == "indirect"]
    unknown = sum(site.rest == "unknown" for site in indirect)
    if unknown > _MANY * len(indirect) and has_main(graph.module) and not arguments.whole_program:
        complain(
            "note",
            f"{unknown} of {len(indirect)} indirect calls may run unknown code; if this is the"
            " whole program, give --whole-program (internalize and --closed-world)",
        )
