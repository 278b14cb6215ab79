"""`points_to`: the objects and offsets that a pointer may have, on any path and in any call.

It is inclusion-based: a pointer has the targets of all that flows into it. The flows into values
are pulled here. Those into memory are pushed by the statements, in `statements.py`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from math import prod
from typing import Any, NamedTuple

from attributor import ir
from attributor.attributes.aliasing import callees, cells, integers, terms
from attributor.attributes.aliasing.cells import Because, Cell, Privacy
from attributor.attributes.aliasing.offsets import (
    ANYWHERE,
    START,
    UNBOUNDED,
    Offsets,
    Span,
    offsets,
)
from attributor.attributes.aliasing.targets import (
    MERGED,
    NOWHERE,
    OUTSIDE,
    TARGETS,
    UNKNOWN,
    Targets,
    moved,
)
from attributor.attributes.aliasing.terms import Holder, Member, Path, Term
from attributor.attributes.control.call_targets import address_taken
from attributor.attributes.framework import flows
from attributor.attributes.framework.declare import pointers_in_signatures
from attributor.attributes.framework.inputs import body, use_list
from attributor.attributes.framework.positions import CallArgument, Result, describe, function_of
from attributor.attributes.framework.trust import doubt
from attributor.attributes.pointers.addresses import step_of
from attributor.attributes.value.ssa import definition, ssa_form
from attributor.engine import EMPTY, CappedSet, Input, Query, attribute


class Modelled(NamedTuple):
    """A pointer that a call loads, by its model."""

    call: ir.Call
    pointer: flows.LoadedFrom

    def __str__(self) -> str:
        return f"a pointer that is loaded by {describe(self.call)}"


class Inflow(NamedTuple):
    """Targets that flow into a pointer. Those that are loaded come with their cell."""

    targets: Targets
    reason: str
    at: object
    because: Because = None
    cell: Cell | None = None


@attribute(TARGETS, positions=pointers_in_signatures)
def points_to(q: Query, position: Any) -> Targets | None:
    """The objects that a pointer may point into, each with its offsets. Null points to none."""
    found: Targets | None = NOWHERE
    for targets, reason, at, because, _ in inflows(q, position):
        found = TARGETS.meet(found, q.blame(targets, reason, at=at, because=because))
        if found is MERGED:
            return q.blame(found, "it has too many targets to keep apart")
    return found


def merge_if_too_large(q: Query, position: Holder | Modelled) -> None:
    """If a pointer's set has been given up, merge what was in it into the unknown object."""
    if q.require(points_to, position) is MERGED:
        reason = "it flows into a pointer that has too many targets"
        for inflow in inflows(q, position):
            if inflow.cell:
                cells.leak(q, inflow.cell, Privacy.MERGED, reason)
            else:
                cells.release(q, inflow.targets, Privacy.MERGED, reason)


def targets_at(q: Query, position: Holder | Modelled) -> Targets:
    """`points_to`. Gives up if the solve was cut short."""
    targets: Targets | None = q.require(points_to, position)
    return targets or NOWHERE


def evaluate(q: Query, term: Term) -> Targets:
    if term.base is None:
        return term.fixed
    return moved(targets_at(q, term.base), term.offsets)


def targets_of(q: Query, value: ir.Value, path: Path = ()) -> Targets:
    """`points_to`, with no node for what is only an offset from another pointer."""
    return evaluate(q, terms.term(q, value, path))


def origin(term: Term) -> Because:
    return None if term.base is None else (points_to, term.base)


def _flow(q: Query, term: Term, reason: str, at: object, by: Offsets = START) -> Inflow:
    return Inflow(moved(evaluate(q, term), by), reason, at, origin(term))


def is_analysed(q: Query, function: ir.Function) -> bool:
    """Whether a body's statements count. One that is out of focus is unknown code."""
    return not function.is_declaration and (q.program.focus is None or function in q.program.focus)


def inflows(q: Query, position: Holder | Modelled | CallArgument) -> Iterable[Inflow]:
    if isinstance(position, Modelled):
        call, source = position
        pointer = modelled(q, call, source.pointer)
        span, because = (
            Span(source.offset, 0, source.size),
            origin_of_modelled(q, call, source.pointer),
        )
        if isinstance(source, flows.Linked):
            start = Inflow(pointer, "the library starts from that", call, because)
            return (start, *_loaded(q, targets_at(q, position), span, call, (points_to, position)))
        return _loaded(q, pointer, span, call, because)
    value, path = position if isinstance(position, Member) else (position, ())
    if isinstance(value, CallArgument):
        value = value.value
    if (copies := copied(q, (value, path))) is not None:
        return (_flow(q, *each) for each in copies)
    if isinstance(value, ir.Argument):
        return _passed(q, value, path)
    if isinstance(value, ir.Call):
        return _returned(q, value, path)
    assert isinstance(value, ir.MemoryAccess)
    path = path[isinstance(value, ir.CmpXchg) :]
    type = value.type if isinstance(value, ir.Load) else value.operands[1].type
    span = dict(terms.shape(q, type).pointers)[path]
    zero = Inflow(terms.null_targets(q, terms.type_at(type, path)), "null may be accessed", value)
    address = terms.term(q, value.pointer)
    return (zero, *_loaded(q, evaluate(q, address), span, value, origin(address)))


Copy = tuple[Term, str, object, Offsets]


@Input
def copied(q: Query, key: tuple[ir.Value | Result, Path]) -> Sequence[Copy] | None:
    """The terms that a value is made from. None if it comes from memory, a call or a caller."""
    value, path = key

    def copies(reason: str, *sources: ir.Value, at: Path = path, by: Offsets = START) -> list[Copy]:
        return [(terms.term(q, each, at), reason, value, by) for each in sources]

    def unknown(reason: str) -> list[Copy]:
        return [(Term(None, START, OUTSIDE), reason, value, START)]

    within = function_of(value)
    if isinstance(value, ir.Constant) or (isinstance(value, ir.Value) and terms.is_object(value)):
        return copies("it is the address of that", value)
    if within is None or not is_analysed(q, within):
        return unknown("its function is not analysed")
    if isinstance(value, Result):
        ends = (block.terminator for block in body(q, within))
        returns = [each for each in ends if isinstance(each, ir.Return) and each.operands]
        own = [(terms.term(q, r.operands[0], path), "it is returned", r, START) for r in returns]
        return [*own, *(unknown(reason) if (reason := doubt(q, within)) else ())]
    if isinstance(value, ir.Load) and (held := ssa_form(q, within).stored.get(value)):
        return copies("it is a copy", held)
    if not terms.shape(q, value.type).pointers:
        return unknown("it is a number")
    if step_of(q, value):
        return copies("it is an offset from that", value)
    match value:
        case ir.Argument() | ir.Call() | ir.MemoryAccess():
            return None
        case ir.GetElementPtr():
            return copies("it is an offset from that", value.pointer, by=ANYWHERE)
        case ir.Cast(opcode="inttoptr"):
            if behind := integers.pointer_behind(q, value):
                return copies("it is made from the address in that", behind[0], by=behind[1])
            return unknown("it is made from a number")
        case ir.ExtractValue():
            outer = terms.path_of(value.aggregate.type, value.indices)
            return copies("it is a member", value.aggregate, at=outer + path)
        case ir.InsertValue():
            inner = terms.path_of(value.type, value.indices)
            is_hit = path[: len(inner)] == inner
            is_replaced = is_hit and len(inner) == len(value.indices)
            old = [] if is_replaced else copies("it is a copy", value.aggregate)
            return old + (
                copies("it is inserted", value.value, at=path[len(inner) :]) if is_hit else []
            )
        case ir.LandingPad() | ir.VAArg():
            return unknown("it comes from the runtime")
    return copies("it is a copy", *(v for v in value.operands if terms.shape(q, v.type).pointers))


def _loaded(
    q: Query, pointer: Targets, span: Span, at: object, source: Because
) -> Iterator[Inflow]:
    if UNKNOWN in pointer:
        unknown = cells.UNKNOWN_AT[cells.privacy_of_unknown(pointer)]
        yield Inflow(unknown, "it is loaded from unknown memory", at, cells.is_unknown(source))
    for cell in cells.cells_of(pointer, span):
        held = q.require(cells.readable, cell) or NOWHERE
        yield Inflow(held, "it is loaded", at, (cells.readable, cell), cell)


# Calls


class Binding(NamedTuple):
    """A call through a pointer, or with `callback` one that its callee makes by its model."""

    call: ir.Call
    callback: flows.Calls | None = None

    def __str__(self) -> str:
        return describe(self.call)


@attribute(CappedSet[Binding](), contributor=cells.pointer_flow)
def indirect_callers(q: Query, function: ir.Function) -> frozenset[Binding] | None:
    """The calls that may reach a function through a pointer."""
    return EMPTY


@Input
def direct_callers(q: Query, function: ir.Function) -> Sequence[ir.Call]:
    """The calls by name that pass their operands to a function's parameters."""
    calls = ir.direct_calls(use_list(q, function)) if callees.gets_operands(q, function) else ()
    return [
        each for each in calls if is_analysed(q, each.function) and callees.fits(each, function)
    ]


@Input
def _directly_passed(q: Query, key: tuple[ir.Argument, Path]) -> Sequence[tuple[Term, ir.Call]]:
    argument, path = key
    calls = direct_callers(q, argument.function)
    return [(terms.term(q, call.operands[argument.index], path), call) for call in calls]


def _passed(q: Query, argument: ir.Argument, path: Path) -> Iterator[Inflow]:
    function = argument.function
    unknown = cells.UNKNOWN_AT[q.get(cells.privacy, function)]
    because = (cells.privacy, function, Privacy.PRIVATE)
    yield Inflow(unknown, "unknown code may call its function", None, because)
    for term, call in _directly_passed(q, (argument, path)):
        yield _flow(q, term, "it is passed", call)
    if function in address_taken(q, q.program.module):
        for call, callback in q.require(indirect_callers, function) or ():
            source = callback.arguments[argument.index] if callback else argument.index
            if isinstance(source, int):
                yield _flow(q, terms.term(q, call.operands[source], path), "it is passed", call)
            else:
                fact = origin_of_modelled(q, call, source)
                yield Inflow(modelled(q, call, source), "it is passed by a library", call, fact)


class Callees(NamedTuple):
    """The functions among a pointer's targets, and what becomes of pointers passed to the rest."""

    functions: Sequence[ir.Function]
    rest: Privacy


def callees_among(q: Query, targets: Targets) -> Callees:
    functions, rest = [], cells.privacy_of_unknown(targets)
    for found, where in targets.items():
        if isinstance(found, ir.Function):
            functions.append(found)
        # Data can be run only after unknown code has made it executable.
        if found is not UNKNOWN and rest is Privacy.PRIVATE:
            is_function = isinstance(found, ir.Function)
            if where != START if is_function else q.get(cells.privacy, found) < Privacy.PRIVATE:
                rest = Privacy.ESCAPED
    return Callees(functions, rest)


def callees_of(q: Query, call: ir.Call) -> Callees:
    callee = call.operands[-1]
    if isinstance(callee, ir.Function):
        return Callees((callee,), Privacy.PRIVATE)
    if isinstance(callee, ir.InlineAsm):
        return Callees((), Privacy.ESCAPED)
    functions, rest = callees_among(q, targets_of(q, callee))
    return Callees([each for each in functions if callees.may_call(q, call, each)], rest)


def unknown_callee(q: Query, call: ir.Call) -> Because:
    """The fact to blame if a call may run unknown code."""
    is_assembly = isinstance(call.callee, ir.InlineAsm)
    return None if is_assembly else cells.is_unknown(origin(terms.term(q, call.callee)))


def _returned(q: Query, call: ir.Call, path: Path) -> Iterator[Inflow]:
    functions, rest = callees_of(q, call)
    if rest is not Privacy.PRIVATE:
        because = unknown_callee(q, call)
        yield Inflow(cells.UNKNOWN_AT[rest], "it may come from unknown code", call, because)
    for function in functions:
        yield from returned_by(q, call, function, path)


Evaluate = Callable[[Query, ir.Value], Targets]


def returned_by(
    q: Query, call: ir.Call, function: ir.Function, path: Path, of: Evaluate = targets_of
) -> Iterator[Inflow]:
    """What a call gets from one of its callees. `of` gives the targets of its operands."""
    described = callees.flows_of(q, function)
    if not callees.fits(call, function):
        yield Inflow(OUTSIDE, "the call does not have its callee's signature", call)
    elif described is not None:
        for flow in described:
            if isinstance(flow, flows.Returns):
                reason = "it allocates that" if flow.pointer is flows.NEW else "it returns that"
                because = origin_of_modelled(q, call, flow.pointer)
                yield Inflow(modelled(q, call, flow.pointer, of), reason, call, because)
    elif callees.is_followed(q, function):
        yield from _from_body(q, call, function, path)
    else:
        yield Inflow(OUTSIDE, "it comes from unknown code", call)


def _from_body(q: Query, call: ir.Call, function: ir.Function, path: Path) -> Iterator[Inflow]:
    result = terms.holder(Result(function), path)
    targets = targets_at(q, result)
    if wrapped := wrapped_sites(q, function, targets):
        for site in wrapped:
            yield Inflow({call: targets[site]}, "it allocates that, through a wrapper", call)
        targets = {found: where for found, where in targets.items() if found not in wrapped}
    yield Inflow(targets, "its callee returns that", call, (points_to, result))


def wrapped_sites(q: Query, function: ir.Function, returned: Targets) -> list[ir.Value]:
    """The new objects among what a function returns. Its callers know them by their own calls."""
    sites = callees.only_returned(q, function)
    return [each for each in returned if each in sites] if sites else []


def modelled(
    q: Query, call: ir.Call, pointer: flows.Pointer | None, of: Evaluate = targets_of
) -> Targets:
    """The targets of a pointer that a flow names."""
    if isinstance(pointer, int):
        return of(q, call.operands[pointer])
    if isinstance(pointer, flows.Within):
        step = length_of(q, call, pointer.step)
        by = offsets([0], step) if 0 < step < UNBOUNDED else ANYWHERE
        return moved(modelled(q, call, pointer.pointer, of), by)
    if isinstance(pointer, flows.At):
        return moved(modelled(q, call, pointer.pointer, of), offsets([pointer.offset]))
    if isinstance(pointer, flows.LoadedFrom):
        return targets_at(q, Modelled(call, pointer))
    return {call: START} if pointer is flows.NEW else OUTSIDE


def length_of(q: Query, call: ir.Call, length: flows.Length) -> int:
    """The bytes that a flow names, or `UNBOUNDED`."""
    if isinstance(length, flows.AtMost):
        return length.count
    if isinstance(length, tuple):
        return min(prod(length_of(q, call, each) for each in length), UNBOUNDED)
    given = None if length is None else definition(q, call.operands[length])
    return min(given.value, UNBOUNDED) if isinstance(given, ir.ConstantInt) else UNBOUNDED


def origin_of_modelled(q: Query, call: ir.Call, pointer: flows.Pointer | None) -> Because:
    while isinstance(pointer, flows.At | flows.Within):
        pointer = pointer.pointer
    if isinstance(pointer, flows.LoadedFrom):
        return points_to, Modelled(call, pointer)
    return origin(terms.term(q, call.operands[pointer])) if isinstance(pointer, int) else None
