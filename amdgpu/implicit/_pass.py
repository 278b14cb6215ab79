"""The `amdgpu-attributor` pass: solve, then write the attributes that llc reads."""

from __future__ import annotations

from typing import Any

from amdgpu.implicit import _launch
from amdgpu.implicit._agprs import AGPR_ALLOC, NO_AGPR, agprs, agprs_in_sight
from amdgpu.implicit._bodies import scanned
from amdgpu.implicit._hidden import has_printf_buffer
from amdgpu.implicit._inputs import (
    ATTRIBUTE_OF,
    FLAT_SCRATCH,
    HOSTCALL,
    HOSTCALL_MARKER,
    INPUTS,
    marked_unneeded,
)
from amdgpu.implicit._needs import (
    hostcall,
    kept_promises,
    slots_handed_out,
    uncontradicted,
    unneeded_inputs,
)
from amdgpu.implicit._numbers import spelled, stated_numbers
from amdgpu.targets import (
    code_object_version,
    find_target,
    is_amdgpu,
    is_kernel,
    processor_name,
    target_of,
)
from attributor.attributes import Edits, solve
from attributor.engine import Attribute, Query, Solution, attribute
from attributor.ir import Call, Function, Module
from attributor.passes import Context, Option, Pass
from attributor.rewrites import Remark

_NAME = "amdgpu-attributor"
_MARK = "amdgpu-mark-hostcalls"
_CLUSTER_IDS = sum(INPUTS.part(f"cluster-id-{axis}") for axis in "xyz")


@attribute(INPUTS)
def _to_write(q: Query, position: Function | Call) -> int:
    """The `amdgpu-no-*` attributes that a function or call can carry."""
    if isinstance(position, Call):
        return kept_promises(q, position)
    return q.get(unneeded_inputs, position) & ~slots_handed_out(q, position)


def _run(module: Module, context: Context) -> None:
    if not is_amdgpu(module):
        context.warn(f"{_NAME} does nothing: {module.name} is not for amdgcn")
        return
    if context.options[_MARK]:
        # A marker is a source of need, so the rest must be solved with the new ones in place.
        _mark_hostcalls(_solve(module, context))
    writer = _Writer(_solve(module, context), context)
    for function in module.functions:
        if not function.is_intrinsic:
            writer.write(function)
    writer.edits.apply()


def _solve(module: Module, context: Context) -> Solution:
    return solve(
        module,
        (),
        closed_world=context.closed_world or "closed-world" in context.parameters,
        call_models=context.call_models,
        virtual_uses=context.virtual_uses,
        explain=False,
    )


def _mark_hostcalls(solution: Solution) -> None:
    edits = Edits(solution.program.module)
    for function in solution.program.definitions:
        if not _is_unmentioned(function) and not solution.get(hostcall, function):
            edits.add(function, HOSTCALL_MARKER)
    edits.apply()


def _is_unmentioned(function: Function) -> bool:
    """All is true of such a function, and it would be false if a call were added."""
    return function.is_local and not function.uses


class _Writer:
    def __init__(self, solution: Solution, context: Context) -> None:
        self.solution = solution
        self.context = context
        self.module: Module = solution.program.module
        self.edits = Edits(self.module)
        self.version = code_object_version(self.module)
        self.llvm = self.module.dialect.version
        self.newer_inputs = _CLUSTER_IDS * (self.llvm < 22) | FLAT_SCRATCH * (self.llvm < 20)

    def write(self, function: Function) -> None:
        self.withdraw(function)
        for call in self.solution.input(scanned, function).calls:
            self.withdraw(call)
        if function.is_declaration:
            if not is_kernel(function):
                self.edits.add(function, _launch.UNIFORM, "false")
            return
        name = processor_name(function)
        if name and not find_target(name):
            self.context.warn(f"the processor '{name}' is not known, so the oldest is assumed")
        if _is_unmentioned(function):
            return
        unneeded = self.solution.get(_to_write, function) & ~self.newer_inputs
        for bit, name in ATTRIBUTE_OF.items():
            if unneeded & bit:
                self.edits.add(function, name)
        self.write_hostcall(function)
        self.write_launch_bounds(function)
        if target_of(function).has_agpr_allocation:
            self.write_agprs(function)

    def withdraw(self, position: Function | Call) -> None:
        promised = marked_unneeded(position.attributes)
        broken = promised and promised & ~self.solution.get(_to_write, position)
        if not broken:
            return
        names = [name for bit, name in ATTRIBUTE_OF.items() if broken & bit]
        self.edits.remove(position, *names)
        if isinstance(position, Function):
            holder = position.reference
        else:
            holder = f"a call of {position.callee.reference} in {position.function.reference}"
        self.context.warn(
            f"{holder} reaches code that contradicts {', '.join(names)}, which is withdrawn"
        )

    def write_hostcall(self, function: Function) -> None:
        if self.solution.get(hostcall, function):
            return
        if self.context.options[_MARK]:  # a withdrawn promise may have hidden the need so far
            self.edits.add(function, HOSTCALL_MARKER)
        if not is_kernel(function):
            return
        message = f"{function.reference} needs the hostcall buffer"
        self.context.remark(
            Remark("analysis", _NAME, "Hostcall", function.name, message, function.location)
        )
        if (
            self.version == 4
            and self.solution.input(has_printf_buffer, self.module)
            and not self.solution.get(uncontradicted, function) & HOSTCALL
        ):
            self.context.warn(
                f"{function.reference} may need the hostcall buffer, but in code object version 4"
                " the module's printf buffer takes its slot; use version 5 or one kind of printf"
            )

    def write_launch_bounds(self, function: Function) -> None:
        uniform = self.solution.get(_launch.uniform_work_group_size, function)
        self.edits.add(function, _launch.UNIFORM, "true" if uniform else "false")
        if size := self.bound(_launch.flat_work_group_size, function):
            self.write_numbers(function, _launch.FLAT_SIZE, size)
        if groups := self.bound(_launch.max_work_groups, function):
            self.write_numbers(function, _launch.WORK_GROUPS, groups)
        for shape in self.bound(_launch.cluster_dimensions, function) or ():
            self.write_numbers(function, _launch.CLUSTER, shape)
        if waves := self.bound(_launch.waves_per_eu, function):
            stated = stated_numbers(function, _launch.WAVES, 1, 2)
            if not _launch.requested_waves(function) or (stated and stated[0] == 0):
                self.write_numbers(function, _launch.WAVES, waves)

    def bound(self, fact: Attribute[Function, Any], function: Function) -> Any:
        value = self.solution.get(fact, function)
        return None if value in (fact.lattice.best, fact.lattice.worst) else value

    def write_numbers(self, function: Function, name: str, numbers: tuple[int, ...]) -> None:
        self.edits.add(function, name, spelled(numbers))

    def write_agprs(self, function: Function) -> None:
        stated = stated_numbers(function, AGPR_ALLOC, 1, 2)
        if stated or function.has(NO_AGPR):
            self.correct_agprs(function, stated)
        count = self.solution.get(agprs, function)
        if stated or count == agprs.lattice.worst:
            return
        if self.llvm >= 21:
            self.write_numbers(function, AGPR_ALLOC, (count,))
        elif self.llvm >= 19 and not count:
            self.edits.add(function, NO_AGPR)

    def correct_agprs(self, function: Function, stated: tuple[int, ...] | None) -> None:
        count = self.solution.get(agprs_in_sight, function)
        if count and function.has(NO_AGPR):
            self.edits.remove(function, NO_AGPR)
            self.context.warn(f"{function.reference} needs AGPRs, so {NO_AGPR} is withdrawn")
        if stated and stated[0] < count:
            self.write_numbers(function, AGPR_ALLOC, tuple(max(each, count) for each in stated))
            self.context.warn(
                f"{function.reference} needs {count} AGPRs, so {AGPR_ALLOC} is raised to that"
            )


AMDGPU_ATTRIBUTOR = Pass(
    _NAME,
    _run,
    summary="mark the implicit inputs that GPU functions do not need, and their launch bounds",
    options=[
        Option(_MARK, bool, False, f"write {HOSTCALL_MARKER} on the functions that need hostcall")
    ],
    parameters=["closed-world"],
)
