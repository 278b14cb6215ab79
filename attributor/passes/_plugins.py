"""What other installed packages offer through entry points."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

T = TypeVar("T")


def load_plugins(
    group: str, kind: type[T], warn: Callable[[str], None], first: str = ""
) -> Iterator[tuple[T, str]]:
    """Each object of the group, with the package it came from.

    An entry point is one object or a sequence of them. It is imported only when the iteration
    reaches it, and the one named `first` leads.
    """
    from importlib.metadata import entry_points

    for point in sorted(entry_points(group=group), key=lambda p: (p.name != first, p.name)):
        try:
            offered = _load(point, kind)
        except (Exception, SystemExit) as error:  # someone else's code may fail in any way
            cause = f"{type(error).__name__}: {error}"
            warn(f"the plug-in '{point.name}' ({point.value}) is left out: {cause}")
            continue
        for item in offered:
            yield item, point.value.partition(":")[0].partition(".")[0]


def _load(point: EntryPoint, kind: type[T]) -> list[T]:
    loaded = point.load()
    items = list(loaded) if isinstance(loaded, Iterable) else [loaded]
    for item in items:
        if not isinstance(item, kind):
            raise TypeError(f"expected {kind.__name__} objects, found {type(item).__name__}")
    return items
