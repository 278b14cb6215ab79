"""Once the real runtime is linked in, its state is folded as far as it is known, and no further."""

import pytest

from attributor.testing import CheckFailed, check_pass
from openmp_opt.runtime.kernels import TEAM_STATE
from openmp_opt.state import specialization
from openmp_opt.testing import KIT, generate
from tests.openmp_opt.compilers import GENERIC, TURNED, modes, optimised

STATE, STEADY, MODE = "state", "mode and control variables", "mode"
ASKS_IN_SPMD_MODE = ("i8 1, i8 2,", "parallel_51", "omp_get_level")


@pytest.fixture
def linked_by_clang(compiled, host):
    """With only the functions of the runtime that the program calls."""
    flags = ("-Xclang", "-mlink-builtin-bitcode", "-Xclang", host.runtime())
    return lambda name: compiled(name, *flags)


@pytest.mark.parametrize(
    ("name", "mode", "known"),
    [
        ("sequential_only", TURNED, STATE),
        ("thread_queries", TURNED, STATE),
        ("teams_reduction", TURNED, STATE),
        ("few_threads_at_barrier", GENERIC, STEADY),
        ("queries_through_pointer", TURNED, STEADY),
        ("nested", TURNED, MODE),
        ("false_if_clause", TURNED, MODE),
    ],
)
def test_what_is_folded(name, mode, known, linked_by_clang, compiled, host):
    module, remarks = optimised(linked_by_clang(name), verbose_remarks=True)
    assert set(modes(module)) == {mode}
    assert f"folded the runtime's {known} into the kernel [OMP180]" in [r.message for r in remarks]
    final = host.optimise_linked(module.text())
    assert (f"@{TEAM_STATE}" in final) == (known != STATE)
    assert host.run(module.text()) == host.run(final) == host.run(compiled(name))


def test_the_switch_keeps_the_state(linked_by_clang, host):
    module, _ = optimised(linked_by_clang("guarded_stores"), disable_state_folding=True)
    assert modes(module) == [TURNED]
    assert f"@{TEAM_STATE}" in host.optimise_linked(module.text())


def test_constant_arguments_take_no_shared_memory(linked_by_clang, compiled, host):
    module, _ = optimised(linked_by_clang("shared_local"), disable_spmdization=True)
    final = host.optimise_linked(module.text())
    assert "SharingSpace" not in final
    assert host.run(final) == host.run(compiled("shared_local"))


def test_the_kit_judges_a_generated_kernel_on_the_real_runtime(llvm, host, monkeypatch):
    texts = (generate(seed, ["spmd_kernels", "runtime_queries"]) for seed in range(100))
    text = min((each for each in texts if all(word in each for word in ASKS_IN_SPMD_MODE)), key=len)
    flags = ("-S", "--only-needed", "--internalize")
    linked = llvm.run("llvm-link-19", *flags, "-", host.runtime(), stdin=text)
    assert check_pass("openmp-opt", kit=KIT, modules=[linked], count=1, seed=0)["compared runs"]
    # Now callees are not copied, and read a state that nothing has set.
    monkeypatch.setattr(specialization, "state_users", lambda q, module: frozenset())
    with pytest.raises(CheckFailed, match="team: "):
        check_pass("openmp-opt", kit=KIT, modules=[linked], count=1, seed=0)
