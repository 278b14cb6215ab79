"""Random monotone systems of rules, and a naive iteration that says what they must give."""

from random import Random
from typing import NamedTuple

from attributor.engine import Attribute, BitSet, VirtualUse

BITS = BitSet("a", "b", "c")


class System(NamedTuple):
    rules: list  # an expression for each node
    known: list
    inductive: list
    virtual: dict  # value -> (node, mask): the use may appear once the node lacks the mask


def random_system(seed, max_nodes):
    """Built from one seed: drawing each choice from Hypothesis costs far more than the solve."""
    random = Random(seed)
    size = random.randint(1, max_nodes)
    inductive_share = random.choice([0, 0.2, 0.5, 0.5])
    known_share = random.choice([0.1, 0.4])

    def node():
        return random.randrange(size)

    def mask():
        return random.randint(0, BITS.best)

    def expression(depth):
        leaves = ["get", "get", "require", "require", "constant", "all uses"]
        inner = ["and", "and", "or", "or", "rotate", "unless", "if"]
        match kind := random.choice(leaves + inner * depth):
            case "get" | "require":
                return kind, node()
            case "constant":
                return kind, mask() | mask()
            case "all uses":
                return kind, random.randrange(3)
            case "and" | "or":
                return kind, expression(depth - 1), expression(depth - 1)
            case "rotate":
                return kind, expression(depth - 1)
            case "unless":
                return kind, node(), mask(), expression(depth - 1)
            case "if":
                return kind, node(), mask(), node()

    return System(
        [expression(random.randint(0, 3)) for _ in range(size)],
        [mask() if random.random() < known_share else 0 for _ in range(size)],
        [random.random() < inductive_share for _ in range(size)],
        {value: (node(), mask()) for value in range(random.randint(0, 3))},
    )


def may_give_up(expression):
    kind, *operands = expression
    inner = (operand for operand in operands if isinstance(operand, tuple))
    return kind in ("require", "all uses") or any(map(may_give_up, inner))


def evaluate(expression, reader):
    """Which nodes are read depends on the values, as it does in real rules."""
    match expression:
        case ("constant", mask):
            return mask
        case ("get", node):
            return reader.get(node)
        case ("require", node):
            return reader.require(node)
        case ("all uses", value):
            reader.all_uses(value)
            return BITS.best
        case ("and", left, right):
            value = evaluate(left, reader)
            # Skipping a read that may give up would let a worse value give a better result.
            return value & evaluate(right, reader) if value or may_give_up(right) else 0
        case ("or", left, right):
            return evaluate(left, reader) | evaluate(right, reader)
        case ("rotate", inner):
            value = evaluate(inner, reader)
            return (value << 1 | value >> 2) & BITS.best
        case ("unless", node, mask, inner):
            return BITS.best if reader.get(node) & mask == mask else evaluate(inner, reader)
        case ("if", node, mask, other):
            return reader.get(other) if reader.get(node) & mask == mask else 0


class Lost(Exception):
    pass


class NaiveReader(NamedTuple):
    system: System
    values: list

    def get(self, node):
        return self.values[node]

    def require(self, node):
        if not self.values[node]:
            raise Lost
        return self.values[node]

    def all_uses(self, value):
        if value in self.system.virtual:
            node, mask = self.system.virtual[value]
            if self.values[node] & mask != mask:
                raise Lost


def reference(system):
    """Whole-system sweeps: greatest and least fixpoints in turn, until neither moves."""

    def step(node, values):
        try:
            return system.known[node] | evaluate(system.rules[node], NaiveReader(system, values))
        except Lost:
            return system.known[node]

    def phase(values, inductive):
        mine = [kind == inductive for kind in system.inductive]
        start = 0 if inductive else BITS.best
        current = [start if own else value for own, value in zip(mine, values, strict=True)]
        while True:
            swept = [step(n, current) if own else current[n] for n, own in enumerate(mine)]
            if swept == current:
                return current
            current = swept

    values = list(system.known)
    while (improved := phase(phase(values, False), True)) != values:
        values = improved
    return values


def for_engine(system):
    """The system's seeds, in order, and its virtual uses."""

    class Reader(NamedTuple):
        q: object

        def get(self, node):
            return self.q.get(*seeds[node])

        def require(self, node):
            return self.q.require(*seeds[node])

        def all_uses(self, value):
            self.q.exclude_virtual_uses(value)

    def rule(q, node):
        return evaluate(system.rules[node], Reader(q))

    kinds = [
        Attribute(name, BITS, rule, known=lambda q, node: system.known[node], inductive=inductive)
        for name, inductive in (("optimistic", False), ("inductive", True))
    ]
    seeds = [(kinds[inductive], node) for node, inductive in enumerate(system.inductive)]
    uses = [
        VirtualUse(value, lambda q, node=node, mask=mask: q.get(*seeds[node]) & mask != mask)
        for value, (node, mask) in system.virtual.items()
    ]
    return seeds, uses
