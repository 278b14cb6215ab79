"""A solver that charges its time to the attribute or input that is running."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from time import perf_counter
from typing import Any, TypeVar

from attributor.engine._attribute import Attribute, Input
from attributor.engine._node import Node
from attributor.engine._query import Query
from attributor.engine._solver import Solver

T = TypeVar("T")


class ProfilingSolver(Solver):
    _charged = 0.0  # all the time that has been charged to anything

    def _create(self, attribute: Attribute[Any, Any], position: Hashable) -> Node:
        return self._timed(attribute.name, 1, 0, super()._create, attribute, position)

    def _run(self, node: Node) -> None:
        self._timed(node.attribute.name, 0, 1, super()._run, node)

    def view(self, source: Input[Any, Any], key: Hashable, q: Query) -> Any:
        return self._timed(f"{source.name} (input)", 1, 1, super().view, source, key, q)

    def _timed(self, name: str, nodes: int, runs: int, step: Callable[..., T], *given: Any) -> T:
        assert self.monitor
        started, charged = perf_counter(), self._charged
        try:
            return step(*given)
        finally:
            elapsed = perf_counter() - started
            self.monitor._charge(name, nodes, runs, elapsed - (self._charged - charged))
            self._charged = charged + elapsed
