"""What the two directions share: a state that is a `Store` of the values of a user's analysis."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

from attributor import attributes, ir
from attributor.attributes.framework.semantics import is_copied
from attributor.dataflow.dense.analysis import Analysis
from attributor.engine import Query

from .cells import Cell
from .stores import Store


class StoreFlow(Analysis[Any], ABC):
    def __init__(self, user: Any, widens: bool, **options: Any) -> None:
        self.user, self.values, self._user_widens = user, user.lattice, widens
        super().__init__(**options)

    @abstractmethod
    def value_in(self, q: Query, state: Any, key: Any) -> Any:
        """What any state says of a value or a cell."""

    def _widens(self) -> bool:
        return self._user_widens

    def widen(self, old: Store | None, new: Store | None) -> Store | None:
        if old is None or new is None:
            return None
        widened = new
        for key, value in new.items():
            if key in old and old[key] != value:
                further = self.values.meet(value, self.user.widen(old[key], value))
                widened = self.lattice.with_(widened, key, further)  # type: ignore[attr-defined]
        return widened


def cells_in(state: Store) -> list[Cell]:
    return [key for key in state if type(key) is Cell]


def bound_arguments(call: ir.Call, callee: ir.Function) -> list[ir.Argument]:
    """The arguments that get the operand of their number, and not the address of a copy."""
    return [
        argument
        for argument in callee.arguments
        if not (is_copied(argument) or is_copied(attributes.CallArgument(call, argument.index)))
    ]
