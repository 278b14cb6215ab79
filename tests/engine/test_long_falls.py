"""A value that keeps changing is reported with its cycle."""

from math import inf

import pytest

from attributor.engine import (
    BoundedInteger,
    Interval,
    Monitor,
    NeedsWidening,
    attribute,
    contributor,
    solve,
)

TALL = Interval(0, 1 << 64)
# `shown` only follows the cycle, and `limit` is in it without ever changing.
LOOP = {"shown": ["i"], "i": ["next", "limit"], "next": ["i"], "limit": ["shown"]}


def counter(lattice, **options):
    @attribute(lattice, **options)
    def values(q, name):
        read = [q.get(values, each) for each in LOOP[name]]
        high = max((each[1] for each in read if each), default=0)
        return (0, 0) if name == "limit" else (0, high + (name == "next"))

    return values


def stop(fall):
    raise fall


def first_report(*seed, **options):
    with pytest.raises(NeedsWidening) as raised:
        solve(None, [seed], monitor=Monitor(on_long_fall=stop), **options)
    return raised.value


@pytest.mark.parametrize("shuffle", [None, 1, 2, 3])
def test_the_cycle_has_only_what_keeps_it_going(shuffle):
    values = counter(TALL)
    fall = first_report(values, "shown", shuffle=shuffle)
    assert set(fall.cycle) == {(values, "i"), (values, "next")}
    assert "has fallen over 128 times, and needs a widening" in str(fall)


def test_a_solve_warns_once_and_goes_on():
    values = counter(Interval(0, 17_000))
    with pytest.warns(NeedsWidening, match="over 8,192 times") as told:
        solution = solve(None, [(values, "i")], explain=False)
    assert len(told) == 1
    assert solution.get(values, "i") == (0, 17_000)


def test_a_widened_value_is_not_reported():
    values = counter(TALL, widen=lambda position, old, new: TALL.worst if old else new)
    solution = solve(None, [(values, "i")], monitor=Monitor(on_long_fall=stop))
    assert solution.get(values, "i") == TALL.worst


def test_an_endless_rise():
    @attribute(BoundedInteger(best=inf, worst=0), inductive=True)
    def size(q, name):
        return q.get(size, name) + 1

    assert "has risen over 128 times, and needs a limit" in str(first_report(size, "p"))


def test_a_cycle_through_a_contribution():
    @contributor(lambda q: ["increment"])
    def statement(q, position):
        q.contribute(values, "i", (0, q.get(values, "i")[1] + 1 if q.get(values, "i") else 0))

    @attribute(TALL, contributor=statement)
    def values(q, name):
        return 0, 0

    assert first_report(values, "i").cycle == ((values, "i"),)
