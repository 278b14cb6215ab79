"""Where the values of a function are used, and what its edges assign and imply."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any, NamedTuple

from attributor import ir
from attributor.attributes import ssa_form
from attributor.attributes.control.shape import block_order, predecessors
from attributor.dataflow.llvm.sparse import numbers
from attributor.dataflow.llvm.sparse.numbers import NONZERO, ZERO, Numbers
from attributor.dataflow.llvm.sparse.spans import Place
from attributor.dataflow.llvm.sparse.terms import Operation, Term, Test, as_test, leaves, terms
from attributor.engine import Input, Query
from attributor.graphs import closure
from attributor.portable import Edge


class _Result:
    reference = "the result"

    def __repr__(self) -> str:
        return "RESULT"


RESULT: Any = _Result()
"""What a call returns. It is the root of a path at an exit, and an operand in a table."""


class Assignment(NamedTuple):
    """A phi or the `RESULT`, and the value that an edge gives it, with its place."""

    target: ir.Value
    value: ir.Value
    place: Place


class View:
    """A function as facts and guards see it."""

    def __init__(self, q: Query, function: ir.Function) -> None:
        self.terms = terms(q, function)
        self.memory = self.terms.memory
        self.calls: list[ir.Call] = []
        self.users: defaultdict[object, list[ir.Instruction]] = defaultdict(list)
        self.va_lists: list[ir.Value] = []
        self.assigned_from: dict[ir.Value, list[Assignment]] = {}
        self._order, self._sources = block_order(q, function), predecessors(q, function)
        self._used_in: defaultdict[object, set[ir.Block]] = defaultdict(set)
        self._live_in: dict[ir.Value, frozenset[ir.Block]] = {}
        self._assigned: dict[tuple[ir.Instruction, ir.Block | None], list[Assignment]] = {}
        self._implied: dict[Edge, Sequence[tuple[Term, Numbers]]] = {}
        for block, left in ssa_form(q, function).blocks.items():
            for phi in self.memory.raw.phis[block]:
                self._add_phi(phi)
            for each in left:
                if not isinstance(each, ir.Phi) and self._does_something(each):
                    self._add(each)

    def _does_something(self, each: ir.Instruction) -> bool:
        if isinstance(each, ir.Call):
            return not each.callee.name.startswith(("llvm.lifetime.", "llvm.dbg."))
        return each in self.memory.moves or self.memory.place(each).base is each

    def _add(self, each: ir.Instruction) -> None:
        for operand in each.operands:
            if not isinstance(operand, ir.Block | ir.ConstantInt | ir.Function):
                base = self._use(operand, each.block)
                self.users[base].append(each)
                if (
                    isinstance(each, ir.Store)
                    and (root := self.memory.raw.name(base)[0]) is not base
                ):
                    self.users[root].append(each)  # it may overwrite the end of a path from there
        if isinstance(each, ir.Return) and each.value:
            self._assign(each, None, Assignment(RESULT, each.value, self.memory.place(each.value)))
        elif isinstance(each, ir.Call):
            self.calls.append(each)
            if each.callee.name.startswith("llvm.va_start"):
                self.va_lists.append(self.memory.place(each.operands[0]).base)

    def _add_phi(self, phi: ir.Phi) -> None:
        for value, source in dict.fromkeys(phi.incoming):
            if source in self._order and self.memory.value(phi) is phi:
                self._use(value, source)
                place = self.memory.place(value)
                if self._order[source] >= self._order[phi.block]:
                    place = place.blurred()
                self._assign(source.terminator, phi.block, Assignment(phi, value, place))

    def _assign(self, source: ir.Instruction, block: ir.Block | None, given: Assignment) -> None:
        self._assigned.setdefault((source, block), []).append(given)
        self.assigned_from.setdefault(given.place.base, []).append(given)

    def _use(self, value: ir.Value, block: ir.Block) -> ir.Value:
        base = self.memory.place(value).base
        for each in (base, *leaves(self.terms.of(value))):
            self._used_in[each].add(block)
        return base

    def outlives(self, value: object, edge: Edge) -> bool:
        """Whether a value may be needed past an edge. A phi that the edge sets is a new value."""
        if not isinstance(value, ir.Instruction):
            return True
        return edge.target is not None and edge.target.block in self._live_blocks(value)

    def is_root(self, target: ir.Value) -> bool:
        """Whether paths start from the target of an assignment: it is used, and is no cursor."""
        return target is RESULT or (
            target in self._used_in and self.memory.place(target).base is target
        )

    def is_counter(self, term: Term) -> bool:
        """Whether it is a phi that a loop steps by one."""
        steps = map(self.terms.of, term.operands) if isinstance(term, ir.Phi) else ()
        return Operation("add", term, 1) in steps

    def _live_blocks(self, value: ir.Instruction) -> frozenset[ir.Block]:
        if (found := self._live_in.get(value)) is None:
            home = value.block
            reached = closure(self._used_in[value], lambda b: () if b is home else self._sources[b])
            found = self._live_in[value] = frozenset(reached) - {home}
        return found

    def assignments(self, edge: Edge) -> Sequence[Assignment]:
        return self._assigned.get((edge.source, edge.target and edge.target.block), ())

    def implied(self, edge: Edge) -> Sequence[tuple[Term, Numbers]]:
        """What taking an edge shows: that a term is among some numbers."""
        if (found := self._implied.get(edge)) is None:
            tests = (as_test(self.terms.of(value), among) for value, among in _conditions(edge))
            found = self._implied[edge] = [
                (each.term, each.numbers) if isinstance(each, Test) else (each, NONZERO)
                for each in tests
            ]
        return found


def _conditions(edge: Edge) -> Iterator[tuple[ir.Value, Numbers]]:
    source, block = edge.source, edge.target and edge.target.block
    if isinstance(source, ir.Branch) and source.condition and len(set(source.successors)) == 2:
        yield source.condition, NONZERO if block is source.successors[0] else ZERO
    elif isinstance(source, ir.Switch):
        is_default = block is source.default
        cases = (numbers.only(n.signed) for n, to in source.cases if (to is block) != is_default)
        listed: Numbers = reduce(numbers.either, cases, ())
        yield source.condition, numbers.others(listed) if is_default else listed


@Input
def view(q: Query, function: ir.Function) -> View:
    return View(q, function)
