"""`points_to` and `may_alias` on generated modules. ATTRIBUTOR_TEST_SCALE=N tries N times more."""

import os
from random import Random

import pytest

from attributor import ir, run_passes, solve
from attributor.attributes import call_targets, describe, points_to, privacy
from attributor.attributes.aliasing import targets
from attributor.engine import Without
from attributor.testing import check_attribute, check_pass
from attributor.testing.strategies import generate, generate_linked
from tests.attributes.random_edits import edit

SCALE = int(os.environ.get("ATTRIBUTOR_TEST_SCALE", "1"))


@pytest.fixture(params=[False, True], ids=["", "merging"])
def merging(request, monkeypatch):
    """Generated modules have too few objects for a set to grow too large."""
    if request.param:
        monkeypatch.setattr(targets, "MAX_OBJECTS", 2)
    return request.param


@pytest.mark.parametrize("closed_world", [False, True])
def test_every_check_holds(closed_world, merging):
    tally = check_attribute(
        points_to, call_graph="points-to", closed_world=closed_world, count=16 * SCALE, seed=0
    )
    assert tally["true aliases asked"] > 100
    assert merging or tally["loaded pointers, none unknown"] > tally["loaded pointers"] / 4


@pytest.mark.parametrize("precision", ["quick", "full"])
def test_the_call_graph_has_every_call(precision, merging):
    settings = {"call_graph": "points-to", "closed_world": True, "precision": precision}
    assert check_attribute(call_targets, count=8 * SCALE, seed=100, **settings)["claims reached"]


def test_the_pass_refines_with_that_call_graph():
    modules = [generate_linked(seed) for seed in range(8 * SCALE)]
    check_pass(
        lambda module: run_passes(module, "attributor", call_graph="points-to"),
        modules=modules,
        count=1,
    )


def pointers_of(module):
    values = (v for f in module.functions for v in (*f.arguments, *f.instructions()))
    return [each for each in values if isinstance(each.type, ir.PointerType)]


def answers(solution):
    found = {}
    for pointer in pointers_of(solution.program.module):
        held = solution.get(points_to, pointer)
        levels = {o: solution.get(privacy, o) for o in held if o is not targets.UNKNOWN}
        found[describe(pointer), pointer] = held, levels
    return found


@pytest.mark.parametrize("seed", range(6 * SCALE))
def test_after_edits_an_update_equals_a_fresh_solve(seed, merging):
    module = (generate_linked if seed % 3 else generate)(seed).module()
    random = Random(seed)
    solution = solve(module, [points_to], updatable=True, call_graph="points-to")
    answers(solution)
    for _ in range(3):
        made = edit(module, random)
        solution.update()
        assert answers(solution) == answers(solve(module, [], call_graph="points-to")), made


@pytest.mark.parametrize("seed", range(4 * SCALE))
def test_every_target_has_a_reason(seed, merging):
    solution = solve(generate_linked(seed).module(), [])
    for pointer in pointers_of(solution.program.module):
        for found in solution.get(points_to, pointer):
            why = solution.why(points_to, pointer, Without(found))
            assert not why.holds
            assert "its rule gives less" not in str(why)
