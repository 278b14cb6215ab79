"""Updates, on programs that are plain data."""

import gc
import os
from random import Random
from unittest import mock

import attrs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from attributor import AttributorError
from attributor.engine import FLAG, Change, attribute, solve, solver
from attributor.testing import strategies
from attributor.testing.strategies.rule_systems import System, _expression
from tests.engine.rules import nothrow

SCALE = int(os.environ.get("ATTRIBUTOR_TEST_SCALE", "1"))
systems = strategies.systems(max_nodes=10 + 2 * SCALE)


def editable(system):
    return attrs.evolve(system, rules=list(system.rules), known=list(system.known))


def edit(system, random):
    """Give one to three nodes another rule or known value."""
    size = len(system.rules)
    edited = [random.randrange(size) for _ in range(random.randint(1, 3))]
    for node in edited:
        if random.random() < 0.8:
            system.rules[node] = _expression(random, size, random.randint(0, 2))
        else:
            system.known[node] = random.choice([0, random.randint(0, System.lattice.best)])
    return edited


@settings(max_examples=400 * SCALE)
@given(systems, st.integers(0, 2**32), st.booleans(), st.sampled_from([2, 32]))
def test_after_any_edits_an_update_equals_the_reference(system, seed, shuffled, depth):
    system, random = editable(system), Random(seed)
    facts, uses = system.for_engine()
    seeds = random.sample(facts, random.randint(1, len(facts)))
    with mock.patch.object(solver, "_MAX_DEPTH", depth):
        shuffle = seed if shuffled else None
        solution = solve(None, seeds, virtual_uses=uses, updatable=True, shuffle=shuffle)
        before = system.reference()
        for _ in range(6):
            changes = solution.update(edit(system, random))
            after = system.reference()
            expected = {
                Change(a, n, before[n], after[n]) for a, n in seeds if before[n] != after[n]
            }
            assert sorted(changes, key=repr) == sorted(expected, key=repr)
            for kind in {each for each, _ in facts}:
                assert all(value == after[n] for n, value in solution.values(kind).items())
            for part in "abc":
                assert solution.why(*random.choice(seeds), part).steps[-1].reason
            before = after
        solution.verify()


def relay(random, node, size):
    """A rule that mostly hands on losses, and mostly keeps a ring closed without effect."""
    best = System.lattice.best

    def source():
        if random.random() < 0.12:
            return "constant", best ^ 1 << random.randrange(3)
        return "get", random.randrange(size)

    rule = random.choice([source(), ("and", source(), source()), ("or", source(), source())])
    if random.random() < 0.2:
        rule = "rotate", rule
    ring = "or", ("constant", best), ("get", (node + 1) % size)
    return ("and", ring, rule) if random.random() < 0.8 else rule


@pytest.mark.parametrize("seed", range(60 * SCALE))
def test_a_cycle_that_is_replayed_again_and_again_keeps_no_loss_or_gain_alive(seed):
    """The times that one replay gives to falls are what the next one rests on."""
    random = Random(seed)
    size = random.randint(4, 14)
    rules = [relay(random, node, size) for node in range(size)]
    share = [0.15, 0, 1, 0, 1][seed % 5]
    inductive = [random.random() < share for _ in rules]
    known = [random.choice([0, 0, 1, 2, 4]) * (share == 1) for _ in rules]
    system = System(rules, known, inductive, ())
    facts, _ = system.for_engine()
    solution = solve(None, facts, updatable=True, shuffle=seed if seed % 3 == 0 else None)
    for _ in range(40):
        node = random.randrange(size)
        if random.random() < 0.6:  # the same rule again always replays
            rules[node] = relay(random, node, size)
        if share == 1 and random.random() < 0.3:
            known[node] = random.choice([0, 1, 2, 4])
        solution.update([node])
        assert [solution.get(*fact) for fact in facts] == system.reference()
        for entry in solution._updater("update").dependences().entries.values():
            below = {each.group for each in entry.sources} - {entry.group}
            assert all(group.rank < entry.group.rank for group in below)


@settings(max_examples=150 * SCALE)
@given(systems, st.integers(0, 2**32), st.integers(0, 12))
def test_an_update_within_a_budget_is_sound(system, seed, budget):
    system, random = editable(system), Random(seed)
    facts, uses = system.for_engine()
    solution = solve(None, facts, virtual_uses=uses, updatable=True, budget=budget)
    for _ in range(4):
        solution.update(edit(system, random))
        values, expected = [solution.get(*fact) for fact in facts], system.reference()
        assert all(value & ~best == 0 for value, best in zip(values, expected, strict=True))
        assert values == expected or not solution.complete


def test_a_cycle_regains_a_fact_that_only_it_kept_lost():
    program = {"f": ["g", "throw"], "g": ["f"]}
    solution = solve(program, [nothrow], updatable=True)
    program["f"].remove("throw")
    assert {(c.position, c.old, c.new) for c in solution.update(["f"])} == {
        ("f", False, True),
        ("g", False, True),
    }


def test_an_edit_that_changes_no_fact_costs_one_run():
    program = {n: [n + 1] for n in range(3000)} | {3000: [], "other": []}
    solution = solve(program, [nothrow], updatable=True)
    before = solution.statistics.runs
    program[2000].append("other")
    assert solution.update([2000]) == []
    assert solution.statistics.runs == before + 1
    program[3000].append("throw")
    assert len(solution.update([3000])) == 3001


def test_removed_positions_go_and_new_ones_are_seeded():
    program = {"f": ["g"], "g": ["throw"]}
    solution = solve(program, [nothrow], updatable=True)
    del program["g"]
    program |= {"f": [], "h": ["f"]}
    solution.update(["f"], removed=["g"])
    assert solution.values(nothrow) == {"f": True, "h": True, "throw": False}


def test_an_error_after_an_edit_is_raised_when_the_fact_is_read():
    program = {"f": [], "g": []}
    solution = solve(program, [nothrow], updatable=True)
    program["f"].append("missing")
    solution.update(["f"])
    assert solution.get(nothrow, "g")
    with pytest.raises(KeyError, match="missing"):
        solution.get(nothrow, "f")


def test_update_must_be_asked_for():
    with pytest.raises(AttributorError, match="updatable=True"):
        solve({}, []).update()


def test_updates_leave_no_garbage():
    program = {"f": ["g"], "g": ["f"]}
    solution = solve(program, [nothrow], updatable=True)

    def objects_after(rounds):
        for number in range(rounds):
            program["f"], program[number] = ["g", number], []
            program.pop(number - 1, None)
            solution.update(["f"], removed=[number - 1])
        gc.collect()
        return len(gc.get_objects())

    assert objects_after(10) + 50 > objects_after(1000)


def test_an_error_ends_with_the_edit_that_mends_it():
    program = {"f": ["missing"]}
    solution = solve(program, [], updatable=True)
    with pytest.raises(KeyError):
        solution.get(nothrow, "f")
    program["missing"] = []
    solution.update(["missing"])
    assert solution.get(nothrow, "f")


def test_a_seed_goes_with_its_position():
    program = {"f": [], "g": []}
    solution = solve(program, [(nothrow, "f"), (nothrow, "g")], updatable=True)
    del program["g"]
    solution.update(removed=["g"])
    assert solution.values(nothrow) == {"f": True}


@pytest.mark.parametrize("shuffle", range(8))
def test_a_replay_waits_for_an_inductive_node_that_the_schedule_defers(shuffle):
    best = System.lattice.best
    rules = [("and", ("get", 1), ("constant", 1)), ("get", 0), ("constant", best)]
    facts, _ = System(rules, [0, 0, 1], [False, False, True], ()).for_engine()
    solution = solve(None, facts[:2], updatable=True, shuffle=shuffle)
    rules[0] = "and", ("get", 1), ("get", 2)
    assert [change.new for change in solution.update([0])] == [best, best]


def test_an_error_of_a_subscriber_ends_an_update():
    program, errors = {"f": ["g"], "g": []}, []

    def hear(event):
        if errors:
            raise errors.pop()

    solution = solve(program, [nothrow], updatable=True, on_event=hear)
    errors.append(TimeoutError())
    with pytest.raises(TimeoutError):
        solution.update(["g"])
    with pytest.raises(TimeoutError):
        solution.get(nothrow, "f")


def test_a_name_is_no_list_of_edits():
    with pytest.raises(AttributorError, match="edited must be a list of positions"):
        solve({"main": []}, [nothrow], updatable=True).update("main")


def test_an_error_in_a_known_value_ends_a_replay_and_not_the_update():
    program = {"f": ["g"], "g": ["f"]}
    stated = attribute(FLAG, name="stated", known=lambda q, name: program[name])(nothrow.rule)

    @attribute(FLAG)
    def fact(q, name):
        return all(q.get(fact if each in program else stated, each) for each in program[name])

    solution = solve(program, [(fact, "f")], updatable=True)
    program["f"] = ["g", "missing"]
    assert solution.update(["f"]) == []
    with pytest.raises(KeyError, match="missing"):
        solution.get(fact, "f")


@pytest.mark.parametrize("shuffle", range(20))
def test_a_node_that_was_proved_on_one_that_was_then_cut_off_is_solved_again(shuffle):
    best = System.lattice.best
    for budget in range(4, 12):
        rules = [
            ("or", ("get", 1), ("or", ("get", 2), ("get", 3))),
            ("get", 1),
            ("and", ("get", 1), ("or", ("get", 4), ("constant", best))),
            ("get", 4),
            ("or", ("get", 3), ("constant", 1)),
        ]
        facts, _ = System(rules, [0] * 5, [False] * 4 + [True], ()).for_engine()
        solution = solve(None, facts[:1], updatable=True, shuffle=shuffle, budget=budget)
        rules[1] = "constant", 0
        solution.update([1])
        assert solution.get(*facts[2]) == 0
