"""Regions that the device runtime runs rightly only in generic mode."""

from __future__ import annotations

from attributor import ir
from attributor.attributes import call_sites, constants, may_repeat, trust
from attributor.engine import FLAG, BitSet, Query, attribute
from openmp_opt.attributes.parallel_regions import (
    Regions,
    access_to_runtime,
    bodies_run,
    functions_in,
    is_convergent,
    is_leaf,
    may_be_serialised,
    parallel_regions,
    reached_calls,
)
from openmp_opt.attributes.spmd_amenable import assumes
from openmp_opt.runtime.functions import NUM_THREADS, OUTLINED, Role, names
from openmp_opt.runtime.kernels import GenericKernel, kernel_of

_FEATURES = BitSet("no barrier", "no task or region", "no control variable set")
_NO_BARRIER, _NO_TASK, _NO_SETTING = (1 << bit for bit in range(3))
_BROKEN_BY = {
    _NO_BARRIER: names("""__kmpc_{barrier,cancel_barrier} __kmpc_barrier_simple_{spmd,generic}
        __kmpc_dispatch_deinit __kmpc_dispatch_init_{4,4u,8,8u}
        __kmpc_nvptx_{parallel,teams}_reduce_nowait_v2"""),
    _NO_TASK: names("__kmpc_omp_task_begin_if0"),
    _NO_SETTING: names("omp_set_{num_threads,max_active_levels,schedule}"),
}
_PROMISED_BY = {_NO_TASK: "omp_no_parallelism", _NO_SETTING: "omp_no_openmp_routines"}
_READ_CONTROL_VARIABLES = names("""__kmpc_{single,master,masked,parallel_level} omp_in_parallel
    __kmpc_for_static_init_{4,4u,8,8u} omp_get_{thread_num,max_threads,level,active_level}
    omp_get_{team_size,ancestor_thread_num,max_active_levels}""")
_PARTIAL_BARRIER = (
    "a region may wait at a barrier with only some of the threads; avoid nesting it, `num_threads`,"
    " `if`, and regions that call `omp_set_num_threads` or code not declared under `no_openmp`"
)


def check_regions(q: Query, kernel: GenericKernel) -> None:
    """Give up unless the runtime runs each region of a kernel rightly in SPMD mode."""
    known, unknown = q.require(parallel_regions, kernel.function) or Regions()
    is_single = len(known) == 1 and not unknown and all(q.get(runs_once, call) for call in known)
    for call in known:
        if is_single:
            _check_code_after(q, kernel, call)
        else:
            _check_later_regions(q, call)
    # The runtime lets `omp_set_num_threads` in one region shrink the later ones.
    may_shrink = not is_single and not all(_unused_by(q, call) & _NO_SETTING for call in known)
    for call in unknown if may_shrink else ():
        q.give_up(_PARTIAL_BARRIER, at=call)
    for call in known:
        _check_barriers(q, call, may_shrink=may_shrink)


def _check_later_regions(q: Query, call: ir.Call) -> None:
    """After a serialised region or a task the runtime serialises all later regions of the kernel.

    In generic mode the main thread then runs each of them. In SPMD mode every thread would.
    """
    if may_be_serialised(q, call):
        q.give_up(
            "were its `if` clause false, a later region would run whole in every thread; remove"
            " the clause, or give the later regions a kernel of their own",
            at=call,
        )
    if not _unused_by(q, call) & _NO_TASK:
        q.give_up(
            "the region may nest a region or start a task, and a later region would then run"
            " whole in every thread; give the later regions a kernel of their own, or"
            " declare an outside callee under `#pragma omp assumes no_openmp`",
            at=call,
        )


def _check_code_after(q: Query, kernel: GenericKernel, call: ir.Call) -> None:
    """After a task, a thread that sets a control variable gets a copy of them all, level included.

    A worker of a generic kernel drops it when the region ends. A thread in SPMD mode keeps it.
    """
    may_get_a_copy = not _unused_by(q, call) & (_NO_TASK | _NO_SETTING)
    if may_get_a_copy and not q.get(reads_no_control_variable, kernel.init.function):
        q.give_up(
            "the region may start a task and set a control variable, and the sequential code"
            " would then get the region's answers from the runtime",
            at=call,
        )


def _check_barriers(q: Query, call: ir.Call, *, may_shrink: bool) -> None:
    """In SPMD mode a barrier is for the whole block, even if its region has fewer threads."""
    requests = constants(q, call.operands[NUM_THREADS])
    asks_for_all = requests is not None and all(getattr(n, "signed", 0) == -1 for n in requests)
    partial = [call] if may_shrink or not asks_for_all or may_be_serialised(q, call) else []
    for outlined in functions_in(q, call.operands[OUTLINED]) or ():
        partial += (q.get(parallel_regions, outlined) or Regions()).known
    for each in partial:
        if may_wait(q, each):
            q.give_up(_PARTIAL_BARRIER, at=each)


def may_wait(q: Query, call: ir.Call) -> bool:
    """Whether the region that a parallel call opens may reach a barrier."""
    return not _unused_by(q, call) & _NO_BARRIER


def _unused_by(q: Query, call: ir.Call) -> int:
    """`unused_runtime_features` of the region that a parallel call opens."""
    bodies = functions_in(q, call.operands[OUTLINED])
    claims = _FEATURES.worst if bodies is None else _FEATURES.best
    for outlined in bodies or ():
        claims &= q.get(unused_runtime_features, outlined)
    return claims


@attribute(_FEATURES)
def unused_runtime_features(q: Query, function: ir.Function) -> int:
    """What a function is sure not to ask of the runtime, in its callees and regions either."""
    trust(q, function)
    claims = _FEATURES.best
    for call, role in reached_calls(q, function):
        if role is Role.PARALLEL:
            claims &= q.blame(_NO_BARRIER | _NO_SETTING, "it opens a region") & _unused_by(q, call)
        elif (callees := bodies_run(q, call)) is not None:
            kept = sum(bit for bit, listed in _BROKEN_BY.items() if call.callee.name not in listed)
            claims &= q.blame(kept, "it calls the runtime")
            for callee in callees:
                claims &= q.require(unused_runtime_features, callee)
        elif not is_leaf(q, call):
            promised = sum(bit for bit, name in _PROMISED_BY.items() if assumes(q, call, name))
            claims &= q.blame(promised, "unknown code may call the runtime")
        elif is_convergent(q, call):
            claims &= q.blame(_NO_TASK | _NO_SETTING, "it acts across threads")
    return claims


@attribute(FLAG)
def reads_no_control_variable(q: Query, function: ir.Function) -> bool:
    """Outside its regions, the function asks the runtime nothing that depends on the level."""
    for call, _ in reached_calls(q, function):
        if call.callee.name in _READ_CONTROL_VARIABLES:
            q.give_up("it asks the runtime")
        if (callees := bodies_run(q, call)) is None and access_to_runtime(q, call):
            q.give_up("unknown code may ask the runtime")
        for callee in callees or ():
            q.require(reads_no_control_variable, callee)
    return True


@attribute(FLAG, inductive=True)
def runs_once(q: Query, call: ir.Call) -> bool:
    """A thread makes the call at most once in a kernel."""
    if may_repeat(q, call.block):
        q.give_up("it is in a loop", at=call)
    edges = [] if kernel_of(q, call.function) else list(call_sites(q, call.function))
    if len(edges) > 1:
        q.give_up("its function is called from several places", at=call.function)
    return all(q.require(runs_once, edge.call) and not edge.is_callback for edge in edges)
