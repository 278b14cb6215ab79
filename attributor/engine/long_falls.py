"""Noticing a value that keeps moving around a cycle, as one of a tall lattice does unwidened."""

from __future__ import annotations

import warnings
from collections import Counter, deque
from collections.abc import Callable, Sequence
from typing import Any

from attributor.engine.declarations import Contributor, Fact
from attributor.engine.lattices import describe_value
from attributor.engine.node import Node

MANY_RUNS = 64  # until a node has run this often, its moves are not counted
_FIRST_REPORT, _OVERDUE = 128, 8192
_VALUES_SHOWN, _FACTS_SHOWN, _WIDTH = 3, 12, 100


class NeedsWidening(RuntimeWarning):
    """A fact keeps changing, and may never come to rest.

    cycle  that fact and those that change with it. Each reads the next, and the last the first.
    moves  how often it has changed, at least.
    """

    def __init__(self, message: str, cycle: Sequence[Fact] = (), moves: int = 0) -> None:
        super().__init__(message)
        self.cycle, self.moves = tuple(cycle), moves

    @property
    def is_overdue(self) -> bool:
        """Whether this is the report at which a solve warns."""
        return self.moves == _OVERDUE


def warn_if_overdue(fall: NeedsWidening) -> None:
    if fall.is_overdue:
        warnings.warn(fall, stacklevel=1)


class LongFalls:
    """Counts the moves of busy nodes, and reports one on a cycle whenever the count doubles."""

    def __init__(self) -> None:
        self.report: Callable[[NeedsWidening], object] = warn_if_overdue
        self.start_anew()

    def start_anew(self) -> None:
        self._moves: Counter[Node] = Counter()
        self._values: dict[Node, deque[Any]] = {}
        self._next_report = _FIRST_REPORT

    def note(self, node: Node, name: Callable[[Node], str]) -> None:
        self._values.setdefault(node, deque(maxlen=_VALUES_SHOWN)).append(node.assumed)
        moves = self._moves[node] = self._moves[node] + 1
        if moves == self._next_report and (cycle := self._cycle_through(node)):
            self._next_report *= 2
            facts = [(each.attribute, each.position) for each in cycle]
            self.report(NeedsWidening(self._message(cycle, moves, name), facts, moves))

    def _cycle_through(self, start: Node) -> list[Node]:
        """A shortest one among the nodes that keep moving, or none if it only follows others."""
        reads: dict[Node, Node] = {}
        found = [start]
        for node in found:
            for reader in self._moved_by(node):
                if reader not in reads:
                    reads[reader] = node
                    found.append(reader)
        cycle = [start] if start in reads else []
        while cycle and reads[cycle[-1]] is not start:
            cycle.append(reads[cycle[-1]])
        return cycle

    def _moved_by(self, node: Node) -> list[Node]:
        readers = [*(node.readers or ()), *(node.cross_readers or ())]
        # A contributor's own value stays as it is, and it is not on record whom it sends to.
        if senders := {
            each.attribute for each in readers if isinstance(each.attribute, Contributor)
        }:
            readers += [each for each in self._moves if each.attribute.contributor in senders]
        return [each for each in readers if each in self._moves and not each.settled]

    def _message(self, cycle: list[Node], moves: int, name: Callable[[Node], str]) -> str:
        lines = [
            f"{name(cycle[0])} has risen over {moves:,} times, and needs a limit"
            if cycle[0].is_inductive
            else f"{name(cycle[0])} has fallen over {moves:,} times, and needs a widening",
            "the cycle, in which each reads the next and the last reads the first:",
        ]
        for node in cycle[:_FACTS_SHOWN]:
            texts = (describe_value(node.attribute.lattice, each) for each in self._values[node])
            values = (text[:_WIDTH] + "..." * (len(text) > _WIDTH) for text in texts)
            lines.append(f"  {name(node)}: {', then '.join(values)}")
        if len(cycle) > _FACTS_SHOWN:
            lines.append(f"  and {len(cycle) - _FACTS_SHOWN:,} more")
        return "\n".join(lines)
