"""Copying bytes between objects, field by field."""

from __future__ import annotations

from math import gcd

from attributor.attributes.aliasing import cells
from attributor.attributes.aliasing.cells import Cell, Privacy, Write
from attributor.attributes.aliasing.offsets import UNBOUNDED, Span
from attributor.attributes.aliasing.targets import MERGED, NOWHERE, Targets, union
from attributor.engine import Query

# A longer copy counts as one of unknown length, or an array that is shifted within itself would
# get a cell for each element.
_MAX_EXACT_LENGTH = 1024
_MAX_REPEATS = 8
_REASON = "it is copied"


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
        found, span = cell
        cells.leak(
            q, found, [span], cells.privacy_of_unknown(into), "it is copied to unknown memory"
        )
        from_outside = cells.written_by_unknown_code(q, found)
        foreign = union(foreign, from_outside)
        if sinks and from_outside is not MERGED:
            _copy_writes(q, cell, sinks)
    for sink in sinks if foreign is not NOWHERE else ():
        cells.fill(q, sink, foreign, "it is copied from memory that unknown code may write")


def _copy_writes(q: Query, source: Cell, sinks: list[Cell]) -> None:
    found, extent = source
    copied = [each for each in q.require(cells.writes, found) or () if extent.overlaps(each.span)]
    numbers = [each.span for each in copied if not each.is_pointer]
    for sink in sinks if numbers else ():
        landed = [each for span in numbers for each in _landing(span, extent, sink.span)]
        cells.write_numbers(q, sink.object, landed)
    for write in copied:
        if write.is_pointer:
            _copy_pointers(q, source, write, sinks)


def _copy_pointers(q: Query, source: Cell, write: Write, sinks: list[Cell]) -> None:
    cell = Cell(source.object, write.span)
    value = q.require(cells.stored, cell) or NOWHERE
    if value is MERGED:
        cells.leak(q, source.object, [source.span], Privacy.MERGED, "it holds too many pointers")
    for sink in sinks:
        for span in _landing(write.span, source.span, sink.span):
            cells.fill(q, Cell(sink.object, span), value, _REASON, (cells.stored, cell))


def _landing(written: Span, source: Span, sink: Span) -> list[Span]:
    """Where the bytes of `written` end up if `source` is copied to `sink`."""
    if source.size == UNBOUNDED:
        shift = sink.offset - source.offset
        return [written.moved(shift, gcd(source.stride, sink.stride, shift))]
    relative = written.moved(-source.offset, source.stride)
    offset, stride, size = relative
    if size == UNBOUNDED or (stride and source.size + size > _MAX_REPEATS * stride):
        return [sink]
    starts = range(offset - size // stride * stride - stride, source.size, stride) if stride else ()
    clipped = [(max(at, 0), min(at + size, source.size)) for at in starts or [offset]]
    return [Span(a, 0, b - a).moved(sink.offset, sink.stride) for a, b in clipped if a < b]
