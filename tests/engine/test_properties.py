"""The engine against a naive iteration. ATTRIBUTOR_TEST_SCALE=N tries more and larger systems."""

import os
from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st

from attributor.engine import solve, solver
from attributor.testing import strategies
from attributor.testing.strategies.rule_systems import System

SCALE = int(os.environ.get("ATTRIBUTOR_TEST_SCALE", "1"))

seeds = st.integers(0, 2**32)
systems = strategies.systems(max_nodes=10 + 2 * SCALE)
schedules = st.none() | seeds
depths = st.sampled_from([1, 2, 3, 6, solver._MAX_DEPTH])


def solved(system, depth=solver._MAX_DEPTH, **options):
    facts, uses = system.for_engine()
    with mock.patch.object(solver, "_MAX_DEPTH", depth):
        solution = solve(None, facts, virtual_uses=uses, **options)
    return solution, facts, [solution.get(*fact) for fact in facts]


@settings(max_examples=600 * SCALE)
@given(systems, seeds, st.booleans())
def test_every_schedule_gives_the_reference_result(system, seed, explain):
    expected = system.reference()
    for shuffle in (None, seed, seed + 1, seed + 2):
        solution, _, values = solved(system, shuffle=shuffle, explain=explain, verify=True)
        assert values == expected
        assert solution.complete


@settings(max_examples=300 * SCALE)
@given(systems, schedules)
def test_abandoning_deep_runs_does_not_change_the_result(system, shuffle):
    expected = system.reference()
    for depth in (1, 2, 4, 6):
        assert solved(system, depth, shuffle=shuffle)[2] == expected


@settings(max_examples=200 * SCALE)
@given(systems, schedules, depths)
def test_any_budget_claims_no_more_than_the_reference(system, shuffle, depth):
    expected = system.reference()
    needed = solved(system, depth, shuffle=shuffle)[0].statistics.runs
    for budget in range(needed + 1):
        solution, _, values = solved(system, depth, shuffle=shuffle, budget=budget, verify=True)
        assert all(value & ~best == 0 for value, best in zip(values, expected, strict=True))
        assert all(given & ~value == 0 for value, given in zip(values, system.known, strict=True))
        assert solution.statistics.runs <= budget
        assert solution.complete == (budget == needed)


@settings(max_examples=400 * SCALE)
@given(systems, schedules, depths, st.none() | st.integers(0, 30))
def test_every_part_has_a_true_reason_that_ends(system, shuffle, depth, budget):
    solution, facts, values = solved(system, depth, shuffle=shuffle, budget=budget)
    for fact, value in zip(facts, values, strict=True):
        for part in "abc":
            why = solution.why(*fact, part)
            assert why.holds == bool(value & system.lattice.part(part))
            assert why.steps[-1].reason
            assert not (solution.complete and "budget" in str(why))
            for step in why.steps:
                claimed = {name for name in "abc" if name in step.claim.partition("(")[2]}
                held = set(system.lattice.names(values[step.position]))
                assert (claimed <= held) == step.holds == why.holds or "nothing" in step.claim


def test_an_abandoned_run_joins_the_component_of_what_it_has_read():
    """Node 1 falls with node 2, which it required, and only the next phase brings it back."""
    shrinking = "and", ("rotate", ("get", 2)), ("constant", 1)
    rules = (
        ("or", ("get", 1), ("constant", 7)),
        ("unless", 0, 7, ("and", ("require", 2), ("get", 3))),
        ("and", ("or", ("get", 1), ("constant", 7)), shrinking),
        ("get", 4),
        ("constant", 7),
    )
    system = System(rules, (0,) * 5, (True, False, False, False, False), ())
    assert solved(system, depth=3)[2] == system.reference() == [7, 7, 0, 7, 7]
