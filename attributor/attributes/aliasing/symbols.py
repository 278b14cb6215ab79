"""The statements of symbols: what they hold at the start, and which of them unknown code has."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from attributor import ir
from attributor.attributes.aliasing import callees, calls, cells, terms
from attributor.attributes.aliasing.bytesets import Bytes
from attributor.attributes.aliasing.cells import Cell, Privacy
from attributor.attributes.aliasing.offsets import START, UNBOUNDED, WHOLE, Span
from attributor.attributes.aliasing.points_to import is_analysed, targets_of
from attributor.attributes.aliasing.targets import Targets
from attributor.attributes.control.uses import mentions
from attributor.attributes.framework.semantics import is_kernel
from attributor.attributes.framework.trust import doubt
from attributor.attributes.pointers.addresses import address_of
from attributor.engine import Query


def apply_symbol(q: Query, symbol: ir.GlobalValue) -> None:
    if reason := _why_outside(q, symbol):
        release_symbol(q, symbol, reason)
    for operand in symbol.operands:
        release_hidden(q, operand)
    if isinstance(symbol, ir.GlobalVariable):
        _initialize(q, symbol)
    elif isinstance(symbol, ir.Function | ir.GlobalIFunc):
        calls.release_values(q, symbol.operands, Privacy.ESCAPED, "the runtime uses it")
    if isinstance(symbol, ir.Function) and is_analysed(q, symbol):
        level, reason = q.get(cells.privacy, symbol), "unknown code may call its function"
        calls.release_result(q, symbol, level, reason)
        copied = {each: START for each in symbol.arguments if terms.is_object(each)}
        cells.release(q, copied, level, reason)  # type: ignore[arg-type]
        contexts = [each for each in symbol.arguments if each.has("swiftasync")]
        calls.release_values(q, contexts, Privacy.ESCAPED, "a copy of it is kept in the frame")


def _why_outside(q: Query, symbol: ir.GlobalValue) -> str | None:
    """Why unknown code has a symbol from the start."""
    if not symbol.is_local:
        return "it is visible outside the module"
    if isinstance(symbol, ir.Function):
        if is_kernel(symbol) or symbol.name == "main":
            return "it is started from outside"
        if not callees.is_followed(q, symbol):
            return doubt(q, symbol) or "its call model stands for its body"
    if isinstance(symbol, ir.GlobalAlias) and not q.program.is_transparent(symbol):
        return "the linker decides what it is"
    if isinstance(symbol, ir.GlobalVariable) and symbol.externally_initialized:
        return "it is initialized from outside"
    if q.program.focus is not None:
        users = (each.at for each in mentions(q, symbol) if isinstance(each.at, ir.Instruction))
        if not all(is_analysed(q, each.function) for each in users):
            return "a function that is not analysed uses it"
    return why_virtually_used(q, symbol)


def why_virtually_used(q: Query, value: ir.Value) -> str | None:
    is_used = _may_appear(q, partial(q.exclude_virtual_accesses, value))
    return "it has a use that no use list shows" if is_used else None


def _may_appear(q: Query, exclude: Callable[[], object]) -> bool:
    return q.attempt(lambda: bool(exclude()), True)


def release_symbol(q: Query, symbol: ir.GlobalValue, reason: str) -> None:
    while isinstance(symbol, ir.GlobalAlias):
        aliasee = address_of(q, symbol.aliasee).base
        if not isinstance(aliasee, ir.GlobalValue):
            return
        symbol = aliasee
    cells.release(q, {symbol: START}, Privacy.ESCAPED, reason)


def release_hidden(q: Query, constant: ir.Value) -> None:
    for symbol in terms.hidden_symbols(q, constant):
        release_symbol(q, symbol, "its address is part of a constant number")


def _initialize(q: Query, variable: ir.GlobalVariable) -> None:
    is_known = variable.initializer is not None and not variable.externally_initialized
    numbers = [] if is_known and not _may_change(q, variable) else [WHOLE]
    for span, value in initial_contents(q, variable):
        if value is None:
            numbers.append(span)
        elif value:
            cells.fill(q, Cell(variable, span), value, "it is in the initializer")
    if numbers:
        q.contribute(cells.written_as_numbers, variable, Bytes.of(numbers), "they are initialized")


def initial_contents(
    q: Query, variable: ir.GlobalVariable
) -> Iterator[tuple[Span, Targets | None]]:
    """The parts of an initializer that are not zero: a pointer's targets, or None for a number."""
    for span, part in _parts(q, variable.initializer) if variable.initializer else ():
        shape = terms.shape(q, part.type)
        if shape.numbers:
            yield span, None
        for path, _ in shape.pointers:
            yield span, targets_of(q, part, path)


def _may_change(q: Query, variable: ir.GlobalVariable) -> bool:
    return _may_appear(q, partial(q.exclude_virtual_writes, variable))


def _parts(q: Query, constant: ir.Constant, offset: int = 0) -> Iterator[tuple[Span, ir.Constant]]:
    """The members of a constant that are not zero, down to single pointers where it has any."""
    layout, type = q.program.data_layout, constant.type
    size = layout.store_size(type)
    if constant.is_zero or isinstance(constant, ir.Undef | ir.Poison):
        return
    is_split = isinstance(constant, ir.ConstantAggregate) and not isinstance(type, ir.VectorType)
    if size is None or not (is_split and terms.shape(q, type).pointers):
        yield Span(offset, 0, UNBOUNDED if size is None else size), constant
        return
    for index, member in enumerate(constant.operands):
        if isinstance(type, ir.StructType):
            start = layout.field_offset(type, index)
        else:
            start = index * layout.alloc_size(member.type)
        yield from _parts(q, member, offset + start)  # type: ignore[arg-type]
