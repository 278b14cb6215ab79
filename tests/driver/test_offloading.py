"""OpenMP offloading and HIP through the launcher."""

import json
from pathlib import Path

import pytest

from tests.documents import ROOT
from tests.openmp_opt.compilers import PROGRAMS
from tests.openmp_opt.host import Host

OFFLOAD = "-O2 -fopenmp -nogpuinc -nogpulib"
NVIDIA = f"{OFFLOAD} --offload-arch=sm_90 --cuda-feature=+ptx78 --cuda-path=/nonexistent"
HIP = f"-O2 -nogpuinc -nogpulib --offload-arch=gfx90a -I{Path(__file__).with_name('include')}"
# LLVM's openmp-opt makes every thread run this kernel's loops.
KERNEL = PROGRAMS / "region_after_false_if_clause.c"
RIGHT = [*(f"{i}={i + 1}" for i in range(64)), "200=3"]


def stages():
    entries = [json.loads(path.read_text()) for path in Path("report").iterdir()]
    return sorted((each["stage"], each["processor"], each["subject"]) for each in entries)


def test_llvms_openmp_opt_is_kept_off_the_compilation(attributor, shell, llvm, folder):
    line = f"clang-19 {NVIDIA} --offload-device-only -S -emit-llvm {KERNEL} -o -"
    host = Host(llvm, folder)
    assert host.run(attributor(f"cc {line}").out) == RIGHT
    assert host.run(shell(line).out) != RIGHT


def test_llvms_openmp_opt_is_kept_off_the_link(attributor, shell, llvm, folder):
    def result_of_the_last_module():
        (last,) = folder.glob("kernel.so*.postopt.bc")
        text = llvm.run("llvm-dis-19", last, "-o", "-")
        last.unlink()
        return Host(llvm, folder).run(text)

    attributor(f"cc clang-19 {NVIDIA} -foffload-lto -fPIC -c {KERNEL} -o kernel.o")
    # Without CUDA the link fails, but after the step that we want.
    link = "clang-19 -O2 -fopenmp --offload-link -shared kernel.o -o kernel.so"
    link += " -lomptarget.devicertl -Wl,--save-temps"
    attributor(f"cc {link}", None)
    assert result_of_the_last_module() == RIGHT
    shell(link, None)
    assert result_of_the_last_module() != RIGHT


def test_the_stages_of_openmp_and_a_link_without_the_launcher(attributor, shell, llvm):
    llvm.need("clang-linker-wrapper-19")
    compiler = f"clang-19 {OFFLOAD} --offload-arch=gfx90a -fPIC"
    attributor(f"cc --report report {compiler} -c {KERNEL} -o kernel.o")
    link = f"{compiler} -shared kernel.o -lomptarget.devicertl -o kernel.so"
    assert attributor(f"cc --report report --save-ir ir {link} -Wl,--fatal-warnings").err == ""
    assert stages() == [
        ("host", "", str(KERNEL)),
        ("openmp-device", "gfx90a", str(KERNEL)),
        ("openmp-linked", "gfx90a", "kernel.so"),
    ]
    # Our passes get the kernel before LLVM has inlined the runtime into it.
    (linked,) = Path("ir").glob("*.before.ll")
    assert "call void @__kmpc_parallel_51" in linked.read_text()
    assert "LLVM's openmp-opt may miscompile its kernels" in shell(link).err


def test_a_whole_program_has_both_stages_of_the_link(attributor, llvm):
    llvm.need("clang-linker-wrapper-19")
    line = f"clang-19 {OFFLOAD} --offload-arch=gfx90a -fPIC -shared {KERNEL} -lomptarget.devicertl"
    attributor(f"cc --whole-program --report report {line}")
    assert {"openmp-linked", "whole-program"} <= {stage for stage, _, _ in stages()}


def test_fortran_offloading(attributor, llvm):
    llvm.need("flang-22")
    source = PROGRAMS / "fortran.f90"
    line = f"flang-22 -O2 -fopenmp -nogpulib --offload-arch=gfx90a -c {source}"
    attributor(f"cc --report report {line}")
    assert stages() == [("host", "", str(source)), ("openmp-device", "gfx90a", str(source))]


@pytest.mark.parametrize(
    "flags", ["", "-fgpu-rdc", "--offload-new-driver", "--offload-new-driver -fgpu-rdc"]
)
def test_both_halves_of_hip(flags, attributor):
    source = str(ROOT / "examples/make/hip/rotate.hip")
    line = f"clang-22 {HIP} {flags} -fPIC -shared -no-hip-rt {source}"
    attributor(f"cc --report report --save-ir ir {line}")
    program = "a.out" if "-fgpu-rdc" in flags else source
    before, after = (next(Path("ir").glob(f"*.gfx90a.{each}.ll")) for each in ("before", "after"))
    assert "!absolute_symbol" not in before.read_text()  # the layout of LDS is ours
    assert "!absolute_symbol" in after.read_text()
    assert stages() == [("hip-device", "gfx90a", program), ("hip-host", "", source)]
    assert b"amdgcn-amd-amdhsa--gfx90a" in Path("a.out").read_bytes()


@pytest.mark.parametrize("flags", ["-foffload-lto", "--offload-new-driver"])
def test_each_hip_source_of_a_command_has_its_own_entry(flags, attributor, write):
    write({f"{name}.hip": f"__attribute__((device, used)) void {name}() {{}}" for name in "ab"})
    attributor(f"cc --report report clang-22 {HIP} {flags} -fPIC -shared -no-hip-rt a.hip b.hip")
    assert [name for stage, _, name in stages() if stage == "hip-device"] == ["a.hip", "b.hip"]
