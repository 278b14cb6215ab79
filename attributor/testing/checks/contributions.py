"""Contributions as plain values, so that the checks need no notion of pushing.

Each run of a contributor is a fact whose value is all that it sends. One more fact is the meet of
those, and a receiving rule reads its share from there. A contributor is then pure or monotone just
if those facts' rules are.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from attributor.engine import Attribute, Contributor, Query, describe_value
from attributor.engine.declarations import Fact, listed_positions

Sent = Mapping[Fact, Any]


def add(sent: dict[Fact, Any], fact: Fact, value: Any) -> None:
    """Lower an entry. One that would have the best value is left out."""
    receiver = fact[0]
    total = receiver.lattice.meet(sent.get(fact, receiver.best), value)
    if total != receiver.best:
        sent[fact] = total


def _meet(parts: Iterable[Sent | None]) -> Sent | None:
    total: dict[Fact, Any] = {}
    for part in parts:
        if part is None:
            return None
        for fact, value in part.items():
            add(total, fact, value)
    return total


class _SentValues:
    """The lattice. None is what a run that gave up may have sent."""

    def __init__(self) -> None:
        self.best: Sent | None = {}
        self.worst: Sent | None = None

    def meet(self, a: Sent | None, b: Sent | None) -> Sent | None:
        return _meet((a, b))

    def describe(self, sent: Sent | None) -> str:
        if sent is None:
            return "giving up"
        parts = [
            f"{describe_value(receiver.lattice, value)} to {receiver.name} of {_name(position)}"
            for (receiver, position), value in sent.items()
        ]
        return f"contributing {', '.join(parts) or 'nothing'}"


def _name(position: object) -> object:
    return getattr(position, "reference", position)


_SENT: Any = _SentValues()


class Outbox(Attribute[Any, Sent | None]):
    """What a contributor sends at a position. It has the contributor's name."""

    def __init__(self, sender: Contributor[Any]) -> None:
        def run(q: Any, position: Any) -> Sent:
            sender.rule(q, position)
            sent: Sent = q.sent
            return sent

        super().__init__(sender.name, _SENT, run)
        self.sender = sender


class Total(Attribute[Contributor[Any], Sent | None]):
    """What a contributor sends at all its positions."""

    def __init__(self, sender: Contributor[Any]) -> None:
        outbox = Outbox(sender)

        def gather(q: Query, _: object) -> Sent | None:
            return _meet([q.get(outbox, each) for each in listed_positions(q, sender)])

        super().__init__("the sum", _SENT, gather)
