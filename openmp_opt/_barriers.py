"""Removing aligned barriers that order nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from attributor.attributes import (
    body,
    intrinsic,
    memory,
    nosync,
    objects_of,
)
from attributor.engine import CappedSet, Query, attribute
from attributor.ir import (
    Alloca,
    Block,
    Call,
    Fence,
    Function,
    GlobalVariable,
    Instruction,
    MemoryAccess,
    Value,
)
from openmp_opt._domains import reaching_kernels
from openmp_opt._kernels import kernels
from openmp_opt._round import Round
from openmp_opt._runtime import TEAM_BARRIER, is_runtime
from openmp_opt._verdicts import is_convergent

_ALIGNED = ("nvvm.barrier0", "nvvm.barrier.cta.sync.aligned.all")
_UNSEEN_SPACES = (4, 5)


def is_aligned_barrier(q: Query, call: Instruction) -> bool:
    """Whether all threads of the block make this very call together."""
    if not isinstance(call, Call) or call.is_terminator:
        return False
    if intrinsic(call).startswith(_ALIGNED) or call.callee.name == TEAM_BARRIER.name:
        return True
    # Only the call and its callee count: the calls inside a barrier are not barriers themselves.
    holders = (call, call.callee) if isinstance(call.callee, Function) else (call,)
    return any(
        "ompx_aligned_barrier" in str(each.attributes.get('"llvm.assume"', "")).split(",")
        for each in holders
    )


def _is_unseen(q: Query, pointer: Value) -> bool:
    if getattr(pointer.type, "address_space", 0) in _UNSEEN_SPACES:
        return True
    objects = objects_of(q, pointer)
    return objects is not None and all(
        isinstance(each, Alloca)
        or (isinstance(each, GlobalVariable) and (each.is_constant or each.thread_local))
        for each in objects
    )


def _is_quiet(q: Query, instruction: Instruction) -> bool:
    """Whether no other thread can tell when an instruction runs."""
    if isinstance(instruction, MemoryAccess):
        return not instruction.volatile and _is_unseen(q, instruction.pointer)
    if not isinstance(instruction, Call):
        return not isinstance(instruction, Fence) and instruction.opcode != "va_arg"
    name = intrinsic(instruction)
    if name.startswith(("assume", "dbg.", "lifetime.")):
        return True
    if name.startswith(("memset.", "memcpy.", "memmove.")):
        pointers = instruction.operands[: 1 if name.startswith("memset.") else 2]
        return q.get(nosync, instruction) and all(_is_unseen(q, each) for each in pointers)
    if is_convergent(q, instruction) or q.get(memory, instruction).access():
        return False
    return q.get(nosync, instruction)


def _dirty_blocks(
    starts: Iterable[Block],
    blocks: Sequence[Block],
    leaves_dirty: Callable[[Block], bool | None],
    following: Callable[[Block], Iterable[Block]],
) -> set[Block]:
    """The blocks that are entered, in one direction, after something that others can see."""
    dirty = set(starts)
    pending = [
        each
        for each in blocks
        if leaves_dirty(each) or (each in dirty and leaves_dirty(each) is None)
    ]
    for block in pending:
        for other in following(block):
            if other not in dirty:
                dirty.add(other)
                pending += [other] * (leaves_dirty(other) is None)
    return dirty


@attribute(CappedSet[Call]())
def needed_barriers(q: Query, function: Function) -> frozenset[Call] | None:
    """The aligned barriers of a function that may order something."""
    blocks = body(q, function)
    is_kernel = (
        function in kernels(q, function.module) and q.get(reaching_kernels, function) is not None
    )
    events = {
        block: [
            (each, is_barrier)
            for each in block.instructions
            if (is_barrier := is_aligned_barrier(q, each)) or not _is_quiet(q, each)
        ]
        for block in blocks
    }

    def ends_dirty(block: Block) -> bool | None:
        return not events[block][-1][1] if events[block] else None

    def has_access(block: Block) -> bool | None:
        return any(not is_barrier for _, is_barrier in events[block]) or None

    exits = [] if is_kernel else [block for block in blocks if not block.successors]
    entry = [] if is_kernel else [function.entry]
    before = _dirty_blocks(entry, blocks, ends_dirty, lambda block: block.successors)
    after = _dirty_blocks(exits, blocks, has_access, lambda block: block.predecessors)
    needed = []
    for block, listed in events.items():
        last_access = max(
            (n for n, (_, is_barrier) in enumerate(listed) if not is_barrier), default=-1
        )
        for index, (call, is_barrier) in enumerate(listed):
            if is_barrier and isinstance(call, Call):
                follows_access = not listed[index - 1][1] if index else block in before
                if call.uses or (follows_access and (index < last_access or block in after)):
                    needed.append(call)
    return frozenset(needed)


def remove_barriers(round: Round) -> None:
    q = round.q
    for function in q.program.definitions:
        if is_runtime(function) or not q.program.may_change(function) or _is_a_barrier(function):
            continue
        barriers = [each for each in function.instructions() if is_aligned_barrier(q, each)]
        needed = q.get(needed_barriers, function) if barriers else None
        for call in barriers:
            if needed is not None and call not in needed:
                round.remark("passed", 190, call, "removed a barrier that orders nothing")
                round.later(call.erase)


def _is_a_barrier(function: Function) -> bool:
    return "ompx_aligned_barrier" in str(function.attributes.get('"llvm.assume"', ""))
