"""The statements of a module: all that it does with pointers, other than to copy them.

Each is a position of the contributor `pointer_flow`. The order of instructions plays no part.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from attributor import ir
from attributor.attributes.aliasing import calls, cells, integers, symbols, terms
from attributor.attributes.aliasing.bytesets import Bytes
from attributor.attributes.aliasing.cells import Privacy, Statement
from attributor.attributes.aliasing.offsets import Span, spans_at
from attributor.attributes.aliasing.points_to import (
    evaluate,
    length_of,
    merge_if_too_large,
    origin,
    targets_of,
)
from attributor.attributes.aliasing.targets import UNKNOWN, Targets
from attributor.attributes.framework.positions import Result
from attributor.attributes.framework.semantics import accessed_type, intrinsic
from attributor.attributes.pointers.addresses import step_of
from attributor.attributes.value.ssa import definition, ssa_form
from attributor.engine import Input, Query

# What these do with a pointer operand is in `points_to` of their results.
_COPYING = (
    ir.Cast, ir.Compare, ir.ExtractElement, ir.ExtractValue, ir.Freeze, ir.GetElementPtr,
    ir.IndirectBr, ir.InsertElement, ir.InsertValue, ir.LandingPad, ir.Phi, ir.Return, ir.Select,
    ir.ShuffleVector, ir.BinaryOp, ir.Branch, ir.Switch, ir.Alloca,
)  # fmt: skip
_WITH_SYMBOLS = (ir.ConstantExpr, ir.ConstantAggregate, ir.ConstantSplat, ir.DSOLocalEquivalent)
_MOST_LINES = 4


def of_module(q: Query) -> Iterator[Statement]:
    for symbol in q.program.module.symbols:
        yield Statement(symbols.apply_symbol, symbol)
    for value in q.program.virtually_used_locals:
        yield Statement(_use_virtually, value)
    for function in q.program.definitions:
        yield from _of_function(q, function)


class _Numbers(NamedTuple):
    """The bytes that one function accesses through a pointer as something else than pointers."""

    base: ir.Value
    read: frozenset[Span]
    written: frozenset[Span]
    accesses: tuple[ir.Instruction, ...]

    def __str__(self) -> str:
        places = (each.location for each in self.accesses)
        lines = list(dict.fromkeys(f"{at.file}:{at.line}" for at in places if at))
        shown = ", ".join(lines[:_MOST_LINES] + ["..."] * (len(lines) > _MOST_LINES))
        where = self.accesses[0].function.reference + (f" ({shown})" if shown else "")
        return f"an access through {self.base.reference} in {where}"


@Input
def _of_function(q: Query, function: ir.Function) -> Sequence[Statement]:
    form = ssa_form(q, function)
    found: list[Statement] = []
    holders: list[ir.Value | Result] = [Result(function), *function.arguments, *form.phis]
    numbers: _NumbersByBase = defaultdict(lambda: (set(), set(), []))
    casts: list[ir.Value] = []
    constants = [each for phi in form.phis for each in phi.operands]
    for instruction in form.instructions():
        constants += instruction.operands
        if terms.shape(q, instruction.type).pointers and not step_of(q, instruction):
            holders.append(instruction)
        if isinstance(instruction, ir.MemoryAccess):
            if instruction not in form.slots:
                found += _of_access(q, instruction, numbers)
        elif isinstance(instruction, ir.Call):
            found += _of_call(q, instruction, numbers)
        elif integers.is_address(instruction):
            found += [Statement(_expose, instruction)] * integers.is_exposed(q, instruction)
        elif instruction.opcode == "inttoptr":
            casts.append(instruction)
            found.append(Statement(_forge, instruction))
        elif integers.is_related(q, instruction):
            found.append(Statement(_relate, instruction))
        elif not isinstance(instruction, _COPYING):
            found.append(Statement(_expose, instruction))
    stored = [each for each in form.stored.values() if isinstance(each, _WITH_SYMBOLS)]
    for constant in dict.fromkeys([c for c in constants if isinstance(c, _WITH_SYMBOLS)] + stored):
        found += [Statement(symbols.release_hidden, constant)] * bool(
            terms.hidden_symbols(q, constant)
        )
    found += [Statement(merge_if_too_large, each) for each in integers.integers_behind(q, casts)]
    for value in holders:
        if not (isinstance(value, ir.Value) and terms.is_object(value)):
            paths = terms.pointer_paths(q, value.type)
            found += [Statement(merge_if_too_large, terms.holder(value, path)) for path in paths]
    for base, (read, written, accesses) in numbers.items():
        found.append(
            Statement(
                _access_numbers,
                _Numbers(base, frozenset(read), frozenset(written), tuple(accesses)),
            )
        )
    return found


_NumbersByBase = dict[ir.Value, tuple[set[Span], set[Span], list[ir.Instruction]]]


def _of_access(q: Query, access: ir.MemoryAccess, numbers: _NumbersByBase) -> list[Statement]:
    shape = terms.shape(q, accessed_type(access))
    if shape.numbers:
        is_write = not isinstance(access, ir.Load)
        if isinstance(access, ir.Store) and calls.is_zero(q, access.value):
            return []
        _note(
            q,
            numbers,
            access,
            access.pointer,
            shape.numbers,
            not isinstance(access, ir.Store),
            is_write,
        )
    return [Statement(_store, access)] if shape.pointers and not isinstance(access, ir.Load) else []


def _note(
    q: Query,
    numbers: _NumbersByBase,
    access: ir.Instruction,
    pointer: ir.Value,
    spans: Sequence[Span],
    reads: bool,
    writes: bool,
) -> None:
    base, by = terms.base_and_offsets(q, pointer)
    touched = [each for span in spans for each in spans_at(by, span)]
    read, written, accesses = numbers[base]
    accesses.append(access)
    read.update(touched if reads else ())
    written.update(touched if writes else ())


def _of_call(q: Query, call: ir.Call, numbers: _NumbersByBase) -> list[Statement]:
    name = intrinsic(call)
    found = [Statement(_pass_bundles, call)] if call.bundles and name != "assume" else []
    if name.startswith("memset.") and not name.startswith("memset.pattern"):
        if not calls.is_zero(q, call.operands[1]):
            _note(
                q, numbers, call, call.operands[0], [Span(0, 0, length_of(q, call, 2))], False, True
            )
    elif name.startswith("va_start"):
        found.append(Statement(calls.start_variadic, call))
    elif name.startswith("va_copy"):
        found.append(Statement(calls.copy_variadic, call))
    elif not step_of(q, call) and calls.has_statement(q, call):
        found.append(Statement(calls.apply_call, call))
    return found


def _store(q: Query, access: ir.MemoryAccess) -> None:
    value = access.value if isinstance(access, ir.Store) else access.operands[-1]
    for path, span in terms.shape(q, value.type).pointers:
        term = terms.term(q, value, path)
        if targets := evaluate(q, term):
            address = terms.term(q, access.pointer)
            cells.store(q, evaluate(q, address), span, targets, origin(term), origin(address))


def _access_numbers(q: Query, numbers: _Numbers) -> None:
    pointer = targets_of(q, numbers.base)
    if len(pointer) > (UNKNOWN in pointer):
        cells.read_numbers(q, pointer, *_as_bytes(q, numbers.read))
        cells.write_numbers(q, pointer, *_as_bytes(q, numbers.written))


@Input
def _as_bytes(q: Query, spans: frozenset[Span]) -> tuple[Bytes, int]:
    """The bytes of some spans, counted from the first of them, and its offset."""
    first = min((each.offset for each in spans), default=0)
    return Bytes.of(each.moved(-first, 0) for each in spans), first


def _expose(q: Query, instruction: ir.Instruction) -> None:
    calls.release_values(q, instruction.operands, Privacy.ESCAPED, "its address is given away")


def _pass_bundles(q: Query, call: ir.Call) -> None:
    operands = [each for bundle in call.bundles for each in bundle.operands]
    calls.release_values(q, operands, Privacy.ESCAPED, "it is in an operand bundle")


def _forge(q: Query, cast: ir.Cast) -> None:
    """A number of unknown origin may be the distance from one address to another."""
    targets = targets_of(q, cast)
    reason = "its address is mixed with an unknown number"
    cells.release(q, targets, cells.privacy_of_unknown(targets), reason)


def _relate(q: Query, instruction: ir.Instruction) -> None:
    a, b = (targets_of(q, definition(q, each).operands[0]) for each in instruction.operands)
    for one, other in ((a, b), (b, a)):
        reason = "its address is related to one that unknown code has"
        cells.release(q, one, _least_privacy(q, other), reason)


def _least_privacy(q: Query, targets: Targets) -> Privacy:
    """A function counts as known to all, since a distance from it can be called with no cast."""
    if UNKNOWN in targets or any(isinstance(each, ir.Function) for each in targets):
        return Privacy.ESCAPED
    is_private = all(q.get(cells.privacy, each) is Privacy.PRIVATE for each in targets)
    return Privacy.PRIVATE if is_private else Privacy.ESCAPED


def _use_virtually(q: Query, value: ir.Value) -> None:
    if reason := symbols.why_virtually_used(q, value):
        calls.release_values(q, [value], Privacy.ESCAPED, reason)
