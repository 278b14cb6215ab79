"""Calls that are sure to load or store: getters, setters and constructors."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from attributor import ir
from attributor.attributes import dominators, ssa_form
from attributor.dataflow.llvm.sparse.places import Move, Name, Places, places, sole_return
from attributor.dataflow.llvm.sparse.spans import Place, Span
from attributor.dataflow.llvm.sparse.writes import is_shared, writes
from attributor.engine import Input, Query

_CALL_DEPTH = 3
_MAX_STORES = 8


class _Store(NamedTuple):
    """A store of an argument or a constant. A `base` of None is the result."""

    base: ir.Value | None
    offset: int
    value: ir.Value


def moves_by(q: Query, body: Places, call: ir.Call, depth: int = _CALL_DEPTH) -> Iterator[Move]:
    """The load or the stores that a call makes, in the terms of its caller."""
    callee = call.callee
    if not isinstance(callee, ir.Function) or callee.function_type is not call.function_type:
        return
    if loaded := _loaded(q, callee):
        cell = body.place(_given(call, loaded.base)).plus(loaded)
        yield Move(body.size(call.type), None, cell, call)
    for base, offset, value in _stores(q, (callee, depth)) if depth else ():
        cell = body.place(_given(call, base or call)).plus(Place(call, offset))
        yield Move(body.size(value.type), cell, None, _given(call, value))


def _given(call: ir.Call, value: ir.Value) -> ir.Value:
    return call.operands[value.index] if isinstance(value, ir.Argument) else value


@Input
def _loaded(q: Query, function: ir.Function) -> Place | None:
    """The cell whose pointer a function returns, if it does nothing else."""
    if function.is_declaration or not isinstance(function.return_type, ir.PointerType):
        return None
    body, end = places(q, function), function.entry.terminator
    load = body.value(end.operands[0]) if isinstance(end, ir.Return) else None
    if not isinstance(load, ir.Load) or writes(q, function):
        return None
    cell = body.place(load.pointer)
    return cell if is_shared(cell.base) and not cell.stride else None


@Input
def _stores(q: Query, key: tuple[ir.Function, int]) -> Sequence[_Store]:
    """Those that are the only write of their cell, and that every return comes after."""
    function, depth = key
    if not (end := sole_return(q, function)):
        return ()
    body, found = places(q, function), []
    result = _sole_object(body, end.value)
    writers: defaultdict[Name, list[tuple[ir.Instruction, Span]]] = defaultdict(list)
    for instruction, written in writes(q, function).items():
        for name, span in written:
            writers[name].append((instruction, span))
    for each, cell, value in _plain_stores(q, function, depth):
        own = cell.cover(body.size(value.type))
        if any(by is not each and span.overlaps(own) for by, span in writers[body.name(cell.base)]):
            continue
        if cell.base is result:
            found.append(_Store(None, cell.start, value))
        elif is_shared(cell.base) and dominators(q, function).dominates(each.block, end.block):
            found.append(_Store(cell.base, cell.start, value))
    return found[:_MAX_STORES]


def _plain_stores(
    q: Query, function: ir.Function, depth: int
) -> Iterator[tuple[ir.Instruction, Place, ir.Value]]:
    body = places(q, function)
    for each in ssa_form(q, function).instructions():
        moves: Iterable[Move] = body.moves.get(each, ())
        if not moves and isinstance(each, ir.Call):
            moves = moves_by(q, body, each, depth - 1)
        for _, cell, _, stored in moves:
            value = stored and body.value(stored)
            if cell and not cell.stride and isinstance(value, ir.Argument | ir.Constant):
                yield each, cell, value


def _sole_object(body: Places, value: ir.Value | None) -> ir.Value | None:
    """The result of a call that a function returns, unless it returns null."""
    value = value and body.value(value)
    choices = (
        {body.value(each) for each in value.operands} if isinstance(value, ir.Phi) else {value}
    )
    found = [each for each in choices if not isinstance(each, ir.ConstantNull)]
    return found[0] if len(found) == 1 and isinstance(found[0], ir.Call) else None
