"""The pass `amdgpu-lower-module-lds`."""

from __future__ import annotations

from collections.abc import Mapping

from amdgpu import targets
from amdgpu.lds import _refusals
from amdgpu.lds._frames import needs_of
from amdgpu.lds._layout import DEFAULT_STRATEGY, STRATEGIES, Conflict, Layout, Need, lay_out
from amdgpu.lds._lower import Lowering
from amdgpu.lds._reach import inspected_by_llc, lds
from amdgpu.lds._variables import Variable, has_lds, inventory
from attributor.attributes import Edits, solve
from attributor.engine import Solution
from attributor.ir import Function, Module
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

    def solved(*, explain: bool) -> Solution:
        return solve(
            module,
            [lds],
            closed_world=context.closed_world,
            call_models=context.call_models,
            virtual_uses=context.virtual_uses,
            explain=explain,
        )

    solution = solved(explain=False)
    needs = needs_of(solution)
    try:
        layout = lay_out(needs, strategy)
    except Conflict as conflict:
        raise module.error(str(conflict), at=conflict.at.symbol) from None
    named = _named_where_llc_looks(solution)
    lowered = _to_lower(needs, named)
    if not lowered:
        return
    _refusals.refuse_held_addresses(module, solution.input(inventory, module), lowered)
    _refusals.refuse_foreign_frames(solution, lowered)
    _refusals.refuse_kernels_to_come(solution, lowered)
    _refusals.refuse_unmarkable(module, needs)
    _refusals.refuse_oversized(layout.frames, lambda: solved(explain=True), strategy)
    if module.dialect.version < _FIRST_LLC:
        context.warn(f"the lowered LDS is for llc {_FIRST_LLC} or later; this module is older")

    raise_alignment = context.options[_SUPER_ALIGN.name]
    lowering = Lowering(module, needs, layout, named, raise_alignment=raise_alignment)
    with module.transaction():
        lowering.run()
        _withdraw_kernel_id(solution, lowering)
    _remark(context, needs, layout)


def _named_where_llc_looks(solution: Solution) -> dict[Function, list[Variable]]:
    module = solution.program.module
    found = solution.input(inventory, module)
    # `!callees` or a call model may lead to a function that llc does not look at.
    inspected = solution.input(inspected_by_llc, module) | solution.values(lds).keys()
    return {
        function: [found.variables[number] for number in found.named[function]]
        for function in module.functions
        if function in found.named and function in inspected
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
    if not lowering.readers:
        return
    module = solution.program.module
    variables = solution.input(inventory, module).variables
    looked_up = sum(1 << n for n, each in enumerate(variables) if each in lowering.in_table)
    edits = Edits(module)
    for function in lowering.readers:
        edits.withdraw(function, [_NO_KERNEL_ID])
    # The shared step follows calls that it can see; these are the ones that may call back unseen.
    for code, reached in solution.values(lds).items():
        if isinstance(code, Function) and reached.bits & looked_up:
            if not targets.is_kernel(code) or code in lowering.numbered:
                edits.withdraw(code, [_NO_KERNEL_ID])
    edits.apply()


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
