"""Events and statistics."""

import pytest

from attributor.engine import solve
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


def test_an_error_of_a_subscriber_ends_the_solution():
    def hear(event):
        if event.kind == "settled" and event.position == "g":
            raise TimeoutError

    solution = solve({"f": ["g"], "g": ["f"], "leaf": []}, [], on_event=hear)
    for name in ("f", "leaf"):
        with pytest.raises(TimeoutError):
            solution.get(safe, name)
