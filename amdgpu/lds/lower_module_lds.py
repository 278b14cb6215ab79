"""The pass `amdgpu-lower-module-lds`."""

from __future__ import annotations

from collections.abc import Container, Mapping
from functools import partial

from amdgpu import targets
from amdgpu.deadlines import solve_to_the_end
from amdgpu.lds import refusals
from amdgpu.lds.frames import lds_needs
from amdgpu.lds.layout import DEFAULT_STRATEGY, STRATEGIES, Conflict, Layout, Need, lay_out
from amdgpu.lds.lowering import Lowering
from amdgpu.lds.reachability import inspected_by_llc, lds
from amdgpu.lds.variables import Variable, has_lds, inventory, named_in
from attributor import ir
from attributor.attributes import Edits
from attributor.engine import Query, Solution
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


def _lower_module_lds(module: ir.Module, context: Context) -> None:
    strategy = context.options[_STRATEGY.name]
    if strategy not in STRATEGIES:
        raise PipelineError(
            f"-{_STRATEGY.name} takes one of {', '.join(STRATEGIES)}, not {strategy!r}"
        )
    if not targets.kernels(module) or not has_lds(module):
        return

    # An unfinished solve would give each kernel every variable.
    seeds = [(lds_needs, module), *((lds, function) for function, _ in refusals.frameless(module))]
    solution = solve_to_the_end(context, module, seeds, explain=False)
    found = solution.get(lds_needs, module)
    assert found is not None  # as the solve was finished
    needs = found.by_kernel
    try:
        layout = lay_out(needs, strategy)
    except Conflict as conflict:
        raise module.error(str(conflict), at=conflict.at.symbol) from None
    named = solution.ask(partial(_named_where_llc_looks, solution.values(lds).keys()))
    lowered = _to_lower(needs, named)
    if not lowered:
        return
    refusals.refuse_old_llvm(module)
    refusals.refuse_held_addresses(solution.input(inventory, module), lowered)
    refusals.refuse_foreign_frames(solution, lowered)
    refusals.refuse_unmarkable(module, needs)
    refusals.refuse_impossible_lookups(solution, needs, layout)
    explained = partial(context.solve, module, [], monitor=None)
    refusals.refuse_oversized(layout.frames, explained, strategy)

    lowering = Lowering(module, needs, layout, named, context.options[_SUPER_ALIGN.name])
    with module.transaction():
        lowering.run()
        _withdraw_kernel_id(solution, lowering)
    if context.wants_remarks("passed"):
        _remark(context, needs, layout)


def _named_where_llc_looks(
    reached: Container[object], q: Query
) -> dict[ir.Function, list[Variable]]:
    """`!callees` or a call model may lead to a function that llc does not look at."""
    module = q.program.module
    variables = inventory(q, module).variables
    inspected = inspected_by_llc(q, module)
    functions = (each for each in module.functions if each in inspected or each in reached)
    return {
        function: [variables[number] for number in numbers]
        for function in functions
        if (numbers := named_in(q, function))
    }


def _to_lower(
    needs: Mapping[ir.Function, Need], named: Mapping[ir.Function, list[Variable]]
) -> set[Variable]:
    """The variables that get an address or a table entry; none if that has been done."""
    reached = {variable for need in needs.values() for variable in need.variables}
    is_pending = any(each.address is None and not each.is_dynamic for each in reached) or any(
        each.is_dynamic for need in needs.values() for each in need.through_calls
    )
    if not is_pending and any(each.address is not None for each in reached):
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
    in_table = {variable for row in lowering.rows.values() for variable in row}
    looked_up = sum(1 << n for n, each in enumerate(variables) if each in in_table)
    edits = Edits(module)
    for function in (*lowering.readers, *lowering.rows):
        edits.withdraw(function, [_NO_KERNEL_ID])
    # The shared step follows calls that it can see; these are the ones that may call back unseen.
    for code, reached in solution.values(lds).items():
        if isinstance(code, ir.Function) and not targets.is_kernel(code):
            if reached.bits & looked_up:
                edits.withdraw(code, [_NO_KERNEL_ID])
    edits.apply()


def _rules_out_kernel_id(function: ir.Function) -> bool:
    calls = (each for each in function.instructions() if isinstance(each, ir.Call))
    return function.has(_NO_KERNEL_ID) or any(call.has(_NO_KERNEL_ID) for call in calls)


def _remark(context: Context, needs: Mapping[ir.Function, Need], layout: Layout) -> None:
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
