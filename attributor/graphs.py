"""Walking a graph that is given by a function."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

__all__ = ["closure", "components"]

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


def components(starts: Iterable[T], step: Callable[[T], Iterable[T]]) -> list[list[T]]:
    """The strongly connected components of the closure. Each comes after all that it leads to."""
    found: list[list[T]] = []
    stack: list[T] = []  # what is in no component yet
    index: dict[T, int | None] = {}  # the place on that stack, or None after leaving it
    roots: list[int] = []  # where each component may start on it
    path = [(-1, iter(starts))]
    while path:
        for following in path[-1][1]:
            if following not in index:
                index[following] = len(stack)
                roots.append(len(stack))
                path.append((len(stack), iter(step(following))))
                stack.append(following)
                break
            if (place := index[following]) is not None:
                while roots[-1] > place:
                    roots.pop()
        else:
            place = path.pop()[0]
            if roots and roots[-1] == place:
                found.append(stack[roots.pop() :])
                index.update(dict.fromkeys(found[-1]))
                del stack[place:]
    return found
