"""Regions that the device runtime runs rightly only in generic mode."""

from __future__ import annotations

from attributor.attributes import call_sites, constants, loops, trust
from attributor.engine import FLAG, BitSet, Query, attribute
from attributor.ir import Call, ConstantInt, Function
from openmp_opt._assumed import assumes
from openmp_opt._kernels import Kernel, kernel_of
from openmp_opt._regions import (
    Regions,
    bodies_run,
    functions_in,
    in_file_order,
    is_leaf,
    parallel_regions,
    reached_calls,
)
from openmp_opt._runtime import (
    NUM_THREADS,
    OUTLINED,
    READ_CONTROL_VARIABLES,
    SET_CONTROL_VARIABLES,
    START_A_TASK,
    WAIT_FOR_THE_TEAM,
    Role,
)
from openmp_opt._verdicts import is_convergent

_RESTRAINT = BitSet("no barrier", "no task or region", "no control variable set")
_NO_BARRIER, _NO_TASK, _NO_SETTING = (1 << bit for bit in range(3))
_BROKEN_BY = {
    _NO_BARRIER: WAIT_FOR_THE_TEAM,
    _NO_TASK: START_A_TASK,
    _NO_SETTING: SET_CONTROL_VARIABLES,
}
_PARTIAL_BARRIER = (
    "a region may wait at a barrier with only some of the threads; avoid nesting it, `num_threads`,"
    " and regions that call `omp_set_num_threads` or code not declared under `no_openmp`"
)
_PROMISED_BY = {_NO_TASK: "omp_no_parallelism", _NO_SETTING: "omp_no_openmp_routines"}


@attribute(_RESTRAINT)
def runtime_restraint(q: Query, function: Function) -> int:
    """What a function is sure not to ask of the runtime, in its callees and regions either."""
    trust(q, function)
    claims = _RESTRAINT.best
    for call, role in reached_calls(q, function):
        if role is Role.PARALLEL:
            claims &= q.blame(_NO_BARRIER | _NO_SETTING, "it opens a region") & _of_region(q, call)
        elif (callees := bodies_run(q, call)) is not None:
            kept = sum(bit for bit, names in _BROKEN_BY.items() if call.callee.name not in names)
            claims &= q.blame(kept, "it calls the runtime")
            for callee in callees:
                claims &= q.require(runtime_restraint, callee)
        elif not is_leaf(q, call):
            promised = sum(bit for bit, name in _PROMISED_BY.items() if assumes(q, call, name))
            claims &= q.blame(promised, "unknown code may call the runtime")
        elif is_convergent(q, call):
            claims &= q.blame(_NO_TASK | _NO_SETTING, "it acts across threads")
    return claims


def _of_region(q: Query, call: Call) -> int:
    bodies = functions_in(q, call.operands[OUTLINED])
    claims = _RESTRAINT.worst if bodies is None else _RESTRAINT.best
    for outlined in bodies or ():
        claims &= q.get(runtime_restraint, outlined)
    return claims


def check_regions(q: Query, kernel: Kernel) -> None:
    """Give up unless the runtime runs each region of a kernel rightly in SPMD mode."""
    regions = q.require(parallel_regions, kernel.function) or Regions()
    calls = in_file_order(q, regions.known)
    if len(calls) == 1 and not regions.unknown and q.get(runs_once, calls[0]):
        _check_code_after(q, kernel, calls[0])
        may_shrink = False
    else:
        _check_later_regions(q, calls)
        may_shrink = not all(_of_region(q, call) & _NO_SETTING for call in calls)
    for call in in_file_order(q, regions.unknown) if may_shrink else ():
        q.give_up(_PARTIAL_BARRIER, at=call)
    for call in calls:
        _check_barriers(q, call, may_shrink=may_shrink)


def _check_later_regions(q: Query, calls: list[Call]) -> None:
    """After a nested region or a task the runtime serialises all later regions of the kernel.

    In generic mode the main thread then runs each of them. In SPMD mode every thread would.
    """
    for call in calls:
        if not _of_region(q, call) & _NO_TASK:
            q.give_up(
                "the region may nest a region or start a task, and a later region would then run"
                " whole in every thread; give the later regions a kernel of their own, or"
                " declare an outside callee under `#pragma omp assumes no_openmp`",
                at=call,
            )


def _check_code_after(q: Query, kernel: Kernel, call: Call) -> None:
    """After a task, a thread that sets a control variable gets a copy of them all, level included.

    A worker of a generic kernel drops it when the region ends. A thread in SPMD mode keeps it.
    """
    if not _of_region(q, call) & (_NO_TASK | _NO_SETTING):
        assert kernel.init is not None
        if not q.get(reads_no_control_variable, kernel.init.function):
            q.give_up(
                "the region may start a task and set a control variable, and the sequential code"
                " would then get the region's answers from the runtime",
                at=call,
            )


@attribute(FLAG)
def reads_no_control_variable(q: Query, function: Function) -> bool:
    """Outside its regions, the function asks the runtime nothing that depends on the level."""
    for call, _ in reached_calls(q, function):
        if call.callee.name in READ_CONTROL_VARIABLES:
            q.give_up("it asks the runtime")
        for callee in bodies_run(q, call) or ():
            q.require(reads_no_control_variable, callee)
    return True


def _check_barriers(q: Query, call: Call, *, may_shrink: bool) -> None:
    """In SPMD mode a barrier is for the whole block, even if its region has fewer threads.

    The runtime lets `omp_set_num_threads` in one region shrink the later ones.
    """
    partial = [call] if may_shrink or not _asks_for_every_thread(q, call) else []
    for outlined in functions_in(q, call.operands[OUTLINED]) or ():
        inner = None if outlined.is_declaration else q.get(parallel_regions, outlined)
        partial += in_file_order(q, inner.known if inner else ())
    for each in partial:
        if not _of_region(q, each) & _NO_BARRIER:
            q.give_up(_PARTIAL_BARRIER, at=each)


def _asks_for_every_thread(q: Query, call: Call) -> bool:
    requests = constants(q, call.operands[NUM_THREADS])
    return requests is not None and all(
        isinstance(each, ConstantInt) and each.signed == -1 for each in requests
    )


@attribute(FLAG, inductive=True)
def runs_once(q: Query, call: Call) -> bool:
    """A thread makes the call at most once in a kernel."""
    function = call.function
    found = loops(q, function)
    if found.irreducible or found.loop_of(call.block):
        q.give_up("it is in a loop", at=call)
    if kernel_of(q, function):
        return True
    edges = list(call_sites(q, function))
    if len(edges) > 1:
        q.give_up("its function is called from several places", at=function)
    return all(q.require(runs_once, edge.call) and not edge.is_callback for edge in edges)
