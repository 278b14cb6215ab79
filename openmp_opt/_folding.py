"""Answering runtime calls at compile time, and asking the others only once."""

from __future__ import annotations

from functools import partial

from attributor.attributes import dominators, precedes
from attributor.engine import Query
from attributor.ir import Call, Constant, ConstantInt, ConstantNull, Function, Instruction
from openmp_opt._domains import Place, Reach, domain_of
from openmp_opt._kernels import (
    SPMD,
    Kernel,
    calls_in,
    has_inlined_runtime,
    kernel_of,
    kernel_started_by,
    rule_out_nesting,
)
from openmp_opt._regions import Regions, no_nested_parallelism, parallel_regions
from openmp_opt._round import Round
from openmp_opt._runtime import NEXT_REGION, WRAPPER, Role, calls_of, is_runtime, parallel_calls

_OUTSIDE_REGIONS = {
    "__kmpc_parallel_level": 0,
    "omp_get_level": 0,
    "omp_get_active_level": 0,
    "omp_in_parallel": 0,
    "omp_get_thread_num": 0,
    "omp_get_num_threads": 1,
}
_MODE = "__kmpc_is_spmd_exec_mode"
_FIXED_IN_A_CALL = (
    "__kmpc_global_thread_num", "omp_in_parallel", "omp_in_final", "omp_get_num_threads",
    "omp_get_level", "omp_get_active_level", "omp_get_cancellation", "omp_get_proc_bind",
    "omp_get_supported_active_levels", "omp_get_num_places", "omp_get_num_procs",
    "omp_get_place_num", "omp_get_partition_num_places",
)  # fmt: skip
# With these a function can change its level half-way through.
_INLINE_REGIONS = ("__kmpc_serialized_parallel", "__kmpc_omp_task_begin_if0")


def fold_runtime_calls(round: Round) -> None:
    q, module = round.q, round.module
    names = [_MODE, *([] if _has_inline_regions(round) else _OUTSIDE_REGIONS)]
    for name in names:
        for call in calls_of(module, name):
            if call.is_terminator or not q.program.may_change(call.function):
                continue
            answers = {_answer(round, name, each) for each in domain_of(q, call) or ()}
            if len(answers) == 1 and (answer := answers.pop()) is not None:
                if round.settings.is_verbose:
                    round.remark("passed", 180, call, f"replaced the call of {name} by {answer}")
                round.later(partial(_replace, call, ConstantInt(call.type, answer)))


def drop_wrappers(round: Round) -> None:
    """Only a worker loop calls a wrapper, and an SPMD kernel has none."""
    q = round.q
    calls = parallel_calls(round.module)
    needed: set[Call] = set()  # a shortcut, which spares finding all the kernels of each
    for kernel in round.kernels if calls else ():
        if kernel.is_open and kernel.function not in round.turning_spmd:
            needed |= (q.get(parallel_regions, kernel.function) or Regions()).known
    for call in calls:
        wrapper = call.operands[WRAPPER]
        if (
            isinstance(wrapper, Function)
            and call not in needed
            and q.program.may_change(call.function)
        ):
            domain = domain_of(q, call)
            if domain and all(_ends_up_spmd(round, each) for each in domain):
                round.later(partial(call.set_operand, WRAPPER, ConstantNull(wrapper.type)))


def _has_inline_regions(round: Round) -> bool:
    return any(each and each.uses for each in map(round.module.symbol, _INLINE_REGIONS))


def _kernel(q: Query, reach: Reach) -> Kernel:
    kernel = kernel_of(q, reach.kernel)
    assert kernel is not None
    return kernel


def _ends_up_spmd(round: Round, reach: Reach) -> bool:
    return reach.kernel in round.turning_spmd or bool((_kernel(round.q, reach).mode or 0) & SPMD)


def _answer(round: Round, name: str, reach: Reach) -> int | None:
    kernel = _kernel(round.q, reach)
    if not kernel.mode:
        return None
    if name in _OUTSIDE_REGIONS:
        return _OUTSIDE_REGIONS[name] if reach.place in (Place.SEQUENTIAL, Place.TEAM) else None
    # A generic kernel that is still open may be made SPMD by a later run.
    return None if kernel.is_open else int(bool(kernel.mode & SPMD))


def _replace(call: Instruction, value: Constant | Instruction) -> None:
    call.replace_uses(value)
    call.erase()


def clear_nesting_flags(round: Round) -> None:
    q = round.q
    for kernel in round.kernels:
        may_change = kernel.variable is not None and q.program.may_change(kernel.function)
        if kernel.may_nest and may_change and q.get(no_nested_parallelism, kernel.function):
            round.later(partial(rule_out_nesting, kernel))


def deduplicate_runtime_calls(round: Round) -> None:
    for name in () if _has_inline_regions(round) else _FIXED_IN_A_CALL:
        by_function: dict[Function, list[Call]] = {}
        for call in calls_of(round.module, name):
            if not call.is_terminator and all(isinstance(each, Constant) for each in call.operands):
                by_function.setdefault(call.function, []).append(call)
        for function, calls in by_function.items():
            if len(calls) > 1 and _stays_at_one_level(round.q, function):
                _deduplicate(round, function, calls)


def _stays_at_one_level(q: Query, function: Function) -> bool:
    """Whether one call of the runtime can answer for all of a function, wherever it is put."""
    if not q.program.may_change(function) or is_runtime(function):
        return False
    if function.has("presplitcoroutine") or function.personality:  # its parts run on their own
        return False
    is_worker = any(call.callee.name == NEXT_REGION.name for call, _ in calls_in(q, function))
    return not is_worker and not has_inlined_runtime(q, function)


def _deduplicate(round: Round, function: Function, calls: list[Call]) -> None:
    q = round.q
    tree = dominators(q, function)
    calls = [call for call in calls if tree.is_reachable(call.block) and call.type is calls[0].type]
    home = calls[0].block if len(calls) > 1 else None
    while home and not all(tree.dominates(home, call.block) for call in calls):
        home = tree.immediate(home)
    if home is None:
        return
    merged = set(calls)
    before = next((each for each in home.instructions if each in merged), home.terminator)
    inits = (call for call, role in calls_in(q, function) if role is Role.INIT)
    if not all(precedes(q, init, before) for init in inits):  # no answers before it is started
        return
    kernel = kernel_started_by(q, function)
    if kernel and kernel.split and home not in kernel.split.sequential:
        return
    round.remark(
        "passed", 170, calls[0], f"replaced {len(calls)} calls of {calls[0].callee.name} by one"
    )
    round.later(partial(_merge, calls, before))


def _merge(calls: list[Call], before: Instruction) -> None:
    kept = before
    if before not in calls:
        model = calls[0]
        kept = Call(
            model.callee, model.arguments, function_type=model.function_type, name=model.name
        )
        before.block.insert(kept, before)
    for call in calls:
        if call is not kept:
            _replace(call, kept)
