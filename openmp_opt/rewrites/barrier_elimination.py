"""Removing aligned barriers that order nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from attributor import ir
from attributor.attributes import (
    all_instructions,
    has_hidden_code,
    intrinsic,
    memory,
    nosync,
    objects_of,
)
from attributor.engine import FLAG, CappedSet, Query, attribute
from attributor.graphs import closure
from openmp_opt.attributes.execution import copies_shared_memory
from openmp_opt.attributes.globalization import following
from openmp_opt.attributes.memory_spaces import CONSTANT_SPACE, STACK_SPACE, address_space
from openmp_opt.attributes.parallel_regions import is_convergent
from openmp_opt.attributes.reaching_kernels import reaching_kernels
from openmp_opt.attributes.spmd_amenable import states
from openmp_opt.rewrites.plan import Plan
from openmp_opt.runtime.functions import TEAM_BARRIER, Role, is_runtime, role_of
from openmp_opt.runtime.kernels import calls_in, kernel_of

_ALIGNED = ("nvvm.barrier0", "nvvm.barrier.cta.sync.aligned.all")
_ASSUMED = "ompx_aligned_barrier"
_Test = Callable[[ir.Instruction], bool]
_Step = Callable[[ir.Instruction], Iterable[ir.Instruction]]


def remove_barriers(plan: Plan) -> None:
    q = plan.q
    for function in filter(q.program.may_change, q.program.definitions):
        if is_runtime(function) or states(q, function, _ASSUMED):
            continue
        for call in _aligned_barriers(q, function):
            needed = q.get(needed_barriers, function)
            if needed is not None and call not in needed:
                plan.remark(190, call, "removed a barrier that orders nothing")
                plan.edits.later(call.erase)


@attribute(CappedSet[ir.Call]())
def needed_barriers(q: Query, function: ir.Function) -> frozenset[ir.Call] | None:
    """The aligned barriers that are the first after an access and come before another.

    A caller may access anything before the function starts and after it ends.
    """
    barriers, code = set(_aligned_barriers(q, function)), list(all_instructions(q, function))
    is_whole_kernel = kernel_of(q, function) and not has_hidden_code(function)
    has_callers = not is_whole_kernel or not q.get(reaching_kernels, function)

    def led_to(
        candidates: list[ir.Instruction], is_edge: _Test, step: _Step
    ) -> set[ir.Instruction]:
        """What steps lead to, from the function's edges and from the accesses."""
        found: set[ir.Instruction] = set()
        for each in (each for each in candidates if each not in found):
            if is_edge(each) or not (each in barriers or _is_invisible(q, each)):
                found.update(closure([each], lambda at: set(step(at)) - found))
                if found >= barriers:
                    break
        return found

    def is_end(each: ir.Instruction) -> bool:
        # A thread that got here early would break a promise that another one is yet to abort for.
        is_promise = isinstance(each, ir.Unreachable) or intrinsic(each) == "assume"
        return is_promise or (has_callers and not following(each))

    unordered = led_to(
        code,
        lambda each: has_callers and each is code[0],
        lambda each: () if each in barriers else following(each),
    )
    needed = unordered & led_to(code[::-1], is_end, _preceding)
    return frozenset(each for each in barriers if each.uses or each in needed)


def _preceding(instruction: ir.Instruction) -> list[ir.Instruction]:
    before = instruction.previous
    return [before] if before else [block.terminator for block in instruction.block.predecessors]


def _aligned_barriers(q: Query, function: ir.Function) -> list[ir.Call]:
    return [call for call, _ in calls_in(q, function) if _is_aligned_barrier(q, call)]


def _is_aligned_barrier(q: Query, call: ir.Call) -> bool:
    """Whether all threads of the block make this very call together, and it does nothing else."""
    if call.is_terminator:
        return False
    # Only the call and its callee count: the calls inside a barrier are not barriers themselves.
    if not isinstance(callee := call.callee, ir.Function):
        return states(q, call, _ASSUMED)
    if intrinsic(call).startswith(_ALIGNED) or callee.name == TEAM_BARRIER.name:
        return True
    return (states(q, call, _ASSUMED) or states(q, callee, _ASSUMED)) and q.get(only_waits, callee)


@attribute(FLAG)
def only_waits(q: Query, function: ir.Function) -> bool:
    """The body of a barrier, if it has one, has no access of its own."""
    for each in all_instructions(q, function):
        match each:
            case _ if isinstance(each, ir.Fence) or _is_invisible(q, each):
                pass
            case ir.Call() if is_convergent(q, each):
                pass
            case ir.Call(ir.Function() as f) if not f.is_declaration or _is_aligned_barrier(
                q, each
            ):
                q.require(only_waits, f)
            case _:
                q.give_up("it does more than wait", at=each)
    return True


def _is_invisible(q: Query, instruction: ir.Instruction) -> bool:
    """Whether no other thread can tell when an instruction runs."""
    if isinstance(instruction, ir.MemoryAccess):
        return not instruction.volatile and _is_unshared(q, instruction.pointer)
    if not isinstance(call := instruction, ir.Call):
        return not isinstance(instruction, ir.Fence | ir.VAArg)
    if role_of(call) in (Role.INIT, Role.DEINIT, Role.PARALLEL) or copies_shared_memory(call):
        return False
    name = intrinsic(call)
    if name.startswith(("assume", "dbg.", "lifetime.")):
        return True
    if name.startswith(("memset.", "memcpy.", "memmove.")):
        pointers = call.operands[: 1 if name.startswith("memset.") else 2]
        return q.get(nosync, call) and all(_is_unshared(q, each) for each in pointers)
    return not is_convergent(q, call) and not q.get(memory, call).access() and q.get(nosync, call)


def _is_unshared(q: Query, pointer: ir.Value) -> bool:
    """Whether a pointer is to a thread's own memory, or to memory that never changes."""
    if address_space(pointer) in (CONSTANT_SPACE, STACK_SPACE):
        return True
    objects = objects_of(q, pointer)
    return objects is not None and all(
        isinstance(each, ir.Alloca)
        or (isinstance(each, ir.GlobalVariable) and (each.is_constant or each.thread_local))
        for each in objects
    )
