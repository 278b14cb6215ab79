"""Generated kernels, run as a work-group before and after lowering."""

import os
import re
from functools import partial

import pytest

from amdgpu.lds import VariableSet, _alignment, _reach, lds, lds_frame
from amdgpu.lds._variables import inventory, summary
from amdgpu.lds.testing import check_lowering, generate, lower
from attributor import ir
from attributor.attributes import Program, solve
from attributor.testing import CheckFailed, check_attribute

SCALE = int(os.environ.get("ATTRIBUTOR_TEST_SCALE", "1"))


@pytest.mark.parametrize(("strategy", "seed"), [("hybrid", 0), ("table", 10**6), ("module", 10**7)])
def test_lowering_keeps_results_and_runs_stay_in_their_frames(strategy, seed):
    count = (16 if strategy == "hybrid" else 4) * SCALE
    tally = check_lowering(partial(lower, strategy=strategy), count=count, seed=seed)
    assert tally["launches that use static LDS"] > count


def test_the_result_does_not_depend_on_the_schedule():
    for seed in range(15 * SCALE):
        module = ir.parse_module(generate(seed).text)
        first, *others = (
            solve(module, [lds_frame], shuffle=shuffle, verify=True).values(lds_frame)
            for shuffle in (None, 1, 2)
        )
        assert None not in first.values()
        assert others == [first, first]


@pytest.mark.parametrize("attribute", [lds, lds_frame])
def test_the_rules_keep_the_engines_contract(attribute):
    modules = [generate(seed).text for seed in range(1, 1 + 4 * SCALE)]
    assert check_attribute(attribute, modules=modules, count=len(modules))["modules"] == len(
        modules
    )


def kind_of_failure(lowering=lower, seed=0):
    """About one module in fifty shows a reachability fault, so those tests start close to one."""
    with pytest.raises(CheckFailed) as raised:
        check_lowering(lowering, seed=seed, count=200)
    (failure,) = raised.value.failures
    return failure.kind, failure.event


def test_a_reachability_that_stops_at_address_taken_functions_is_caught(monkeypatch):
    rule = lds.rule

    def shallow(q, code):
        if not isinstance(code, _reach.UnknownCode):
            return rule(q, code)
        found = inventory(q, q.program.module)
        taken = _reach._address_taken(q, q.program.module)
        numbers = {number for function in taken for number in summary(q, function).named}
        return VariableSet(sum(1 << number for number in numbers), found)

    monkeypatch.setattr(lds, "rule", shallow)
    assert kind_of_failure(seed=86)[0] in ("frame", "result")


def test_a_reachability_that_sees_unknown_calls_only_in_the_kernel_is_caught(monkeypatch):
    read = _reach._read

    def only_in_kernels(q, code, reason, at):
        is_in_callee = isinstance(at, ir.Call) and at.function.calling_convention == "ccc"
        return 0 if code == _reach.UnknownCode() and is_in_callee else read(q, code, reason, at)

    monkeypatch.setattr(_reach, "_read", only_in_kernels)
    assert kind_of_failure(seed=2)[0] in ("frame", "result")


def test_a_layout_by_the_abi_alignment_is_caught(monkeypatch):
    monkeypatch.setattr(_alignment, "_preferred", lambda layout, type: 1)
    assert "misaligned" in kind_of_failure(seed=19)[1]


@pytest.mark.parametrize(
    ("name", "fault", "seed", "kinds"),
    [
        ("is_the_definition", lambda program, symbol: True, 68, ("frame", "result")),
        ("is_the_definition", Program.is_final, 9, ("precision",)),
        ("may_call", lambda assembly: False, 2, ("frame", "result")),
        ("may_call", lambda assembly: True, 2, ("precision",)),
    ],
)
def test_too_much_or_too_little_trust_is_caught(monkeypatch, name, fault, seed, kinds):
    monkeypatch.setattr(_reach, name, fault)
    assert kind_of_failure(seed=seed)[0] in kinds


@pytest.mark.parametrize(
    ("pattern", "replacement", "event"),
    [
        (r"!\{i32 \d+, i32 \d+\}", "!{i32 0, i32 1}", "overlap|dynamic LDS is at"),
        (r'size"="\d+', 'size"="1', "and the frame at 1|dynamic LDS is at"),
        (r" !llvm.amdgcn.lds.kernel.id !\d+", "", "has no number"),
        (r'\{ "target-cpu"', '{ "amdgpu-no-lds-kernel-id" "target-cpu"', "is not passed"),
    ],
)
def test_a_wrong_marker_is_caught(pattern, replacement, event):
    _, seen = kind_of_failure(lambda text: re.sub(pattern, replacement, lower(text, "table")))
    assert re.search(event, seen)
