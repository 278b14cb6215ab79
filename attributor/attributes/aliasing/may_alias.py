"""`may_alias`: whether two pointers may have the same address, or two accesses may overlap."""

from __future__ import annotations

from attributor import ir
from attributor.attributes.aliasing import terms
from attributor.attributes.aliasing.overlap import targets_overlap
from attributor.attributes.aliasing.points_to import points_to
from attributor.attributes.aliasing.targets import Targets, moved
from attributor.engine import Query


def may_alias(
    q: Query, a: ir.Value, b: ir.Value, size_a: int | None = None, size_b: int | None = None
) -> bool:
    """Whether `size_a` bytes at `a` and `size_b` bytes at `b` may share a byte of one object.

    A size that is left out is 1, so without sizes it asks whether the addresses may be the same.
    Two values of one function are compared within each call of it, across all iterations of its
    loops. Any other two are compared across the whole run.
    """
    one, other = _targets(q, a), _targets(q, b)
    if one is None or other is None:
        return True
    return targets_overlap(q, one, size_a or 1, other, size_b or 1)


def _targets(q: Query, value: ir.Value) -> Targets | None:
    base, by, fixed = terms.term(q, value)
    found = fixed if base is None else q.get(points_to, base)
    return found and moved(found, by)
