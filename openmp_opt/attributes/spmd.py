"""Whether a generic kernel can run in SPMD mode, and what it then needs."""

from __future__ import annotations

from collections.abc import Iterator

from attributor import ir
from attributor.attributes import can_be_copied, is_reached, ssa_form
from attributor.engine import FLAG, BitSet, Query, attribute
from attributor.graphs import closure
from openmp_opt.attributes.execution import Execution, Step, step_of
from openmp_opt.attributes.memory_spaces import Context
from openmp_opt.attributes.parallel_regions import bodies_run, is_convergent, is_leaf
from openmp_opt.attributes.region_limits import check_regions
from openmp_opt.attributes.thread_variables import check_thread_variables
from openmp_opt.runtime.functions import Role, role_of
from openmp_opt.runtime.kernels import GenericKernel, kernel_functions, kernel_of, kernel_started_by

_NEEDS_NO_TEAM = (
    Role.UNIFORM, Role.ONCE, Role.ALLOCATE, Role.FREE, Role.DEINIT, Role.STATIC_SCHEDULE,
    Role.TEAM_LOOP, Role.ASSIGNMENT, Role.TEAMS_REDUCTION,
)  # fmt: skip
_NEEDS = BitSet("guardable", "no guard", "no shared access")
GUARDABLE, NO_GUARD, NO_SHARED_ACCESS = (1 << bit for bit in range(3))


def _is_spmd_already(q: Query, function: ir.Function) -> bool:
    return (kernel := kernel_of(q, function)) is not None and kernel.is_spmd


@attribute(FLAG, known=_is_spmd_already, positions=kernel_functions)
def spmd(q: Query, function: ir.Function) -> bool:
    """The kernel runs in SPMD mode, or can be made to."""
    kernel = kernel_of(q, function)
    if not isinstance(kernel, GenericKernel):
        q.give_up((kernel and kernel.problem) or "it is not a generic OpenMP kernel", at=function)
    start = Context(kernel.init.function)
    if q.get(runs_alone, start.function):
        return True
    if not q.get(on_all_threads, start):
        because = (on_all_threads, start, GUARDABLE)
        q.give_up("its sequential code cannot run on all threads", at=function, because=because)
    _check_start(q, kernel)
    check_thread_variables(q, start.function)
    check_regions(q, kernel)
    return True


def _check_start(q: Query, kernel: GenericKernel) -> None:
    """What all threads compute outside the sequential code gets no guard, and may flow into it."""
    starter = kernel.init.function
    for function in dict.fromkeys([kernel.function, starter]):
        for each in ssa_form(q, function).instructions():
            is_start = each is kernel.init or (isinstance(each, ir.Call) and each.callee is starter)
            if is_start or each.block in kernel.sequential or not is_reached(q, each):
                continue
            _, execution, callees = step_of(q, each, Context(function))
            if callees or execution not in (Execution.REDUNDANT, Execution.READS):
                q.give_up(
                    "it comes before the start of the runtime, and may differ between threads"
                )


def _sequential_code(q: Query, function: ir.Function) -> Iterator[ir.Instruction]:
    """What sequential code can run of a function: in a kernel, what comes after its start.

    The promoted stack slots are left out, since each thread has its own.
    """
    kernel = kernel_started_by(q, function)
    for block, instructions in ssa_form(q, function).blocks.items():
        if not isinstance(kernel, GenericKernel) or block in kernel.sequential:
            yield from (each for each in instructions if is_reached(q, each))


@attribute(FLAG)
def runs_alone(q: Query, function: ir.Function) -> bool:
    """The function needs no other thread, so all but one can leave the kernel at its start.

    Outside regions, thread 0 does all the work of a teams reduction. Its barriers, like that which
    flang puts after it, do not wait for threads that have left.
    """
    calls = [each for each in _sequential_code(q, function) if isinstance(each, ir.Call)]
    reduces = any(role_of(call) is Role.TEAMS_REDUCTION for call in calls)
    for call in calls:
        q.at = call
        role, callees = role_of(call), bodies_run(q, call)
        if role is not None and role not in _NEEDS_NO_TEAM + (Role.BARRIER,) * reduces:
            q.give_up("it needs the team")
        if callees is None and (not is_leaf(q, call) or is_convergent(q, call)):
            q.give_up("it may need the team")
        for callee in callees or ():
            q.require(runs_alone, callee)
    return True


def _steps(q: Query, context: Context) -> Iterator[Step]:
    return (step_of(q, each, context) for each in _sequential_code(q, context.function))


@attribute(_NEEDS)
def on_all_threads(q: Query, context: Context) -> int:
    """What holds when every thread runs a function of the sequential code, with its callees."""
    function, claims = context.function, _NEEDS.best
    for instruction, execution, callees in _steps(q, context):
        q.at = instruction
        if execution.needs_guard:
            claims &= q.blame(GUARDABLE, "only one thread may do this")
        elif execution is not Execution.REDUNDANT:
            claims &= q.blame(GUARDABLE | NO_GUARD, "it uses shared memory")
        for callee in callees:
            claims &= q.require(on_all_threads, callee)
    if not claims & NO_GUARD and not _can_take_guards(q, function):
        q.give_up("it needs guards, and its body cannot be copied or split", at=function)
    return claims


def _can_take_guards(q: Query, function: ir.Function) -> bool:
    """The function that starts a kernel gets them in place, and any other may need a copy."""
    if function.personality:  # the other threads could not follow thread 0 to a landing pad
        return False
    return kernel_started_by(q, function) is not None or can_be_copied(q, function)


def team_code(q: Query, kernels: list[GenericKernel]) -> dict[Context, list[Step]]:
    """The steps of each context that the sequential code of some kernels runs."""
    code: dict[Context, list[Step]] = {}

    def callees(context: Context) -> list[Context]:
        code[context] = list(_steps(q, context))
        return [callee for step in code[context] for callee in step.callees]

    closure((Context(kernel.init.function) for kernel in kernels), callees)
    return code
