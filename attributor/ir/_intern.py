"""One object for each distinct type and constant, for as long as something refers to it."""

from __future__ import annotations

from threading import RLock
from typing import Any, TypeVar
from weakref import WeakValueDictionary

T = TypeVar("T")

_objects: WeakValueDictionary[object, Any] = WeakValueDictionary()
_lock = RLock()


def intern(cls: type[T], key: object, **slots: object) -> T:
    """Return the instance of `cls` with this key, made from `slots` if there is none.

    A key must name a value by its `id`: the value itself would keep its whole module alive.
    """
    key = (cls, key)
    found: T | None = _objects.get(key)
    if found is not None:
        return found
    made = object.__new__(cls)
    for slot, content in slots.items():
        setattr(made, slot, content)
    with _lock:
        found = _objects.setdefault(key, made)
    return made if found is None else found
