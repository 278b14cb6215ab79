"""Copying bytes between objects, field by field."""

from __future__ import annotations

from math import gcd

from attributor.attributes.aliasing import cells
from attributor.attributes.aliasing.cells import Cell, Privacy
from attributor.attributes.aliasing.offsets import UNBOUNDED, Span
from attributor.attributes.aliasing.targets import MERGED, NOWHERE, Targets, union
from attributor.engine import Query

# A longer copy counts as one of unknown length, or an array that is shifted within itself would
# get a cell for each element.
_MAX_EXACT_LENGTH = 1024
_MAX_REPEATS = 8


def copy(q: Query, into: Targets, source: Targets, length: int) -> None:
    """Do what `memmove` does."""
    if not length:
        return
    extent = Span(0, 0, length if length <= _MAX_EXACT_LENGTH else UNBOUNDED)
    sinks = [
        each for each in cells.cells_of(into, extent) if not cells.is_immutable(q, each.object)
    ]
    foreign = cells.UNKNOWN_AT[cells.privacy_of_unknown(source)]
    for cell in cells.cells_of(source, extent):
        cells.leak(q, cell, cells.privacy_of_unknown(into), "they are copied to unknown memory")
        from_outside = cells.written_by_unknown_code(q, cell.object)
        foreign = union(foreign, from_outside)
        if sinks and from_outside is not MERGED:
            _copy_numbers(q, cell, sinks)
            _copy_pointers(q, cell, sinks)
    for sink in sinks if foreign is not NOWHERE else ():
        cells.fill(q, sink, foreign, "it is copied from memory that unknown code may write")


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


def _copy_pointers(q: Query, source: Cell, sinks: list[Cell]) -> None:
    found, extent = source
    for written in filter(extent.overlaps, q.require(cells.pointer_spans, found) or ()):
        cell = Cell(found, written)
        value = q.require(cells.stored, cell) or NOWHERE
        if value is MERGED:
            cells.leak(q, source, Privacy.MERGED, "they hold too many pointers")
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
        return [sink]
    starts = range(offset - size // stride * stride - stride, source.size, stride) if stride else ()
    clipped = [(max(at, 0), min(at + size, source.size)) for at in starts or [offset]]
    return [Span(a, 0, b - a).moved(sink.offset, sink.stride) for a, b in clipped if a < b]
