"""Programs that use the C and C++ libraries print what their native builds print."""

import subprocess
from pathlib import Path

import pytest

from attributor import ir
from attributor.interpreter import run_program

PROGRAMS = Path(__file__).parents[1] / "programs"
INPUT = b"7 and the rest\nsecond line\n\nno end of line"


# Without optimisation the headers leave most members to the library. With it they work on the
# library's objects themselves, and call only its inner parts.
@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("name", sorted(path.name for path in PROGRAMS.iterdir()))
def test_a_program_prints_what_it_prints_natively(llvm, tmp_path, name, level):
    text = llvm.run("clang-22", "-w", level, "-S", "-emit-llvm", PROGRAMS / name, "-o", "-")
    llvm.run("clang++-22", "-w", "-x", "ir", "-", "-o", tmp_path / "native", stdin=text)
    native = subprocess.run(["./native"], cwd=tmp_path, input=INPUT, capture_output=True)
    run = run_program(ir.parse_module(text), stdin=INPUT, lenient=False)
    assert run.stdout.decode() == native.stdout.decode(), run
    assert str(run) == f"exited {native.returncode}"
    assert b"".join(e.values[0] for e in run.output if e.kind == "stderr") == native.stderr
