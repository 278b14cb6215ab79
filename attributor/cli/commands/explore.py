"""`attributor explore`: a module and its solve, as one HTML page."""

from __future__ import annotations

from attributor.cli.input import chosen_passes, module_parser, read_input
from attributor.cli.invocation import invocation
from attributor.cli.outputs import refuse_to_overwrite
from attributor.cli.selection import add_attribute_filter, chosen_attributes
from attributor.cli.streams import (
    UsageError,
    terminal_width,
    warn_of,
    warn_of_plugins,
    write_output,
)
from attributor.ir import Module, verify
from attributor.passes import Report
from attributor.report import KernelView
from attributor.report.html import KERNEL_VIEWS, Page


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
    if arguments.o == "-" and terminal_width() is not None:
        raise UsageError("the page is for a browser: name a file, as in -o report.html")
    refuse_to_overwrite(arguments.file, arguments.o, "the page")
    chosen_passes(arguments.passes or "")  # a misspelt name should not cost a solve
    attributes = chosen_attributes(arguments.attribute)
    views = now.registry.plugins(KERNEL_VIEWS, KernelView)
    warn_of_plugins()

    module = read_input(arguments.file, arguments)
    now.begin("verify")
    verify(module)
    now.begin("solve and report")
    settings = {"precision": arguments.precision, "closed_world": arguments.closed_world}
    page = Page(module, attributes, views, monitor=now.monitor, **settings)

    def run(copy: Module, pipeline: str) -> Report:
        report = now.run_passes(copy, chosen_passes(pipeline), arguments)
        now.begin("write")
        return report

    page.add_changes(arguments.passes, run)
    warn_of(page.warnings)
    write_output(page.html(now.registry.warnings).encode(), arguments.o)
    return 0
