"""Events, statistics, the graph and inputs."""

from unittest import mock

import pytest

from attributor.engine import FLAG, Input, VirtualUse, _solver, attribute, solve
from attributor.errors import AttributorError
from tests.engine.rules import ends, safe, safe_if_asked


def test_events_tell_the_life_of_each_node():
    events = []
    solve({"f": ["g"]}, [(safe, "f")], on_event=events.append)
    assert {event.attribute for event in events} == {safe}
    assert [(event.kind, event.position, event.value) for event in events] == [
        ("created", "f", True),
        ("created", "g", True),
        ("ran", "g", True),
        ("fell", "g", False),
        ("settled", "g", False),
        ("ran", "f", True),
        ("fell", "f", False),
        ("settled", "f", False),
    ]


def test_an_inductive_node_rises():
    events = []
    solve({"f": []}, [(ends, "f")], on_event=events.append)
    assert [event.kind for event in events] == ["created", "ran", "rose", "settled"]


@pytest.mark.parametrize("budget", [None, 1])
def test_statistics_count_the_events(budget):
    events = []
    solution = solve({"f": ["g"]}, [(safe, "f")], on_event=events.append, budget=budget)
    kinds = [event.kind for event in events]
    assert solution.statistics.nodes == kinds.count("created") == kinds.count("settled") == 2
    assert solution.statistics.falls == kinds.count("fell") == 2


def test_statistics_by_attribute_list_only_what_was_solved():
    solution = solve({"f": ["g"], "g": []}, [(safe, "f"), (ends, "g")])
    assert solution.values(safe_if_asked) == {}
    assert solution.statistics.by_attribute == {"safe": (2, 2), "ends": (1, 1)}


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


def test_an_input_is_computed_once_in_each_solve():
    computed = []
    view = Input(lambda q, key: computed.append(key) or key)
    viewer = attribute(FLAG, name="viewer")(lambda q, position: view(q, "shared"))
    for solves in (1, 2):
        assert solve(None, [(viewer, 0), (viewer, 1)]).input(view, "shared") == "shared"
        assert computed == ["shared"] * solves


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
            with mock.patch.object(_solver, "_MAX_DEPTH", depth):
                solution = solve(program, [(pure, "f"), (pure, "g")], shuffle=shuffle)
            assert (pure, "g") in solution.outdated_by(body, "missing")


def test_an_input_must_not_be_an_iterator():
    @Input
    def lines(q, name):
        yield name

    with pytest.raises(AttributorError, match="'lines' gives an iterator"):
        solve(None, []).input(lines, "f")
