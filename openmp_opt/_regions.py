"""The parallel regions that a function can open."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping
from typing import NamedTuple

from attributor.attributes import (
    constants,
    doubt,
    intrinsic,
    is_reached,
    known_edges,
    memory,
    stated,
)
from attributor.engine import FLAG, Input, Query, attribute
from attributor.ir import WRITE, Call, Function, InlineAsm, Value
from openmp_opt._assumed import assumes
from openmp_opt._kernels import calls_in, kernel_functions
from openmp_opt._runtime import OUTLINED, Role, is_runtime, role_of

_MATH_LIBRARIES = ("__nv_", "__ocml_")
_CALLING_INTRINSICS = (
    "coro.", "experimental.gc.statepoint", "experimental.patchpoint", "experimental.deoptimize",
    "experimental.guard", "icall.branch.funnel", "amdgcn.cs.chain", "amdgcn.call.whole.wave",
)  # fmt: skip
_LOOPS = (Role.TEAM_LOOP, Role.THREAD_LOOP)
_RUN_NO_USER_CODE = tuple(role for role in Role if role not in (Role.PARALLEL, *_LOOPS))


def reached_calls(
    q: Query, function: Function, *, but: Container[Role | None] = ()
) -> Iterator[tuple[Call, Role | None]]:
    """The calls of a function that can run, but for those of some roles."""
    for call, role in calls_in(q, function):
        if role not in but and is_reached(q, call):
            q.at = call
            yield call, role


def is_leaf(q: Query, call: Call) -> bool:
    """Whether a call of unknown code is sure to use nothing of OpenMP."""
    callee = call.callee
    if isinstance(callee, InlineAsm):
        return not callee.side_effects or assumes(q, call, "ompx_no_call_asm")
    if assumes(q, call, "omp_no_openmp"):
        return True
    if not isinstance(callee, Function):
        return not q.get(memory, call).access() & WRITE
    if callee.name.startswith(_MATH_LIBRARIES):
        return True
    if intrinsic(call):
        return not intrinsic(call).startswith(_CALLING_INTRINSICS)
    effects = q.get(memory, call)
    if {"nosync", "nocallback"} <= set(stated(q, callee)):
        effects = effects.with_("argmem", 0)  # the runtime's state is out of its reach
    return not effects.access() & WRITE


def functions_in(q: Query, pointer: Value) -> list[Function] | None:
    if isinstance(pointer, Function):
        return [pointer]
    values = constants(q, pointer)
    found = [each for each in values or () if isinstance(each, Function)]
    return found if values is not None and len(found) == len(values) else None


def bodies_run(q: Query, call: Call) -> list[Function] | None:
    """The user's functions that a call runs in the same thread, or None unless all are at hand."""
    callee = call.operands[-1]
    if isinstance(callee, Function) and not is_runtime(callee) and not doubt(q, callee):
        return [callee]
    role = role_of(call)
    if role in _LOOPS:
        found = functions_in(q, call.operands[1])
    elif role is not None:
        return []
    else:
        edges = known_edges(q, call)
        found = None if edges is None else [edge.callee for edge in edges]
    for each in found or ():
        if is_runtime(each) or doubt(q, each):
            return None
    return found


class Regions(NamedTuple):
    """Parallel calls, and calls of unknown code that may hide more."""

    known: frozenset[Call] = frozenset()
    unknown: frozenset[Call] = frozenset()


class _RegionSets:
    best = Regions()
    worst = None

    def meet(self, a: Regions | None, b: Regions | None) -> Regions | None:
        if a is None or b is None:
            return None
        return b if a is self.best else Regions(a[0] | b[0], a[1] | b[1])

    def join(self, a: Regions | None, b: Regions | None) -> Regions | None:
        return b if a is None else a if b is None else Regions(a[0] & b[0], a[1] & b[1])

    def describe(self, value: Regions | None) -> str:
        if value is None:
            return "any"
        names = sorted(call.operands[OUTLINED].reference for call in value.known)
        hidden = [f"what {len(value.unknown)} unknown calls may open"] * bool(value.unknown)
        return ", ".join(names + hidden) or "none"


@attribute(_RegionSets(), positions=kernel_functions)
def parallel_regions(q: Query, function: Function) -> Regions | None:
    """The regions that a function opens, itself or through calls, but not from inside a region."""
    known: set[Call] = set()
    unknown: set[Call] = set()
    for call, role in reached_calls(q, function, but=_RUN_NO_USER_CODE):
        if role is Role.PARALLEL:
            known.add(call)
            q.blame(Regions(frozenset([call])), "it opens a region")
        elif (callees := bodies_run(q, call)) is not None:
            for callee in callees:
                inner = q.require(parallel_regions, callee) or Regions()
                known |= inner.known
                unknown |= inner.unknown
        elif not is_leaf(q, call) and not assumes(q, call, "omp_no_parallelism"):
            unknown.add(call)
            q.blame(Regions(unknown=frozenset([call])), "unknown code may open a region")
    return Regions(frozenset(known), frozenset(unknown))


@Input
def _call_numbers(q: Query, function: Function) -> Mapping[Call, int]:
    return {call: number for number, (call, _) in enumerate(calls_in(q, function))}


def in_file_order(q: Query, calls: Iterable[Call]) -> list[Call]:
    by_function: dict[Function, list[Call]] = {}
    for call in calls:
        by_function.setdefault(call.function, []).append(call)
    functions = list(by_function)
    if len(functions) > 1:  # finding a line is slow
        functions.sort(key=lambda function: (function.ir_line or 0, function.name))
    ordered: list[Call] = []
    for function in functions:
        own = by_function[function]
        if len(own) > 1:  # not by line: the calls in a copy of a function have none
            own.sort(key=_call_numbers(q, function).__getitem__)
        ordered += own
    return ordered


@attribute(FLAG, positions=kernel_functions)
def no_nested_parallelism(q: Query, kernel: Function) -> bool:
    """No region of the kernel opens another."""
    regions = q.require(parallel_regions, kernel) or Regions()
    for call in in_file_order(q, regions.unknown):
        q.give_up("unknown code may open a region inside another", at=call)
    for call in in_file_order(q, regions.known):
        bodies = functions_in(q, call.operands[OUTLINED])
        if bodies is None or any(doubt(q, each) for each in bodies):
            q.give_up("the body of a region is not known", at=call)
        for each in bodies:
            if q.get(parallel_regions, each) != Regions():
                q.give_up("a region may open another", at=call, because=(parallel_regions, each))
    return True
