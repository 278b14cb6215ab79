"""Compare the interpreter with a clang build on programs from csmith.

    python benchmarks/interpreter_csmith.py [--count 50] [--first-seed 1]

Seeds take turns at -O0, -O1 and -O2, so that the IR has the attributes, flags, vectors and
intrinsics that LLVM adds. A program that runs too long is skipped and another takes its place.
"""

from __future__ import annotations

import argparse
import itertools
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from attributor import ir
from attributor.interpreter import Machine, Run

CLANG = "clang-22"
# With packed structs, csmith loads through misaligned pointers, which is undefined behaviour.
CSMITH = ["csmith", "--max-funcs", "5", "--max-array-dim", "2", "--no-packed-struct"]
MAX_STEPS = 3_000_000


def build(seed: int, folder: Path) -> tuple[ir.Module, bytes] | None:
    """The program's IR, and what the native build prints; None if that takes over a second."""
    subprocess.run([*CSMITH, "--seed", str(seed), "-o", "p.c"], cwd=folder, check=True)
    compile_c = [CLANG, "-w", "-I/usr/include/csmith", f"-O{seed % 3}", "-S", "-emit-llvm", "p.c"]
    subprocess.run(compile_c, cwd=folder, check=True)
    subprocess.run([CLANG, "-w", "p.ll", "-o", "p"], cwd=folder, check=True)
    try:
        # Given "1", the program prints a checksum after each variable and not only at the end.
        native = subprocess.run([folder / "p", "1"], capture_output=True, timeout=1, check=True)
    except subprocess.TimeoutExpired:
        return None
    return ir.read_module(folder / "p.ll").load(), native.stdout


def interpret(module: ir.Module) -> Run:
    return Machine(module, max_steps=MAX_STEPS, record=False).run_program([b"p", b"1"])


def main() -> int:
    parser = argparse.ArgumentParser(description="Compare the interpreter with clang on csmith.")
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument("--first-seed", type=int, default=1)
    options = parser.parse_args()
    agreed = differed = skipped = steps = 0
    seconds = 0.0
    with tempfile.TemporaryDirectory() as folder:
        for seed in itertools.count(options.first_seed):
            if agreed + differed == options.count:
                break
            if (built := build(seed, Path(folder))) is None:
                skipped += 1
                continue
            started = time.process_time()
            run = interpret(built[0])
            seconds += time.process_time() - started
            steps += run.steps
            if run.outcome == "out of steps" and not run.diverges:
                skipped += 1
            elif (run.outcome, run.value, run.stdout) == ("exited", 0, built[1]):
                agreed += 1
            else:
                differed += 1
                print(f"seed {seed} at -O{seed % 3} differs: {run}", flush=True)
    print(f"{agreed} agree, {differed} differ, {skipped} skipped as too long")
    print(f"{steps} steps in {seconds:.1f} s of CPU time: {steps / seconds:,.0f} a second")
    return 1 if differed else 0


if __name__ == "__main__":
    sys.exit(main())
