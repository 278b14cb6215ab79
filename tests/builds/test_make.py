"""The recipes of examples/make give the same program with and without the passes."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from amdgpu.lds.testing import run_work_group
from attributor.interpreter import Buffer
from tests.documents import ROOT, blocks_of
from tests.openmp_opt.compilers import PROGRAMS
from tests.openmp_opt.host import Host

NO_GPU_FILES = "-nogpuinc -nogpulib"


@pytest.fixture
def make(llvm, tmp_path):
    """Build a project into a new folder, and give that."""

    def build(project, folder, *words, may_fail=False):
        # The path is for ld.lld, which links code for the GPU.
        linker = llvm.run("llvm-config-22", "--bindir").strip()
        scripts = Path(sys.executable).parent
        path = os.pathsep.join([str(scripts), os.environ["PATH"], linker])
        command = ["make", "-C", ROOT / "examples" / "make" / project, f"BUILD={tmp_path / folder}"]
        done = subprocess.run(
            [*command, *words],
            env={**_unset_for_make(), "PATH": path},
            capture_output=True,
            text=True,
        )
        assert may_fail or done.returncode == 0, done.stdout + done.stderr
        return tmp_path / folder

    llvm.need("make", "ld.lld-22")
    return build


def _unset_for_make():
    """An outer make would hand its flags and variables down."""
    return {
        name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "MFLAGS"))
    }


def output_of(program, stdin="", **environment):
    done = subprocess.run(
        [program], input=stdin, env=environment, capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 0, done.stderr
    return done


def test_c(make, llvm):
    llvm.need("clang-19", "llvm-link-19")
    ours = make("c", "ours", "LLVM=-19", "all", "whole")
    plain = make("c", "plain", "LLVM=-19", "PASSES=")
    for text, said in [
        ("", "0 words, 0 distinct\n"),
        ("To be, or not to; TO!", "6 words, 4 distinct\n'to' 3 times\n"),
    ]:
        for program in (plain / "words", ours / "words", ours / "words-whole"):
            assert output_of(program, text).stdout == said
    assert (plain / "table.opt.ll").read_text() == (plain / "table.ll").read_text()
    assert (ours / "table.opt.ll").read_text() != (ours / "table.ll").read_text()
    assert re.search(r"define internal .*@hash_word", (ours / "whole.opt.ll").read_text())


def test_c_beside_its_sources_and_with_warnings_as_errors(make, llvm, tmp_path):
    llvm.need("clang-19")
    shutil.copytree(ROOT / "examples" / "make" / "c", tmp_path / "copy")
    words = ["LLVM=-19", "BUILD=.", "CFLAGS=-O2 -Werror -I.", "words.o"]
    built = make(tmp_path / "copy", "copy", *words)
    assert (built / "words.opt.ll").read_text() != (built / "words.ll").read_text()


def test_the_rules_in_the_manual(make, llvm, tmp_path):
    llvm.need("clang-22")
    page = ROOT / "docs" / "how-to-use-in-a-build.md"
    [rules] = [block.text for block in blocks_of(page) if block.language == "make"]
    (tmp_path / "Makefile").write_text(".SECONDARY:\n" + rules.replace("\tclang", "\tclang-22"))
    (tmp_path / "a.c").write_text("int twice(int x) { return 2 * x; }\n")
    make(tmp_path, "", "CFLAGS=-O2 -Werror -I.", "a.o")
    assert "memory(none)" in (tmp_path / "a.opt.ll").read_text()
    assert (tmp_path / "a.o").exists()


def test_openmp(make, llvm, tmp_path):
    llvm.need("clang-19", "clang-offload-packager-19", "clang-linker-wrapper-19")
    libraries = llvm.run("llvm-config-19", "--libdir").strip()
    total = sum(i * i for i in range(64))
    expected = [*(f"{i}={total - i * i}" for i in range(64)), f"64={total}"]

    # The whole program links, with code for an AMD GPU in it. Here it runs on the host.
    words = ["LLVM=-19", f"GPUFLAGS={NO_GPU_FILES}", f"LDFLAGS=-Wl,-rpath,{libraries}"]
    for folder in (make("openmp", "ours", *words), make("openmp", "plain", *words, "PASSES=")):
        assert output_of(folder / "sums", OMP_TARGET_OFFLOAD="disabled").stdout.split() == expected
        assert b"amdgcn-amd-amdhsa--gfx90a" in (folder / "sums").read_bytes()

    nvidia, last = linked_for_nvidia(make, llvm, "openmp", tmp_path)
    before, after = ((nvidia / f"sums.device.{each}").read_text() for each in ("ll", "opt.ll"))
    assert "__kmpc_barrier_simple_spmd" in after
    assert "__kmpc_barrier_simple_spmd" not in before
    host = Host(llvm, tmp_path)
    assert host.run(before) == host.run(last) == expected


def linked_for_nvidia(make, llvm, project, tmp_path):
    """The build's folder, and its device code after LLVM's last pass, with the runtime in it."""
    flags = f"GPUFLAGS={NO_GPU_FILES} --cuda-feature=+ptx78 --cuda-path=/nonexistent"
    # The link saves its steps beside the Makefile. Without CUDA it fails, but after the one we want.
    copy = shutil.copytree(ROOT / "examples" / "make" / project, tmp_path / "sources")
    words = ["LLVM=-19", "GPU=sm_90", flags, "LDFLAGS=-Wl,--save-temps"]
    built = make(copy, "nvidia", *words, may_fail=True)
    (last,) = copy.glob("*.postopt.bc")
    return built, llvm.run("llvm-dis-19", last, "-o", "-")


@pytest.mark.parametrize(
    "left_out",
    ["", "-mllvm $(NO_OPENMP_OPT)", "-Wl,--offload-opt=$(NO_OPENMP_OPT)"],
    ids=["whole", "compile", "link"],
)
def test_the_recipe_keeps_llvms_openmp_opt_off_at_both_steps(left_out, make, llvm, tmp_path):
    llvm.need("clang-19", "clang-offload-packager-19", "clang-linker-wrapper-19")
    project = shutil.copytree(ROOT / "examples" / "make" / "openmp", tmp_path / "project")
    recipe = project / "Makefile"
    recipe.write_text(recipe.read_text().replace(left_out, ""))
    (project / "sums.c").write_text(f'#define run sums\n#include "{PROGRAMS}/false_if_clause.c"\n')
    _, last = linked_for_nvidia(make, llvm, project, tmp_path)
    expected = [*(f"{i}={i + 1}" for i in range(64)), "200=3"]
    assert (Host(llvm, tmp_path).run(last) == expected) == (not left_out)


def test_hip(make, llvm):
    llvm.need("clang-22", "clang-offload-bundler-22")
    words = [
        "LLVM=-22",
        f"GPUFLAGS={NO_GPU_FILES} -I{Path(__file__).with_name('include')}",
        f"LDLIBS={ROOT / 'tests/amdgpu/hip/programs/mock_runtime.c'}",
    ]
    ours = make("hip", "ours", *words)
    plain = make("hip", "plain", *words, "DEVICE_PASSES=", "HOST_PASSES=")

    # The mock runtime prints each launch, and tells of each push of a configuration.
    direct, pushed = (output_of(each / "rotate", ARGS="rotate=*16,4") for each in (ours, plain))
    assert direct.stdout == pushed.stdout
    assert direct.stdout.startswith("launch rotate <<<(1,1,1), (4,1,1)")
    assert (direct.stderr, pushed.stderr) == ("", "push\n")
    assert (ours / "rotate.hsaco").read_bytes() in (ours / "rotate").read_bytes()

    def words_of(numbers):
        return b"".join(number.to_bytes(4, "little") for number in numbers)

    for folder in (ours, plain):
        text = (folder / "rotate.device.opt.ll").read_text()
        arguments = [Buffer(words_of([1, 2, 3, 4])), 1]
        group = run_work_group(text, "rotate", arguments, threads=4, lowered=folder is ours)
        assert (group.run.outcome, group.faults) == ("returned", [])
        assert bytes(group.run.buffers[0]) == words_of([2, 3, 4, 1])
