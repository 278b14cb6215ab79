"""The `amdgpu-attributor` pass: solve, then write the attributes that llc reads."""

from __future__ import annotations

from functools import cache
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
    kept_promises,
    needs_hostcall,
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
from attributor.attributes import use_list
from attributor.engine import Attribute, Query, Solution
from attributor.ir import AttributeSet, Call, Function, Module
from attributor.passes import Context, Option, Pass
from attributor.rewrites import Remark

_NAME = "amdgpu-attributor"
_MARK = "amdgpu-mark-hostcalls"
_CLUSTER_IDS = sum(INPUTS.part(f"cluster-id-{axis}") for axis in "xyz")


def _to_write(q: Query, position: Function | Call) -> int:
    """The `amdgpu-no-*` attributes that a function or call can carry."""
    if isinstance(position, Call):
        return kept_promises(q, position)
    return q.get(unneeded_inputs, position) & ~slots_handed_out(q, position)


def _run(module: Module, context: Context) -> None:
    if not is_amdgpu(module):
        context.warn(f"{_NAME} does nothing: {module.name} is not for amdgcn")
        return
    with module.transaction():
        if context.options[_MARK]:
            # A marker is a source of need, so the rest must be solved with the new ones in place.
            for function in _solve(module, context).ask(_needing_hostcall):
                function.attributes = function.attributes.with_(HOSTCALL_MARKER)
        solution = _solve(module, context)
        with module.frozen():
            plan = solution.ask(lambda q: _Plan(q, marks=context.options[_MARK]))
        if solution.complete and not (context.options[_MARK] and context.monitor.stopped):
            plan.apply(context)
        elif context.options[_MARK]:
            raise module.error(
                f"{_NAME} was stopped by a deadline or a cancel before it knew which functions"
                " need hostcall; the module is unchanged"
            )


def _solve(module: Module, context: Context) -> Solution:
    closed_world = context.closed_world or "closed-world" in context.parameters
    return context.solve(module, (), closed_world=closed_world, explain=False)


def _needing_hostcall(q: Query) -> list[Function]:
    mentioned = (each for each in q.program.definitions if not _is_unmentioned(q, each))
    return [function for function in mentioned if needs_hostcall(q, function)]


def _is_unmentioned(q: Query, function: Function) -> bool:
    """All is true of such a function, and it would be false if a call were added."""
    return function.is_local and not use_list(q, function)


def _with_facts(attributes: AttributeSet, unneeded: int, is_uniform: bool) -> AttributeSet:
    added: dict[str, object] = {name: True for bit, name in ATTRIBUTE_OF.items() if unneeded & bit}
    return attributes | AttributeSet(added | {_launch.UNIFORM: "true" if is_uniform else "false"})


class _Plan:
    """The attributes to write and the things to say. A solve that is cut short uses none."""

    def __init__(self, q: Query, *, marks: bool) -> None:
        self.q = q
        self.marks = marks
        self.module: Module = q.program.module
        self.attributes: dict[Function | Call, AttributeSet] = {}
        self.warnings: list[str] = []
        self.with_hostcall: list[Function] = []
        self.version = code_object_version(self.module)
        self.llvm = self.module.dialect.version
        self.newer_inputs = _CLUSTER_IDS * (self.llvm < 22) | FLAT_SCRATCH * (self.llvm < 20)
        functions = [each for each in self.module.functions if not each.is_intrinsic]
        self.stated_names = {name for each in {f.attributes for f in functions} for name in each}
        self.with_facts = cache(_with_facts)  # most functions end up with one of a few sets
        for function in functions:
            self.write(function)

    def apply(self, context: Context) -> None:
        for position, attributes in self.attributes.items():
            position.attributes = attributes
        for warning in self.warnings:
            context.warn(warning)
        for kernel in self.with_hostcall if context.wants_remarks("analysis") else ():
            message = f"{kernel.reference} needs the hostcall buffer"
            context.remark(
                Remark("analysis", _NAME, "Hostcall", kernel.name, message, kernel.location)
            )

    def current(self, position: Function | Call) -> AttributeSet:
        return self.attributes.get(position, position.attributes)

    def add(self, function: Function, name: str, value: object = True) -> None:
        self.attributes[function] = self.current(function).with_(name, value)

    def remove(self, position: Function | Call, *names: str) -> None:
        self.attributes[position] = self.current(position).without(*names)

    def write(self, function: Function) -> None:
        q = self.q
        holders: list[Function | Call] = [function, *scanned(q, function).calls]
        for position in holders:
            if position.attributes:
                self.withdraw(position)
        if function.is_declaration:
            if not is_kernel(function):
                self.add(function, _launch.UNIFORM, "false")
            return
        name = processor_name(function)
        if name and not find_target(name):
            self.warnings.append(f"the processor '{name}' is not known, so the oldest is assumed")
        if _is_unmentioned(q, function):
            return
        unneeded = _to_write(q, function) & ~self.newer_inputs
        is_uniform = q.get(_launch.uniform_work_group_size, function)
        self.attributes[function] = self.with_facts(self.current(function), unneeded, is_uniform)
        self.write_hostcall(function)
        self.write_launch_bounds(function)
        if name and target_of(function).has_agpr_allocation:
            self.write_agprs(function)

    def withdraw(self, position: Function | Call) -> None:
        promised = marked_unneeded(position.attributes)
        broken = promised and promised & ~_to_write(self.q, position)
        if not broken:
            return
        names = [name for bit, name in ATTRIBUTE_OF.items() if broken & bit]
        self.remove(position, *names)
        if isinstance(position, Function):
            holder = position.reference
        else:
            holder = f"a call of {position.callee.reference} in {position.function.reference}"
        self.warnings.append(
            f"{holder} reaches code that contradicts {', '.join(names)}, which is withdrawn"
        )

    def write_hostcall(self, function: Function) -> None:
        if not needs_hostcall(self.q, function):
            return
        if self.marks:  # a withdrawn promise may have hidden the need so far
            self.add(function, HOSTCALL_MARKER)
        if not is_kernel(function):
            return
        self.with_hostcall.append(function)
        if (
            self.version == 4
            and has_printf_buffer(self.q, self.module)
            and not self.q.get(uncontradicted, function) & HOSTCALL
        ):
            self.warnings.append(
                f"{function.reference} may need the hostcall buffer, but in code object version 4"
                " the module's printf buffer takes its slot; use version 5 or one kind of printf"
            )

    def write_launch_bounds(self, function: Function) -> None:
        if size := self.bound(_launch.FLAT_SIZE, _launch.flat_work_group_size, function):
            self.write_numbers(function, _launch.FLAT_SIZE, size)
        if groups := self.bound(_launch.WORK_GROUPS, _launch.max_work_groups, function):
            self.write_numbers(function, _launch.WORK_GROUPS, groups)
        for shape in self.bound(_launch.CLUSTER, _launch.cluster_dimensions, function) or ():
            self.write_numbers(function, _launch.CLUSTER, shape)
        if waves := self.bound(_launch.WAVES, _launch.waves_per_eu, function):
            stated = stated_numbers(function, _launch.WAVES, 1, 2)
            if not _launch.requested_waves(function) or (stated and stated[0] == 0):
                self.write_numbers(function, _launch.WAVES, waves)

    def bound(self, name: str, fact: Attribute[Function, Any], function: Function) -> Any:
        if name not in self.stated_names:  # it has no source
            return None
        value = self.q.get(fact, function)
        return None if value in (fact.lattice.best, fact.lattice.worst) else value

    def write_numbers(self, function: Function, name: str, numbers: tuple[int, ...]) -> None:
        self.add(function, name, spelled(numbers))

    def write_agprs(self, function: Function) -> None:
        stated = stated_numbers(function, AGPR_ALLOC, 1, 2)
        if stated or function.has(NO_AGPR):
            self.correct_agprs(function, stated)
        count = self.q.get(agprs, function)
        if stated or count == agprs.lattice.worst:
            return
        if self.llvm >= 21:
            self.write_numbers(function, AGPR_ALLOC, (count,))
        elif self.llvm >= 19 and not count:
            self.add(function, NO_AGPR)

    def correct_agprs(self, function: Function, stated: tuple[int, ...] | None) -> None:
        count = self.q.get(agprs_in_sight, function)
        if count and function.has(NO_AGPR):
            self.remove(function, NO_AGPR)
            self.warnings.append(f"{function.reference} needs AGPRs, so {NO_AGPR} is withdrawn")
        if stated and stated[0] < count:
            self.write_numbers(function, AGPR_ALLOC, tuple(max(each, count) for each in stated))
            self.warnings.append(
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
