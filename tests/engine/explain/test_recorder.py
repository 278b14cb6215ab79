"""What is recorded of reads and inputs."""

from unittest import mock

import pytest

from attributor.engine import FLAG, Input, VirtualUse, attribute, solve, solver
from attributor.errors import AttributorError
from tests.engine.rules import ends, safe, safe_if_asked


@Input
def body(q, name):
    return q.program[name]


@Input
def callees(q, name):
    if body(q, name) is None:
        q.give_up("it has no body", at=f"the declaration of {name}")
    return tuple(body(q, name))


@attribute(FLAG)
def pure(q, name):
    return all(q.require(pure, callee) for callee in callees(q, name))


def test_the_graph_has_every_kind_of_edge():
    @attribute(FLAG)
    def reader(q, name):
        q.exclude_virtual_uses(name)
        return q.require(safe, name) and q.get(ends, name) and not body(q, name)

    use = VirtualUse("f", lambda q: not q.get(safe_if_asked, "f"))
    graph = solve({"f": []}, [(reader, "f")], virtual_uses=[use]).graph()
    kinds = {source: edge["kind"] for (source, _), edge in graph[reader, "f"].items()}
    assert kinds == {safe: "required", ends: "optional", safe_if_asked: "virtual", body: "input"}
    assert graph.nodes[ends, "f"] == {
        "kind": "inductive",
        "name": "ends",
        "value": True,
        "text": "yes",
    }


def test_an_input_outdates_its_transitive_readers():
    solution = solve({"f": ["g"], "g": [], "h": []}, [(pure, "f"), (pure, "h")])
    assert solution.outdated_by(body, "g") == {(pure, "f"), (pure, "g")}
    assert solution.outdated_by(body, "f") == {(pure, "f")}
    assert solution.outdated_by(body, "unread") == set()


def test_an_input_that_gives_up_is_a_dependence_and_a_reason():
    solution = solve({"f": ["g"], "g": None}, [(pure, "f")])
    assert solution.outdated_by(body, "g") == {(pure, "f"), (pure, "g")}
    last = solution.why(pure, "f").steps[-1]
    assert (last.reason, last.at) == ("it has no body", "the declaration of g")
    with pytest.raises(AttributorError, match="'callees' gives up at g: it has no body"):
        solution.input(callees, "g")


def test_an_input_that_raises_is_a_dependence():
    @attribute(FLAG)
    def absent(q, name):
        try:
            callees(q, name)
        except KeyError:
            return True
        return False

    assert solve({}, [(absent, "f")]).outdated_by(body, "f") == {(absent, "f")}


def test_what_an_abandoned_run_required_is_a_dependence():
    program = {"f": ["g", "missing"], "g": ["f", "h"], "h": ["i"], "i": [], "missing": None}
    for depth in (1, 2, 3):
        for shuffle in range(20):
            with mock.patch.object(solver, "_MAX_DEPTH", depth):
                solution = solve(program, [(pure, "f"), (pure, "g")], shuffle=shuffle)
            assert (pure, "g") in solution.outdated_by(body, "missing")


def test_the_reads_of_a_fact_are_those_of_its_last_run():
    solution = solve({"f": ["g", "missing", "later"], "g": []}, [])
    assert solution.reads(safe, "f") == {(safe, "g"): "required", (safe, "missing"): "required"}
    assert solution.attributes == [safe]


def test_a_check_of_the_result_leaves_the_record_as_it_was():
    @attribute(FLAG)
    def lost(q, name):
        if name == "g":
            return (q.get(lost, "f") or q.get(safe, "leaf")) and q.require(lost, "f")
        return q.get(lost, "g") and False

    solution = solve({"leaf": []}, [(lost, "f")], verify=True)
    assert solution.values(safe) == {"leaf": True}
    assert solution.reads(lost, "g") == {(lost, "f"): "required"}


def test_after_an_error_no_reason_names_a_node_that_was_discarded():
    errors = [ValueError()]

    @attribute(FLAG)
    def fact(q, name):
        if name == "early":
            return q.get(fact, "root") and False
        q.get(fact, "early")
        if errors:
            raise errors.pop()
        return False

    solution = solve(None, [], updatable=True)
    with pytest.raises(ValueError, match="fact"):
        solution.get(fact, "root")
    assert solution.values(fact) == {}
    assert not solution.get(fact, "root")
    assert solution.update(["root"]) == []


def test_a_known_value_that_raised_leaves_no_record():
    broken = attribute(FLAG, name="broken", known=lambda q, name: body(q, name))(safe.rule)
    solution = solve({}, [])
    with pytest.raises(KeyError):
        solution.get(broken, "missing")
    assert list(solution.graph()) == [(body, "missing")]
