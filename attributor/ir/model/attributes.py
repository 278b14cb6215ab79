"""Sets of attributes, free of any LLVM version's spelling."""

from __future__ import annotations

from collections.abc import ItemsView, Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar

from attributor.ir.model.names import quote


class AttributeSet:
    """An immutable map from attribute name to value. An attribute with no value maps to True.

    A string attribute is keyed with its quotes: `'"target-cpu"'`.
    """

    __slots__ = ("_hash", "_values")
    EMPTY: ClassVar[AttributeSet]

    def __init__(self, attributes: Mapping[str, Any] | Iterable[str] = ()) -> None:
        self._values: dict[str, Any]
        if isinstance(attributes, dict):
            self._values = attributes.copy()
        elif isinstance(attributes, AttributeSet | Mapping):
            self._values = dict(attributes.items())
        else:
            names = attributes.split() if isinstance(attributes, str) else attributes
            self._values = dict.fromkeys(names, True)
        self._hash: int | None = None

    def __contains__(self, name: object) -> bool:
        return name in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def get(self, name: str, default: Any = None) -> Any:
        return self._values.get(name, default)

    def items(self) -> ItemsView[str, Any]:
        return self._values.items()

    def with_(self, name: str, value: Any = True) -> AttributeSet:
        return AttributeSet({**self._values, name: value})

    def without(self, *names: str) -> AttributeSet:
        if self._values.keys().isdisjoint(names):
            return self
        return AttributeSet({n: v for n, v in self._values.items() if n not in names})

    def __or__(self, other: AttributeSet) -> AttributeSet:
        """Both sets; where they share a name, the value of `other`."""
        if not other._values or not self._values:
            return self if self._values else other
        return AttributeSet(self._values | other._values)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AttributeSet) and self._values == other._values

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash(frozenset(self._values.items()))
        return self._hash

    def __str__(self) -> str:
        return " ".join(spell_attribute(*item) for item in sorted(self.items(), key=print_order))

    def __repr__(self) -> str:
        return f"<AttributeSet {self}>"


NO_ATTRIBUTES = AttributeSet.EMPTY = AttributeSet()


def union(sets: Sequence[AttributeSet]) -> AttributeSet:
    """As `|` between them all, but in linear time."""
    if len(sets) < 2:
        return sets[0] if sets else NO_ATTRIBUTES
    return AttributeSet({name: value for each in sets for name, value in each.items()})


def print_order(item: tuple[str, Any]) -> tuple[bool, bool, str]:
    """Close to the order that LLVM prints in, so that an edited line differs only by the edit."""
    name, value = item
    if name.startswith('"'):
        return True, True, name[1:-1]
    return False, value is not True or name == "uwtable", name.replace("non", "no~")


def spell_attribute(name: str, value: Any, in_group: bool = False) -> str:
    """The newest spelling."""
    if value is True:
        return name
    if name.startswith('"'):
        return f"{name}={quote(str(value))}"
    match name:
        case "memory" | "captures":
            return str(value)
        case "align" | "alignstack" if in_group:
            return f"{name}={value}"
        case "align":
            return f"align {value}"
        case "range":
            type, half = value[0], 1 << value[0].bits - 1
            low, high = ((bound + half) % (2 * half) - half for bound in value[1:])
            return f"range({type} {low}, {high})"
        case "allockind":
            return f'allockind("{",".join(sorted(value))}")'
        case "initializes":
            return f"initializes({', '.join(f'({low}, {high})' for low, high in value)})"
        case "nofpclass":
            return f"nofpclass({' '.join(sorted(value))})"
    if isinstance(value, tuple):
        return f"{name}({','.join(str(part) for part in value if part is not None)})"
    return f"{name}({value})"
