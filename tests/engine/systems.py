"""Random monotone systems of rules, and a naive iteration that says what they must give."""

from typing import NamedTuple

from hypothesis import strategies as st

from attributor.engine import Attribute, BitSet, VirtualUse

BITS = BitSet("a", "b", "c")
masks = st.integers(0, BITS.best)


class System(NamedTuple):
    rules: list  # an expression for each node
    known: list
    inductive: list
    virtual: dict  # value -> (node, mask): the use may appear once the node lacks the mask


@st.composite
def systems(draw, max_nodes=9):
    size = draw(st.integers(1, max_nodes))
    nodes = st.integers(0, size - 1)
    leaves = st.one_of(
        st.tuples(st.just("get"), nodes),
        st.tuples(st.just("require"), nodes),
        st.tuples(st.just("constant"), masks | st.just(BITS.best)),
        st.tuples(st.just("all uses"), st.integers(0, 2)),
    )
    expressions = st.recursive(
        leaves,
        lambda inner: st.one_of(
            st.tuples(st.sampled_from(["and", "or"]), inner, inner),
            st.tuples(st.just("rotate"), inner),
            st.tuples(st.just("unless"), nodes, masks, inner),
            st.tuples(st.just("if"), nodes, masks, nodes),
        ),
        max_leaves=4,
    )

    def each(strategy):
        return draw(st.lists(strategy, min_size=size, max_size=size))

    return System(
        each(expressions),
        each(st.just(0) | st.just(0) | masks),
        each(st.sampled_from([False, False, True])),
        draw(st.dictionaries(st.integers(0, 2), st.tuples(nodes, masks))),
    )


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
            return evaluate(left, reader) and evaluate(left, reader) & evaluate(right, reader)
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
