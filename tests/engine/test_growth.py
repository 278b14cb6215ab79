"""Work grows in step with the program, and Python's stack does not grow with it."""

import sys

import pytest

from attributor.engine import FLAG, Attribute, solve
from tests.engine.rules import chain, ends, safe

START = ("link", 0)


@pytest.fixture(autouse=True)
def default_recursion_limit():
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(1000)
    yield
    sys.setrecursionlimit(limit)


@pytest.mark.parametrize(
    ("flag", "then", "holds"),
    [(safe, [], True), (safe, [START], True), (safe, [START, "missing"], False), (ends, [], True)],
    ids=["chain", "ring", "broken ring", "inductive chain"],
)
def test_twenty_thousand_links(flag, then, holds):
    solution = solve(chain(20_000, then=then), [(flag, START)])
    assert set(solution.values(flag).values()) == {holds}
    assert solution.statistics.runs <= 2 * solution.statistics.nodes
    assert len(solution.why(flag, START).steps) >= 20_000


def every(position, values):
    return all(values)


def reads_per_edge(program, seed, inductive=lambda position: False, combine=every):
    """Runs alone would hide a wide reader that starts again and again."""
    reads = 0

    def rule(q, position):
        nonlocal reads
        values = []
        for other in program[position]:
            reads += 1
            values.append(q.get(kinds[inductive(other)], other))
        return combine(position, values)

    kinds = [Attribute("fact", FLAG, rule, inductive=kind) for kind in (False, True)]
    solution = solve(None, [(kinds[inductive(seed)], seed)], explain=False)
    assert solution.statistics.nodes == len(program)
    return reads / sum(map(len, program.values()))


def test_a_reader_of_many_nodes_runs_once():
    assert reads_per_edge({"wide": range(10_000)} | dict.fromkeys(range(10_000), ()), "wide") == 1


@pytest.mark.parametrize("step", [1, -1])
def test_a_reader_of_many_nodes_in_a_cycle_that_fall_one_by_one(step):
    links = range(10_000)
    program = {"wide": links} | {i: ["wide", (i + step) % len(links)] for i in links}

    def combine(position, values):
        return position != 5000 and (position == "wide" or all(values))

    assert reads_per_edge(program, "wide", combine=combine) < 4


def over_deep_chains(name, width, then=()):
    program = {name: [((name, i), 0) for i in range(width)]}
    for i in range(width):
        program |= chain(35, (name, i), then)
    return program


@pytest.mark.parametrize("then", [[], ["wide"]], ids=["acyclic", "cyclic"])
def test_a_wide_reader_over_deep_chains(then):
    assert reads_per_edge(over_deep_chains("wide", 400, then), "wide") < 2.5


def test_a_wide_reader_under_many_readers_of_deep_chains():
    program = over_deep_chains(20, 400)
    for level in range(20):
        program |= over_deep_chains(level, 3)
        program[level].append(level + 1)
    assert reads_per_edge(program, 0) < 2.5


@pytest.mark.parametrize("then", [[], [START]], ids=["chain", "ring"])
def test_links_that_alternate_between_optimistic_and_inductive(then):
    def combine(position, values):
        return position == ("link", 9_999) or all(values)

    program = chain(10_000, then=then)
    assert reads_per_edge(program, START, lambda link: link[1] % 2 == 1, combine) < 4
