"""Solutions follow edits and assumptions. ATTRIBUTOR_TEST_SCALE=N tries N times as many."""

import os
from random import Random

import pytest

from attributor import parse_module, solve
from attributor.attributes import assumptions
from benchmarks.workload import generate as workload
from openmp_opt import ATTRIBUTES, spmd, spmd_amenable
from openmp_opt.testing import generate
from tests.attributes.random_edits import edit
from tests.attributes.test_update import differences
from tests.openmp_opt.handwritten import REGION, kernel, module_text

SCALE = int(os.environ.get("ATTRIBUTOR_TEST_SCALE", "1"))


@pytest.mark.parametrize("seed", range(5 * SCALE))
def test_after_any_edits_an_update_equals_a_fresh_solve(seed):
    random, module = Random(seed), parse_module(generate(seed))
    solution = solve(module, ATTRIBUTES, updatable=True)
    for _ in range(4):
        made = edit(module, random)
        solution.update()
        assert differences(solution, ATTRIBUTES) == [], made


def test_an_edit_of_one_kernel_leaves_the_others_alone():
    module = parse_module(workload("omp", 40))
    solution = solve(module, [spmd], updatable=True)
    runs = solution.statistics.runs
    (call,) = (use.user for use in module.function("opaque").uses if use.user.function.name == "k3")
    call.erase()
    assert [(each.position.name, each.new) for each in solution.update()] == [("k3", True)]
    assert solution.statistics.by_attribute["spmd"][0] == 40
    assert solution.statistics.runs - runs < runs / 4


def two_callees(first="", second=""):
    return parse_module(
        module_text(
            f"declare void @first() {first}\ndeclare void @second() {second}\n",
            "define internal void @between() {\n call void @first()\n ret void\n}\n",
            kernel("call void @first()\n" + REGION, "direct"),
            kernel("call void @between()\n" + REGION, "nested"),
            kernel("call void @first()\ncall void @second()\n" + REGION, "both"),
        )
    )


def spmd_kernels(solution):
    return {kernel.name for kernel, holds in solution.values(spmd).items() if holds}


def test_assuming_a_callee_amenable_equals_saying_so():
    annotated = two_callees(first='"llvm.assume"="ompx_spmd_amenable"')
    assert spmd_kernels(solve(annotated, [spmd])) == {"direct", "nested"}
    module = two_callees()
    solution = solve(module, [spmd])
    assert [each.name for each in spmd_amenable.positions(solution.program)] == ["first", "second"]
    changes = solution.what_if(spmd_amenable, module.function("first"))
    assert {each.position.name for each in changes} == {"direct", "nested"}
    assert solution.what_if(spmd_amenable, module.function("second")) == []
    assert spmd_kernels(solution) == set()


def test_other_assumptions_can_be_tried_on_a_declaration_too():
    module = two_callees()
    changes = solve(module, [spmd]).what_if(assumptions, module.function("first"), "omp_no_openmp")
    annotated = two_callees(first='"llvm.assume"="omp_no_openmp"')
    assert (
        {each.position.name for each in changes} == spmd_kernels(solve(annotated, [spmd])) != set()
    )


def test_why_a_kernel_is_generic_ends_at_the_missing_assumption():
    module = two_callees()
    last = solve(module, [spmd]).why(spmd, module.function("nested")).steps[-1]
    assert (last.attribute, last.position) == (spmd_amenable, module.function("first"))
