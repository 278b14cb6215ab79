"""Rules that `verify=True` rejects."""

from itertools import cycle

import pytest

from attributor.engine import FLAG, FixpointError, attribute, solve
from tests.engine.rules import safe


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
