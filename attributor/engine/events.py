"""The life of each node, as events for a user's function."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from attributor.engine.declarations import Attribute
from attributor.engine.node import Node
from attributor.engine.observer import Observer, call_back
from attributor.engine.solver import Solver

EventKind = Literal["created", "ran", "fell", "rose", "reopened", "settled"]


class Event(NamedTuple):
    """Something that happened to a node, with its assumed value afterwards."""

    kind: EventKind
    attribute: Attribute[Any, Any]
    position: Any
    value: Any


class Events(Observer):
    def __init__(self, solver: Solver, on_event: Callable[[Event], object]) -> None:
        self._solver, self._on_event = solver, on_event

    def created(self, node: Node) -> None:
        self._emit("created", node)

    def ran(self, node: Node) -> None:
        self._emit("ran", node)

    def moved(self, node: Node, result: Any, lost: Node | None) -> None:
        self._emit("rose" if node.is_inductive else "fell", node)

    def reopened(self, node: Node) -> None:
        self._emit("reopened", node)

    def settled(self, node: Node) -> None:
        self._emit("settled", node)

    def _emit(self, kind: EventKind, node: Node) -> None:
        event = Event(kind, node.attribute, node.position, node.assumed)
        call_back(self._solver, self._on_event, event)
