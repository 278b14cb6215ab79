"""The `amdgpu-attributor` pass: solve, then write the attributes that llc reads."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, partial

from amdgpu import targets
from amdgpu.implicit import launch_bounds as bounds
from amdgpu.implicit.agpr_alloc import AGPR_ALLOC, NO_AGPR, agprs, agprs_in_sight
from amdgpu.implicit.call_edges import outward_calls
from amdgpu.implicit.inputs import (
    HOSTCALL,
    HOSTCALL_MARKER,
    INPUTS,
    MARKS,
    is_version_4,
    marked_unneeded,
)
from amdgpu.implicit.kernel_arguments import has_printf_buffer
from amdgpu.implicit.needed_inputs import (
    hostcall,
    kept_promises,
    uncontradicted,
    unneeded_inputs,
    without_unplaced_lds,
)
from amdgpu.implicit.touched_slots import slots_handed_out
from attributor import ir
from attributor.attributes import Edits, use_list
from attributor.engine import Query
from attributor.passes import Context, Option, Pass
from attributor.rewrites import Remark, refine_gpu_accesses

_NAME = "amdgpu-attributor"
_MARK = Option(
    "amdgpu-mark-hostcalls",
    bool,
    False,
    f"write {HOSTCALL_MARKER} on the functions that need hostcall",
)
_FIRST_LLVM_WITH = {"flat-scratch-init": 20, "cluster-id": 22}


def _run(module: ir.Module, context: Context) -> None:
    if not targets.is_amdgpu(module):
        context.warn(f"{_NAME} does nothing: {module.name} is not for amdgcn")
        return
    targets.code_object_version(module)  # which refuses one that is not known
    closed_world = context.closed_world or "closed-world" in context.parameters
    solve = partial(context.solve, module, (), closed_world=closed_world, explain=False)
    marks_hostcalls = context.options[_MARK.name]
    with module.transaction():
        if marks_hostcalls:
            # A marker is a source of need, so the rest must be solved with the new ones in place.
            _mark_hostcalls(solve().ask(_needing_hostcall))
        solution, accesses = solve(), Edits(module)
        with module.frozen():
            plan, needing = solution.ask(_Plan), solution.ask(_needing_hostcall)
            solution.ask(partial(refine_gpu_accesses, edits=accesses))
        if marks_hostcalls and (context.monitor.stopped or not solution.complete):
            raise module.error(
                f"{_NAME} was stopped by a deadline or a cancel before it knew which functions"
                " need hostcall; the module is unchanged"
            )
        if not solution.complete:
            return
        for position, attributes in plan.attributes.items():
            position.attributes = attributes
        accesses.apply()  # which gives no function a new need
        if marks_hostcalls:  # a withdrawn promise may have hidden a need so far
            _mark_hostcalls(needing)
    for warning in plan.warnings:
        context.warn(warning)
    for kernel in filter(targets.is_kernel, needing):
        message = f"{kernel.reference} needs the hostcall buffer"
        context.remark(Remark("analysis", _NAME, "Hostcall", kernel.name, message, kernel.location))


def _annotated(q: Query) -> list[ir.Function]:
    """The definitions to write on. All is true of one that is unused, until a call is added."""
    return [each for each in q.program.definitions if not each.is_local or use_list(q, each)]


def _needing_hostcall(q: Query) -> list[ir.Function]:
    return [function for function in _annotated(q) if not q.get(hostcall, function)]


def _mark_hostcalls(functions: list[ir.Function]) -> None:
    for function in functions:
        function.attributes = function.attributes.with_(HOSTCALL_MARKER)


@cache
def _marks(unneeded: int, llvm: int) -> ir.AttributeSet:
    """The `amdgpu-no-*` attributes for some inputs, as far as an LLVM has them."""
    newer = tuple(f'"amdgpu-no-{name}' for name, first in _FIRST_LLVM_WITH.items() if llvm < first)
    return ir.AttributeSet(
        n for n, bit in MARKS.items() if unneeded & bit and not n.startswith(newer)
    )


class _Plan:
    """The attributes that functions and calls are to have, and the warnings to give."""

    def __init__(self, q: Query) -> None:
        self.q = q
        self.module: ir.Module = q.program.module
        self.llvm = self.module.dialect.version
        self.attributes: dict[ir.Function | ir.Call, ir.AttributeSet] = {}
        self.warnings: list[str] = []
        annotated = set(_annotated(q))
        for function in (each for each in self.module.functions if not each.is_intrinsic):
            self.withdraw(function, self.writable(function))
            for call in outward_calls(q, function):
                self.withdraw(call, kept_promises(q, call))
            name = "" if function.is_declaration else targets.processor_name(function)
            if name and not targets.find_target(name):
                self.warnings.append(
                    f"the processor '{name}' is not known, so the oldest is assumed"
                )
            if function in annotated:
                self.annotate(function)
            elif function.is_declaration and not targets.is_kernel(function):
                self.attributes[function] = self.current(function).with_(bounds.UNIFORM, "false")

    def current(self, position: ir.Function | ir.Call) -> ir.AttributeSet:
        return self.attributes.get(position, position.attributes)

    def writable(self, function: ir.Function) -> int:
        """The inputs that a function can be marked as going without."""
        return self.q.get(unneeded_inputs, function) & ~slots_handed_out(self.q, function)

    def withdraw(self, position: ir.Function | ir.Call, kept: int) -> None:
        """Take back the marks of all inputs but the `kept` ones."""
        if not (broken := marked_unneeded(position.attributes) & ~kept):
            return
        names = [name for name, bit in MARKS.items() if broken & bit]
        self.attributes[position] = position.attributes.without(*names)
        # Such a mark is true until LDS is lowered, and LLVM writes it on ordinary programs.
        if broken == INPUTS.part("lds-kernel-id") and isinstance(position, ir.Function):
            if not self.q.get(without_unplaced_lds, position):
                return
        holder = position.reference
        if isinstance(position, ir.Call):
            holder = f"a call of {position.callee.reference} in {position.function.reference}"
        self.warnings.append(
            f"{holder} reaches code that contradicts {', '.join(names)}, which is withdrawn"
        )

    def annotate(self, function: ir.Function) -> None:
        q = self.q
        written = dict(bounds.to_write(q, function))
        if targets.processor_name(function) and targets.target_of(function).has_agpr_allocation:
            written.update(self.agpr_attributes(function))
        marks = _marks(self.writable(function), self.llvm)
        self.attributes[function] = self.current(function) | marks | ir.AttributeSet(written)
        if targets.is_kernel(function) and is_version_4(q, self.module):
            may_need = not q.get(hostcall, function) and has_printf_buffer(q, self.module)
            if may_need and not q.get(uncontradicted, function) & HOSTCALL:
                self.warnings.append(
                    f"{function.reference} may need the hostcall buffer, but in code object"
                    " version 4 the module's printf buffer takes its slot; use version 5 or one"
                    " kind of printf"
                )

    def agpr_attributes(self, function: ir.Function) -> Iterator[tuple[str, object]]:
        """What to write for a function. A number that it states is raised if it is too small."""
        q, name = self.q, function.reference
        stated = targets.stated_numbers(function, AGPR_ALLOC, 1, 2)
        if function.has(NO_AGPR) and q.get(agprs_in_sight, function):
            self.attributes[function] = self.current(function).without(NO_AGPR)
            self.warnings.append(f"{name} needs AGPRs, so {NO_AGPR} is withdrawn")
        if stated and stated[0] < (count := q.get(agprs_in_sight, function)):
            yield AGPR_ALLOC, bounds.spelled(max(each, count) for each in stated)
            self.warnings.append(f"{name} needs {count} AGPRs, so {AGPR_ALLOC} is raised to that")
        elif not stated and (count := q.get(agprs, function)) != agprs.lattice.worst:
            if self.llvm >= 21:
                yield AGPR_ALLOC, str(count)
            elif self.llvm >= 19 and not count:
                yield NO_AGPR, True


AMDGPU_ATTRIBUTOR = Pass(
    _NAME,
    _run,
    summary="mark the implicit inputs that GPU functions do not need, and their launch bounds",
    options=[_MARK],
    parameters=["closed-world"],
)
