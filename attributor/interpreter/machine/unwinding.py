"""Exceptions in flight, and which clause of a landing pad takes one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..library.cxx.type_info import caught_as
from ..values import Pointer, Value

if TYPE_CHECKING:
    from .api import Machine


class Thrown(BaseException):
    """An exception of the program, while it passes through an external's body."""

    def __init__(self, exception: Pointer, type_info: Pointer | None) -> None:
        self.exception = exception
        self.type_info = type_info
        self.caught_as: Value = None  # what its handler gets: a base, or the thrown pointer


class Selectors(dict[Pointer, int]):
    """The number that `llvm.eh.typeid.for` and landing pads give to each type."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine

    def __missing__(self, type_info: Pointer) -> int:
        self[type_info] = len(self) + 1
        return self[type_info]

    def select(
        self, thrown: Thrown, clauses: Sequence[tuple[str, Value]], is_cleanup: bool
    ) -> int | None:
        """The selector for a landing pad, or None if the exception passes it by."""
        for kind, value in clauses:
            if kind == "catch" and self._takes(thrown, value):
                return self[value]
            if kind == "filter" and not any(self._takes(thrown, allowed) for allowed in value):
                return -1
        return 0 if is_cleanup else None

    def _takes(self, thrown: Thrown, handled: Pointer) -> bool:
        if handled.is_null or thrown.type_info is None:
            return handled.is_null
        thrown.caught_as = caught_as(self._machine, thrown.exception, thrown.type_info, handled)
        return thrown.caught_as is not None
