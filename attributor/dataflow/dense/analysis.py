"""What a user writes: a lattice of states and a transfer function."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, TypeVar

from attributor._arguments import expect
from attributor.engine import Attribute, Lattice, Query
from attributor.errors import AttributorError
from attributor.portable import Edge
from attributor.portable.control_flow import control_flow

from .contexts import CallStrings, Summaries
from .equations import Equations, Flow, Place
from .parts import Part
from .points import Exit

S = TypeVar("S")


class Analysis(Generic[S]):
    """The base of `ForwardAnalysis` and `BackwardAnalysis`.

    contexts   `CallStrings`, `Summaries`, or None for one state for all calls of a function.
    narrowing  how many rounds improve the result, if the class has a `widen`.
    name       for messages. By default it is made from the name of the class.
    positions  lists the instructions of a program that are of interest, as for any attribute.

    `before` is the attribute that gives the state before an instruction or at an `Exit`, and
    `after` the state after an instruction. They are the meet over all contexts.

    A method that gives a state must be pure, and give no better one for a worse one.
    """

    lattice: Lattice[S]
    is_backward: bool

    def __init__(
        self,
        *,
        contexts: CallStrings | Summaries | None = None,
        narrowing: int = 2,
        name: str | None = None,
        positions: Callable[[Any], Iterable[Any]] | None = None,
    ) -> None:
        self.name = name or name_of(self)
        contexts = CallStrings(0) if contexts is None else contexts
        expect(contexts, (CallStrings, Summaries), "contexts")
        if not isinstance(narrowing, int) or narrowing < 0:
            raise AttributorError(f"narrowing must be 0 or more rounds, not {narrowing!r}")
        check_has_lattice(self)
        self._equations = Equations(self, contexts, narrowing if self._widens() else None)
        self.before: Attribute[Any, S] = self._declare("before", self._before)
        self.after: Attribute[Any, S] = self._declare("after", self._after)
        self.before.positions = self.after.positions = positions

    def transfer(self, q: Query, instruction: Any, state: S) -> S:
        """The state on the other side of an instruction. For a call it follows the callees'."""
        return state

    def refine(self, q: Query, edge: Edge, state: S) -> S:
        """The state at the other end of an edge. Going forward it may be `UNREACHED`."""
        return state

    def enter(self, q: Query, call: Any, callee: Any, state: S) -> S:
        """The state with which a callee starts, from the one at the call."""
        return state

    def leave(self, q: Query, call: Any, callee: Any, state: S, result: S) -> S:
        """The state on the other side of a call, from the one at the call and the callee's last."""
        return result

    def unknown_call(self, q: Query, call: Any, state: S) -> S:
        """The state on the other side of a call of unknown code, which may call back."""
        return self.lattice.worst

    def unknown_caller(self, q: Query, function: Any) -> S:
        """The state with which a function starts when unknown code calls it."""
        return self.lattice.worst

    def long_jump(self, q: Query, call: Any, state: S) -> S:
        """The state after a call that returns twice; backward, after any call in its function."""
        return self.lattice.worst

    def widen(self, old: S, new: S) -> S:
        """A state no better than `new`, such that every chain of them ends. `old` is better."""
        return new

    def narrow(self, widened: S, bound: S) -> S:
        """What follows from two states that both hold."""
        return self.lattice.join(widened, bound)

    def _widens(self) -> bool:
        return type(self).widen is not Analysis.widen

    def _declare(self, role: str, rule: Callable[[Query, Any], Any]) -> Part:
        return self._equations.declare(role, self._equations.states, rule)

    def _before(self, q: Query, point: Any) -> Any:
        """The state before an instruction, or at an exit."""
        return self._merged(q, point, is_after=False)

    def _after(self, q: Query, instruction: Any) -> Any:
        """The state after an instruction."""
        return self._merged(q, instruction, is_after=True)

    def _merged(self, q: Query, point: Any, is_after: bool) -> Any:
        states = self._equations.states
        merged = states.best
        for state, because, reason in self._in_contexts(q, point, is_after):
            merged = states.meet(merged, q.blame(state, reason, because=because))
        return merged

    def _in_contexts(self, q: Query, point: Any, is_after: bool) -> Iterator[Flow]:
        """The state at a point in each context of its function, after the last round."""
        equations = self._equations
        function = point.function if type(point) is Exit else control_flow(q).function_of(point)
        if point not in equations.points(q, function).arriving:
            q.give_up("it is not in the flow graph of its function", at=point)
        for context in equations.labelling.sites(q, function):
            place = Place(function, point, context, equations.last_round)
            if is_after:
                yield from equations.states_after(q, place)
            else:
                yield equations.state_at(q, place)


class ForwardAnalysis(Analysis[S]):
    """States follow the program: `transfer` gives the one after an instruction."""

    is_backward = False


class BackwardAnalysis(Analysis[S]):
    """States go against the program: `transfer` gives the one before an instruction.

    A function starts at its exits. Where the program ends or never goes on, the state is the best.
    """

    is_backward = True


def name_of(analysis: object) -> str:
    """`needed_bits` for a `NeededBits`."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", type(analysis).__name__).strip("_").lower()


def check_has_lattice(analysis: object) -> None:
    lattice = getattr(analysis, "lattice", None)
    if not all(hasattr(lattice, each) for each in ("best", "worst", "meet", "join")):
        raise AttributorError(
            f"{type(analysis).__name__} needs a `lattice` with best, worst, meet and join, as in"
            f" `lattice = CappedSet()`, not {lattice!r}"
        )
