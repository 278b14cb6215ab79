"""Generated kernels, run as a work-group before and after lowering."""

import os
import re
from functools import partial

import pytest

from amdgpu import bodies
from amdgpu.lds import VariableSet, lds, lds_frame, reachability
from amdgpu.lds.testing import check_lowering, generate, lower
from amdgpu.lds.variables import inventory, named_in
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


def test_a_reachability_that_stops_at_taken_functions_is_caught(monkeypatch):
    rule = lds.rule

    def shallow(q, code):
        if code != reachability.UNKNOWN_CODE:
            return rule(q, code)
        found = inventory(q, q.program.module)
        taken = reachability._taken(q, q.program.module)
        numbers = {number for function in taken for number in named_in(q, function)}
        return VariableSet(sum(1 << number for number in numbers), found.variables)

    monkeypatch.setattr(lds, "rule", shallow)
    assert kind_of_failure(seed=86)[0] in ("frame", "result")


def test_a_reachability_that_sees_unknown_calls_only_in_the_kernel_is_caught(monkeypatch):
    edges = reachability._edges_of_call

    def only_in_kernels(q, call):
        ignored = reachability.UNKNOWN_CODE if call.function.calling_convention == "ccc" else None
        return (each for each in edges(q, call) if each[0] != ignored)

    monkeypatch.setattr(reachability, "_edges_of_call", only_in_kernels)
    assert kind_of_failure(seed=2)[0] in ("frame", "result")


def test_a_layout_by_the_abi_alignment_is_caught(monkeypatch):
    monkeypatch.setattr(ir.DataLayout, "preferred_align", ir.DataLayout.abi_align)
    assert "misaligned" in kind_of_failure(seed=19)[1]


@pytest.mark.parametrize(
    ("owner", "name", "fault", "seed", "kinds"),
    [
        (Program, "is_final_or_odr", lambda program, symbol: True, 68, ("frame", "result")),
        (Program, "is_final_or_odr", Program.is_final, 9, ("precision",)),
        (bodies, "may_call", lambda assembly: False, 2, ("frame", "result")),
        (bodies, "may_call", lambda assembly: True, 2, ("precision",)),
    ],
)
def test_too_much_or_too_little_trust_is_caught(monkeypatch, owner, name, fault, seed, kinds):
    monkeypatch.setattr(owner, name, fault)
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
