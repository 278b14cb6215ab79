"""Random monotone systems of rules, to test a solver on."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from random import Random
from typing import Any, ClassVar

import attrs
from hypothesis import strategies as st

from attributor.engine import Attribute, BitSet, Query, VirtualUse

from ..checks.reference import Evaluator, Reference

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
        facts, uses = self.for_engine()
        values = Reference(Evaluator(None, uses), facts).values
        assert values is not None
        return [values[fact] for fact in facts]

    def for_engine(self) -> tuple[list[Fact], list[VirtualUse]]:
        """What to give `solve`: the seeds, in the order of the nodes, and the virtual uses."""
        facts: list[Fact] = []

        def rule(q: Query, node: int) -> int:
            return _evaluate(self.rules[node], q, facts)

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


def _may_give_up(expression: Expression) -> bool:
    kind, *operands = expression
    inner = (operand for operand in operands if isinstance(operand, tuple))
    return kind in ("require", "all uses") or any(map(_may_give_up, inner))


def _evaluate(expression: Expression, q: Query, facts: Sequence[Fact]) -> int:
    """Its value. Which nodes are read depends on their values, as it does in real rules."""
    value_of = partial(_evaluate, q=q, facts=facts)
    match expression:
        case ("constant", int(mask)):
            return mask
        case ("get", node):
            return q.get(*facts[node])
        case ("require", node):
            return q.require(*facts[node])
        case ("all uses", used):
            q.exclude_virtual_uses(used)
            return _BITS.best
        case ("and", left, right):
            value = value_of(left)
            # Skipping a read that may give up would let a worse value give a better result.
            return value & value_of(right) if value or _may_give_up(right) else 0
        case ("or", left, right):
            return value_of(left) | value_of(right)
        case ("rotate", inner):
            value = value_of(inner)
            return (value << 1 | value >> 2) & _BITS.best
        case ("unless", node, mask, inner):
            return _BITS.best if q.get(*facts[node]) & mask == mask else value_of(inner)
        case ("if", node, mask, other):
            return q.get(*facts[other]) if q.get(*facts[node]) & mask == mask else 0
    raise ValueError(f"{expression} is not a rule")
