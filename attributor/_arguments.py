"""Checks of what a caller gave an entry point, so that a slip is named where it is made."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeVar

from attributor.errors import AttributorError

T = TypeVar("T")
CALL_GRAPHS = ("values", "points-to")
PRECISIONS = ("full", "quick")


def expect(value: object, kind: Any, what: str, hint: str = "") -> None:
    """`kind` is a class or a tuple of them."""
    if not isinstance(value, kind):
        names = " or ".join(each.__name__ for each in (kind if type(kind) is tuple else [kind]))
        raise AttributorError(f"{what} must be of type {names}, not {_type_name(value)}{hint}")


def each_of(values: Iterable[T], kind: type[T], what: str) -> tuple[T, ...]:
    """The values, which may come from an iterator."""
    if isinstance(values, kind) or not isinstance(values, Iterable):
        raise AttributorError(f"{what} must be a list of {kind.__name__}, not {_type_name(values)}")
    kept = tuple(values)
    for value in kept:
        expect(value, kind, f"each of {what}")
    return kept


def checked_precision(precision: str) -> str:
    if precision not in PRECISIONS:
        raise AttributorError(f"the precision must be 'full' or 'quick', not {precision!r}")
    return precision


def checked_call_graph(call_graph: str) -> str:
    if call_graph not in CALL_GRAPHS:
        raise AttributorError(f"the call graph must be 'values' or 'points-to', not {call_graph!r}")
    return call_graph


def _type_name(value: object) -> str:
    """With its package, if that is another's: llvmlite has a Module too."""
    package = type(value).__module__.partition(".")[0]
    return f"{package}'s " * (package not in ("builtins", "attributor")) + type(value).__name__
