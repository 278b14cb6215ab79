"""What lld tells of the inputs that a link took."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import NamedTuple

from attributor.driver.processes import llvm_tool, output_of


class Resolution(NamedTuple):
    """The bitcode of a link."""

    taken: dict[str, list[str]]  # each file and member in order, with the symbols that it supplies
    extracting: list[str]  # the symbols for which it had native members taken from archives

    @property
    def supplied(self) -> set[str]:
        return {symbol for symbols in self.taken.values() for symbol in symbols}


def flags_for(output: str) -> list[str]:
    """Those that make a link to this output leave the files which are read here."""
    temporaries = ["--save-temps=resolution", "--save-temps=combinedindex"]
    return [*temporaries, f"--why-extract={output}.extracted.txt", "--no-demangle"]


def read_resolution(output: str) -> Resolution:
    taken: dict[str, list[str]] = {}
    named, supplied = set(), set()
    for line in _lines(f"{output}.resolution.txt"):
        if not line.startswith("-r="):
            name, taken[line] = line, []
            continue
        symbol, _, flags = line.removeprefix(f"-r={name},").rpartition(",")
        named.add(symbol)
        if "p" in flags:  # prevailing
            taken[name].append(symbol)
            supplied.add(symbol)
    reasons = {line.rpartition("\t")[2] for line in _lines(f"{output}.extracted.txt")[1:]}
    return Resolution(taken, sorted(reasons & named - supplied))


def _lines(path: str) -> list[str]:
    return os.fsdecode(Path(path).read_bytes()).splitlines() if os.path.exists(path) else []


def has_thin_modules(output: str) -> bool:
    return os.path.exists(f"{output}.index.bc")


def thin_modules(output: str, version: int) -> set[str]:
    """The inputs that were compiled for ThinLTO."""
    if not has_thin_modules(output):
        return set()
    index = output_of([llvm_tool("llvm-dis", version), f"{output}.index.bc", "-o", "-"])
    paths = re.findall(rb'^\^\d+ = module: \(path: "(.*?)"', os.fsencode(index), re.MULTILINE)
    return {
        os.fsdecode(re.sub(rb"\\(\w\w)", lambda code: bytes([int(code[1], 16)]), path))
        for path in paths
    }


def as_member(name: str) -> tuple[str, int] | None:
    """The archive and the offset in `ARCHIVE(MEMBER at OFFSET)`. Both names may hold brackets."""
    if offset := re.search(r" at (\d+)\)$", name):
        for bracket in re.finditer(r"\(", name):
            if os.path.isfile(archive := name[: bracket.start()]):
                return archive, int(offset[1])
    return None
