"""`attributor analyze`: the facts of a module."""

from __future__ import annotations

from attributor.cli._selection import (
    add_filters,
    chosen_attributes,
    chosen_functions,
    solving_parser,
    start_solution,
)
from attributor.cli._streams import terminal_width, wants_color, write_text
from attributor.report import collect_facts, format_json, format_table
from attributor.report._facts import WORKING_NOTES


def main(words: list[str]) -> int:
    parser = solving_parser("analyze", "Show the facts that hold in a module. It is not changed.")
    add_filters(parser)
    parser.switch("all", "also show declarations, working notes, and values that claim nothing")
    parser.switch("json", "write JSON instead of a table")
    arguments = parser.read(words)

    attributes = chosen_attributes(arguments.attribute)
    if not arguments.attribute and not arguments.all:
        attributes = [each for each in attributes if each not in WORKING_NOTES]
    solution = start_solution(arguments, explain=False)
    module = solution.program.module
    functions = chosen_functions(module, arguments.function) if arguments.function else None
    facts = collect_facts(solution, attributes, functions, everything=arguments.all)

    if arguments.json:
        write_text(format_json(module, facts))
    elif facts:
        write_text(format_table(facts, width=terminal_width(), color=wants_color()))
    elif arguments.all:
        write_text("There are no facts to show.\n")
    else:
        write_text("No fact holds. --all also shows those that were lost.\n")
    return 0
