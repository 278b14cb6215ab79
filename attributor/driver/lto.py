"""Our passes in the middle of lld's link-time optimisation.

lld links twice. The first time it resolves the symbols, joins the bitcode that the link needs,
hides what no other object, shared library or `dlsym` can ask for, and stops. The second time it
gets what our passes made of that module, in place of the files that went into it.
"""

from __future__ import annotations

import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from attributor.driver import archives, resolutions
from attributor.driver.processes import Outcome, run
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
    kept: set[str] = set()
    while True:  # what is kept may bring more assembly to life
        outcome = _join(step.adding(*before, *_needing(kept)), joined)
        if outcome.status:
            return outcome
        resolution = resolutions.read_resolution(joined)
        if not resolution.taken or not os.path.exists(joined):
            return None
        text, version = disassemble(Path(joined).read_bytes(), step.output or joined)
        named = _words_in_assembly(text) & resolution.supplied
        if named <= kept:
            break
        kept |= named
    thin = resolutions.thin_modules(joined, version)  # they stay apart, as native objects do
    taken = {name: symbols for name, symbols in resolution.taken.items() if name not in thin}
    module = Path(folder, "joined.ll")
    module.write_bytes(text)
    if excluded := _excluded_symbols(step, taken):
        _hide(excluded, module, version)
    optimise(str(module), version)
    Path(joined).write_bytes(assemble(module.read_bytes(), version, step.output or joined))
    # A member has its constructors run even if the code that needed it is gone by now. So may be
    # a symbol that the version script names.
    step = step.adding(*after, *_needing({*kept, *resolution.extracting}), "--undefined-version")
    return _link_again(step, joined, list(taken), folder)


def _join(step: Step, joined: str) -> Outcome:
    step = step.without(*_SIDE_OUTPUTS).writing(joined)
    step = step.adding("--lto-emit-llvm", *resolutions.flags_for(joined))
    quietly = partial(run, capture=True, stdout=subprocess.DEVNULL)  # the real link prints it all
    outcome = quietly(step.words)
    if outcome.status or not resolutions.has_thin_modules(joined):
        return outcome
    os.unlink(joined)  # lld wrote those over the one that we want
    return quietly(step.adding(f"--thinlto-single-module={joined}").words)


def _words_in_assembly(text: bytes) -> set[str]:
    """Those of the functions' inline assembly, in which lld does not look for symbols."""
    templates = b" ".join(re.findall(rb' asm [a-z ]*"([^"]*)", "', text))
    return set(re.findall(r"[A-Za-z_][\w.]*", re.sub(r"\\..", " ", os.fsdecode(templates))))


def _needing(symbols: set[str]) -> list[str]:
    """Flags that stand for a native object's references. `-u` would also defeat --gc-sections."""
    return [f"--undefined-glob={_glob(name)}" for name in sorted(symbols)]


def _excluded_symbols(step: Step, taken: dict[str, list[str]]) -> set[str]:
    """Those of `--exclude-libs`, which in the second link no longer come from an archive."""
    lists = re.findall(r"\0--?exclude-libs[=\0]([^\0]*)", "\0".join(step.words))
    libraries = {name for each in lists for name in re.split("[,:]", each)}
    return {
        symbol
        for name, symbols in taken.items()
        if (member := resolutions.as_member(name))
        and libraries & {"ALL", os.path.basename(member[0])}
        for symbol in symbols
    }


def _hide(names: set[str], path: Path, version: int) -> None:
    module = read_module(path, llvm_version=version)
    for symbol in module.symbols:
        if symbol.name in names and symbol.linkage not in ("internal", "private", "appending"):
            symbol.visibility = "hidden"
    path.write_bytes(module.to_bytes())


def _link_again(step: Step, joined: str, taken: list[str], folder: str) -> Outcome:
    members: dict[str, set[int]] = defaultdict(set)
    stand_ins: dict[str, str] = {}
    for name in taken:
        if member := resolutions.as_member(name):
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
