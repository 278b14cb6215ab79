"""`attributor explore`: a module and its solve, as one HTML page."""

from __future__ import annotations

import gc

from attributor.cli import streams
from attributor.cli.commands.find import chosen_checkers
from attributor.cli.input import chosen_passes, module_parser, read_input
from attributor.cli.invocation import invocation
from attributor.cli.outputs import refuse_to_overwrite
from attributor.cli.selection import add_filters, chosen_attributes, named_functions
from attributor.cli.whole_program import add_whole_program_flag, apply_whole_program_flag
from attributor.ir import Module
from attributor.passes import Report
from attributor.report.html import page_around
from attributor.report.page.document import Request, document_of
from attributor.report.page.listing import with_true_lines


def main(words: list[str]) -> int:
    now = invocation()
    description = "Write one HTML page, which needs no network, for exploring a module's facts."
    parser = module_parser("explore", description, runs_passes=True)
    parser.flag("o", "FILE", "where to write the page", default="-")
    parser.set_defaults(precision=None)
    add_whole_program_flag(parser)
    add_filters(parser)
    parser.switch("all", "leave nothing out, however large the module is")
    parser.flag(
        "p,passes",
        "A,B",
        "the passes whose diff to show; by default attributor and those for the module's kernels,"
        " and none with -passes=",
    )
    arguments = parser.read(words)
    if arguments.o == "-" and streams.terminal_width() is not None:
        raise streams.UsageError("the page is for a browser: name a file, as in -o report.html")
    refuse_to_overwrite(arguments.file, arguments.o, "the page")
    chosen_passes(arguments.passes or "")  # a misspelt name should not cost a solve
    attributes = chosen_attributes(arguments.attribute) if arguments.attribute else None
    precision, arguments.precision = arguments.precision, arguments.precision or "full"
    module = read_input(arguments.file, arguments)
    apply_whole_program_flag(module, arguments)
    names = arguments.function or ()
    named = {each.reference for name in names for each in named_functions(module, name)}
    module = with_true_lines(module)
    gc.collect()  # if that is a copy, the solve can use the memory of the original
    now.begin("solve and report")

    def run(copy: Module, pipeline: str) -> Report:
        report = now.run_passes(copy, chosen_passes(pipeline), arguments)
        now.begin("write")
        return report

    request = Request(
        attributes=attributes,
        functions=named or None,
        passes=arguments.passes,
        precision=precision,
        everything=arguments.all,
        checkers=chosen_checkers(),
        settings={name: v for name, v in now.settings(arguments).items() if name != "precision"},
    )
    document, warnings = document_of(module, request, now.registry, run)
    streams.warn_of_plugins()
    streams.warn_of(warnings)
    streams.write_output(page_around(document).encode(), arguments.o)
    for omission in document["omissions"]:
        streams.complain("note", omission)
    return 0
