"""The device runtime's functions, and the other functions whose behaviour on a team is known.

A function is matched by its name and the kinds of a call's operands, and keeps its meaning when
its body is linked in. A signature has a letter for the result, a colon, and one for each operand:
v void, i integer, p pointer, f float. `|` separates the forms that LLVM 16 to 22 have had.
"""

from __future__ import annotations

from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from attributor.attributes import CallModel
from attributor.graphs import closure
from attributor.ir import (
    AttributeSet,
    Call,
    FloatType,
    Function,
    FunctionType,
    Instruction,
    IntType,
    Module,
    PointerType,
    Type,
    Value,
    VoidType,
)


class Role(Enum):
    INIT = auto()
    DEINIT = auto()
    PARALLEL = auto()
    UNIFORM = auto()  # no effect, and outside a region the same answer in every thread
    ONCE = auto()  # one thread must call it for the team
    ALLOCATE = auto()
    FREE = auto()
    BARRIER = auto()
    STATIC_SCHEDULE = auto()  # writes its bounds through pointers
    TEAMS_REDUCTION = auto()  # every thread calls it, and thread 0 gets the answer
    TEAM_LOOP = auto()  # calls operand 1 with an index and operand 2, alike in every thread
    THREAD_LOOP = auto()  # the same, but for other indices in each thread
    GENERIC_ONLY = auto()  # opens no region, but expects one thread in sequential code


class _Entry(NamedTuple):
    role: Role
    signatures: tuple[list[type], ...]  # the kinds of the result and the operands; empty for any


_KINDS: dict[str, type] = {"v": VoidType, "i": IntType, "p": PointerType, "f": FloatType}


def _rows(role: Role, signatures: str | None, prefix: str, names: str) -> dict[str, _Entry]:
    forms = signatures.replace(":", "").split("|") if signatures else ()
    entry = _Entry(role, tuple([_KINDS[letter] for letter in form] for form in forms))
    return {prefix + name: entry for name in names.split()}


def _widths(stems: str) -> str:
    return " ".join(f"{stem}_{width}" for stem in stems.split() for width in ("4", "4u", "8", "8u"))


_K = "__kmpc_"
_ENTRY_POINTS = (_K, "omp_", "ompx_", "llvm_omp_", "__llvm_omp_")
_TEAM_STATE = "_ZN4ompx5state9TeamStateE"
_C_LIBRARY = "printf vprintf puts malloc free"
_TABLE = {
    **_rows(Role.INIT, "i:pp|i:pii", _K, "target_init"),
    **_rows(Role.DEINIT, "v:|v:pi", _K, "target_deinit"),
    **_rows(Role.PARALLEL, "v:piiiipppi", _K, "parallel_51"),
    **_rows(Role.PARALLEL, "v:piiiipppii", _K, "parallel_60"),
    **_rows(Role.ALLOCATE, "p:i", _K, "alloc_shared"),
    **_rows(Role.FREE, "v:pi|v:p", _K, "free_shared"),
    **_rows(Role.BARRIER, "v:pi", _K, "barrier barrier_simple_spmd"),
    **_rows(Role.UNIFORM, "i:p", _K, "global_thread_num"),
    **_rows(Role.UNIFORM, "i:pi|i:", _K, "parallel_level single master"),
    **_rows(Role.UNIFORM, "i:pii", _K, "masked"),
    **_rows(
        Role.UNIFORM,
        "v:pi",
        _K,
        "end_single end_master end_masked for_static_fini distribute_static_fini",
    ),
    **_rows(
        Role.UNIFORM,
        "i:",
        _K,
        "is_spmd_exec_mode get_hardware_num_threads_in_block get_hardware_num_blocks get_warp_size",
    ),
    **_rows(Role.UNIFORM, "p:", _K, "reduction_get_fixed_buffer get_dynamic_shared"),
    **_rows(Role.UNIFORM, None, _K, "nvptx_parallel_reduce_nowait_v2 nvptx_end_reduce_nowait"),
    **_rows(Role.UNIFORM, "i:", "omp_", "in_parallel in_final is_initial_device"),
    **_rows(
        Role.UNIFORM,
        "i:",
        "omp_get_",
        """thread_num num_threads max_threads dynamic cancellation nested thread_limit level
        active_level supported_active_levels max_active_levels proc_bind num_places num_procs
        place_num partition_num_places team_num num_teams num_devices device_num default_device
        initial_device max_task_priority""",
    ),
    **_rows(Role.UNIFORM, "i:i", "omp_get_", "ancestor_thread_num team_size place_num_procs"),
    **_rows(Role.UNIFORM, "f:", "omp_get_", "wtick"),
    **_rows(Role.ONCE, "f:", "omp_get_", "wtime"),
    **_rows(Role.ONCE, "i:", _K, "get_hardware_thread_id_in_block"),
    **_rows(Role.ONCE, "v:p", _K, "flush"),
    **_rows(Role.ONCE, None, "", f"{_C_LIBRARY} __llvm_omp_vprintf __assert_fail"),
    **_rows(
        Role.STATIC_SCHEDULE, "v:piippppii", _K, _widths("for_static_init distribute_static_init")
    ),
    **_rows(Role.TEAMS_REDUCTION, None, _K, "nvptx_teams_reduce_nowait_v2"),
    **_rows(Role.TEAM_LOOP, "v:pppii|v:pppiii", _K, _widths("distribute_static_loop")),
    **_rows(
        Role.THREAD_LOOP,
        "v:pppiii|v:pppiiii|v:pppiiiii",
        _K,
        _widths("for_static_loop distribute_for_static_loop"),
    ),
    **_rows(
        Role.GENERIC_ONLY,
        None,
        _K,
        f"""{_widths("dispatch_init dispatch_next dispatch_fini")} dispatch_deinit critical
        end_critical ordered end_ordered cancel cancellationpoint cancel_barrier omp_task_alloc
        omp_task_begin_if0 omp_task_complete_if0 omp_wait_deps omp_taskwait omp_taskyield taskgroup
        end_taskgroup push_num_teams push_proc_bind warp_active_thread_mask syncwarp shuffle_int32
        shuffle_int64 get_shared_variables begin_sharing_variables end_sharing_variables
        kernel_parallel kernel_end_parallel barrier_simple_generic""",
    ),
    **_rows(
        Role.GENERIC_ONLY,
        None,
        "omp_",
        """set_dynamic set_num_threads set_nested set_max_active_levels set_schedule get_schedule
        set_default_device init_lock destroy_lock set_lock unset_lock test_lock""",
    ),
}
_UNRESERVED = frozenset(_C_LIBRARY.split())  # a program may have its own function of such a name


def _names(prefix: str, names: str) -> frozenset[str]:
    return frozenset(prefix + name for name in names.split())


# What the functions of the table do with the state of the team and of its threads.
WAIT_FOR_THE_TEAM = _names(
    _K,
    f"""barrier barrier_simple_spmd barrier_simple_generic cancel_barrier dispatch_deinit
    {_widths("dispatch_init")} nvptx_parallel_reduce_nowait_v2 nvptx_teams_reduce_nowait_v2""",
)
START_A_TASK = _names(_K, "omp_task_begin_if0")
SET_CONTROL_VARIABLES = _names("omp_set_", "num_threads max_active_levels schedule")
READ_CONTROL_VARIABLES = _names(
    _K, f"single master masked parallel_level {_widths('for_static_init')}"
) | _names(
    "omp_",
    """in_parallel get_thread_num get_max_threads get_level get_active_level get_team_size
    get_ancestor_thread_num get_max_active_levels""",
)
MAY_NOT_RETURN = _names("", "__assert_fail")

# The operands of a parallel call.
IF, NUM_THREADS, OUTLINED, WRAPPER, ARGUMENTS = 2, 3, 5, 6, 7


def role_of(call: Value) -> Role | None:
    """What a call does, if it is of a known function with a known signature."""
    if not isinstance(call, Call):
        return None
    callee = call.operands[-1]
    entry = _TABLE.get(callee.name)
    if entry is None or not isinstance(callee, Function) or not is_runtime(callee):
        return None
    if callee.name in _UNRESERVED and call.has("nobuiltin"):
        return None
    kinds = [type(each.type) for each in (call, *call.arguments)]
    return entry.role if kinds in entry.signatures or not entry.signatures else None


def is_runtime(function: Function) -> bool:
    if function.name in _UNRESERVED:
        return function.is_declaration and not function.has("nobuiltin")
    return function.name in _TABLE or function.name.startswith(_K)


def with_inlined_runtime(module: Module) -> frozenset[Value]:
    """The functions that use the runtime's own state other than through its entry points.

    Such code may open a region with no call that says so.
    """

    def holders(value: Value) -> list[Value]:
        users = (use.user for use in value.uses)
        found = (each.function if isinstance(each, Instruction) else each for each in users)
        return [each for each in found if not each.name.startswith(_ENTRY_POINTS)]

    # LLVM may have split the variable into one for each field.
    starts: list[Value] = [each for each in module.variables if each.name.startswith(_TEAM_STATE)]
    return frozenset(closure(starts, holders))


def calls_of(module: Module, name: str) -> list[Call]:
    """The calls of a runtime function that have one of its signatures."""
    function = module.symbol(name)
    users = [use.user for use in function.uses] if function else []
    calls = [each for each in users if isinstance(each, Call) and each.callee is function]
    return [call for call in dict.fromkeys(calls) if role_of(call)]


def parallel_calls(module: Module) -> list[Call]:
    names = (name for name, entry in _TABLE.items() if entry.role is Role.PARALLEL)
    return [call for name in names for call in calls_of(module, name)]


class Helper(NamedTuple):
    """A runtime function that a rewrite may come to call."""

    name: str
    result: Type
    parameters: tuple[Type, ...]
    attributes: str = "nounwind"

    def is_available(self, module: Module, *, linked: bool) -> bool:
        """Once the runtime is linked in, a new declaration would stay undefined."""
        found = module.symbol(self.name)
        if found is None:
            return not linked
        fits = isinstance(found, Function) and found.function_type is self._type
        return fits and not (linked and found.is_declaration)

    def call(self, module: Module, *operands: Value, name: str = "") -> Call:
        function = module.declare_function(self.name, self._type, AttributeSet(self.attributes))
        call = Call(function, operands, name=name)
        extensions = [each for each in ("zeroext", "signext") if each in function.result_attributes]
        call.result_attributes = AttributeSet(extensions)
        return call

    @property
    def _type(self) -> FunctionType:
        return FunctionType(self.result, self.parameters)


I32, PTR, VOID = IntType(32), PointerType(0), VoidType()
_WAITS = "convergent nounwind"
THREAD_ID = Helper(f"{_K}get_hardware_thread_id_in_block", I32, ())
TEAM_BARRIER = Helper(f"{_K}barrier_simple_spmd", VOID, (PTR, I32), _WAITS)
BLOCK_SIZE = Helper(f"{_K}get_hardware_num_threads_in_block", I32, ())
WARP_SIZE = Helper(f"{_K}get_warp_size", I32, ())
WORKER_BARRIER = Helper(f"{_K}barrier_simple_generic", VOID, (PTR, I32), _WAITS)
NEXT_REGION = Helper(f"{_K}kernel_parallel", IntType(1), (PTR,))
END_REGION = Helper(f"{_K}kernel_end_parallel", VOID, ())
SPMD_HELPERS = (THREAD_ID, TEAM_BARRIER)
MACHINE_HELPERS = (BLOCK_SIZE, WARP_SIZE, WORKER_BARRIER, NEXT_REGION, END_REGION)
WRAPPER_TYPE = FunctionType(VOID, (IntType(16), I32))


def call_models(module: Module) -> list[CallModel]:
    """What the core attributes need to know of the runtime's functions that a module has.

    A model stands for a linked-in body, which is large and tells less than the table does.
    """
    models = []
    for function in filter(is_runtime, module.functions):
        entry, type = _TABLE.get(function.name), function.function_type
        declaration = _DECLARATIONS.get(entry.role) if entry else None
        if declaration is None and not function.is_declaration and _is_plain(function):
            declaration = f"{type.result} @{{}}({', '.join(map(str, type.parameters))})"
        if declaration:
            models.append(_model(declaration.format(function.name)))
    return models


_KEPT = ", ".join(["ptr captures(none) nofree"] * 4)
_DECLARATIONS = {
    Role.FREE: "void @{}(ptr captures(none), i64) nounwind",
    Role.STATIC_SCHEDULE: f"void @{{}}(ptr, i32, i32, {_KEPT}, i32, i32)",
}


def _is_plain(function: Function) -> bool:
    types = function.function_type.contained
    return function.name.isidentifier() and all(type(each) in _KINDS.values() for each in types)


@cache
def _model(declaration: str) -> CallModel:
    return CallModel(declaration, opaque=True)
