"""One object for each distinct type and constant, for as long as something refers to it."""

from __future__ import annotations

from threading import RLock
from typing import Any, TypeVar
from weakref import ref

T = TypeVar("T")


class _Reference(ref[Any]):
    __slots__ = ("key",)
    key: object


# Not a WeakValueDictionary, whose look-ups and insertions are several Python calls each.
_references: dict[object, _Reference] = {}
_lock = RLock()


def _forget(reference: _Reference) -> None:
    with _lock:
        if _references.get(reference.key) is reference:
            del _references[reference.key]


def intern(cls: type[T], key: object, **slots: object) -> T:
    """Return the instance of `cls` with this key, made from `slots` if there is none.

    A key must name a value by its `id`: the value itself would keep its whole module alive.
    """
    key = (cls, key)
    reference = _references.get(key)
    found: T | None = None if reference is None else reference()
    if found is not None:
        return found
    made = object.__new__(cls)
    for slot, content in slots.items():
        setattr(made, slot, content)
    ours = _Reference(made, _forget)
    ours.key = key
    with _lock:
        found = _references.setdefault(key, ours)()
        if found is None:  # it has died, and is not forgotten yet
            _references[key], found = ours, made
    return found
