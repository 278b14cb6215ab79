"""Contributions: values that a rule pushes to nodes which it finds only during the solve.

A node that receives them cannot know who will contribute, so it waits for one *gate* node, which
reads its contributor at every position. A contributor's run reads the gate too. All that send or
receive thus form one component, which is iterated, reopened, cut off and solved again as a whole.
The contributions are kept with the gate, and go when it goes.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from attributor.engine.declarations import AnyAttribute, Contributor, attribute, listed_positions
from attributor.engine.lattices import FLAG, describe_value
from attributor.errors import AttributorError

if TYPE_CHECKING:
    from attributor.engine.node import Node
    from attributor.engine.query import Because, Query
    from attributor.engine.solver import Solver


class Contribution(NamedTuple):
    """What `Query.contribute` was given."""

    value: Any
    reason: str
    at: object
    because: Because | None


class Inbox:
    """The contributions to one node: their meet, and each that lowered it."""

    __slots__ = ("causes", "is_provisional", "total")

    def __init__(self, best: Any) -> None:
        self.total = best
        self.causes: list[Contribution] = []
        self.is_provisional = False  # whether one of them rests on what a later phase may improve


@attribute(FLAG, name="all_contributed")
def gate(q: Query, contributor: Contributor[Any]) -> bool:
    """The contributor's rule has run to its end at each of its positions."""
    return all(q.require(contributor, position) for position in listed_positions(q, contributor))


def takes_part(node: Node) -> bool:
    """Whether a node's run matters for more than its value, so that none may be left out."""
    return node.attribute is gate or isinstance(node.attribute, Contributor)


def deliver(solver: Solver, receiver: AnyAttribute, position: Any, sent: Contribution) -> None:
    """Add a contribution to an inbox, and queue its node if that lowers it."""
    opened = solver.nodes[gate][receiver.contributor]
    inboxes, sender = solver.inboxes[opened], solver.reader
    inbox = inboxes.get((receiver, position))
    if inbox is None:
        inbox = inboxes[receiver, position] = Inbox(receiver.best)
    total = receiver.lattice.meet(inbox.total, sent.value)
    if total is inbox.total or total == inbox.total:
        return
    if opened.settled or not sender or sender.attribute is not receiver.contributor:
        raise AttributorError(
            f"{describe_value(receiver.lattice, sent.value)} is contributed to '{receiver.name}' at"
            f" {solver.describe(position)} by a rule that is not '{opened.position.name}', or that"
            " is impure"
        )
    inbox.total = total
    inbox.causes.append(sent)
    inbox.is_provisional |= sender.read_provisional
    node = solver.nodes[receiver].get(position)
    if node and not (node.settled or node.queued):
        solver.worklist.push(node)


def collect(solver: Solver, receiver: AnyAttribute, position: Any) -> Inbox | None:
    """The inbox of a node whose rule is running, and has read the gate."""
    inbox = solver.inboxes[solver.nodes[gate][receiver.contributor]].get((receiver, position))
    if inbox and inbox.is_provisional and solver.reader:
        solver.reader.read_provisional = True
    return inbox
