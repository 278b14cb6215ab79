"""`Conditions` for LLVM IR: guards through branches, flags in memory, calls and returns."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from attributor import ir
from attributor.attributes import body
from attributor.dataflow.llvm.sparse import numbers
from attributor.dataflow.llvm.sparse.callbacks import broker_of, passed_operands
from attributor.dataflow.llvm.sparse.guards import NOTHING, Cell, Guard
from attributor.dataflow.llvm.sparse.numbers import ANY, ZERO, Numbers
from attributor.dataflow.llvm.sparse.places import sole_return
from attributor.dataflow.llvm.sparse.spans import Place
from attributor.dataflow.llvm.sparse.terms import (
    Leaf,
    OnEntry,
    Operation,
    Term,
    constant_term,
    leaves,
    substituted,
)
from attributor.dataflow.llvm.sparse.view import RESULT, View, view
from attributor.dataflow.llvm.sparse.writes import is_shared, writes
from attributor.dataflow.sparse.conditions import Conditions
from attributor.engine import Input, Query
from attributor.portable import Edge

_CALL_DEPTH = 3
_MAX_CELLS = 8


class BranchConditions(Conditions):
    """The condition of a `Then` is a set of numbers that the instruction's result is in."""

    nothing = NOTHING

    def merge(self, a: Guard, b: Guard) -> Guard:
        return a.merged(b)

    def changes(self, q: Query, function: ir.Function) -> Iterable[ir.Instruction]:
        here = view(q, function)
        loads = (each for each in here.memory.moves if isinstance(each, ir.Load))
        stops = (each for each in here.calls if _stops(q, each, _CALL_DEPTH))
        return (*writes(q, function), *loads, *stops)

    def after(
        self, q: Query, instruction: ir.Instruction, guard: Guard, inner: Guard | None = None
    ) -> Guard | None:
        here = view(q, instruction.function)
        if isinstance(instruction, ir.Load):
            held = guard.held(_cell(here, instruction.pointer, instruction))
            return guard if held is ANY else guard.assuming(here.terms.of(instruction), held)
        if isinstance(instruction, ir.Call) and _stops(q, instruction, _CALL_DEPTH):
            return None
        cells = {
            (base, offset, type): held
            for (base, offset, type), held in guard.cells.items()
            if not here.memory.overwrites(instruction, Place(base, offset), 1)
        }
        if isinstance(instruction, ir.Store):
            stored = guard.evaluate(here.terms.of(instruction.value))
            _hold(cells, _cell(here, instruction.pointer, instruction.value), stored)
        if inner is None or not isinstance(instruction, ir.Call) or broker_of(instruction):
            return guard if cells == guard.cells else Guard(guard.terms, cells)
        for changed, term in _assignments(q, instruction.callee):
            value = substituted(term, partial(_passed, q, here, instruction, guard))
            if value is not None:
                _hold(cells, _outer(q, here, instruction, changed), guard.evaluate(value))
        for cell, held in inner.cells.items():
            _hold(cells, _outer(q, here, instruction, cell), held)
        return self.given(q, instruction, Guard(guard.terms, cells), inner.terms.get(RESULT, ANY))

    def along(self, q: Query, edge: Edge, guard: Guard) -> Guard | None:
        if edge.target is None:
            return guard
        here = view(q, edge.source.function)
        for term, among in here.implied(edge):
            if (narrowed := guard.assuming(term, among)) is None:
                return None
            guard = narrowed
        kept = {
            term: among
            for term, among in guard.terms.items()
            if all(here.outlives(leaf, edge) for leaf in leaves(term))
        }
        for phi, value, _ in here.assignments(edge):
            if (among := guard.evaluate(here.terms.of(value))) != ANY:
                kept[phi] = among
        cells = {cell: held for cell, held in guard.cells.items() if here.outlives(cell[0], edge)}
        return Guard(kept, cells)

    def given(
        self, q: Query, instruction: ir.Instruction, guard: Guard, condition: Numbers
    ) -> Guard | None:
        return guard.assuming(view(q, instruction.function).terms.of(instruction), condition)

    def calling(self, q: Query, call: ir.Call, callee: ir.Function, guard: Guard) -> Guard | None:
        broker = None if callee is call.callee else broker_of(call)
        if not broker and isinstance(call.callee, ir.Constant):
            return guard
        pointer = call.operands[broker.callee] if broker else call.callee
        term = view(q, call.function).terms.of(pointer)
        chosen = guard.assuming(term, guard.evaluate(constant_term(callee)))
        if chosen and broker and broker.starts_thread:
            return self.given(q, call, chosen, ZERO)
        return chosen

    def passed(
        self, q: Query, call: ir.Call, callee: ir.Function, guard: Guard
    ) -> tuple[tuple[ir.Argument, Numbers], ...]:
        """The callbacks, so that the callee does not take a fact into those of other callers."""
        known = view(q, call.function).terms
        operands = (call.operands[each] for each in passed_operands(call))
        given = zip(callee.arguments, operands, strict=False)
        pointers = (pair for pair in given if isinstance(pair[0].type, ir.PointerType))
        values = ((argument, guard.evaluate(known.of(value))) for argument, value in pointers)
        return tuple((argument, among) for argument, among in values if numbers.single(among))

    def on_entry(self, known: Iterable[tuple[ir.Argument, Numbers]]) -> Guard:
        return Guard(dict(known), {})

    def for_callers(self, q: Query, instruction: ir.Instruction, guard: Guard) -> Guard:
        kept: dict[Any, Numbers] = {
            term: among
            for term, among in guard.terms.items()
            if all(isinstance(leaf, ir.Argument | OnEntry) for leaf in leaves(term))
        }
        if not isinstance(instruction, ir.Return):
            return Guard(kept, {})
        if instruction.value:
            result = guard.evaluate(view(q, instruction.function).terms.of(instruction.value))
            kept |= {RESULT: result} if result != ANY else {}
        return Guard(kept, {c: held for c, held in guard.cells.items() if is_shared(c[0])})

    def entering(self, q: Query, call: ir.Call, guard: Guard, inner: Guard) -> Guard | None:
        here = view(q, call.function)
        for term, among in inner.terms.items():
            if term is RESULT:
                continue
            if isinstance(term, OnEntry):
                if not numbers.both(guard.held(_outer(q, here, call, term)), among):
                    return None
            passed = substituted(term, partial(_passed, q, here, call, guard))
            if passed is not None:
                if (narrowed := guard.assuming(passed, among)) is None:
                    return None
                guard = narrowed
        return guard

    def describe(self, edge: Edge) -> str | None:
        source = edge.source
        if edge.target is None:
            return None
        if edge.is_exceptional:
            return "an exception is thrown"
        # A front end swaps the targets for a `!`, so "true" and "false" could mislead.
        here, there = source.location, edge.target.location
        is_choice = len(source.successors) > 1 and not isinstance(source, ir.Call)
        if is_choice and here and there and here.line != there.line:
            return f"the branch goes to line {there.line}"
        return None


def _cell(here: View, pointer: ir.Value, value: ir.Value) -> Cell | None:
    place = here.memory.place(pointer)
    return None if place.stride else (place.base, place.start, value.type)


def _outer(q: Query, here: View, call: ir.Call, cell: Cell | OnEntry) -> Cell | None:
    """The caller's name for a cell of its callee."""
    base, offset, type = cell
    place = here.terms.cell_at(q, call, base, offset)
    return (place.base, place.start, type) if place else None


def _passed(q: Query, here: View, call: ir.Call, guard: Guard, leaf: Leaf) -> Term | None:
    """The caller's term for what a callee has at its start. Only the guard may know a cell."""
    term = here.terms.passed(q, call, leaf)
    if term is None and isinstance(leaf, OnEntry):
        return numbers.single(guard.held(_outer(q, here, call, leaf)))
    return term


@Input
def _assignments(q: Query, callee: ir.Value) -> Sequence[tuple[Cell | OnEntry, Term]]:
    """The cells that a callee leaves with a number that only its caller can work out."""
    if not isinstance(callee, ir.Function) or callee.is_declaration:
        return ()
    return (*_counters(q, callee), *_settings(q, callee))


def _counters(q: Query, callee: ir.Function) -> Iterator[tuple[OnEntry, Term]]:
    """The cells that it starts by adding a constant to, such as a count of references."""
    inner = view(q, callee)
    for each in callee.entry.instructions:
        match isinstance(each, ir.Store) and inner.terms.of(each.value):
            case Operation("add", OnEntry() as counter, int()) as total:
                if _cell(inner, each.operands[1], each.operands[0]) == tuple(counter):
                    yield counter, total


def _settings(q: Query, callee: ir.Function) -> Iterator[tuple[Cell, Term]]:
    """The cells that it ends by setting from its arguments, as in `flags = given | OWNS_DATA`."""
    inner, end = view(q, callee), sole_return(q, callee)
    for each in end.block.instructions if end else ():
        if end and isinstance(each, ir.Store) and isinstance(each.value.type, ir.IntType):
            cell = _cell(inner, each.pointer, each.value)
            if cell and is_shared(cell[0]):
                term = inner.terms.content(q, end, Place(*cell[:2]), cell[2])
                if term and all(isinstance(leaf, ir.Argument) for leaf in leaves(term)):
                    yield cell, term


def _hold(cells: dict[Cell, Numbers], cell: Cell | None, held: Numbers) -> None:
    if cell and held != ANY and len(cells) < _MAX_CELLS:
        cells[cell] = held


def _stops(q: Query, call: ir.Call, depth: int) -> bool:
    callee = call.callee
    return isinstance(callee, ir.Function) and _never_returns(q, (callee, depth))


@Input
def _never_returns(q: Query, key: tuple[ir.Function, int]) -> bool:
    """Unlike `noreturn`, this sees through wrappers of `exit` at the quick precision too."""
    function, depth = key
    if function.is_declaration or not depth:
        return function.has("noreturn")
    pending = [body(q, function)[0]]
    seen = set(pending)
    while pending:
        block = pending.pop()
        if not any(type(i) is ir.Call and _stops(q, i, depth - 1) for i in block.instructions):
            if isinstance(block.terminator, ir.Return):
                return False
            pending += [each for each in block.successors if each not in seen]
            seen.update(block.successors)
    return True
