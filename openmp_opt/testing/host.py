"""The host's part: finding a module's kernels and launching a team."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from itertools import chain

import attrs

from attributor import ir
from attributor.errors import AttributorError
from attributor.interpreter import Access, External, Fault, Run, Unsupported, Value, run
from openmp_opt.testing.device import INVOKE, SPMD_BIT, Device

_MODE_FIELD = 2
_STACK_BYTES = 16 * 1024
_SHARED_SPACE = 3
_NVPTX_WARP = 32
_CALLING_REGIONS = ("__kmpc_target_init", "__kmpc_parallel_")
_WORD = ir.IntType(64)


def launch_mode(kernel: ir.Function) -> int | None:
    """1 for generic, 2 for SPMD, 3 for generic turned SPMD; None if it is no OpenMP kernel.

    Like the host, this finds it by the kernel's name.
    """
    for suffix, path in (("_kernel_environment", (0, _MODE_FIELD)), ("_exec_mode", ())):
        variable = kernel.module.symbol(kernel.name + suffix)
        found = variable.initializer if isinstance(variable, ir.GlobalVariable) else None
        for index in path:
            members = found.elements if isinstance(found, ir.ConstantAggregate) else ()
            found = members[index] if index < len(members) else None
        if isinstance(found, ir.ConstantInt):
            return found.value
    return None


def launch(
    module: ir.Module,
    kernel: str,
    arguments: Iterable[Value] = (),
    *,
    warp: int = 2,
    warps: int = 2,
    seed: int = 0,
    externals: Mapping[str, External] | None = None,
    max_steps: int = 200_000,
) -> Run:
    """Run one team of `warps` warps. A generic kernel gets one more, for its main thread.

    `seed` decides the order of the threads. The rest is as for `attributor.interpreter.run`.
    """
    if warp < 1 or warp & (warp - 1) or warps < 1:
        raise AttributorError(
            f"a team needs a warp or more, whose size is a power of two: not {warps} of {warp}"
        )
    mode = launch_mode(module.function(kernel))
    if mode is None:
        raise AttributorError(
            f"@{kernel} is no OpenMP kernel: it has no @{kernel}_kernel_environment"
            f" or @{kernel}_exec_mode that gives its mode"
        )
    has_real_runtime = module.symbol("IsSPMDMode") is not None
    if has_real_runtime and not module.triple.startswith("nvptx"):
        raise Unsupported("can interpret the real device runtime only for nvptx")
    if has_real_runtime and not mode & SPMD_BIT:  # its workers are whole warps of the hardware
        warp, warps = _NVPTX_WARP, math.ceil(warp * warps / _NVPTX_WARP)
    threads = warp * (warps if mode & SPMD_BIT else warps + 1)
    bodies = {**Device(threads, warp, mode).bodies(), **(externals or {})}
    for function in module.functions:
        if not function.is_declaration and function.linkage != "weak":
            bodies.pop(function.name, None)
    module = _without_harmless_faults(module, module.revision)
    result = run(
        module, kernel, arguments, externals=bodies, threads=threads, seed=seed, max_steps=max_steps
    )
    if fault := _foreign_stack_access(result) or _overflow(module, result):
        return attrs.evolve(result, outcome="undefined", fault=fault)
    return result


def _narrow_stores(module: ir.Module) -> Iterator[ir.Store]:
    for store in (each for function in module.functions for each in function.instructions()):
        if isinstance(store, ir.Store):
            slot = store.pointer.value if isinstance(store.pointer, ir.Cast) else store.pointer
            if isinstance(slot, ir.Alloca) and slot.allocated_type is _WORD:
                if (module.data_layout.store_size(store.value.type) or 8) < 8:
                    yield store


def _calls_of_regions(module: ir.Module) -> Iterator[ir.Call]:
    """Those by which the real runtime runs a wrapper or a body."""
    callers = (each for each in module.functions if each.name.startswith(_CALLING_REGIONS))
    for call in (each for function in callers for each in function.instructions()):
        if isinstance(call, ir.Call) and not isinstance(call.callee, ir.Function | ir.InlineAsm):
            yield call


@lru_cache(maxsize=2)  # a check launches the modules from before and after a pass several times
def _without_harmless_faults(module: ir.Module, revision: int) -> ir.Module:
    """Mend what is undefined in the compiler's own code.

    Clang captures an `int` by storing it in an i64, and then passes all that as `noundef`. The real
    runtime calls wrappers and bodies with other types than theirs.
    """
    if next(chain(_narrow_stores(module), _calls_of_regions(module)), None) is None:
        return module
    copy = ir.parse_module(module.text())
    for store in list(_narrow_stores(copy)):
        store.block.insert(ir.Store(ir.ConstantInt(_WORD, 0), store.pointer, align=1), store)
    for call in list(_calls_of_regions(copy)):
        type = ir.FunctionType(ir.VoidType(), (call.callee.type,), variadic=True)
        invoke = copy.declare_function(INVOKE, type, ir.AttributeSet("convergent"))
        call.block.insert(ir.Call(invoke, [call.callee, *call.arguments]), call)
        call.erase()
    return copy


def _foreign_stack_access(result: Run) -> Fault | None:
    """On a GPU that address leads to the thread's own stack, not to the other's."""
    for access in result.events_of(Access):
        owner = access.object.owner if access.object else None
        if owner is not None and owner.thread != access.activation.thread:
            detail = (
                f"thread {access.activation.thread} {access.kind}s {access.pointer},"
                f" which is on the stack of thread {owner.thread}"
            )
            return Fault("private", detail, access.instruction, access.activation)
    return None


def _overflow(module: ir.Module, result: Run) -> Fault | None:
    """Whether the variables that a run uses are more than a stack or shared memory holds."""
    layout = module.data_layout
    shared_left = 64 * 1024 if module.triple.startswith("amdgcn") else 48 * 1024
    seen: set[object] = set()

    @cache
    def frame(function: ir.Function) -> int:
        slots = (each for each in function.instructions() if isinstance(each, ir.Alloca))
        return sum(layout.alloc_size(each.allocated_type) or 0 for each in slots)

    for access in result.events_of(Access):
        origin = access.object and access.object.origin
        if isinstance(origin, ir.GlobalVariable) and origin not in seen:
            if origin.address_space == _SHARED_SPACE:
                shared_left -= layout.alloc_size(origin.value_type) or 0
            if shared_left < 0:
                detail = f"{origin.reference} does not fit beside the kernel's other variables"
                return Fault("shared-memory", detail, access.instruction, access.activation)
        if access.activation not in seen:
            size = sum(frame(each.function) for each in access.activation.stack())
            if size > _STACK_BYTES:
                detail = f"the stack of thread {access.activation.thread} has {size} bytes"
                return Fault("stack", detail, access.instruction, access.activation)
        seen.update((origin, access.activation))
    return None
