"""What the functions of the host runtime, libomp, do to the task that calls them.

A declaration is matched by its name and its signature, spelled as for the device runtime. Any
other function of the runtime counts as unknown code.
"""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto

from attributor import ir
from openmp_opt.runtime.functions import INIT, names, signature_of


class Role(Enum):
    QUERY = auto()  # has one answer for all of a task
    GET = auto()  # reads a control variable
    SET = auto()
    PUSH = auto()  # gives a clause to the next region that the thread opens
    FORK = auto()
    OPEN = auto()  # starts a region or a task whose code follows in the caller
    CLOSE = auto()
    TEAMWORK = auto()  # concerns only the team, and writes only what its operands point to
    OTHER = auto()  # has lasting effects, but none on the caller's control variables


THREADS, DYNAMIC, LEVELS = "nthreads-var", "dyn-var", "max-active-levels-var"
VARIABLES = {
    **dict.fromkeys(["omp_get_max_threads", "omp_set_num_threads"], THREADS),
    **dict.fromkeys(names("omp_{get,set}_dynamic"), DYNAMIC),
    **dict.fromkeys(names("omp_{get,set}_max_active_levels"), LEVELS),
    "omp_get_thread_limit": "thread-limit-var",
    "omp_get_partition_num_places": "place-partition-var",
    "omp_get_place_num": "place-num",
}
"""The control variable of each getter and setter."""

SERIALIZE, THREAD_ID = "__kmpc_serialized_parallel", "__kmpc_global_thread_num"
OUTLINED = 2  # the operand of a fork

_FUNCTIONS = {
    Role.QUERY: {
        "i:p": THREAD_ID,
        "i:": """omp_in_{parallel,final,explicit_task} omp_get_{thread,team}_num
            omp_get_num_{threads,teams,procs,places} omp_get_{,active_}level
            omp_get_{cancellation,proc_bind,supported_active_levels,max_task_priority}""",
        "i:i": "omp_get_{ancestor_thread_num,team_size}",
    },
    Role.GET: {"i:": " ".join(name for name in VARIABLES if "_get_" in name)},
    Role.SET: {"v:i": " ".join(name for name in VARIABLES if "_set_" in name)},
    Role.PUSH: {"v:pii": "__kmpc_push_{num_threads,proc_bind}"},
    Role.FORK: {"v:pip": "__kmpc_fork_call", "v:pipip": "__kmpc_fork_call_if"},
    Role.OPEN: {"v:pi": SERIALIZE, "v:pip": "__kmpc_omp_task_begin_if0"},
    Role.CLOSE: {
        "v:pi": "__kmpc_end_serialized_parallel",
        "v:pip": "__kmpc_omp_task_complete_if0",
    },
    Role.TEAMWORK: {
        "v:piippppii": "__kmpc_for_static_init_{4,4u,8,8u}",
        "v:pi": "__kmpc_{for_static_fini,barrier} __kmpc_end_{single,master,masked}",
        "i:pi": "__kmpc_{single,master}",
        "i:pii": "__kmpc_masked",
        "f:": "omp_get_wt{ime,ick}",
    },
    Role.OTHER: {
        "v:p": "__kmpc_flush omp_{init,destroy,set,unset}_{,nest_}lock",
        "v:pi": "__kmpc_{,end_}{ordered,taskgroup} __kmpc_dispatch_deinit",
        "v:pip": "__kmpc_{,end_}critical",
        "v:piiiiii": "__kmpc_dispatch_init_{4,4u,8,8u}",
        "i:pipppp": "__kmpc_dispatch_next_{4,4u,8,8u}",
        "p:piiiip": "__kmpc_omp_task_alloc",
        "i:pip": "__kmpc_omp_task",
        "i:pi": "__kmpc_omp_taskwait",
    },
}
_TABLE = {
    name: (role, signature.replace(":", ""))
    for role, by_signature in _FUNCTIONS.items()
    for signature, patterns in by_signature.items()
    for name in names(patterns)
}


def is_host_module(module: ir.Module) -> bool:
    """Device code has another runtime with the same names, even where its flag is missing."""
    if module.symbol(INIT) or module.triple.startswith(("nvptx", "amdgcn", "spir")):
        return False
    return module.flag("openmp") is not None and module.flag("openmp-device") is None


def role_of(call: object) -> Role | None:
    """What an instruction does, if it is a plain call of a function in the table."""
    if not isinstance(call, ir.Call) or call.callee.name not in _TABLE:
        return None
    callee, (role, signature) = call.callee, _TABLE[call.callee.name]
    if not isinstance(callee, ir.Function) or not callee.is_declaration:
        return None
    is_plain = not call.bundles and call.tail != "musttail"
    fits = call.function_type is callee.function_type
    return role if is_plain and fits and signature_of(callee.function_type) == signature else None


def calls_with(module: ir.Module, *roles: Role) -> Iterator[ir.Call]:
    """The calls that have one of some roles, in a module of host code."""
    for function in module.functions if is_host_module(module) else ():
        if function.name in _TABLE and _TABLE[function.name][0] in roles:
            yield from filter(role_of, ir.direct_calls(function.uses))


def variable_of(call: ir.Call) -> str:
    return VARIABLES[call.callee.name]
