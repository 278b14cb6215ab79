"""Execution domains: which kernels reach a function, and on which of their threads."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from attributor.attributes import Program, all_uses
from attributor.engine import FLAG, CappedSet, Query, attribute
from attributor.ir import Call, Function, Instruction, Phi, Select, Use, Value
from openmp_opt._assumed import is_amenable
from openmp_opt._kernels import SPMD, is_called, is_device_module, kernel_of, kernel_started_by
from openmp_opt._runtime import OUTLINED, WRAPPER, Role, is_runtime, role_of


class Place(Enum):
    SEQUENTIAL = "initial thread"  # of a generic kernel
    TEAM = "all threads"  # outside every region
    REGION = "region"
    RUNTIME = "runtime"  # or a worker loop: at any level


class Reach(NamedTuple):
    kernel: Function
    place: Place

    def __str__(self) -> str:
        return f"{self.kernel.reference} ({self.place.value})"


Domain = frozenset[Reach] | None


def _device_functions(program: Program) -> list[Function]:
    if not is_device_module(program.module):
        return []
    return [function for function in program.definitions if not is_runtime(function)]


def domain_of(q: Query, instruction: Instruction) -> Domain:
    """The kernels and threads that can run an instruction."""
    function = instruction.function
    if kernel := kernel_started_by(q, function):
        if kernel.split:
            is_sequential = instruction.block in kernel.split.sequential
            place = Place.SEQUENTIAL if is_sequential else Place.TEAM
        else:
            has_no_workers = (kernel.mode or 0) & SPMD or not (kernel.init and kernel.init.uses)
            place = Place.TEAM if has_no_workers else Place.RUNTIME
        return None if is_called(q, kernel.function) else frozenset([Reach(kernel.function, place)])
    domain = q.get(reaching_kernels, function)
    return _moved(domain, Place.RUNTIME) if is_runtime(function) else domain


def _moved(domain: Domain, place: Place) -> Domain:
    return domain and frozenset(Reach(each.kernel, place) for each in domain)


@attribute(CappedSet[Reach](), positions=_device_functions)
def reaching_kernels(q: Query, function: Function) -> Domain:
    """The kernels that can call a function, each with the threads on which it does."""
    if kernel_of(q, function):
        return None if is_called(q, function) else frozenset([Reach(function, Place.TEAM)])
    found: set[Reach] = set()
    for call, use in _calls_given(q, function):
        role, domain = role_of(call), domain_of(q, call)
        if domain is None:
            q.give_up(
                "a caller may be reached from anywhere", because=(reaching_kernels, call.function)
            )
        if role is Role.PARALLEL and use.index in (OUTLINED, WRAPPER):
            domain = _moved(domain, Place.REGION)
        elif not call.is_callee(use) and not (role is Role.TEAM_LOOP and use.index == 1):
            if not (role is Role.THREAD_LOOP and use.index == 1):
                q.give_up("its address is taken")
            domain = _spread(domain)
        elif is_amenable(q, call):
            domain = _spread(domain)
        found |= domain or set()
    return frozenset(found)


def _calls_given(q: Query, function: Function) -> Iterator[tuple[Call, Use]]:
    """The calls that have the function as an operand, itself or as chosen by selects and phis."""
    pointers: list[Value] = [function]
    for pointer in pointers:
        for use in all_uses(q, pointer):
            user = use.user
            if use.value is not pointer or not isinstance(user, (Call, Select, Phi)):
                q.give_up("its address is taken")
            if isinstance(user, Call):
                yield user, use
            elif user not in pointers:
                pointers.append(user)


def _spread(domain: Domain) -> Domain:
    """What is called so may come to run on every thread with no guards."""
    return domain and frozenset(
        Reach(kernel, Place.TEAM if place is Place.SEQUENTIAL else place)
        for kernel, place in domain
    )


def is_initial_thread_only(q: Query, instruction: Instruction) -> bool:
    domain = domain_of(q, instruction)
    return domain is not None and all(each.place is Place.SEQUENTIAL for each in domain)


@attribute(FLAG, inductive=True)
def never_reentered(q: Query, function: Function) -> bool:
    """No thread is in two calls of the function at once."""
    if kernel_of(q, function):
        return q.require(reaching_kernels, function) is not None
    for call, use in _calls_given(q, function):
        if not call.is_callee(use) and role_of(call) is not Role.TEAM_LOOP:
            q.give_up("its address is taken")
        q.require(never_reentered, call.function)
    return True
