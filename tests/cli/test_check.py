import os
import pty
import re
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path

import pytest

EVEN = Path(__file__).parents[2] / "examples" / "even.py"
SUBTRACT = "--tool \"sed 's/= add i32/= sub i32/'\""
SUM = """
define i32 @sum(i32 %a, i32 %b) {
  %twice = mul i32 %a, 2
  %total = add i32 %twice, 7
  %masked = xor i32 %total, %b
  ret i32 %masked
}
"""


def test_the_core_attributes_and_the_pass_survive_a_seeded_run(cli):
    out = cli("check --seed 100 --count 35").out
    assert out.endswith("no failure\n")
    for what in ("claims reached", "compared runs", "runs with a virtual use"):
        assert re.search(rf"[1-9][\d,]* {what}\n", out)


def test_the_points_to_call_graph_brings_its_oracles_and_modules(cli):
    flags = "--call-graph points-to --closed-world --only soundness,refinement"
    out = cli(f"check {flags} --seed 0 --count 6").out
    for what in ("true aliases asked", "loaded pointers, none unknown", "compared runs"):
        assert re.search(rf"[1-9][\d,]* {what}\n", out)


def test_a_wrong_tool_is_caught_on_a_file_which_is_reduced_and_saved(cli, tmp_path):
    (tmp_path / "sum.ll").write_text(SUM)
    out = cli(f"check sum.ll {SUBTRACT} --seed 0 --count 3 --save found", status=1).out
    assert "FAILED refinement: the result changes, in 3 modules" in out
    assert "(sum.ll, seed 0)" in out
    assert "xor" not in out
    cli(f"check found/refinement-the-result-changes.ll {SUBTRACT} --seed 0 --count 3", status=1)


def test_jobs_do_not_change_the_report(cli):
    reports = [cli(f"check - {SUBTRACT} --seed 0 --count 4 -j {n}", SUM, 1).out for n in (1, 2)]
    assert len({re.sub(r"in \d+ s", "", report) for report in reports}) == 1


def test_jobs_change_neither_the_small_cases_nor_the_survivors(cli):
    line = f"check --load {EVEN} --mutate --seed 3 --count 4 --only soundness"
    one, two = (cli(f"{line} -j {jobs}").out.partition("\n")[2] for jobs in (1, 2))
    assert one == two
    assert "12 small cases" in one
    assert "even.py:13: `0` -> `1`" in one


def test_a_tool_that_fails_on_some_input(cli):
    out = cli("check - --tool \"sed '/xor/q3'\" --count 1", SUM, status=1).out
    assert "the tool ends with status 3" in out
    assert "mul" not in out


def test_the_time_limit_holds_even_within_a_module(cli):
    start = time.monotonic()
    slow = "--tool \"sed '/xor/e sleep 30'\""
    assert "time ran out" in cli(f"check - {slow} --time 0.5", SUM, status=1).err
    assert time.monotonic() - start < 10


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("--tool no-such-program", 1, "the tool cannot be started"),
        ("--tool true", 1, "writes nothing"),
        ("--passes attributer", 1, "no pass named 'attributer'"),
        ("missing.ll", 1, "missing.ll"),
        ("--tool cat --passes verify", 2, "not both"),
        ("--attribute nounwnd", 2, "nounwind"),
        ("--only sondness", 2, "soundness"),
        ("--without undefs", 2, "undef"),
        ("--mutate", 2, "name its file with --load"),
        ("--mutate --passes verify", 2, "not for --passes"),
        ("--count 0", 2, "must be positive"),
        ("--time nan", 2, "must be positive"),
    ],
)
def test_a_mistake_is_named(cli, line, status, message):
    assert message in cli(f"check {line}", status=status).err


def test_a_terminal_gets_a_progress_line(tmp_path):
    impatient = tmp_path / "impatient.py"
    impatient.write_text("from attributor.cli import progress\nprogress.PATIENCE = 0")
    ours, theirs = pty.openpty()
    flags = ["--attribute=nofree", "--count=2", "--seed=0", f"--load={impatient}"]
    command = [sys.executable, "-m", "attributor", "check", *flags]
    environment = os.environ | {"TERM": "xterm"}
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=theirs, env=environment, check=True)
    shown = os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    assert b"100%: 2 modules, 0 kinds of failure" in shown


@pytest.mark.parametrize("package", ["lds", "implicit"])
def test_an_amdgpu_kit_passes_its_pass_and_fails_a_tool_that_does_nothing(cli, tmp_path, package):
    kit = import_module(f"amdgpu.{package}.testing").KIT
    (tmp_path / "kit.py").write_text(f"from amdgpu.{package}.testing import KIT")
    (tmp_path / "in.ll").write_text(kit.generate(0, kit.features, ()))
    check = "check in.ll --load kit.py --seed 0 --count 1"
    assert "compared runs" in cli(f"{check} --passes {kit.passes[0]}").out
    assert "FAILED" in cli(f"{check} --kit {kit.name} --tool cat", status=1).out


ECHO = """
declare i32 @getchar()
define internal i32 @length(i32 %words) {
  %byte = call i32 @getchar()
  %sum = add i32 %words, %byte
  ret i32 %sum
}
define i32 @main(i32 %argc, ptr %argv) {
  %status = call i32 @length(i32 %argc)
  ret i32 %status
}
"""
BELOW_100 = """
from attributor.attributes import values
from attributor.engine import FLAG, attribute
from attributor.testing import value_oracle

@attribute(FLAG, positions=values)
def below_100(q, value):
    return getattr(value, "name", None) == "sum"

ORACLES = {below_100: value_oracle(lambda holds, value, type: value < 100)}
"""


def test_a_program_gets_its_arguments_and_its_input(cli, tmp_path):
    (tmp_path / "echo.ll").write_text(ECHO)
    (tmp_path / "rule.py").write_text(BELOW_100)
    out = cli("check --on echo.ll --load rule.py -- -x", "a").out
    assert out.startswith("the program exited with 99,")
    assert out.endswith("no false fact\n")
    out = cli("check --on echo.ll --load rule.py -- -x y", "a", status=1).out
    assert "is 100" in out
    assert out.endswith("FAILED soundness: below_100\n")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--on echo.ll --passes attributor", "--passes does not go with --on"),
        ("--on echo.ll --max-steps 0", "at least 1"),
        ("--max-steps 5", "goes with --on"),
    ],
)
def test_flags_that_do_not_go_with_a_program(cli, tmp_path, flags, cause):
    (tmp_path / "echo.ll").write_text(ECHO)
    assert cause in cli(f"check {flags}", status=2).err


DOORS = """
from attributor.checkers import Becomes, Typestate
from attributor.dataflow import Finding, Report
from attributor.dataflow.llvm import RESULT
from attributor.testing import LibraryFunction

doors = Typestate(
    "door",
    {"door": "A door is shut twice."},
    calls={"door": Becomes("open", RESULT), "SHUTTING": Becomes("shut")},
    errors={("shut", "shut"): Report("door", "it is shut twice")},
)
LIBRARY = [
    LibraryFunction("ptr @door()", lambda machine: machine.allocate(0), is_handle=True),
    LibraryFunction("void @shut(ptr)", lambda machine, door: None, arguments={0: "@door"}),
]

def shut_twice(run):
    shut = [call.arguments[0] for call in run.calls_of("shut")]
    return [Finding("door", None, "a door is shut twice")] * (len(set(shut)) < len(shut))

ORACLES = {doors: shut_twice}
"""


def test_a_loaded_checker_with_its_library(cli, tmp_path):
    (tmp_path / "right.py").write_text(DOORS.replace("SHUTTING", "shut"))
    (tmp_path / "wrong.py").write_text(DOORS.replace("SHUTTING", "close"))
    flags = "--checker door --seed 0 --count 8"
    assert "bugs in runs" in cli(f"check --load right.py {flags}").out
    assert "FAILED findings: door" in cli(f"check --load wrong.py {flags}", status=1).out
    assert "give --checker or --mutate" in cli(f"check {flags} --mutate", status=2).err


LEAVES = """
from attributor import ir
from attributor.attributes import call_targets, calls
from attributor.engine import FLAG, attribute
from attributor.testing import calls_at

@attribute(FLAG, positions=calls)
def calls_a_method(q, call):
    targets = q.get(call_targets, call)
    is_indirect = not isinstance(call.callee, ir.Function)
    return is_indirect and bool(targets) and all("method" in each.name for each in targets)

def others(run, call, holds):
    return [each for each in calls_at(run, call) if "method" not in each.function.name]

ORACLES = {calls_a_method: others}
"""


NEVER_RETURNS = """
from attributor.attributes import functions, noreturn
from attributor.engine import FLAG, attribute
from attributor.testing import ORACLES as CORE

@attribute(FLAG, positions=functions)
def never_returns(q, function):
    return {}

ORACLES = {{never_returns: CORE[noreturn]}}
"""


def test_a_saved_counterexample_passes_once_the_rule_claims_nothing_about_it(cli, tmp_path):
    (tmp_path / "sum.ll").write_text(SUM)
    (tmp_path / "wrong.py").write_text(NEVER_RETURNS.format("True"))
    (tmp_path / "fixed.py").write_text(NEVER_RETURNS.format("q.get(noreturn, function)"))
    line = "check --attribute never_returns --only soundness --seed 0 --count 2 --load"
    cli(f"{line} wrong.py sum.ll --save found", status=1)
    saved = "found/soundness-never_returns.ll"
    assert "FAILED" in cli(f"{line} wrong.py {saved}", status=1).out
    assert "claims nothing about the saved modules" in cli(f"{line} fixed.py {saved}").out
    assert "tested nothing" in cli(f"{line} fixed.py sum.ll", status=1).err


def test_a_loaded_rule_gets_the_call_graph_and_its_modules(cli, tmp_path):
    (tmp_path / "mine.py").write_text(LEAVES)
    line = "check --load mine.py --attribute calls_a_method --only soundness --seed 0 --count 8"
    assert "the check tested nothing" in cli(line, status=1).err
    assert "claims tested" in cli(f"{line} --call-graph points-to --closed-world").out
