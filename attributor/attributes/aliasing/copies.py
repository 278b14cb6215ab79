"""Copying bytes between objects, field by field."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from math import gcd
from typing import NamedTuple

from attributor.attributes.aliasing import cells
from attributor.attributes.aliasing.bytesets import NO_BYTES, Bytes
from attributor.attributes.aliasing.cells import Cell, Privacy
from attributor.attributes.aliasing.offsets import MAX_OFFSET, UNBOUNDED, WHOLE, Span
from attributor.attributes.aliasing.targets import MERGED, NOWHERE, UNKNOWN, Targets, union
from attributor.attributes.framework.positions import describe
from attributor.engine import EMPTY, Attribute, Query

# A longer copy within one object is not followed field by field, or an array that is shifted by one
# element would take a round for each.
_MAX_SHIFTED_LENGTH = 1024
_MAX_REPEATS = 8


class _InTransit(NamedTuple):
    """An object for the bytes that one call moves, so that each source need not meet each sink."""

    call: object
    into: Hashable

    def __str__(self) -> str:
        return f"what is copied by {describe(self.call)}"


def copy(q: Query, into: Targets, source: Targets, length: int, key: Hashable = None) -> None:
    """Do what `memmove` does. `key` tells apart the copies of one statement."""
    if not length:
        return
    extent = Span(0, 0, length if length <= MAX_OFFSET else UNBOUNDED)
    is_shift = _MAX_SHIFTED_LENGTH < extent.size < UNBOUNDED and any(
        each is not UNKNOWN and each in into for each in source
    )
    sinks = [each for each in _extents(into, extent) if not cells.is_immutable(q, each.object)]
    sources: list[Cell] = []
    foreign = cells.UNKNOWN_AT[cells.privacy_of_unknown(source)]
    for cell in _extents(source, extent):
        cells.leak(q, cell, cells.privacy_of_unknown(into), "they are copied to unknown memory")
        from_outside = cells.written_by_unknown_code(q, cell.object)
        foreign = union(foreign, from_outside)
        sources += [cell] * (from_outside is not MERGED)
    if len(sources) > 1 and len(sinks) > 1:
        between = Cell(_InTransit(q.at, key), extent)
        _copy_each(q, sources, [between], blurs=False)
        sources = [between]
    _copy_each(q, sources, sinks, blurs=is_shift)
    cells.write_numbers(q, into, ragged_end(q, extent.size))
    for sink in sinks if foreign is not NOWHERE else ():
        cells.fill(q, sink, foreign, "it is copied from memory that unknown code may write")


def ragged_end(q: Query, length: int) -> Bytes:
    """The last bytes of a copy, if they could cover part of a pointer and change its offset."""
    rest = length % (q.program.data_layout.pointer_bits() // 8) if length <= MAX_OFFSET else 0
    return Bytes.of([Span(length - rest, 0, rest)]) if rest else NO_BYTES


def _extents(pointer: Targets, extent: Span) -> Iterator[Cell]:
    """Unlike `cells_of`, it keeps the stride of whole elements, by which their fields line up."""
    for found, (starts, stride) in pointer.items():
        for start in starts if found is not UNKNOWN else ():
            yield Cell(found, WHOLE if stride == 1 else Span(start, stride, extent.size))


def _copy_each(q: Query, sources: list[Cell], sinks: list[Cell], *, blurs: bool) -> None:
    for source in sources if sinks else ():
        written = q.require(cells.pointer_spans, source.object) or EMPTY
        if blurs or WHOLE in written:  # then its fields have been mixed up already
            _copy_as_one(q, source, sinks)
        else:
            _copy_numbers(q, source, sinks)
            _copy_pointers(q, source, written, sinks)


def _copy_as_one(q: Query, source: Cell, sinks: list[Cell]) -> None:
    source, *sinks = (Cell(found, span.moved(0, 0)) for found, span in (source, *sinks))
    value = _held(q, cells.readable, source, source)
    has_numbers = source.span in q.get(cells.written_as_numbers, source.object)
    for sink in sinks:
        if value:
            cells.fill(q, sink, value, "it is copied", (cells.readable, source))
        if has_numbers:
            landed = Bytes.of([sink.span])
            q.contribute(cells.written_as_numbers, sink.object, landed, "they are copied there")


def _held(q: Query, kind: Attribute[Cell, Targets | None], cell: Cell, read: Cell) -> Targets:
    value = q.require(kind, cell) or NOWHERE
    if value is MERGED:
        cells.leak(q, read, Privacy.MERGED, "they hold too many pointers")
    return value


def _copy_numbers(q: Query, source: Cell, sinks: list[Cell]) -> None:
    numbers, extent = q.get(cells.written_as_numbers, source.object), source.span
    if extent not in numbers:
        return
    window = None if extent.size == UNBOUNDED else numbers.window(extent)
    for found, sink in sinks:
        if window is None:
            landed = numbers.moved(*_shift(extent, sink))
        else:
            landed = window.moved(sink.offset, sink.stride)
        q.contribute(cells.written_as_numbers, found, landed, "they are copied there")


def _copy_pointers(q: Query, source: Cell, spans: frozenset[Span], sinks: list[Cell]) -> None:
    found, extent = source
    for written in filter(extent.overlaps, spans):
        cell = Cell(found, written)
        value = _held(q, cells.stored, cell, source)
        for sink in sinks:
            for span in _landing(written, extent, sink.span):
                cells.fill(q, Cell(sink.object, span), value, "it is copied", (cells.stored, cell))


def _shift(source: Span, sink: Span) -> tuple[int, int]:
    """How far a copy of unknown length moves each byte, as an offset and a stride."""
    shift = sink.offset - source.offset
    return shift, gcd(source.stride, sink.stride, shift)


def _landing(written: Span, source: Span, sink: Span) -> list[Span]:
    """Where the bytes of `written` end up if `source` is copied to `sink`."""
    if source.size == UNBOUNDED:
        return [written.moved(*_shift(source, sink))]
    relative = written.moved(-source.offset, source.stride)
    offset, stride, size = relative
    if size == UNBOUNDED or (stride and source.size + size > _MAX_REPEATS * stride):
        return [sink.moved(0, 0)]
    starts = range(offset - size // stride * stride - stride, source.size, stride) if stride else ()
    clipped = [(max(at, 0), min(at + size, source.size)) for at in starts or [offset]]
    return [Span(a, 0, b - a).moved(sink.offset, sink.stride) for a, b in clipped if a < b]
