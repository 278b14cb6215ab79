"""The flags that say which module a command reads, and for which target."""

from __future__ import annotations

import re
import sys
from argparse import Namespace

from attributor._arguments import CALL_GRAPHS, PRECISIONS
from attributor.cli.flags import Parser
from attributor.cli.invocation import invocation
from attributor.cli.streams import UsageError, complain, warn_of_plugins
from attributor.errors import AttributorError
from attributor.ir import DataLayout, Module, read_module, verify
from attributor.passes import PipelineError
from attributor.passes.pipeline import Stage, parse_pipeline

_CPU, _FEATURES = '"target-cpu"', '"target-features"'
_SYSTEMS = r"linux|windows|darwin|macos|freebsd|netbsd|openbsd|wasi|amdhsa|amdpal|mesa3d|cuda"


def module_parser(command: str, description: str, *, runs_passes: bool = False) -> Parser:
    """The parser of a command that reads one module."""
    parser = Parser(command, description, runs_passes=runs_passes)
    parser.add_argument("file", metavar="FILE", help="IR or bitcode; - for stdin")
    add_input_flags(parser)
    return parser


def add_input_flags(parser: Parser) -> None:
    parser.switch("closed-world", "the module is the whole program: trust every body in it")
    add_precision_flag(parser)
    add_call_graph_flag(parser)
    parser.flag(
        "llvm-version",
        "N",
        "the LLVM that will read the output, 16 to 22; by default the one that wrote the input",
        type=int,
        choices=range(16, 23),
    )
    parser.flag("mtriple", "TRIPLE", "set the target, and its data layout if the module has none")
    parser.flag("mcpu", "CPU", "set the processor of each function that names none")
    parser.flag("mattr", "+A,-B", "add target features to each function", action="append")
    parser.flag("data-layout", "LAYOUT", "set the data layout")
    parser.switch("time-passes", "show the time for reading, for each pass and for writing")
    parser.switch("stats", "show the nodes, runs and time of each attribute")


def add_precision_flag(parser: Parser) -> None:
    summary = "full, or quick: fold no branch, and follow no value through memory"
    parser.flag("precision", "LEVEL", summary, choices=PRECISIONS, default="full")


def add_call_graph_flag(parser: Parser) -> None:
    summary = "what the targets of indirect calls follow from: values, or points-to to see the heap"
    parser.flag("call-graph", "KIND", summary, choices=CALL_GRAPHS, default="values")


def chosen_passes(pipeline: str) -> list[Stage]:
    try:
        return parse_pipeline(pipeline, invocation().registry)
    except PipelineError as error:
        raise UsageError(str(error)) from None
    finally:
        warn_of_plugins()


def read_input(
    path: str, arguments: Namespace, *, needs_layout: bool = True, lazily: bool = False
) -> Module:
    """The module in a file, changed as the target flags say, and verified."""
    layout = parsed_layout(arguments.data_layout)
    module = _read(path, arguments.llvm_version)
    if arguments.mtriple:
        module.triple = _normalized(arguments.mtriple)
    if layout is not None:
        module.data_layout = layout
    elif arguments.mtriple or needs_layout:
        _infer_layout(module)
    features = [name for flag in arguments.mattr or () for name in flag.split(",") if name]
    if arguments.mcpu or features:
        _set_processor(module, arguments.mcpu, features)
    return _verified(module, lazily)


def read_verified(path: str) -> Module:
    """The module in a file, for a command that has no target flags."""
    return _verified(_read(path))


def _read(path: str, llvm_version: int | None = None) -> Module:
    if path == "-" and sys.stdin is None:
        raise AttributorError("<stdin>: error: cannot read: it is closed")
    now = invocation()
    now.subject = "<stdin>" if path == "-" else path
    if path != "-" or not sys.stdin.isatty():  # no progress line while someone types
        now.begin("read")
    return read_module(sys.stdin.buffer if path == "-" else path, llvm_version=llvm_version)


def _verified(module: Module, lazily: bool = False) -> Module:
    invocation().begin("verify")
    verify(module, lazily=lazily)
    return module


def parsed_layout(text: str | None) -> DataLayout | None:
    try:
        return DataLayout(text) if text else None
    except (AttributorError, ValueError) as error:
        raise UsageError(f"-data-layout: {getattr(error, 'cause', error)}") from None


def _normalized(triple: str) -> str:
    """The triple with the vendor second and the system third, where passes look for them."""
    parts = [part or "unknown" for part in triple.split("-")]
    if len(parts) > 1 and re.match(_SYSTEMS, parts[1]):
        parts.insert(1, "unknown")
    return "-".join(parts)


def _infer_layout(module: Module) -> None:
    """Write out the layout that the facts are found with, as opt does."""
    if module.triple and str(module.data_layout):
        module.data_layout = module.data_layout
    elif not module.certain_layout.is_known:
        complain(
            "warning",
            f"the data layout of '{module.triple}' is not known, so nothing that depends on it is "
            "deduced; give it with -data-layout",
        )


def _set_processor(module: Module, cpu: str | None, features: list[str]) -> None:
    signed = [name if name[0] in "+-" else f"+{name}" for name in map(str.lower, features)]
    for function in module.functions:
        attributes = function.attributes
        if cpu and _CPU not in attributes:
            attributes = attributes.with_(_CPU, cpu)
        if signed:
            stated = attributes.get(_FEATURES)
            earlier = [stated] if stated and isinstance(stated, str) else []
            attributes = attributes.with_(_FEATURES, ",".join(earlier + signed))
        function.attributes = attributes
