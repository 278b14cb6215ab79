"""`attributor explore`: a module and its solve, as one HTML page."""

from __future__ import annotations

from attributor.cli import streams
from attributor.cli.input import chosen_passes, module_parser, read_input
from attributor.cli.invocation import invocation
from attributor.cli.outputs import refuse_to_overwrite
from attributor.cli.selection import add_attribute_filter, chosen_attributes
from attributor.ir import Module
from attributor.passes import Report
from attributor.report.html import explorer_page


def main(words: list[str]) -> int:
    now = invocation()
    description = "Write one HTML page, which needs no network, for exploring a module's facts."
    parser = module_parser("explore", description, runs_passes=True)
    parser.flag("o", "FILE", "where to write the page", default="-")
    add_attribute_filter(parser)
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
    attributes = chosen_attributes(arguments.attribute)
    module = read_input(arguments.file, arguments)
    now.begin("solve and report")

    def run(copy: Module, pipeline: str) -> Report:
        report = now.run_passes(copy, chosen_passes(pipeline), arguments)
        now.begin("write")
        return report

    settings = now.settings(arguments)
    page = explorer_page(module, attributes, now.registry, arguments.passes, run, **settings)
    streams.warn_of_plugins()
    streams.warn_of(page.warnings)
    streams.write_output(page.html.encode(), arguments.o)
    return 0
