"""The statement of a call: what it binds, copies and lets escape, for each of its callees."""

from __future__ import annotations

import re
from collections.abc import Sequence

from attributor import ir
from attributor.attributes.aliasing import callees, cells, copies, formats, numbers, terms
from attributor.attributes.aliasing.bytesets import Bytes
from attributor.attributes.aliasing.cells import Because, Cell, Privacy
from attributor.attributes.aliasing.offsets import ANYWHERE, START, UNBOUNDED, WHOLE, Span
from attributor.attributes.aliasing.points_to import (
    Binding,
    Modelled,
    callees_among,
    callees_of,
    indirect_callers,
    length_of,
    merge_if_too_large,
    modelled,
    origin,
    origin_of_modelled,
    targets_at,
    targets_of,
    unknown_callee,
    wrapped_sites,
)
from attributor.attributes.aliasing.targets import OUTSIDE, Targets, VariadicArguments
from attributor.attributes.framework import flows
from attributor.attributes.framework.positions import Result
from attributor.engine import Ordered, Query


def has_statement(q: Query, call: ir.Call) -> bool:
    """False for a call whose parameters pull all that it does."""
    callee = call.callee
    if not isinstance(callee, ir.Function) or not callees.fits(call, callee):
        return True
    if (described := callees.flows_of(q, callee)) is not None:
        return bool(described) or callees.gets_operands(q, callee)
    if not callees.is_followed(q, callee):
        return True
    is_in_memory = callee.function_type.variadic or any(map(terms.is_object, callee.arguments))
    return is_in_memory or bool(callees.only_returned(q, callee))


def apply_call(q: Query, call: ir.Call) -> None:
    if _forwards_variadic(call):
        area: Targets = {VariadicArguments(call.function): ANYWHERE}
        cells.release(q, area, Privacy.ESCAPED, "a tail call passes it on")
    functions, rest = callees_of(q, call)
    if rest is not Privacy.PRIVATE:
        because = unknown_callee(q, call)
        release_values(q, call.arguments, rest, "it is passed to unknown code", because)
    for function in functions:
        described = callees.flows_of(q, function)
        is_entered = callees.gets_operands(q, function)
        if not callees.fits(call, function) or (described is None and not is_entered):
            _call_unknown(q, call, function)
            continue
        for flow in described or ():
            _apply_flow(q, call, flow)
        if is_entered:
            _enter(q, call, function)


def _forwards_variadic(call: ir.Call) -> bool:
    """Whether the callee also gets all that the caller got for its own `...`."""
    return call.tail == "musttail" and call.function.function_type.variadic


def release_values(
    q: Query, values: Sequence[ir.Value], level: Privacy, reason: str, because: Because = None
) -> None:
    """Lower the privacy of all that some values point to."""
    for value in values if level is not Privacy.PRIVATE else ():
        for path in terms.pointer_paths(q, value.type):
            cells.release(q, targets_of(q, value, path), level, reason, because)


def _call_unknown(q: Query, call: ir.Call, function: ir.Function) -> None:
    reason = f"it is passed to {function.reference}"
    release_values(q, call.arguments, Privacy.ESCAPED, reason)
    if not function.is_declaration:
        cells.release(q, {function: START}, Privacy.ESCAPED, "it is called in an unknown way")


def _enter(q: Query, call: ir.Call, function: ir.Function) -> None:
    """The parameters pull their operands. What is passed in memory is pushed from here."""
    if call.callee is not function:
        q.contribute(indirect_callers, function, Ordered([Binding(call)]))
    for argument in function.arguments:
        if argument.has("byval"):
            size = q.program.data_layout.alloc_size(argument.attributes["byval"])
            source = targets_of(q, call.operands[argument.index])
            copies.copy(q, {argument: START}, source, UNBOUNDED if size is None else size)
    if function.function_type.variadic:
        _pass_variadic(q, call, function)
    if callees.only_returned(q, function):
        for site in wrapped_sites(q, function, targets_at(q, Result(function))):
            copies.copy(q, {call: START}, {site: START}, UNBOUNDED)


def _pass_variadic(q: Query, call: ir.Call, function: ir.Function) -> None:
    area: Targets = {VariadicArguments(function): ANYWHERE}
    if _forwards_variadic(call):
        cells.store(q, area, WHOLE, OUTSIDE)
    for index in range(len(function.arguments), len(call.arguments)):
        value = call.operands[index]
        if "byval" in call.argument_attributes[index]:
            copies.copy(q, area, targets_of(q, value), UNBOUNDED)
            continue
        shape = terms.shape(q, value.type)
        for path, _ in shape.pointers:
            because = origin(terms.term(q, value, path))
            cells.store(q, area, WHOLE, targets_of(q, value, path), because)
        if shape.numbers:
            cells.store(q, area, WHOLE, OUTSIDE)


def start_variadic(q: Query, call: ir.Call) -> None:
    """`llvm.va_start`. Only on x86-64 is it known which bytes of the list are not pointers."""
    function = call.function
    area: Targets = {VariadicArguments(function): ANYWHERE}
    cells.store(q, targets_of(q, call.operands[0]), _va_list_pointers(q, function), area)
    cells.release(q, area, q.get(cells.privacy, function), "unknown code may call its function")


def copy_variadic(q: Query, call: ir.Call) -> None:
    """`llvm.va_copy`."""
    into, source = (targets_of(q, each) for each in call.arguments)
    copies.copy(q, into, source, _LARGEST_VA_LIST)


_LARGEST_VA_LIST = 32


def _va_list_pointers(q: Query, function: ir.Function) -> Span:
    triple = q.program.module.triple
    is_system_v = re.match(r"x86_64-.*(linux(?!.*x32)|darwin|macos|bsd)", triple)
    if is_system_v and function.calling_convention == "ccc":
        return Span(8, 0, 16)
    return Span(0, 0, _LARGEST_VA_LIST)


def _apply_flow(q: Query, call: ir.Call, flow: flows.Flow) -> None:
    for pointer in flows.pointers_of(flow):
        if isinstance(pointer, flows.LoadedFrom):
            merge_if_too_large(q, Modelled(call, pointer))
    match flow:
        case flows.Stores(pointer, into, offset, size):
            value, because = modelled(q, call, pointer), origin_of_modelled(q, call, pointer)
            cells.store(q, modelled(q, call, into), Span(offset, 0, size), value, because)
        case flows.Copies(into, source, length):
            pointers = modelled(q, call, into), modelled(q, call, source)
            copies.copy(q, *pointers, length_of(q, call, length), flow)
        case flows.Outputs(pointer, length):
            touched = Bytes.of([Span(0, 0, length_of(q, call, length))])
            cells.read_numbers(q, modelled(q, call, pointer), touched)
        case flows.Fills(int(pointer), byte, int(length)) if numbers.fills_with_nulls(
            q, *(call.operands[each] for each in (pointer, byte, length))
        ):
            pass
        case flows.Inputs(pointer, length) | flows.Fills(pointer, _, length):
            touched = Bytes.of([Span(0, 0, length_of(q, call, length))])
            cells.write_numbers(q, modelled(q, call, pointer), touched)
        case flows.Escapes(pointer):
            cells.release(q, modelled(q, call, pointer), Privacy.ESCAPED, "the library keeps it")
        case flows.Calls():
            _call_back(q, call, flow)
        case flows.Formats(text) if not formats.prints_only_text(q, modelled(q, call, text)):
            reason = "a format may print it, or write through it"
            release_values(q, call.arguments[text + 1 :], Privacy.ESCAPED, reason)
        case flows.Scans(text):
            _scan(q, modelled(q, call, text), call.arguments[text + 1 :])


def _scan(q: Query, format: Targets, operands: Sequence[ir.Value]) -> None:
    for text, at in format.items():
        sizes = formats.scanned_sizes(q, text, at)
        if sizes is None:
            release_values(q, operands, Privacy.ESCAPED, "a format may write through it")
        for operand, size in zip(operands, sizes or (), strict=False):
            if size and isinstance(operand.type, ir.PointerType):
                cells.write_numbers(q, targets_of(q, operand), Bytes.of([Span(0, 0, size)]))


def _call_back(q: Query, call: ir.Call, callback: flows.Calls) -> None:
    functions, rest = callees_among(q, modelled(q, call, callback.callee))
    for function in functions:
        if callees.is_followed(q, function) and _takes(q, function, callback):
            q.contribute(indirect_callers, function, Ordered([Binding(call, callback)]))
            release_result(q, function, Privacy.ESCAPED, "it is returned to a library")
        else:
            cells.release(q, {function: START}, Privacy.ESCAPED, "a library calls it")
            rest = min(rest, Privacy.ESCAPED)
    for pointer in callback.arguments:
        cells.release(q, modelled(q, call, pointer), rest, "a library passes it to unknown code")


def _takes(q: Query, function: ir.Function, callback: flows.Calls) -> bool:
    """Whether each parameter gets the argument of its number."""
    if function.function_type.variadic or len(function.arguments) > len(callback.arguments):
        return False
    return all(
        isinstance(argument.type, ir.IntType if passed is None else ir.PointerType)
        and not argument.has("byval")
        for argument, passed in zip(function.arguments, callback.arguments, strict=False)
    )


def release_result(q: Query, function: ir.Function, level: Privacy, reason: str) -> None:
    """Unknown code gets what a function returns. Of a new object it gets only a copy."""
    for path in terms.pointer_paths(q, function.return_type) if level < Privacy.PRIVATE else ():
        targets = targets_at(q, terms.holder(Result(function), path))
        sites = wrapped_sites(q, function, targets)
        for site in sites:
            cells.leak(q, Cell(site, WHOLE), level, reason)
        cells.release(q, {o: at for o, at in targets.items() if o not in sites}, level, reason)
