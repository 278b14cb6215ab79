"""Writing one small case: a function `@f`, and the runs that take each choice of its operands."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import product
from random import Random
from typing import NamedTuple

import attrs

from ..strategies import Example, Input, example_for
from ..strategies.world.data import Given
from .operands import CHOICES, Operand, Operands, literal

SIDES = LEFT, RIGHT = "x", "y"
SCAFFOLD = "o"  # begins the name of each value that only serves to make an operand

_WIDTHS = (8, 3, 32, 4, 3, 64, 8, 4, 32, 16, 3, 8, 4, 128, 2, 1)


class SmallCase(NamedTuple):
    """`operands` are those of `@f`, by the names of their values."""

    example: Example
    operands: Mapping[str, Operand]


@attrs.define(eq=False)
class Writer:
    """Operands of one side make their choices together, and independently of the other side's.

    `turn` counts the cases that the family has had before. `is_backward` says that the rule's
    facts come from the uses of a value.
    """

    random: Random
    supply: Operands
    turn: int
    features: frozenset[str]
    is_backward: bool = False
    closed_world: bool = False
    avoided: dict[str, list[str]] = attrs.Factory(dict)  # what the arguments of a side must not be
    block: str = "entry"
    _lines: list[str] = attrs.Factory(list)
    _top: dict[str, None] = attrs.Factory(dict)
    _parameters: dict[str, tuple[str, list[Given]]] = attrs.Factory(dict)
    _operands: dict[str, Operand] = attrs.Factory(dict)
    _counts: dict[str, int] = attrs.Factory(lambda: defaultdict(int))

    @property
    def bits(self) -> int:
        """The width for this turn."""
        return _WIDTHS[self.turn % len(_WIDTHS)]

    def several(self, count: int) -> int:
        """How many instances to write. A backward oracle runs the case again for each claim."""
        return 1 if self.is_backward else count

    def name(self, stem: str) -> str:
        self._counts[stem] += 1
        return f"{stem}{self._counts[stem]}"

    def emit(self, *lines: str) -> None:
        self._lines += [f"  {line}" for line in lines]

    def assign(self, text: str, stem: str = "r") -> str:
        self.emit(f"%{(name := self.name(stem))} = {text}")
        return f"%{name}"

    def label(self, name: str) -> None:
        self._lines.append(f"{name}:")
        self.block = name

    def declare(self, text: str) -> None:
        """Put a declaration or a definition before `@f`, once."""
        self._top[text] = None

    def parameter(self, type: str, side: str, values: Iterable[Given], stem: str = "") -> str:
        """An argument that has each of `CHOICES` values in turn."""
        name = f"%{stem or self.name(SCAFFOLD + side)}"
        self._parameters.setdefault(f"{type} {name}", (side, list(values)))
        return name

    def takes(self, side: str, index: int) -> str:
        """A condition that holds in the runs in which a side takes this choice."""
        values = (int(each == index) for each in range(CHOICES))
        stem = f"{SCAFFOLD}.{side}{index}" if index < CHOICES else f"{SCAFFOLD}.never"
        return self.parameter("i1", side, values, stem)

    def unknown(self, type: str, side: str) -> str:
        drawn = [self.supply.value(self.random, type) for _ in range(8 * CHOICES)]
        if avoided := self.avoided.get(side):
            drawn = [n for n in drawn if literal(int(n), int(type[1:])) not in avoided]
        values = [*dict.fromkeys(drawn)] * CHOICES or [1] * CHOICES
        return self.parameter(type, side, values[:CHOICES])

    def operand(self, operand: Operand, side: str) -> str:
        """Write what makes an operand, and give its name."""
        made = self._make(operand, side)
        if operand.how != "constant":
            self._operands[made[1:]] = operand
        return made

    def any(self, type: str, side: str) -> str:
        """Write an operand of any kind."""
        draw = self.supply.constant if self.random.random() < 0.3 else self.supply.draw
        return self.operand(draw(self.random, type), side)

    def _make(self, operand: Operand, side: str) -> str:
        type, values = operand.type, operand.values
        if operand.how == "constant":
            return values[0]
        if operand.how in ("select", "phi"):
            made = values[0]
            for index, value in [*enumerate(values), *((CHOICES, g) for g in operand.ghosts)][1:]:
                made = self.either(self.takes(side, index), type, value, made, operand.how)
            return made
        unknown = self.unknown(type, side)
        if operand.how == "unknown":
            return unknown
        computation = f"{operand.operation} {type} {unknown}, {values[0]}"
        if operand.how == "computed":
            return self.assign(computation, SCAFFOLD)
        return self.either(
            self.assign(f"icmp {computation}", SCAFFOLD), type, unknown, values[1], "phi"
        )

    def either(
        self, condition: str, type: str, first: str, second: str, how: str, stem: str = SCAFFOLD
    ) -> str:
        """The first value if the condition holds and else the second, by a select or a phi."""
        if how == "select":
            return self.assign(f"select i1 {condition}, {type} {first}, {type} {second}", stem)
        start, then, after = self.block, self.name("then"), self.name("after")
        self.emit(f"br i1 {condition}, label %{then}, label %{after}")
        self.label(then)
        self.emit(f"br label %{after}")
        self.label(after)
        return self.assign(f"phi {type} [ {first}, %{then} ], [ {second}, %{start} ]", stem)

    def case(self) -> SmallCase:
        head = f"define void @f({', '.join(self._parameters)}) {{\nentry:"
        text = "\n\n".join([*self._top, "\n".join([head, *self._lines, "  ret void\n}\n"])])
        calls = (
            Input("f", tuple(values[taken[side]] for side, values in self._parameters.values()))
            for left, right in product(range(CHOICES), range(CHOICES))
            if left == right or not self.is_backward  # its oracle makes many runs of each
            for taken in [{LEFT: left, RIGHT: right}]
        )
        example = Example(text)
        if "@outside" in text:
            seed = self.random.getrandbits(32)
            example = example_for(text, seed, inputs=1, closed_world=self.closed_world)
        return SmallCase(attrs.evolve(example, inputs=tuple(dict.fromkeys(calls))), self._operands)


@attrs.frozen
class Family:
    """Small cases of one kind, of which `write` makes the next.

    `needs` are features, and `weight` is the family's share among those that the rule treats alike.
    A rule that handles the kind would mention the `words`, which by default are those of the name.
    """

    name: str
    write: Callable[[Writer], None]
    needs: Collection[str] = ()
    weight: float = 1
    words: Collection[str] = attrs.Factory(lambda self: self.name.split(), takes_self=True)
