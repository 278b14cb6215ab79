"""What memory holds, and which objects unknown code can reach.

Stores contribute to the cells that they write. A load reads `readable`, which gathers the cells
that overlap its bytes, so no type or layout of an object is ever assumed.

Bytes may be read as something else than they were written as. A pointer that is read as a number
escapes, and a number that is read as a pointer points to the unknown object.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from enum import IntEnum
from math import gcd
from typing import Any, NamedTuple

from attributor import ir
from attributor.attributes.aliasing.offsets import Span, spans_at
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
from attributor.engine import EMPTY, CappedSet, Ordered, Query, Without, attribute, contributor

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


class Write(NamedTuple):
    span: Span
    is_pointer: bool

    def __str__(self) -> str:
        return f"{'a pointer' if self.is_pointer else 'a number'} in {self.span}"


class Leak(NamedTuple):
    """The pointers in `span` are read in a way that is not followed, and fall to `privacy`."""

    span: Span
    privacy: Privacy

    def __str__(self) -> str:
        return str(self.span)


@attribute(_PRIVACIES, contributor=pointer_flow)
def privacy(q: Query, found: Object) -> Privacy:
    """Whether an object has escaped."""
    return Privacy.PRIVATE


@attribute(TARGETS, contributor=pointer_flow)
def stored(q: Query, cell: Cell) -> Targets | None:
    """The pointers that are written to just these bytes."""
    return NOWHERE


@attribute(CappedSet[Write](), contributor=pointer_flow)
def writes(q: Query, found: Object) -> frozenset[Write] | None:
    """The bytes of an object that are written."""
    return EMPTY


@attribute(CappedSet[Leak](), contributor=pointer_flow)
def leaks(q: Query, found: Object) -> frozenset[Leak] | None:
    """The bytes of an object from which pointers get away."""
    return EMPTY


def is_immutable(q: Query, found: Object) -> bool:
    if type(found) is ir.GlobalVariable:
        return found.is_constant and q.program.is_final_or_odr(found)
    return type(found) is ir.Function


def written_by_unknown_code(q: Query, found: Object) -> Targets:
    return NOWHERE if is_immutable(q, found) else UNKNOWN_AT[q.get(privacy, found)]


@attribute(TARGETS)
def readable(q: Query, cell: Cell) -> Targets | None:
    """The pointers that a load of these bytes may give."""
    found, span = cell
    held: Targets | None = written_by_unknown_code(q, found)
    q.blame(held, "unknown code may write it", because=(privacy, found, Privacy.PRIVATE))
    for write in () if held is MERGED else q.require(writes, found) or ():
        if not span.overlaps(write.span):
            continue
        if write.is_pointer:
            source = Cell(found, write.span)
            more = q.blame(q.require(stored, source), "it is written", because=(stored, source))
        else:
            because = (writes, found, Without(write))
            more = q.blame(OUTSIDE, "a number may be read as a pointer", because=because)
        held = TARGETS.meet(held, more)
    return held


@attribute(_PRIVACIES)
def privacy_of_contents(q: Query, cell: Cell) -> Privacy:
    """What becomes of a pointer that is written to these bytes."""
    found, span = cell
    level: Privacy = q.get(privacy, found)
    q.blame(level, "they are part of it", because=(privacy, found))
    for leak in () if level is Privacy.MERGED else q.require(leaks, found) or ():
        if leak.privacy < level and span.overlaps(leak.span):
            level = q.blame(leak.privacy, "they leak", because=(leaks, found, Without(leak)))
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
    q.contribute(writes, cell.object, Ordered([Write(cell.span, True)]), reason)
    q.contribute(stored, cell, value, reason, because=because)
    if len(value) > (UNKNOWN in value):
        level = q.get(privacy_of_contents, cell)
        release(q, value, level, reason, (privacy_of_contents, cell))


def write_numbers(q: Query, found: Object, spans: list[Span]) -> None:
    """A write of part of a pointer leaves one that may still point into the same object."""
    q.contribute(writes, found, Ordered([Write(each, False) for each in spans]), "it is written")
    pointer_size = q.program.data_layout.pointer_bits() // 8
    if partial := [each for each in spans if gcd(*each) % pointer_size]:
        leak(q, found, partial, Privacy.ESCAPED, "part of a pointer may be overwritten")


def leak(q: Query, found: Object, spans: list[Span], level: Privacy, reason: str) -> None:
    if level is not Privacy.PRIVATE:
        q.contribute(leaks, found, Ordered([Leak(each, level) for each in spans]), reason)


def access_numbers(
    q: Query, pointer: Targets, *, read: Iterable[Span] = (), written: Iterable[Span] = ()
) -> None:
    """Read and write what is not a pointer."""
    for found, where in pointer.items():
        if found is UNKNOWN:
            continue
        if spans := [each for span in read for each in spans_at(where, span)]:
            leak(q, found, spans, Privacy.ESCAPED, "a pointer may be read as a number")
        if not is_immutable(q, found):
            if spans := [each for span in written for each in spans_at(where, span)]:
                write_numbers(q, found, spans)
