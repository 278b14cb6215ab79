"""`attributor opt`: a stand-in for LLVM's opt."""

from __future__ import annotations

import re
from argparse import Namespace

from attributor.cli._flags import Parser
from attributor.cli._input import add_input_flags, read_input
from attributor.cli._streams import UsageError, warn_of, write_bytes, write_stderr
from attributor.ir import Module, write_module
from attributor.passes import PipelineError, Report
from attributor.passes._pipeline import parse_pipeline
from attributor.passes._registry import Registry
from attributor.passes._run import run_stages
from attributor.passes._verify import VERIFY

_REMARK_FLAGS = {
    "passed": "pass-remarks",
    "missed": "pass-remarks-missed",
    "analysis": "pass-remarks-analysis",
}


def main(words: list[str]) -> int:
    registry = Registry()
    try:
        arguments = _parser(registry).read(words)
        stages = parse_pipeline(arguments.passes, registry)
    except PipelineError as error:
        raise UsageError(str(error)) from None
    finally:
        warn_of(registry.warnings)
    shown = {kind: _pattern(arguments, flag) for kind, flag in _REMARK_FLAGS.items()}
    saved = _pattern(arguments, "pass-remarks-filter")

    module = read_input(arguments, needs_layout=any(stage.step is not VERIFY for stage in stages))
    report = Report([], [])
    run_stages(module, stages, report, arguments.pass_options, arguments.closed_world)

    warn_of(report.warnings)
    if any(shown.values()):
        _show_remarks(report, shown)
    if arguments.pass_remarks_output:
        _save_remarks(report, saved, arguments.pass_remarks_output)
    if not arguments.disable_output:
        _write(module, arguments)
    return 0


def _parser(registry: Registry) -> Parser:
    parser = Parser("opt", "Run passes on a module. Flags take one dash or two.", registry)
    parser.add_argument(
        "file", nargs="?", default="-", metavar="FILE", help="IR or bitcode; by default stdin"
    )
    parser.flag("p,passes", "A,B", "the passes to run, in order", default="")
    parser.flag("o", "FILE", "where to write; bitcode if it ends in .bc", default="-")
    parser.switch("S", "write text whatever the output's name")
    parser.switch("disable-output", "write no module")
    parser.switch("reprint", "print all from the model instead of keeping unchanged text")
    add_input_flags(parser)
    for kind, flag in _REMARK_FLAGS.items():
        parser.flag(flag, "REGEX", f"show the '{kind}' remarks of the passes that match")
    parser.flag("pass-remarks-output", "FILE", "write remarks as YAML")
    parser.flag("pass-remarks-filter", "REGEX", "write only those of the passes that match")
    return parser


def _pattern(arguments: Namespace, flag: str) -> re.Pattern[str] | None:
    text = getattr(arguments, flag.replace("-", "_"))
    try:
        return re.compile(text) if text else None
    except re.error as error:
        raise UsageError(f"-{flag} takes a regular expression, not '{text}': {error}") from None


def _show_remarks(report: Report, patterns: dict[str, re.Pattern[str] | None]) -> None:
    from attributor.report._remarks import remark_line

    for remark in report.remarks:
        if (pattern := patterns[remark.kind]) and pattern.search(remark.pass_name):
            write_stderr(remark_line(remark))


def _save_remarks(report: Report, pattern: re.Pattern[str] | None, path: str) -> None:
    from attributor.report._remarks import remarks_yaml

    kept = (remark for remark in report.remarks if not pattern or pattern.search(remark.pass_name))
    write_bytes(remarks_yaml(kept).encode(), path)


def _write(module: Module, arguments: Namespace) -> None:
    if arguments.o == "-" or arguments.S:
        write_bytes(module.to_bytes(reprint=arguments.reprint), arguments.o)
    else:
        write_module(module, arguments.o, reprint=arguments.reprint)
