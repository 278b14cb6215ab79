"""The projects of examples/make give the same program with and without the launcher."""

import re
import shutil
from pathlib import Path

import pytest

from amdgpu.lds.testing import run_work_group
from attributor.interpreter import Buffer
from tests.documents import ROOT

NO_GPU_FILES = "-nogpuinc -nogpulib"
TEXT, COUNTED = "To be, or not to; TO!", "6 words, 4 distinct\n'to' 3 times\n"


@pytest.fixture
def example(llvm, folder):
    llvm.need("make")
    return lambda name: shutil.copytree(ROOT / "examples/make" / name, folder, dirs_exist_ok=True)


def test_c(example, shell, attributor):
    example("c")
    shell("make LLVM=-22 -j2 OPTIONS='--report report'")
    assert shell("build/words", stdin=TEXT).out == COUNTED
    assert "3 modules" in attributor("cc --report report").out


def test_cmake_with_the_whole_program(example, shell, attributor, llvm):
    llvm.need("cmake")
    example("c")
    launcher = "'attributor;cc;--whole-program;--save-ir=ir'"
    shell(
        "cmake -B build -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_COMPILER=clang-22"
        f" -DCMAKE_C_COMPILER_LAUNCHER={launcher} -DCMAKE_C_LINKER_LAUNCHER={launcher}"
        " -DCMAKE_EXPORT_COMPILE_COMMANDS=ON && cmake --build build"
    )
    assert shell("build/words", stdin=TEXT).out == COUNTED
    joined = Path("build/ir/words.whole-program.before.ll").read_text()
    assert re.search(r"define internal .*@table_add", joined)
    attributor("link build -o words.bc")
    assert "summarise" in attributor("calls words.bc").out


def test_openmp(example, shell, llvm):
    llvm.need("clang-19", "clang-linker-wrapper-19")
    example("openmp")
    libraries = llvm.run("llvm-config-19", "--libdir").strip()
    said = shell(
        f"make LLVM=-19 GPUFLAGS='{NO_GPU_FILES}' LDFLAGS=-Wl,-rpath,{libraries}"
        " LDLIBS='-lomptarget -lomptarget.devicertl' OPTIONS=-pass-remarks=openmp-opt"
    ).err
    assert "OMP120" in said
    assert b"amdgcn-amd-amdhsa--gfx90a" in Path("build/sums").read_bytes()
    total = sum(i * i for i in range(64))
    expected = [*(f"{i}={total - i * i}" for i in range(64)), f"64={total}"]
    assert shell("OMP_TARGET_OFFLOAD=disabled build/sums").out.split() == expected


def test_hip(example, shell):
    example("hip")
    make = (
        f"make LLVM=-22 GPUFLAGS='{NO_GPU_FILES} -I{Path(__file__).with_name('include')}'"
        f" LDLIBS={ROOT / 'tests/amdgpu/hip/programs/mock_runtime.c'}"
    )
    shell(f"{make} OPTIONS='--save-ir ir' && {make} LAUNCHER= BUILD=plain")

    # The mock runtime prints each launch, and tells of each push of a configuration.
    direct, pushed = (shell(f"ARGS='rotate=*16,4' {each}/rotate") for each in ("build", "plain"))
    assert direct.out == pushed.out
    assert direct.out.startswith("launch rotate <<<(1,1,1), (4,1,1)")
    assert (direct.err, pushed.err) == ("", "push\n")

    def words_of(numbers):
        return b"".join(number.to_bytes(4, "little") for number in numbers)

    text = Path("ir/rotate.hip.hip-device.gfx90a.after.ll").read_text()
    arguments = [Buffer(words_of([1, 2, 3, 4])), 1]
    group = run_work_group(text, "rotate", arguments, threads=4, lowered=True)
    assert (group.run.outcome, group.faults) == ("returned", [])
    assert bytes(group.run.buffers[0]) == words_of([2, 3, 4, 1])
