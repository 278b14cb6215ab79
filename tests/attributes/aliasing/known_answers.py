"""The programs in `programs/`, and what `may_alias` says of the pairs that they mark.

A file holds many programs. Each starts at a line `//// name`, and all share what comes before the
first. Run this module to print how many pairs are told apart in each setting, and with `-v` which
are not.
"""

import re
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

from attributor import ir, parse_module, run_passes, solve
from attributor.attributes import CallModel, may_alias

FOLDER = Path(__file__).parent / "programs"
LEVELS = {"O0": ["-O0"], "O2": ["-O2", "-Xclang", "-disable-llvm-passes"]}
TOOLS = ("clang-22", "clang++-22")
_SIGNATURE = "void @pair(ptr, ptr, i64, i64, i32, i32)"


class Setting(NamedTuple):
    """Whether the module is the whole program, and what it knows of the marking function."""

    world: str
    marker: str

    def __str__(self):
        return f"{self.world}-{self.marker}"


SETTINGS = [
    Setting(world, marker)
    for world in ("closed", "open")
    for marker in ("defined", "modelled", "declared")
]


class Pair(NamedTuple):
    place: str
    aliases: bool
    answer: bool


def write_programs(folder):
    """Give each program a file in which its lines keep their numbers, and return those."""
    paths = []
    for topic in sorted(FOLDER.glob("*.c*")):
        shared, *programs = re.split(r"(?m)^(?=//// )", topic.read_text())
        line = shared.count("\n") + 1
        for text in programs:
            paths.append(folder / f"{topic.stem}.{text.split()[1]}{topic.suffix}")
            paths[-1].write_text(f'#include "{FOLDER}/pairs.h"\n{shared}#line {line}\n{text}')
            line += text.count("\n")
    return paths


def compile_all(paths, level):
    """The IR of each program."""
    folder = paths[0].parent
    subprocess.run(
        [TOOLS[0], "-w", "-S", "-emit-llvm", *LEVELS[level], *paths], cwd=folder, check=True
    )
    return {path.stem: path.with_suffix(".ll").read_text() for path in paths}


def marks_in(module):
    return ir.direct_calls(module.function("pair").uses)


def answers(name, text, setting, **options):
    if setting.marker == "defined":
        text = re.sub(r"(?m)^declare .*@pair\(.*", f"define {_SIGNATURE} {{\n  ret void\n}}", text)
    elif setting.marker == "modelled":
        options["call_models"] = [CallModel(f"{_SIGNATURE} memory(none)", flows=[])]
    module = parse_module(text)
    if setting.world == "closed":
        run_passes(module, "internalize")
    solution = solve(module, [], closed_world=setting.world == "closed", explain=False, **options)
    found = []
    for mark in marks_in(module):
        a, b, *numbers = mark.arguments
        size_a, size_b, aliases, line = (each.value for each in numbers)
        question = partial(may_alias, a=a, b=b, size_a=size_a or None, size_b=size_b or None)
        found.append(Pair(f"{name}:{line}", bool(aliases), solution.ask(question)))
    if options.get("verify"):
        solution.verify()
    return found


def all_answers(modules, setting, **options):
    return [p for name, text in modules.items() for p in answers(name, text, setting, **options)]


def denied(pairs):
    return [each.place for each in pairs if each.aliases and not each.answer]


def missed(pairs):
    return [each.place for each in pairs if each.answer and not each.aliases]


def never_aliasing(pairs):
    return sum(not each.aliases for each in pairs)


def main():
    with tempfile.TemporaryDirectory() as folder:
        paths = write_programs(Path(folder))
        print(len(paths), "programs")
        for level in LEVELS:
            modules = compile_all(paths, level)
            for setting in SETTINGS:
                pairs = all_answers(modules, setting)
                total = never_aliasing(pairs)
                apart = total - len(missed(pairs))
                print(
                    f"-{level} {setting}: {apart} of {total} told apart ({apart / total:.0%}),"
                    f" {len(denied(pairs))} of {len(pairs) - total} true aliases denied",
                    *denied(pairs),
                )
                if "-v" in sys.argv:
                    print("   ", *missed(pairs))


if __name__ == "__main__":
    main()
