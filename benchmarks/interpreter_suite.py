"""Measure how many of GCC's execution tests end in the interpreter as they do natively.

    python benchmarks/interpreter_suite.py TESTS CACHE [--every N] [--only NAME ...]
        [--max-steps N] [--check]

TESTS is `gcc/testsuite/gcc.c-torture/execute` in GCC's sources (Debian's `gcc-12-source`). A
program counts if clang builds it at -O2 and it exits with 0. CACHE keeps each module, from before
LLVM's passes, as NAME.ll, and what a program that counts prints as NAME.expected. With --check,
the facts of each program are held against its run, as `attributor check --on` does: once with the
default settings, and once in a closed world with the points-to call graph.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from attributor import ir
from attributor.errors import AttributorError
from attributor.interpreter import run_program
from attributor.testing import CheckFailed, check_program

OLD_C = ["implicit-function-declaration", "implicit-int", "int-conversion"]
EMIT = [
    *["clang-22", "-std=gnu17", "-O2", "-w", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm"],
    *(f"-Wno-error={name}" for name in [*OLD_C, "incompatible-pointer-types"]),
]


def prepare(source: Path, module: Path) -> bytes | None:
    """Write the module, and give what the native build prints; None if it does not count."""
    expected, refused = module.with_suffix(".expected"), module.with_suffix(".refused")
    if not expected.exists() and not refused.exists():
        with tempfile.TemporaryDirectory() as work:

            def output_of(*command: str | Path) -> bytes:
                return subprocess.check_output(
                    command, cwd=work, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, timeout=30
                )

            try:
                output_of(*EMIT, source, "-o", module)
                output_of("clang++-22", "-O2", "-w", module, "-o", "program")
                expected.write_bytes(output_of("./program"))
            except subprocess.SubprocessError:
                refused.touch()
    return expected.read_bytes() if expected.exists() else None


def judge(module: Path, expected: bytes, max_steps: int) -> tuple[str, str]:
    """The kind of the interpreter's result, and the details."""
    try:
        run = run_program(ir.read_module(module), max_steps=max_steps)
    except AttributorError as error:
        return "unsupported", str(error).partition("\n")[0]
    if run.outcome != "exited":
        return run.outcome, str(run)
    if (run.value, run.stdout) == (0, expected):
        return "agree", ""
    if run.choices:  # it prints an address, say, or tests __builtin_constant_p
        return "depend on a choice", str(run.choices[0])
    return "differ", str(run)


def check(module: Path, max_steps: int) -> tuple[str, str]:
    """Whether the run refutes a fact, and the details."""
    program = ir.read_module(module)
    try:
        check_program(program, max_steps=max_steps)
        check_program(program, closed_world=True, call_graph="points-to", max_steps=max_steps)
    except CheckFailed as failed:
        return "differ", str(failed)
    except AttributorError as error:
        return "inconclusive", str(error).partition("\n")[0]
    return "agree", ""


def main() -> int:
    parser = argparse.ArgumentParser(description="Run GCC's execution tests in the interpreter.")
    parser.add_argument("tests", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--only", nargs="+", metavar="NAME", help="without the .c")
    parser.add_argument("--max-steps", type=int, default=20_000_000)
    parser.add_argument("--check", action="store_true", help="hold the facts against each run")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    verdicts = Counter[str]()
    for source in sorted(options.tests.resolve().glob("*.c"))[:: options.every]:
        if options.only and source.stem not in options.only:
            continue
        module = options.cache.resolve() / f"{source.stem}.ll"
        if (expected := prepare(source, module)) is not None:
            limit = options.max_steps
            verdict, details = (
                check(module, limit) if options.check else judge(module, expected, limit)
            )
            verdicts[verdict] += 1
            if verdict != "agree":
                print(f"{source.stem}: {verdict}: {details}", flush=True)
    print(f"{verdicts.total()} programs:", ", ".join(f"{n} {v}" for v, n in verdicts.most_common()))
    return 1 if verdicts["differ"] or not verdicts else 0


if __name__ == "__main__":
    sys.exit(main())
