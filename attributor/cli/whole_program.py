"""`--whole-program`: what to tell an analysis about a linked program, in one flag."""

from __future__ import annotations

from argparse import Namespace

from attributor.cli.flags import Parser
from attributor.cli.input import chosen_passes
from attributor.cli.invocation import invocation
from attributor.cli.streams import UsageError
from attributor.ir import Function, Module


def add_whole_program_flag(parser: Parser) -> None:
    parser.switch("whole-program", "internalize all but main, and imply --closed-world")


def has_main(module: Module) -> bool:
    main = module.symbol("main")
    return isinstance(main, Function) and not main.is_declaration


def apply_whole_program_flag(module: Module, arguments: Namespace) -> None:
    if not getattr(arguments, "whole_program", False):
        return
    if not has_main(module):
        raise UsageError(
            f"--whole-program needs a main, and {module.name} defines none; name a library's entry"
            " points with `attributor opt -passes=internalize -internalize-public-api-list=A,B`"
        )
    arguments.closed_world = True
    arguments.pass_options = {"internalize-public-api-list": ["main"]}
    invocation().run_passes(module, chosen_passes("internalize"), arguments)
