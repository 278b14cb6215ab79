"""The lowered module, as llc and lld see it."""

import subprocess
from pathlib import Path

import pytest

from amdgpu.lds.testing import generate, lower
from amdgpu.lds.variables import variables_of
from attributor import ir
from attributor.passes import run_passes
from tests.amdgpu.lds.modules import (
    PASS,
    call,
    dynamic,
    function,
    kernel,
    launch_sizes,
    lowered,
    owned,
    sizes,
    use,
    variable,
)

SAMPLES = Path(__file__).parent / "samples"
NEEDED = {
    "lds_calls": {"k_all": 1168, "k_wide": 1040, "k_flags": 16, "k_pair": 192, "k_none": 0},
    "lds_indirect": {"k_indirect": 264, "k_plain": 0},
    "lds_dynamic": {"k_direct": 0, "k_callee": 0, "k_mixed": 16},
    "lds_fnptr_tight": {"k_select": 192, "k_pure": 0, "k_light": 64, "k_heavy": 16384},
}
HIP = "-x hip --offload-arch=gfx90a --cuda-device-only -nogpuinc -nogpulib -S -emit-llvm -o -"
NO_PROMOTION = "-disable-promote-alloca-to-lds"


def compiled(llvm, text, *flags, version=22):
    """llc only warns of LDS that it cannot find, and compiles the access to a trap."""
    llvm.need(f"llc-{version}")
    command = [f"llc-{version}", "-mcpu=gfx90a", *flags]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize("level", ["-O1 -Xclang -disable-llvm-passes", "-O2 -g"])
@pytest.mark.parametrize("sample", NEEDED)
def test_a_sample_gets_the_lds_that_it_needs_and_links(llvm, tmp_path, sample, level):
    text = lower(llvm.run("clang-22", *HIP.split(), *level.split(), SAMPLES / f"{sample}.hip"))
    assert launch_sizes(compiled(llvm, text, NO_PROMOTION)) == NEEDED[sample]
    compiled(llvm, text, "-filetype=obj", "-o", tmp_path / "k.o")
    llvm.run("ld.lld-22", "-shared", tmp_path / "k.o", "-o", tmp_path / "k.hsaco")


@pytest.mark.parametrize("sample", NEEDED)
def test_what_llvm_has_lowered_comes_back_unchanged(llvm, sample):
    text = llvm.run("clang-22", *HIP.split(), "-O1", SAMPLES / f"{sample}.hip")
    text = llvm.run("opt-22", "-S", "-passes=amdgpu-lower-module-lds", stdin=text)
    assert lower(text) == text


def test_a_callee_that_uses_dynamic_lds_gives_the_kernel_its_size(llvm):
    module = lowered(dynamic("d"), function("f", use("d")), kernel("k", call("f")))
    assert "hidden_dynamic_lds_size" in compiled(llvm, module.text())


def test_llc_leaves_room_for_callees_when_it_promotes_an_alloca(llvm):
    lines = (
        "%a = alloca [4 x i32], addrspace(5)",
        "%p = getelementptr inbounds i32, ptr addrspace(5) %a, i32 %i",
        "store i32 1, ptr addrspace(5) %p",
        "%v = load i32, ptr addrspace(5) %a",
        "store i32 %v, ptr addrspace(1) %out",
        call("use_big"),
    )
    options = {
        "parameters": "ptr addrspace(1) %out, i32 %i",
        "tail": '"amdgpu-flat-work-group-size"="1,64"',
    }

    def size_beside(big):
        text = lowered(owned("big", big), kernel("k", *lines, **options)).text()
        return launch_sizes(compiled(llvm, text, "-disable-promote-alloca-to-vector"))["k"]

    assert (size_beside(16), size_beside(65000)) == (16 + 1024, 65000)


def test_llc_19_accepts_the_addresses(llvm):
    parts = variable("a", 9, 1), variable("b", 9, 1), kernel("k", use("a"), use("b"))
    text = lowered(*parts, llvm_version=19).text()
    assert launch_sizes(compiled(llvm, text, version=19)) == {"k": 25}


def test_named_barriers_stay_for_llc(llvm):
    signal = "call void @llvm.amdgcn.s.barrier.signal.var(ptr addrspace(3) @b, i32 2)"
    module = lowered(
        '@b = internal addrspace(3) global target("amdgcn.named.barrier", 0) poison\n',
        "declare void @llvm.amdgcn.s.barrier.signal.var(ptr addrspace(3), i32)\n",
        variable("a", 12),
        function("f", signal, use("a")),
        kernel("k", call("f")),
    )
    assembly = llvm.run("llc-22", "-mcpu=gfx1250", stdin=module.text())
    assert launch_sizes(assembly) == {"k": 12}


def test_constant_expressions_become_instructions(llvm):
    address = "ptrtoint (ptr addrspace(3) @a to i32)"
    lanes = f"insertelement (<2 x i32> zeroinitializer, i32 {address}, i32 {address})"
    mixed = f"shufflevector (<2 x i32> {lanes}, <2 x i32> undef, <2 x i32> zeroinitializer)"
    lane = f"extractelement (<2 x i32> {mixed}, i32 {address})"
    body = function("f", f"store i32 xor (i32 {lane}, i32 1), ptr addrspace(3) @a")
    module = lowered(variable("a", 4), body, kernel("k", call("f")), strategy="table")
    llvm.verify(module.text())
    assert [each.opcode for each in module.function("f").instructions()][4:-2] == [
        *("ptrtoint", "insertelement", "shufflevector", "extractelement", "xor")
    ]


TYPES = [
    *("i8", "i24", "i64", "i128", "half", "double", "ptr", "ptr addrspace(3)", "<3 x i8>"),
    *("<2 x float>", "<2 x ptr addrspace(3)>", "{ i8 }", "<{ i8, i32 }>", "[2 x { i16 }]"),
    *("[16 x i8]", "[17 x i8]", "[0 x { i32 }]"),
]


@pytest.mark.parametrize(
    "layout", ["", "e-p3:32:32:64-i8:8:16-i64:32:128-f16:16:64-v64:32:256-a:0:16-A5"]
)
def test_an_unstated_alignment_is_the_one_that_the_optimiser_relies_on(llvm, layout):
    text = (
        f'target datalayout = "{layout}"\n' * bool(layout) + 'target triple = "amdgcn-amd-amdhsa"\n'
    )
    for n, type in enumerate(TYPES):
        text += f"@v{n} = internal addrspace(3) global {type} poison\n"
        text += f"@e{n} = external addrspace(3) global {type}\n"
    names = [f"{kind}{n}" for n in range(len(TYPES)) for kind in "ve"]
    text += kernel("k", *(f"{use(name)}, align 1" for name in names))
    optimised = ir.parse_module(llvm.run("opt-22", "-S", "-passes=infer-alignment", stdin=text))
    stores = list(optimised.function("k").instructions())[:-1]
    ours = {each.symbol.name: each.align for each in variables_of(ir.parse_module(text))}
    assert ours == {store.pointer.name: store.align for store in stores}


def test_a_defined_dynamic_variable_starts_at_its_preferred_alignment(llvm):
    parts = variable("a", 4), "@d = addrspace(3) global [0 x { i32 }] poison\n"
    text = lowered(*parts, kernel("k", use("a"), use("d"))).text()
    assert launch_sizes(compiled(llvm, text)) == {"k": 8}


# llc 19 crashes on about half of the generated modules, lowered or not.
@pytest.mark.parametrize(
    ("seed", "version"), [*((seed, 22) for seed in range(6)), (5, 19), (7, 19)]
)
def test_llc_reserves_the_frame_of_a_generated_kernel(llvm, seed, version):
    strategy = ["hybrid", "table", "module"][seed % 3]
    module = ir.parse_module(generate(seed).text, llvm_version=version)
    run_passes(module, PASS, options={f"{PASS}-strategy": strategy})
    text = module.text()
    reserved = launch_sizes(llvm.run(f"llc-{version}", "-O0", stdin=text))
    for name, size in sizes(ir.parse_module(text)).items():
        # Before a kernel's own dynamic LDS, llc pads.
        assert 0 <= reserved[name] - int((size or "0").split(",")[0]) < (8 if "@d0" in text else 1)
