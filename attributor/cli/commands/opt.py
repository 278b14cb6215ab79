"""`attributor opt`: a stand-in for LLVM's opt."""

from __future__ import annotations

from argparse import Namespace

from attributor.cli.flags import Parser, cores
from attributor.cli.input import add_input_flags, chosen_passes, parsed_layout, read_input
from attributor.cli.invocation import invocation
from attributor.cli.outputs import Job, Product, plan_jobs, save
from attributor.cli.remarks import REMARK_FLAGS, ShownRemarks, add_remark_flags, pattern_of
from attributor.cli.streams import UsageError, warn_of
from attributor.ir import Module
from attributor.ir.bitcode import assemble
from attributor.passes import Report
from attributor.passes.verify import VERIFY

_REMARKS_VERSION = 1


def main(words: list[str]) -> int:
    arguments = _parser().read(words)
    optimiser = _Optimiser(arguments)
    if arguments.jobs is not None and arguments.jobs < 1:
        raise UsageError(f"--jobs must be at least 1, but is {arguments.jobs}")
    output = None if arguments.disable_output else arguments.o
    jobs = plan_jobs(arguments.files or ["-"], output, arguments.pass_remarks_output)
    if len(jobs) == 1:
        save(optimiser.make(jobs[0]))
        return 0
    from attributor.cli.batch import run_batch

    return run_batch(optimiser.make, jobs, arguments.jobs or cores())


def _parser() -> Parser:
    description = "Run passes on modules. Flags take one dash or two."
    parser = Parser("opt", description, runs_passes=True)
    parser.add_argument("files", nargs="*", metavar="FILE", help="IR or bitcode; by default stdin")
    parser.flag("p,passes", "A,B", "the passes to run, in order", default="")
    parser.flag(
        "o",
        "FILE",
        "where to write; bitcode if it ends in .bc. May be a folder, or a pattern with the"
        " input's {dir}, {name} and {stem}",
        default="-",
    )
    parser.jobs("work on this many files at once; by default one for each core")
    parser.switch("S", "write text whatever the output's name")
    parser.switch("disable-output", "write no module")
    parser.switch("reprint", "print all from the model instead of keeping unchanged text")
    add_input_flags(parser)
    add_remark_flags(parser)
    parser.flag("pass-remarks-output", "FILE", "write remarks as YAML; may be a pattern")
    parser.flag("pass-remarks-filter", "REGEX", "write only those of the passes that match")
    return parser


class _Optimiser:
    """The work for one file. A fault in the flags shows as it is set up, before any is read."""

    def __init__(self, arguments: Namespace) -> None:
        self._arguments = arguments
        self._stages = chosen_passes(arguments.passes)
        self._shown = ShownRemarks(arguments)
        self._saved = pattern_of(arguments, "pass-remarks-filter")
        parsed_layout(arguments.data_layout)

    def make(self, job: Job) -> list[Product]:
        arguments, now = self._arguments, invocation()
        needs_layout = any(stage.step is not VERIFY for stage in self._stages)
        module = read_input(job.input, arguments, needs_layout=needs_layout)
        wanted = REMARK_FLAGS if job.remarks else self._shown.kinds
        report = now.run_passes(module, self._stages, arguments, wanted)
        now.begin("write")
        warn_of(report.warnings)
        self._shown.show(report.remarks, f"{job.input}: " if len(arguments.files) > 1 else "")
        products = [(job.remarks, self._yaml(report))] if job.remarks else []
        if job.module:
            products.append((job.module, self._encoded(module, job.module.path)))
        return products

    def _yaml(self, report: Report) -> bytes:
        from attributor.report.remarks import remarks_yaml

        pattern = self._saved
        kept = (each for each in report.remarks if not pattern or pattern.search(each.pass_name))
        text = remarks_yaml(kept)
        # A comment, and last: LLVM's reader refuses unknown keys, and tells YAML by its first line.
        return (text and f"{text}# attributor format_version: {_REMARKS_VERSION}\n").encode()

    def _encoded(self, module: Module, path: str) -> bytes:
        text = module.to_bytes(reprint=self._arguments.reprint)
        is_bitcode = path.endswith(".bc") and not self._arguments.S
        return assemble(text, module.dialect.version, path) if is_bitcode else text
