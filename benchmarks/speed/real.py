"""Real programs: our pass beside opt's, each output compiled and run; and a small question."""

import re
import subprocess
import time
from pathlib import Path
from typing import Any, NamedTuple

import attributor
from attributor import attributes, ir
from benchmarks.speed import facts
from benchmarks.speed.processes import (
    OPT,
    OURS,
    TO_FIXPOINT,
    Cost,
    Failure,
    Runner,
    command,
    least,
    measure,
    our_script,
)
from benchmarks.speed.results import Limit, Row

CLANG = "clang++-22"
PROGRAMS = ["lz4", "lua", "json", "zstd", "sqlite"]
RECIPES = Path(__file__).parents[1] / "programs"
# This stands in for opt's time where it does not finish. It is near its rate where it does.
SECONDS_PER_INSTRUCTION = 150e-6


class Mode(NamedTuple):
    passes: str
    flags: list[str]
    max_seconds: int
    max_ratio: float


FILE = Mode("attributor", [], 60, 3)
WHOLE = Mode("internalize,attributor", ["-internalize-public-api-list=main"], 150, 5)


class Outcome(NamedTuple):
    """One tool's run. `output` is the module as opt prints it."""

    cost: Cost
    output: str
    is_right: bool


def module_of(runner: Runner, name: str) -> Path:
    """The program as one module. The first call downloads and compiles it."""
    if not (runner.programs / f"{name}.expected").exists():
        words = [RECIPES / "build", runner.programs, RECIPES / name]
        done = subprocess.run(words, capture_output=True, text=True)
        if done.returncode:
            (runner.programs / f"{name}.expected").unlink(missing_ok=True)
            raise Failure(f"it could not be built: {done.stderr.strip()[-200:]}")
    return runner.programs / f"{name}.ll"


def _runs_right(module: Path, output: Path) -> bool:
    program, given = output.with_suffix(""), module.with_suffix(".input").read_bytes()
    try:
        subprocess.run([CLANG, "-O2", "-w", output, "-o", program], check=True, capture_output=True)
        done = subprocess.run([program], input=given, capture_output=True, timeout=60, check=True)
    except subprocess.SubprocessError:
        return False
    return done.stdout == module.with_suffix(".expected").read_bytes()


def _outcome(runner: Runner, mode: Mode, module: Path, tool: str, *flags: str) -> Outcome:
    output = runner.scratch / f"{module.stem}-{mode.passes}-{tool}-{len(flags)}.ll"
    words = [*command(tool, mode.passes, module, output), *mode.flags, *flags]
    cost = least([measure(words, mode.max_seconds) for _ in range(runner.repeat)])
    return Outcome(cost, runner.verified(output).read_text("latin-1"), _runs_right(module, output))


def beside_opt(mode: Mode, runner: Runner, name: str) -> list[Row]:
    module = module_of(runner, name)
    runner.warm_up("web")
    outcomes = {"ours": _outcome(runner, mode, module, OURS)}
    if not outcomes["ours"].is_right:
        raise Failure("after our pass the program prints something else")
    before = runner.verified(module).read_text("latin-1")
    figures: dict[str, Any] = {"instructions": len(re.findall(r"(?m)^  [^ ]", before))}
    for column, flags in (("fixpoint", [TO_FIXPOINT]), ("capped", [])):
        try:
            outcomes[column] = _outcome(runner, mode, module, OPT, *flags)
        except Failure as failure:
            figures[column] = str(failure).removeprefix(f"{OPT} ")
    gains = facts.attributes_gained(before, *(each.output for each in outcomes.values()))
    for (column, (cost, _, is_right)), gain in zip(outcomes.items(), gains, strict=True):
        figures[f"{column}_figures"] = cost._asdict() | {"facts": gain, "is_right": is_right}
        figures[column] = f"{cost.seconds:.1f} s, {cost.megabytes:.0f} MB, {gain:,} facts"
        figures[column] += "" if is_right else ", **runs wrong**"
    ours, limits = outcomes["ours"].cost, [Limit("ratio", mode.max_ratio)]
    if fixpoint := outcomes.get("fixpoint"):
        figures["ratio"] = ours.seconds / fixpoint.cost.seconds
        figures["memory_ratio"] = ours.megabytes / fixpoint.cost.megabytes
        limits.append(Limit("memory_ratio", 1))
    else:
        figures["ratio"] = ours.seconds / (figures["instructions"] * SECONDS_PER_INSTRUCTION)
    return [Row(name, figures, limits)]


def small_questions(runner: Runner, name: str) -> list[Row]:
    whole, scrap = runner.scratch / f"{name}-whole.ll", runner.scratch / "scrap.ll"
    measure([*command(OURS, "internalize", module_of(runner, name), whole), *WHOLE.flags])
    analyze = [str(our_script()), "analyze", "--precision=quick", "-a", "nounwind", "--json"]
    verify, question = (
        least([measure(words) for _ in range(1 + runner.repeat)]).seconds
        for words in (command(OURS, "verify", whole, scrap), [*analyze, str(whole)])
    )
    slowest = max(_liveness_seconds(whole, leaf) for leaf in _largest_leaves(whole))
    return [
        Row(
            "`nounwind` of every function",
            {"seconds": question, "ratio": question / verify},
            [Limit("ratio", 2)],
        ),
        Row("The live instructions of a leaf", {"seconds": slowest}, [Limit("seconds", 0.2)]),
    ]


def _largest_leaves(path: Path) -> list[str]:
    sizes = {
        function.name: len(list(function.instructions()))
        for function in ir.read_module(path).functions
        if not function.is_declaration
        and not any(
            isinstance(each, ir.Call) and not attributes.intrinsic(each)
            for each in function.instructions()
        )
    }
    return sorted(sizes, key=sizes.__getitem__)[-3:]


def _liveness_seconds(path: Path, name: str) -> float:
    module = ir.read_module(path)
    started = time.process_time()
    solution = attributor.solve(module, [], precision="quick")
    solution.ask(lambda q: list(attributes.live_instructions(q, module.function(name))))
    return time.process_time() - started
