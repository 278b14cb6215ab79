"""Measure time and memory beside opt-22, and hold each figure against its limit.

Exits with 1 if a limit is missed or a run fails, and with 2 if something needed is missing.
"""

import argparse
import json
import math
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib import metadata, util
from pathlib import Path
from typing import Any

from benchmarks.speed.processes import OPT, Runner, our_script
from benchmarks.speed.real import CLANG
from benchmarks.speed.results import Row, Table, as_json, as_markdown, exit_status, mean_of
from benchmarks.speed.sections import SECTIONS

RUNTIME = Path("/usr/lib/llvm-19/lib/libomptarget-amdgpu-gfx90a.bc")
PLOT = "growth.png"


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    add = parser.add_argument
    inputs = dict.fromkeys(each for section in SECTIONS.values() for each in section.inputs)
    add("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)} (all)")
    add("--rows", metavar="A,B", help=f"only these inputs: {', '.join(inputs)}")
    add("--scale", type=float, default=1.0, help="multiply every size by this (1)")
    add("--repeat", type=int, default=1, metavar="N", help="take the best of N runs (1)")
    add("--jobs", type=int, default=1, metavar="N", help="inputs to measure at a time (1)")
    add("--runtime", type=Path, default=RUNTIME, metavar="FILE", help="the device runtime")
    add("--programs", type=Path, default="build/programs", metavar="DIR", help="(build/programs)")
    add("--output", type=Path, default="build/bench", metavar="DIR", help="(build/bench)")
    return parser


def choose(parser: argparse.ArgumentParser, options: argparse.Namespace) -> dict[str, list[str]]:
    """The inputs of each section to run."""
    if not 0 < options.scale < math.inf or options.repeat < 1 or options.jobs < 1:
        parser.error("--scale must be above 0, and --repeat and --jobs at least 1")
    if unknown := [name for name in options.sections if name not in SECTIONS]:
        parser.error(f"no section is named '{unknown[0]}'; there are {', '.join(SECTIONS)}")
    rows = options.rows.split(",") if options.rows else []
    chosen = {}
    for name, section in SECTIONS.items():
        if name in options.sections or (not options.sections and (section.inputs or not rows)):
            inputs = [each for each in section.inputs if each in rows or not rows]
            if inputs or not section.inputs:
                chosen[name] = inputs or [name]
    if unknown := [row for row in rows if not any(row in each for each in chosen.values())]:
        parser.error(f"no chosen section has a row '{unknown[0]}'")
    return chosen


def missing(chosen: dict[str, list[str]], runtime: Path) -> list[str]:
    lacks = []
    if chosen.keys() - {"engine", "incremental"}:
        if not shutil.which(OPT):
            lacks.append(f"{OPT} is not on PATH; Debian has it in llvm-22")
        if not our_script().exists():
            lacks.append(f"{our_script()} does not exist; run: pip install -e '.[bench]'")
    if chosen.keys() & {"file", "whole"} and not shutil.which(CLANG):
        lacks.append(f"{CLANG} is not on PATH; Debian has it in clang-22")
    if "runtime" in chosen.get("table", []) and not runtime.is_file():
        lacks.append(
            f"the device runtime {runtime} is missing; Debian has it in libomp-19-dev."
            " Name another with --runtime, or choose other rows with --rows"
        )
    for section, library in (("growth", "matplotlib"), ("engine", "xdsl")):
        if section in chosen and not util.find_spec(library):
            lacks.append(f"{section} needs {library}; run: pip install -e '.[bench]'")
    return lacks


def run_section(name: str, inputs: list[str], runner: Runner, jobs: int) -> Table:
    section = SECTIONS[name]

    def rows_of(each: str) -> list[Row]:
        print(f"measuring {name}: {each}", file=sys.stderr, flush=True)
        try:
            return section.measure(runner, each)
        except RuntimeError as error:
            return [Row(each, failure=str(error))]

    if jobs == 1 or len(inputs) == 1:
        found = list(map(rows_of, inputs))
    else:
        with ThreadPoolExecutor(jobs) as pool:
            found = list(pool.map(rows_of, inputs))
    rows = [row for each in found for row in each]
    if section.mean and inputs == section.inputs and not any(row.failure for row in rows):
        rows.append(mean_of(rows, section.mean))
    return Table(section.title, section.columns, rows)


def describe_setting(options: argparse.Namespace) -> dict[str, Any]:
    setting = {"processor": platform.machine(), "Python": platform.python_version()}
    with suppress(OSError, IndexError):
        setting["processor"] = re.findall(
            r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()
        )[0]
    with suppress(OSError, IndexError):
        said = subprocess.run([OPT, "--version"], capture_output=True, text=True).stdout
        setting["LLVM"] = re.findall(r"version (\S+)", said)[0]
    with suppress(metadata.PackageNotFoundError):
        setting["xDSL"] = metadata.version("xdsl")
    return setting | {"scale": options.scale, "repeat": options.repeat, "jobs": options.jobs}


def write(folder: Path, setting: dict[str, Any], tables: dict[str, Table]) -> None:
    parts = ["Setting: " + ", ".join(f"{key} {value}" for key, value in setting.items()) + ".\n"]
    for name, table in tables.items():
        parts.append(as_markdown(table))
        if name == "growth" and any(not row.failure for row in table.rows):
            parts.append(f"![CPU time by size, ours and {OPT}'s, for each family]({PLOT})\n")
    (folder / "results.md").write_text("\n".join(parts), encoding="utf-8")
    (folder / "results.json").write_text(json.dumps(as_json(setting, tables), indent=1) + "\n")


def main(arguments: list[str] | None = None) -> int:
    parser = make_parser()
    options = parser.parse_intermixed_args(arguments)
    chosen = choose(parser, options)
    if lacks := missing(chosen, options.runtime):
        parser.exit(2, "".join(f"error: {lack}\n" for lack in lacks))
    try:
        options.output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.exit(2, f"error: cannot make the folder {options.output}: {error.strerror}\n")
    setting, tables = describe_setting(options), {}
    with tempfile.TemporaryDirectory() as scratch:
        paths = options.runtime, options.programs
        runner = Runner(Path(scratch), *paths, options.scale, options.repeat)
        for name, inputs in chosen.items():
            table = tables[name] = run_section(name, inputs, runner, options.jobs)
            print(as_markdown(table), flush=True)
            # After each section, so that a run that is cut short keeps those it finished.
            write(options.output, setting, tables)
            if name == "growth" and (rows := [row for row in table.rows if not row.failure]):
                from benchmarks.speed import plot

                plot.draw(rows, options.output / PLOT)
    verdicts = [row.verdict for table in tables.values() for row in table.rows]
    counts = ", ".join(f"{verdicts.count(each)} {each}" for each in ("met", "missed", "failed"))
    print(f"{counts}. The results are in {options.output}.")
    return exit_status(tables)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
