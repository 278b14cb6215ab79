"""Following the pointer to the implicit arguments, to the slots that are touched through it.

A touch is charged to the function that obtains the pointer: from the intrinsic, or from a callee
that returns it. So a helper that is handed the pointer, or hands it back, costs each caller only
what that caller does with it.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from amdgpu.implicit._bodies import scanned, version_of
from amdgpu.implicit._edges import Edges, edges_of, pointer_targets
from amdgpu.implicit._inputs import ALL, IMPLICITARG, INPUTS, all_slots, slots_within
from amdgpu.implicit._kernargs import implicit_base
from attributor.attributes import (
    Access,
    PointerInfo,
    describe,
    integer_range,
    intrinsic,
    is_live,
    pointer_info,
    stripped,
)
from attributor.engine import CappedSet, Query, attribute
from attributor.ir import (
    READ,
    WRITE,
    Call,
    Function,
    Instruction,
    Load,
    MemoryAccess,
    Module,
    PointerType,
)

Offsets = frozenset[int] | None
_OFFSETS = CappedSet[int](8)
_FAR = 1 << 31  # an offset past this may wrap around in a 32-bit address space


class _Root(NamedTuple):
    """A call that gives the pointer, at one of `offsets` from the first implicit argument."""

    call: Call
    offsets: Offsets


class _Touch(NamedTuple):
    """`bytes` is a half-open range, or None for any."""

    bytes: tuple[int, int] | None
    reason: str
    at: Instruction


def _roots(q: Query, function: Function) -> Iterator[_Root]:
    summary = scanned(q, function)
    for call in summary.roots:
        is_implicit = intrinsic(call) == "amdgcn.implicitarg.ptr"
        yield _Root(call, frozenset([0 if is_implicit else -implicit_base(function)]))
    for call in summary.calls:
        offsets = _returned_by_call(q, call)
        if offsets != _OFFSETS.best:
            yield _Root(call, offsets if isinstance(call.type, PointerType) else None)


def _returned_by_call(q: Query, call: Call) -> Offsets:
    edges = edges_of(q, call)
    if edges is None:
        return q.get(returned_offsets, call.function.module)
    offsets: Offsets = _OFFSETS.best
    for edge in edges:
        returned = returned_by(q, edge.callee)
        if edge.is_callback and returned != _OFFSETS.best:
            return None
        offsets = _OFFSETS.meet(offsets, returned)
    return offsets


def returned_by(q: Query, function: Function) -> Offsets:
    """`returned_offsets`, without a node where the answer is plain."""
    return q.get(returned_offsets, function) if _returns_pointer(function) else _OFFSETS.best


def _returns_pointer(function: Function) -> bool:
    return isinstance(function.return_type, PointerType) and not function.is_declaration


def may_be_handed_the_pointer(calls: Edges) -> bool:
    """Whether any of some calls might return it, by the look of their callees."""
    for _, edges in calls:
        if edges is None:
            return True
        for edge in edges:
            if _returns_pointer(edge.callee):
                return True
    return False


@attribute(_OFFSETS)
def returned_offsets(q: Query, position: Function | Module) -> Offsets:
    """The offsets at which a function returns the pointer; for a module, any that it points to."""
    offsets: Offsets = _OFFSETS.best
    if isinstance(position, Module):
        for function in pointer_targets(q, position):
            offsets = _OFFSETS.meet(offsets, returned_by(q, function))
        return offsets
    for root in _roots(q, position):
        if not isinstance(root.call.type, PointerType):
            return None
        returned = q.get(pointer_info, root.call).returned
        if returned is None or (returned and root.offsets is None):
            return None
        sums = frozenset(a + b for a in returned for b in root.offsets or ())
        offsets = _OFFSETS.meet(offsets, sums)
    return offsets


@attribute(INPUTS)
def untouched_slots(q: Query, function: Function) -> int:
    """The inputs that are not touched through a pointer that the function obtains."""
    version = version_of(q, function.module)
    untouched = ALL
    for root in _roots(q, function):
        for touch in _touches(q, root):
            if touch.bytes is None:
                touched = all_slots(version) | IMPLICITARG
            else:
                touched = slots_within(version, *touch.bytes) | IMPLICITARG * (touch.bytes[1] > 0)
            if touched & untouched:
                untouched &= q.blame(ALL & ~touched, touch.reason, at=touch.at)
    return untouched


def _touches(q: Query, root: _Root) -> Iterator[_Touch]:
    lost = "the pointer to the implicit arguments"
    if not isinstance(root.call.type, PointerType):
        yield _Touch(None, f"{lost} comes back as another type", root.call)
        return
    if not str(q.program.data_layout):  # llc will use its own, in which fields lie elsewhere
        yield _Touch(None, "the module has no data layout to give offsets", root.call)
        return
    info = q.get(pointer_info, root.call)
    reads, writes = info.accesses(READ), info.accesses(WRITE)
    if reads is None or writes is None or info.is_escaped:
        where = next(iter(info.escapes or ()), root.call)
        yield _Touch(None, f"{lost} escapes", where)
        return
    for access in (*reads, *writes):
        if not is_live(q, access.site):  # device libraries branch on the code object version
            continue
        extent = _extent(q, info, access)
        if extent is None or root.offsets is None:
            yield _Touch(None, f"{lost} is used at an offset that is not known", access.site)
            continue
        verb = "reads" if access.kind == READ else "writes"
        inner = access.span.instruction if access.span else access.site
        by = "" if inner is access.site else f", by {describe(inner)}"
        for offset in sorted(root.offsets):
            start, end = extent[0] + offset, extent[1] + offset
            if start >= end:
                continue
            if max(-start, end) >= _FAR:
                yield _Touch(None, f"it {verb} the implicit arguments without bound", access.site)
            else:
                reason = f"it {verb} bytes {start} to {end - 1} of the implicit arguments{by}"
                yield _Touch((start, end), reason, access.site)


def _extent(q: Query, info: PointerInfo, access: Access) -> tuple[int, int] | None:
    """The bytes of an access, from the root: what its span and its indices' ranges both allow."""
    ranged = _extent_by_ranges(q, info, access.site)
    if access.span is None:
        return ranged
    start, end = access.span.offset, access.span.offset + access.span.size
    return (max(start, ranged[0]), min(end, ranged[1])) if ranged else (start, end)


def _extent_by_ranges(q: Query, info: PointerInfo, site: Instruction) -> tuple[int, int] | None:
    layout = q.program.data_layout
    if not isinstance(site, MemoryAccess) or info.pointers is None:
        return None
    address = stripped(layout, site.pointer)
    bases = info.pointers.get(address.base)
    moved = site if isinstance(site, Load) else site.operands[site.opcode != "store"]
    size = layout.store_size(moved.type)
    if not bases or address.offset is None or size is None:
        return None
    low, high = min(bases) + address.offset, max(bases) + address.offset
    for index, scale in address.indices:
        bounds = q.get(integer_range, index)
        if bounds is None:  # never computed
            return 0, 0
        if not bounds.bits:
            return None
        ends = [scale * end for end in bounds.signed]
        low, high = low + min(ends), high + max(ends)
    return (low, high + size) if max(-low, high) < _FAR else None
