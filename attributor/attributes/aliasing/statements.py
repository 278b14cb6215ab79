"""The statements of a module: all that it does with pointers, other than to copy them.

Each is a position of the contributor `pointer_flow`. The order of instructions plays no part.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from attributor import ir
from attributor.attributes.aliasing import calls, cells, numbers, symbols, terms
from attributor.attributes.aliasing.cells import Privacy, Statement
from attributor.attributes.aliasing.points_to import (
    evaluate,
    merge_if_too_large,
    origin,
)
from attributor.attributes.aliasing.terms import Holder
from attributor.attributes.framework.positions import Result
from attributor.attributes.framework.semantics import accessed_type, intrinsic
from attributor.attributes.pointers.addresses import step_of
from attributor.attributes.value.ssa import SSAForm, ssa_form
from attributor.engine import Input, Query

# What these do with a pointer operand is in `points_to` of their results.
_COPYING = (
    ir.Cast, ir.Compare, ir.ExtractElement, ir.ExtractValue, ir.Freeze, ir.GetElementPtr,
    ir.IndirectBr, ir.InsertElement, ir.InsertValue, ir.LandingPad, ir.Phi, ir.Return, ir.Select,
    ir.ShuffleVector, ir.BinaryOp, ir.Branch, ir.Switch, ir.Alloca,
)  # fmt: skip


def of_module(q: Query) -> Iterator[Statement]:
    for symbol in q.program.module.symbols:
        yield Statement(symbols.apply_symbol, symbol)
    for value in q.program.virtually_used_locals:
        yield Statement(_use_virtually, value)
    for function in q.program.definitions:
        yield from _of_function(q, function)


@Input
def _of_function(q: Query, function: ir.Function) -> Sequence[Statement]:
    form = ssa_form(q, function)
    steps = [each for each in form.instructions() if each not in form.slots]
    accesses = (s for s in steps if isinstance(s, ir.MemoryAccess) or numbers.is_memset(s))
    return [
        *(statement for step in steps for statement in _of_instruction(q, step)),
        *numbers.statements(q, accesses),
        *(Statement(symbols.release_hidden, each) for each in _constants_that_hide(q, form)),
        *(Statement(merge_if_too_large, each) for each in _holders(q, function, form)),
    ]


def _of_instruction(q: Query, step: ir.Instruction) -> Iterator[Statement]:
    if isinstance(step, ir.MemoryAccess):
        if not isinstance(step, ir.Load) and terms.shape(q, accessed_type(step)).pointers:
            yield Statement(_store, step)
    elif isinstance(step, ir.Call):
        yield from _of_call(q, step)
    elif step.opcode == "ptrtoint" or not isinstance(step, _COPYING):
        yield Statement(_expose, step)


def _of_call(q: Query, call: ir.Call) -> Iterator[Statement]:
    name = intrinsic(call)
    if call.bundles and name != "assume":
        yield Statement(_pass_bundles, call)
    if name.startswith("va_start"):
        yield Statement(calls.start_variadic, call)
    elif name.startswith("va_copy"):
        yield Statement(calls.copy_variadic, call)
    elif not (numbers.is_memset(call) or step_of(q, call)) and calls.has_statement(q, call):
        yield Statement(calls.apply_call, call)


def _constants_that_hide(q: Query, form: SSAForm) -> list[ir.Value]:
    """The constants with a symbol in them that is not among their targets."""
    operands = [each for user in (*form.phis, *form.instructions()) for each in user.operands]
    operands += form.stored.values()
    composite = (each for each in operands if isinstance(each, ir.Constant) and each.operands)
    return [each for each in dict.fromkeys(composite) if terms.hidden_symbols(q, each)]


def _holders(q: Query, function: ir.Function, form: SSAForm) -> Iterator[Holder]:
    """The positions that have a set of their own, and are no mere offset from another."""
    yield from (
        terms.holder(Result(function), p) for p in terms.pointer_paths(q, function.return_type)
    )
    for value in (*function.arguments, *form.phis, *form.instructions()):
        for path, _ in terms.shape(q, value.type).pointers:
            if not (terms.is_object(value) or step_of(q, value)):
                yield terms.holder(value, path)


def _store(q: Query, access: ir.MemoryAccess) -> None:
    value = access.value if isinstance(access, ir.Store) else access.operands[-1]
    for path, span in terms.shape(q, value.type).pointers:
        term = terms.term(q, value, path)
        if targets := evaluate(q, term):
            address = terms.term(q, access.pointer)
            cells.store(q, evaluate(q, address), span, targets, origin(term), origin(address))


def _expose(q: Query, instruction: ir.Instruction) -> None:
    calls.release_values(q, instruction.operands, Privacy.ESCAPED, "its address is given away")


def _pass_bundles(q: Query, call: ir.Call) -> None:
    operands = [each for bundle in call.bundles for each in bundle.operands]
    calls.release_values(q, operands, Privacy.ESCAPED, "it is in an operand bundle")


def _use_virtually(q: Query, value: ir.Value) -> None:
    if reason := symbols.why_virtually_used(q, value):
        calls.release_values(q, [value], Privacy.ESCAPED, reason)
