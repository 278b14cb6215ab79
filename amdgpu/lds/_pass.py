"""The pass `amdgpu-lower-module-lds`."""

from __future__ import annotations

from collections.abc import Container, Mapping
from functools import partial

from amdgpu import targets
from amdgpu.lds import _refusals
from amdgpu.lds._frames import needs_of
from amdgpu.lds._layout import DEFAULT_STRATEGY, STRATEGIES, Conflict, Layout, Need, lay_out
from amdgpu.lds._lower import Lowering
from amdgpu.lds._reach import ResolvedProgram, inspected_by_llc, lds, resolve_pointer_calls
from amdgpu.lds._variables import Variable, has_lds, inventory, is_named_by_callees, summary
from attributor import engine
from attributor.attributes import Edits, describe
from attributor.engine import Monitor, Query, Solution
from attributor.ir import Call, Function, IRError, Module
from attributor.passes import Context, Option, Pass, PipelineError
from attributor.rewrites import Remark

_NAME = "amdgpu-lower-module-lds"
_STRATEGY = Option(
    f"{_NAME}-strategy",
    str,
    DEFAULT_STRATEGY,
    f"how functions find their LDS: {', '.join(STRATEGIES)}",
)
_SUPER_ALIGN = Option(
    "amdgpu-super-align-lds-globals",
    bool,
    True,
    "raise the alignment of an LDS variable as far as its address allows",
)
_NO_KERNEL_ID = '"amdgpu-no-lds-kernel-id"'
_FIRST_LLC = 19


def _lower_module_lds(module: Module, context: Context) -> None:
    strategy = context.options[_STRATEGY.name]
    if strategy not in STRATEGIES:
        raise PipelineError(
            f"-{_STRATEGY.name} takes one of {', '.join(STRATEGIES)}, not {strategy!r}"
        )
    if not targets.kernels(module) or not has_lds(module):
        return

    pointers = context.solve(module, [], explain=False)
    program = ResolvedProgram(
        module,
        closed_world=context.closed_world,
        call_models=context.call_models,
        virtual_uses=context.virtual_uses,
    )
    program.pointer_calls = pointers.ask(resolve_pointer_calls)
    try:
        _lower(program, context, strategy)
    except IRError as error:
        if pointers.complete:
            raise
        raise module.error(
            f"{_NAME} was stopped by a deadline or a cancel before it knew where calls through"
            f" pointers go, and the module is unchanged; if they may go anywhere, {error.cause}"
        ) from None


def _lower(program: ResolvedProgram, context: Context, strategy: str) -> None:
    module = program.module

    def solved(*, monitor: Monitor | None = None, explain: bool = False) -> Solution:
        uses = context.virtual_uses
        return engine.solve(
            program, [], virtual_uses=uses, monitor=monitor, explain=explain, describe=describe
        )

    solution = solved(monitor=context.monitor)
    needs = needs_of(solution)
    if not solution.complete:  # each kernel would get every variable
        solution = solved()
        needs = needs_of(solution)
    try:
        layout = lay_out(needs, strategy)
    except Conflict as conflict:
        raise module.error(str(conflict), at=conflict.at.symbol) from None
    named = solution.ask(partial(_named_where_llc_looks, solution.values(lds).keys()))
    lowered = _to_lower(needs, named)
    if not lowered:
        return
    _refusals.refuse_held_addresses(module, solution.input(inventory, module), lowered)
    rest = solved()  # of functions that no kernel need reach; a stop must not cut it short
    _refusals.refuse_foreign_frames(rest, lowered)
    _refusals.refuse_kernels_to_come(rest, lowered)
    _refusals.refuse_unmarkable(module, needs)
    _refusals.refuse_oversized(layout.frames, lambda: solved(explain=True), strategy)
    if module.dialect.version < _FIRST_LLC:
        context.warn(f"the lowered LDS is for llc {_FIRST_LLC} or later; this module is older")

    raise_alignment = context.options[_SUPER_ALIGN.name]
    lowering = Lowering(module, needs, layout, named, raise_alignment=raise_alignment)
    with module.transaction():
        lowering.run()
        _withdraw_kernel_id(solution, lowering)
    if context.wants_remarks("passed"):
        _remark(context, needs, layout)


def _named_where_llc_looks(reached: Container[object], q: Query) -> dict[Function, list[Variable]]:
    """`!callees` or a call model may lead to a function that llc does not look at."""
    module = q.program.module
    variables = inventory(q, module).variables
    inspected = frozenset(targets.kernels(module))
    if is_named_by_callees(q, module):
        inspected = inspected_by_llc(q, module)
    functions = (each for each in module.functions if each in inspected or each in reached)
    return {
        function: [variables[number] for number in numbers]
        for function in functions
        if (numbers := summary(q, function).named)
    }


def _to_lower(
    needs: Mapping[Function, Need], named: Mapping[Function, list[Variable]]
) -> set[Variable]:
    """The variables that get an address or a table entry; none if that has been done."""
    reached = {variable for need in needs.values() for variable in need.variables}
    if any(variable.address is not None for variable in reached):
        pending = [each for each in reached if each.address is None and not each.is_dynamic]
        pending += [
            each for need in needs.values() for each in need.through_calls if each.is_dynamic
        ]
        if not pending:
            return set()
    return {
        variable
        for function, variables in named.items()
        for variable in variables
        if (not targets.is_kernel(function) if variable.is_dynamic else variable.address is None)
    }


def _withdraw_kernel_id(solution: Solution, lowering: Lowering) -> None:
    """llc passes the kernel's number down only through functions that do not rule it out."""
    module = solution.program.module
    if not lowering.readers or not any(map(_rules_out_kernel_id, module.functions)):
        return
    variables = solution.input(inventory, module).variables
    looked_up = sum(1 << n for n, each in enumerate(variables) if each in lowering.in_table)
    edits = Edits(module)
    for function in (*lowering.readers, *lowering.numbered):
        edits.withdraw(function, [_NO_KERNEL_ID])
    # The shared step follows calls that it can see; these are the ones that may call back unseen.
    for code, reached in solution.values(lds).items():
        if isinstance(code, Function) and reached.bits & looked_up and not targets.is_kernel(code):
            edits.withdraw(code, [_NO_KERNEL_ID])
    edits.apply()


def _rules_out_kernel_id(function: Function) -> bool:
    return function.has(_NO_KERNEL_ID) or any(
        each.has(_NO_KERNEL_ID) for each in function.instructions() if isinstance(each, Call)
    )


def _remark(context: Context, needs: Mapping[Function, Need], layout: Layout) -> None:
    for kernel, frame in layout.frames.items():
        if not frame.addresses and not frame.dynamic:
            continue
        message = f"the LDS frame of {kernel.reference} has {frame}"
        if looked_up := [each for each in needs[kernel].through_calls if each not in layout.fixed]:
            message += f"; its callees look up {', '.join(map(str, looked_up))} in a table"
        context.remark(Remark("passed", _NAME, "Frame", kernel.name, message, kernel.location))


LOWER_MODULE_LDS = Pass(
    _NAME,
    _lower_module_lds,
    summary="give each LDS variable an address in the frame of every kernel that reaches it",
    options=[_STRATEGY, _SUPER_ALIGN],
)
