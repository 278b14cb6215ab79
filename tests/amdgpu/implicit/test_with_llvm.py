"""The pass and `hidden_arguments`, judged by what llc lists."""

import re
from pathlib import Path

import pytest

from amdgpu.implicit import hidden_arguments
from attributor import solve
from attributor.ir import parse_module
from attributor.passes import run_passes
from tests.amdgpu.implicit.modules import OBTAIN, function, kernel, listed_by_llc, load, module_of

HERE = Path(__file__).parent
LIBRARIES = Path("/usr/lib/x86_64-linux-gnu/amdgcn/bitcode")
OPTIONAL = {
    "hostcall_buffer",
    "multigrid_sync_arg",
    "heap_v1",
    "default_queue",
    "completion_action",
    "queue_ptr",
}

DYNAMIC = "store volatile i8 0, ptr addrspace(3) @dynamic"
KERNELS = "".join(
    [
        "@dynamic = external addrspace(3) global [0 x i8]\ndeclare void @foreign()\n",
        function(DYNAMIC, attributes="noinline"),
        kernel(name="none", parameters="i32 %a"),
        kernel(OBTAIN, name="base", parameters="i8 %a, <3 x i32> %b, i8 %c"),
        kernel(
            OBTAIN,
            name="by_reference",
            parameters="i8 %a, ptr addrspace(4) byref([3 x i8]) align 64 %b",
        ),
        kernel(OBTAIN, load(24), load(80), name="prints"),
        kernel(OBTAIN, load(200), name="queue"),
        kernel("call void @foreign()", name="unknown"),
        kernel(
            "call void @foreign()", name="short", attributes='"amdgpu-implicitarg-num-bytes"="36"'
        ),
        kernel(
            "call void @foreign()", name="empty", attributes='"amdgpu-implicitarg-num-bytes"="0"'
        ),
        kernel(OBTAIN, DYNAMIC, name="dynamic_own"),
        kernel(OBTAIN, "call void @f()", name="dynamic_below"),
        kernel(OBTAIN, name="dynamic_given", parameters="ptr addrspace(3) %p"),
    ]
)
FORMATS = '!llvm.printf.fmts = !{!0}\n!0 = !{!"1:0:hi"}\n'
PRINTF = (
    '@hi = addrspace(4) constant [3 x i8] c"hi\\00"\ndeclare i32 @printf(ptr addrspace(4), ...)\n'
)
PRINTF += kernel("call i32 (ptr addrspace(4), ...) @printf(ptr addrspace(4) @hi)", name="opencl")


def shown_and_listed(llvm, module):
    solved = solve(module, [hidden_arguments]).values(hidden_arguments)
    shown = {kernel.name: sorted(value) for kernel, value in solved.items()}
    run_passes(module, "amdgpu-attributor")
    return shown, listed_by_llc(llvm, module)


@pytest.mark.parametrize("version", [400, 500, 600])
@pytest.mark.parametrize(
    ("cpu", "more"),
    [("gfx803", ""), ("gfx90a", FORMATS), ("gfx1100", PRINTF)],
    ids=["old", "formats", "printf"],
)
def test_the_hidden_arguments_are_those_that_llc_lists(llvm, cpu, more, version):
    shown, listed = shown_and_listed(llvm, module_of(KERNELS + more, cpu, version))
    assert shown == listed
    assert len(shown) >= 11


def compiled_with_libraries(llvm, version, level):
    if not (LIBRARIES / "ockl.bc").exists():
        pytest.skip("rocm-device-libs is not installed")
    flags = f"-x hip --offload-arch=gfx90a --cuda-device-only -nogpuinc -S -emit-llvm {level} -o -"
    libraries = [f"--rocm-device-lib-path={LIBRARIES}", f"-mcode-object-version={version}"]
    return llvm.run("clang-22", *flags.split(), *libraries, HERE / "hostcall_printf.hip")


def test_no_kernel_needs_more_registers_than_without_the_pass(llvm):
    def registers(text):
        assembly = llvm.run("llc-22", "-o", "-", stdin=text)
        return [int(count) for count in re.findall(r"\.vgpr_count: +(\d+)", assembly)]

    module = parse_module(text := compiled_with_libraries(llvm, 5, "-O2"))
    run_passes(module, "amdgpu-attributor")
    pairs = list(zip(registers(module.text()), registers(text), strict=True))
    assert len(pairs) == 4
    assert all(ours <= theirs for ours, theirs in pairs), pairs


@pytest.mark.parametrize(
    ("version", "level", "renamed"),
    [(5, "-O1 -Xclang -disable-llvm-passes", False), (5, "-O0", True), (4, "-O2", True)],
)
def test_only_the_kernels_that_call_the_host_get_the_buffer(llvm, version, level, renamed):
    text = compiled_with_libraries(llvm, version, level)
    assert "@__ockl_" in text
    text = re.sub(r'"amdgpu-no-[-\w]+"', "", text)
    shown, listed = shown_and_listed(
        llvm, parse_module(text.replace("@__ockl_", "@lto.") if renamed else text)
    )
    assert shown == listed
    optional = {name: {kind for *_, kind in rows} & OPTIONAL for name, rows in listed.items()}
    assert optional == {
        "k_prints": {"hostcall_buffer"},
        "k_quiet": set(),
        "k_group_size": set(),
        "k_allocates": {"hostcall_buffer", "heap_v1"} if version > 4 else {"hostcall_buffer"},
    }
