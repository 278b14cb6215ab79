"""The events of a run, with indexes that let a call find its own without reading them all."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

from .events import Event

E = TypeVar("E", bound=Event)

Keys: TypeAlias = Callable[[Any], Iterable[Hashable]]
"""Gives the keys under which an index lists an event."""


class Log(list[Event]):
    """An index is built when it is first used, and again once the events have changed."""

    def __init__(self) -> None:
        self._indexes: dict[tuple[type[Event], Keys | None], Mapping[Hashable, Sequence[int]]] = {}
        self._indexed: tuple[int, list[Event]] = 0, []

    def select(
        self,
        kind: type[E],
        start: int = 0,
        stop: int | None = None,
        keys: Keys | None = None,
        key: Hashable = None,
    ) -> list[E]:
        """The events of a kind in `self[start:stop]`; with `keys`, those that have `key`."""
        if self._indexed != (state := (len(self), self[-1:])):
            self._indexes, self._indexed = {}, state
        places = self._index(kind, keys).get(key, ())
        end = len(places) if stop is None else bisect_left(places, stop)
        return [self[place] for place in places[bisect_left(places, start) : end]]  # type: ignore[misc]

    def _index(self, kind: type[Event], keys: Keys | None) -> Mapping[Hashable, Sequence[int]]:
        if (kind, keys) not in self._indexes:
            index = defaultdict[Hashable, list[int]](list)
            if keys is None:
                index[None] = [n for n, event in enumerate(self) if isinstance(event, kind)]
            else:
                for place in self._index(kind, None)[None]:
                    for key in keys(self[place]):
                        index[key].append(place)
            self._indexes[kind, keys] = index
        return self._indexes[kind, keys]
