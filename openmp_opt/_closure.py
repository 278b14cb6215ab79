"""Everything that can be reached in a graph."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, KeysView
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def closure(starts: Iterable[T], neighbours: Callable[[T], Iterable[T]]) -> KeysView[T]:
    """The starts and what they lead to, as a set that keeps the order in which they were found."""
    seen = dict.fromkeys(starts)
    pending = list(seen)
    for current in pending:
        for each in neighbours(current):
            if each not in seen:
                seen[each] = None
                pending.append(each)
    return seen.keys()
