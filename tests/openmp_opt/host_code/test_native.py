"""Programs run against libomp before and after the pass."""

import os
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from attributor import ir, parse_module, run_passes
from attributor.cli import main
from openmp_opt.host.testing import generate

PROGRAM = Path(__file__).with_name("program.c")
LIBOMP = Path("/usr/lib/llvm-19/lib/libomp.so")
FRONT_END = ["-fopenmp", "-O1", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-o", "-"]
# With these a team has the size that it asks for, and an idle thread sleeps.
SETTINGS = {"OMP_NUM_THREADS": "2", "KMP_DYNAMIC_MODE": "thread_limit", "KMP_BLOCKTIME": "0"}


@pytest.fixture
def output_of(llvm, tmp_path):
    if not LIBOMP.exists():
        pytest.skip("libomp-19-dev is not installed")

    def run(text, *libraries):
        program = tmp_path / "program"
        link = ["-x", "none", LIBOMP, *libraries, "-o", program]
        llvm.run("clang-22", "-w", "-x", "ir", "-", *link, stdin=text)
        environment = os.environ | SETTINGS
        return subprocess.run([program], env=environment, capture_output=True, check=True).stdout

    return run


def optimised(text):
    run_passes(module := parse_module(text), "openmp-opt,verify")
    return module


def calls_in(function):
    return Counter(e.callee.name for e in function.instructions() if isinstance(e, ir.Call))


@pytest.mark.parametrize(("clang", "language"), [("clang-19", "c"), ("clang-22", "c++")])
def test_a_program_prints_the_same_with_fewer_calls(llvm, output_of, clang, language):
    text = llvm.run(clang, *FRONT_END, "-g", "-x", language, PROGRAM)
    module = optimised(text)
    expectations = re.findall(r"// (.*)\nvoid (\w+)", PROGRAM.read_text())
    assert len(expectations) == 8
    for counts, name in expectations:
        expected = {callee: int(count) for callee, count in map(str.split, counts.split(", "))}
        calls = calls_in(module.function(name))
        assert {callee: calls[callee] for callee in expected} == expected, name
    assert output_of(module.text(), "-lstdc++") == output_of(text, "-lstdc++") != b""


def test_a_fortran_program_loses_its_idle_region(llvm, output_of):
    flags = ["-fopenmp", "-O1", "-mllvm", "-openmp-opt-disable", "-S", "-emit-llvm", "-o", "-"]
    text = llvm.run("flang-22", *flags, PROGRAM.with_suffix(".f90"))
    module = optimised(text)
    calls = calls_in(module.function("_QQmain"))
    assert calls["__kmpc_fork_call_if"] == calls["omp_get_max_threads"] == 0
    runtime = llvm.run("flang-22", "-print-resource-dir").strip()
    libraries = [*Path(runtime).rglob("libflang_rt.runtime.a"), "-lm"]
    assert output_of(module.text(), *libraries) == output_of(text, *libraries) == b"222"


@pytest.mark.parametrize("seed", range(3))
def test_a_generated_program_prints_the_same(output_of, seed):
    text = generate(seed)
    assert output_of(optimised(text).text()) == output_of(text) != b""


@pytest.mark.parametrize(
    ("options", "is_deleted"), [([], True), (["--whole-program"], True), (["--passes="], False)]
)
def test_the_launcher_runs_the_pass_for_openmp(llvm, tmp_path, options, is_deleted):
    llvm.need("clang-22")
    source, output = tmp_path / "idle.c", tmp_path / "idle.o"
    source.write_text("void f(void) {\n#pragma omp parallel\n;\n}\n")
    command = ["clang-22", "-fopenmp", "-O2", "-c", str(source), "-o", str(output)]
    assert main(["cc", *options, *command]) == 0
    assert ("__kmpc_fork_call" not in llvm.run("llvm-nm-22", output)) == is_deleted
