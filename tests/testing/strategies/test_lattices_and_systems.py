import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st

from attributor.engine import FLAG, BitSet, BoundedInteger, CappedSet, Interval, Map, Product
from attributor.errors import AttributorError
from attributor.testing.strategies import System, systems, values

LATTICES = {
    "flag": FLAG,
    "bit set": BitSet("a", "b", "c"),
    "larger is better": BoundedInteger(best=64, worst=1),
    "smaller is better": BoundedInteger(best=0, worst=9),
    "capped set": CappedSet(2),
    "uncapped set": CappedSet(),
    "interval": Interval(-8, 8),
    "product": Product(FLAG, Interval(0, 3)),
    "map": Map(Product(BitSet("a", "b"), CappedSet(1))),
}


@pytest.mark.parametrize("lattice", LATTICES.values(), ids=LATTICES)
def test_values_are_in_normal_form_and_reach_both_ends(lattice):
    seen = []

    @settings(max_examples=40)
    @given(values(lattice))
    def collect(value):
        assert lattice.meet(value, value) == value == lattice.meet(value, lattice.best)
        seen.append(value)

    collect()
    assert lattice.best in seen
    assert lattice.worst in seen
    assert lattice is FLAG or any(value not in (lattice.best, lattice.worst) for value in seen)


def test_the_elements_of_a_set_can_be_chosen():
    assert find(values(CappedSet(), elements=st.just("x")), bool) == {"x"}


def test_another_lattice_is_refused():
    with pytest.raises(AttributorError, match="object is not a built-in lattice"):
        values(type("object", (), {"best": 1, "worst": 0})())


def test_the_reference_lets_only_optimistic_cycles_justify_themselves():
    ring = (("get", 1), ("get", 0))
    assert System(ring, (0, 0), (False, False), ()).reference() == [7, 7]
    assert System(ring, (0, 0), (False, True), ()).reference() == [0, 0]
    assert System(ring, (2, 0), (True, True), ()).reference() == [2, 2]


def test_the_reference_gives_up_where_a_use_may_appear():
    rules = (("all uses", 0), ("constant", 1))
    assert System(rules, (0, 0), (False, False), ((1, 1),)).reference() == [7, 1]
    assert System(rules, (0, 0), (False, False), ((1, 2),)).reference() == [0, 1]


def test_a_system_shrinks():
    smallest = find(systems(), lambda system: any(system.inductive) and any(system.reference()))
    assert len(smallest.rules) <= 3
    assert smallest.virtual == ()
