"""What each front end emits is understood, and its own LLVM takes what comes back."""

import pytest

from attributor.ir import Call, Function
from tests.openmp_opt.compilers import (
    GENERIC,
    SPMD,
    TRIPLES,
    TURNED,
    calls,
    kernels_of,
    modes,
    numbers,
    optimised,
)
from tests.openmp_opt.handwritten import outline

BLOCK_SIZE = "__kmpc_get_hardware_num_threads_in_block"
RUNTIMES = {"sm_90": "nvptx-sm_90", "gfx90a": "amdgpu-gfx90a"}


def check_with_llvm(llvm, module, version, gpu):
    llvm.verify(module.text(), version)
    features = ["-mattr=+ptx78"] if gpu == "sm_90" else []
    assert llvm.run(f"llc-{version}", "-O0", f"-mcpu={gpu}", *features, stdin=module.text())


@pytest.mark.parametrize("debug", [(), ("-g",)], ids=["plain", "debug"])
@pytest.mark.parametrize("gpu", TRIPLES)
@pytest.mark.parametrize(
    ("name", "version", "expected"),
    [
        ("two_kernels", 16, [SPMD, GENERIC]),  # here the runtime is told mode 2, and the host 3
        ("two_kernels", 19, [TURNED, GENERIC]),
        ("two_kernels", 22, [TURNED, GENERIC]),
        ("fortran", 22, [TURNED] * 4),
    ],
    ids=["clang-16", "clang-19", "clang-22", "flang-22"],
)
def test_a_front_end(name, version, expected, gpu, debug, llvm, compiled):
    module, _ = optimised(compiled(name, *debug, version=version, gpu=gpu))
    assert modes(module) == expected
    check_with_llvm(llvm, module, version, gpu)


@pytest.mark.parametrize("gpu", TRIPLES)
def test_flangs_assignments_and_teams_reductions(gpu, llvm, compiled):
    module, remarks = optimised(compiled("fortran_runtime", version=22, gpu=gpu))
    assert modes(module) == [TURNED] * 6 + [GENERIC]
    with_regions = outline(kernels_of(module)[1]).split()
    assert [each for each in with_regions if "Assign" in each] == ["[_FortranAAssign]"] * 3
    assert sum("of a reduction to shared memory" in each.message for each in remarks) == 1
    check_with_llvm(llvm, module, 22, gpu)


def test_the_mode_of_llvm_16_changes_in_all_three_places(compiled):
    module, _ = optimised(compiled("guarded_stores", version=16))
    (kernel,) = kernels_of(module)
    (init,), (deinit,) = (calls(kernel, f"__kmpc_target_{each}") for each in ("init", "deinit"))
    assert module.symbol(f"{kernel.name}_exec_mode").initializer.value == 3
    assert [each.value for each in (*init.arguments[1:], deinit.arguments[1])] == [2, 0, 2]


@pytest.mark.parametrize(("gpu", "debug"), [("sm_90", ()), ("gfx90a", ("-g",))])
def test_a_worker_loop_calls_only_what_is_linked_in(gpu, debug, llvm, compiled, host):
    linked = host.link(compiled("two_kernels", *debug, gpu=gpu), RUNTIMES[gpu])
    module, remarks = optimised(linked, "openmp-opt-postlink")
    assert {120, 132, 133} <= numbers(remarks)
    called = {
        call.callee
        for function in module.functions
        for call in function.instructions()
        if isinstance(call, Call) and isinstance(call.callee, Function)
    }
    assert [
        f.name for f in called if f.is_declaration and f.name.startswith(("__kmpc", "omp_"))
    ] == []
    assert module.function(BLOCK_SIZE) in called
    check_with_llvm(llvm, module, 19, gpu)


def test_what_only_a_worker_loop_needs_goes_from_an_spmd_module(compiled, host):
    linked = host.link(compiled("guarded_stores"))
    assert f"@{BLOCK_SIZE}(" in linked
    module, _ = optimised(linked, "openmp-opt-postlink")
    assert modes(module) == [TURNED]
    assert module.symbol(BLOCK_SIZE) is None
    assert not module.function("__kmpc_barrier_simple_spmd").is_declaration
