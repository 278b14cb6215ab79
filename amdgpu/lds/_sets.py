"""The lattice of the LDS variables that some code may use."""

from __future__ import annotations

import re

import pycxxfilt
from attrs import field, frozen

from amdgpu.lds._variables import Inventory, Variable
from attributor.errors import AttributorError

_MOST_LISTED = 20


@frozen
class VariableSet:
    """Some LDS variables. `members` lists them in file order."""

    bits: int
    inventory: Inventory | None = field(default=None, eq=False, repr=False)

    @property
    def members(self) -> list[Variable]:
        if self.inventory is None:
            return []
        everything = (1 << len(self.inventory.variables)) - 1
        return self.inventory.members(self.bits & everything)[::-1]


@frozen
class AllBut:
    """Every variable but those of a name. It is a claim to ask `why` about; no rule gives it."""

    name: str
    _resolved: dict[Inventory, int] = field(factory=dict, eq=False, repr=False)

    def excludes(self, value: VariableSet) -> bool:
        """Whether `value` has a variable of the name. Only a value knows the module."""
        if value.inventory is None:
            return value.bits != 0
        if value.inventory not in self._resolved:
            self._resolved[value.inventory] = _named(value.inventory, self.name)
        return value.bits & self._resolved[value.inventory] != 0


def _named(inventory: Inventory, name: str) -> int:
    symbols = [variable.symbol for variable in inventory.variables]
    for spellings in (
        lambda symbol: (symbol.name, symbol.reference, symbol.reference[1:]),
        lambda symbol: _source_names(symbol.name),
    ):
        if bits := sum(1 << n for n, symbol in enumerate(symbols) if name in spellings(symbol)):
            return bits
    known = ", ".join(
        _source_names(each.name)[0] or each.reference for each in symbols[:_MOST_LISTED]
    )
    more = ", ..." if len(symbols) > _MOST_LISTED else ""
    raise AttributorError(f"there is no LDS variable named '{name}'; there are: {known}{more}")


def _source_names(symbol: str) -> tuple[str, str]:
    """The demangled name, and its last component: `f()::tile` and `tile`."""
    try:
        full = (symbol.startswith("_Z") and pycxxfilt.demangle(symbol)) or symbol
    except ValueError:
        full = symbol
    return full, re.split(r"::|\.", full)[-1]


class _VariableSets:
    best = VariableSet(0)
    worst = VariableSet(-1)

    def meet(self, a: VariableSet, b: VariableSet) -> VariableSet:
        if isinstance(a, AllBut):
            a, b = b, a
        if isinstance(b, AllBut):
            return b if a == b or (isinstance(a, VariableSet) and not b.excludes(a)) else self.worst
        return VariableSet(a.bits | b.bits, a.inventory or b.inventory)

    def join(self, a: VariableSet, b: VariableSet) -> VariableSet:
        return VariableSet(a.bits & b.bits, a.inventory or b.inventory)

    def part(self, name: str) -> AllBut:
        return AllBut(name)

    def describe(self, value: VariableSet) -> str:
        return "any" if value.bits < 0 else ", ".join(map(str, value.members)) or "none"

    def claim(self, value: VariableSet | AllBut) -> str:
        if isinstance(value, AllBut):
            return f"no use of {value.name}"
        return f"only {self.describe(value)}" if value.bits else "no use of LDS"


VARIABLE_SETS = _VariableSets()
