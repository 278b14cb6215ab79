"""Moving small allocations that do not outlive their function to its stack frame."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from attributor.attributes import (
    FREE,
    _allocations,
    _flags,
    _liveness,
    _reachability,
    allocator_alignment,
    body,
    is_live,
    may_follow,
    noalias,
    norecurse,
    objects_of,
    pointer_info,
    precedes,
    use_list,
)
from attributor.attributes._accesses import NOT_RETURNED
from attributor.attributes._addresses import accessed_type
from attributor.attributes._shape import is_tail_result, may_repeat
from attributor.engine import FLAG, Input, Query, attribute
from attributor.ir import (
    READ,
    WRITE,
    Alloca,
    ArrayType,
    Call,
    Cast,
    ConstantNull,
    Function,
    Instruction,
    IntType,
    Invoke,
    MemoryAccess,
    PointerType,
    Store,
    Value,
    ZeroInitializer,
)
from attributor.rewrites._plan import Plan

_LEAST_ALIGN = 16
_MAX_ALIGN = 4096


class _Move(NamedTuple):
    call: Call
    size: int
    align: int
    is_zeroed: bool
    frees: list[Call]


def move_heap_to_stack(plan: Plan, max_size: int) -> None:
    for function in plan.functions:
        moves = []
        for call in plan.calls_in(function):
            if "alloc" in _allocations.kind(plan.q, call) and call.uses:
                move = _planned(plan.q, call, max_size)
                if isinstance(move, str):
                    plan.remark("HeapToStackFailed", call, f"left on the heap: {move}", "missed")
                else:
                    moves.append(move)
        if moves:
            plan.loses_grounds.add(function)
            plan.edits.later(partial(_apply_all, plan, function, moves))


def _planned(q: Query, call: Call, max_size: int) -> _Move | str:
    """The move, or why there can be none."""
    kind, size = _allocations.kind(q, call), _allocations.size(q, call)
    if not size or size > max_size:
        return f"its size is not a constant from 1 to {max_size}"
    if not kind & {"zeroed", "uninitialized"} or not isinstance(call.type, PointerType):
        return "its first contents are not known"
    if may_repeat(q, call.block):
        return "it is in a loop"
    if _gives_up_its_frame(q, call.function):
        return "the frame may be gone before the function's work is done"
    layout = q.program.data_layout
    if not layout.is_known or call.type.address_space not in (0, layout.alloca_address_space):
        return "it is not in the address space of the stack"
    info = q.get(pointer_info, call)
    if not q.get(noalias, call) or info.is_escaped or not info.claims & NOT_RETURNED:
        return "a pointer to it may outlive the function"
    frees = [each.site for each in info.accesses(FREE) or () if is_live(q, each.site)]
    own = [each for each in frees if isinstance(each, Call) and _frees_only(q, each, call)]
    if len(own) < len(frees):
        return "it may be freed by a callee, or by a call that may free something else"
    if _may_deepen_a_recursion(q, call, own):
        return "it may be in a recursion, in which each level would keep its slot"
    users = {each.site for kind in (READ, WRITE) for each in info.accesses(kind) or ()} - {*own}
    # A thread's stack is its own.
    if q.program.is_for_gpu and not all(_flags.never_synchronizes(q, each) for each in users):
        return "another thread may use it"
    align = _alignment(q, call, own)
    if align is None:
        return "it is not known how the allocator aligns it"
    return _Move(call, size, align, "zeroed" in kind, own)


def _may_deepen_a_recursion(q: Query, allocation: Call, frees: list[Call]) -> bool:
    """Whether the function recurses in plain sight, or may do so while it holds no block."""
    function = allocation.function
    if not q.get(_outside_recursion, function):
        return True
    return not q.get(norecurse, function) and any(
        _reachability.call_may_reach(q, call, function)
        for call in _liveness.reached_instructions(q, function)
        if isinstance(call, Call) and call is not allocation and call not in frees
        if not isinstance(call.callee, Function)
        or not precedes(q, allocation, call)
        or any(may_follow(q, free, call) for free in frees)
    )


@attribute(FLAG, inductive=True)
def _outside_recursion(q: Query, function: Function) -> bool:
    """No cycle of direct calls runs through the function, or one that it may be inlined into."""
    if function.has("noinline") and q.get(norecurse, function):
        return True
    return all(
        q.get(_outside_recursion, use.user.function)
        for use in use_list(q, function)
        if isinstance(use.user, Call) and use.user.is_callee(use)
    )


@Input
def _gives_up_its_frame(q: Query, function: Function) -> bool:
    return function.has("presplitcoroutine") or any(
        is_tail_result(each) for block in body(q, function) for each in block.instructions
    )


def _alignment(q: Query, call: Call, frees: list[Call]) -> int | None:
    """What the allocator promises; or, if it is silent, what all the uses of the block need."""
    align = allocator_alignment(q, call)
    if align is None:
        pointers = q.get(pointer_info, call).pointers
        if pointers is None or _allocations.operand_with(q, call, "allocalign"):
            return None
        users = [use.user for each in pointers for use in each.uses if use.user not in frees]
        if any(isinstance(each, Call) for each in users):
            return None
        needs = (_needed_alignment(q, each) for each in users if isinstance(each, MemoryAccess))
        align = max(needs, default=1)
    align = max(_LEAST_ALIGN, align)
    return align if align <= _MAX_ALIGN else None


def _needed_alignment(q: Query, access: MemoryAccess) -> int:
    return access.align or int(q.program.data_layout.abi_align(accessed_type(access)))


def _frees_only(q: Query, free: Call, allocation: Call) -> bool:
    pointer = _allocations.operand_with(q, free, "allocptr")
    if "free" not in _allocations.kind(q, free) or pointer is None:
        return False
    if _allocations.family(q, free) != _allocations.family(q, allocation):
        return False
    objects = objects_of(q, pointer)
    return objects is not None and all(
        each is allocation or isinstance(each, ConstantNull) for each in objects
    )


def move_to_stack(
    call: Call, frees: Iterable[Call], size: int, align: int, *, zeroed: bool = False
) -> None:
    """Replace an allocation by a slot in its function's frame, and erase its frees.

    The caller has shown that this is sound. The function's calls lose their `tail` marks.
    """
    first = call.function.entry.instructions[0]
    _replace_by_slot(_Move(call, size, align, zeroed, list(frees)), first)
    _drop_tail_marks(call.function)


def _apply_all(plan: Plan, function: Function, moves: list[_Move]) -> None:
    first = function.entry.instructions[0]
    for move in moves:
        # An invoke may have become a call, which the next round will find.
        if all(each.is_attached for each in (move.call, *move.frees)):
            message = f"moved an allocation of {move.size} bytes to the stack"
            plan.remark("HeapToStack", move.call, message)
            first = _replace_by_slot(move, first)
    _drop_tail_marks(function)


def _drop_tail_marks(function: Function) -> None:
    for call in function.instructions():
        if isinstance(call, Call) and call.tail == "tail":  # it promises to leave the frame alone
            call.tail = None


def _replace_by_slot(move: _Move, before: Instruction) -> Alloca:
    call, function = move.call, move.call.function
    type = ArrayType(IntType(8), move.size)
    space = function.module.data_layout.alloca_address_space
    slot = Alloca(
        type, align=move.align, address_space=space, name=call.name and f"{call.name}.stack"
    )
    function.entry.insert(slot, before)
    pointer: Value = slot
    if slot.type is not call.type:
        pointer = call.block.insert(Cast("addrspacecast", slot, call.type), call)
    if move.is_zeroed:
        call.block.insert(Store(ZeroInitializer(type), slot, align=move.align), call)
    call.replace_uses(pointer)
    for gone in (call, *move.frees):
        (gone.to_call() if isinstance(gone, Invoke) else gone).erase()
    return slot
