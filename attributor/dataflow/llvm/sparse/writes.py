"""Which memory an instruction overwrites, by name. Different names are taken not to alias."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from attributor import ir
from attributor.attributes import ssa_form
from attributor.dataflow.llvm.sparse.library import leaves_data_alone
from attributor.dataflow.llvm.sparse.places import Name, Places, places
from attributor.dataflow.llvm.sparse.spans import Span
from attributor.engine import Input, Query

_CALL_DEPTH = 4
_MAX_NAME = 3

Write = tuple[Name, Span]


@Input
def writes(q: Query, function: ir.Function) -> Mapping[ir.Instruction, Sequence[Write]]:
    """What each instruction may write, with what its callees do down to a fixed depth."""
    return dict(_writes(q, function, _CALL_DEPTH))


def _writes(
    q: Query, function: ir.Function, depth: int
) -> Iterator[tuple[ir.Instruction, list[Write]]]:
    body = places(q, function)
    for each in ssa_form(q, function).instructions():
        if moves := body.moves.get(each):
            found = [(body.name(m.target.base), m.target.cover(m.size)) for m in moves if m.target]
        else:
            found = list(_of_call(q, body, each, depth)) if isinstance(each, ir.Call) else []
        if found:
            yield each, found


def _of_call(q: Query, body: Places, call: ir.Call, depth: int) -> Iterator[Write]:
    callee, arguments = call.callee, call.arguments
    if not isinstance(callee, ir.Function) or callee.is_declaration:
        for each in () if leaves_data_alone(callee) else arguments:
            place = body.place(each)
            if isinstance(each.type, ir.PointerType) and not getattr(place.base, "is_constant", 0):
                yield body.name(place.base), place.cover(place.room)
        return
    for name, span in _seen_by_callers(q, (callee, depth - 1)) if depth else ():
        root = name[0]
        if not isinstance(root, ir.Argument):
            yield name, span
        elif root.index < len(arguments):
            place = body.place(arguments[root.index])
            if len(name) > 1:
                yield (*body.name(place.base), place.start + name[1], *name[2:]), span
            elif moved := place.to_base(span):
                yield body.name(place.base), moved


@Input
def _seen_by_callers(q: Query, key: tuple[ir.Function, int]) -> Sequence[Write]:
    found = dict.fromkeys(write for _, each in _writes(q, *key) for write in each)
    return [(name, span) for name, span in found if len(name) <= _MAX_NAME and is_shared(name[0])]


def is_shared(root: object) -> bool:
    """Whether a function's callers see the memory behind this value."""
    if isinstance(root, ir.Argument):
        return not root.has("byval")
    return isinstance(root, ir.GlobalVariable)
