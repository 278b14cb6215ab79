"""Random monotone systems of rules, and a naive iteration that says what they must give."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from random import Random
from typing import Any, ClassVar, Protocol

import attrs
from hypothesis import strategies as st

from attributor.engine import Attribute, BitSet, Query, VirtualUse

_BITS = BitSet("a", "b", "c")
_USED_VALUES = 3
_MAX_DEPTH = 3

# An operator's name, then its operands: nodes, masks or expressions.
Expression = tuple[Any, ...]
Fact = tuple[Attribute[int, int], int]


@attrs.frozen
class System:
    """Nodes 0, 1, ... over three bits, each with a monotone rule."""

    lattice: ClassVar[BitSet] = _BITS

    rules: tuple[Expression, ...]
    known: tuple[int, ...]
    inductive: tuple[bool, ...]
    # For each used value, (node, mask): the use may appear once the node lacks the mask.
    virtual: tuple[tuple[int, int], ...]

    def reference(self) -> list[int]:
        """Each node's value, by whole-system sweeps: greatest and least fixpoints in turn."""
        values = list(self.known)
        while (improved := self._phase(self._phase(values, False), True)) != values:
            values = improved
        return values

    def for_engine(self) -> tuple[list[Fact], list[VirtualUse]]:
        """What to give `solve`: the seeds, in the order of the nodes, and the virtual uses."""
        facts: list[Fact] = []

        def rule(q: Query, node: int) -> int:
            return _evaluate(self.rules[node], _EngineReader(q, facts))

        def known(q: Query, node: int) -> int:
            return self.known[node]

        def may_appear(node: int, mask: int, q: Query) -> bool:
            return q.get(*facts[node]) & mask != mask

        kinds = [
            Attribute(name, _BITS, rule, known=known, inductive=inductive)
            for name, inductive in (("optimistic", False), ("inductive", True))
        ]
        facts += [(kinds[inductive], node) for node, inductive in enumerate(self.inductive)]
        uses = [VirtualUse(n, partial(may_appear, *use)) for n, use in enumerate(self.virtual)]
        return facts, uses

    def _phase(self, values: list[int], inductive: bool) -> list[int]:
        mine = [kind == inductive for kind in self.inductive]
        start = 0 if inductive else _BITS.best
        current = [start if own else value for own, value in zip(mine, values, strict=True)]
        while True:
            swept = [self._step(n, current) if own else current[n] for n, own in enumerate(mine)]
            if swept == current:
                return current
            current = swept

    def _step(self, node: int, values: list[int]) -> int:
        try:
            return self.known[node] | _evaluate(self.rules[node], _NaiveReader(self, values))
        except _Lost:
            return self.known[node]


@st.composite
def systems(draw: st.DrawFn, max_nodes: int = 12) -> System:
    """Systems with both kinds of dependence, inductive nodes and virtual uses.

    They shrink to fewer nodes, shallower rules, and no known value, induction or virtual use.
    """
    # The rest comes from one seed: drawing each choice from Hypothesis costs more than the solve.
    size = draw(st.integers(1, max_nodes))
    depth = draw(st.sampled_from([0, 1, 2, *[_MAX_DEPTH] * 7]))
    inductive_share = draw(st.sampled_from([0, 0.2, 0.5, 0.5]))
    known_share = draw(st.sampled_from([0, 0.1, 0.1, 0.4, 0.4]))
    uses = draw(st.integers(0, _USED_VALUES))
    random = Random(draw(st.integers(0, 2**32)))
    return System(
        tuple(_expression(random, size, random.randint(0, depth)) for _ in range(size)),
        tuple(_mask(random) if random.random() < known_share else 0 for _ in range(size)),
        tuple(random.random() < inductive_share for _ in range(size)),
        tuple((random.randrange(size), _mask(random)) for _ in range(uses)),
    )


def _mask(random: Random) -> int:
    return random.randint(0, _BITS.best)


def _expression(random: Random, size: int, depth: int) -> Expression:
    leaves = ["get", "get", "require", "require", "constant", "all uses"]
    inner = ["and", "and", "or", "or", "rotate", "unless", "if"]
    node = partial(random.randrange, size)
    operand = partial(_expression, random, size, depth - 1)
    match kind := random.choice(leaves + inner * depth):
        case "get" | "require":
            return kind, node()
        case "constant":
            return kind, _mask(random) | _mask(random)
        case "all uses":
            return kind, random.randrange(_USED_VALUES)
        case "and" | "or":
            return kind, operand(), operand()
        case "rotate":
            return kind, operand()
        case "unless":
            return kind, node(), _mask(random), operand()
        case _:
            return kind, node(), _mask(random), node()


class _Reader(Protocol):
    def get(self, node: int) -> int: ...

    def require(self, node: int) -> int: ...

    def all_uses(self, value: int) -> None: ...


def _may_give_up(expression: Expression) -> bool:
    kind, *operands = expression
    inner = (operand for operand in operands if isinstance(operand, tuple))
    return kind in ("require", "all uses") or any(map(_may_give_up, inner))


def _evaluate(expression: Expression, reader: _Reader) -> int:
    """Which nodes are read depends on the values, as it does in real rules."""
    match expression:
        case ("constant", int(mask)):
            return mask
        case ("get", node):
            return reader.get(node)
        case ("require", node):
            return reader.require(node)
        case ("all uses", used):
            reader.all_uses(used)
            return _BITS.best
        case ("and", left, right):
            value = _evaluate(left, reader)
            # Skipping a read that may give up would let a worse value give a better result.
            return value & _evaluate(right, reader) if value or _may_give_up(right) else 0
        case ("or", left, right):
            return _evaluate(left, reader) | _evaluate(right, reader)
        case ("rotate", inner):
            value = _evaluate(inner, reader)
            return (value << 1 | value >> 2) & _BITS.best
        case ("unless", node, mask, inner):
            return _BITS.best if reader.get(node) & mask == mask else _evaluate(inner, reader)
        case ("if", node, mask, other):
            return reader.get(other) if reader.get(node) & mask == mask else 0
    raise ValueError(f"{expression} is not a rule")


class _Lost(Exception):
    """A rule of the naive iteration gave up."""


@attrs.frozen
class _NaiveReader:
    system: System
    values: Sequence[int]

    def get(self, node: int) -> int:
        return self.values[node]

    def require(self, node: int) -> int:
        if not self.values[node]:
            raise _Lost
        return self.values[node]

    def all_uses(self, value: int) -> None:
        if value < len(self.system.virtual):
            node, mask = self.system.virtual[value]
            if self.values[node] & mask != mask:
                raise _Lost


@attrs.frozen
class _EngineReader:
    q: Query
    facts: Sequence[Fact]

    def get(self, node: int) -> int:
        return self.q.get(*self.facts[node])

    def require(self, node: int) -> int:
        return self.q.require(*self.facts[node])

    def all_uses(self, value: int) -> None:
        self.q.exclude_virtual_uses(value)
