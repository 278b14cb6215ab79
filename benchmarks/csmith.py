"""Check that random C programs print the same checksum with and without the attributor pass.

Each program from csmith is compiled by clang with none of its own passes. That module, and the
same after `sroa`, go through our pass and then `opt -O2`, which acts on every attribute we wrote.
"""

import argparse
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

INCLUDE = Path("/usr/include/csmith")
TOOLS = ("csmith", "clang-22", "opt-22", "lli-22")
SIZE = "--max-funcs 4 --max-block-depth 3 --max-expr-complexity 5 --max-array-dim 2"
SIZE += " --max-array-len-per-dim 4"
COMPILE = f"clang-22 -w -I{INCLUDE} -O1 -Xclang -disable-llvm-passes -S -emit-llvm -x c - -o -"
ATTRIBUTOR = [sys.executable, "-m", "attributor", "opt", "-S", "-passes=attributor"]
# A program that ends takes milliseconds, so the longer limit rules out a busy machine.
REFERENCE_SECONDS, OPTIMISED_SECONDS, TOOL_SECONDS = 3, 60, 600


class Outcome(NamedTuple):
    seed: int
    verdict: Literal["same", "skipped", "failed"]
    detail: str = ""


class ToolError(Exception):
    pass


def pipe(command: list[str], text: str = "", seconds: int = TOOL_SECONDS) -> str:
    # csmith leaves a file in its working directory.
    with tempfile.TemporaryDirectory() as scratch:
        done = subprocess.run(
            command, input=text, capture_output=True, text=True, timeout=seconds, cwd=scratch
        )
    if done.returncode:
        raise ToolError(f"`{' '.join(command)}` exited with {done.returncode}\n{done.stderr}")
    return done.stdout


def checksum(module: str, seconds: int) -> str:
    return pipe(["lli-22", "-O0"], module, seconds).strip()


def optimised(module: str) -> str:
    return pipe(["opt-22", "-S", "-O2"], module)


def fault_in(module: str, expected: str) -> str | None:
    try:
        found = checksum(optimised(pipe(ATTRIBUTOR, module)), OPTIMISED_SECONDS)
    except (ToolError, subprocess.TimeoutExpired) as error:
        return str(error)
    return None if found == expected else f"'{found}' instead of '{expected}'"


def check(seed: int, keep: Path | None = None) -> Outcome:
    """Try one program. If it fails, the input of our pass is written into `keep`."""
    raw = pipe(COMPILE.split(), pipe(["csmith", "--seed", str(seed), *SIZE.split()]))
    try:
        expected = checksum(raw, REFERENCE_SECONDS)
    except subprocess.TimeoutExpired:
        return Outcome(seed, "skipped", "it times out without our pass")
    for stage, module in (("raw", raw), ("sroa", pipe(["opt-22", "-S", "-passes=sroa"], raw))):
        if fault := fault_in(module, expected):
            if keep:
                keep.mkdir(parents=True, exist_ok=True)
                (keep / f"{seed}-{stage}.ll").write_text(module)
            return Outcome(seed, "failed", f"{stage}: {fault}")
    return Outcome(seed, "same", expected)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=300, help="programs to try (300)")
    parser.add_argument("--seed", type=int, default=1, help="the first program's seed (1)")
    parser.add_argument("--jobs", type=int, default=1, help="programs to try at a time (1)")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="where to save failing inputs")
    options = parser.parse_args()
    if options.count < 1 or options.jobs < 1:
        parser.error("--count and --jobs must be at least 1")
    seeds = range(options.seed, options.seed + options.count)
    totals: Counter[str] = Counter()
    with ThreadPoolExecutor(options.jobs) as pool:
        try:
            for seed, verdict, detail in pool.map(partial(check, keep=options.keep), seeds):
                totals[verdict] += 1
                print(f"seed {seed}: {verdict}: {detail}", flush=True)
        except (ToolError, FileNotFoundError) as error:
            parser.exit(2, f"error: {error}\nThis needs {', '.join(TOOLS)} and {INCLUDE}.\n")
    print(", ".join(f"{totals[verdict]} {verdict}" for verdict in ("same", "skipped", "failed")))
    return 1 if totals["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
