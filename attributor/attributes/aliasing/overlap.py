"""Whether two points-to sets have a byte in common. One object may have several names."""

from __future__ import annotations

from attributor import ir
from attributor.attributes.aliasing import callees, cells
from attributor.attributes.aliasing.cells import Privacy
from attributor.attributes.aliasing.offsets import Offsets, Span, spans_at
from attributor.attributes.aliasing.points_to import callees_of
from attributor.attributes.aliasing.targets import UNKNOWN, Object, Targets
from attributor.engine import Query
from attributor.graphs import closure


def targets_overlap(q: Query, a: Targets, size_a: int, b: Targets, size_b: int) -> bool:
    """Whether accesses of these sizes, through pointers with these targets, may share a byte."""
    for one, other, size, other_size in ((a, b, size_a, size_b), (b, a, size_b, size_a)):
        if UNKNOWN in other and any(_is_only_returned(q, each) for each in one):
            return True  # its callers know it by other names, and any of those may escape
        for found, where in one.items():
            for name in _inner_names(q, found):
                if name in other and offsets_overlap(where, size, other[name], other_size):
                    return True
    return any(may_stand_for(q, x, y) for x in a for y in b)


def offsets_overlap(a: Offsets, size_a: int, b: Offsets, size_b: int) -> bool:
    """Whether accesses of these sizes, at these offsets into one object, may share a byte."""
    touched = spans_at(b, Span(0, 0, size_b))
    return any(x.overlaps(y) for x in spans_at(a, Span(0, 0, size_a)) for y in touched)


def may_stand_for(q: Query, x: Object, y: Object) -> bool:
    """Whether a pointer into `x` may be one into `y`, whatever their offsets say."""
    if x is UNKNOWN or y is UNKNOWN:
        return _is_known_outside(q, x) and _is_known_outside(q, y)
    if x is y or not (isinstance(x, ir.GlobalValue) and isinstance(y, ir.GlobalValue)):
        return False
    if not (q.program.is_final_or_odr(x) and q.program.is_final_or_odr(y)):
        # The linker may make one a second name of the other.
        if _is_known_outside(q, x) and _is_known_outside(q, y):
            return True
    return _may_be_merged(x, y)


def _is_known_outside(q: Query, found: Object) -> bool:
    if found is UNKNOWN or _is_mergeable(found):  # unknown code may have an equal constant
        return True
    return q.get(cells.privacy, found) is not Privacy.PRIVATE


def _is_read_only(found: Object) -> bool:
    return found.is_constant if type(found) is ir.GlobalVariable else type(found) is ir.Function


def _is_mergeable(found: Object) -> bool:
    return isinstance(found, ir.GlobalValue) and bool(found.unnamed_addr) and _is_read_only(found)


def _may_be_merged(x: ir.GlobalValue, y: ir.GlobalValue) -> bool:
    """A constant whose address means nothing may share an equal one, or the end of a string."""
    if type(x) is not type(y) or not (_is_read_only(x) and _is_read_only(y)):
        return False
    if not (_is_mergeable(x) or _is_mergeable(y)):
        return False
    a, b = (getattr(each, "initializer", None) for each in (x, y))
    if isinstance(a, ir.ConstantString) and isinstance(b, ir.ConstantString):
        return a.data.endswith(b.data) or b.data.endswith(a.data)
    return True


def _is_only_returned(q: Query, found: Object) -> bool:
    return isinstance(found, ir.Call) and found in callees.only_returned(q, found.function)


def _inner_names(q: Query, found: Object) -> list[Object]:
    """An object's name, and those that it had in the wrappers that allocated it."""

    def wrapped(name: Object) -> list[Object]:
        functions = callees_of(q, name).functions if isinstance(name, ir.Call) else ()
        followed = (each for each in functions if callees.is_followed(q, each))
        return [site for each in followed for site in callees.only_returned(q, each)]

    return closure([found], wrapped)
