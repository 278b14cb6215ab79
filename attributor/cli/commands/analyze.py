"""`attributor analyze`: the facts of a module."""

from __future__ import annotations

from attributor.cli.input import module_parser
from attributor.cli.selection import (
    add_filters,
    chosen_attributes,
    chosen_functions,
    shown_attributes,
    start_solution,
)
from attributor.cli.streams import terminal_width, wants_color, write_output
from attributor.report import collect_facts, format_json, format_table


def main(words: list[str]) -> int:
    parser = module_parser("analyze", "Show the facts that hold in a module. It is not changed.")
    add_filters(parser)
    parser.switch("all", "also show declarations, working notes, and values that claim nothing")
    parser.switch("json", "write JSON instead of a table")
    arguments = parser.read(words)

    attributes = (chosen_attributes if arguments.all else shown_attributes)(arguments.attribute)
    solution = start_solution(arguments, explain=False)
    module = solution.program.module
    functions = chosen_functions(module, arguments.function) if arguments.function else None
    facts = collect_facts(solution, attributes, functions, everything=arguments.all)

    if arguments.json:
        write_output(format_json(module, facts))
    elif facts:
        write_output(format_table(facts, width=terminal_width(), color=wants_color()))
    elif arguments.all:
        write_output("There are no facts to show.\n")
    else:
        write_output("No fact holds. --all also shows those that were lost.\n")
    return 0
