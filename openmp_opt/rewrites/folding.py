"""Answering runtime calls at compile time, and asking the others only once."""

from __future__ import annotations

from collections import defaultdict
from functools import partial

from attributor import ir
from attributor.attributes import dominators, precedes
from attributor.engine import Query
from openmp_opt.attributes.parallel_regions import no_nested_parallelism
from openmp_opt.attributes.reaching_kernels import Place, Reach, domain_of
from openmp_opt.rewrites.plan import Plan
from openmp_opt.runtime import kernels
from openmp_opt.runtime.functions import WRAPPER, calls_of, is_runtime, names
from openmp_opt.runtime.helpers import NEXT_REGION
from openmp_opt.runtime.kernels import GenericKernel, kernel_of

_MODE = "__kmpc_is_spmd_exec_mode"
_OUTSIDE_REGIONS = {
    **dict.fromkeys(names("__kmpc_parallel_level omp_get_{,active_}level omp_in_parallel"), 0),
    "omp_get_thread_num": 0,
    "omp_get_num_threads": 1,
}
_FIXED_IN_A_CALL = """__kmpc_global_thread_num omp_in_{parallel,final} omp_get_{,active_}level
    omp_get_num_{threads,places,procs} omp_get_{cancellation,proc_bind,supported_active_levels}
    omp_get_{place_num,partition_num_places}"""


def _has_inline_regions(module: ir.Module) -> bool:
    """Whether a function may change its level half-way through."""
    openers = map(module.symbol, names("__kmpc_{serialized_parallel,omp_task_begin_if0}"))
    return any(each and each.uses for each in openers)


def fold_runtime_calls(plan: Plan) -> None:
    q = plan.q
    for name in [_MODE] if _has_inline_regions(plan.module) else [_MODE, *_OUTSIDE_REGIONS]:
        for call in calls_of(plan.module, name):
            if call.is_terminator or not q.program.may_change(call.function):
                continue
            answers = {_answer(q, name, each) for each in domain_of(q, call) or ()}
            if len(answers) == 1 and (answer := answers.pop()) is not None:
                if plan.options["openmp-opt-verbose-remarks"]:
                    plan.remark(180, call, f"replaced the call of {name} by {answer}")
                plan.edits.later(partial(_replace, call, ir.ConstantInt(call.type, answer)))


def _answer(q: Query, name: str, reach: Reach) -> int | None:
    kernel = kernel_of(q, reach.kernel)
    if kernel is None or not kernel.configuration.mode:
        return None
    if name in _OUTSIDE_REGIONS:
        return _OUTSIDE_REGIONS[name] if reach.place in (Place.SEQUENTIAL, Place.TEAM) else None
    # A kernel that can still be rewritten may be made SPMD by a later run.
    return None if isinstance(kernel, GenericKernel) else int(kernel.is_spmd)


def _replace(call: ir.Instruction, value: ir.Value) -> None:
    call.replace_uses(value)
    call.erase()


def drop_wrappers(plan: Plan) -> None:
    """Only a worker loop calls a wrapper, and an SPMD kernel has none."""
    q = plan.q
    spmd = {each.function for each in kernels.kernels(q, plan.module) if each.is_spmd}
    spmd |= plan.turning_spmd
    for call in calls_of(plan.module, "__kmpc_parallel_{51,60}"):
        wrapper = call.operands[WRAPPER]
        if isinstance(wrapper, ir.Function) and q.program.may_change(call.function):
            if (domain := domain_of(q, call)) and all(each.kernel in spmd for each in domain):
                plan.edits.later(partial(call.set_operand, WRAPPER, ir.ConstantNull(wrapper.type)))


def clear_nesting_flags(plan: Plan) -> None:
    q = plan.q
    for kernel in kernels.kernels(q, plan.module):
        function, environment = kernel.function, kernel.configuration.environment
        if kernel.configuration.may_nest and environment and q.program.may_change(function):
            if q.get(no_nested_parallelism, function):
                plan.edits.later(partial(kernels.rule_out_nesting, environment))


def deduplicate_runtime_calls(plan: Plan) -> None:
    alike: dict[tuple[ir.Function, ir.Value, ir.Type], list[ir.Call]] = defaultdict(list)
    for call in () if _has_inline_regions(plan.module) else calls_of(plan.module, _FIXED_IN_A_CALL):
        if not call.is_terminator and all(isinstance(each, ir.Constant) for each in call.operands):
            alike[call.function, call.callee, call.type].append(call)
    for (function, _, _), calls in alike.items():
        if len(calls) > 1 and _stays_at_one_level(plan.q, function):
            _deduplicate(plan, function, calls)


def _stays_at_one_level(q: Query, function: ir.Function) -> bool:
    """Whether one call of the runtime can answer for all of a function, wherever it is put."""
    if not q.program.may_change(function) or is_runtime(function):
        return False
    if function.has("presplitcoroutine") or function.personality:  # its parts run on their own
        return False
    is_worker = any(c.callee.name == NEXT_REGION.name for c, _ in kernels.calls_in(q, function))
    return not is_worker and not kernels.has_inlined_runtime(q, function)


def _deduplicate(plan: Plan, function: ir.Function, calls: list[ir.Call]) -> None:
    q, tree = plan.q, dominators(plan.q, function)
    calls = [call for call in calls if tree.is_reachable(call.block)]
    home = calls[0].block if len(calls) > 1 else None
    while home and not all(tree.dominates(home, call.block) for call in calls):
        home = tree.immediate(home)
    kernel = kernels.kernel_started_by(q, function)
    if home is None or (isinstance(kernel, GenericKernel) and home not in kernel.sequential):
        return
    before = next(filter(set(calls).__contains__, home.instructions), home.terminator)
    # The runtime has no answers before it is started.
    if all(precedes(q, init, before) for init in kernels.inits_in(q, function)):
        plan.remark(170, calls[0], f"replaced {len(calls)} calls of {calls[0].callee.name} by one")
        plan.edits.later(partial(_merge, calls, before))


def _merge(calls: list[ir.Call], before: ir.Instruction) -> None:
    kept, model = before, calls[0]
    if before not in calls:
        type, name = model.function_type, model.name
        kept = ir.Call(model.callee, model.arguments, function_type=type, name=name)
        before.block.insert(kept, before)
    for call in calls:
        if call is not kept:
            _replace(call, kept)
