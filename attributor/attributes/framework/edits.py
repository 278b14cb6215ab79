"""Changes that wait until the solve is over, and are then made all or not at all."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from attributor import ir
from attributor.attributes.framework.positions import CallArgument, Position, Result, written
from attributor.attributes.framework.withdraw import withdraw
from attributor.errors import AttributorError


class Written(NamedTuple):
    """A change of one attribute. None stands for its absence."""

    position: Position
    result: bool
    name: str
    old: Any
    new: Any


class Edits:
    """A queue of edits to a module. Nothing changes until `apply`."""

    def __init__(self, module: ir.Module) -> None:
        self.module = module
        self._attributes: dict[tuple[Position, bool], ir.AttributeSet] = {}
        self._steps: list[Callable[[], object]] = []
        self._withdrawals: dict[tuple[Any, ...], list[ir.Function]] = {}

    def attributes(self, position: Position, *, result: bool = False) -> ir.AttributeSet:
        """What a position will have. For a call, `result` picks its result's attributes."""
        queued = self._attributes.get((position, result and isinstance(position, ir.Call)))
        return written(position, result=result) if queued is None else queued

    def add(
        self, position: Position, name: str, value: Any = True, *, result: bool = False
    ) -> None:
        old = self.attributes(position, result=result)
        if old.get(name) != value:
            self._attributes[position, result and isinstance(position, ir.Call)] = old.with_(
                name, value
            )

    def remove(self, position: Position, *names: str, result: bool = False) -> None:
        old = self.attributes(position, result=result)
        if (new := old.without(*names)) is not old:
            self._attributes[position, result and isinstance(position, ir.Call)] = new

    def later(self, step: Callable[[], object]) -> None:
        """Queue any other change. Steps run in order, after the attributes are written."""
        self._steps.append(step)

    def withdraw(
        self,
        function: ir.Function,
        names: Iterable[str] = (),
        *,
        memory: ir.MemoryEffects = ir.MemoryEffects.NONE,
        convergent: bool = False,
    ) -> None:
        """Say what a rewrite of `function` makes false of it, its callers and their call sites.

        They lose the attributes in `names`, gain the effects in `memory`, and with `convergent`
        become convergent.
        """
        self._withdrawals.setdefault((tuple(names), memory, convergent), []).append(function)

    def apply(self) -> bool:
        """Make the edits, and say whether the module changed. On an error none is kept."""
        self._drop_writable()
        attributes, self._attributes = self._attributes, {}
        steps, self._steps = self._steps, []
        withdrawals, self._withdrawals = self._withdrawals, {}
        before = self.module.revision
        with self.module.transaction():
            for (position, result), new in attributes.items():
                _write(position, result, new)
            for step in steps:
                step()
            for what, functions in withdrawals.items():
                withdraw(self.module, functions, *what)
        return self.module.revision != before

    def _drop_writable(self) -> None:
        """`writable` stands for a write on entry, so it cannot stay beside a claim of no writes."""
        for (position, result), new in list(self._attributes.items()):
            parts: Iterable[Position] = ()
            if isinstance(position, ir.Argument | CallArgument):
                if "writable" in new and ("readonly" in new or "readnone" in new):
                    parts = [position]
            elif not result and "memory" in new and not new["memory"].access("argmem") & ir.WRITE:
                if isinstance(position, ir.Function):
                    parts = position.arguments
                elif isinstance(position, ir.Call):
                    parts = [CallArgument(position, n) for n in range(len(position.arguments))]
            for part in parts:
                self.remove(part, "writable")

    def _has_only_attributes(self) -> bool:
        return not (self._steps or self._withdrawals)

    def _queued_by(self, queue: Callable[[], None]) -> list[Written]:
        before = dict(self._attributes)
        queue()
        self._drop_writable()
        changes = []
        for (position, result), new in self._attributes.items():
            old = before.get((position, result), written(position, result=result))
            for name in {*old, *new}:
                if old.get(name) != new.get(name):
                    changes.append(Written(position, result, name, old.get(name), new.get(name)))
        return changes

    def _take_back(self, changes: Iterable[Written]) -> None:
        """Queue the reverse of each change that still stands."""
        for position, result, name, old, new in reversed(list(changes)):
            if self.attributes(position, result=result).get(name) != new:
                continue
            if old is None:
                self.remove(position, name, result=result)
            else:
                self.add(position, name, old, result=result)


def _write(position: Position, result: bool, new: ir.AttributeSet) -> None:
    if new == written(position, result=result):
        return
    if isinstance(position, Result):
        position.function.result_attributes = new
    elif isinstance(position, CallArgument):
        position.call.set_argument_attributes(position.index, new)
    elif isinstance(position, ir.Call) and result:
        position.result_attributes = new
    elif isinstance(position, ir.Function | ir.Argument | ir.Call):
        position.attributes = new
    else:
        raise AttributorError(f"{position!r} cannot have attributes")
