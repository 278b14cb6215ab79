"""Values of the engine's lattices."""

from __future__ import annotations

from collections.abc import Hashable
from math import inf
from types import MappingProxyType
from typing import Any, TypeVar

from hypothesis import strategies as st

from attributor import engine
from attributor.engine import Lattice
from attributor.errors import AttributorError

V = TypeVar("V")

# Few enough that two values often share some.
_ELEMENTS = st.integers(0, 5)


def values(
    lattice: Lattice[V], *, elements: st.SearchStrategy[Hashable] = _ELEMENTS
) -> st.SearchStrategy[V]:
    """Values of a built-in lattice, each in the form that `meet` returns.

    `elements` gives the members of a `CappedSet` and the keys of a `Map`.
    """
    return st.one_of(_any_value(lattice, elements), st.sampled_from([lattice.best, lattice.worst]))


def _any_value(lattice: object, elements: st.SearchStrategy[Hashable]) -> st.SearchStrategy[Any]:
    match lattice:
        case _ if lattice is engine.FLAG:
            return st.booleans()
        case engine.BitSet():
            return st.integers(0, lattice.best)
        case engine.BoundedInteger():
            low, high = sorted((lattice.best, lattice.worst))
            return st.integers(None if low == -inf else low, None if high == inf else high)
        case engine.CappedSet():
            return st.frozensets(elements, max_size=lattice.cap)
        case engine.Interval():
            ends = st.integers(*lattice.worst)
            return st.tuples(ends, ends).map(lambda pair: (min(pair), max(pair)))
        case engine.Product():
            return st.tuples(*(values(factor, elements=elements) for factor in lattice.factors))
        case engine.Map():
            best = lattice.values.best
            entries = st.dictionaries(elements, values(lattice.values, elements=elements))
            return entries.map(
                lambda drawn: MappingProxyType({k: v for k, v in drawn.items() if v != best})
            )
    raise AttributorError(
        f"{type(lattice).__name__} is not a built-in lattice, so it needs a strategy of its own"
    )
