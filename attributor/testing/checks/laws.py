"""The laws of a lattice."""

from __future__ import annotations

from collections.abc import Callable
from random import Random
from typing import Any, TypeVar

from hypothesis import HealthCheck, Phase, find, settings
from hypothesis import strategies as st
from hypothesis.errors import NoSuchExample

from attributor.engine import Lattice, describe_value

from .. import strategies
from ..profiles import current_profile
from .failure import CheckFailed, Failure

V = TypeVar("V")
Law = Callable[[Lattice[Any], Any, Any, Any], tuple[Any, Any]]

# The order is defined by meet, so absorption is what makes join agree with it.
_LAWS: dict[str, Law] = {
    "meet(a, a) == a": lambda s, a, b, c: (s.meet(a, a), a),
    "join(a, a) == a": lambda s, a, b, c: (s.join(a, a), a),
    "meet(best, a) == a": lambda s, a, b, c: (s.meet(s.best, a), a),
    "meet(worst, a) == worst": lambda s, a, b, c: (s.meet(s.worst, a), s.worst),
    "join(worst, a) == a": lambda s, a, b, c: (s.join(s.worst, a), a),
    "join(best, a) == best": lambda s, a, b, c: (s.join(s.best, a), s.best),
    "meet(a, b) == meet(b, a)": lambda s, a, b, c: (s.meet(a, b), s.meet(b, a)),
    "join(a, b) == join(b, a)": lambda s, a, b, c: (s.join(a, b), s.join(b, a)),
    "meet(a, join(a, b)) == a": lambda s, a, b, c: (s.meet(a, s.join(a, b)), a),
    "join(a, meet(a, b)) == a": lambda s, a, b, c: (s.join(a, s.meet(a, b)), a),
    "meet(meet(a, b), c) == meet(a, meet(b, c))": lambda s, a, b, c: (
        s.meet(s.meet(a, b), c),
        s.meet(a, s.meet(b, c)),
    ),
    "join(join(a, b), c) == join(a, join(b, c))": lambda s, a, b, c: (
        s.join(s.join(a, b), c),
        s.join(a, s.join(b, c)),
    ),
}


def broken_law(name: str, lattice: Lattice[V], a: V, b: V, c: V) -> Failure | None:
    for claim, law in _LAWS.items():
        left, right = law(lattice, a, b, c)
        if left != right:
            named = zip("abc", (a, b, c), strict=True)
            words = claim.replace("(", " ").replace(")", " ").replace(",", " ").split()
            shown = [f"{n} = {describe_value(lattice, value)}" for n, value in named if n in words]
            texts = (describe_value(lattice, side) for side in (left, right))
            sides = "the sides are " + " and ".join(texts)
            return Failure("lattice", name, claim, sides, input="; ".join(shown))
    return None


def search_laws(
    name: str, lattice: Lattice[V], values: st.SearchStrategy[V], count: int, seed: int
) -> Failure | None:
    values = values | st.sampled_from([lattice.best, lattice.worst])
    limits = settings(
        max_examples=count,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[Phase.generate, Phase.shrink],
        suppress_health_check=list(HealthCheck),
    )
    try:
        a, b, c = find(
            st.tuples(values, values, values),
            lambda triple: broken_law(name, lattice, *triple) is not None,
            settings=limits,
            random=Random(seed),
        )
    except NoSuchExample:
        return None
    return broken_law(name, lattice, a, b, c)


def check_lattice(
    lattice: Lattice[V],
    values: st.SearchStrategy[V] | None = None,
    *,
    count: int | None = None,
    seed: int | None = None,
) -> None:
    """Raise `CheckFailed` unless meet, join, best and worst form a lattice on `values`.

    A built-in lattice needs no `values`. `count` and `seed` default to the profile's.
    """
    __tracebackhide__ = True
    profile = current_profile(count, seed)
    drawn = strategies.values(lattice) if values is None else values
    name = type(lattice).__name__.lstrip("_")
    if failure := search_laws(name, lattice, drawn, profile.examples, profile.seed):
        raise CheckFailed([failure])
