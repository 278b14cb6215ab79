"""The rule that `call_graph="points-to"` gives to `call_targets`."""

from __future__ import annotations

from collections.abc import Iterator

from attributor import ir
from attributor.attributes.aliasing import callees, cells, terms, vtables
from attributor.attributes.aliasing.cells import Privacy
from attributor.attributes.aliasing.points_to import callees_of, origin
from attributor.attributes.aliasing.targets import UNKNOWN
from attributor.attributes.control import call_targets
from attributor.attributes.framework import flows
from attributor.attributes.framework.inputs import all_instructions, use_list
from attributor.attributes.framework.semantics import intrinsic
from attributor.engine import Input, Ordered, Query, Without, attribute
from attributor.graphs import closure

_TARGETS = call_targets.call_targets.lattice


@attribute(_TARGETS)
def points_to_targets(q: Query, call: ir.Call) -> frozenset[ir.Function] | None:
    """The functions that the callee operand of a call may point to."""
    if isinstance(call.callee, ir.InlineAsm):
        q.give_up("it is inline assembly", at=call)
    stated = call_targets.listed_targets(call)
    if q.program.precision == "full":
        stated = _TARGETS.join(stated, call_targets.functions_in(q, call.callee))
    functions, rest = callees_of(q, call)
    because = origin(terms.term(q, call.callee))
    found: frozenset[ir.Function] | None = Ordered(functions)
    q.blame(found, "it calls that pointer", at=call, because=because)
    if rest is Privacy.PRIVATE:
        return _TARGETS.join(stated, found)
    if q.program.closed_world and not isinstance(call.callee, ir.GlobalValue):
        escaped = Ordered(_escaped_targets(q, call, stated))
        return _TARGETS.meet(_TARGETS.join(stated, found), escaped)
    part = (because[0], because[1], Without(UNKNOWN)) if because else None
    return _TARGETS.join(stated, q.blame(None, "it may call unknown code", at=call, because=part))


def _escaped_targets(
    q: Query, call: ir.Call, stated: frozenset[ir.Function] | None
) -> Iterator[ir.Function]:
    """What a pointer to the unknown object may call, if the module is the whole program.

    Unknown code may call any escaped function. So those that take another number of operands, which
    programs seldom mean to call, are left to `Program.unknown_code` and not listed one by one.
    """
    reason = None
    if stated is None and _uses_libraries(q, q.program.module):
        reason = "its pointer may come from a library"
    for function in _candidates(q, call):
        if q.get(cells.privacy, function) is Privacy.PRIVATE:
            continue
        if stated is not None and function not in stated:
            continue
        if _takes_its_operands(call, function):
            because = (cells.privacy, function, Privacy.PRIVATE)
            why = "its pointer may be unknown, and so be any function that has escaped"
            yield from q.blame(Ordered([function]), why, at=call, because=because)
        else:
            reason = reason or "its pointer may be an escaped function of another signature"
    if reason:
        yield from q.blame(Ordered([q.program.unknown_code]), reason, at=call)


def _takes_its_operands(call: ir.Call, function: ir.Function) -> bool:
    more = len(call.arguments) - len(function.arguments)
    return more >= 0 if function.function_type.variadic else more == 0


@Input
def _candidates(q: Query, call: ir.Call) -> list[ir.Function]:
    taken = (*call_targets.address_taken(q, q.program.module), *q.program.virtually_used)
    return [each for each in vtables.possible(q, call, taken) if callees.may_call(q, call, each)]


@Input
def _uses_libraries(q: Query, module: ir.Module) -> bool:
    """Whether a pointer to a function that the module does not name can get into the program."""
    for symbol in module.symbols:
        if isinstance(symbol, ir.GlobalIFunc):
            return True
        if symbol.is_declaration and use_list(q, symbol) and _may_give_code(q, symbol):
            return True
    steps = (each for function in module.functions for each in all_instructions(q, function))
    return any(_may_make_code(q, each) for each in steps if isinstance(each, ir.Call))


def _may_make_code(q: Query, call: ir.Call) -> bool:
    if isinstance(call.callee, ir.InlineAsm):
        return _passes_addresses(q, call.function_type)
    return intrinsic(call).startswith("adjust.trampoline")


def _may_give_code(q: Query, declared: ir.GlobalValue) -> bool:
    if not isinstance(declared, ir.Function):
        return True
    described = callees.flows_of(q, declared)
    if described is not None:
        return any(UNKNOWN in flows.pointers_of(each) for each in described)
    return not declared.is_intrinsic and _passes_addresses(q, declared.function_type)


def _passes_addresses(q: Query, type: ir.FunctionType) -> bool:
    """Whether an operand or the result is a pointer, or an integer that can hold one."""
    layout = q.program.data_layout
    bits = layout.pointer_bits() if layout.is_known else 0
    return type.variadic or any(
        isinstance(each, ir.PointerType) or (isinstance(each, ir.IntType) and each.bits >= bits)
        for each in closure(type.contained, lambda outer: outer.contained)
    )
