"""Assumptions and suggestions."""

import os
from random import Random

import attrs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from attributor.engine import FLAG, BitSet, Change, Input, Monitor, attribute, solve
from attributor.testing import strategies

SCALE = int(os.environ.get("ATTRIBUTOR_TEST_SCALE", "1"))


@settings(max_examples=200 * SCALE)
@given(strategies.systems(max_nodes=10 + 2 * SCALE), st.integers(0, 2**32))
def test_an_assumption_equals_a_known_value_and_leaves_no_trace(system, seed):
    random = Random(seed)
    facts, uses = system.for_engine()
    solution, before = solve(None, facts, virtual_uses=uses), system.reference()
    for _ in range(3):
        node, part = random.randrange(len(facts)), random.choice("abc")
        told = attrs.evolve(system, known=list(system.known))
        told.known[node] |= system.lattice.part(part)
        after = told.reference()
        with solution.assuming(*facts[node], part) as changes:
            assert [solution.get(*fact) for fact in facts] == after
        differing = {n for n in range(len(facts)) if before[n] != after[n]}
        assert {change.position for change in changes} == differing - {node}
        assert [solution.get(*fact) for fact in facts] == before


class Bodies(dict):
    """A position is a function or (function, line)."""

    def scope_of(self, position):
        return position[0] if isinstance(position, tuple) else position


harmless = attribute(FLAG, name="harmless")(lambda q, line: False)


def lines_in_doubt(q, function):
    assumed = q.assumptions(function)
    return tuple(n for n in q.program[function] if not assumed.get((harmless, (function, n))))


@pytest.mark.parametrize("caller", ["rule", "input", "known value"])
def test_an_assumption_reaches_what_summarises_its_scope(caller):
    summary = Input(lines_in_doubt) if caller == "input" else lines_in_doubt

    def is_clean(q, function):
        return not summary(q, function)

    if caller == "known value":
        clean = attribute(FLAG, known=is_clean, positions=list)(lambda q, function: False)
    else:
        clean = attribute(FLAG, positions=list)(is_clean)
    program = Bodies(f=[1, 2], g=[1])
    solution = solve(program, [clean])
    with solution.assuming(harmless, ("f", 1)) as changes:
        assert changes == []
        assert solution.what_if(harmless, ("f", 2)) == [Change(clean, "f", False, True)]
    assert solution.what_if(harmless, ("f", 2)) == []
    assert solution.values(clean) == solve(program, [clean], explain=False).values(clean)


def test_without_scopes_an_assumption_lies_in_its_own_position():
    solution = solve(None, [])
    with solution.assuming(harmless, "f"):
        assert solution.ask(lambda q: q.assumptions("f")) == {(harmless, "f"): True}
        assert solution.ask(lambda q: q.assumptions("g")) == {}
    assert solution.ask(lambda q: q.assumptions("f")) == {}


def test_a_trial_that_is_cut_short_suggests_no_loss():
    @attribute(BitSet("a", "b"), positions=lambda program: ["goal"])
    def goal(q, position):
        return 3 if q.get(promise, "one") and q.get(promise, "other") else 1

    promise = attribute(FLAG, name="promise", known=lambda q, name: False)(lambda q, name: False)
    for stops_at in ("never", "the start", "the trial"):
        monitor = Monitor()
        solution = solve(None, [goal], monitor=monitor)
        if stops_at == "the start":
            monitor.cancel()
        elif stops_at == "the trial":
            solution._limits.budget = 0
        assert solution.suggest(goal) == []
        assert solution.complete == (stops_at != "the trial")
