"""Regions that the device runtime runs rightly only in generic mode."""

from __future__ import annotations

from attributor.attributes import call_sites, constants, loops, trust
from attributor.engine import FLAG, Query, attribute
from attributor.ir import Call, ConstantInt, Function, InlineAsm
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
from openmp_opt._runtime import NUM_THREADS, OUTLINED, Role, is_runtime

_WAIT_FOR_THE_TEAM = ("__kmpc_cancel_barrier", "__kmpc_nvptx_parallel_reduce_nowait_v2")


def check_barriers(q: Query, kernel: Kernel) -> None:
    """In SPMD mode a barrier is for the whole block, even if its region has fewer threads."""
    regions = q.require(parallel_regions, kernel.function) or Regions()
    for call in in_file_order(q, regions.known):
        partial = [] if _takes_every_thread(q, call) else [call]
        for outlined in functions_in(q, call.operands[OUTLINED]) or ():
            inner = None if outlined.is_declaration else q.get(parallel_regions, outlined)
            partial += in_file_order(q, inner.known if inner else ())
        for each in partial:
            bodies = functions_in(q, each.operands[OUTLINED])
            if bodies is None or not all(q.get(has_no_barrier, outlined) for outlined in bodies):
                q.give_up(
                    "the region may wait at a barrier with only some of the threads; remove its"
                    " `num_threads` clause, or do not nest it",
                    at=each,
                )


def _takes_every_thread(q: Query, call: Call) -> bool:
    requests = constants(q, call.operands[NUM_THREADS])
    return requests is not None and all(
        isinstance(each, ConstantInt) and each.signed == -1 for each in requests
    )


@attribute(FLAG)
def has_no_barrier(q: Query, function: Function) -> bool:
    """Neither the function nor a region in it waits for the other threads of its team."""
    trust(q, function)
    for call, role in reached_calls(q, function):
        if role is Role.BARRIER or call.callee.name in _WAIT_FOR_THE_TEAM:
            q.give_up("it waits for the team")
        is_region = role is Role.PARALLEL
        callees = functions_in(q, call.operands[OUTLINED]) if is_region else bodies_run(q, call)
        if callees is None and not is_leaf(q, call):
            q.give_up("unknown code may wait for the team")
        for callee in callees or ():
            q.require(has_no_barrier, callee)
    return True


def check_thread_states(q: Query, kernel: Kernel) -> None:
    """After a nested region or a task the runtime serialises all later regions of the kernel.

    In generic mode the main thread then runs each of them. In SPMD mode every thread would.
    """
    regions = q.require(parallel_regions, kernel.function) or Regions()
    if len(regions.known) == 1 and not regions.unknown:
        (only,) = regions.known
        if q.get(runs_once, only):
            return
    for call in in_file_order(q, regions.known):
        for outlined in functions_in(q, call.operands[OUTLINED]) or ():
            inner = None if outlined.is_declaration else q.get(parallel_regions, outlined)
            known, unknown = inner or Regions()
            suspects = [each for each in unknown if _may_leave_a_thread_state(kernel, each)]
            for nested in in_file_order(q, [*known, *suspects]):
                q.give_up(
                    "it may nest a region or start a task, and a later region would then run"
                    " whole in every thread; give the later regions a kernel of their own, or"
                    " declare an outside callee under `#pragma omp assumes no_parallelism`",
                    at=nested,
                )


def _may_leave_a_thread_state(kernel: Kernel, unknown: Call) -> bool:
    """A function of another module may, unless the kernel's environment rules out nesting."""
    callee = unknown.callee
    if isinstance(callee, InlineAsm):
        return False
    if kernel.may_nest or not kernel.has_environment:
        return True
    return not isinstance(callee, Function) or not callee.is_declaration or is_runtime(callee)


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
