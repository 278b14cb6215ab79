"""Sets that keep their order, so that a solve does not depend on where objects lie in memory."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from typing import Any, Generic, TypeVar

from attributor.attributes._positions import brief

T = TypeVar("T", bound=Hashable)


class Ordered(frozenset[T]):
    """A frozenset that iterates in the order in which its members were given."""

    __slots__ = ("_order",)
    _order: tuple[T, ...]

    def __new__(cls, members: Iterable[T] = ()) -> Ordered[T]:
        order = tuple(dict.fromkeys(members))
        made = frozenset.__new__(cls, order)
        made._order = order
        return made

    def __iter__(self) -> Iterator[T]:
        return iter(self._order)


EMPTY: frozenset[Any] = Ordered()


class Choices(Generic[T]):
    """The engine's capped set, in order. None is "anything"."""

    worst = None

    def __init__(self, cap: int | None = None) -> None:
        self.best: frozenset[T] = EMPTY
        self.cap = cap

    def of(self, members: Iterable[T]) -> frozenset[T] | None:
        return self.meet(EMPTY, Ordered(members))

    def meet(self, a: frozenset[T] | None, b: frozenset[T] | None) -> frozenset[T] | None:
        if a is None or b is None:
            return None
        union = b if a <= b else a if b <= a else Ordered([*a, *b])
        return None if self.cap is not None and len(union) > self.cap else union

    def join(self, a: frozenset[T] | None, b: frozenset[T] | None) -> frozenset[T] | None:
        return b if a is None else a if b is None else Ordered(x for x in a if x in b)

    def describe(self, value: frozenset[T] | None) -> str:
        return (
            "anything" if value is None else "{" + ", ".join(sorted(set(map(brief, value)))) + "}"
        )
