"""What is measured, and the limit on each figure."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from benchmarks import workload
from benchmarks.speed import facts, real
from benchmarks.speed.processes import OPT, OURS, Failure, Runner, command, least, measure
from benchmarks.speed.results import Limit, Row

# The size, and the most that our time may be over opt's.
TABLE = {
    "cfg": (1000, 0.1),
    "chain": (3000, 0.2),
    "ring": (2000, 0.4),
    "web": (1000, 1.5),
    "runtime": (None, 5),
    "omp": (2000, 2.5),
    "lds": (10_000, 2.5),
    "hostcall": (9000, 6),
}
# The smaller size; the larger is ten times it.
GROWTH = {
    "chain": 3000,
    "ring": 2000,
    "web": 1000,
    "cfg": 3000,
    "lds": 3000,
    "hostcall": 3000,
    "omp": 600,
    "stores": 10_000,
    "switch": 1000,
    "callers": 1000,
}
# For the plot, opt gets these multiples of the smaller size, for as long as it is quick.
OPT_STEPS, OPT_QUICK_SECONDS, OPT_MAX_SECONDS = (0.03, 0.1, 0.3, 1, 3, 10), 1, 6
ENGINE_NODES, ENGINE_ROUNDS, STARTUP_ROUNDS = 10_000, 3, 20

TEN_LINES = """\
define internal i32 @twice(i32 %x) {
  %y = add i32 %x, %x
  ret i32 %y
}
define i32 @main(ptr %p) {
  %x = load i32, ptr %p
  %y = call i32 @twice(i32 %x)
  store i32 %y, ptr %p
  ret i32 0
}
"""


def _table_input(runner: Runner, family: str) -> tuple[str, int | None]:
    if (size := TABLE[family][0]) is None:
        return "device runtime", None
    return f"{family} {runner.scaled(size)}", runner.scaled(size)


def table(runner: Runner, family: str) -> list[Row]:
    name, size = _table_input(runner, family)
    ours, theirs = (runner.cost(tool, family, size) for tool in (OURS, OPT))
    paths = (
        runner.verified(runner.source(family, size)),
        runner.verified(runner.output(OURS, family, size)),
        runner.output(OPT, family, size),
    )
    counts = facts.count(workload.pass_of(family), *(path.read_text("latin-1") for path in paths))
    figures = {
        "passes": workload.pass_of(family),
        "seconds": ours.seconds,
        "opt_seconds": theirs.seconds,
        "megabytes": ours.megabytes,
        "opt_megabytes": theirs.megabytes,
        "facts": counts,
        "facts_text": "; ".join(f"{a:,} / {b:,} {kind}" for kind, (a, b) in counts.items()),
        "ratio": ours.seconds / theirs.seconds,
    }
    return [Row(name, figures, [Limit("ratio", TABLE[family][1])])]


def memory(runner: Runner, family: str) -> list[Row]:
    name, size = _table_input(runner, family)
    ours, theirs = (runner.cost(tool, family, size).megabytes for tool in (OURS, OPT))
    figures = {"megabytes": ours, "opt_megabytes": theirs, "ratio": ours / theirs}
    return [Row(name, figures, [Limit("ratio", 1)])]


def growth(runner: Runner, family: str) -> list[Row]:
    size = runner.scaled(GROWTH[family])
    start, small, large = (runner.cost(OURS, family, n) for n in (1, size, 10 * size))
    runner.cost(OURS, family, max(1, size // 10))
    # A crash or a long run only ends opt's curve.
    with suppress(Failure):
        for step in OPT_STEPS:
            cost = runner.cost(OPT, family, max(1, round(size * step)), OPT_MAX_SECONDS)
            if cost.seconds > OPT_QUICK_SECONDS:
                break
    work = small.seconds - start.seconds
    figures = {
        "sizes": [size, 10 * size],
        "seconds": [small.seconds, large.seconds],
        "megabytes": [small.megabytes, large.megabytes],
        "startup_seconds": start.seconds,
        "net_time_ratio": (large.seconds - start.seconds) / work if work > 0 else None,
        "time_ratio": large.seconds / small.seconds,
        "memory_ratio": large.megabytes / small.megabytes,
        "curves": {tool: _curve(runner, tool, family) for tool in (OURS, OPT)},
    }
    return [Row(family, figures, [Limit("time_ratio", 13), Limit("memory_ratio", 11)])]


def _curve(runner: Runner, tool: str, family: str) -> list[tuple[int, float]]:
    costs = runner.costs.copy()  # another job may be adding to it
    return sorted((key[2], costs[key].seconds) for key in costs if key[:2] == (tool, family))


def engine(runner: Runner, _: str) -> list[Row]:
    from benchmarks.speed import engines

    solvers = {
        "ours": engines.ours,
        "xDSL, `DataFlowAnalysis`": engines.xdsl_dataflow,
        "xDSL, `SparseForwardDataFlowAnalysis`": engines.xdsl_sparse,
    }
    size = runner.scaled(ENGINE_NODES)
    efforts = engines.race([*solvers.values()], size, ENGINE_ROUNDS * runner.repeat)
    ours, rows = efforts[0], []
    for name, (seconds, updates) in zip(solvers, efforts, strict=True):
        figures = {"nodes": size, "seconds": seconds, "updates": updates, "rate": updates / seconds}
        figures["speedup"] = seconds / ours.seconds
        figures["ratio"] = ours.updates / ours.seconds / figures["rate"]
        limits = [Limit("ratio", 3, at_least=True)] if name != "ours" else []
        rows.append(Row(name, figures, limits))
    return rows


def startup(runner: Runner, _: str) -> list[Row]:
    source, output = runner.scratch / "ten.ll", runner.scratch / "ten.out.ll"
    source.write_text(TEN_LINES, encoding="utf-8")
    commands = command(OURS, "attributor", source, output), [sys.executable, "-c", "pass"]
    # The round more is the first, which caches the bytecode.
    count = 1 + runner.scaled(STARTUP_ROUNDS) * runner.repeat
    rounds = [[measure(words) for words in commands] for _ in range(count)]
    runner.verified(output)
    ours, python = (least(list(costs)).seconds for costs in zip(*rounds[1:], strict=True))
    figures = {"seconds": ours, "python_seconds": python, "ratio": ours / python}
    return [Row("ten lines", figures, [Limit("ratio", 12)])]


def incremental(runner: Runner, _: str) -> list[Row]:
    from benchmarks.incremental import measure as measure_updates

    rounds = [measure_updates(runner.scale) for _ in range(runner.repeat)]
    return [
        Row(case, {"ratio": min(each[case] for each in rounds)}, [Limit("ratio", 0.01)])
        for case in rounds[0]
    ]


class Section(NamedTuple):
    title: str
    measure: Callable[[Runner, str], list[Row]]
    inputs: list[str]  # what --rows chooses from; empty if the section is one measurement
    columns: dict[str, str]
    mean: float | None = None  # a limit on the geometric mean of the rows' ratios


_REAL_COLUMNS = {
    "Program": "{name}",
    "Instructions": "{instructions:,}",
    "Ours": "{ours}",
    f"{OPT} to its fixpoint": "{fixpoint}",
    f"{OPT}, 32 rounds": "{capped}",
    "Our time over opt's fixpoint": "{ratio:.2f}",
}

SECTIONS = {
    "file": Section(
        "Real programs: `attributor`",
        partial(real.beside_opt, real.FILE),
        real.PROGRAMS,
        _REAL_COLUMNS,
        mean=0.8,
    ),
    "whole": Section(
        "Real programs: `internalize,attributor`",
        partial(real.beside_opt, real.WHOLE),
        real.PROGRAMS,
        _REAL_COLUMNS,
        mean=2.5,
    ),
    "question": Section(
        "A small question about whole-program Lua",
        real.small_questions,
        ["lua"],
        {"Question": "{name}", "Seconds": "{seconds:.3f}", "Over a verify": "{ratio:.2f}"},
    ),
    "table": Section(
        f"Generated shapes beside {OPT}",
        table,
        [*TABLE],
        {
            "Input": "{name}",
            "Pass": "`{passes}`",
            "Seconds, ours / opt's": "{seconds:.2f} / {opt_seconds:.2f}",
            "Peak MB": "{megabytes:.0f} / {opt_megabytes:.0f}",
            "Facts": "{facts_text}",
            "Our time over opt's": "{ratio:.3f}",
        },
    ),
    "memory": Section(
        f"Peak memory beside {OPT}",
        memory,
        ["web", "omp"],
        {
            "Input": "{name}",
            "Our MB": "{megabytes:.0f}",
            "opt's MB": "{opt_megabytes:.0f}",
            "Ours over opt's": "{ratio:.2f}",
        },
    ),
    "growth": Section(
        "Ten times the size",
        growth,
        [*GROWTH],
        {
            "Family": "{name}",
            "Size": "{sizes[0]:,} → {sizes[1]:,}",
            "Seconds": "{seconds[0]:.2f} → {seconds[1]:.2f}",
            "Peak MB": "{megabytes[0]:.0f} → {megabytes[1]:.0f}",
            "Times the time, less start-up": "{net_time_ratio:.1f}",
            "Times the time": "{time_ratio:.1f}",
            "Times the memory": "{memory_ratio:.1f}",
        },
    ),
    "engine": Section(
        "The bare engine beside xDSL's solver",
        engine,
        [],
        {
            "Solver": "{name}",
            "Nodes": "{nodes:,}",
            "Updates": "{updates:,}",
            "Seconds": "{seconds:.3f}",
            "Its time over ours": "{speedup:.2f}",
            "Updates a second": "{rate:,.0f}",
            "Our rate over its": "{ratio:.2f}",
        },
    ),
    "startup": Section(
        "Start-up",
        startup,
        [],
        {
            "Input": "{name}",
            "`attributor opt`, seconds": "{seconds:.3f}",
            "`python -c pass`, seconds": "{python_seconds:.4f}",
            "Ours over Python's": "{ratio:.1f}",
        },
    ),
    "incremental": Section(
        "Solving again after an edit",
        incremental,
        [],
        {"Edit": "{name}", "Time over a full solve's": "{ratio:.5f}"},
    ),
}
