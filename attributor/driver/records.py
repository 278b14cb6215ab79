"""How each object of a program was compiled, kept in a section that the linker concatenates."""

from __future__ import annotations

import json
import os
import re
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable

from attributor.driver.processes import llvm_tool, output_of
from attributor.driver.sources import Source, is_llvm_compiler
from attributor.driver.steps import Step
from attributor.errors import AttributorError

# With this prefix `strip` removes it, as it does the other paths in a program.
_SECTION = ".debug_attributor"
_FLANG_SECTION = ".GCC.command.line"
_MARK = "attributor:"
_FREE_NUMBER = 2_000_000_000  # of a metadata node
_FORMAT_VERSION = 1
_DECOMPRESSES_SINCE = 18


def add_to_module(path: str, step: Step) -> None:
    """Add the record of a front end's step to the IR in a file.

    A build that maps its paths wants none of them in its output, and so gets no record.
    """
    if not step.is_elf or step.has("-fdebug-prefix-map=.*") or step.input == "-":
        return
    # Temporary names are left out, so that two builds give the same bytes.
    step = step.without("-o ", "-fcuda-include-gpubinary ")
    record = {"format_version": _FORMAT_VERSION, "directory": os.getcwd(), "words": step.words}
    # Base 64 needs no escapes, in IR or in assembly.
    text = _MARK + b64encode(zlib.compress(json.dumps(record).encode())).decode()
    if step.is_flang:  # which has no assembler
        node = f"!{_FREE_NUMBER}"
        _append(path, [f"!llvm.commandline = !{{{node}}}", f'{node} = !{{!"{text}"}}'])
    else:
        add_assembly(path, [f".pushsection {_SECTION}", f'.asciz "{text}"', ".popsection"])


def add_assembly(path: str, lines: Iterable[str]) -> None:
    """Add lines of assembly to the IR in a file."""
    escaped = (line.replace('"', r"\22") for line in lines)
    _append(path, (f'module asm "{line}"' for line in escaped))


def _append(path: str, lines: Iterable[str]) -> None:
    with open(path, "a", encoding="ascii") as module:
        print("", *lines, sep="\n", file=module)


def read_records(program: str) -> list[Source]:
    """The sources of a program, a library or an object, each once."""
    tool = llvm_tool("llvm-readelf", _DECOMPRESSES_SINCE)
    sections = [f"--string-dump={name}" for name in (_SECTION, _FLANG_SECTION)]
    dump = output_of([tool, "--decompress", *sections, os.path.abspath(program)], check=False)
    found = dict.fromkeys(re.findall(rf"\] {_MARK}(\S+)", dump))
    if not found:
        raise AttributorError(
            f"{program}: error: it does not say how it was compiled; build it with `attributor cc`,"
            " without stripping it or mapping its paths, or give compile_commands.json"
        )
    return [_source(text, program) for text in found]


def _source(text: str, program: str) -> Source:
    try:
        record = json.loads(zlib.decompress(b64decode(text)))
        if record["format_version"] == _FORMAT_VERSION:
            step = Step(tuple(record["words"]))
            if step.is_front_end and is_llvm_compiler(step.words[0]):
                return Source(record["directory"], step.input, "", step)
    except (ValueError, KeyError, TypeError, zlib.error):
        pass
    raise AttributorError(
        f"{program}: error: its record of a compilation is damaged, or is not of format"
        f" {_FORMAT_VERSION}; build it again"
    )
