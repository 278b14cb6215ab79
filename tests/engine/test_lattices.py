from itertools import product
from math import gcd

import pytest

from attributor.engine import (
    FLAG,
    BitSet,
    BoundedInteger,
    CappedSet,
    Interval,
    Map,
    Product,
    at_least,
    attribute,
    solve,
)
from attributor.errors import AttributorError

SETS = [None, *map(frozenset, ["", "a", "b", "c", "ab", "bc", "ac"])]
SAMPLES = {
    "flag": (FLAG, [False, True]),
    "bit set": (BitSet("a", "b", "c"), range(8)),
    "larger is better": (BoundedInteger(best=4, worst=1), range(1, 5)),
    "smaller is better": (BoundedInteger(best=0, worst=3), range(4)),
    "capped set": (CappedSet(2), SETS),
    "uncapped set": (CappedSet(), [*SETS, frozenset("abc")]),
    "interval": (Interval(0, 3), [None, *((a, b) for a in range(4) for b in range(a, 4))]),
    "product": (Product(FLAG, BitSet("a", "b")), list(product([False, True], range(4)))),
    "map": (Map(BitSet("a", "b")), [None, {}, {1: 0}, {1: 1}, {1: 2}, {2: 1}, {1: 1, 2: 2}]),
}


@pytest.mark.parametrize(("lattice", "values"), SAMPLES.values(), ids=SAMPLES)
def test_the_lattice_laws(lattice, values):
    meet, join = lattice.meet, lattice.join
    for a in values:
        assert meet(a, a) == join(a, a) == meet(a, lattice.best) == join(a, lattice.worst) == a
    for a, b in product(values, repeat=2):
        assert (meet(a, b), join(a, b)) == (meet(b, a), join(b, a))
        assert meet(a, join(a, b)) == join(a, meet(a, b)) == a
    for a, b, c in product(values, repeat=3):
        assert meet(meet(a, b), c) == meet(a, meet(b, c))
        assert join(join(a, b), c) == join(a, join(b, c))


@pytest.mark.parametrize(
    ("lattice", "returned", "value", "text"),
    [
        (FLAG, None, False, "no"),
        (FLAG, ["true enough"], True, "yes"),
        (BitSet("a", "b", "c"), ~2, 5, "a, c"),
        (BitSet("a"), 0, 0, "nothing"),
        (BoundedInteger(best=8, worst=1), 64, 8, "8"),
        (BoundedInteger(best=0, worst=9), 64, 9, "9"),
        (CappedSet(2), {"b", "a"}, frozenset("ab"), "{a, b}"),
        (CappedSet(2), frozenset("abc"), None, "anything"),
        (Interval(0, 9), (-5, 3), (0, 3), "0..3"),
        (Interval(0, 9), (4, 3), None, "empty"),
        (Product(FLAG, Interval(0, 9)), (1, (2, 20)), (True, (2, 9)), "(yes, 2..9)"),
        (Map(FLAG), {"x": True, "y": False}, {"y": False}, "{y: no}"),
        (Map(FLAG), None, None, "anything"),
    ],
)
def test_what_a_rule_returns_becomes_a_value_of_the_lattice(lattice, returned, value, text):
    constant = attribute(lattice, name="constant")(lambda q, position: returned)
    solution = solve(None, [(constant, 0)], verify=True)
    assert solution.get(constant, 0) == value
    assert solution.text(constant, 0) == text


def test_a_flag_rule_that_forgets_to_return_proves_nothing():
    forgetful = attribute(FLAG, name="forgetful")(lambda q, position: None)

    @attribute(FLAG)
    def trusting(q, position):
        q.require(forgetful, position)
        return True

    assert solve(None, []).get(trusting, 0) is False


def test_a_bit_set_names_its_parts():
    bits = BitSet("read", "write")
    assert bits.names(bits.part("write")) == ["write"]
    with pytest.raises(AttributorError, match="no part is named 'free'; there are: read, write"):
        bits.part("free")


def test_an_interval_rounds_outwards():
    lattice = Interval(-100, 100)
    assert lattice.rounded((1, 9), [0, 8, 16]) == (0, 16)
    assert lattice.rounded((0, 8), [0, 8, 16]) == (0, 8)
    assert lattice.rounded((-1, 17), [0, 8, 16]) == (-100, 100)
    assert lattice.rounded(None, [0]) is None


def test_an_absent_key_is_best_except_in_the_worst_map():
    lattice = Map(FLAG)
    assert lattice.lookup({"x": False}, "y") is True
    assert lattice.lookup({"x": False}, "x") is False
    assert lattice.lookup(lattice.worst, "y") is False


class Divisors:
    best, worst = 0, 1

    def meet(self, a, b):
        return gcd(a, b)

    def join(self, a, b):
        return a * b // (gcd(a, b) or 1)


def test_a_lattice_of_ones_own():
    @attribute(Divisors())
    def divisor(q, name):
        constant, other = q.program[name]
        return gcd(constant, q.get(divisor, other))

    solution = solve({"i": (24, "j"), "j": (36, "i")}, [(divisor, "i")], verify=True)
    assert solution.values(divisor) == {"i": 12, "j": 12}
    assert at_least(divisor.lattice, 12, 4)
    assert solution.why(divisor, "i", 4).holds
    assert not solution.why(divisor, "i", 8).holds
