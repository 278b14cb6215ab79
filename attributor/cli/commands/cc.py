"""`attributor cc`: a compiler launcher that puts our passes into an unchanged build."""

from __future__ import annotations

import os
import shlex
import sys
from argparse import Namespace

from attributor.cli.build_passes import BuildPasses
from attributor.cli.flags import Parser
from attributor.cli.input import add_call_graph_flag, add_precision_flag
from attributor.cli.invocation import invocation
from attributor.cli.remarks import add_remark_flags
from attributor.cli.streams import UsageError, require_known, write_output
from attributor.driver.launcher import launch
from attributor.driver.pipelines import Choice, Stage
from attributor.errors import AttributorError
from attributor.passes import Pass


def main(words: list[str]) -> int:
    parser = _parser()
    arguments = parser.read(words, stops_at_operand=True)
    if not arguments.command and arguments.report:
        from attributor.driver.build_report import read_entries, summary

        write_output(summary(read_entries(arguments.report)))
        return 0
    if not arguments.command:
        parser.error("name a compiler, as in `attributor cc clang -O2 -c a.c`")
    optimiser = BuildPasses(arguments, _choice(arguments))
    try:
        for path in invocation().files.left_out:
            raise AttributorError(f"the build would lack the passes of {path}")
        return launch(arguments.command, optimiser, whole_program=arguments.whole_program)
    except UsageError:
        raise
    except Exception as error:
        again = shlex.join(optimiser.failed or ["cc", *words])
        error.add_note(f"to repeat this: cd {shlex.quote(os.getcwd())} && {_program()} {again}")
        raise


def _parser() -> Parser:
    description = "Run a command of clang, clang++ or flang with our passes in it."
    parser = Parser("cc", description, runs_passes=True)
    parser.usage = "attributor cc [OPTIONS] COMPILER [ARGUMENTS]"
    parser.flag(
        "p,passes",
        "[STAGE=]A,B",
        f"run these in place of our choice; may be repeated. The stages are {', '.join(Stage)}",
        action="append",
    )
    parser.switch("whole-program", "run the passes at the link, on all objects and archives")
    parser.flag("report", "DIR", "gather remarks, findings and times; with no compiler, show them")
    parser.flag("save-ir", "DIR", "keep each module as our passes get it and as they leave it")
    add_remark_flags(parser)
    add_precision_flag(parser)
    add_call_graph_flag(parser)
    parser.set_defaults(closed_world=False)
    return parser


def _choice(arguments: Namespace) -> Choice:
    everywhere, by_stage = None, {}
    for text in arguments.passes or ():
        name, equals, pipeline = text.partition("=")
        if equals and "<" not in name:
            require_known("stage", name, list(Stage))
            by_stage[Stage(name)] = pipeline
        else:
            everywhere = text
    return Choice(everywhere, by_stage, [each.name for each, _ in invocation().files.offered(Pass)])


def _program() -> str:
    """This installation, whatever is on the PATH of the shell that repeats a command."""
    if os.path.basename(sys.argv[0]) == "attributor":
        return shlex.quote(os.path.abspath(sys.argv[0]))
    return shlex.join([sys.executable, "-m", "attributor"])
