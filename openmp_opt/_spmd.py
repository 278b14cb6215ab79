"""Whether a generic kernel can run in SPMD mode, and what it then needs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from attributor.attributes import body, is_reached
from attributor.engine import FLAG, BitSet, Input, Query, attribute
from attributor.ir import Call, Function, Instruction
from openmp_opt._bodies import can_be_copied
from openmp_opt._kernels import SPMD, Kernel, kernel_functions, kernel_of, kernel_started_by
from openmp_opt._regions import (
    bodies_run,
    is_leaf,
)
from openmp_opt._runtime import Role, role_of
from openmp_opt._runtime_limits import check_regions
from openmp_opt._spaces import Context, callee_contexts
from openmp_opt._thread_variables import check_thread_variables
from openmp_opt._verdicts import (
    Verdict,
    copies_shared_memory,
    is_always_free,
    is_convergent,
    verdict,
)

_NEEDS_NO_TEAM = (
    Role.UNIFORM, Role.ONCE, Role.ALLOCATE, Role.FREE, Role.DEINIT, Role.STATIC_SCHEDULE,
    Role.TEAM_LOOP,
)  # fmt: skip


@Input
def _sequential_code(q: Query, function: Function) -> Sequence[Instruction]:
    """What may matter to a team, of what sequential code runs: in a kernel, past its start."""
    kernel, blocks = kernel_started_by(q, function), body(q, function)
    if kernel and kernel.split:
        blocks = [block for block in blocks if block in kernel.split.sequential]
    return [each for block in blocks for each in block.instructions if not is_always_free(each)]


@attribute(FLAG)
def runs_alone(q: Query, function: Function) -> bool:
    """The function needs no other thread, so all but one can leave the kernel at its start."""
    for call in _sequential_code(q, function):
        if not isinstance(call, Call) or not is_reached(q, call):
            continue
        q.at = call
        role, callees = role_of(call), bodies_run(q, call)
        if role is not None and role not in _NEEDS_NO_TEAM:
            q.give_up("it needs the team")
        if callees is None and (not is_leaf(q, call) or is_convergent(q, call)):
            q.give_up("it may need the team")
        for callee in callees or ():
            q.require(runs_alone, callee)
    return True


def verdicts(q: Query, context: Context) -> Iterator[tuple[Instruction, Verdict]]:
    for instruction in _sequential_code(q, context.function):
        if is_reached(q, instruction):
            yield instruction, verdict(q, instruction, context)


NEEDS = BitSet("guardable", "no guard", "no shared access")
GUARDABLE, NO_GUARD, NO_SHARED_ACCESS = (1 << bit for bit in range(3))


@attribute(NEEDS)
def on_all_threads(q: Query, context: Context) -> int:
    """What holds when every thread runs a function of the sequential code, with its callees."""
    function, claims = context.function, NEEDS.best
    for instruction, found in verdicts(q, context):
        if found is Verdict.CALLS and isinstance(instruction, Call):
            for callee in callee_contexts(q, instruction, context) or ():
                q.at = instruction
                claims &= q.require(on_all_threads, callee)
            if copies_shared_memory(instruction):
                claims &= ~NO_SHARED_ACCESS
        elif found.needs_guard:
            claims &= q.blame(GUARDABLE, "only one thread may do this")
        elif found is not Verdict.FREE:
            claims &= q.blame(GUARDABLE | NO_GUARD, "it uses shared memory")
    # The other threads could not follow thread 0 to a landing pad.
    if not claims & NO_GUARD and (function.personality or not _can_take_guards(q, function)):
        q.give_up("it needs guards, and its body cannot be copied or split", at=function)
    return claims


def _can_take_guards(q: Query, function: Function) -> bool:
    """The function that starts a kernel gets them in place, and any other may need a copy."""
    return kernel_started_by(q, function) is not None or can_be_copied(q, function)


def start_of(kernel: Kernel) -> Context:
    assert kernel.init is not None
    return Context(kernel.init.function)


def _is_spmd_already(q: Query, function: Function) -> bool:
    kernel = kernel_of(q, function)
    return kernel is not None and bool((kernel.mode or 0) & SPMD)


@attribute(FLAG, known=_is_spmd_already, positions=kernel_functions)
def spmd(q: Query, function: Function) -> bool:
    """The kernel runs in SPMD mode, or can be made to."""
    kernel = kernel_of(q, function)
    if kernel is None or not kernel.is_open:
        q.give_up((kernel and kernel.problem) or "it is not a generic OpenMP kernel", at=function)
    start = start_of(kernel)
    if q.get(runs_alone, start.function):
        return True
    if not q.get(on_all_threads, start):
        because = (on_all_threads, start, GUARDABLE)
        q.give_up("its sequential code cannot run on all threads", at=function, because=because)
    _check_start(q, kernel)
    check_thread_variables(q, start.function)
    check_regions(q, kernel)
    return True


def _check_start(q: Query, kernel: Kernel) -> None:
    """What all threads compute outside the sequential code gets no guard, and may flow into it."""
    assert kernel.split is not None
    starter = start_of(kernel).function
    for function in dict.fromkeys([kernel.function, starter]):
        blocks = (each for each in body(q, function) if each not in kernel.split.sequential)
        for each in (instruction for block in blocks for instruction in block.instructions):
            is_start = each is kernel.init or (isinstance(each, Call) and each.callee is starter)
            if is_start or is_always_free(each) or not is_reached(q, each):
                continue
            if verdict(q, each, Context(function)) not in (Verdict.FREE, Verdict.READS):
                q.give_up(
                    "it comes before the start of the runtime, and may differ between threads"
                )
