"""Score `attributor opt` against LLVM's own passes, on a folder of IR files.

    scorecard.py SUITE FOLDER [-v] [--tool COMMAND] [--need PERCENT]

roundtrip   `-passes=verify` gives the input back byte for byte, and `--reprint` gives the same
            module as far as opt can tell
attributor, amdgpu, openmp, hipstdpar
            the share of LLVM's deductions that the tool makes too. -v lists those missed, and
            those beyond LLVM: each of these is a win or an unsound result. A local function that
            either side drops is not counted; losing any other fails
lds         the share of kernels whose frame is no larger than LLVM's. A frame smaller than the
            variables that the kernel reaches by direct calls fails

A line `; FLAGS: ...` in a file gives both tools more flags. The score is the mean, over the kinds
of fact, of the percentage reached, so that a rare kind counts as much as a common one. Exits 1 if
the tool fails or writes invalid IR on any file, or scores under --need. Needs opt-19 and opt-22.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

import llvm_facts

PASSES = {
    "attributor": "attributor",
    "amdgpu": "amdgpu-attributor",
    "openmp": "openmp-opt",
    "hipstdpar": "hipstdpar-interpose-alloc",
}


class Failure(Exception):
    """A command failed, or its output is wrong."""


@dataclass
class Score:
    wanted: Counter[str] = field(default_factory=Counter)
    reached: Counter[str] = field(default_factory=Counter)
    beyond: int = 0
    notes: list[str] = field(default_factory=list)
    failure: str = ""


def run(command: str, *arguments: object, stdin: str = "") -> str:
    words = [*shlex.split(command), *map(str, arguments)]
    try:
        done = subprocess.run(
            words, input=stdin.encode("latin-1"), capture_output=True, timeout=120
        )
    except (subprocess.TimeoutExpired, OSError) as error:
        raise Failure(error) from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().splitlines() or ["no message"]
        raise Failure(f"{Path(words[0]).name}: {said[-1 if 'Traceback' in said[0] else 0][:200]}")
    return done.stdout.decode("latin-1")


def directive(path: Path, name: str) -> str:
    found = re.search(rf"^; {name}:(.*)", path.read_text("latin-1"), flags=re.M)
    return found[1].strip() if found else ""


def parity(suite: str, tool: str, path: Path, score: Score) -> None:
    opt = "opt-19" if suite == "openmp" else "opt-22"
    read, flags = getattr(llvm_facts, suite), directive(path, "FLAGS")
    passes = f"-S -passes={PASSES[suite]} {flags}"
    before = read(run(f"{opt} -S {flags}", path))
    theirs = read(run(f"{opt} {passes}", path))
    if suite == "openmp" and not tool.startswith("opt"):
        tool += " --llvm-version=19"
    ours = read(run(f"{opt} -S {flags}", stdin=run(f"{tool} {passes}", path)))
    for key in sorted(before.keys() & theirs.keys() - ours.keys()):
        if key[1] == "defined" and before[key] == llvm_facts.VISIBLE:
            raise Failure(f"{key[0]} is gone, or has another signature")
    for symbol, fact in sorted({*theirs, *ours}):
        if any((symbol, "defined") not in facts for facts in (before, theirs, ours)):
            continue
        old, reference, new = (facts.get((symbol, fact), 0) for facts in (before, theirs, ours))
        if reference > old:
            kind = re.sub(r"(?<=^parameter) \d+|(?<=^call) .*|(?<=^result: is) .*|=.*", "", fact)
            score.wanted[kind] += 1
            score.reached[kind] += new >= reference
            if new < reference:
                score.notes.append(f"missed  {symbol}: {fact}")
        if new > max(reference, old):
            score.beyond += 1
            score.notes.append(f"beyond  {symbol}: {fact}")


def lds(tool: str, path: Path, score: Score) -> None:
    opt = f"opt-22 -S {directive(path, 'FLAGS')}"
    passes = f"-S -passes=amdgpu-lower-module-lds {directive(path, 'FLAGS')}"
    before = run(opt, path)
    theirs = llvm_facts.lds_frames(run(f"opt-22 {passes}", path))
    ours = llvm_facts.lds_frames(run(opt, stdin=run(f"{tool} {passes}", path)))
    types = llvm_facts.lds_types(before)
    probes = "".join(
        f"define i64 @size.{index}() {{\n"
        f"  ret i64 ptrtoint (ptr getelementptr ({kind}, ptr null, i32 1) to i64)\n}}\n"
        for index, kind in enumerate(types.values())
    )
    folded = run(f"{opt} -passes=instcombine<no-verify-fixpoint>", stdin=before + probes)
    sizes = dict(zip(types, re.findall(r"@size\.\d+\(.*\n  ret i64 (\d+)", folded), strict=True))
    reached = llvm_facts.reached_symbols(before)
    for kernel, reference in theirs.items():
        if kernel not in ours:
            raise Failure(f"{kernel} is gone")
        least = sum(int(sizes.get(name, 0)) for name in reached[kernel])
        if ours[kernel] < min(least, reference):
            raise Failure(f"{kernel} reserves {ours[kernel]} bytes and reaches {least}")
        score.wanted["frame no larger"] += 1
        score.reached["frame no larger"] += ours[kernel] <= reference
        score.beyond += ours[kernel] < reference
        if ours[kernel] != reference:
            verdict = "missed" if ours[kernel] > reference else "beyond"
            score.notes.append(f"{verdict}  {kernel}: {ours[kernel]} bytes against {reference}")


def roundtrip(tool: str, path: Path, score: Score) -> None:
    text = path.read_bytes().decode("latin-1")
    reprinted = run(f"{tool} -S --reprint", path)
    if run("opt-22 -S", stdin=reprinted) != run("opt-22 -S", stdin=text):
        raise Failure("--reprint changed the module")
    if run(f"{tool} -S -passes=verify", path) != text:
        raise Failure("the output differs from the input")


def judge(suite: str, tool: str, path: Path) -> Score:
    score = Score()
    try:
        if suite in PASSES:
            parity(suite, tool, path, score)
        else:
            checks = {"roundtrip": roundtrip, "lds": lds}
            checks[suite](tool, path, score)
    except Failure as failure:
        return Score(failure=str(failure))
    return score


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("suite", choices=["roundtrip", "lds", *PASSES])
    parser.add_argument("folder", type=Path)
    parser.add_argument("-v", action="store_true")
    parser.add_argument("--tool", default="attributor opt")
    parser.add_argument("--need", type=float, default=0)
    options = parser.parse_args()
    paths = sorted(options.folder.glob("*.ll"))
    if not paths:
        sys.exit(f"no inputs in {options.folder}")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        scores = list(pool.map(lambda path: judge(options.suite, options.tool, path), paths))
    for path, score in zip(paths, scores, strict=True):
        for line in [f"FAILED  {score.failure}"] if score.failure else score.notes * options.v:
            print(f"{path.name}: {line}")
    wanted = sum((score.wanted for score in scores), Counter[str]())
    reached = sum((score.reached for score in scores), Counter[str]())
    for kind in sorted(wanted):
        print(f"{reached[kind]:6} of {wanted[kind]:<6} {kind}")
    failed = sum(bool(score.failure) for score in scores)
    summary = f"{options.suite}: {len(paths) - failed} of {len(paths)} files pass"
    share = 100 * fmean(reached[kind] / wanted[kind] for kind in wanted) if wanted else 0
    if wanted:
        summary += f"; {reached.total()} of {wanted.total()} reached; score {share:.1f}"
    if options.suite in (*PASSES, "lds"):
        summary += f"; {sum(score.beyond for score in scores)} beyond LLVM"
    print(summary)
    return int(failed > 0 or share < options.need)


if __name__ == "__main__":
    sys.exit(main())
