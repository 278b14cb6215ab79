"""`attributor why`: the reasons for one fact."""

from __future__ import annotations

from attributor.cli.input import module_parser
from attributor.cli.selection import named_facts
from attributor.cli.streams import write_output
from attributor.cli.whole_program import add_whole_program_flag
from attributor.report import format_explanation


def main(words: list[str]) -> int:
    parser = module_parser("why", "Explain why a fact holds, or where it was lost.")
    parser.add_argument(
        "function", metavar="FUNCTION", help="a symbol, a demangled name or a source name"
    )
    parser.add_argument(
        "fact",
        metavar="FACT",
        help="an attribute, or ATTRIBUTE:PART as in memory:write and points_to:OBJECT",
    )
    parser.flag(
        "at", "%VALUE|result|FILE:LINE", "which positions; by default each that the attribute has"
    )
    add_whole_program_flag(parser)
    parser.switch("all", "leave no step out of a long explanation")
    arguments = parser.read(words)

    solution, facts = named_facts(arguments, members=True)
    module, elide = solution.program.module, not arguments.all
    write_output(
        "\n".join(format_explanation(module, solution.why(*f), elide=elide) for f in facts)
    )
    return 0
