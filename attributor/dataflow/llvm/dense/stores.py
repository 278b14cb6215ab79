"""The state of an analysis of values, and its two lattices."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from enum import Enum
from typing import Any

from attributor import ir
from attributor.dataflow.dense.states import UNREACHED
from attributor.engine import Lattice, describe_value

Combine = Callable[[Any, Any], Any]


class Key(Enum):
    RESULT = "the result"

    def __str__(self) -> str:
        return self.value


RESULT = Key.RESULT
"""In the state at a function's exit, what it returns."""


class Store(dict[Hashable, Any]):
    """A value for some SSA values and memory cells. It is never changed once it is a state."""

    __slots__ = ()

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self))  # the user's values need not have hashes

    def __str__(self) -> str:
        return text(self, str)


def text(store: Store, describe: Callable[[Any], str]) -> str:
    entries = (
        f"{key.reference if isinstance(key, ir.Value) else key}: {describe(value)}"
        for key, value in store.items()
    )
    return "{" + ", ".join(sorted(entries)) + "}"


class _Stores:
    """Stores that leave out each key whose value is `default`."""

    def __init__(self, values: Lattice[Any], default: Any) -> None:
        self.values, self.default = values, default

    def with_(self, store: Store, key: Hashable, value: Any) -> Store:
        if store.get(key, self.default) == value:
            return store
        changed = Store(store)
        if value == self.default:
            del changed[key]
        else:
            changed[key] = value
        return changed

    def common(self, a: Store, b: Store, combine: Combine) -> Store:
        """Combine the keys that are in both."""
        found = Store()
        for key, x in a.items():
            if key in b:
                y = b[key]
                if x is y or (x := combine(x, y)) != self.default:
                    found[key] = x
        return found

    def either(self, a: Store, b: Store, combine: Combine) -> Store:
        """Combine the keys that are in both, and keep the others."""
        if not (a and b):
            return a or b
        found = Store(a)
        for key, y in b.items():
            x = a.get(key, y)
            found[key] = y if x is y else combine(x, y)
        return found

    def describe(self, store: Store | None) -> str:
        if store is None:
            return "anything"
        return text(store, lambda value: describe_value(self.values, value))


class KnownValues(_Stores):
    """Going forward, nothing is known of a key that is left out."""

    best: Store = UNREACHED

    def __init__(self, values: Lattice[Any]) -> None:
        super().__init__(values, values.worst)
        self.worst = Store()

    def meet(self, a: Store, b: Store) -> Store:
        return self.common(a, b, self.values.meet)

    def join(self, a: Store, b: Store) -> Store:
        return self.either(a, b, self.values.join)


class Demands(_Stores):
    """Going backward, nothing is demanded of a key that is left out. None demands all of all."""

    worst = None

    def __init__(self, values: Lattice[Any]) -> None:
        super().__init__(values, values.best)
        self.best: Store | None = Store()

    def meet(self, a: Store | None, b: Store | None) -> Store | None:
        return None if a is None or b is None else self.either(a, b, self.values.meet)

    def join(self, a: Store | None, b: Store | None) -> Store | None:
        if a is None or b is None:
            return b if a is None else a
        return self.common(a, b, self.values.join)
