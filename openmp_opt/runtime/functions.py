"""The device runtime's functions, and the other functions whose behaviour on a team is known.

A function is matched by its name and the kinds of a call's operands, and keeps its meaning when
its body is linked in. A signature has a letter for the result, a colon, and one for each operand:
v void, i integer, p pointer, f float. `|` separates the forms that LLVM 16 to 22 have had, and `*`
matches any. Braces in a name are expanded as by a shell.
"""

from __future__ import annotations

import re
from enum import Enum, auto
from functools import cache
from itertools import product

from attributor import ir
from attributor.attributes import CallModel
from openmp_opt.runtime.descriptors import has_no_procedures


class Role(Enum):
    INIT = auto()
    DEINIT = auto()
    PARALLEL = auto()
    UNIFORM = auto()  # no effect, and outside a region the same answer in every thread
    ONCE = auto()  # one thread must call it for the team
    ASSIGNMENT = auto()  # Fortran's, which calls nothing: from descriptor 1 to descriptor 0
    ALLOCATE = auto()
    FREE = auto()
    BARRIER = auto()
    STATIC_SCHEDULE = auto()  # writes its bounds through pointers
    TEAMS_REDUCTION = auto()  # every thread calls it, and thread 0 gets the answer
    TEAM_LOOP = auto()  # calls its body with an index and operand 2, alike in every thread
    THREAD_LOOP = auto()  # the same, but for other indices in each thread
    GENERIC_ONLY = auto()  # opens no region, but expects one thread in sequential code


def names(patterns: str) -> list[str]:
    """The names that some patterns stand for: `omp_{set,unset}_lock` gives two."""
    choices = ([part.split(",") for part in re.split("[{}]", each)] for each in patterns.split())
    return ["".join(parts) for each in choices for parts in product(*each)]


INIT = "__kmpc_target_init"
_C_LIBRARY = "printf vprintf puts malloc free"
_FUNCTIONS = {
    Role.INIT: {"i:pp|i:pii": INIT},
    Role.DEINIT: {"v:|v:pi": "__kmpc_target_deinit"},
    Role.PARALLEL: {"v:piiiipppi": "__kmpc_parallel_51", "v:piiiipppii": "__kmpc_parallel_60"},
    Role.ALLOCATE: {"p:i": "__kmpc_alloc_shared"},
    Role.FREE: {"v:pi|v:p": "__kmpc_free_shared"},
    Role.BARRIER: {"v:pi": "__kmpc_barrier __kmpc_barrier_simple_spmd"},
    Role.UNIFORM: {
        "i:p": "__kmpc_global_thread_num",
        "i:pi|i:": "__kmpc_{parallel_level,single,master}",
        "i:pii": "__kmpc_masked",
        "v:pi": "__kmpc_end_{single,master,masked} __kmpc_{for,distribute}_static_fini",
        "p:": "__kmpc_{reduction_get_fixed_buffer,get_dynamic_shared}",
        "*": "__kmpc_nvptx_{parallel_reduce_nowait_v2,end_reduce_nowait}",
        "i:": """__kmpc_{is_spmd_exec_mode,get_warp_size} omp_in_{parallel,final}
            __kmpc_get_hardware_num_{threads_in_block,blocks} omp_is_initial_device
            omp_get_{thread,team,place,device}_num omp_get_num_{threads,teams,places,procs,devices}
            omp_get_{dynamic,cancellation,nested,thread_limit,level,active_level,proc_bind}
            omp_get_max_{threads,active_levels,task_priority} omp_get_{default,initial}_device
            omp_get_{supported_active_levels,partition_num_places}""",
        "i:i": "omp_get_{ancestor_thread_num,team_size,place_num_procs}",
        "f:": "omp_get_wtick",
    },
    Role.ONCE: {
        "f:": "omp_get_wtime",
        "i:": "__kmpc_get_hardware_thread_id_in_block",
        "v:p": "__kmpc_flush",
        "p:ii|p:ip": "omp_alloc",
        "p:iii|p:iip": "omp_{aligned_alloc,calloc} __kmpc_alloc",
        "p:iiii|p:iiip": "omp_aligned_calloc __kmpc_aligned_alloc",
        "v:pi|v:pp": "omp_free",
        "v:ipi|v:ipp": "__kmpc_free",
        "*": f"{_C_LIBRARY} __llvm_omp_vprintf __assert_fail",
    },
    Role.ASSIGNMENT: {"v:pppi": "_FortranAAssign{,Temporary,ExplicitLengthCharacter}"},
    Role.STATIC_SCHEDULE: {"v:piippppii": "__kmpc_{for,distribute}_static_init_{4,4u,8,8u}"},
    Role.TEAMS_REDUCTION: {"*": "__kmpc_nvptx_teams_reduce_nowait_v2"},
    Role.TEAM_LOOP: {"v:pppii|v:pppiii": "__kmpc_distribute_static_loop_{4,4u,8,8u}"},
    Role.THREAD_LOOP: {
        "v:pppiii|v:pppiiii|v:pppiiiii": "__kmpc_{,distribute_}for_static_loop_{4,4u,8,8u}"
    },
    Role.GENERIC_ONLY: {
        "*": """__kmpc_dispatch_{init,next,fini}_{4,4u,8,8u} __kmpc_dispatch_deinit
            __kmpc_{,end_}{critical,ordered,taskgroup} __kmpc_cancel{,lationpoint,_barrier}
            __kmpc_omp_{task_alloc,task_begin_if0,task_complete_if0,wait_deps,taskwait,taskyield}
            __kmpc_push_{num_teams,proc_bind} __kmpc_{warp_active_thread_mask,syncwarp}
            __kmpc_shuffle_int{32,64} __kmpc_{get_shared,begin_sharing,end_sharing}_variables
            __kmpc_kernel_{,end_}parallel __kmpc_barrier_simple_generic
            omp_set_{dynamic,num_threads,nested,max_active_levels,schedule,default_device}
            omp_get_schedule omp_{init,destroy,set,unset,test}_lock"""
    },
}
_TABLE = {
    name: (role, signatures.replace(":", "").split("|"))
    for role, by_signature in _FUNCTIONS.items()
    for signatures, patterns in by_signature.items()
    for name in names(patterns)
}
_LETTERS = {ir.VoidType: "v", ir.IntType: "i", ir.PointerType: "p", ir.FloatType: "f"}
_UNRESERVED = frozenset(names(_C_LIBRARY))  # a program may have its own function of such a name

IF, NUM_THREADS, OUTLINED, WRAPPER, ARGUMENTS, COUNT = 2, 3, 5, 6, 7, 8  # of a parallel call
BODY_OPERAND = {Role.PARALLEL: OUTLINED, Role.TEAM_LOOP: 1, Role.THREAD_LOOP: 1}
"""For the functions that run the user's code, the operand that points to it."""


def role_of(call: ir.Value) -> Role | None:
    """What a call does, if it is of a known function with a known signature."""
    if not isinstance(call, ir.Call) or (callee := call.operands[-1]).name not in _TABLE:
        return None
    if not is_runtime(callee) or (callee.name in _UNRESERVED and call.has("nobuiltin")):
        return None
    role, signatures = _TABLE[callee.name]
    if role is Role.ASSIGNMENT and not any(map(has_no_procedures, call.arguments[:2])):
        return None  # it may call the user's procedures
    signature = "".join([_LETTERS.get(type(each.type), "?") for each in (call, *call.arguments)])
    return role if signature in signatures or "*" in signatures else None


def signature_of(type: ir.FunctionType) -> str:
    """The letters of a function's result and fixed parameters."""
    return "".join(_LETTERS.get(each.__class__, "?") for each in (type.result, *type.parameters))


def is_runtime(function: ir.Value) -> bool:
    """Whether a value is a function of the runtime or of the table, whose body is not analysed."""
    if not isinstance(function, ir.Function):
        return False
    if function.name in _UNRESERVED:
        return function.is_declaration and not function.has("nobuiltin")
    return function.name in _TABLE or function.name.startswith("__kmpc_")


def calls_of(module: ir.Module, patterns: str) -> list[ir.Call]:
    """The calls of some runtime functions that have one of their signatures."""
    functions = filter(None, map(module.symbol, names(patterns)))
    return [call for each in functions for call in ir.direct_calls(each.uses) if role_of(call)]


I32, PTR = ir.IntType(32), ir.PointerType(0)
WRAPPER_TYPE = ir.FunctionType(ir.VoidType(), (ir.IntType(16), I32))

_BOUNDS = ", ".join(["ptr captures(none) nofree"] * 4)
_DECLARATIONS = {
    Role.FREE: "void @{}(ptr captures(none), i64) nounwind",
    Role.STATIC_SCHEDULE: f"void @{{}}(ptr, i32, i32, {_BOUNDS}, i32, i32)",
}
_model = cache(lambda declaration: CallModel(declaration, opaque=True))


def call_models(module: ir.Module) -> list[CallModel]:
    """What the core attributes need to know of the runtime's functions that a module has.

    A model stands for a linked-in body, which is large and tells less than the table does.
    """
    models = []
    for function in filter(is_runtime, module.functions):
        name, signature = function.name, function.function_type
        is_plain = name.isidentifier() and all(type(t) in _LETTERS for t in signature.contained)
        if name in _TABLE and (declaration := _DECLARATIONS.get(_TABLE[name][0])):
            models.append(_model(declaration.format(name)))
        elif is_plain and not function.is_declaration:
            parameters = ", ".join(map(str, signature.parameters))
            models.append(_model(f"{signature.result} @{name}({parameters})"))
    return models
