"""What memory holds, and which objects unknown code can reach.

Stores contribute to the cells that they write. A load reads `readable`, which gathers the cells
that overlap its bytes, so no type or layout of an object is ever assumed.

Bytes may be read as something else than they were written as. A pointer that is read as a number
escapes, and a number that is read as a pointer points to the unknown object.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

from attributor import ir
from attributor.attributes.aliasing.bytesets import NO_BYTES, Bytes, ByteSets
from attributor.attributes.aliasing.offsets import Offsets, Span, spans_at
from attributor.attributes.aliasing.targets import (
    MERGED,
    NOWHERE,
    OUTSIDE,
    TARGETS,
    UNKNOWN,
    Object,
    Targets,
    name_of,
)
from attributor.attributes.framework.positions import describe
from attributor.engine import EMPTY, CappedSet, Query, Without, attribute, contributor

Because = tuple[Any, ...] | None


class Statement(NamedTuple):
    """One of the constraints that a module puts on its pointers: `apply(q, subject)`."""

    apply: Any
    subject: Any

    def __str__(self) -> str:
        return describe(self.subject)


def _statements(q: Query) -> Iterable[Statement]:
    from attributor.attributes.aliasing.statements import of_module

    return of_module(q)


@contributor(positions=_statements)
def pointer_flow(q: Query, statement: Statement) -> None:
    """Apply a statement."""
    q.at = statement.subject
    statement.apply(q, statement.subject)


class Privacy(IntEnum):
    """How well the pointers to an object are known."""

    MERGED = 0  # it was in a set that grew too large, so its contents are not kept either
    ESCAPED = 1  # a pointer to the unknown object may point to it
    PRIVATE = 2  # every pointer to it has it among its targets


class _Privacies:
    best, worst = Privacy.PRIVATE, Privacy.MERGED
    meet, join = staticmethod(min), staticmethod(max)

    def describe(self, value: Privacy) -> str:
        return value.name.lower()

    def claim(self, value: Privacy) -> str:
        return "private" if value is Privacy.PRIVATE else "not merged"


_PRIVACIES: Any = _Privacies()
_BYTES = ByteSets()
UNKNOWN_AT = {Privacy.MERGED: MERGED, Privacy.ESCAPED: OUTSIDE, Privacy.PRIVATE: NOWHERE}
"""What unknown code may put into an object, or pass to a function, of each privacy."""


def privacy_of_unknown(targets: Targets) -> Privacy:
    """What becomes of a pointer that is stored or passed through one with these targets."""
    if UNKNOWN not in targets:
        return Privacy.PRIVATE
    return Privacy.MERGED if targets is MERGED else Privacy.ESCAPED


def is_unknown(source: Because) -> Because:
    """The part of a pointer's fact which says that it may point to the unknown object."""
    return source and (*source, Without(UNKNOWN))


class Cell(NamedTuple):
    """Some bytes of an object."""

    object: Object
    span: Span

    def __str__(self) -> str:
        return f"{self.span} of {name_of(self.object)}"


@attribute(_PRIVACIES, contributor=pointer_flow)
def privacy(q: Query, found: Object) -> Privacy:
    """Whether an object has escaped."""
    return Privacy.PRIVATE


@attribute(TARGETS, contributor=pointer_flow)
def stored(q: Query, cell: Cell) -> Targets | None:
    """The pointers that are written to just these bytes."""
    return NOWHERE


@attribute(CappedSet[Span](), contributor=pointer_flow)
def pointer_spans(q: Query, found: Object) -> frozenset[Span] | None:
    """The bytes of an object to which pointers are written."""
    return EMPTY


@attribute(_BYTES, contributor=pointer_flow)
def written_as_numbers(q: Query, found: Object) -> Bytes:
    """The bytes of an object to which something else than a pointer or zero is written."""
    return NO_BYTES


@attribute(_BYTES, contributor=pointer_flow)
def exposed_bytes(q: Query, found: Object) -> Bytes:
    """The bytes of an object that are read in a way that is not followed."""
    return NO_BYTES


@attribute(_BYTES, contributor=pointer_flow)
def merged_bytes(q: Query, found: Object) -> Bytes:
    """The bytes of an object that are read into a set that has too many targets."""
    return NO_BYTES


def is_immutable(q: Query, found: Object) -> bool:
    if type(found) is ir.GlobalVariable:
        return found.is_constant and q.program.is_final_or_odr(found)
    return type(found) is ir.Function


def written_by_unknown_code(q: Query, found: Object) -> Targets:
    if type(found) is ir.Function and (found.prefix or found.prologue):
        return OUTSIDE  # the pointers in that data escape
    return NOWHERE if is_immutable(q, found) else UNKNOWN_AT[q.get(privacy, found)]


@attribute(TARGETS)
def readable(q: Query, cell: Cell) -> Targets | None:
    """The pointers that a load of these bytes may give."""
    found, span = cell
    held: Targets | None = written_by_unknown_code(q, found)
    q.blame(held, "unknown code may write it", because=(privacy, found, Privacy.PRIVATE))
    if held is MERGED:
        return held
    for written in q.require(pointer_spans, found) or ():
        if span.overlaps(written):
            source = Cell(found, written)
            more = q.blame(q.require(stored, source), "it is written", because=(stored, source))
            held = TARGETS.meet(held, more)
    if span in q.get(written_as_numbers, found):
        because = (written_as_numbers, found, Without(span))
        held = TARGETS.meet(
            held, q.blame(OUTSIDE, "a number is read as a pointer", because=because)
        )
    return q.blame(held, "it has too many targets to keep apart") if held is MERGED else held


@attribute(_PRIVACIES)
def privacy_of_contents(q: Query, cell: Cell) -> Privacy:
    """What becomes of a pointer that is written to these bytes."""
    found, span = cell
    level: Privacy = q.get(privacy, found)
    q.blame(level, "they are part of it", because=(privacy, found))
    for kind, bound, reason in (
        (merged_bytes, Privacy.MERGED, "they are read into too large a set"),
        (exposed_bytes, Privacy.ESCAPED, "they may be read as a number"),
        (written_as_numbers, Privacy.ESCAPED, "a number may overwrite part of the pointer"),
    ):
        if bound < level and span in q.get(kind, found):
            level = q.blame(bound, reason, because=(kind, found, Without(span)))
    return level


def cells_of(pointer: Targets, span: Span) -> Iterator[Cell]:
    """The cells of known objects that an access through a pointer may touch."""
    for found, where in pointer.items():
        if found is not UNKNOWN:
            for touched in spans_at(where, span):
                yield Cell(found, touched)


# What statements contribute


def release(
    q: Query, pointer: Targets, level: Privacy, reason: str, because: Because = None
) -> None:
    """Lower the privacy of a pointer's objects."""
    if level is not Privacy.PRIVATE:
        for found in pointer:
            if found is not UNKNOWN:
                q.contribute(privacy, found, level, reason, because=because)


def store(
    q: Query,
    pointer: Targets,
    span: Span,
    value: Targets,
    because: Because = None,
    through: Because = None,
) -> None:
    """Write `value` through `pointer`. They come from the facts `because` and `through`."""
    if value:
        if UNKNOWN in pointer:
            level = privacy_of_unknown(pointer)
            release(q, value, level, "it is stored in unknown memory", is_unknown(through))
        for cell in cells_of(pointer, span):
            if not is_immutable(q, cell.object):
                fill(q, cell, value, "it is stored", because)


def fill(q: Query, cell: Cell, value: Targets, reason: str, because: Because = None) -> None:
    q.contribute(pointer_spans, cell.object, frozenset([cell.span]), reason)
    q.contribute(stored, cell, value, reason, because=because)
    if len(value) > (UNKNOWN in value):
        level = q.get(privacy_of_contents, cell)
        release(q, value, level, reason, (privacy_of_contents, cell))


def leak(q: Query, cell: Cell, level: Privacy, reason: str) -> None:
    """Lower the privacy of whatever a cell holds."""
    if level is not Privacy.PRIVATE:
        kind = merged_bytes if level is Privacy.MERGED else exposed_bytes
        q.contribute(kind, cell.object, Bytes.of([cell.span]), reason)


def read_numbers(q: Query, pointer: Targets, touched: Bytes, first: int = 0) -> None:
    """Read what is not a pointer. `touched` is counted from `first` bytes behind the pointer."""
    for found, read in _placed(pointer, touched, first):
        q.contribute(exposed_bytes, found, read, "they are read")


def write_numbers(q: Query, pointer: Targets, touched: Bytes, first: int = 0) -> None:
    """Write what is not a pointer."""
    for found, written in _placed(pointer, touched, first):
        if not is_immutable(q, found):
            q.contribute(written_as_numbers, found, written, "they are written")


def _placed(pointer: Targets, touched: Bytes, first: int) -> Iterator[tuple[Object, Bytes]]:
    placed: dict[Offsets, Bytes] = {}
    for found, where in pointer.items() if touched else ():
        if found is not UNKNOWN:
            if where not in placed:
                each = (touched.moved(start + first, where.stride) for start in where.starts)
                placed[where] = reduce(or_, each)
            yield found, placed[where]
