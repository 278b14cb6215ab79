"""The `attributor` pass: deduce the core attributes, write them back, and simplify."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import partial
from math import inf
from typing import Any

from attributor import attributes
from attributor._nearest import did_you_mean
from attributor.attributes import CORE, LLVM_NAMES, Edits
from attributor.engine import Attribute, Query
from attributor.ir import Function, Module
from attributor.passes.interface import REMARK_KINDS, Context, Option, Pass, PipelineError
from attributor.rewrites.dead_code import remove_dead_code
from attributor.rewrites.dead_instructions import remove_dead_instructions
from attributor.rewrites.dead_parameters import remove_dead_parameters
from attributor.rewrites.direct_calls import make_calls_direct
from attributor.rewrites.gpu_accesses import (
    has_flat_accesses,
    mark_invariant_loads,
    narrow_flat_accesses,
)
from attributor.rewrites.heap_to_stack import move_heap_to_stack
from attributor.rewrites.local_copies import call_local_copies, choose_copies, has_odr_functions
from attributor.rewrites.plan import Plan, Remark
from attributor.rewrites.promotion import promote_parameters
from attributor.rewrites.rounds import MAX_ROUNDS, cost_of, first_focus, next_focus
from attributor.rewrites.shrink_allocations import shrink_allocations
from attributor.rewrites.specialization import choose_specializations, specialize
from attributor.rewrites.speculation import hold_back_dereferenceable
from attributor.rewrites.unused_symbols import remove_unused, remove_unused_symbols
from attributor.rewrites.values import replace_values
from attributor.rewrites.worth import has_large_functions

Rewrite = Callable[[Plan], None]

_BUDGET = Option(
    "attributor-max-iterations", int, None, "stop after work worth this many sweeps of the module"
)
_ALLOWED = Option(
    "attributor-seed-allow-list", list, [], "deduce only these attributes, by our names or LLVM's"
)
_STACK_SIZE = Option("max-heap-to-stack-size", int, 128, "the most bytes to move to the stack")
_TARGETS = Option(
    "attributor-max-specializations-per-call-base",
    int,
    4,
    "the most direct calls for an indirect one",
)
_KEEP_SIGNATURES = Option(
    "attributor-keep-signatures", bool, False, "leave all parameters and results as they are"
)
_COPIED_SIZE = Option(
    "attributor-max-copied-size", int, 2000, "the most instructions to copy from ODR functions"
)
_COPY_ALL = Option(
    "attributor-allow-deep-wrappers", bool, False, "copy ODR functions whatever their size"
)
_GROWTH = Option(
    "attributor-max-specialized-size",
    int,
    5000,
    "the most instructions to add in copies for constants",
)
_SHUFFLE = Option("attributor-shuffle", int, None, "solve under a random schedule with this seed")
_VERIFY = Option("attributor-verify", bool, False, "check that each result is a fixpoint")
_OPTIONS = (
    _BUDGET,
    _ALLOWED,
    _STACK_SIZE,
    _TARGETS,
    _KEEP_SIGNATURES,
    _COPIED_SIZE,
    _COPY_ALL,
    _GROWTH,
    _SHUFFLE,
    _VERIFY,
)

_HEAP_TO_STACK = "heap_to_stack"
_PROMOTION = "promotion"
_LOCAL_COPIES = "local_copies"
_SPECIALIZATION = "specialization"


def _allowed_names(context: Context) -> set[str]:
    groups = {name: {each.name for each in group} for name, group in LLVM_NAMES.items()}
    groups |= {each.name: {each.name} for each in CORE}
    groups |= {name: {_HEAP_TO_STACK} for name in (_HEAP_TO_STACK, "AAHeapToStack")}
    groups |= {name: {_PROMOTION} for name in (_PROMOTION, "AAPrivatizablePtr")}
    groups |= {name: {name} for name in (_LOCAL_COPIES, _SPECIALIZATION)}
    groups["nocapture"] = groups["captures"]
    asked = context.options[_ALLOWED.name] or groups
    for name in asked:
        if name not in groups:
            hint = did_you_mean(name, groups, "`attributor list` shows them all")
            raise PipelineError(f"-{_ALLOWED.name}: there is no attribute named '{name}'{hint}")
    return {each for name in asked for each in groups[name]}


def _budget(module: Module, context: Context) -> int | None:
    sweeps: int | None = context.options[_BUDGET.name]
    if sweeps is None:
        return None
    if sweeps < 0:
        raise PipelineError(f"-{_BUDGET.name} must not be negative")
    return sweeps * sum(map(cost_of, module.functions))


def _rewrites(context: Context, allowed: set[str]) -> list[Rewrite]:
    """In the order in which their edits are safe to make."""
    size, targets = context.options[_STACK_SIZE.name], context.options[_TARGETS.name]
    with_writes = attributes.pointer_info.name in allowed
    with_parameters = not context.options[_KEEP_SIGNATURES.name]
    sweep = partial(
        remove_dead_instructions, with_writes=with_writes, with_parameters=with_parameters
    )
    rewrites: list[tuple[str, Rewrite]] = [
        (attributes.potential_constants.name, replace_values),
        (attributes.live_blocks.name, remove_dead_code),
        (_HEAP_TO_STACK, partial(move_heap_to_stack, max_size=size)),
        (attributes.live_blocks.name, sweep),
        (attributes.used_bytes.name, shrink_allocations),
        (attributes.call_targets.name, partial(make_calls_direct, max_targets=targets)),
    ]
    if with_parameters:
        rewrites.append((attributes.live_blocks.name, remove_dead_parameters))
        rewrites.append((_PROMOTION, promote_parameters))
    rewrites.append((attributes.unused.name, remove_unused_symbols))
    if with_writes:  # dead stores leave dead reads behind
        allowed = allowed | {attributes.live_blocks.name}
    return [rewrite for name, rewrite in rewrites if name in allowed]


def _run(module: Module, context: Context, *, rewriting: bool) -> None:
    definitions = [each for each in module.functions if not each.is_declaration]
    if definitions and all(each.has("optnone") for each in definitions):
        context.warn(
            "every function is optnone, so none was changed;"
            " compile with -O1 or higher, or with -Xclang -disable-O0-optnone"
        )
    allowed = _allowed_names(context)
    written = [each for each in CORE if each.manifest and each.name in allowed]
    rewrites = _rewrites(context, allowed) if rewriting else []
    missed: dict[str, list[Remark]] = {}
    functions = first_focus(attributes.Program(module, closed_world=context.closed_world))
    with module.transaction():
        if rewriting and _LOCAL_COPIES in allowed and has_odr_functions(module):
            functions += _copy_odr_callees(module, context, functions)
        focus = set(functions)
        for _ in range(MAX_ROUNDS):
            if context.monitor.stopped:
                break
            reshaped = _round(module, context, written, rewrites, focus, missed)
            if not (focus := next_focus(functions, reshaped)):
                break
        may_specialize = rewriting and _SPECIALIZATION in allowed and not context.monitor.stopped
        if may_specialize and has_large_functions(module):
            _specialize_callees(module, context, functions)
        if rewriting and has_flat_accesses(module) and not context.monitor.stopped:
            _refine_accesses(module, context, allowed)
    for name, remarks in missed.items():
        for remark in remarks if module.symbol(name) else ():
            context.remark(remark)


def _copy_odr_callees(module: Module, context: Context, callers: list[Function]) -> list[Function]:
    allowance = inf if context.options[_COPY_ALL.name] else context.options[_COPIED_SIZE.name]
    solution = context.solve(module, [], respect_optnone=True, explain=False)
    callers = list(filter(solution.program.may_change, callers))
    copies = call_local_copies(
        callers, solution.ask(lambda q: choose_copies(q, callers, allowance))
    )
    for original, copy in copies.items():
        message = f"direct calls of {original.reference} go to a local copy"
        context.remark(
            Remark("passed", "attributor", "LocalCopy", copy.name, message, copy.location)
        )
    return list(copies.values())


def _specialize_callees(module: Module, context: Context, callers: list[Function]) -> None:
    solution = context.solve(module, [], respect_optnone=True, explain=False)
    callers = [each for each in callers if each.is_attached]
    allowance = context.options[_GROWTH.name]
    choice = solution.ask(lambda q: choose_specializations(q, callers, allowance))
    copies = specialize(choice)
    for (original, constants), copy in copies.items():
        passed = " and ".join(f"{to.reference} = {value.reference}" for to, value in constants)
        message = f"calls of {original.reference} with {passed} go to a copy"
        context.remark(
            Remark("passed", "attributor", "Specialized", copy.name, message, copy.location)
        )
    if copies:
        originals = dict.fromkeys(each.function for each in copies)
        remove_unused(module, [*originals, *copies.values()])


def _refine_accesses(module: Module, context: Context, allowed: set[str]) -> None:
    """A round of its own, since these edits show the rules nothing new and add casts."""
    by_attribute = {
        attributes.address_spaces.name: narrow_flat_accesses,
        attributes.invariant_memory.name: mark_invariant_loads,
    }
    rewrites: list[Rewrite] = [by for name, by in by_attribute.items() if name in allowed]
    focus = first_focus(attributes.Program(module, closed_world=context.closed_world))
    _round(module, context, [], rewrites, set(focus), {})


def _round(
    module: Module,
    context: Context,
    written: list[Attribute[Any, Any]],
    rewrites: list[Rewrite],
    focus: set[Function],
    missed: dict[str, list[Remark]],
) -> Counter[Function]:
    """Solve once and edit, and count for each function the edits that may show more."""
    solution = context.solve(
        module,
        [],
        respect_optnone=True,
        focus=focus,
        budget=_budget(module, context),
        shuffle=context.options[_SHUFFLE.name],
        explain=False,
    )
    edits = Edits(module)

    def planned(q: Query) -> Plan:
        plan = Plan(q, edits, [kind for kind in REMARK_KINDS if context.wants_remarks(kind)])
        for rewrite in rewrites:
            rewrite(plan)
        return plan

    with module.frozen():
        plan = solution.ask(planned)
        attributes.manifest(solution, written, edits)
        if rewrites:
            solution.ask(lambda q: hold_back_dereferenceable(q, plan.functions, edits))
        if context.options[_VERIFY.name]:
            solution.verify()
    edits.apply()
    for function in plan.functions:
        missed[function.name] = []
    for remark in plan.remarks:
        if remark.kind == "passed":
            context.remark(remark)
        elif solution.complete:
            missed[remark.function].append(remark)
    if not solution.complete:
        if not context.monitor.stopped:
            context.warn(
                f"-{_BUDGET.name} cut the solve short; the result is sound but may miss facts"
            )
        return Counter()
    return plan.reshaped


_FULL = partial(_run, rewriting=True)
PASSES = (
    Pass("attributor", _FULL, summary="deduce attributes and simplify by them", options=_OPTIONS),
    Pass(
        "attributor-light",
        partial(_run, rewriting=False),
        summary="deduce attributes, and change no instruction",
        options=_OPTIONS,
    ),
    Pass("attributor-cgscc", _FULL, summary="the same as attributor", options=_OPTIONS),
)
