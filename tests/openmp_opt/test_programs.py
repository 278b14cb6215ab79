"""Each program computes the same after the pass, when run against the real device runtime.

It runs as the pass leaves it, and again after LLVM's last pass.
"""

import pytest

from attributor.ir import AttributeSet, Call, FunctionType, VoidType, parse_module
from tests.openmp_opt.compilers import (
    GENERIC,
    PROGRAMS,
    TURNED,
    calls,
    kernels_of,
    modes,
    optimised,
)

NAMES = sorted(path.stem for path in PROGRAMS.glob("*.c*"))
# The other programs have only kernels that become SPMD.
MODES = {
    "chosen_pointer": [GENERIC],
    "control_variable_set_after_task": [GENERIC],
    "few_threads_at_barrier": [GENERIC],
    "if_clauses": [TURNED, TURNED, GENERIC],
    "region_after_false_if_clause": [GENERIC],
    "region_after_nested": [GENERIC],
    "region_after_task": [GENERIC],
    "region_after_undeferred_task": [GENERIC],
    "thread_count_set_in_region": [GENERIC],
    "two_kernels": [TURNED, GENERIC],
    "unknown_callee": [GENERIC],
}


@pytest.fixture(scope="module")
def expected(compiled, host):
    results = {}

    def result_of(name):
        if name not in results:
            results[name] = host.run(compiled(name))
            assert results[name]
        return results[name]

    return result_of


@pytest.mark.parametrize("name", NAMES)
def test_before_linking(name, compiled, host, expected):
    module, _ = optimised(compiled(name))
    assert host.run(module.text()) == expected(name)
    assert host.run(host.finish(module.text())) == expected(name)
    assert modes(module) == MODES.get(name, [TURNED] * len(kernels_of(module)))
    if (again := optimised(module.text())[0].text()) != module.text():
        assert host.run(again) == expected(name)


@pytest.mark.parametrize(
    ("name", "stays_generic"),
    [("two_kernels", False), ("reduction", False), ("function_pointer", True), ("nested", True)],
)
def test_after_linking(name, stays_generic, compiled, host, expected):
    linked = host.link(compiled(name))
    module, _ = optimised(linked, "openmp-opt-postlink", disable_spmdization=stays_generic)
    assert host.run(module.text()) == expected(name)
    assert host.run(host.optimise_linked(module.text())) == expected(name)
    for kernel, mode in zip(kernels_of(module), modes(module), strict=True):
        assert (mode == GENERIC) == ("@__kmpc_kernel_parallel" in str(kernel))
    again, _ = optimised(module.text(), "openmp-opt-postlink", disable_spmdization=stays_generic)
    if again.text() != module.text():
        assert host.run(again.text()) == expected(name)


@pytest.mark.parametrize(
    "name",
    [
        "region_after_false_if_clause",
        "region_after_nested",
        "region_after_task",
        "region_after_undeferred_task",
        "control_variable_set_after_task",
    ],
)
def test_the_runtime_does_keep_a_thread_state(name, compiled, host, expected, monkeypatch):
    monkeypatch.setattr("openmp_opt.attributes.spmd.check_regions", lambda q, kernel: None)
    module, _ = optimised(compiled(name))
    assert modes(module) == [TURNED]
    assert host.run(module.text()) != expected(name)


def test_a_kernel_with_the_runtime_inlined_is_left_alone(llvm, compiled, host, expected):
    linked = host.link(compiled("thread_queries"))
    inlined = llvm.run("opt-19", "-S", "-passes=globaldce,always-inline", stdin=linked)
    assert "call void @__kmpc_parallel_51" not in inlined
    module, remarks = optimised(inlined, "openmp-opt-postlink")
    assert host.run(module.text()) == expected("thread_queries")
    assert any("runtime have been inlined" in remark.message for remark in remarks)


def test_the_host_notices_a_missing_barrier(compiled, host):
    lines = optimised(compiled("read_then_write"))[0].text().splitlines()
    broken = [line for line in lines if "call void @__kmpc_barrier_simple_spmd" not in line]
    with pytest.raises(AssertionError, match=r"race|deadlock|status -"):
        host.run("\n".join(broken))


@pytest.mark.parametrize(
    ("name", "wrong"),
    [("region_after_task", "task"), ("thread_count_set_in_region", "thread count")],
)
def test_an_environment_without_nesting_says_nothing_of_outside_code(
    name, wrong, compiled, host, expected, monkeypatch
):
    """The runtime's call is in a function whose body the pass does not see."""
    callee = {"task": "__kmpc_omp_task", "thread count": "omp_set_num_threads"}[wrong]
    text = compiled(name).replace("{ i8 1, i8 1, i8 1,", "{ i8 1, i8 0, i8 1,")
    assert host.run(text) == expected(name)
    hidden = text.replace(f"@{callee}(", "@outside(")
    assert modes(optimised(hidden)[0]) == [GENERIC]
    monkeypatch.setattr("openmp_opt.attributes.spmd.check_regions", lambda q, kernel: None)
    forced = optimised(hidden)[0].text().replace("@outside(", f"@{callee}(")
    with pytest.raises(AssertionError, match=r"race|another result"):
        assert host.run(forced) == expected(name), "another result"


@pytest.mark.parametrize(("clause", "mode"), [("num_threads(4)", GENERIC), ("", TURNED)])
def test_a_dynamic_schedule_needs_every_thread(clause, mode, compiled, host, llvm):
    """The host cannot run one, so this shows the runtime's barriers in its code."""
    runtime = parse_module(llvm.run("llvm-dis-19", host.runtime(), "-o", "-"))
    assert calls(runtime.function("__kmpc_dispatch_deinit"), "llvm.nvvm.barrier.sync")
    text = compiled("compiled_only/dynamic_schedule", f"-DCLAUSE={clause}")
    assert modes(optimised(text)[0]) == [mode]


def test_a_large_variable_leaves_a_kernel_that_links(compiled, host, llvm):
    module, _ = optimised(compiled("large_local", gpu="gfx90a"))
    final = host.optimise_linked(host.link(module.text(), "amdgpu-gfx90a"))
    assert "s_endpgm" in llvm.run("llc-19", "-mcpu=gfx90a", stdin=final)


@pytest.mark.parametrize("earlier", ["attributor", "ipsccp"])
def test_a_mode_that_an_earlier_pass_has_folded_stays(earlier, llvm, compiled, host, expected):
    linked = host.link(compiled("guarded_stores"))
    if earlier == "attributor":
        folded = optimised(llvm.run("opt-19", "-S", "-passes=globaldce", stdin=linked), earlier)
        text = folded[0].text()
    else:
        text = llvm.run("opt-19", "-S", f"-passes={earlier}", stdin=linked)
    module, remarks = optimised(text, "openmp-opt-postlink")
    assert host.run(module.text()) == expected("guarded_stores")
    assert any("has folded its mode" in remark.message for remark in remarks)


@pytest.mark.parametrize(
    ("assumption", "mode"),
    [
        ("", GENERIC),
        ("omp_no_parallelism", GENERIC),
        ("omp_no_openmp_routines", GENERIC),
        ("omp_no_parallelism,omp_no_openmp_routines", TURNED),
        ("omp_no_openmp", TURNED),
    ],
)
def test_a_function_of_another_module_may_nest_or_shrink_a_region(compiled, assumption, mode):
    module = parse_module(compiled("guarded_stores"))
    promise = AttributeSet({'"llvm.assume"': assumption} if assumption else {})
    outside = module.declare_function("outside", FunctionType(VoidType(), ()), promise)
    first_region = module.function("__kmpc_for_static_fini").uses[0].user
    first_region.block.insert(Call(outside), first_region)
    assert modes(optimised(module.text())[0]) == [mode]
