"""`attributor find`: run the checkers, and print their findings."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator, Sequence
from typing import Any

from attributor.attributes import solve
from attributor.checkers import BUILT_IN
from attributor.checkers.linkage import trust_inline_definitions
from attributor.cli.flags import Parser
from attributor.cli.input import module_parser, read_input
from attributor.cli.invocation import invocation
from attributor.cli.outputs import refuse_to_overwrite
from attributor.cli.streams import (
    require_known,
    warn_of,
    warn_of_plugins,
    write_output,
    write_stderr,
)
from attributor.cli.whole_program import add_whole_program_flag, apply_whole_program_flag
from attributor.dataflow import Checker, Finding, collect_findings
from attributor.engine import Solution
from attributor.ir import Module
from attributor.report import format_findings, format_sarif

FOUND = 3
"""The exit status if there is a finding. Those below it are for errors."""
_DEFAULTS = {"precision": "quick", "call_graph": "points-to"}
_NAMED = 3  # functions in a warning


def main(words: list[str]) -> int:
    arguments = _parser().read(words)
    if arguments.sarif is not None:
        refuse_to_overwrite(arguments.file, arguments.sarif, "the SARIF")
    checkers = chosen_checkers()
    rules = _chosen_rules(checkers, arguments.rule)
    solution = _solution(arguments)
    needed = [each for each in checkers if not rules.keys().isdisjoint(each.rules)]
    findings = [each for each in collect_findings(solution, needed) if each.rule in rules]
    module = solution.program.module
    warnings = list(_gaps(solution, needed))
    if arguments.sarif is not None:
        write_output(format_sarif(module, findings, rules, warnings).encode(), arguments.sarif)
    if arguments.sarif != "-":
        write_output(format_findings(module, findings))
    warn_of(warnings)
    if findings:
        write_stderr(f"{len(findings)} finding{'s' * (len(findings) > 1)}")
    return FOUND if findings else 0


def _gaps(solution: Solution, checkers: Sequence[Checker]) -> Iterator[str]:
    """Why a bug may have been missed."""
    if names := sorted({f.reference for each in checkers for f in each.cut_short(solution)}):
        more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
        listed = ", ".join(names[:_NAMED]) + more
        yield f"a limit on facts or contexts was reached in {listed}, so a bug may be missed"


def _parser() -> Parser:
    parser = module_parser("find", "Report bugs, each with the path from its cause to its effect.")
    parser.set_defaults(**_DEFAULTS)
    add_whole_program_flag(parser)
    parser.flag("r,rule", "A,B", "only these rules; may be repeated", action="append")
    parser.flag("sarif", "FILE", "write SARIF 2.1.0 too; with - write only that, to stdout")
    return parser


def _solution(arguments: Namespace) -> Solution:
    module = read_input(arguments.file, arguments, lazily=True)
    apply_whole_program_flag(module, arguments)
    invocation().begin("solve and report")
    return _solved(module, **invocation().settings(arguments))


def every_finding(module: Module) -> Sequence[Finding]:
    """What the command finds with no flags. The module is changed."""
    return collect_findings(_solved(module, **_DEFAULTS), chosen_checkers())


def _solved(module: Module, **settings: Any) -> Solution:
    trust_inline_definitions(module)
    return solve(module, (), explain=False, **settings)


def chosen_checkers() -> list[Checker]:
    """A loaded checker takes the place of a built-in one of its name."""
    warn_of_plugins()
    loaded = [each for each, _ in invocation().files.offered(Checker)]
    return list({each.name: each for each in (*BUILT_IN, *loaded)}.values())


def _chosen_rules(checkers: Sequence[Checker], lists: list[str] | None) -> dict[str, str]:
    known = {rule: text for each in checkers for rule, text in each.rules.items()}
    names = [name for text in lists or () for name in text.split(",")]
    for name in names:
        require_known("rule", name, known)
    return {rule: text for rule, text in known.items() if rule in names or not names}
