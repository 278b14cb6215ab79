"""Our passes in the middle of lld's link-time optimisation.

lld links twice. The first time it resolves the symbols, joins the bitcode that the link needs,
hides what no other object, shared library or `dlsym` can ask for, and stops. The second time it
gets what our passes made of that module, in place of the files that went into it.
"""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from attributor.driver import archives
from attributor.driver.processes import Outcome, llvm_tool, output_of, run
from attributor.driver.steps import Step
from attributor.ir import read_module
from attributor.ir.bitcode import assemble, disassemble

# Flags of lld, for a link that must leave work to our passes or that follows them.
ONLY_DEAD_CODE = "--lto-newpm-passes=globaldce"
NO_PASSES = "--lto-newpm-passes=verify"
NO_LDS_LAYOUT = "-plugin-opt=-amdgpu-enable-lower-module-lds=false"

_SIDE_OUTPUTS = ("--?Map ", "-Map ", "--?Map=.*", "-M", "--print-.*", "-t", "--trace", "--verbose")


def link_through(
    step: Step,
    folder: str,
    optimise: Callable[[str, int], None],
    *,
    before: Sequence[str] = (),
    after: Sequence[str] = (),
) -> Outcome | None:
    """Link with lld, calling `optimise(path, llvm_version)` on the joined module's text.

    `before` and `after` are more flags for the two links. Gives None if no input has bitcode.
    """
    joined = os.path.join(folder, "joined.bc")
    first = step.without(*_SIDE_OUTPUTS).writing(joined).adding(*before, "--lto-emit-llvm")
    first = first.adding("--save-temps=resolution", "--save-temps=combinedindex")
    outcome = run(first.words, capture=True)
    index = f"{joined}.index.bc"  # of the ThinLTO modules, if there are any
    if os.path.exists(index) and not outcome.status:  # lld wrote them over the one that we want
        os.unlink(joined)
        outcome = run(first.adding(f"--thinlto-single-module={folder}").words, capture=True)
    if outcome.status:
        return outcome
    taken = _bitcode_inputs(f"{joined}.resolution.txt")
    if not taken or not os.path.exists(joined):
        return None
    text, version = disassemble(Path(joined).read_bytes(), step.output or joined)
    thin = _thin_modules(index, version)
    taken = {name: symbols for name, symbols in taken.items() if name not in thin}
    module = Path(folder, "joined.ll")
    module.write_bytes(text)
    if excluded := _excluded_symbols(step, taken):
        _hide(excluded, module, version)
    optimise(str(module), version)
    Path(joined).write_bytes(assemble(module.read_bytes(), version, step.output or joined))
    return _link_again(step.adding(*after), joined, list(taken), folder)


def _bitcode_inputs(resolution: str) -> dict[str, list[str]]:
    """The files and members that lld took, each with the symbols whose definition it supplies."""
    inputs: dict[str, list[str]] = {}
    if os.path.exists(resolution):
        for line in os.fsdecode(Path(resolution).read_bytes()).splitlines():
            if not line.startswith("-r="):
                name, inputs[line] = line, []
                continue
            symbol, _, flags = line.removeprefix(f"-r={name},").rpartition(",")
            if "p" in flags:  # prevailing
                inputs[name].append(symbol)
    return inputs


def _as_member(name: str) -> tuple[str, int] | None:
    """The archive and the offset in `ARCHIVE(MEMBER at OFFSET)`. Both names may hold brackets."""
    if offset := re.search(r" at (\d+)\)$", name):
        for bracket in re.finditer(r"\(", name):
            if os.path.isfile(archive := name[: bracket.start()]):
                return archive, int(offset[1])
    return None


def _excluded_symbols(step: Step, taken: dict[str, list[str]]) -> set[str]:
    """Those of `--exclude-libs`, which in the second link no longer come from an archive."""
    lists = re.findall(r"\0--?exclude-libs[=\0]([^\0]*)", "\0".join(step.words))
    libraries = {name for each in lists for name in re.split("[,:]", each)}
    return {
        symbol
        for name, symbols in taken.items()
        if (member := _as_member(name)) and libraries & {"ALL", os.path.basename(member[0])}
        for symbol in symbols
    }


def _hide(names: set[str], path: Path, version: int) -> None:
    module = read_module(path, llvm_version=version)
    for symbol in module.symbols:
        if symbol.name in names and symbol.linkage not in ("internal", "private", "appending"):
            symbol.visibility = "hidden"
    path.write_bytes(module.to_bytes())


def _thin_modules(index: str, version: int) -> set[str]:
    """Objects compiled for ThinLTO without the launcher stay apart, as native ones do."""
    if not os.path.exists(index):
        return set()
    text = os.fsencode(output_of([llvm_tool("llvm-dis", version), index, "-o", "-"]))
    paths = re.findall(rb'^\^\d+ = module: \(path: "(.*?)"', text, re.MULTILINE)
    return {
        os.fsdecode(re.sub(rb"\\(\w\w)", lambda code: bytes([int(code[1], 16)]), path))
        for path in paths
    }


def _link_again(step: Step, joined: str, taken: list[str], folder: str) -> Outcome:
    members: dict[str, set[int]] = defaultdict(set)
    stand_ins: dict[str, str] = {}
    for name in taken:
        if member := _as_member(name):
            members[member[0]].add(member[1])
        else:
            stand_ins[name] = os.devnull
    for number, (archive, offsets) in enumerate(members.items()):
        stand_ins[archive] = os.path.join(folder, f"{number}.a")
        archives.copy_without(archive, offsets, stand_ins[archive])
    # In a script, where the offloading wrapper does not find the device code a second time.
    script = input_script(joined, os.path.join(folder, "joined.ld"))
    # First, or a library might supply a symbol that the module defines.
    at = 3 if step.value("-flavor") else 1
    step = Step((*step.words[:at], script, *step.words[at:]))
    step = step.adding(*(f"--remap-inputs={_glob(old)}={new}" for old, new in stand_ins.items()))
    outcome = run(step.words, capture=True)
    if not outcome.status:
        correct_dependencies(step, list(stand_ins), os.path.dirname(folder))
    return outcome


def input_script(word: str, path: str) -> str:
    """Write a linker script that stands for a file or for `-lNAME`, and give its path."""
    named = word if word.startswith("-l") else f'"{os.path.abspath(word)}"'
    Path(path).write_bytes(os.fsencode(f"INPUT({named})\n"))
    return path


def _glob(path: str) -> str:
    """A pattern for just this path. It cannot hold an equals sign."""
    return re.sub(r"[][*?{}\\]", r"\\\g<0>", path).replace("=", "?")


def correct_dependencies(step: Step, replaced: list[str], scratch: str) -> None:
    """A build system must watch the real inputs, and not our temporary files."""
    joined_form = [word.partition("=")[2] for word in step.matching("--?dependency-file=.*")]
    path = step.value("--dependency-file") or next(iter(joined_form), None)
    if path is None or not os.path.isfile(path):
        return
    rule = os.fsdecode(Path(path).read_bytes()).partition("\n\n")[0]
    target, *inputs = (line.strip() for line in rule.split(" \\\n"))
    ours = (_for_make(os.path.normpath(scratch)), os.devnull)
    inputs = [each for each in inputs if not each.startswith(ours)] + list(map(_for_make, replaced))
    text = " \\\n ".join([target, *inputs]) + "\n" + "".join(f"\n{each}:\n" for each in inputs)
    Path(path).write_bytes(os.fsencode(text))


def _for_make(path: str) -> str:
    return re.sub(r"[ #]", r"\\\g<0>", path).replace("$", "$$")
