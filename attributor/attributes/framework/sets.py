"""Sets of the IR's values."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import TypeVar

from attributor.attributes.framework.positions import brief
from attributor.engine import EMPTY, CappedSet, Ordered

T = TypeVar("T", bound=Hashable)


class Choices(CappedSet[T]):
    """A `CappedSet` that shows its members as the IR spells them."""

    def of(self, members: Iterable[T]) -> frozenset[T] | None:
        return self.meet(EMPTY, Ordered(members))

    def describe_member(self, member: T) -> str:
        return brief(member)

    def describe(self, value: frozenset[T] | None) -> str:
        return (
            "anything" if value is None else "{" + ", ".join(sorted(set(map(brief, value)))) + "}"
        )
