"""`attributor analyze`: the facts of a module."""

from __future__ import annotations

from attributor.cli import selection
from attributor.cli.input import module_parser
from attributor.cli.streams import terminal_width, wants_color, write_output
from attributor.cli.whole_program import add_whole_program_flag
from attributor.report import collect_facts, format_json, format_table


def main(words: list[str]) -> int:
    parser = module_parser("analyze", "Show the facts that hold in a module. It is not changed.")
    selection.add_filters(parser)
    parser.switch("all", "also show declarations, working notes, and values that claim nothing")
    parser.switch("json", "write JSON instead of a table")
    add_whole_program_flag(parser)
    arguments = parser.read(words)

    attributes = selection.shown_attributes(arguments.attribute, arguments.all)
    solution = selection.start_solution(arguments, explain=False)
    functions = selection.chosen_functions(solution, arguments.function)
    facts = collect_facts(solution, attributes, functions, everything=arguments.all)

    if arguments.json:
        write_output(format_json(solution.program.module, facts))
    elif facts:
        write_output(format_table(facts, width=terminal_width(), color=wants_color()))
    elif arguments.all:
        write_output("There are no facts to show.\n")
    else:
        write_output("No fact holds. --all also shows those that were lost.\n")
    return 0
