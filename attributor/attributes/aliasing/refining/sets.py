"""The lattice of refined targets."""

from __future__ import annotations

from collections.abc import Iterable

from attributor.attributes.aliasing.targets import (
    MERGED,
    NOWHERE,
    OUTSIDE,
    Targets,
    TargetSets,
    union,
)

_MAX_OBJECTS = 16


class _RefinedSets(TargetSets):
    """A set that grows large becomes None. That ends the work, and the answer of `points_to` holds.

    It cannot become `MERGED`, since nothing here would merge its objects into the unknown one.
    """

    def meet(self, a: Targets | None, b: Targets | None) -> Targets | None:
        if a is None or b is None:
            return None
        both = union(a, OUTSIDE if b is MERGED else b)
        return both if len(both) <= _MAX_OBJECTS else None


REFINED = _RefinedSets()


def gathered(parts: Iterable[Targets]) -> Targets | None:
    """The union of some sets, of which no more are taken than it needs."""
    found: Targets | None = NOWHERE
    for part in parts:
        if (found := REFINED.meet(found, part)) is None:
            break
    return found
