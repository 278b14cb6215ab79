"""`attributor graph`: the dependences between facts."""

from __future__ import annotations

from attributor.cli import selection
from attributor.cli.input import module_parser
from attributor.cli.outputs import refuse_to_overwrite
from attributor.cli.streams import UsageError, write_output
from attributor.report import collect_facts, format_dot


def main(words: list[str]) -> int:
    parser = module_parser("graph", "Write the chosen facts, and what they read, as DOT.")
    selection.add_filters(parser)
    parser.flag("depth", "N", "follow reads at most this far from the chosen facts", type=int)
    parser.switch("inputs", "also show the bodies, use lists and other inputs that were read")
    parser.flag("o", "FILE", "where to write", default="-")
    arguments = parser.read(words)
    if arguments.depth is not None and arguments.depth < 0:
        raise UsageError(f"--depth must not be negative, but is {arguments.depth}")
    refuse_to_overwrite(arguments.file, arguments.o, "the graph")

    attributes = selection.chosen_attributes(arguments.attribute)
    solution = selection.start_solution(arguments, explain=True)
    functions = selection.chosen_functions(solution, arguments.function)
    facts = collect_facts(solution, attributes, functions, everything=True)
    roots = [(fact.attribute, fact.position) for fact in facts]
    only = attributes if arguments.attribute else None
    dot = format_dot(
        solution, roots, attributes=only, depth=arguments.depth, inputs=arguments.inputs
    )
    write_output(dot.encode(), arguments.o)
    return 0
