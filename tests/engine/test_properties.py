from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st

from attributor.engine import _solver, solve
from tests.engine.systems import BITS, for_engine, reference, systems

schedules = st.none() | st.integers(0, 1000)


def solved(system, **options):
    seeds, uses = for_engine(system)
    solution = solve(None, seeds, virtual_uses=uses, **options)
    return solution, seeds, [solution.get(*seed) for seed in seeds]


@settings(max_examples=500)
@given(systems(), st.lists(st.integers(0, 1000), min_size=4, max_size=4), st.booleans())
def test_every_schedule_gives_the_reference_result(system, shuffles, explain):
    expected = reference(system)
    for shuffle in (None, *shuffles):
        solution, _, values = solved(system, shuffle=shuffle, explain=explain, verify=True)
        assert values == expected
        assert solution.complete


@settings(max_examples=200)
@given(systems(), schedules, st.integers(1, 4))
def test_abandoning_deep_runs_does_not_change_the_result(system, shuffle, depth):
    with mock.patch.object(_solver, "_MAX_DEPTH", depth):
        assert solved(system, shuffle=shuffle)[2] == reference(system)


@settings(max_examples=200)
@given(systems(), schedules)
def test_any_budget_claims_no_more_than_the_reference(system, shuffle):
    expected = reference(system)
    needed = solved(system, shuffle=shuffle)[0].statistics.runs
    for budget in range(needed + 1):
        solution, _, values = solved(system, shuffle=shuffle, budget=budget)
        assert all(value & ~best == 0 for value, best in zip(values, expected, strict=True))
        assert all(given & ~value == 0 for value, given in zip(values, system.known, strict=True))
        assert solution.statistics.runs <= budget
        assert solution.complete == (budget == needed)


@settings(max_examples=200)
@given(systems(), schedules, st.none() | st.integers(0, 12))
def test_every_part_has_a_reason_that_ends(system, shuffle, budget):
    solution, seeds, values = solved(system, shuffle=shuffle, budget=budget)
    for seed, value in zip(seeds, values, strict=True):
        for part in "abc":
            why = solution.why(*seed, part)
            assert why.holds == bool(value & BITS.part(part))
            assert why.steps[-1].reason
            assert all(step.holds == why.holds for step in why.steps)
