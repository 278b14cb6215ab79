"""Execution domains: which kernels reach a function, and on which of their threads."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from attributor import ir
from attributor.attributes import Program, all_uses
from attributor.engine import FLAG, CappedSet, Query, attribute
from attributor.graphs import closure
from openmp_opt.attributes.spmd_amenable import is_amenable
from openmp_opt.runtime.functions import BODY_OPERAND, OUTLINED, WRAPPER, Role, is_runtime, role_of
from openmp_opt.runtime.kernels import (
    GenericKernel,
    is_called,
    is_device_module,
    kernel_of,
    kernel_started_by,
)


class Place(Enum):
    SEQUENTIAL = "initial thread"  # of a generic kernel
    TEAM = "all threads"  # outside every region
    REGION = "region"
    RUNTIME = "runtime"  # or a worker loop: at any level


class Reach(NamedTuple):
    kernel: ir.Function
    place: Place

    def __str__(self) -> str:
        return f"{self.kernel.reference} ({self.place.value})"


Domain = frozenset[Reach] | None


def _device_functions(program: Program) -> list[ir.Function]:
    functions = program.definitions if is_device_module(program.module) else []
    return [each for each in functions if not is_runtime(each)]


@attribute(CappedSet[Reach](), positions=_device_functions)
def reaching_kernels(q: Query, function: ir.Function) -> Domain:
    """The kernels that can call a function, each with the threads on which it does."""
    if own := kernel_of(q, function):
        has_merged_with_runtime = own.init is None and own.configuration.mode
        place = Place.RUNTIME if has_merged_with_runtime else Place.TEAM
        return None if is_called(q, function) else frozenset([Reach(function, place)])
    found: set[Reach] = set()
    for call, use in _calls_given(q, function):
        role, domain = role_of(call), domain_of(q, call)
        if domain is None:
            because = (reaching_kernels, call.function)
            q.give_up("a caller may be reached from anywhere", because=because)
        if role is Role.PARALLEL and use.index in (OUTLINED, WRAPPER):
            found.update(Reach(kernel, Place.REGION) for kernel, _ in domain)
        elif not call.is_callee(use) and not (role and BODY_OPERAND.get(role) == use.index):
            q.give_up("its address is taken")
        elif (role is Role.THREAD_LOOP and not call.is_callee(use)) or is_amenable(q, call):
            # What is called so may come to run on every thread with no guards.
            found.update(Reach(k, Place.TEAM if at is Place.SEQUENTIAL else at) for k, at in domain)
        else:
            found |= domain
    return frozenset(found)


def domain_of(q: Query, instruction: ir.Instruction) -> Domain:
    """The kernels and threads that can run an instruction."""
    function = instruction.function
    if (kernel := kernel_started_by(q, function)) is None:
        domain = q.get(reaching_kernels, function)
        if domain and is_runtime(function):
            return frozenset(Reach(each.kernel, Place.RUNTIME) for each in domain)
        return domain
    if isinstance(kernel, GenericKernel):
        place = Place.SEQUENTIAL if instruction.block in kernel.sequential else Place.TEAM
    else:
        may_have_workers = not kernel.is_spmd and kernel.init and kernel.init.uses
        place = Place.RUNTIME if may_have_workers else Place.TEAM
    return None if is_called(q, kernel.function) else frozenset([Reach(kernel.function, place)])


def _calls_given(q: Query, function: ir.Value) -> Iterator[tuple[ir.Call, ir.Use]]:
    """The calls that have the function as an operand, itself or as chosen by selects and phis."""

    def choices(pointer: ir.Value) -> list[ir.Value]:
        return [u.user for u in all_uses(q, pointer) if isinstance(u.user, ir.Select | ir.Phi)]

    for pointer in closure([function], choices):
        for use in all_uses(q, pointer):
            if use.value is not pointer or not isinstance(use.user, ir.Call | ir.Select | ir.Phi):
                q.give_up("its address is taken")
            if isinstance(use.user, ir.Call):
                yield use.user, use


@attribute(FLAG, inductive=True)
def never_reentered(q: Query, function: ir.Function) -> bool:
    """No thread is in two calls of the function at once."""
    if kernel_of(q, function):
        return q.require(reaching_kernels, function) is not None
    for call, use in _calls_given(q, function):
        if not call.is_callee(use) and role_of(call) is not Role.TEAM_LOOP:
            q.give_up("its address is taken")
        q.require(never_reentered, call.function)
    return True
