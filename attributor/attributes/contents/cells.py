"""`contents`: what some bytes of an object hold, from its first contents and the writes to it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from math import gcd
from typing import NamedTuple

from attributor import ir
from attributor.attributes.contents import initializers, loaded_values, reaching_writes, tables
from attributor.attributes.contents.held import CONTENTS, MAX_HELD, Contents, Held, held_value
from attributor.attributes.control import callers, liveness
from attributor.attributes.framework.positions import CallArgument, describe
from attributor.attributes.framework.semantics import intrinsic, is_volatile
from attributor.attributes.framework.trust import trust
from attributor.attributes.pointers import allocations, argument_effects, pointer_info
from attributor.attributes.pointers.accesses import Access, Span
from attributor.attributes.pointers.addresses import written_length
from attributor.attributes.value import constants, noundef
from attributor.attributes.value.ssa import definition
from attributor.engine import Ordered, Query, attribute

_MAX_COPY = 1024
_IN_A_FUNCTION = (ir.Argument, ir.Instruction)


class Cell(NamedTuple):
    """Memory of `type` at an offset, or any aligned to its size; before a reader, or ever."""

    object: ir.Value
    offset: int | None
    type: ir.Type
    before: ir.Instruction | None

    def __str__(self) -> str:
        where = "any offset" if self.offset is None else f"offset {self.offset}"
        return f"the {self.type} at {where} in {describe(self.object)}"


def is_aligned(layout: ir.DataLayout, access: ir.Instruction, type: ir.Type) -> bool:
    """Two accesses of one type that are aligned to its size are the same bytes, or share none."""
    size = layout.store_size(type)
    if not isinstance(access, ir.MemoryAccess) or not size or size & size - 1:
        return False
    return (access.align or layout.abi_align(type)) >= size


@attribute(CONTENTS)
def contents(q: Query, cell: Cell) -> Contents:
    """What some memory may hold, given that the object's pointer info has all its writes."""
    found: dict[Held, None] = {}
    for write in _writes(q, cell):
        held: Iterable[Held] = ()
        if write is None:
            held = _at_first(q, cell)
        elif _is_live(q, write, cell.object):
            held = _written(q, write, cell)
        for each in held:
            found[each] = None
        if len(found) > MAX_HELD:
            q.give_up("too many values are stored there")
    return Ordered(found)


def _is_live(q: Query, write: Access, found: ir.Value) -> bool:
    site, _, span = write
    return liveness.can_touch(q, site, found) and (
        span is None or span.instruction is site or liveness.can_touch(q, span.instruction, found)
    )


def _writes(q: Query, cell: Cell) -> Iterable[Access | None]:
    size = q.program.data_layout.store_size(cell.type)
    if not size:
        q.give_up("its size is not known")
    if cell.before and cell.offset is not None and isinstance(cell.object, _IN_A_FUNCTION):
        place = reaching_writes.Bytes(cell.object, cell.offset, size)
        return reaching_writes.writes_seen_by(q, place, cell.before)
    info = q.require(pointer_info.pointer_info, cell.object)
    writes = (
        info.accesses(ir.WRITE)
        if cell.offset is None
        else info.overlapping(ir.WRITE, cell.offset, size)
    )
    if writes is None:
        q.give_up("its writes are not listed")
    return [None, *writes]


def _at_first(q: Query, cell: Cell) -> Iterator[Held]:
    found, layout = cell.object, q.program.data_layout
    q.at = found
    if isinstance(found, ir.GlobalVariable):
        offsets: Iterable[int] = [cell.offset or 0]
        if cell.offset is None:
            size = layout.store_size(cell.type) or 1
            stride = gcd(size, found.align or layout.abi_align(found.value_type))
            offsets = tables.strided(q, found, 0, stride, cell.type)
        yield from map(Held, tables.initially(q, found, offsets, cell.type))
    elif isinstance(found, ir.Argument):
        yield from q.require(_left_by_callers, Cell(found, cell.offset, cell.type, None)) or ()
    else:
        allocated = allocations.allocation(q, found) if isinstance(found, ir.Call) else None
        first = allocated and allocated.contents
        if first == "zeroed":
            yield Held(tables.known(q, initializers.repeated(layout, 0, cell.type)))
        elif first == "uninitialized" or isinstance(found, ir.Alloca):
            yield Held(ir.Undef(cell.type))
        else:
            q.give_up("it is not known what the new memory holds")


@attribute(CONTENTS, name="contents_at_entry")
def _left_by_callers(q: Query, cell: Cell) -> Contents:
    """What the memory behind an argument may hold when its function starts."""
    argument = q.at = cell.object
    assert isinstance(argument, ir.Argument)
    edges = callers.known_callers(q, argument.function)
    if edges is None or cell.offset is None:
        q.give_up("it is not known what callers leave there")
    trust(q, argument.function)
    found: dict[Held, None] = {}
    for edge in edges:
        q.at = edge.call
        if not edge.is_exact:
            q.give_up("it is called back, or with another signature")
        if argument_effects.denies_reading(q, CallArgument(edge.call, argument.index), argument):
            q.give_up("it is stated not to read what callers leave there")
        passed = edge.call.operands[argument.index]
        for held in loaded_values.read(q, passed, cell.offset, cell.type, edge.call):
            found[Held(held.value)] = None
        if len(found) > MAX_HELD:
            q.give_up("too many values are stored there")
    return Ordered(found)


def _written(q: Query, write: Access, cell: Cell) -> Iterator[Held]:
    layout, span = q.program.data_layout, write.span
    writer = q.at = span.instruction if span else write.site
    is_local = writer is write.site and not isinstance(cell.object, ir.GlobalVariable)
    if is_volatile(writer):
        q.give_up("a volatile access writes it")
    if isinstance(writer, ir.Store) and writer.value.type is cell.type:
        exact = span is not None and span.offset == cell.offset
        if exact or _lines_up(q, writer, span, cell):
            yield held_value(writer.value, is_local)
            return
    name = intrinsic(writer)
    if name.startswith("lifetime."):
        yield Held(ir.Undef(cell.type))
        return
    size = layout.store_size(cell.type) or 0
    delta = None if span is None or cell.offset is None else cell.offset - span.offset
    if span is None or delta is None or not 0 <= delta <= span.size - size:
        q.give_up("part of it may be overwritten")
    if isinstance(writer, ir.Store):
        for stored in constants.require(q, writer.value, "it is part of a value that is not known"):
            yield Held(tables.known(q, initializers.read(layout, stored, delta, cell.type)))
        if not noundef.is_plainly_defined(q, writer.value):  # constants do not list poison
            yield Held(ir.Poison(cell.type))
        if _has_padding(layout, writer.value.type):  # a store fills that with undef
            yield Held(ir.Undef(cell.type))
        return
    if written_length(q, writer) is None:
        q.give_up("it is overwritten")
    source = definition(q, writer.operands[1])
    if isinstance(source, ir.ConstantInt):  # the byte of a memset
        yield Held(tables.known(q, initializers.repeated(layout, source.value, cell.type)))
    elif name.startswith("memset.") or span.size > _MAX_COPY:
        q.give_up("it is overwritten")
    else:
        for each in loaded_values.read(q, source, delta, cell.type, writer):
            yield Held(each.value)


def _has_padding(layout: ir.DataLayout, type: ir.Type) -> bool:
    """Whether an aggregate has bytes that belong to no member."""
    if not isinstance(type, (ir.StructType, ir.ArrayType)):
        return False
    count = type.count if isinstance(type, ir.ArrayType) else 1
    filled = count * sum(layout.store_size(each) or 0 for each in type.contained)
    return filled != layout.store_size(type) or any(_has_padding(layout, t) for t in type.contained)


def _lines_up(q: Query, store: ir.Store, span: Span | None, cell: Cell) -> bool:
    """Whether a store at an offset that may differ writes all of a cell or none of it."""
    layout = q.program.data_layout
    if not is_aligned(layout, store, cell.type) or (span is not None and cell.offset is not None):
        return False
    if cell.offset is None:
        return True
    size = layout.store_size(cell.type) or 1
    return cell.offset % size == 0 and allocations.alignment(q, cell.object) >= size
