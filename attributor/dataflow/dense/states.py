"""The values of the nodes: a user's states, with one more for a point that no run reaches."""

from __future__ import annotations

from enum import Enum
from typing import Any, NamedTuple

from attrs import frozen

from attributor.engine import Lattice, describe_value


class _Unreached(Enum):
    UNREACHED = "unreached"

    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return self.name


UNREACHED: Any = _Unreached.UNREACHED
"""In a forward analysis, the state at a point that no run reaches. It is better than any other."""


@frozen
class BetterThan:
    """A `part` for `why`: any state that is better than this one. It asks for the last loss."""

    state: Any


class States:
    """A lattice of states. Its `best` is `UNREACHED`, or going backward the user's own."""

    def __init__(self, inner: Lattice[Any], best: Any) -> None:
        self._inner, self.best, self.worst = inner, best, inner.worst

    def meet(self, a: Any, b: Any) -> Any:
        if type(b) is BetterThan:
            return b if a != b.state and self.meet(a, b.state) == b.state else a
        if a is self.best or a is b:
            return b
        return a if b is self.best else self._inner.meet(a, b)

    def join(self, a: Any, b: Any) -> Any:
        return self.best if a is self.best or b is self.best else self._inner.join(a, b)

    def describe(self, state: Any) -> str:
        return "unreached" if state is UNREACHED else describe_value(self._inner, state)


class Head(NamedTuple):
    """The states at a point that cuts cycles.

    entering  what comes from outside the loop. A change in that alone is not widened.
    arriving  what comes from anywhere. It bounds the next round.
    widened   the same, widened.
    """

    entering: Any
    arriving: Any
    widened: Any


class Heads:
    def __init__(self, states: States) -> None:
        self._states = states
        self.best, self.worst = Head(*[states.best] * 3), Head(*[states.worst] * 3)

    def meet(self, a: Head, b: Any) -> Any:
        if type(b) is BetterThan:
            return self._states.meet(a.widened, b)
        return Head(*map(self._states.meet, a, b))

    def join(self, a: Head, b: Head) -> Head:
        return Head(*map(self._states.join, a, b))

    def describe(self, head: Head) -> str:
        return self._states.describe(head.widened)
