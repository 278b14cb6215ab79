"""`attributor link`: one module with debug info from a whole project."""

from __future__ import annotations

import os
import tempfile
from argparse import Namespace
from contextlib import closing
from fnmatch import fnmatch
from functools import partial

from attributor._output import failing_to
from attributor._workers import Lost, in_workers
from attributor.cli.flags import Parser, cores
from attributor.cli.invocation import invocation
from attributor.cli.streams import UsageError, complain, make_folder, write_output, write_stderr
from attributor.driver.project import Part, compile_part, join, one_program
from attributor.driver.records import read_records
from attributor.driver.sources import DATABASE, Source, read_database
from attributor.errors import AttributorError

_PROGRAM_MAGICS = (b"\x7fELF", b"!<arch>", b"!<thin>")


def main(words: list[str]) -> int:
    arguments = _parser().read(words)
    if arguments.jobs < 1:
        raise UsageError(f"--jobs must be at least 1, but is {arguments.jobs}")
    path = _database_in(arguments.input) if os.path.isdir(arguments.input) else arguments.input
    if os.path.realpath(arguments.o) == os.path.realpath(path):
        raise UsageError(f"the module would overwrite '{path}': name another file")
    sources = _chosen(_sources_in(path), arguments)
    with tempfile.TemporaryDirectory(prefix="attributor-") as scratch:
        parts = _compile(sources, scratch, arguments)
        parts = one_program(parts, _main_among(parts, arguments.main))
        invocation().progress.status = lambda: f"joining {len(parts)} files"
        invocation().progress.keep_drawing()
        write_output(join(parts, scratch, as_text=not arguments.o.endswith(".bc")), arguments.o)
    if arguments.o != "-":
        write_stderr(f"{arguments.o}: {len(parts)} source file{'s' * (len(parts) > 1)}")
    return 0


def _parser() -> Parser:
    parser = Parser("link", "Compile a project into one module with debug info.")
    parser.add_argument(
        "input",
        nargs="?",
        default=".",
        metavar="INPUT",
        help=f"{DATABASE}, its folder, or a program or library built with `attributor cc`",
    )
    parser.flag("o", "FILE", "where to write; bitcode if it ends in .bc", default="-")
    parser.jobs("compile this many files at once; by default one for each core", cores())
    parser.flag("main", "PATTERN", "take this source, and only the others that it needs")
    parser.flag("only", "PATTERN", "take only these sources; may be repeated", action="append")
    parser.flag("exclude", "PATTERN", "leave these sources out; may be repeated", action="append")
    parser.flag("compiler", "CLANG", "use this in place of the database's C and C++ compilers")
    return parser


def _database_in(folder: str) -> str:
    path = os.path.join(folder, DATABASE)
    if not os.path.exists(path):
        raise AttributorError(
            f"{folder}: error: it has no {DATABASE}; CMake writes one if you configure with"
            " -DCMAKE_EXPORT_COMPILE_COMMANDS=ON"
        )
    return path


def _sources_in(path: str) -> list[Source]:
    with failing_to("read", path), open(path, "rb") as stream:
        is_program = stream.read(8).startswith(_PROGRAM_MAGICS)
    if not is_program:
        return read_database(path)
    sources = read_records(path)
    for source in sources:
        if os.path.exists(source.path) and os.path.getmtime(source.path) > os.path.getmtime(path):
            complain("warning", f"{source.path} has changed since {path} was built")
    return sources


def _matches(source: Source, pattern: str) -> bool:
    """Whether it matches a run of whole names in the path of the source or of its object."""
    inner = os.path.normpath(os.path.abspath(pattern) if ".." in pattern else pattern).strip("/")
    paths = (f"/{path}/" for path in (source.path, source.output))
    return any(f"/{inner}/" in path or fnmatch(path, f"*/{inner}/*") for path in paths)


def _chosen(sources: list[Source], arguments: Namespace) -> list[Source]:
    only, excluded = arguments.only or [], arguments.exclude or []
    for pattern in filter(None, [*only, *excluded, arguments.main]):
        if not any(_matches(source, pattern) for source in sources):
            raise UsageError(f"no source or object of the project matches '{pattern}'")
    return [
        source
        for source in sources
        if not only or any(_matches(source, pattern) for pattern in only)
        if not any(_matches(source, pattern) for pattern in excluded)
    ]


def _main_among(parts: list[Part], pattern: str | None) -> Part | None:
    if pattern is None:
        return None
    matching = [part for part in parts if _matches(part.source, pattern)]
    mains = [part for part in matching if "main" in part.defined] or matching
    if len(mains) != 1:
        names = "".join(f"\n    {part.name}" for part in mains)
        raise UsageError(f"--main must name one source, but '{pattern}' names {len(mains)}{names}")
    return mains[0]


def _compile(sources: list[Source], scratch: str, arguments: Namespace) -> list[Part]:
    def attempt(number: int) -> Part | AttributorError | None:
        make_folder(folder := os.path.join(scratch, str(number)))
        try:
            return compile_part(sources[number], folder, arguments.compiler)
        except AttributorError as error:
            return error

    progress, parts = invocation().progress, dict[int, Part | None]()
    progress.status = lambda: f"{len(parts)} of {len(sources)} files compiled"
    jobs = (partial(attempt, number) for number in range(len(sources)))
    with closing(in_workers(jobs, arguments.jobs, progress.draw)) as results:
        for number, result in results:
            if isinstance(result, Lost):
                raise AttributorError(f"{sources[number].path}: error: {result.cause}")
            if isinstance(result, AttributorError):
                result.add_note("--exclude PATTERN leaves a file out")
                raise result
            parts[number] = result
    if found := [part for _, part in sorted(parts.items()) if part]:
        return found
    raise AttributorError("none of the chosen sources is C, C++ or Fortran")
