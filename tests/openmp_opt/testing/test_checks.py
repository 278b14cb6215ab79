"""The pass keeps the results of generated kernels, and the kit notices when it does not."""

import re
from types import SimpleNamespace

import pytest

from attributor import ir, run_passes
from attributor.cli import main
from attributor.errors import AttributorError
from attributor.testing import CheckFailed, check_pass
from openmp_opt.attributes.execution import Execution
from openmp_opt.rewrites import virtual_uses
from openmp_opt.testing import FEATURES, KIT, generate


def test_the_pass_keeps_what_generated_kernels_compute():
    tally = check_pass("openmp-opt", kit=KIT, count=12, seed=0)
    assert tally["conclusive runs"] == tally["runs"]
    for fate in ("made SPMD", "with a custom loop", "that were SPMD"):
        assert tally[f"kernels {fate}"]


def test_a_seed_gives_one_module_and_each_feature_changes_some():
    assert generate(7) == generate(7)
    for feature in FEATURES:
        assert any(generate(n) != generate(n, FEATURES - {feature}) for n in range(100)), feature
    with pytest.raises(AttributorError, match="no feature named 'atomic'"):
        generate(0, ["atomic"])


@pytest.mark.parametrize(("version", "feature"), [(16, "llvm16"), (19, ""), (22, "llvm22")])
def test_llvm_accepts_generated_modules(version, feature, llvm):
    features = FEATURES - ({"llvm16", "llvm22"} - {feature})
    texts = (generate(seed, features) for seed in range(200))
    for text in [each for each in texts if f"clang version {version}" in each][:3]:
        assert "@kernel0(" in llvm.verify(text, version)


def small_modules(features, *words):
    texts = (generate(seed, features) for seed in range(200))
    return sorted((text for text in texts if all(word in text for word in words)), key=len)[:20]


def failure_of(mutate, modules=None, passes="openmp-opt"):
    """Without `modules` the kit makes its own, and reduces the one that fails."""

    def rewrite(module):
        before = ir.parse_module(module.text())
        run_passes(module, passes)
        for function in list(module.functions):
            mutate(function, before)

    with pytest.raises(CheckFailed) as failed:
        check_pass(rewrite, kit=KIT, modules=modules, features=[], count=12, seed=0)
    return failed.value.failures[0]


def calls(function, name):
    return [i for i in function.instructions() if isinstance(i, ir.Call) and i.callee.name == name]


def test_a_removed_barrier_is_caught_and_reduced():
    def remove_a_barrier(function, before):
        for call in calls(function, "__kmpc_barrier_simple_spmd")[:1]:
            call.erase()

    failure = failure_of(remove_a_barrier)
    assert failure.title == "team: race"
    whole = generate(int(failure.origin.removeprefix("seed ")), [])
    assert len(failure.module) < len(whole)
    assert failure.module.count("\n  ") < 50


def test_a_missing_guard_is_caught():
    def let_all_threads_in(function, before):
        for call in calls(function, "__kmpc_get_hardware_thread_id_in_block"):
            for test in [use.user for use in call.uses if isinstance(use.user, ir.ICmp)]:
                test.set_operand(0, ir.ConstantInt(call.type, 0))

    assert failure_of(let_all_threads_in, small_modules([], "parallel")).title == "team: race"


def test_an_ignored_virtual_write_of_the_mode_is_caught(monkeypatch):
    monkeypatch.setattr(virtual_uses, "changes_of_configuration", lambda module: [])
    modules = small_modules(["mode_reads"], "parallel", "load i8")
    failure = failure_of(lambda function, before: None, modules)
    assert failure.title == "team: race"
    monkeypatch.undo()
    check_pass("openmp-opt", kit=KIT, modules=[failure.module], count=1)


def test_an_ignored_virtual_use_of_a_runtime_function_is_caught():
    def lose_a_body(module):
        run_passes(module, "openmp-opt")
        definition = r"define internal (i32 @__kmpc_get_hardware_thread_id_in_block\(\))[^}]*}"
        return re.sub(definition, r"declare \1", module.text())

    with pytest.raises(CheckFailed, match="thread_id_in_block is called, and has no body"):
        check_pass(lose_a_body, kit=KIT, modules=small_modules(["linked"], "device."), count=1)


def test_a_stale_attribute_is_caught():
    def keep_nosync(function, before):
        old = before.symbol(function.name)
        if old and old.has("nosync"):
            function.attributes = function.attributes.with_("nosync")

    modules = small_modules(["attributes"], "parallel", "%n) nounwind nosync")
    assert failure_of(keep_nosync, modules).title == "team: nosync"


def test_a_second_run_keeps_the_results_too():
    assert check_pass("openmp-opt,openmp-opt", kit=KIT, count=6, seed=20)["compared runs"]


def test_the_command_finds_the_kit(capfd):
    assert main(["check", "-passes=openmp-opt", "--seed=0", "--count=2"]) == 0
    assert " kernels " in capfd.readouterr().out


def test_a_block_size_folded_to_the_thread_limit_is_caught():
    def fold(function, before):
        for call in calls(function, "__kmpc_get_hardware_num_threads_in_block"):
            call.replace_uses(ir.ConstantInt(call.type, 128))

    modules = small_modules(["runtime_queries"], "block_size")
    assert failure_of(fold, modules).title == "team: another result"


def test_the_command_takes_files(tmp_path, capfd):
    file = tmp_path / "kernel.ll"
    file.write_text(generate(1))
    assert main(["check", "-passes=openmp-opt", "--seed=0", "--count=1", str(file)]) == 0
    assert " compared runs" in capfd.readouterr().out


UNDONE = {
    "thread count": (
        {"attributes.region_limits._BROKEN_BY": {1: {"__kmpc_barrier"}, 2: (), 4: ()}},
        ["thread_counts", "barriers"],
        ["call void @omp_set_num_threads", "@__kmpc_barrier("],
    ),
    "task": (
        {"attributes.region_limits._BROKEN_BY": {1: (), 2: (), 4: ()}},
        ["tasks"],
        ["begin_if0"],
    ),
    "freeze": (
        {"attributes.execution._of_freeze": lambda q, value: Execution.REDUNDANT},
        ["freeze"],
        ["freeze", "parallel"],
    ),
    "assignment": (
        {"attributes.execution._of_assignment": lambda *given: Execution.READS},
        ["fortran_assignments"],
        ["_FortranAAssign", "parallel"],
    ),
    "undef": (
        {"rewrites.deglobalization.ir": SimpleNamespace(**vars(ir) | {"Undef": ir.Poison})},
        ["shared_variables", "bit_fields"],
        ["-256"],
    ),
    "alignment": (
        {"rewrites.deglobalization._align": lambda q, call: call.result_attributes["align"]},
        ["shared_variables", "bit_fields"],
        ["-256", "call align 4"],
    ),
    "stack": (
        {
            "attributes.globalization.STACK_LIMIT": 1 << 30,
            "attributes.stack_use.STACK_LIMIT": 1 << 30,
        },
        ["shared_variables", "large_variables"],
        ["(i64 400"],
    ),
    "shared memory": (
        {"runtime.shared_memory.SharedMemory.take": lambda *given, **named: True},
        ["shared_variables", "large_variables"],
        ["(i64 400", "(i64 200"],
    ),
}


@pytest.mark.parametrize("name", UNDONE)
def test_the_kit_notices_a_rule_that_is_undone(name, monkeypatch):
    patches, features, words = UNDONE[name]
    texts = (generate(seed, features) for seed in range(5000))
    for target, value in patches.items():
        monkeypatch.setattr(f"openmp_opt.{target}", value)
    failures = (failures_of(text) for text in texts if all(word in text for word in words))
    (failure, *_) = next(filter(None, failures))
    monkeypatch.undo()
    assert failure.title.startswith("team: ")
    assert failures_of(failure.module) == []


def failures_of(text):
    try:
        check_pass("openmp-opt", kit=KIT, modules=[text], count=1, seed=0)
    except CheckFailed as failed:
        return failed.failures
    return []


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--kit=opnmp", "-passes=verify"], "did you mean 'openmp'"),
        (["--kit=openmp"], "--passes or --tool"),
        (["-passes=openmp-opt", "--without=undef"], "no feature named 'undef'"),
        (["-passes=openmp-opt", "--only=refinement"], "no check named 'refinement'"),
    ],
)
def test_bad_usage_of_a_kit(words, message, capfd):
    assert main(["check", *words]) == 2
    assert message in capfd.readouterr().err


def test_a_number_that_passed_through_a_pointer_agrees_with_its_plain_bytes():
    """In one order of this kernel's threads, the number happens to be the address of an object."""
    tally = check_pass("openmp-opt", kit=KIT, count=1, seed=30193)
    assert tally["compared runs"]
