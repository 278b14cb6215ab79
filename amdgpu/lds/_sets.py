"""The lattice of the LDS variables that some code may use."""

from __future__ import annotations

import re
from collections.abc import Callable

from amdgpu.lds._variables import Inventory, Variable, numbers_in
from attributor.errors import AttributorError

_MOST_LISTED = 20


class VariableSet:
    """Some LDS variables. `members` lists them in file order."""

    __slots__ = ("_inventory", "bits")

    def __init__(self, bits: int, inventory: Inventory | None = None) -> None:
        self.bits = bits
        # In a function, since an updatable solve searches each value for the IR that it names.
        self._inventory: Callable[[], Inventory | None] = lambda: inventory

    @property
    def members(self) -> list[Variable]:
        inventory = self._inventory()
        if inventory is None:
            return []
        variables = inventory.variables
        bits = self.bits if self.bits >= 0 else self.bits & (1 << len(variables)) - 1
        return [variables[number] for number in numbers_in(bits)]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, VariableSet) or self.bits != other.bits:
            return False
        ours, theirs = self._inventory(), other._inventory()
        return ours is theirs or ours is None or theirs is None or self.members == other.members

    def __hash__(self) -> int:
        return hash(self.bits)

    def __repr__(self) -> str:
        return f"<VariableSet {VARIABLE_SETS.describe(self)}>"


class AllBut:
    """Every variable but those of a name. It is a claim to ask `why` about; no rule gives it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._resolved: tuple[Inventory, int] | None = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AllBut) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    def excludes(self, value: VariableSet) -> bool:
        """Whether `value` has a variable of the name. Only a value knows the module."""
        inventory = value._inventory()
        if inventory is None:
            return value.bits != 0
        if self._resolved is None or self._resolved[0] is not inventory:
            self._resolved = inventory, _named(inventory, self.name)
        return value.bits & self._resolved[1] != 0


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
    import pycxxfilt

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
        if a is self.best:
            return b
        return VariableSet(a.bits | b.bits, a._inventory() or b._inventory())

    def join(self, a: VariableSet, b: VariableSet) -> VariableSet:
        return VariableSet(a.bits & b.bits, a._inventory() or b._inventory())

    def part(self, name: str) -> AllBut:
        return AllBut(name)

    def describe(self, value: VariableSet) -> str:
        return "any" if value.bits < 0 else ", ".join(map(str, value.members)) or "none"

    def claim(self, value: VariableSet | AllBut) -> str:
        if isinstance(value, AllBut):
            return f"no use of {value.name}"
        return f"only {self.describe(value)}" if value.bits else "no use of LDS"


VARIABLE_SETS = _VariableSets()
