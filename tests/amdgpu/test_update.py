"""Solutions follow edits. ATTRIBUTOR_TEST_SCALE=N tries N times as many."""

import os
from random import Random

import pytest

from amdgpu import implicit, lds
from amdgpu.implicit.testing import generate as generate_inputs
from amdgpu.lds.testing import generate as generate_lds
from attributor import parse_module, solve
from benchmarks.workload import generate as workload
from tests.attributes.random_edits import edit
from tests.attributes.test_update import differences

SCALE = int(os.environ.get("ATTRIBUTOR_TEST_SCALE", "1"))
FAMILIES = {
    "lds": (lds.ATTRIBUTES, lambda seed: generate_lds(seed).text),
    "inputs": (implicit.ATTRIBUTES, generate_inputs),
}


@pytest.mark.parametrize("seed", range(4 * SCALE))
@pytest.mark.parametrize("family", FAMILIES)
def test_after_any_edits_an_update_equals_a_fresh_solve(family, seed):
    attributes, generate = FAMILIES[family]
    random, module = Random(seed), parse_module(generate(seed))
    solution = solve(module, attributes, updatable=True)
    for _ in range(4):
        made = edit(module, random)
        solution.update()
        assert differences(solution, attributes) == [], made


def test_an_edit_of_one_kernel_leaves_the_lds_of_the_others_alone():
    module = parse_module(workload("lds", 40))
    solution = solve(module, [lds.lds], updatable=True)
    runs, kernel = solution.statistics.runs, module.function("k1")
    kernel.entry.instructions[0].erase()
    (change,) = solution.update()
    assert {str(each) for each in set(change.old.members) - set(change.new.members)} == {"@own1"}
    assert solution.statistics.runs - runs < runs / 10
