"""Operands that real IR makes, so that any rule derives its own facts about them.

A choice among three constants is enough for most facts: two values span an interval or a set of
known bits, and the third is any member of it.
"""

from __future__ import annotations

import struct
from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import combinations
from math import inf, nan
from random import Random
from typing import Literal

import attrs

PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
CHOICES = 3

_FLOATS = (
    0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 3.0, 255.0, 2.0**31, 2.0**-149, 2.0**127, inf, -inf, nan,
)  # fmt: skip
_MASKS = ("and", "and", "or", "shl", "lshr", "ashr", "mul", "urem", "srem")
_SHARE_REMEMBERED = 0.5


@attrs.frozen
class Operand:
    """A value of `type`, which is made as `how` says.

    constant     it is the only one of `values`.
    select, phi  each run takes one of `values`. The `ghosts` are choices that no run takes.
    unknown      it is an argument.
    computed     it is `operation` of an argument and `values[0]`.
    guarded      it is an argument where the comparison `operation` with `values[0]` holds, and
                 else `values[1]`.
    """

    type: str
    how: Literal["constant", "select", "phi", "unknown", "computed", "guarded"]
    values: tuple[str, ...] = ()
    ghosts: tuple[str, ...] = ()
    operation: str = ""

    def with_values(self, values: Iterable[str]) -> Operand:
        """A choice among other values. Any other operand stays as it is."""
        is_choice = self.how in ("constant", "select", "phi")
        return attrs.evolve(self, values=tuple(values)) if is_choice else self

    def avoiding(self, value: str) -> Operand | None:
        """One with the same fact that is never this value in a run, if there is one."""
        if self.how in ("computed", "guarded") or set(self.values) == {value}:
            return None
        if value not in self.values:
            return self
        others = tuple(each for each in self.values if each != value)
        return attrs.evolve(self, values=others, ghosts=(*self.ghosts, value))


def choice(type: str, values: Iterable[str], how: Literal["select", "phi"] = "select") -> Operand:
    listed = tuple(values)
    return Operand(type, how if len(listed) > 1 else "constant", listed)


def every_choice(bits: int) -> list[Operand]:
    """An operand for each set of up to three integers."""
    numbers = [literal(each, bits) for each in range(1 << bits)]
    sets = (each for size in range(1, CHOICES + 1) for each in combinations(numbers, size))
    return [choice(f"i{bits}", each) for each in sets]


def wrapped(number: int, bits: int) -> int:
    half = 1 << bits - 1
    return (number + half) % (2 * half) - half


def literal(number: int, bits: int) -> str:
    return str(wrapped(number, bits)) if bits > 1 else ("false", "true")[number & 1]


def float_literal(number: float) -> str:
    return "0x" + struct.pack(">d", number).hex().upper()


class Operands:
    """Draws operands, and remembers them by the fact that the rule gave each.

    Those that are drawn again are spread evenly over the facts, however rare each one was.
    `hints` are the numbers in the rule's code, near which it may change its mind.
    """

    def __init__(self, hints: Iterable[int] = ()) -> None:
        self._hints = sorted(each for each in hints if abs(each) > 2)
        self._by_fact: dict[str, dict[Hashable, list[Operand]]] = defaultdict(dict)

    def remember(self, operand: Operand, fact: Hashable) -> None:
        self._by_fact[operand.type].setdefault(fact, []).append(operand)

    def draw(self, random: Random, type: str) -> Operand:
        alike = list(self._by_fact[type].values())
        if len(alike) > 1 and random.random() < _SHARE_REMEMBERED:
            return random.choice(random.choice(alike))
        how: Literal["select", "phi"] = "phi" if random.random() < 0.15 else "select"
        if not type.startswith("i"):
            count = random.randint(1, CHOICES)
            return choice(type, (self.constant(random, type).values[0] for _ in range(count)), how)
        bits, kind = int(type[1:]), random.random()
        if kind < 0.08:
            return Operand(type, "unknown")
        if kind < 0.2 and bits > 1:
            return self._computed(random, bits)
        if kind < 0.28:
            return self._guarded(random, bits)
        return choice(type, (literal(each, bits) for each in self._related(random, bits)), how)

    def constant(self, random: Random, type: str) -> Operand:
        value = self.value(random, type)
        text = float_literal(value) if isinstance(value, float) else literal(value, int(type[1:]))
        return choice(type, [text])

    def value(self, random: Random, type: str) -> int | float:
        return self.number(random, int(type[1:])) if type[0] == "i" else random.choice(_FLOATS)

    def number(self, random: Random, bits: int) -> int:
        """Most often a small one, or one at an edge of this type or of a narrower one."""
        nudge = random.choice((-2, -1, -1, 0, 0, 0, 1))
        kind = random.random()
        if bits <= 4 or kind < 0.12:
            number = random.getrandbits(bits)
        elif kind < 0.4:
            number = random.randint(-2, 3)
        elif kind < 0.55:
            number = random.randint(-9, 17)
        elif kind < 0.7:
            number = (1 << bits - 1) + nudge
        elif kind < 0.76:
            number = bits + nudge
        elif kind < 0.84 and self._hints:
            number = random.choice(self._hints) + nudge
        else:
            number = random.choice((1, 1, -1)) * (1 << random.randrange(bits)) + nudge
        return wrapped(number, bits)

    def amount(self, random: Random, bits: int) -> Operand:
        """An operand by which a shift mostly gives no poison."""
        edges = (0, 1, 2, bits // 2, bits - 2, bits - 1, bits, random.randrange(bits))
        numbers = dict.fromkeys(random.choices(edges, k=random.choice((1, 1, 2, 3))))
        return choice(f"i{bits}", (literal(each, bits) for each in numbers))

    def _related(self, random: Random, bits: int) -> list[int]:
        """Numbers that have something in common, so that their fact is not the worst."""
        first, kind = self.number(random, bits), random.random()
        if kind < 0.35:
            second = first + random.choice((-1, 1)) * random.randint(0, 4)
        elif kind < 0.6:
            second = first ^ 1 << random.randrange(bits) ^ 1 << random.randrange(min(bits, 4))
        else:
            second = self.number(random, bits)
        low, high = sorted((first, wrapped(second, bits)))
        between = random.choice((low + 1, high - 1, random.randint(low, high), 0, -1))
        mixed = low ^ (low ^ high) & random.getrandbits(bits)
        third = between if low < between < high and random.random() < 0.6 else wrapped(mixed, bits)
        return [low, high] if third in (low, high) else [low, third, high]

    def _computed(self, random: Random, bits: int) -> Operand:
        operation = random.choice(_MASKS)
        if "sh" in operation:
            number = random.randrange(1, bits)
        elif "rem" in operation:
            number = random.randint(1, min(9, (1 << bits - 1) - 1))
        else:
            number = self.number(random, bits)
        return Operand(f"i{bits}", "computed", (literal(number, bits),), operation=operation)

    def _guarded(self, random: Random, bits: int) -> Operand:
        predicate, bound = random.choice(PREDICATES[1:]), self.number(random, bits)
        nearest = bound + {"lt": -1, "gt": 1, "ne": 1}.get(predicate[-2:], 0)
        values = literal(bound, bits), literal(nearest, bits)
        return Operand(f"i{bits}", "guarded", values, operation=predicate)
