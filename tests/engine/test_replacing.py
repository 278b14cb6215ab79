"""Attributes that are replaced or disabled."""

import attrs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from attributor.engine import FLAG, CappedSet, Change, attribute, solve
from attributor.errors import AttributorError
from attributor.testing import strategies
from tests.engine.rules import all_of, ends, safe

PROGRAM = {"main": ["f", "stated"], "f": ["leaf"], "leaf": []}

clean = all_of("clean", known=lambda q, name: name == "stated", positions=list)


@attribute(FLAG)
def is_leaf(q, name):
    if q.program[name]:
        q.give_up("it calls something")
    return True


@attribute(FLAG)
def movable(q, name):
    return q.require(clean, name)


@pytest.mark.parametrize("explain", [False, True])
def test_a_replaced_attribute_runs_the_other_rule_and_keeps_its_known_value(explain):
    solution = solve(PROGRAM, [clean], replace={clean: is_leaf}, verify=True, explain=explain)
    assert solution.values(clean) == {"main": False, "f": False, "leaf": True}
    assert solution.get(clean, "stated")
    assert solution.attributes == [clean]


@pytest.mark.parametrize("explain", [False, True])
def test_a_disabled_attribute_has_its_known_value(explain):
    solution = solve(PROGRAM, [clean], disable=[clean], verify=True, explain=explain)
    assert not any(solution.values(clean).values())
    assert solution.get(clean, "stated")


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"replace": {clean: is_leaf}}, "it is replaced by is_leaf, and it calls something"),
        ({"disable": [clean]}, "it is disabled"),
    ],
)
def test_why_names_the_choice_and_an_assumption_overrides_it(options, reason):
    solution = solve(PROGRAM, [], **options)
    assert str(solution.why(movable, "f")).splitlines() == [
        "movable does not hold for f",
        f"because clean does not hold for f: {reason}",
    ]
    assert solution.what_if(clean, "f") == [Change(movable, "f", False, True)]


def test_an_update_keeps_the_replacement():
    program = {"f": [], "g": []}
    solution = solve(program, [clean], replace={clean: is_leaf}, updatable=True)
    program["f"] = ["g"]
    assert solution.update(["f"]) == [Change(clean, "f", True, False)]


@given(strategies.systems(), st.booleans())
def test_disabling_one_kind_equals_rules_that_find_nothing(system, inductive):
    facts, uses = system.for_engine()
    disabled = {kind for kind, _ in facts if kind.inductive == inductive}
    solution = solve(None, facts, virtual_uses=uses, disable=disabled, verify=True)
    rules = [("constant", 0) if kind in disabled else system.rules[n] for kind, n in facts]
    assert [solution.get(*fact) for fact in facts] == attrs.evolve(system, rules=rules).reference()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"replace": {safe: ends}}, "'ends' cannot replace 'safe': only one of them is inductive"),
        ({"replace": {safe: attribute(CappedSet())(is_leaf.rule)}}, "the same lattice"),
        ({"replace": {safe: clean}, "disable": [safe]}, "both replaced and disabled"),
        ({"replace": {safe: "clean"}}, "must be of type Attribute, not str"),
        ({"replace": [safe]}, "replace must be of type Mapping"),
        ({"disable": safe}, "disable must be a list of Attribute"),
    ],
)
def test_misuse_is_refused(options, message):
    with pytest.raises(AttributorError, match=message):
        solve(PROGRAM, [], **options)
