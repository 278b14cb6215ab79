"""Cutting the end off a stack slot or a block from `malloc`, where nothing reaches it."""

from __future__ import annotations

from bisect import bisect_left
from functools import partial
from typing import NamedTuple

from attributor import ir
from attributor.attributes import (
    allocation,
    intrinsic,
    object_size,
    pointer_info,
    used_bytes,
    uses_of,
)
from attributor.engine import Query
from attributor.rewrites.plan import Plan

_AGGREGATES = (ir.ArrayType, ir.StructType)
_HEAP_ALIGN = 16  # a smaller block may be aligned less
_FRAME_ALIGN = 16  # to save no more than that is not worth what `dereferenceable` loses
_MAX_BLOCK = 1 << 30  # a larger request may be meant to fail
_SIZE_CLAIMS = ("dereferenceable", "dereferenceable_or_null")


class _Receivers(NamedTuple):
    """The values, and the arguments of callees at any depth, that point to an object."""

    pointers: dict[ir.Value, None]
    arguments: dict[ir.Argument, None]

    def operands(self) -> list[tuple[ir.Call, int]]:
        """Where calls take them now. An earlier edit may have made a new call of an `invoke`."""
        uses = ((use.user, use.index) for pointer in self.pointers for use in pointer.uses)
        return [(c, n) for c, n in uses if isinstance(c, ir.Call) and n < len(c.arguments)]


def shrink_allocations(plan: Plan) -> None:
    for function in plan.functions:
        for each in plan.live_in(function):
            if type(each) is ir.Alloca:
                if isinstance(each.allocated_type, _AGGREGATES) and not (each.count or each.flags):
                    _plan_slot(plan, each)
        for call in plan.calls_in(function):
            if call.callee.name == "malloc" and len(call.arguments) == 1:
                _plan_block(plan, call)


def _plan_slot(plan: Plan, slot: ir.Alloca) -> None:
    layout = plan.program.data_layout
    size, used = object_size(layout, slot), plan.q.get(used_bytes, slot)
    if size is not None and used < size and layout.is_known:
        start = _start_of(layout, slot.allocated_type, used)
        if _size(layout, start) + _FRAME_ALIGN < size and (receivers := _receivers(plan.q, slot)):
            plan.edits.later(partial(_shrink_slot, plan, slot, start, receivers))


def _plan_block(plan: Plan, call: ir.Call) -> None:
    block = allocation(plan.q, call)
    if block and block.size and (used := plan.q.get(used_bytes, call)) < block.size <= _MAX_BLOCK:
        size = used + -used % _HEAP_ALIGN
        if size < block.size and (receivers := _receivers(plan.q, call)):
            plan.edits.later(partial(_shrink_block, plan, call, block.size, size, receivers))


def _size(layout: ir.DataLayout, type: ir.Type) -> int:
    return layout.alloc_size(type) or 0


def _start_of(layout: ir.DataLayout, type: ir.Type, used: int) -> ir.Type:
    """The first elements or fields of a type that hold so many bytes.

    An array of bytes would do, but later passes choose by the type what to split and to protect.
    """
    if isinstance(type, ir.ArrayType):
        count = -(-used // _size(layout, type.element))
        return (
            ir.ArrayType(type.element, count)
            if count > 1
            else _start_of(layout, type.element, used)
        )
    if not isinstance(type, ir.StructType):
        return type
    fields, packed = type.fields, type.packed
    count = bisect_left(
        range(len(fields)), used, key=lambda n: _size(layout, ir.StructType(fields[:n], packed))
    )
    return (
        ir.StructType(fields[:count], packed) if count > 1 else _start_of(layout, fields[0], used)
    )


def _receivers(q: Query, target: ir.Instruction) -> _Receivers | None:
    """None if they are not all known, as when the solve is cut short."""
    found = _Receivers({}, {})
    roots: list[ir.Value] = [target]
    for root in roots:
        pointers = q.get(pointer_info, root).pointers
        if pointers is None:
            return None
        found.pointers.update(dict.fromkeys(pointers))
        for call, index in (use for pointer in pointers for use in uses_of(q, pointer)):
            if isinstance(call, ir.Call) and isinstance(callee := call.callee, ir.Function):
                found.pointers[call.operands[index]] = None  # it may be a load from a slot
                argument = callee.arguments[index]
                if not (
                    callee.is_declaration or argument.has("byval") or argument in found.arguments
                ):
                    found.arguments[argument] = None
                    roots.append(argument)
    return found


def _withdraw_sizes(receivers: _Receivers) -> None:
    """Take back what was promised of the whole object. The next round finds what still holds."""
    for call, index in receivers.operands():
        call.set_argument_attributes(index, call.argument_attributes[index].without(*_SIZE_CLAIMS))
    for argument in receivers.arguments:
        argument.attributes = argument.attributes.without(*_SIZE_CLAIMS)


def _shrink_slot(plan: Plan, slot: ir.Alloca, type: ir.Type, receivers: _Receivers) -> None:
    if not slot.is_attached:
        return
    layout = plan.program.data_layout
    size, name = _size(layout, type), slot.name and slot.name.removesuffix(".part") + ".part"
    _report(plan, slot, _size(layout, slot.allocated_type), size)
    _withdraw_sizes(receivers)
    for call, _ in receivers.operands():
        if intrinsic(call).startswith("lifetime.") and len(call.arguments) > 1:
            call.set_operand(0, ir.ConstantInt(call.operands[0].type, size))
    align = slot.align or layout.preferred_align(slot.allocated_type)
    smaller = ir.Alloca(type, align=align, address_space=slot.type.address_space, name=name)
    slot.block.insert(smaller, slot)
    for kind, node in slot.metadata.items():
        smaller.set_metadata(kind, node)
    slot.replace_uses(smaller)
    slot.erase()


def _shrink_block(plan: Plan, call: ir.Call, old: int, new: int, receivers: _Receivers) -> None:
    if call.is_attached:
        _report(plan, call, old, new)
        _withdraw_sizes(receivers)
        call.result_attributes = call.result_attributes.without(*_SIZE_CLAIMS)
        call.set_operand(0, ir.ConstantInt(call.operands[0].type, new))


def _report(plan: Plan, at: ir.Instruction, old: int, new: int) -> None:
    plan.reshaped[at.function] += 1
    plan.remark("AllocationShrunk", at, f"shrank an allocation from {old} to {new} bytes")
