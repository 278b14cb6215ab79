"""Contributions, on random pointer programs beside a naive inclusion solver."""

from collections import defaultdict
from random import Random

import pytest

from attributor.engine import (
    EMPTY,
    FLAG,
    CappedSet,
    Input,
    Ordered,
    Without,
    attribute,
    contributor,
    solve,
)
from attributor.errors import AttributorError

VARIABLES = "abcdefgh"
SEEDS = range(150)


@Input
def statement(q, line):
    return q.program[line]


@contributor(positions=lambda q: list(q.program))
def assigns(q, line):
    kind, left, right = statement(q, line)
    if kind == "address":
        q.contribute(targets, left, Ordered([right]), "its address is taken", at=line)
    elif kind == "opaque":
        q.give_up("it does anything", at=line)
    elif kind != "guarded" or not q.get(is_clean, right):
        sources = q.require(targets, right) if kind == "load" else [right]
        for sink in q.require(targets, left) if kind == "store" else [left]:
            for source in sources:
                q.contribute(targets, sink, q.get(targets, source), because=(targets, source))


@attribute(CappedSet(), contributor=assigns, positions=lambda _: VARIABLES)
def targets(q, variable):
    return EMPTY


@attribute(FLAG, inductive=True)
def is_clean(q, variable):
    return "a" not in q.require(targets, variable)


def line(random, kinds=("address", "address", "copy", "load", "store")):
    return random.choice(kinds), random.choice(VARIABLES), random.choice(VARIABLES)


def program(seed, **options):
    random = Random(seed)
    return {number: line(random, **options) for number in range(random.randint(1, 14))}


def naive(lines, clean=frozenset()):
    found = defaultdict(set)
    for _ in range(len(VARIABLES) ** 2):
        for kind, left, right in lines.values():
            if kind == "address":
                found[left].add(right)
            elif kind != "guarded" or right not in clean:
                for sink in list(found[left]) if kind == "store" else [left]:
                    for source in list(found[right]) if kind == "load" else [right]:
                        found[sink] |= found[source]
    proved = {each for each in VARIABLES if "a" not in found[each]}
    return {each: found[each] for each in VARIABLES} if proved == clean else naive(lines, proved)


@pytest.mark.parametrize("shuffle", [None, 1, 2, 3])
def test_the_result_is_the_least_solution_under_any_schedule(shuffle):
    for seed in SEEDS:
        solution = solve(program(seed), [targets], shuffle=shuffle, verify=True)
        assert solution.values(targets) == naive(program(seed)), seed


@pytest.mark.parametrize("shuffle", [None, 1, 2, 3])
def test_a_later_phase_takes_back_what_rested_on_an_unproved_fact(shuffle):
    for seed in SEEDS:
        lines = program(seed, kinds=("address", "address", "guarded", "guarded", "load", "store"))
        solution = solve(lines, [targets], shuffle=shuffle, verify=True)
        assert solution.values(targets) == naive(lines), seed


def test_a_budget_leaves_no_target_out():
    for seed in SEEDS:
        for budget in range(0, 60, 7):
            solution, exact = solve(program(seed), [targets], budget=budget), naive(program(seed))
            for variable, found in solution.values(targets).items():
                assert found is None or found >= exact[variable], (seed, budget)


def test_an_update_withdraws_and_adds_contributions():
    for seed in SEEDS:
        lines, random = program(seed), Random(-seed)
        solution = solve(lines, [targets], updatable=True)
        for _ in range(6):
            number = random.randrange(16)
            if number in lines and random.random() < 0.4:
                del lines[number]
                solution.update(removed=[number])
            else:
                lines[number] = line(random)
                solution.update([number])
            assert solution.values(targets) == naive(lines), seed


def test_each_member_is_traced_to_the_line_that_takes_its_address():
    for seed in SEEDS:
        lines = program(seed)
        solution = solve(lines, [targets])
        for variable, found in solution.values(targets).items():
            for member in found:
                last = solution.why(targets, variable, Without(member)).steps[-1]
                assert lines[last.at] == ("address", last.position, member), seed


def test_a_contributor_that_gives_up_loses_every_receiver():
    solution = solve({0: ("address", "a", "b"), 1: ("opaque", "a", "a")}, [targets])
    assert set(solution.values(targets).values()) == {None}
    assert solution.why(targets, "c").steps[-1].reason == "it does anything"


def test_a_disabled_contributor_loses_every_receiver():
    assert solve(program(0), [], disable=[assigns]).get(targets, "a") is None


def test_no_other_rule_may_contribute():
    @attribute(FLAG)
    def intruder(q, variable):
        q.contribute(targets, variable, Ordered("z"))
        return True

    with pytest.raises(AttributorError, match="by a rule that is not 'assigns'"):
        solve(program(0), [(intruder, "a")])


def test_an_attribute_takes_contributions_only_if_it_says_so():
    with pytest.raises(AttributorError, match="takes no contribution"):
        solve({}, []).ask(lambda q: q.contribute(is_clean, "a", False))
    with pytest.raises(AttributorError, match="is inductive"):
        attribute(FLAG, inductive=True, contributor=assigns)(lambda q, position: True)


def test_a_receiver_that_is_queued_during_its_only_run_leaves_the_worklist():
    @contributor(positions=lambda q: [0])
    def sends(q, position):
        q.contribute(received, 0, Ordered(["x"]))

    @attribute(CappedSet(), contributor=sends)
    def received(q, position):
        return Ordered([])

    @attribute(CappedSet())
    def cyclic(q, position):
        return Ordered([*q.get(received, position), *q.get(cyclic, position)])

    assert solve(None, []).get(cyclic, 0) == {"x"}
