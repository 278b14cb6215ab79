import pytest

from attributor.engine import FLAG, BitSet, attribute, solve
from tests.engine.rules import all_of, ends, safe, safe_if_asked

EFFECTS = BitSet("no read", "no write")
NO_READ, NO_WRITE = EFFECTS.part("no read"), EFFECTS.part("no write")


def lines(*arguments, program=None, **options):
    return str(solve(program, [], **options).why(*arguments)).splitlines()


@pytest.mark.parametrize("flag", [safe, safe_if_asked])
def test_a_loss_leads_out_of_a_cycle(flag):
    solution = solve({"f": ["g", "missing"], "g": ["f"]}, [(flag, "f")], describe=str.upper)
    assert str(solution.why(flag, "g")).splitlines() == [
        f"{flag.name} does not hold for G",
        f"because {flag.name} does not hold for F",
        f"because {flag.name} does not hold for MISSING: it is undefined",
    ]


def test_a_fact_that_holds_shows_what_it_rests_on():
    good = all_of("good", known=lambda q, name: name == "external")
    assert lines(good, "f", program={"f": ["g", "leaf"], "g": ["f", "external"], "leaf": []}) == [
        "good holds for f",
        "  because good holds for g",
        "    because good holds for f: see above",
        "    because good holds for external: it is given",
        "  because good holds for leaf: nothing contradicts it",
    ]


def test_an_inductive_cycle_is_named():
    assert lines(ends, "f", program={"f": ["f"]}) == [
        "ends does not hold for f",
        "because ends does not hold for f: it would rest on itself",
    ]


def test_each_part_has_its_own_cause_and_place():
    @attribute(EFFECTS)
    def effects(q, name):
        if name == "writer":
            return q.blame(NO_READ, "it stores", at="line 9")
        q.at = "line 2"
        return q.get(effects, "writer") & q.blame(NO_WRITE, "it loads", at="line 3")

    assert lines(effects, "f", "no read") == [
        "effects (no read) does not hold for f: it loads",
        "    at line 3",
    ]
    assert lines(effects, "f", "no write") == [
        "effects (no write) does not hold for f",
        "    at line 2",
        "because effects (no write) does not hold for writer: it stores",
        "    at line 9",
    ]


def test_a_rule_may_blame_a_part_by_name():
    @attribute(EFFECTS)
    def effects(q, name):
        return q.blame(NO_WRITE, "it loads") & q.blame(NO_READ, "it stores")

    @attribute(FLAG)
    def movable(q, name):
        q.get(effects, name)
        q.give_up("it may write", because=(effects, name, "no write"))

    assert lines(movable, "f")[1] == "because effects (no write) does not hold for f: it stores"


def test_another_part_of_the_same_node_is_no_cycle():
    @attribute(EFFECTS, inductive=True)
    def effects(q, name):
        q.get(effects, name)
        copies = q.blame(NO_READ, "it stores what it loads", because=(effects, name, NO_READ))
        return copies & q.blame(NO_WRITE, "it loads")

    assert lines(effects, "f", "no write")[1].endswith("(no read) does not hold for f: it loads")


def test_a_read_that_did_not_change_is_not_blamed_for_a_later_fall():
    @attribute(EFFECTS)
    def effects(q, name):
        writes = 0 if q.get(tidy, name) else NO_WRITE
        q.get(safe, "unrelated")
        return NO_WRITE & ~writes

    @attribute(FLAG)
    def tidy(q, name):
        q.get(effects, name)
        q.give_up("it is not")

    solution = solve({}, [(tidy, "f")])
    assert solution.why(effects, "f", "no write").steps[-1].reason == "it is not"


@attribute(FLAG)
def passed(q, name):
    q.require(demanded, name)
    if name == "spoiled":
        q.give_up("it is spoiled")
    return True


@attribute(EFFECTS, inductive=True)
def demanded(q, name):
    q.get(passed, name)
    return NO_READ  # less than the best, so that it waits for its cycle


def test_the_loss_in_an_outdone_phase_is_not_the_reason():
    assert lines(passed, "spoiled") == ["passed does not hold for spoiled: it is spoiled"]


def test_a_budget_between_phases_is_the_reason():
    solution = solve(None, [(passed, "p")], budget=2)
    assert str(solution.why(passed, "p")) == "passed does not hold for p: the budget ran out"
    assert str(solution.why(demanded, "p", "no read")) == (
        "demanded (no read) holds for p: it was proved before the budget ran out"
    )


def test_a_budget_within_a_phase_does_not_blame_a_fact_that_holds():
    @attribute(FLAG)
    def first(q, name):
        return q.get(second, name) | q.get(first, "unreached")

    @attribute(FLAG, inductive=True)
    def second(q, name):
        q.get(third, name)
        return True

    @attribute(FLAG)
    def third(q, name):
        q.get(first, name)
        return q.require(second, name)

    solution = solve(None, [(first, "p")], budget=3)
    assert str(solution.why(third, "p")) == "third does not hold for p: the budget ran out"
    assert solution.get(second, "p")


def test_a_question_is_answered_one_step_at_a_time():
    step, (following,) = solve({"f": ["missing"]}, []).question(safe, "f").answer()
    assert (step.position, step.holds) == ("f", False)
    assert (following.attribute, following.position, following.part) == (safe, "missing", True)
    step, rest = following.answer()
    assert (step.reason, rest) == ("it is undefined", [])
