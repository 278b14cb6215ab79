"""Moving small allocations that do not outlive their function to its stack frame."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from attributor import ir
from attributor.attributes import (
    FREE,
    Allocation,
    accessed_type,
    all_instructions,
    allocation,
    allocator_alignment,
    freed_pointer,
    is_live,
    is_tail_result,
    may_follow,
    may_repeat,
    may_run_during,
    never_synchronizes,
    noalias,
    norecurse,
    objects_of,
    outside_recursion,
    pointer_info,
    precedes,
    reached_instructions,
    uses_of,
)
from attributor.engine import Input, Query
from attributor.rewrites.plan import Plan

_LEAST_ALIGN = 16
_MAX_ALIGN = 4096


class _Move(NamedTuple):
    call: ir.Call
    size: int
    align: int
    is_zeroed: bool
    frees: list[ir.Call]


def move_heap_to_stack(plan: Plan, max_size: int) -> None:
    for function in plan.functions:
        moves = []
        for call in plan.calls_in(function):
            if (block := allocation(plan.q, call)) and call.uses:
                move = _planned(plan.q, call, block, max_size)
                if isinstance(move, str):
                    plan.remark("HeapToStackFailed", call, f"left on the heap: {move}", "missed")
                else:
                    moves.append(move)
        if moves:
            plan.reshaped[function] += 1
            plan.edits.later(partial(_apply_all, plan, function, moves))


def _planned(q: Query, call: ir.Call, block: Allocation, max_size: int) -> _Move | str:
    """The move, or why there can be none."""
    if not block.size or block.size > max_size:
        return f"its size is not a constant from 1 to {max_size}"
    if block.contents is None or not isinstance(call.type, ir.PointerType):
        return "its first contents are not known"
    if may_repeat(q, call.block):
        return "it is in a loop"
    if _gives_up_its_frame(q, call.function):
        return "the frame may be gone before the function's work is done"
    layout = q.program.data_layout
    if not layout.is_known or call.type.address_space not in (0, layout.alloca_address_space):
        return "it is not in the address space of the stack"
    info = q.get(pointer_info, call)
    if not q.get(noalias, call) or info.is_escaped or info.is_returned:
        return "a pointer to it may outlive the function"
    frees = [each.site for each in info.accesses(FREE) or () if is_live(q, each.site)]
    own = [
        each for each in frees if isinstance(each, ir.Call) and _frees_only(q, each, call, block)
    ]
    if len(own) < len(frees):
        return "it may be freed by a callee, or by a call that may free something else"
    if _may_deepen_a_recursion(q, call, own):
        return "it may be in a recursion, in which each level would keep its slot"
    users = {each.site for kind in (ir.READ, ir.WRITE) for each in info.accesses(kind) or ()}
    # A thread's stack is its own.
    if q.program.is_for_gpu and not all(never_synchronizes(q, each) for each in users - {*own}):
        return "another thread may use it"
    align = _alignment(q, call, block, own)
    if align is None:
        return "it is not known how the allocator aligns it"
    return _Move(call, block.size, align, block.contents == "zeroed", own)


def _may_deepen_a_recursion(q: Query, allocating: ir.Call, frees: list[ir.Call]) -> bool:
    """Whether the function recurses in plain sight, or may do so while it holds no block."""
    function = allocating.function
    if not q.get(outside_recursion, function):
        return True
    return not q.get(norecurse, function) and any(
        may_run_during(q, call, function)
        for call in reached_instructions(q, function)
        if isinstance(call, ir.Call) and call is not allocating and call not in frees
        if not isinstance(call.callee, ir.Function)
        or not precedes(q, allocating, call)
        or any(may_follow(q, free, call) for free in frees)
    )


@Input
def _gives_up_its_frame(q: Query, function: ir.Function) -> bool:
    instructions = all_instructions(q, function)
    return function.has("presplitcoroutine") or any(map(is_tail_result, instructions))


def _alignment(q: Query, call: ir.Call, block: Allocation, frees: list[ir.Call]) -> int | None:
    """What the allocator promises; or, if it is silent, what all the uses of the block need."""
    align = allocator_alignment(q, call)
    if align is None:
        pointers = q.get(pointer_info, call).pointers
        if pointers is None or block.has_alignment_operand:
            return None
        users = [user for each in pointers for user, _ in uses_of(q, each) if user not in frees]
        if any(isinstance(each, ir.Call) for each in users):
            return None
        accesses = (each for each in users if isinstance(each, ir.MemoryAccess))
        abi_align = q.program.data_layout.abi_align
        align = max((each.align or abi_align(accessed_type(each)) for each in accesses), default=1)
    align = max(_LEAST_ALIGN, align)
    return align if align <= _MAX_ALIGN else None


def _frees_only(q: Query, free: ir.Call, call: ir.Call, block: Allocation) -> bool:
    pointer = freed_pointer(q, free, block.family)
    objects = None if pointer is None else objects_of(q, pointer)
    return objects is not None and all(
        each is call or isinstance(each, ir.ConstantNull) for each in objects
    )


def move_to_stack(
    call: ir.Call, frees: Iterable[ir.Call], size: int, align: int, *, zeroed: bool = False
) -> None:
    """Replace an allocation by a slot in its function's frame, and erase its frees.

    The caller has shown that this is sound. The function's calls lose their `tail` marks.
    """
    first = call.function.entry.instructions[0]
    _replace_by_slot(_Move(call, size, align, zeroed, list(frees)), first)
    _drop_tail_marks(call.function)


def _apply_all(plan: Plan, function: ir.Function, moves: list[_Move]) -> None:
    first = function.entry.instructions[0]
    for move in moves:
        # An invoke may have become a call, which the next round will find.
        if all(each.is_attached for each in (move.call, *move.frees)):
            message = f"moved an allocation of {move.size} bytes to the stack"
            plan.remark("HeapToStack", move.call, message)
            first = _replace_by_slot(move, first)
    _drop_tail_marks(function)


def _drop_tail_marks(function: ir.Function) -> None:
    """`tail` promises that a call leaves the frame alone."""
    for call in function.instructions():
        if isinstance(call, ir.Call) and call.tail == "tail":
            call.tail = None


def _replace_by_slot(move: _Move, before: ir.Instruction) -> ir.Alloca:
    call, function = move.call, move.call.function
    type = ir.ArrayType(ir.IntType(8), move.size)
    space = function.module.data_layout.alloca_address_space
    slot = ir.Alloca(
        type, align=move.align, address_space=space, name=call.name and f"{call.name}.stack"
    )
    function.entry.insert(slot, before)
    pointer: ir.Value = slot
    if slot.type is not call.type:
        pointer = call.block.insert(ir.Cast("addrspacecast", slot, call.type), call)
    if move.is_zeroed:
        call.block.insert(ir.Store(ir.ZeroInitializer(type), slot, align=move.align), call)
    call.replace_uses(pointer)
    for gone in (call, *move.frees):
        (gone.to_call() if isinstance(gone, ir.Invoke) else gone).erase()
    return slot
