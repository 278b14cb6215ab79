"""The laws of a lattice."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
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
    text = partial(describe_value, lattice)
    for claim, law in _LAWS.items():
        left, right = law(lattice, a, b, c)
        if left != right:
            named = zip("abc", (a, b, c), strict=True)
            shown = [f"{n} = {text(value)}" for n, value in named if re.search(rf"\b{n}\b", claim)]
            sides = f"the sides are {text(left)} and {text(right)}"
            return Failure("lattice", name, claim, sides, input="; ".join(shown))
    return None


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
    drawn |= st.sampled_from([lattice.best, lattice.worst])
    broken = partial(broken_law, type(lattice).__name__.lstrip("_"), lattice)
    limits = settings(
        max_examples=profile.examples,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[Phase.generate, Phase.shrink],
        suppress_health_check=list(HealthCheck),
    )
    failures = st.builds(broken, drawn, drawn, drawn)
    try:
        failure = find(failures, bool, settings=limits, random=Random(profile.seed))
    except NoSuchExample:
        return
    raise CheckFailed(filter(None, [failure]))
