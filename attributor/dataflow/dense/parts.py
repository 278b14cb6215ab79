"""The attributes of a data-flow analysis, and how they differ from others."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from attributor.engine import Attribute, Lattice, Query


class Part(Attribute[Any, Any]):
    """An attribute that is monotone in each that `holds_states`.

    Any other fact may change which nodes it reads, as a new callee or cell does. So may a state, if
    it reads a part that `picks_by_state`. The result is then sound, but may depend on the schedule.
    A widening promises the same, so each part has one that changes nothing.
    """

    holds_states = picks_by_state = False

    def __init__(self, name: str, lattice: Lattice[Any], rule: Callable[[Query, Any], Any]) -> None:
        super().__init__(name, lattice, rule, widen=lambda position, old, new: new)


def part(lattice: Lattice[Any]) -> Callable[[Callable[[Query, Any], Any]], Part]:
    """`@attribute`, for a part that all analyses share."""
    return lambda rule: Part(rule.__name__.lstrip("_"), lattice, rule)
