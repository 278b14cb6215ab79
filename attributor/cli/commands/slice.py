"""`attributor slice`: the source lines that a line depends on, or that depend on it."""

from __future__ import annotations

from collections.abc import Iterable

from attributor._printable import printable
from attributor.checkers import slice_of
from attributor.checkers.dependences import is_code
from attributor.checkers.slice import KINDS
from attributor.cli import selection
from attributor.cli.flags import Parser
from attributor.cli.input import module_parser
from attributor.cli.outputs import refuse_to_overwrite
from attributor.cli.places import Place, parse_place
from attributor.cli.streams import UsageError, write_output
from attributor.cli.whole_program import add_whole_program_flag
from attributor.ir import Instruction, Module
from attributor.report.sources import Sources


def main(words: list[str]) -> int:
    arguments = _parser().read(words)
    place = parse_place(arguments.line)
    if place is None:
        raise UsageError(f"a line is SOURCE:LINE, as in main.c:12, not '{arguments.line}'")
    without = [kind for given in arguments.without or () for kind in given.split(",")]
    if wrong := [kind for kind in without if kind not in KINDS]:
        raise UsageError(f"--without takes {', '.join(KINDS)}, not '{wrong[0]}'")
    if arguments.depth is not None and arguments.depth < 0:
        raise UsageError(f"--depth must be 0 or more, not {arguments.depth}")
    refuse_to_overwrite(arguments.file, arguments.o, "the slice")
    solution = selection.start_solution(arguments, explain=False)
    module = solution.program.module
    chosen = _instructions_at(module, place, arguments.line)
    options = {"forward": arguments.forward, "without": without, "depth": arguments.depth}
    text = _listing(module, slice_of(solution, chosen, **options))
    write_output(text if arguments.o == "-" else text.encode(), arguments.o)
    return 0


def _parser() -> Parser:
    parser = module_parser("slice", "Show the source lines that a line depends on.")
    parser.add_argument("line", metavar="SOURCE:LINE", help="the line; :COLUMN may follow")
    parser.set_defaults(call_graph="points-to")
    add_whole_program_flag(parser)
    parser.switch("forward", "show the lines that depend on it instead")
    summary = f"leave out these dependences: {', '.join(KINDS)}"
    parser.flag("without", "KIND,...", summary, action="append")
    parser.flag("depth", "N", "show only the lines that are at most N dependences away", type=int)
    parser.flag("o", "FILE", "where to write", default="-")
    return parser


def _instructions_at(module: Module, place: Place, spelled: str) -> list[Instruction]:
    code = (each for f in module.functions for each in f.instructions() if is_code(each))
    located = [(each, at) for each in code if (at := each.location) and at.line]
    if not located:
        raise UsageError(f"{module.name} has no debug info; compile it with -g")
    in_file = [(each, at) for each, at in located if place.names(at.file)]
    if not in_file:
        files = sorted({at.file for _, at in located})
        listed = ", ".join(files[:5]) + ", ..." * (len(files) > 5)
        raise UsageError(f"{module.name} has no code from {place.file}; it has {listed}")
    found = [e for e, at in in_file if at.line == place.line and place.column in (None, at.column)]
    if not found:
        _, near = min(in_file, key=lambda pair: abs(pair[1].line - place.line))
        raise UsageError(f"{module.name} has no code at {spelled}; the nearest is at {near}")
    return found


def _listing(module: Module, members: Iterable[object]) -> str:
    sources = Sources(module)
    lines: dict[tuple[str, int], str] = {}
    # A stack slot would bring the line of its declaration, and so an initial value that is unused.
    located = (each for each in members if not isinstance(each, Instruction) or each.location)
    for excerpt in map(sources.source_line, located):
        if excerpt and (place := parse_place(excerpt.place)) and place.line:
            lines[place.file, place.line] = excerpt.text.replace("\t", " ")
    shown = (f"{file}:{line}: {text}".rstrip() for (file, line), text in sorted(lines.items()))
    return "".join(printable(each) + "\n" for each in shown)
