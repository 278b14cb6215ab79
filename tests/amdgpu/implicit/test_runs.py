"""The attributes against runs of generated kernels, and the check against seeded faults."""

import pytest

from amdgpu.implicit import _bodies, _launch, _needs, _tracing, unneeded_inputs
from amdgpu.implicit.testing import Device, check_inputs, generate
from attributor.errors import AttributorError
from attributor.ir import parse_module
from attributor.passes import run_passes
from attributor.testing import CheckFailed, check_attribute
from tests.amdgpu.implicit.modules import OBTAIN, function, kernel, load, module_of


def test_no_run_uses_an_input_that_is_marked_unneeded():
    tally = check_inputs(count=25)
    assert tally["conclusive runs"] > 0.95 * tally["runs"]
    assert tally["uses"] > 10 * tally["modules"] < tally["marks reached"]


def test_the_rules_are_monotone_whatever_the_schedule():
    assert check_attribute(unneeded_inputs, modules=map(generate, range(5)), count=5)["modules"]


def test_a_second_run_changes_nothing():
    for seed in range(10):
        module = parse_module(generate(seed))
        run_passes(module, "amdgpu-attributor")
        once = module.text()
        assert run_passes(module, "amdgpu-attributor").warnings == []
        assert module.text() == once


def test_a_launch_lists_what_was_used():
    text = function(OBTAIN, load(84)) + kernel(
        "call void @f()", "call i32 @llvm.amdgcn.workgroup.id.z()"
    )
    uses = Device(module_of(text).text()).launch("k").uses
    assert {use.input for use in uses} == {
        "implicitarg-ptr",
        "hostcall-ptr",
        "multigrid-sync-arg",
        "workgroup-id-z",
    }


def test_a_rewrite_that_marks_nothing_is_not_taken_for_sound():
    def unmark(module):
        for each in module.functions:
            each.attributes = each.attributes.without(
                *(a for a in each.attributes if "amdgpu-no" in a)
            )

    with pytest.raises(AttributorError, match="no function that ran is marked"):
        check_inputs(unmark, count=2)


slots_within, touches, callers = _tracing.slots_within, _tracing._touches, _launch._callers
FAULTS = {
    "only start offsets": (
        _tracing,
        "slots_within",
        lambda version, start, end: slots_within(version, start, start + 1),
    ),
    "one layout": (
        _tracing,
        "slots_within",
        lambda version, start, end: slots_within(5, start, end),
    ),
    "returns not followed": (_tracing, "_returned_by_call", lambda q, call: frozenset()),
    "lost pointers ignored": (
        _tracing,
        "_touches",
        lambda q, root: (each for each in touches(q, root) if each.bytes),
    ),
    "unknown calls are free": (_needs, "blame_unknown", lambda q, call, bound: -1),
    "marks believed": (
        _needs,
        "kept_promises",
        lambda q, position: _needs.marked_unneeded(position.attributes),
    ),
    "weak bodies trusted": (
        _needs,
        "doubt",
        lambda q, function: function.is_declaration and "declared",
    ),
    "casts are free": (_bodies._Costs, "_of_cast", lambda self, pointer: iter(())),
    "one caller": (_launch, "_callers", lambda q, function: list(callers(q, function))[:1]),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_seeded_fault_is_caught(monkeypatch, fault):
    monkeypatch.setattr(*FAULTS[fault])
    with pytest.raises(CheckFailed, match="claim: @"):
        check_inputs(count=300, reduce=False)


def test_a_failure_is_reduced():
    def deny_hostcall(module):
        run_passes(module, "amdgpu-attributor")
        for each in module.functions:
            each.attributes = each.attributes.with_('"amdgpu-no-hostcall-ptr"')

    with pytest.raises(CheckFailed) as caught:
        check_inputs(deny_hostcall)
    (failure,) = caught.value.failures
    assert failure.kind == "hostcall-ptr"
    original = generate(int(failure.origin.removeprefix("seed ")))
    assert failure.module.count("  %v") < original.count("  %v") / 3
