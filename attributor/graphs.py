"""Walking a graph that is given by a function."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

__all__ = ["closure"]

T = TypeVar("T", bound=Hashable)


def closure(starts: Iterable[T], step: Callable[[T], Iterable[T]]) -> list[T]:
    """The starts and all that `step` leads to from them, each once, in breadth-first order."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for current in found:
        for following in step(current):
            if following not in seen:
                seen.add(following)
                found.append(following)
    return found
