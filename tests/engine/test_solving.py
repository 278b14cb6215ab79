"""Reads, known values, phases, widening, budgets and threads."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from attributor.engine import FLAG, Attribute, Interval, attribute, solve
from attributor.errors import AttributorError
from tests.engine.rules import all_of, chain, ends, safe, safe_if_asked


def test_only_an_optimistic_fact_justifies_itself():
    solution = solve({"f": ["g"], "g": ["f"], "leaf": []}, [], verify=True)
    assert solution.get(safe, "f")
    assert not solution.get(ends, "f")
    assert solution.get(ends, "leaf")


@pytest.mark.parametrize(("flag", "runs"), [(safe, 4), (safe_if_asked, 6)])
def test_a_lost_fact_ends_a_required_reader_and_reruns_an_optional_one(flag, runs):
    solution = solve({"f": ["g", "missing"], "g": ["h"], "h": ["f"]}, [(flag, "f")])
    assert not any(solution.values(flag).values())
    assert solution.statistics.runs == runs


def test_a_known_fact_needs_no_run_and_survives_giving_up():
    declared = all_of("declared", known=lambda q, name: name == "external")
    solution = solve({"f": ["external"]}, [(declared, "f")])
    assert solution.values(declared) == {"f": True, "external": True}
    assert solution.statistics.runs == 1

    @attribute(Interval(0, 99), known=lambda q, name: (0, 7))
    def size(q, name):
        q.give_up("no idea")

    assert solution.get(size, "f") == (0, 7)


def test_an_attribute_seeds_its_own_positions():
    listed = all_of("listed", positions=list)
    assert solve({"f": [], "g": ["h"]}, [listed]).values(listed) == {"f": 1, "g": 0, "h": 0}


@pytest.mark.parametrize("evidence", [False, True])
def test_the_two_kinds_build_on_each_other_but_never_in_a_circle(evidence):
    @attribute(FLAG)
    def passed(q, name):
        return q.get(passed, name) and q.get(demanded, name)

    @attribute(FLAG, inductive=True)
    def demanded(q, name):
        return q.get(passed, name) or evidence

    solution = solve(None, [(demanded, "p")], verify=True)
    assert solution.get(passed, "p") == solution.get(demanded, "p") == evidence
    assert (solution.statistics.phases > 1) == evidence


def counter(widen=None):
    def rule(q, limit):
        low, high = q.get(count, limit) or (0, -1)
        return low, min(high + 1, limit)

    count = Attribute("count", Interval(0, 10**9), rule, widen=widen)
    return count


def test_there_is_no_iteration_cap():
    assert solve(None, []).get(counter(), 500) == (0, 500)


def test_widening_shortens_a_fall_and_is_named_as_its_cause():
    count = counter(widen=lambda limit, old, new: new if old is None else (0, 1000))
    solution = solve(None, [(count, 500)], verify=True)
    assert solution.get(count, 500) == (0, 1000)
    assert solution.statistics.runs == 3
    assert solution.why(count, 500, (0, 600)).steps[0].reason == "it was widened"


def test_a_widening_cannot_claim_more_than_the_rule():
    assert solve(None, []).get(counter(widen=lambda limit, old, new: old), 5) == (0, 5)


def test_a_spent_budget_keeps_what_was_settled():
    program = {"leaf": [], "f": ["leaf", "g"], "g": ["f"], "later": []}
    solution = solve(program, [(safe, "f")], budget=2)
    assert not solution.complete
    assert solution.values(safe) == {"leaf": True, "f": False, "g": False}
    assert not solution.get(safe, "later")


def test_two_solves_in_two_threads_do_not_meet():
    both_are_inside_a_rule = Barrier(2, timeout=30)

    @attribute(FLAG)
    def in_step(q, position):
        both_are_inside_a_rule.wait()
        return q.get(safe, ("link", 0))

    programs = [chain(500, then=[("link", 0)]), chain(500, then=["missing"])]
    with ThreadPoolExecutor(2) as pool:
        results = pool.map(lambda program: solve(program, []).get(in_step, 0), programs)
        assert list(results) == [True, False]


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: solve({}, [], budget=-1), "must not be negative"),
        (lambda: solve({}, [safe]), "'safe' lists no positions"),
        (lambda: solve({}, ["safe"]), "a seed is an attribute or"),
        (lambda: all_of("x", inductive=True, widen=min), "widening it would claim too much"),
        (lambda: solve({}, [], explain=False).why(safe, "f"), "explain=True"),
        (lambda: solve({}, [], explain=False).graph(), "explain=True"),
        (lambda: solve({}, [(all_of("x", known=lambda q, p: q.get(safe, p)), 0)]), "only a rule"),
    ],
)
def test_misuse_is_refused(misuse, message):
    with pytest.raises(AttributorError, match=message):
        misuse()
