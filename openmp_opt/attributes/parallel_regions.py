"""The parallel regions that a function can open, and the user's code that a call runs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from attributor import ir
from attributor.attributes import (
    constants,
    doubt,
    intrinsic,
    is_reached,
    known_edges,
    memory,
    stated,
)
from attributor.engine import EMPTY, FLAG, Ordered, Query, attribute
from openmp_opt.attributes.spmd_amenable import assumes
from openmp_opt.runtime.functions import BODY_OPERAND, IF, OUTLINED, Role, is_runtime, role_of
from openmp_opt.runtime.kernels import calls_in, kernel_functions

_MATH_LIBRARIES = ("__nv_", "__ocml_")
_CALLING_INTRINSICS = (
    "coro.", "experimental.gc.statepoint", "experimental.patchpoint", "experimental.deoptimize",
    "experimental.guard", "icall.branch.funnel", "amdgcn.cs.chain", "amdgcn.call.whole.wave",
)  # fmt: skip


def reached_calls(q: Query, function: ir.Function) -> Iterator[tuple[ir.Call, Role | None]]:
    """The calls of a function that can run, each with its role."""
    for call, role in calls_in(q, function):
        if is_reached(q, call):
            q.at = call
            yield call, role


def is_leaf(q: Query, call: ir.Call) -> bool:
    """Whether a call of unknown code is sure to use nothing of OpenMP but its queries."""
    return not access_to_runtime(q, call) & ir.WRITE


def access_to_runtime(q: Query, call: ir.Call) -> int:
    """Whether a call of unknown code may read the runtime's state, and whether it may write it."""
    callee, either = call.callee, ir.READ | ir.WRITE
    if isinstance(callee, ir.InlineAsm):
        return either if callee.side_effects and not assumes(q, call, "ompx_no_call_asm") else 0
    is_named = isinstance(callee, ir.Function)
    if assumes(q, call, "omp_no_openmp") or (is_named and callee.name.startswith(_MATH_LIBRARIES)):
        return 0
    if name := intrinsic(call):
        return either if name.startswith(_CALLING_INTRINSICS) else 0
    effects = q.get(memory, call)
    if isinstance(callee, ir.Function) and {"nosync", "nocallback"} <= set(stated(q, callee)):
        effects = effects.with_("argmem", 0)  # the runtime's state is out of its reach
    return effects.access()


def is_convergent(q: Query, call: ir.Call) -> bool:
    """Whether an intrinsic or inline assembly acts across threads."""
    callee = call.callee
    if isinstance(callee, ir.InlineAsm):
        return callee.side_effects
    if (
        not (isinstance(callee, ir.Function) and callee.is_intrinsic)
        or "is.constant" in callee.name
    ):
        return False
    # A declaration written by hand may leave it out.
    by_name = any(word in callee.name for word in ("barrier", ".bar.", ".shfl", ".vote"))
    return by_name or "convergent" in stated(q, callee)


def functions_in(q: Query, pointer: ir.Value) -> list[ir.Function] | None:
    """The functions that a pointer can point to, or None unless all are known."""
    values = constants(q, pointer)
    found = [each for each in values or () if isinstance(each, ir.Function)]
    return found if values is not None and len(found) == len(values) else None


def may_be_serialised(q: Query, parallel: ir.Call) -> bool:
    """Whether the `if` clause of a region may be false. Each thread that opens it then runs it."""
    conditions = constants(q, parallel.operands[IF])
    return conditions is None or not all(getattr(each, "value", 0) for each in conditions)


def bodies_run(q: Query, call: ir.Call) -> list[ir.Function] | None:
    """The user's functions that a call runs in the same thread, or None unless all are at hand."""
    role = role_of(call)
    if role is None:
        edges = known_edges(q, call)
        found = None if edges is None else [edge.callee for edge in edges]
    else:
        is_loop = role in (Role.TEAM_LOOP, Role.THREAD_LOOP)
        found = functions_in(q, call.operands[BODY_OPERAND[role]]) if is_loop else []
    return None if any(is_runtime(each) or doubt(q, each) for each in found or ()) else found


class Regions(NamedTuple):
    """Parallel calls, and calls of unknown code that may hide more, in the order of the code."""

    known: frozenset[ir.Call] = EMPTY
    unknown: frozenset[ir.Call] = EMPTY


class _RegionSets:
    best = Regions()
    worst = None

    def meet(self, a: Regions | None, b: Regions | None) -> Regions | None:
        return a and b and Regions(Ordered([*a[0], *b[0]]), Ordered([*a[1], *b[1]]))

    def join(self, a: Regions | None, b: Regions | None) -> Regions | None:
        return Regions(a[0] & b[0], a[1] & b[1]) if a and b else a or b

    def describe(self, value: Regions | None) -> str:
        if value is None:
            return "any"
        names = sorted(call.operands[OUTLINED].reference for call in value.known)
        hidden = [f"what {len(value.unknown)} unknown calls may open"] * bool(value.unknown)
        return ", ".join(names + hidden) or "none"


@attribute(_RegionSets(), positions=kernel_functions)
def parallel_regions(q: Query, function: ir.Function) -> Regions | None:
    """The regions that a function opens, itself or through calls, but not from inside a region."""
    known: list[ir.Call] = []
    unknown: list[ir.Call] = []
    for call, role in reached_calls(q, function):
        if role is Role.PARALLEL:
            known += q.blame(Regions(frozenset([call])), "it opens a region").known
        elif (callees := bodies_run(q, call)) is not None:
            for callee in callees:
                inner = q.require(parallel_regions, callee) or Regions()
                known += inner.known
                unknown += inner.unknown
        elif not is_leaf(q, call) and not assumes(q, call, "omp_no_parallelism"):
            hidden = Regions(unknown=frozenset([call]))
            unknown += q.blame(hidden, "unknown code may open a region").unknown
    return Regions(Ordered(known), Ordered(unknown))


@attribute(FLAG, positions=kernel_functions)
def no_nested_parallelism(q: Query, kernel: ir.Function) -> bool:
    """No region of the kernel opens another."""
    regions = q.require(parallel_regions, kernel) or Regions()
    for call in regions.unknown:
        q.give_up("unknown code may open a region inside another", at=call)
    for call in regions.known:
        bodies = functions_in(q, call.operands[OUTLINED])
        if bodies is None or any(doubt(q, each) for each in bodies):
            q.give_up("the body of a region is not known", at=call)
        for each in bodies:
            if q.get(parallel_regions, each) != Regions():
                q.give_up("a region may open another", at=call, because=(parallel_regions, each))
    return True
