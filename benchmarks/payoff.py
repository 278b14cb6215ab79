"""Print the executed instructions and the code size of real programs, without and with our pass.

It needs clang-22, lld-22 and valgrind. The exit status is 1 if a program prints something else
with the pass, or executes over 0.5% more instructions.
"""

import argparse
import json
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

RECIPES = Path(__file__).with_name("programs")
# Each with its arguments. The compressors get less data than elsewhere, since valgrind is slow.
PROGRAMS = {"lz4": ["400000"], "lua": [], "json": [], "zstd": ["200000"], "sqlite": []}
LAUNCHER = (sys.executable, "-m", "attributor", "cc")
TOLERANCE = 1.005


class Build(NamedTuple):
    """The compiler's flags, and those of the launcher in the build that has our pass."""

    flags: tuple[str, ...]
    launcher_flags: tuple[str, ...]


BUILDS = {
    "file": Build(("-O2",), ()),
    "lto": Build(("-O2", "-flto"), ("--whole-program",)),
}


class Figures(NamedTuple):
    executed: int
    code_bytes: int
    printed: bytes


def output_of(*command: object, folder: Path | None = None, given: bytes = b"") -> bytes:
    words = list(map(str, command))
    try:
        done = subprocess.run(words, input=given, capture_output=True, cwd=folder)
    except FileNotFoundError:
        sys.exit(f"error: {words[0]} is not installed")
    if done.returncode:
        sys.exit(f"error: `{' '.join(words)}` failed:\n{done.stderr.decode(errors='replace')}")
    return done.stdout


def compile_program(folder: Path, launcher: tuple[str, ...], build: Build, program: Path) -> None:
    arguments = (folder / "arguments").read_text(encoding="utf-8").splitlines()
    compiler = "clang++-22" if arguments[-1].endswith(".cpp") else "clang-22"
    flags = (*build.flags, "-fuse-ld=lld", *arguments, "-lm")
    output_of(*launcher, compiler, *flags, "-o", program, folder=folder)


def measure(program: Path) -> Figures:
    """The counts stay beside the program, for `cg_annotate` and `cg_diff`."""
    input_file = RECIPES / program.parent.name / "input"
    given = input_file.read_bytes() if input_file.exists() else b""
    counts = program.with_suffix(".counts")
    counter = ("valgrind", "--tool=cachegrind", "--cache-sim=no", f"--cachegrind-out-file={counts}")
    printed = output_of(*counter, program, *PROGRAMS[program.parent.name], given=given)
    (executed,) = re.findall(rb"(?m)^summary: (\d+)", counts.read_bytes())
    table = output_of("llvm-readobj-22", "--sections", "--elf-output-style=JSON", program)
    sections = [each["Section"] for each in json.loads(table)[0]["Sections"]]
    size = sum(each["Size"] for each in sections if each["Name"]["Name"].startswith(".text"))
    return Figures(int(executed), size, printed)


def compare(folder: Path, name: str, launcher_flags: list[str]) -> tuple[Figures, Figures]:
    """The figures of a build without our pass, and with it."""
    build = BUILDS[name]
    # Names of one length, since a program may copy its own.
    plain, ours = folder / f"{name}-llvm", folder / f"{name}-ours"
    compile_program(folder, (), build, plain)
    compile_program(folder, (*LAUNCHER, *build.launcher_flags, *launcher_flags), build, ours)
    return measure(plain), measure(ours)


def change(before: int, after: int) -> str:
    return f"{after / before - 1:+.2%}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", action="append", choices=PROGRAMS, help="default: all")
    parser.add_argument("--build", action="append", choices=BUILDS, help="default: all")
    parser.add_argument(
        "--programs", type=Path, default="build/programs", help="where to download and build them"
    )
    parser.add_argument("flags", nargs="*", help="after `--`, more flags for `attributor cc`")
    options = parser.parse_args()
    print("| Program | Flags | Executed, millions | With our pass | Code, kB | With our pass |")
    print("|---|---|--:|--:|--:|--:|")
    is_met = True
    for program in options.program or PROGRAMS:
        folder = options.programs.resolve() / program
        if not (folder / "arguments").exists():
            output_of("env", "SOURCES_ONLY=1", RECIPES / "build", folder.parent, RECIPES / program)
        for name in options.build or BUILDS:
            plain, ours = compare(folder, name, options.flags)
            if ours.printed != plain.printed:
                sys.exit(f"error: {folder / name}-ours prints something else than {name}-llvm")
            is_met &= ours.executed <= TOLERANCE * plain.executed
            print(
                f"| {program} | `{' '.join(BUILDS[name].flags)}`"
                f" | {plain.executed / 1e6:,.0f} | {change(plain.executed, ours.executed)}"
                f" | {plain.code_bytes / 1e3:,.0f} | {change(plain.code_bytes, ours.code_bytes)} |",
                flush=True,
            )
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
