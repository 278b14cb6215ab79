"""What other installed packages offer through entry points."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from typing import Any, TypeVar

T = TypeVar("T")


def load_plugins(
    group: str, kind: type[T], warn: Callable[[str], None], first: str = ""
) -> Iterator[tuple[T, str]]:
    """Each object of the group, with the package it came from.

    An entry point is one object or a sequence of them. It is imported only when the iteration
    reaches it, and those whose name begins `first` lead.
    """
    from importlib.metadata import entry_points

    points = sorted(entry_points(group=group), key=lambda p: (not first.startswith(p.name), p.name))
    for point in points:
        yield from _offered(point.name, point.value, kind, warn)


def load_bundled(
    group: str, kind: type[T], warn: Callable[[str], None], wanted: str
) -> Iterator[tuple[T, str]]:
    """What `load_plugins` gives of this distribution's entry points whose name begins `wanted`.

    A short cut: importlib.metadata takes longer to start than a small module takes to optimise.
    """
    section = ""
    for line in _own_entry_points().splitlines():
        name, equals, value = map(str.strip, line.partition("="))
        if not equals:
            section = name or section
        elif section == f"[{group}]" and wanted.startswith(name):
            yield from _offered(name, value, kind, warn)


def _own_entry_points() -> str:
    for folder in sys.path:
        try:
            for name in os.listdir(folder or "."):
                if name.startswith("attributor-") and name.endswith(".dist-info"):
                    with open(os.path.join(folder, name, "entry_points.txt"), "rb") as stream:
                        return stream.read().decode(errors="replace")
        except OSError:
            continue
    return ""


def _offered(
    name: str, value: str, kind: type[T], warn: Callable[[str], None]
) -> list[tuple[T, str]]:
    module, _, path = (part.strip() for part in value.partition("[")[0].partition(":"))
    package = module.partition(".")[0]
    try:
        loaded: object = import_module(module)
        for step in filter(None, path.split(".")):
            loaded = getattr(loaded, step)
        items: list[Any] = list(loaded) if isinstance(loaded, Iterable) else [loaded]
        for item in items:
            if not isinstance(item, kind):
                raise TypeError(f"expected {kind.__name__} objects, found {type(item).__name__}")
    except (Exception, SystemExit) as error:  # someone else's code may fail in any way
        place = place_of(error, lambda _, module: module.partition(".")[0] == package)
        cause = f"{place}: {cause_of(error)}" if place else cause_of(error)
        warn(f"the plug-in '{name}' ({value}) is left out: {cause}")
        return []
    return [(item, package) for item in items]


def place_of(error: BaseException, is_theirs: Callable[[str, str], bool]) -> str | None:
    """The last `file:line` on the way to an exception in code that `is_theirs(file, module)`."""
    if isinstance(error, SyntaxError) and error.lineno and os.path.isfile(error.filename or ""):
        return f"{error.filename}:{error.lineno}"
    place, entry = None, error.__traceback__
    while entry is not None:
        file = entry.tb_frame.f_code.co_filename
        if is_theirs(file, str(entry.tb_frame.f_globals.get("__name__"))):
            place = f"{file}:{entry.tb_lineno}"
        entry = entry.tb_next
    return place


def cause_of(error: BaseException) -> str:
    words = error.msg if isinstance(error, SyntaxError) else str(error)
    return f"{type(error).__name__}: {words}" if words else type(error).__name__
