"""Telling a GPU's back end which memory an access touches, and that it does not change.

A flat access costs more than one in a named address space, since the hardware must find the space
first. An invariant load may go through the scalar cache or the read-only one.
"""

from __future__ import annotations

from collections.abc import Iterator, Set
from functools import cache, partial
from itertools import groupby
from typing import Any

from attributor import ir
from attributor.attributes import Edits, address_spaces, invariant_memory
from attributor.engine import Query
from attributor.rewrites.plan import Plan

# AMDGPU and NVPTX number these alike.
_FLAT, _GLOBAL, _SHARED, _CONSTANT, _PRIVATE = 0, 1, 3, 4, 5
_NAMES = {_GLOBAL: "global", _SHARED: "shared", _CONSTANT: "constant", _PRIVATE: "private"}
_EXCLUDED, _INVARIANT = "noalias.addrspace", "invariant.load"


def refine_gpu_accesses(q: Query, edits: Edits) -> None:
    """Queue what the `attributor` pass does last on a GPU, for a pass of your own.

    Flat accesses get their address space or `!noalias.addrspace`, and loads `!invariant.load`.
    """
    plan = Plan(q, edits, ())
    narrow_flat_accesses(plan)
    mark_invariant_loads(plan)


def has_flat_accesses(module: ir.Module) -> bool:
    """Whether the target is a GPU whose address spaces are known here."""
    return module.triple.startswith(("amdgcn", "nvptx"))


def mark_invariant_loads(plan: Plan) -> None:
    mark = ir.MDNode([])
    for load in _accesses(plan):
        is_plain = isinstance(load, ir.Load) and not load.volatile and not load.ordering
        # The back ends know the other spaces to be constant, or have no use for the mark there.
        if is_plain and _space_of(load.pointer) in (_FLAT, _GLOBAL):
            if _INVARIANT not in load.metadata and plan.q.get(invariant_memory, load.pointer):
                plan.remark("InvariantLoad", load, "the memory does not change during a launch")
                plan.edits.later(partial(load.set_metadata, _INVARIANT, mark))


def narrow_flat_accesses(plan: Plan) -> None:
    narrowing, module, node_of = _Narrowing(), plan.program.module, cache(ir.MDNode)
    for access in _accesses(plan):
        is_flat = _space_of(access.pointer) == _FLAT
        spaces = plan.q.get(address_spaces, access.pointer) if is_flat else None
        if not spaces or not _NAMES.keys() >= spaces:
            continue
        if (space := _space_for(access, spaces, module)) is not None:
            plan.remark("AddressSpace", access, f"a flat access is to {_NAMES[space]} memory")
            plan.edits.later(partial(narrowing.redirect, access, space))
        elif _EXCLUDED not in access.metadata and module.dialect.supports(f"!{_EXCLUDED}"):
            if excluded := _ranges_without(spaces):
                plan.edits.later(partial(access.set_metadata, _EXCLUDED, node_of(excluded)))
    plan.edits.later(narrowing.erase_unused)


def _accesses(plan: Plan) -> Iterator[ir.MemoryAccess]:
    for function in plan.callees_first if has_flat_accesses(plan.program.module) else ():
        if not function.has("optnone"):
            yield from (e for e in plan.live_in(function) if isinstance(e, ir.MemoryAccess))


def _space_of(pointer: ir.Value) -> int:
    assert isinstance(pointer.type, ir.PointerType)
    return pointer.type.address_space


def _space_for(access: ir.MemoryAccess, spaces: Set[int], module: ir.Module) -> int | None:
    """The one space that has all that an access may touch, if it has such an access too."""
    if spaces == {_GLOBAL, _CONSTANT} and module.triple.startswith("amdgcn"):
        spaces = {_GLOBAL}  # its constant memory is a part of that
    space, *others = spaces
    if others or access.volatile or (access.ordering and space not in (_GLOBAL, _SHARED)):
        return None
    return None if space == _CONSTANT and not isinstance(access, ir.Load) else space


def _ranges_without(spaces: Set[int]) -> tuple[ir.Constant, ...]:
    """The bounds of the ranges of named spaces in which no object of these spaces is allocated."""
    device_wide = {_GLOBAL, _CONSTANT}  # a pointer into one may be cast from the other
    possible = {*spaces, *(() if device_wide.isdisjoint(spaces) else device_wide)}
    bounds: list[int] = []
    for is_excluded, run in groupby(
        range(max(_NAMES) + 1), (_NAMES.keys() - possible).__contains__
    ):
        numbers = list(run)
        bounds += [numbers[0], numbers[-1] + 1] * is_excluded
    return tuple(ir.ConstantInt(ir.IntType(32), bound) for bound in bounds)


class _Narrowing:
    """Makes the twins of flat pointers in another address space, each at most once.

    A pointer is cast where it arises, and its offsets are taken anew from that. So one cast serves
    many accesses, and the offsets can fold into them.
    """

    def __init__(self) -> None:
        self._twins: dict[tuple[ir.Value, int], ir.Value] = {}

    def redirect(self, access: ir.MemoryAccess, space: int) -> None:
        chain = [access.pointer]
        while (chain[-1], space) not in self._twins and _is_offset_in_bounds(chain[-1]):
            chain.append(chain[-1].operands[0])
        if isinstance(root := chain.pop(), ir.Instruction) and root.is_terminator:
            return  # no one place follows it
        if (root, space) not in self._twins:
            self._twins[root, space] = _cast(root, space)
        twin = self._twins[root, space]
        for offset in reversed(chain):
            twin = self._twins[offset, space] = _same_offset(offset, twin)
        access.set_pointer(twin)

    def erase_unused(self) -> None:
        for flat, _ in reversed(self._twins):
            if isinstance(flat, ir.Cast | ir.GetElementPtr) and not flat.uses:
                flat.erase()


def _is_offset_in_bounds(pointer: ir.Value) -> bool:
    """Only a pointer into the object is sure to survive a cast."""
    return isinstance(pointer, ir.GetElementPtr | ir.ConstantExpr) and "inbounds" in pointer.flags


def _cast(flat: ir.Value, space: int) -> ir.Value:
    type = ir.PointerType(space)
    if isinstance(flat, ir.Cast | ir.ConstantExpr) and flat.opcode == "addrspacecast":
        if flat.operands[0].type is type:
            return flat.operands[0]
    if isinstance(flat, ir.Constant):
        return ir.ConstantExpr("addrspacecast", type, [flat])
    name = flat.name and f"{flat.name}.{_NAMES[space]}"
    return _put_after(flat, ir.Cast("addrspacecast", flat, type, name=name))


def _same_offset(flat: Any, base: Any) -> ir.Value:
    """The twin of a `getelementptr`, which is a constant if that is one."""
    type, indices, flags = flat.source_type, flat.operands[1:], ["inbounds"]
    if isinstance(flat, ir.Constant):
        return ir.ConstantExpr(
            "getelementptr", base.type, [base, *indices], flags=flags, source_type=type
        )
    name = flat.name and f"{flat.name}.{_NAMES[_space_of(base)]}"
    return _put_after(flat, ir.GetElementPtr(type, base, indices, flags=flags, name=name))


def _put_after(value: Any, new: ir.Instruction) -> ir.Instruction:
    """Insert at the first place after an argument or instruction that parts no phis or slots."""
    before: Any = (
        value.next if isinstance(value, ir.Instruction) else value.function.entry.instructions[0]
    )
    while isinstance(before, ir.Phi | ir.Alloca | ir.LandingPad):
        before = before.next
    before.block.insert(new, before)
    return new
