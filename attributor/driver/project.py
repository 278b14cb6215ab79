"""One module with debug info from the sources of a project."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from attributor.driver import front_end
from attributor.driver.processes import llvm_tool, output_of, run
from attributor.driver.sources import Source
from attributor.driver.steps import Step
from attributor.errors import AttributorError

_NAMED = 3  # sources in a message
# The flags that instrument the code, hide its paths, load code or write the build's own files.
_UNWANTED = (
    *("-O.*", "-f(no-)?sanitize.*", "-fprofile-.*", "-fcoverage-mapping", "-coverage-.*"),
    *("-finstrument-function.*", "-fdebug-prefix-map=.*", "-debug-info-kind=.*"),
    *("-load ", "-plugin ", "-add-plugin ", "-fpass-plugin=.*", "-discard-value-names"),
    *("-dependency-file ", "-split-dwarf-output ", "-split-dwarf-file ", "-opt-record-file "),
    *("-fmodule-output=.*", "-fcuda-include-gpubinary ", "-fcolor-diagnostics"),
)


class Part(NamedTuple):
    """A source as bitcode, with the symbols by which it joins others."""

    source: Source
    path: str
    llvm_version: int
    defined: frozenset[str]
    weak: frozenset[str]  # defined too, but other sources may define them as well
    needed: frozenset[str]

    @property
    def name(self) -> str:
        return self.source.path + (f" (for {self.source.output})" if self.source.output else "")


def compile_part(source: Source, folder: str, compiler: str | None) -> Part | None:
    """Compile it unoptimised and with debug info, into an empty folder. None if it has no IR."""
    step = source.front_end(folder, compiler)
    if step is None:
        return None
    path = os.path.join(folder, "part.bc")
    outcome = run(_for_analysis(step, source, path).words, capture=True, cwd=source.directory)
    if outcome.status:
        raise AttributorError(f"{source.path}: error: it does not compile:\n{outcome.text}")
    kinds: dict[str, set[str]] = defaultdict(set)
    listed = output_of([llvm_tool("llvm-nm", step.llvm_version), "--extern-only", path])
    for kind, name in re.findall(r"(?m)^[ -]* (\w) (.*)", listed):
        kinds["needed" if kind in "Uwv" else "weak" if kind in "WVC" else "defined"].add(name)
    symbols = (frozenset(kinds[kind]) for kind in ("defined", "weak", "needed"))
    return Part(source, path, step.llvm_version, *symbols)


def _for_analysis(step: Step, source: Source, path: str) -> Step:
    step = front_end.without_logs(step.without(*_UNWANTED)).adding("-debug-info-kind=standalone")
    if not step.is_flang:
        step = step.adding("-w", "-disable-O0-optnone", "-dwarf-version=5")
    # A precompiled header may not be built yet, and would be refused for its other flags.
    if compiled := step.value("-include-pch"):
        step, header = step.without("-include-pch "), os.path.splitext(compiled)[0]
        if header not in step.words and os.path.exists(os.path.join(source.directory, header)):
            step = Step((*step.words[:2], "-include", header, *step.words[2:]))
    return front_end.to_ir(step, path, "-emit-llvm-bc")


def one_program(parts: Sequence[Part], main: Part | None = None) -> list[Part]:
    """The parts to join: all, or `main` and those that it needs, as a linker searches a library.

    A file that is compiled twice, as for a static and a shared library, counts once.
    """
    chosen: list[Part] = []
    owners: dict[str, list[Part]] = defaultdict(list)
    for part in _needed_by(main, parts) if main else parts:
        rivals = (rival for name in part.defined for rival in owners[name])
        twins = (each for each in chosen if not part.defined and not each.defined)
        if all(each.source.path != part.source.path for each in (*rivals, *twins)):
            chosen.append(part)
            for name in part.defined:
                owners[name].append(part)
    clashes = {name: found for name, found in owners.items() if len(found) > 1}
    if clashes:
        raise _clash(clashes)
    return chosen


def _needed_by(main: Part, parts: Sequence[Part]) -> list[Part]:
    """Of those that define a symbol, the ones whose objects lie nearest to main's are taken."""

    def nearness(part: Part) -> int:
        sources = (part.source, main.source)
        paths = [os.path.join(each.directory, each.output or each.file) for each in sources]
        return len(os.path.commonpath(paths))

    defining: dict[str, list[Part]] = defaultdict(list)
    weakly_defining: dict[str, Part] = {}
    for part in (each for each in parts if "main" not in each.defined):
        weakly_defining |= dict.fromkeys(part.weak, part)
        for name in part.defined:
            defining[name].append(part)
    chosen, supplied = [main], set(main.defined | main.weak)
    for part in chosen:
        for name in (each for each in sorted(part.needed) if each not in supplied):
            nearest = max(map(nearness, defining[name]), default=0)
            suppliers = [each for each in defining[name] if nearness(each) == nearest]
            if not suppliers and name in weakly_defining:
                suppliers = [weakly_defining[name]]
            chosen += suppliers
            supplied.update(*(each.defined | each.weak for each in suppliers))
    return chosen


def _clash(clashes: dict[str, list[Part]]) -> AttributorError:
    symbol = "main" if "main" in clashes else min(clashes)
    lines = [f"these sources are of more than one program, since each defines '{symbol}':"]
    lines += [f"    {part.name}" for part in clashes[symbol]]
    error = AttributorError("\n".join(lines))
    if others := sorted(set(clashes) - {symbol}):
        more = f" and {len(others) - _NAMED} more" if len(others) > _NAMED else ""
        error.add_note(f"also defined more than once: {', '.join(others[:_NAMED])}{more}")
    error.add_note("choose a program with --main FILE, or leave files out with --exclude PATTERN")
    return error


def join(parts: Sequence[Part], folder: str, *, as_text: bool) -> bytes:
    path = os.path.join(folder, "project")
    tool = llvm_tool("llvm-link", max(part.llvm_version for part in parts))
    names = [os.path.relpath(part.path, folder) for part in parts]
    outcome = run([tool, *["-S"] * as_text, *names, "-o", path], capture=True, cwd=folder)
    if outcome.status:
        said = outcome.text
        for name, part in zip(names, parts, strict=True):
            said = said.replace(f"'{name}'", f"'{part.source.path}'")
        raise AttributorError(f"the sources cannot be joined:\n{said}")
    return Path(path).read_bytes()
