"""Tables of what functions do, by name."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, Generic, TypeVar

from attributor import ir
from attributor.dataflow.llvm import RESULT, library_name
from attributor.errors import AttributorError

T = TypeVar("T")

Entries = Mapping[str, T | list[T]]
"""A key is one name, or several with spaces between them. Its value is one entry, or a list."""


NO_ENTRIES: Entries[Any] = MappingProxyType({})


class Table(Generic[T]):
    """The entries for each function."""

    def __init__(self, kind: type[T] | tuple[type[T], ...], entries: Entries[T]) -> None:
        self._kind = kind
        self.entries: dict[str, list[T]] = {}
        for names, given in entries.items():
            listed = given if isinstance(given, list) else [given]
            if not all(isinstance(each, kind) for each in listed):
                kinds = " or ".join(
                    k.__name__ for k in (kind if isinstance(kind, tuple) else [kind])
                )
                raise AttributorError(f"the entry for '{names}' must be a {kinds}, not {given!r}")
            for name in names.split():
                self.entries.setdefault(name, []).extend(listed)

    def plus(self, entries: Entries[T]) -> Entries[T]:
        """These entries and some more."""
        more = Table(self._kind, entries).entries
        return {**more, **{name: old + more.get(name, []) for name, old in self.entries.items()}}

    def __getitem__(self, function: ir.Function | None) -> Sequence[T]:
        return self.entries.get(library_name(function), ())


def names_in(*parts: Mapping[str, object]) -> frozenset[str]:
    return frozenset(name for part in parts for names in part for name in names.split())


def operand_of(call: ir.Instruction, operand: int) -> ir.Value | None:
    """An argument by its number, or the `RESULT`. None if the call has no such thing."""
    assert isinstance(call, ir.Call)
    if operand is RESULT:
        return None if isinstance(call.type, ir.VoidType) else call
    return call.operands[operand] if operand < len(call.arguments) else None
