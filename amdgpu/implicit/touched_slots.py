"""Following the pointer to the implicit arguments, to the slots that are touched through it.

A touch is charged to the function that obtains the pointer: from the intrinsic, or from a callee
that returns it. So a helper that is handed the pointer, or hands it back, costs each caller only
what that caller does with it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import reduce
from typing import NamedTuple

from amdgpu.bodies import calls_in
from amdgpu.implicit.call_edges import edges_of, outward_calls, pointer_targets
from amdgpu.implicit.inputs import ALL, IMPLICITARG, INPUTS, SLOT_SIZE, implicit_base, slots
from amdgpu.targets import is_entry_point
from attributor import ir
from attributor.attributes import (
    Access,
    PointerInfo,
    accessed_type,
    describe,
    integer_range,
    intrinsic,
    is_reached,
    pointer_info,
    stripped,
)
from attributor.engine import EMPTY, CappedSet, Query, attribute

Offsets = frozenset[int] | None
_OFFSETS = CappedSet[int](8)
_FAR = 1 << 31  # an offset past this may wrap around in a 32-bit address space
_ANYWHERE = range(-_FAR, _FAR)
_POINTER = "the pointer to the implicit arguments"


class _Touch(NamedTuple):
    bytes: range
    reason: str
    at: ir.Instruction


@attribute(INPUTS)
def untouched_slots(q: Query, function: ir.Function) -> int:
    """The inputs that are not touched through a pointer that the function obtains."""
    untouched = ALL
    for call, offsets in _roots(q, function):
        for bytes, reason, at in _touches(q, call, offsets):
            untouched &= q.blame(ALL & ~_inputs_within(q, bytes), reason, at=at)
    return untouched


def _inputs_within(q: Query, bytes: range) -> int:
    """The inputs of which some byte lies in a range."""
    offsets = ((bit, offset) for bit, (offset, _) in slots(q, q.program.module).items())
    touched = sum(bit for bit, at in offsets if bytes.start < at + SLOT_SIZE and at < bytes.stop)
    return touched | IMPLICITARG * (bytes.stop > 0)


def slots_handed_out(q: Query, function: ir.Function) -> int:
    """Every slot if the function returns the pointer to them, which an unseen caller may use."""
    return 0 if q.get(returned_offsets, function) == EMPTY else sum(slots(q, function.module))


def _roots(q: Query, function: ir.Function) -> Iterator[tuple[ir.Call, Offsets]]:
    """The calls that give the pointer, each with its offsets from the first implicit argument."""
    for call in calls_in(q, function):
        if (name := intrinsic(call)) == "amdgcn.implicitarg.ptr":
            yield call, frozenset([0])
        elif name == "amdgcn.kernarg.segment.ptr" and is_entry_point(function):
            yield call, frozenset([-implicit_base(function)])
    for call in outward_calls(q, function):
        if (offsets := _returned_by_call(q, call)) != EMPTY:
            yield call, offsets


def _returned_by_call(q: Query, call: ir.Call) -> Offsets:
    if (edges := edges_of(q, call)) is None:
        return q.get(returned_offsets, call.function.module)
    if _returned_by_any(q, (edge.callee for edge in edges if edge.is_callback)) != EMPTY:
        return None
    return _returned_by_any(q, (edge.callee for edge in edges))


def _returned_by_any(q: Query, functions: Iterable[ir.Function]) -> Offsets:
    return reduce(_OFFSETS.meet, [EMPTY, *(q.get(returned_offsets, each) for each in functions)])


@attribute(_OFFSETS)
def returned_offsets(q: Query, position: ir.Function | ir.Module) -> Offsets:
    """The offsets at which a function returns the pointer; for a module, any that it points to.

    A pointer that is returned inside another type has escaped, and is charged where that happens.
    """
    if isinstance(position, ir.Module):
        return _returned_by_any(q, pointer_targets(q, position))
    found: set[int] = set()
    for call, offsets in _roots(q, position) if _is_pointer(position.return_type) else ():
        returned = q.get(pointer_info, call).returned if _is_pointer(call.type) else None
        if returned is None or (returned and offsets is None):
            return None
        found.update(a + b for a in returned for b in offsets or ())
    return _OFFSETS.meet(EMPTY, frozenset(found))


def _is_pointer(type: ir.Type) -> bool:
    return isinstance(type, ir.PointerType)


def _touches(q: Query, root: ir.Call, offsets: Offsets) -> Iterator[_Touch]:
    if not _is_pointer(root.type):
        yield _Touch(_ANYWHERE, f"{_POINTER} comes back as another type", root)
        return
    if not str(q.program.data_layout):  # llc will use its own, in which fields lie elsewhere
        yield _Touch(_ANYWHERE, "the module has no data layout to give offsets", root)
        return
    info = q.get(pointer_info, root)
    reads, writes = info.accesses(ir.READ), info.accesses(ir.WRITE)
    if reads is None or writes is None or info.is_escaped:
        yield _Touch(_ANYWHERE, f"{_POINTER} escapes", next(iter(info.escapes or ()), root))
        return
    # Only live accesses count, since device libraries branch on the code object version.
    for access in (each for each in (*reads, *writes) if is_reached(q, each.site)):
        site, extent = access.site, _extent(q, info, access)
        if extent is None or offsets is None:
            yield _Touch(_ANYWHERE, f"{_POINTER} is used at an offset that is not known", site)
            continue
        verb = "reads" if access.kind == ir.READ else "writes"
        inner = access.span.instruction if access.span else site
        by = "" if inner is site else f", by {describe(inner)}"
        for offset in sorted(offsets) if extent else ():
            start, end = extent.start + offset, extent.stop + offset
            if max(-start, end) >= _FAR:
                yield _Touch(_ANYWHERE, f"it {verb} the implicit arguments without bound", site)
            else:
                reason = f"it {verb} bytes {start} to {end - 1} of the implicit arguments{by}"
                yield _Touch(range(start, end), reason, site)


def _extent(q: Query, info: PointerInfo, access: Access) -> range | None:
    """The bytes of an access, from the root: what its span and its indices' ranges both allow."""
    ranged = _extent_by_ranges(q, info, access.site)
    if access.span is None:
        return ranged
    start, end = access.span.offset, access.span.offset + access.span.size
    if ranged is not None:
        start, end = max(start, ranged.start), min(end, ranged.stop)
    return range(start, end)


def _extent_by_ranges(q: Query, info: PointerInfo, site: ir.Instruction) -> range | None:
    layout = q.program.data_layout
    if not isinstance(site, ir.MemoryAccess) or info.pointers is None:
        return None
    address = stripped(layout, site.pointer)
    bases, size = info.pointers.get(address.base), layout.store_size(accessed_type(site))
    if not bases or address.offset is None or size is None:
        return None
    low, high = min(bases) + address.offset, max(bases) + address.offset
    for index, scale in address.indices:
        bounds = q.get(integer_range, index)
        if bounds is None:  # never computed
            return range(0)
        if not bounds.bits:
            return None
        ends = [scale * end for end in bounds.signed]
        low, high = low + min(ends), high + max(ends)
    return range(low, high + size) if max(-low, high) < _FAR else None
