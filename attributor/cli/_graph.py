"""`attributor graph`: the dependences between facts."""

from __future__ import annotations

from attributor.cli._outputs import check_spares
from attributor.cli._selection import (
    add_filters,
    chosen_attributes,
    chosen_functions,
    solving_parser,
    start_solution,
)
from attributor.cli._streams import UsageError, write_bytes
from attributor.report import collect_facts, format_dot


def main(words: list[str]) -> int:
    parser = solving_parser("graph", "Write the chosen facts, and what they read, as DOT.")
    add_filters(parser)
    parser.flag("depth", "N", "follow reads at most this far from the chosen facts", type=int)
    parser.switch("inputs", "also show the bodies, use lists and other inputs that were read")
    parser.flag("o", "FILE", "where to write", default="-")
    arguments = parser.read(words)
    if arguments.depth is not None and arguments.depth < 0:
        raise UsageError(f"--depth must not be negative, but is {arguments.depth}")
    check_spares(arguments.file, arguments.o, "the graph")

    attributes = chosen_attributes(arguments.attribute)
    solution = start_solution(arguments, explain=True)
    module = solution.program.module
    functions = chosen_functions(module, arguments.function) if arguments.function else None
    facts = collect_facts(solution, attributes, functions, everything=True)
    roots = [(fact.attribute, fact.position) for fact in facts]
    only = attributes if arguments.attribute else None
    dot = format_dot(
        solution, roots, attributes=only, depth=arguments.depth, inputs=arguments.inputs
    )
    write_bytes(dot.encode(), arguments.o)
    return 0
