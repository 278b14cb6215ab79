"""The lattice protocol and the built-in lattices. A better value is a stronger claim."""

from __future__ import annotations

from collections.abc import Container, Hashable, Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import Any, Generic, NamedTuple, Protocol, TypeVar, cast

from attributor.errors import AttributorError

V = TypeVar("V")
T = TypeVar("T", bound=Hashable)


class Lattice(Protocol[V]):
    """The values of an attribute. They are immutable and compared with `==`.

    More methods are used if present: `describe(value)` gives a value's text, `claim(value)` its
    text in an explanation, `describe_member(member)` the text of a member of a set, and
    `part(name)` the weakest value that makes the claim of that name.
    """

    @property
    def best(self) -> V:
        """The value that claims the most."""

    @property
    def worst(self) -> V:
        """The value that claims nothing."""

    def meet(self, a: V, b: V, /) -> V:
        """What both values claim."""

    def join(self, a: V, b: V, /) -> V:
        """What follows from both values being true."""


class Without(NamedTuple):
    """The claim that a set or a mapping does not have `member`. It is a `part` for `why`."""

    member: Hashable


def at_least(lattice: Lattice[V], value: V, bound: V | Without) -> bool:
    """Whether `value` claims everything that `bound` does."""
    if isinstance(bound, Without):
        return isinstance(value, Container) and bound.member not in value
    return lattice.meet(value, bound) == bound


def describe_value(lattice: Lattice[V], value: V) -> str:
    """The value in words: what the lattice's `describe` gives, or else `str`."""
    return str(getattr(lattice, "describe", str)(value))


def resolve_part(lattice: Lattice[V], part: Any) -> Any:
    """The value that `part` stands for: itself, unless it is the name of a part."""
    return lattice.part(part) if isinstance(part, str) and hasattr(lattice, "part") else part


class _Flag:
    best = True
    worst = False

    def meet(self, a: bool, b: bool) -> bool:
        return bool(a and b)

    def join(self, a: bool, b: bool) -> bool:
        return bool(a or b)

    def describe(self, value: bool) -> str:
        return "yes" if value else "no"


FLAG: Lattice[bool] = _Flag()
"""The lattice of a claim that holds (`True`, the best) or does not."""


class BitSet:
    """Independent named claims, as the bits of an int. A set bit is a claim that holds."""

    worst = 0

    def __init__(self, *names: str) -> None:
        self._bits = {name: 1 << index for index, name in enumerate(dict.fromkeys(names))}
        self.best = (1 << len(self._bits)) - 1

    def meet(self, a: int, b: int) -> int:
        return a & b

    def join(self, a: int, b: int) -> int:
        return a | b

    def part(self, name: str) -> int:
        if name not in self._bits:
            raise AttributorError(f"no part is named '{name}'; there are: {', '.join(self._bits)}")
        return self._bits[name]

    def names(self, value: int) -> list[str]:
        """The claims that a value makes."""
        return [name for name, bit in self._bits.items() if value & bit]

    def describe(self, value: int) -> str:
        return ", ".join(self.names(value)) or "nothing"


class BoundedInteger:
    """The integers from `worst` to `best`, whichever is larger. One past a bound counts as it.

    A bound may be infinite. The attribute must then be inductive, or a cycle could fall for ever.
    """

    def __init__(self, *, best: float, worst: float) -> None:
        self.best, self.worst = cast("tuple[int, int]", (best, worst))
        self._low, self._high = sorted((self.best, self.worst))
        self._worse, self._better = (min, max) if best > worst else (max, min)

    def meet(self, a: int, b: int) -> int:
        return max(self._low, min(self._high, self._worse(a, b)))

    def join(self, a: int, b: int) -> int:
        return max(self._low, min(self._high, self._better(a, b)))

    def describe(self, value: int) -> str:
        return "unbounded" if abs(value) == float("inf") else str(value)


class Ordered(frozenset[T]):
    """A frozenset that iterates in the order in which its members were given."""

    __slots__ = ("_order",)
    _order: tuple[T, ...]

    def __new__(cls, members: Iterable[T] = ()) -> Ordered[T]:
        order = tuple(dict.fromkeys(members))
        made = frozenset.__new__(cls, order)
        made._order = order
        return made

    def __iter__(self) -> Iterator[T]:
        return iter(self._order)


EMPTY: frozenset[Any] = Ordered()
"""The empty `Ordered` set, which is the best value of every `CappedSet`."""


class CappedSet(Generic[T]):
    """The things that may occur, as a frozenset. None is "anything", as is a set past the cap.

    Sets that are given as `Ordered` stay in order, so that a solve does not depend on hashes.
    """

    worst = None

    def __init__(self, cap: int | None = None) -> None:
        self.best: frozenset[T] = EMPTY
        self._cap = cap

    @property
    def cap(self) -> int | None:
        return self._cap

    def meet(self, a: frozenset[T] | None, b: frozenset[T] | None) -> frozenset[T] | None:
        if a is None or b is None:
            return None
        union = b if a <= b else a if b <= a else Ordered([*a, *b])
        if self._cap is not None and len(union) > self._cap:
            return None
        return union if isinstance(union, frozenset) else Ordered(union)

    def join(self, a: frozenset[T] | None, b: frozenset[T] | None) -> frozenset[T] | None:
        a, b = self._capped(a), self._capped(b)
        return b if a is None else a if b is None else Ordered(x for x in a if x in b)

    def describe(self, value: frozenset[T] | None) -> str:
        return "anything" if value is None else "{" + ", ".join(sorted(map(str, value))) + "}"

    def _capped(self, value: frozenset[T] | None) -> frozenset[T] | None:
        return None if value and self._cap is not None and len(value) > self._cap else value


Bounds = tuple[int, int] | None


class Interval:
    """The integers that may occur, as an inclusive pair within `low..high`. None is "none".

    What lies outside `low..high` is taken not to occur, so a rule must see to overflow itself.
    """

    best = None

    def __init__(self, low: int, high: int) -> None:
        self.worst = (low, high)

    def meet(self, a: Bounds, b: Bounds) -> Bounds:
        hull = b if a is None else a if b is None else (min(a[0], b[0]), max(a[1], b[1]))
        return self.join(hull, self.worst)

    def join(self, a: Bounds, b: Bounds) -> Bounds:
        if a is None or b is None:
            return None
        low, high = max(a[0], b[0]), min(a[1], b[1])
        return (low, high) if low <= high else None

    def rounded(self, value: Bounds, thresholds: Iterable[int]) -> Bounds:
        """Move each end outwards to a threshold. Unlike widening, this ignores the schedule."""
        if value is None:
            return None
        stops = tuple(thresholds)
        return (
            max((stop for stop in stops if stop <= value[0]), default=self.worst[0]),
            min((stop for stop in stops if stop >= value[1]), default=self.worst[1]),
        )

    def describe(self, value: Bounds) -> str:
        return "empty" if value is None else f"{value[0]}..{value[1]}"


class Product:
    """Tuples with one value from each of several lattices."""

    def __init__(self, *factors: Lattice[Any]) -> None:
        self._factors = factors
        self.best = tuple(factor.best for factor in factors)
        self.worst = tuple(factor.worst for factor in factors)

    @property
    def factors(self) -> tuple[Lattice[Any], ...]:
        return self._factors

    def meet(self, a: tuple[Any, ...], b: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(f.meet(x, y) for f, x, y in zip(self._factors, a, b, strict=True))

    def join(self, a: tuple[Any, ...], b: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(f.join(x, y) for f, x, y in zip(self._factors, a, b, strict=True))

    def describe(self, value: tuple[Any, ...]) -> str:
        return "(" + ", ".join(map(describe_value, self._factors, value)) + ")"


class Map(Generic[T, V]):
    """A value for each key. An absent key has the best value; in None every key has the worst."""

    worst = None

    def __init__(self, values: Lattice[V]) -> None:
        self.best: Mapping[T, V] = MappingProxyType({})
        self._values = values

    @property
    def values(self) -> Lattice[V]:
        """The lattice of each key's value."""
        return self._values

    def lookup(self, mapping: Mapping[T, V] | None, key: T) -> V:
        return self._values.worst if mapping is None else mapping.get(key, self._values.best)

    def meet(self, a: Mapping[T, V] | None, b: Mapping[T, V] | None) -> Mapping[T, V] | None:
        if a is None or b is None:
            return None
        meet, lookup = self._values.meet, self.lookup
        return self._normal((key, meet(lookup(a, key), lookup(b, key))) for key in {**a, **b})

    def join(self, a: Mapping[T, V] | None, b: Mapping[T, V] | None) -> Mapping[T, V] | None:
        keys = b if a is None else a
        if keys is None:
            return None
        join, lookup = self._values.join, self.lookup
        return self._normal((key, join(lookup(a, key), lookup(b, key))) for key in keys)

    def describe(self, value: Mapping[T, V] | None) -> str:
        if value is None:
            return "anything"
        entries = sorted(
            f"{key}: {describe_value(self._values, each)}" for key, each in value.items()
        )
        return "{" + ", ".join(entries) + "}"

    def _normal(self, entries: Iterable[tuple[T, V]]) -> Mapping[T, V]:
        best = self._values.best
        return MappingProxyType({key: value for key, value in entries if value != best})
