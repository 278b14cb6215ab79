"""The interface through which budgets, events, profiles, explanations and updates watch a solve."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any

from attributor.engine.declarations import AnyAttribute, AnyInput, V
from attributor.engine.node import Node
from attributor.engine.query import Because, Demand, Query

if TYPE_CHECKING:
    from attributor.engine.solver import Solver

Kind = AnyAttribute | AnyInput


class Observer:
    """Is told what happens in a solve. A subclass overrides the methods that it needs."""

    def created(self, node: Node) -> None:
        """A node has been made, and has its known value."""

    def running(self, node: Node) -> None:
        """A node is about to run. Raising `Stop` ends the solve with what has been proved."""

    def ran(self, node: Node) -> None:
        """A run has given a result, and the node has not moved yet."""

    def moved(self, node: Node, result: Any, lost: Node | None) -> None:
        """A node fell or rose, after a run that gave `result` or because it required `lost`."""

    def reopened(self, node: Node) -> None:
        """A new phase has taken back a node's provisional falls."""

    def cut_off(self, node: Node) -> None:
        """A node is about to be settled short of the fixpoint."""

    def settled(self, node: Node) -> None:
        """A node's value is final."""

    def discarded(self) -> None:
        """The solver has forgotten its unsettled nodes."""

    def entered(self, kind: Kind, key: Hashable) -> None:
        """A rule, a known value or an input starts. These nest."""

    def gave_up(self, reason: str | None, at: object, because: Because | None) -> None:
        """The rule or known value that was last entered has given up."""

    def left(self, kind: Kind, key: Hashable) -> None:
        """What was last entered has ended, with or without a result."""

    def new_query(self, solver: Solver, demand: Demand | None) -> Query:
        """Make a query. Reads are too many to report, so one observer may watch them from here."""
        return Query(solver, demand)

    def reading(self, kind: Kind, key: Hashable) -> None:
        """Such an observer's query is about to look up a node or an input."""


class Hooks:
    """For each method of `Observer`, a function that calls those who override it, or None.

    So a solve pays only for what someone watches.
    """

    def __init__(self, observers: list[Observer]) -> None:
        for name, default in vars(Observer).items():
            if not name.startswith("_"):
                methods = [getattr(each, name) for each in observers]
                setattr(self, name, _in_turn([m for m in methods if m.__func__ is not default]))

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Callable[..., Any] | None: ...


def _in_turn(methods: list[Callable[..., None]]) -> Callable[..., None] | None:
    def call_all(*arguments: Any) -> None:
        for method in methods:
            method(*arguments)

    return call_all if len(methods) > 1 else methods[0] if methods else None


def call_back(solver: Solver, subscriber: Callable[[V], object], news: V) -> None:
    """Call a user's function from an observer. An error of it ends the solution for good."""
    try:
        subscriber(news)
    except Exception as error:
        solver.failure = error  # the solver may be halfway through a step
        raise
