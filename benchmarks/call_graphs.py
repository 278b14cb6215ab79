"""The targets of indirect calls in real programs: against runs, and beside SVF's Andersen analysis.

Both tools get each module after internalize and mem2reg. Times are CPU seconds, with reading.
The exit status is 1 if a run makes a call that we leave out.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from attributor import ir, read_module, solve
from attributor.attributes import call_targets

WHOLE = "-passes=internalize,globaldce,function(mem2reg) -internalize-public-api-list=main"
RECORDER = r"""
#include <stdio.h>
extern void *const defined_functions[];
void note_call(int site, void *callee) {
  static void *last[1 << 16];
  static FILE *log;
  if (last[site] == callee) return;
  last[site] = callee;
  if (!log) log = fopen("calls", "w");
  for (int i = 0; defined_functions[i]; i++)
    if (defined_functions[i] == callee) fprintf(log, "%d %d\n", site, i);
}
"""


def indirect_calls(module: ir.Module) -> list[ir.Call]:
    calls = (i for f in module.functions for i in f.instructions() if isinstance(i, ir.Call))
    return [each for each in calls if isinstance(each.callee, ir.Instruction | ir.Argument)]


def ours(path: Path) -> tuple[list[set[str]], float]:
    """The names of each indirect call's targets. An unknown call has every function."""
    started = time.process_time()
    module = read_module(path)
    options = {"precision": "quick", "call_graph": "points-to", "closed_world": True}
    solution = solve(module, [], explain=False, **options)
    found = [solution.get(call_targets, each) for each in indirect_calls(module)]
    names = [{f.name for f in (module.functions if each is None else each)} for each in found]
    return names, time.process_time() - started


def observed(path: Path, given: bytes) -> set[tuple[int, str]]:
    """The number of each indirect call, with each defined function that a run calls there."""
    module, work = read_module(path), path.parent
    defined = [f for f in module.functions if f.blocks and f.linkage != "available_externally"]
    number = ir.IntType(32)
    note = module.declare_function(
        "note_call", ir.FunctionType(ir.VoidType(), [number, ir.PointerType()])
    )
    for site, call in enumerate(indirect_calls(module)):
        call.block.insert(ir.Call(note, [ir.ConstantInt(number, site), call.callee]), call)
    entries = "".join(f"ptr {each.reference}, " for each in defined)
    table = f"@defined_functions = constant [{len(defined) + 1} x ptr] [{entries}ptr null]\n"
    (work / "run.ll").write_text(module.text() + table)
    (work / "recorder.c").write_text(RECORDER)
    (work / "calls").write_text("")
    build = ["clang-19", "-w", "run.ll", "recorder.c", "-lm", "-lstdc++", "-o", "run"]
    subprocess.run(build, cwd=work, check=True)
    subprocess.run("./run", cwd=work, input=given, stdout=subprocess.DEVNULL, check=True)
    pairs = map(str.split, (work / "calls").read_text().splitlines())
    return {(int(site), defined[int(index)].name) for site, index in pairs}


def svf(folder: Path, path: Path) -> tuple[int, float]:
    with subprocess.Popen([folder / "wpa", "-ander", path], stdout=subprocess.PIPE) as child:
        said = child.stdout.read()
        usage = os.wait4(child.pid, 0)[2]
    return int(re.search(rb"IndEdgeSolved\s+(\d+)", said)[1]), usage.ru_utime + usage.ru_stime


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="made by LLVM=19 benchmarks/programs/build")
    parser.add_argument("svf", type=Path, help="made by benchmarks/install-svf")
    parser.add_argument("names", nargs="*", default=["lz4", "lua", "zstd", "json"])
    options = parser.parse_args()
    print("| Program | Indirect calls | Edges in a run | Ours | Left out | SVF |")
    print("|---|--:|--:|--:|--:|--:|")
    missed = 0
    for name in options.names:
        with tempfile.TemporaryDirectory() as work:
            source, whole = options.programs / f"{name}.ll", Path(work, "whole.ll")
            subprocess.run(["opt-19", "-S", *WHOLE.split(), source, "-o", whole], check=True)
            targets, seconds = ours(whole)
            made = observed(whole, source.with_suffix(".input").read_bytes())
            their_edges, their_seconds = svf(options.svf, whole)
        left_out = sum(callee not in targets[site] for site, callee in made)
        missed += left_out
        print(
            f"| {name} | {len(targets)} | {len(made)} | {sum(map(len, targets))} edges,"
            f" {seconds:.1f} s | {left_out} | {their_edges} edges, {their_seconds:.1f} s |",
            flush=True,
        )
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
