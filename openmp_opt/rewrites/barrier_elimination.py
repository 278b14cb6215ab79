"""Removing aligned barriers that order nothing.

A barrier stays if it may be the first after an access and come before another. Between any two
accesses that had a barrier, the first one then still stands.
"""

from __future__ import annotations

from attributor import ir
from attributor.attributes import (
    all_instructions,
    doubt,
    has_hidden_code,
    intrinsic,
    is_reached,
    memory,
    nosync,
    objects_of,
    reached_instructions,
    use_list,
)
from attributor.engine import FLAG, Attribute, CappedSet, Query, attribute
from attributor.graphs import closure
from openmp_opt.attributes.execution import copies_shared_memory
from openmp_opt.attributes.globalization import following
from openmp_opt.attributes.memory_spaces import CONSTANT_SPACE, STACK_SPACE, address_space
from openmp_opt.attributes.parallel_regions import is_convergent
from openmp_opt.attributes.reaching_kernels import reaching_kernels
from openmp_opt.attributes.spmd_amenable import states
from openmp_opt.rewrites.plan import Plan
from openmp_opt.runtime.functions import Role, is_runtime, role_of
from openmp_opt.runtime.helpers import TEAM_BARRIER
from openmp_opt.runtime.kernels import calls_in, kernel_of

_ALIGNED = ("nvvm.barrier0", "nvvm.barrier.cta.sync.aligned.all")
_ASSUMED = "ompx_aligned_barrier"
_Points = frozenset[ir.Instruction] | None


def remove_barriers(plan: Plan) -> None:
    q = plan.q
    for function in filter(q.program.may_change, q.program.definitions):
        if is_runtime(function) or states(q, function, _ASSUMED):
            continue
        for call in _aligned_barriers(q, function):
            orders = _is_in(q, after_access, call) and _is_in(q, before_access, call)
            if not orders and not call.uses:
                plan.remark(190, call, "removed a barrier that orders nothing")
                plan.edits.later(call.erase)


def _is_in(q: Query, points: Attribute[ir.Function, _Points], instruction: ir.Instruction) -> bool:
    found = q.get(points, instruction.function)
    return found is None or instruction in found


@attribute(CappedSet[ir.Instruction]())
def after_access(q: Query, function: ir.Function) -> _Points:
    """The calls and returns that a thread may reach from an access with no barrier on the way."""
    barriers, sites = set(_aligned_barriers(q, function)), _call_sites(q, function)
    code = list(all_instructions(q, function))
    starts = code[:1] if sites is None or any(_is_in(q, after_access, s) for s in sites) else []
    stops: set[ir.Instruction] = {*barriers}
    aborts: list[ir.Instruction] = []
    for each in code:
        if not is_reached(q, each):
            stops.add(each)
        elif each not in barriers and not _is_invisible(q, each):
            if _returns_from_a_barrier(q, each):
                stops.add(each)
            else:
                starts += following(each)
                aborts += [each] if _aborts(q, each) else []
    # The threads that branch past an abort must wait for it as if it were on their way.
    before_aborts = closure(aborts, lambda each: () if each in barriers else _preceding(each))
    starts += (after for each in before_aborts for after in following(each))
    found = closure(starts, lambda each: () if each in stops else following(each))
    points = (each for each in found if isinstance(each, ir.Call | ir.Return))
    return frozenset(each for each in points if is_reached(q, each))


def _aborts(q: Query, instruction: ir.Instruction) -> bool:
    """Whether a thread gets no further."""
    after = instruction.next
    return after is not None and (isinstance(after, ir.Unreachable) or not is_reached(q, after))


def _returns_from_a_barrier(q: Query, call: ir.Instruction) -> bool:
    """Whether a call's last access, and any before the call, is followed by a barrier in it."""
    callee = _body_run_by(q, call)
    if callee is None or call.is_terminator or role_of(call) or states(q, callee, _ASSUMED):
        return False
    found = q.get(after_access, callee)
    return found is not None and not any(isinstance(each, ir.Return) for each in found)


@attribute(CappedSet[ir.Instruction]())
def before_access(q: Query, function: ir.Function) -> _Points:
    """The calls after which a thread may make an access, in this function or in a caller."""
    barriers, sites = set(_aligned_barriers(q, function)), _call_sites(q, function)
    goes_on = sites is None or any(_is_in(q, before_access, each) for each in sites)

    def counts(each: ir.Instruction) -> bool:
        if _may_promise(q, each) or (goes_on and (not following(each) or each.unwinds_to_caller)):
            return True
        return each not in barriers and not _is_invisible(q, each)

    accesses = filter(counts, all_instructions(q, function))
    found = closure((before for each in accesses for before in _preceding(each)), _preceding)
    return frozenset(each for each in found if isinstance(each, ir.Call))


def _may_promise(q: Query, instruction: ir.Instruction) -> bool:
    """A thread that got here early could break a promise that another one is yet to abort for."""
    callee = _body_run_by(q, instruction)
    if callee and not is_runtime(callee) and not states(q, callee, _ASSUMED):
        return bool(q.get(memory, callee).access())  # which `llvm.assume` is said to have
    return isinstance(instruction, ir.Unreachable) or intrinsic(instruction) == "assume"


def _call_sites(q: Query, function: ir.Function) -> list[ir.Call] | None:
    """The calls of a function, none for a kernel. None if anything else may run before or after."""
    if has_hidden_code(function) or function.has("presplitcoroutine"):
        return None
    if kernel_of(q, function):
        return [] if q.get(reaching_kernels, function) else None
    uses = use_list(q, function)
    calls = ir.direct_calls(uses)
    is_plain = not any(copies_shared_memory(call) or call.is_terminator for call in calls)
    return calls if function.is_local and calls and len(calls) == len(uses) and is_plain else None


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
    if (callee := _body_run_by(q, call)) and q.get(stays_invisible, callee):
        return True
    return not is_convergent(q, call) and not q.get(memory, call).access() and q.get(nosync, call)


@attribute(FLAG)
def stays_invisible(q: Query, function: ir.Function) -> bool:
    """No other thread can tell when the function runs."""
    for each in reached_instructions(q, function):
        if not _is_invisible(q, each):
            q.give_up("another thread may see this", at=each)
    return True


def _body_run_by(q: Query, call: ir.Instruction) -> ir.Function | None:
    """The callee of a direct call, if its body can be trusted."""
    callee = call.callee if isinstance(call, ir.Call) else None
    return callee if isinstance(callee, ir.Function) and not doubt(q, callee) else None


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
