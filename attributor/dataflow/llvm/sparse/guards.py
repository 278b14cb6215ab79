"""What is known of numbers on a path: for some terms and cells, the set that each lies in."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from attributor import ir
from attributor.dataflow.llvm.sparse import numbers
from attributor.dataflow.llvm.sparse.numbers import ANY, NONZERO, ZERO, Numbers
from attributor.dataflow.llvm.sparse.terms import (
    COMPARISONS,
    Operation,
    Term,
    Test,
    operation,
)

_FOLDED: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "eq": operator.eq,
    "slt": operator.lt,
    "ult": lambda a, b: (a < 0, a) < (b < 0, b),
}


Cell = tuple[ir.Value, int, ir.Type]
"""A base, an offset, and the type of what is there."""


class Guard(NamedTuple):
    """Neither mapping is ever changed. `cells` says what memory holds now."""

    terms: Mapping[Any, Numbers]
    cells: Mapping[Cell, Numbers]

    def merged(self, other: Guard) -> Guard:
        """What both know. A null pointer has no cells, so `if (out) *out = 0` is not forgotten."""
        cells = _merged(self.cells, other.cells)
        if len(cells) < max(len(self.cells), len(other.cells)):
            cells = {**self._absent_from(other), **other._absent_from(self), **cells}
        return Guard(_merged(self.terms, other.terms), cells)

    def _absent_from(self, other: Guard) -> Mapping[Cell, Numbers]:
        return {
            cell: held
            for cell, held in self.cells.items()
            if other.terms.get(cell[0]) == ZERO != self.terms.get(cell[0])
        }

    def held(self, cell: Cell | None) -> Numbers:
        return self.cells.get(cell, ANY) if cell else ANY

    def evaluate(self, term: Term) -> Numbers:
        """The numbers that a term may be."""
        if isinstance(term, int):
            return numbers.only(term)
        if isinstance(term, Test):
            given = self.evaluate(term.term)
            passing = numbers.both(given, term.numbers)
            results = [term.if_true] * bool(passing) + [term.if_false] * (passing != given)
            return numbers.either((), tuple((each, each) for each in results))
        known = self.terms.get(term, ANY)
        if isinstance(term, Operation) and (fold := _FOLDED.get(term.opcode)):
            # Only single numbers are folded, so a counter in a loop soon becomes unknown.
            left = numbers.single(self.evaluate(term.left))
            right = None if left is None else numbers.single(self.evaluate(term.right))
            if left is not None and right is not None:
                return numbers.both(known, numbers.only(int(fold(left, right))))

        elif isinstance(term, ir.Alloca | ir.GlobalVariable):
            return NONZERO
        return known

    def assuming(self, term: Term, among: Numbers) -> Guard | None:
        """The guard with one more condition, or None if it contradicts that."""
        before = self.evaluate(term)
        after = numbers.both(before, among)
        if not after or after == before:
            return self if after else None
        if isinstance(term, Test):
            holds = after == numbers.only(term.if_true)
            return self.assuming(term.term, term.numbers if holds else numbers.others(term.numbers))
        guard: Guard | None = Guard({**self.terms, term: after}, self.cells)
        if isinstance(term, Operation) and isinstance(term.left, Test):
            if (term.opcode, after) in (("or", ZERO), ("and", NONZERO)):
                for side in (term.left, term.right):
                    guard = guard and guard.assuming(side, after)
        if guard and isinstance(term, Operation) and term.opcode in COMPARISONS:
            return guard._compared(term, after)
        return guard

    def _compared(self, comparison: Operation, result: Numbers) -> Guard | None:
        """If one side is a single number, as a counter is at first, that tells of the other."""
        opcode, left, right = comparison
        if (number := numbers.single(self.evaluate(left))) is not None:
            return self.assuming(operation(opcode, number, right), result)
        if (number := numbers.single(self.evaluate(right))) is not None:
            return self.assuming(operation(opcode, left, number), result)
        return self


NOTHING = Guard({}, {})


def _merged(a: Mapping[Any, Numbers], b: Mapping[Any, Numbers]) -> Mapping[Any, Numbers]:
    if a is b or a == b:
        return a
    pairs = ((key, each, b[key]) for key, each in a.items() if key in b)
    unions = (
        (key, one if one == other else numbers.either(one, other)) for key, one, other in pairs
    )
    return {key: union for key, union in unions if union != ANY}
