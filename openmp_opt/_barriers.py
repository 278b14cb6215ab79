"""Removing aligned barriers that order nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from attributor.attributes import (
    body,
    intrinsic,
    memory,
    nosync,
    objects_of,
)
from attributor.engine import FLAG, CappedSet, Query, attribute
from attributor.ir import (
    Alloca,
    Call,
    Fence,
    Function,
    GlobalVariable,
    Instruction,
    MemoryAccess,
    Unreachable,
    Value,
)
from openmp_opt._bodies import has_hidden_code
from openmp_opt._domains import reaching_kernels
from openmp_opt._kernels import calls_in, kernel_of
from openmp_opt._round import Round
from openmp_opt._runtime import TEAM_BARRIER, Role, is_runtime, role_of
from openmp_opt._verdicts import copies_shared_memory, is_convergent

_ALIGNED = ("nvvm.barrier0", "nvvm.barrier.cta.sync.aligned.all")
_UNSEEN_SPACES = (4, 5)
_NEVER_QUIET = (Role.INIT, Role.DEINIT, Role.PARALLEL)


def _is_aligned_barrier(q: Query, call: Instruction) -> bool:
    """Whether all threads of the block make this very call together, and it does nothing else."""
    if not isinstance(call, Call) or call.is_terminator:
        return False
    callee = call.callee
    if intrinsic(call).startswith(_ALIGNED):
        return True
    if isinstance(callee, Function) and callee.name == TEAM_BARRIER.name:
        return True
    # Only the call and its callee count: the calls inside a barrier are not barriers themselves.
    if not (_claims_alignment(call) or _claims_alignment(callee)):
        return False
    return not isinstance(callee, Function) or q.get(_only_waits, callee)


@attribute(FLAG, name="only_waits")
def _only_waits(q: Query, function: Function) -> bool:
    """The body of a barrier, if it has one, has no access of its own."""
    for instruction in (each for block in body(q, function) for each in block.instructions):
        callee = instruction.callee if isinstance(instruction, Call) else None
        if isinstance(instruction, Fence) or _is_quiet(q, instruction):
            continue
        if isinstance(instruction, Call) and is_convergent(q, instruction):
            continue
        if not isinstance(callee, Function) or (
            callee.is_declaration and not _is_aligned_barrier(q, instruction)
        ):
            q.give_up("it does more than wait", at=instruction)
        q.require(_only_waits, callee)
    return True


def _claims_alignment(holder: Value) -> bool:
    listed = isinstance(holder, (Call, Function)) and holder.attributes.get('"llvm.assume"')
    return isinstance(listed, str) and "ompx_aligned_barrier" in listed.split(",")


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
    if role_of(instruction) in _NEVER_QUIET or copies_shared_memory(instruction):
        return False
    name = intrinsic(instruction)
    if name.startswith(("assume", "dbg.", "lifetime.")):
        return True
    if name.startswith(("memset.", "memcpy.", "memmove.")):
        pointers = instruction.operands[: 1 if name.startswith("memset.") else 2]
        return q.get(nosync, instruction) and all(_is_unseen(q, each) for each in pointers)
    if is_convergent(q, instruction) or q.get(memory, instruction).access():
        return False
    return q.get(nosync, instruction)


def _next(instruction: Instruction) -> list[Instruction]:
    following = instruction.next
    return [following] if following else [b.instructions[0] for b in instruction.successors]


def _previous(instruction: Instruction) -> list[Instruction]:
    before = instruction.previous
    return [before] if before else [b.terminator for b in instruction.block.predecessors]


@attribute(CappedSet[Call]())
def needed_barriers(q: Query, function: Function) -> frozenset[Call] | None:
    """The aligned barriers that are the first after an access and come before another.

    A caller may access anything before the function starts and after it ends.
    """
    blocks = body(q, function)
    everything = [each for block in blocks for each in block.instructions]
    barriers = {call for call, _ in calls_in(q, function) if _is_aligned_barrier(q, call)}
    is_whole_kernel = kernel_of(q, function) and not has_hidden_code(function)
    has_callers = not is_whole_kernel or not q.get(reaching_kernels, function)
    entry = [function.entry.instructions[0]] if has_callers else []
    exits = [block.terminator for block in blocks if has_callers and not block.successors]
    # A thread that got here early would break a promise that another one is yet to abort for.
    exits += [e for e in everything if isinstance(e, Unreachable) or intrinsic(e) == "assume"]
    unordered = _led_to(
        q, barriers, entry, everything, lambda each: () if each in barriers else _next(each)
    )
    before_access = _led_to(q, barriers, exits, reversed(everything), _previous)
    return frozenset(
        each for each in barriers if each.uses or (each in unordered and each in before_access)
    )


def _led_to(
    q: Query,
    barriers: set[Call],
    starts: list[Instruction],
    candidates: Iterable[Instruction],
    step: Callable[[Instruction], Iterable[Instruction]],
) -> set[Call]:
    """The barriers that steps lead to, from the starts and from the accesses among the candidates.

    Whether a call is an access takes deduction, so that is asked only where it adds something.
    """
    seen: set[Instruction] = set()
    missed = set(barriers)

    def spread(pending: list[Instruction]) -> None:
        while pending:
            if (current := pending.pop()) not in seen:
                seen.add(current)
                missed.difference_update((current,))
                pending += step(current)

    spread(starts)
    for each in candidates:
        if missed and each not in seen and each not in barriers and not _is_quiet(q, each):
            spread([each])
    return barriers - missed


def remove_barriers(round: Round) -> None:
    q = round.q
    for function in q.program.definitions:
        if (
            is_runtime(function)
            or not q.program.may_change(function)
            or _claims_alignment(function)
        ):
            continue
        barriers = [call for call, _ in calls_in(q, function) if _is_aligned_barrier(q, call)]
        needed = q.get(needed_barriers, function) if barriers else None
        for call in barriers:
            if needed is not None and call not in needed:
                round.remark("passed", 190, call, "removed a barrier that orders nothing")
                round.later(call.erase)
