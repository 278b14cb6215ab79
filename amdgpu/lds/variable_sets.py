"""The lattice of the LDS variables that some code may use."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

import attrs

from amdgpu.lds.variables import Variable
from attributor.errors import AttributorError

_MOST_LISTED = 20


class VariableSet:
    """Some LDS variables. `members` lists them in file order."""

    __slots__ = ("_all", "bits")

    def __init__(self, bits: int, variables: Sequence[Variable] = ()) -> None:
        self.bits = bits
        # It is in a function, since an updatable solve searches each value for the IR it names.
        self._all: Callable[[], Sequence[Variable]] = lambda: variables

    @property
    def members(self) -> list[Variable]:
        variables, found = self._all(), []
        bits = self.bits & (1 << len(variables)) - 1
        while bits:
            found.append(variables[number := bits.bit_length() - 1])
            bits ^= 1 << number
        return found[::-1]

    def __eq__(self, other: object) -> bool:
        """After an edit of the module, the same bits may stand for other variables."""
        if not isinstance(other, VariableSet) or self.bits != other.bits:
            return False
        ours, theirs = self._all(), other._all()
        return ours is theirs or not (ours and theirs) or self.members == other.members

    def __hash__(self) -> int:
        return hash(self.bits)

    def __repr__(self) -> str:
        return f"<VariableSet {VARIABLE_SETS.describe(self)}>"


@attrs.define(unsafe_hash=True)
class AllBut:
    """Every variable but those of a name. It is a claim to ask `why` about; no rule gives it."""

    name: str
    _resolved: tuple[Sequence[Variable], int] = attrs.field(default=((), -1), eq=False, repr=False)

    def excludes(self, value: VariableSet) -> bool:
        """Whether `value` has a variable of the name. Only a value knows the module."""
        if (variables := value._all()) and variables is not self._resolved[0]:
            self._resolved = variables, _named(variables, self.name)
        return value.bits & self._resolved[1] != 0


def _named(variables: Sequence[Variable], name: str) -> int:
    symbols = [variable.symbol for variable in variables]
    for spellings in (
        lambda symbol: (symbol.name, symbol.reference, symbol.reference[1:]),
        lambda symbol: _source_names(symbol.name),
    ):
        if bits := sum(1 << n for n, symbol in enumerate(symbols) if name in spellings(symbol)):
            return bits
    known = [_source_names(each.name)[0] or each.reference for each in symbols[:_MOST_LISTED]]
    listed = ", ".join(known + ["..."] * (len(symbols) > _MOST_LISTED))
    raise AttributorError(f"there is no LDS variable named '{name}'; there are: {listed}")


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
    part = AllBut

    def meet(self, a: VariableSet, b: VariableSet) -> VariableSet:
        if isinstance(a, AllBut):
            a, b = b, a
        if isinstance(b, AllBut):
            return b if a == b or (isinstance(a, VariableSet) and not b.excludes(a)) else self.worst
        return b if a is self.best else VariableSet(a.bits | b.bits, a._all() or b._all())

    def join(self, a: VariableSet, b: VariableSet) -> VariableSet:
        return VariableSet(a.bits & b.bits, a._all() or b._all())

    def describe(self, value: VariableSet) -> str:
        return "any" if value.bits < 0 else ", ".join(map(str, value.members)) or "none"

    def claim(self, value: VariableSet | AllBut) -> str:
        if isinstance(value, AllBut):
            return f"no use of {value.name}"
        return f"only {self.describe(value)}" if value.bits else "no use of LDS"


VARIABLE_SETS = _VariableSets()
