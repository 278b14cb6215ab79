"""`make bench` measures what it says and judges it rightly. Nothing here asserts on a time."""

import json
import sys
import types

import pytest

from benchmarks.speed import __main__ as bench
from benchmarks.speed import engines, facts
from benchmarks.speed.processes import Failure, measure
from benchmarks.speed.results import Limit, Row, Table, as_markdown, exit_status, mean_of
from benchmarks.workload import generate


def run(folder, *arguments):
    status = bench.main([*arguments, "--output", str(folder)])
    return status, json.loads((folder / "results.json").read_text())


def test_a_small_run_writes_figures_verdicts_and_a_plot(llvm, tmp_path):
    llvm.need("opt-22")
    sections = ["table", "memory", "growth", "engine", "startup"]
    status, results = run(tmp_path, *sections, "--rows", "web", "--scale", "0.002")
    assert results["version"] == 1
    assert list(results["sections"]) == sections
    verdicts = {row["verdict"] for rows in results["sections"].values() for row in rows}
    assert verdicts <= {"met", "missed", None}
    assert status == ("missed" in verdicts)
    (beside,), (growth,) = results["sections"]["table"], results["sections"]["growth"]
    assert beside["limits"] == [{"figure": "ratio", "bound": 1.5, "at_least": False}]
    assert min(beside["figures"]["facts"]["attributes"]) > 0
    assert growth["figures"]["sizes"] == [2, 20]
    assert growth["figures"]["seconds"][0] == beside["figures"]["seconds"], "one run serves both"
    assert "| web 2 | `attributor` |" in (tmp_path / "results.md").read_text(encoding="utf-8")
    assert (tmp_path / "growth.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("time", "rate", "verdict"), [(13, 3, "met"), (13.01, 3, "missed"), (13, 2.99, "missed")]
)
def test_a_row_must_meet_all_its_limits(time, rate, verdict):
    row = Row("a", {"time": time, "rate": rate}, [Limit("time", 13), Limit("rate", 3, True)])
    table = Table("T", {"Name": "{name}"}, [row, Row("unjudged")])
    assert f"| a | ≤ 13, ≥ 3 | {verdict} |" in as_markdown(table)
    assert exit_status({"t": table}) == (verdict == "missed")


@pytest.mark.parametrize(
    ("rounds", "verdict"),
    [([0.5, 0.01], "met"), ([0.5, 0.02], "missed"), ([0.001, None], "failed")],
)
def test_the_best_round_decides_unless_one_fails(rounds, verdict, tmp_path, monkeypatch):
    fractions = iter(rounds)

    def measure_updates(scale):
        if (fraction := next(fractions)) is None:
            raise RuntimeError("the facts differ")
        return {"a leaf": fraction}

    stand_in = types.SimpleNamespace(measure=measure_updates)
    monkeypatch.setitem(sys.modules, "benchmarks.incremental", stand_in)
    status, results = run(tmp_path, "incremental", "--repeat", "2")
    assert [row["verdict"] for row in results["sections"]["incremental"]] == [verdict]
    assert status == (verdict != "met")


def test_peak_memory_is_the_childs_alone():
    ballast = b"x" * 150 * 2**20
    assert 50 < measure([sys.executable, "-c", "b'x' * 50 * 2**20"]).megabytes < len(ballast) >> 20


@pytest.mark.parametrize(
    ("code", "message"),
    [("raise SystemExit('no')", "exited with 1: no"), ("import os; os.abort()", "died: Abort")],
)
def test_a_process_that_fails_has_no_cost(code, message):
    with pytest.raises(Failure, match=message):
        measure([sys.executable, "-c", code])


def test_a_solver_with_a_wrong_answer_has_no_rate():
    def idle(graph):
        return lambda: [engines.ALL for _ in graph.nodes]

    with pytest.raises(Failure, match="idle did not reach the fixpoint"):
        engines.race([engines.ours, idle], 50, 1)


def test_only_new_facts_on_functions_that_both_keep_count():
    def module(**functions):
        return "".join(f"define void @{n}({p}) {{\n  ret void\n}}\n" for n, p in functions.items())

    before = module(f="ptr nonnull align 4 %p", g="ptr %p", h="i32 %n, ptr nonnull %p")
    ours = module(
        f="ptr noundef nonnull align 8 %p", g="ptr nonnull %p", h="i32 %n, ptr nonnull %p"
    )
    theirs = module(f="ptr noundef nonnull align 4 %p", h="ptr nonnull %p")
    assert facts.count("attributor", before, ours, theirs) == {"attributes": (2, 1)}


@pytest.mark.parametrize(("parameter", "expected"), [("i32 %n", 0), ("ptr align 1 %p", 2)])
def test_an_empty_claim_does_not_count(parameter, expected):
    after = f"define void @f({parameter}) #0 {{\n  ret void\n}}\n"
    before = after.replace(" align 1", "")
    after += "attributes #0 = { memory(readwrite, argmem: none) }\n"
    assert facts.count("attributor", before, after, before) == {"attributes": (expected, 0)}


@pytest.mark.parametrize(
    ("family", "passes", "kind", "expected"),
    [
        ("omp", "openmp-opt", "kernel facts", 10),  # 3 SPMD, 3 without the loop, 4 not nested
        ("omp", "openmp-opt", "runtime calls removed", 4),
        ("lds", "amdgpu-lower-module-lds", "kernels with a frame", 4),
    ],
)
def test_a_gpu_pass_counts_and_doing_nothing_does_not(family, passes, kind, expected, llvm):
    before = llvm.verify(generate(family, 4))
    after = llvm.run("opt-22", "-S", f"-passes={passes}", stdin=before)
    assert facts.count(passes, before, before, after)[kind] == (0, expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["startup"], "opt-22 is not on PATH"),
        (["table", "--runtime", "none.bc"], "the device runtime none.bc is missing"),
        (["tables"], "no section is named 'tables'"),
        (["memory", "--rows", "cfg"], "no chosen section has a row 'cfg'"),
        (["--scale", "0"], "--scale must be above 0"),
    ],
)
def test_a_run_that_cannot_start_says_why(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SystemExit) as stop:
        run(tmp_path, *arguments)
    assert stop.value.code == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("expected", "verdicts"), [("7\n", {"met", "missed"}), ("8\n", {"failed"})]
)
def test_a_real_program_is_timed_counted_and_run(expected, verdicts, llvm, tmp_path):
    llvm.need("opt-22", "clang++-22")
    (tmp_path / "lua.ll").write_text("""
    @format = constant [4 x i8] c"%d\\0A\\00"
    declare i32 @printf(ptr, ...)
    define i32 @next(i32 %x) { %y = add i32 %x, 1  ret i32 %y }
    define i32 @main() {
      %seven = call i32 @next(i32 6)
      call i32 (ptr, ...) @printf(ptr @format, i32 %seven)
      ret i32 0
    }""")
    (tmp_path / "lua.input").touch()
    (tmp_path / "lua.expected").write_text(expected)
    _, results = run(tmp_path, "file", "question", "--rows", "lua", "--programs", str(tmp_path))
    (row,) = results["sections"]["file"]
    assert row["verdict"] in verdicts
    assert len(results["sections"]["question"]) == 2
    if not row["failure"]:
        for column in ("ours", "fixpoint", "capped"):
            assert row["figures"][f"{column}_figures"]["is_right"]
            assert row["figures"][f"{column}_figures"]["facts"] > 0


def test_the_mean_is_geometric_and_has_its_own_limit():
    mean = mean_of([Row("a", {"ratio": 0.25}), Row("b", {"ratio": 4})], 0.8)
    table = Table("T", {"Name": "{name}", "Size": "{size}", "Ratio": "{ratio:.2f}"}, [mean])
    assert "| Geometric mean |  | 1.00 | ≤ 0.8 | missed |" in as_markdown(table)
