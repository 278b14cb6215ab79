"""The attributes against runs of generated kernels, and the check against seeded faults."""

import pytest

from amdgpu.implicit import (
    body_needs,
    inputs,
    launch_bounds,
    needed_inputs,
    touched_slots,
    unneeded_inputs,
)
from amdgpu.implicit.testing import Device, check_inputs, generate
from attributor.errors import AttributorError
from attributor.passes import run_passes
from attributor.testing import CheckFailed, check_attribute
from tests.amdgpu.implicit.modules import OBTAIN, function, kernel, load, module_of


def test_no_run_uses_an_input_that_is_marked_unneeded():
    tally = check_inputs(count=25)
    assert tally["conclusive runs"] > 0.95 * tally["runs"]
    assert tally["uses"] > 10 * tally["modules"] < tally["marks reached"]


def test_the_rules_are_monotone_whatever_the_schedule():
    assert check_attribute(unneeded_inputs, modules=map(generate, range(5)), count=5)["modules"]


def test_a_second_run_leaves_marks_that_hold_too():
    assert check_inputs("amdgpu-attributor,amdgpu-attributor", count=10)["uses"]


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


within, touches = touched_slots._inputs_within, touched_slots._touches
callers = launch_bounds._callers
FAULTS = {
    "only start offsets": (touched_slots, "_inputs_within", lambda q, bytes: within(q, bytes[:1])),
    "one layout": (inputs, "is_version_4", lambda q, module: False),
    "returns not followed": (touched_slots, "_returned_by_call", lambda q, call: frozenset()),
    "lost pointers ignored": (
        touched_slots,
        "_touches",
        lambda *root: (each for each in touches(*root) if each.bytes != touched_slots._ANYWHERE),
    ),
    "unknown calls are free": (needed_inputs, "blame_unknown", lambda q, call, bound: -1),
    "marks believed": (
        needed_inputs,
        "kept_promises",
        lambda q, position: needed_inputs.marked_unneeded(position.attributes),
    ),
    "weak bodies trusted": (
        needed_inputs,
        "doubt",
        lambda q, function: function.is_declaration and "declared",
    ),
    "casts are free": (body_needs._Costs, "_of_cast", lambda self, pointer: iter(())),
    "one caller": (launch_bounds, "_callers", lambda q, function: list(callers(q, function))[:1]),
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
