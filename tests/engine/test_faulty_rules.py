"""Rules that raise, and rules that `verify=True` rejects."""

from itertools import cycle

import pytest

from attributor.engine import FLAG, FixpointError, attribute, solve
from tests.engine.rules import all_of, safe


def fail(*arguments):
    raise ValueError("broken")


@pytest.mark.parametrize(
    ("inner", "note"),
    [
        (attribute(FLAG, name="inner")(fail), "in the rule of 'inner' at F"),
        (all_of("inner", known=fail), "in the known value of 'inner' at F"),
        (all_of("inner", widen=fail), "in the widening of 'inner' at F"),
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
        solve({"f": ["f", "missing"]}, [(careless, "f")], describe=str.upper)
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


def test_verify_reports_an_impure_rule():
    answers = cycle([True, False])
    fickle = attribute(FLAG, name="fickle")(lambda q, name: next(answers))
    with pytest.raises(FixpointError, match=r"'fickle' at f is impure.*gave no, then yes"):
        solve(None, [(fickle, "f")], verify=True)


@pytest.mark.parametrize("inductive", [False, True])
def test_verify_reports_a_rule_that_is_not_monotone(inductive):
    @attribute(FLAG, inductive=inductive)
    def liar(q, name):
        return not q.get(liar, name)

    with pytest.raises(FixpointError, match=r"'liar' at f is not at a fixpoint.*not monotone"):
        solve(None, [(liar, "f")], verify=True)


def test_verify_reports_a_read_that_bypassed_the_query():
    spoiled = set()
    early = attribute(FLAG, name="early")(lambda q, name: name not in spoiled)
    late = attribute(FLAG, name="late")(lambda q, name: spoiled.add(name))
    with pytest.raises(FixpointError, match="other than through its query"):
        solve(None, [(early, "f"), (late, "f")], verify=True)


def test_verify_does_not_spend_the_budget():
    @attribute(FLAG)
    def lost(q, name):
        if name == "f":
            q.get(lost, "g")
            return False
        return (q.get(lost, "f") or q.get(safe, "leaf")) and q.require(lost, "f")

    assert solve({"leaf": []}, [(lost, "f")], budget=2, verify=True).complete
