"""Reads, known values, phases, widening, errors and threads."""

import gc
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from attributor.engine import FLAG, Attribute, BitSet, Interval, attribute, solve
from attributor.engine.signals import TooDeep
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


def lives(attribute, program, seed):
    events = []
    solve(program, [seed], on_event=events.append, verify=True)
    return [(each.kind, each.position) for each in events if each.attribute is attribute]


def test_a_node_that_falls_to_its_known_value_settles_before_its_cycle():
    @attribute(FLAG)
    def fact(q, name):
        values = [q.get(fact, other) for other in q.program[name]]
        return name == "f" or (name != "g" and all(values))

    events = lives(fact, {"f": ["g", "h"], "g": ["f"], "h": ["g"]}, (fact, "f"))
    assert [name for kind, name in events if kind == "settled"] == ["g", "h", "f"]
    assert events.index(("settled", "h")) < events.index(("ran", "f"))


def test_a_new_phase_reopens_only_what_rested_on_the_old_one():
    @attribute(FLAG)
    def fact(q, name):
        if name == "root":
            return q.get(fact, "hopeless") | q.get(fact, "waiting") | True
        q.get(fact, "root")
        return name == "waiting" and q.get(evidence, name)

    @attribute(FLAG, inductive=True)
    def evidence(q, name):
        return q.get(fact, "root")

    events = lives(fact, None, (fact, "root"))
    assert [name for kind, name in events if kind == "reopened"] == ["waiting"]


def test_a_new_phase_keeps_the_falls_that_came_before_the_provisional_ones():
    @attribute(BitSet("a", "b", "c"))
    def bits(q, name):
        return 0b011 if q.get(bits, name) == 0b111 or q.get(evidence, name) else 0b001

    @attribute(FLAG, inductive=True)
    def evidence(q, name):
        return bool(q.get(bits, name))

    events = []
    assert solve(None, [], on_event=events.append).get(bits, "p") == 0b011
    assert [each.value for each in events if each.kind == "reopened"] == [0b011]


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


def fail(*arguments):
    raise ValueError("broken")


def growing(q, name):
    q.get(q.program, name)
    return 0, 1


@pytest.mark.parametrize(
    ("inner", "note"),
    [
        (attribute(FLAG, name="inner")(fail), "in the rule of 'inner' at F"),
        (all_of("inner", known=fail), "in the known value of 'inner' at F"),
        (
            attribute(Interval(0, 9), name="inner", widen=fail)(growing),
            "in the widening of 'inner' at F",
        ),
    ],
)
def test_an_exception_names_its_place_and_no_reader_can_swallow_it(inner, note):
    @attribute(FLAG)
    def careless(q, name):
        try:
            return q.get(inner, name)
        except Exception:
            return True

    with pytest.raises(ValueError, match="broken") as raised:
        solve(inner, [(careless, "f")], describe=str.upper)
    assert raised.value.__notes__ == [note]


def test_a_rule_cannot_swallow_its_own_giving_up():
    @attribute(FLAG)
    def careless(q, name):
        try:
            q.require(safe, name)
        except Exception:
            return True

    assert not solve({}, []).get(careless, "missing")


def test_after_an_exception_no_assumption_passes_for_a_result():
    broken = attribute(FLAG, name="broken")(fail)
    solution = solve(None, [])
    for _ in range(2):
        with pytest.raises(ValueError, match="broken"):
            solution.get(broken, "f")
    assert solution.values(broken) == {}


@pytest.mark.parametrize("first", ["outer", "inner"])
def test_what_an_attempt_requires_does_not_take_its_rule_down(first):
    @attribute(FLAG)
    def inner(q, position):
        return q.get(outer, position) == 3

    @attribute(BitSet("low", "high"))
    def outer(q, position):
        return q.attempt(lambda: q.require(inner, position) and 1, 1)

    seeds = [(outer, 0), (inner, 0)]
    solution = solve(None, seeds if first == "outer" else seeds[::-1], verify=True)
    assert (solution.get(outer, 0), solution.get(inner, 0)) == (1, False)


def test_abandoned_runs_leave_no_frames_for_the_cycle_collector():
    gc.collect()
    gc.disable()
    try:
        solve(chain(500), [(safe, ("link", 0))], explain=False)
        assert not any(isinstance(each, TooDeep) for each in gc.get_objects())
    finally:
        gc.enable()
