"""`icvs_before`: which task is running, and what its internal control variables (ICVs) hold.

Each task has its own copy of these variables, so no other thread can change them. Unknown code may
set them, but it ends every region and task that it starts.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from attributor import ir
from attributor.attributes import definition, describe, intrinsic, memory, stated
from attributor.dataflow import UNREACHED, ForwardAnalysis
from attributor.engine import Query
from attributor.portable import Edge
from openmp_opt.host.runtime import (
    DYNAMIC,
    LEVELS,
    THREADS,
    VARIABLES,
    Role,
    calls_with,
    role_of,
    variable_of,
)

TASK = "task"
_DEEPEST = 8  # of the enclosing tasks that are remembered, so that a loop of openings ends
_ALLOCATORS = frozenset(["malloc", "calloc", "realloc", "free"])


class Fact(NamedTuple):
    """Where the value of a variable comes from, or with `TASK` the task itself.

    source  a constant; the latest run of a getter, a setter or an opening call of this function;
            or None for "as on entry to the function"
    depth   0 for the running task, 1 for the one that it will return to, and so on
    """

    variable: str
    source: ir.ConstantInt | ir.Call | None
    depth: int = 0

    def __str__(self) -> str:
        subject = "outer " * self.depth + self.variable
        if isinstance(self.source, ir.ConstantInt):
            return f"{subject} is {self.source.signed}"
        return f"{subject} is as {f'after {describe(self.source)}' if self.source else 'on entry'}"


Facts = frozenset[Fact]
_ON_ENTRY = frozenset(Fact(each, None) for each in (TASK, *VARIABLES.values()))


class _CommonFacts:
    best = frozenset([Fact("everything", None)])  # stands for all facts at once
    worst: Facts = frozenset()

    def meet(self, a: Facts, b: Facts) -> Facts:
        return b if a == self.best else a if b == self.best else a & b

    def join(self, a: Facts, b: Facts) -> Facts:
        return self.best if self.best in (a, b) else a | b

    def describe(self, value: Facts) -> str:
        parts = sorted(map(str, value - _ON_ENTRY))
        if kept := sorted(each.variable for each in value & _ON_ENTRY):
            parts.append(f"as on entry: {'all' if value >= _ON_ENTRY else ', '.join(kept)}")
        return "; ".join(parts) or "nothing"


class _ControlVariables(ForwardAnalysis[Facts]):
    lattice = _CommonFacts()

    def unknown_caller(self, q: Query, function: ir.Function) -> Facts:
        return _ON_ENTRY

    def enter(self, q: Query, call: ir.Call, callee: ir.Function, state: Facts) -> Facts:
        return _ON_ENTRY | _constants(state)

    def leave(
        self, q: Query, call: ir.Call, callee: ir.Function, state: Facts, result: Facts
    ) -> Facts:
        changed = {each.variable for each in _ON_ENTRY - result}
        return _constants(result) | (frozenset() if TASK in changed else _forget(state, changed))

    def refine(self, q: Query, edge: Edge, state: Facts) -> Facts:
        return _forget(state) if edge.is_exceptional and edge.target else state

    def unknown_call(self, q: Query, call: ir.Call, state: Facts) -> Facts:
        match role_of(call):
            case Role.GET:
                return state | {Fact(variable_of(call), call)}
            case Role.SET:
                return _forget(state, [variable_of(call)]).union(_setting(q, call))
            case Role.OPEN:
                return _shifted(state, 1) | {Fact(TASK, call)}
            case Role.CLOSE:
                return _shifted(state, -1)
            case None if _may_switch_tasks(call):
                return frozenset()
            case None if _may_call_a_setter(q, call):
                return _forget(state)
        return state


def _constants(state: Facts) -> Facts:
    return frozenset(f for f in state if not f.depth and isinstance(f.source, ir.ConstantInt))


def _forget(state: Facts, variables: Iterable[str] = VARIABLES.values()) -> Facts:
    lost = set(variables)
    return frozenset(each for each in state if each.depth or each.variable not in lost)


def _shifted(state: Facts, by: int) -> Facts:
    return frozenset(f._replace(depth=f.depth + by) for f in state if 0 <= f.depth + by <= _DEEPEST)


def _setting(q: Query, setter: ir.Call) -> list[Fact]:
    """The runtime raises a thread count to 1, makes a flag 0 or 1, and ignores negative levels."""
    variable, given = variable_of(setter), definition(q, setter.arguments[0])
    if not isinstance(given, ir.ConstantInt):
        return [] if variable == LEVELS else [Fact(variable, setter)]
    kept = {THREADS: max(given.signed, 1), DYNAMIC: int(not given.is_zero), LEVELS: given.signed}
    return [Fact(variable, ir.ConstantInt(given.type, kept[variable]))] * (kept[variable] >= 0)


def _may_switch_tasks(call: ir.Call) -> bool:
    """Whether a coroutine may go on in another thread, or an opening call has an unknown form."""
    is_inline = call.callee.name.endswith(("_serialized_parallel", "_if0"))
    return is_inline or intrinsic(call).startswith("coro.")


def _may_call_a_setter(q: Query, call: ir.Call) -> bool:
    """`nocallback` alone does not rule it out, since the runtime is outside the module too."""
    callee = call.callee
    if isinstance(callee, ir.Function) and (callee.is_intrinsic or callee.name in _ALLOCATORS):
        if "nocallback" in stated(q, callee):
            return False
    return bool(q.get(memory, call).access("inaccessiblemem") & ir.WRITE)


icvs_before = _ControlVariables(
    name="icvs", positions=lambda program: calls_with(program.module, Role.QUERY, Role.GET)
).before
"""What is sure of the running task and its control variables before an instruction."""


def sources_of(q: Query, variable: str, place: ir.Instruction) -> list[ir.Value | None]:
    """The sources that a variable of the running task has at a place, in no order."""
    facts = q.get(icvs_before, place)
    known = () if facts is UNREACHED else facts
    return [each.source for each in known if each.variable == variable and not each.depth]
