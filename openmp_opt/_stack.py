"""How much a thread's stack grows by the variables that move there."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from attributor.attributes import body, doubt, intrinsic, stated, use_list
from attributor.engine import FLAG, Input, Query, attribute
from attributor.graphs import closure
from attributor.ir import Alloca, Call, Function, InlineAsm, Module, Use
from openmp_opt._kernels import calls_in, kernel_of
from openmp_opt._runtime import OUTLINED, Role, is_runtime

STACK_LIMIT = 1024
"""The most bytes that moves add to any chain of calls. A GPU thread's stack is small."""

_Node = Function | None  # None stands for all code that is not known
_Edges = Mapping[_Node, Sequence[_Node]]
_CALLED_OPERAND = {Role.PARALLEL: OUTLINED, Role.TEAM_LOOP: 1, Role.THREAD_LOOP: 1}


class _CallGraph(NamedTuple):
    """A function that is handed to the runtime counts as called by the one that hands it over."""

    callers: _Edges
    callees: _Edges


@Input
def _call_graph(q: Query, module: Module) -> _CallGraph:
    functions = [each for each in q.program.definitions if not is_runtime(each)]
    callees: dict[_Node, list[_Node]] = {
        each: list(dict.fromkeys(_callees(q, each))) for each in functions
    }
    callees[None] = [each for each in functions if _has_unknown_callers(q, each)]
    callers: dict[_Node, list[_Node]] = {each: [] for each in callees}
    for caller, called in callees.items():
        for callee in called:
            callers[callee].append(caller)
    return _CallGraph(callers, callees)


def _callees(q: Query, function: Function) -> Iterator[_Node]:
    for call, role in calls_in(q, function):
        callee = call.callee
        if not isinstance(callee, Function):
            yield from [None] * (not isinstance(callee, InlineAsm) or callee.side_effects)
            continue
        named = call.arguments if is_runtime(callee) else [callee]
        for each in named:
            if isinstance(each, Function) and not each.is_declaration and not is_runtime(each):
                yield each
        if role in _CALLED_OPERAND:
            callee = call.operands[_CALLED_OPERAND[role]]
        elif role is not None:
            continue
        if not isinstance(callee, Function) or _may_call_back(q, call, callee):
            yield None


def _may_call_back(q: Query, call: Call, callee: Function) -> bool:
    is_unseen = is_runtime(callee) or doubt(q, callee) is not None
    return is_unseen and not (intrinsic(call) or "nocallback" in stated(q, callee))


def _has_unknown_callers(q: Query, function: Function) -> bool:
    if kernel_of(q, function):
        return False
    return not function.is_local or not all(map(_is_in_graph, use_list(q, function)))


def _is_in_graph(use: Use) -> bool:
    call = use.user
    if not isinstance(call, Call):
        return False
    return call.is_callee(use) or (isinstance(call.callee, Function) and is_runtime(call.callee))


@Input
def may_recurse(q: Query, function: Function) -> bool:
    """Whether a chain of calls may lead from a function back to it."""
    callers = _call_graph(q, function.module).callers
    return function in closure(callers.get(function, ()), callers.__getitem__)


@attribute(FLAG, inductive=True)
def never_inlined_into_a_recursion(q: Query, function: Function) -> bool:
    """No cycle of direct calls runs through a function that may come to hold this one's frame."""
    if function.has("noinline"):
        return True
    for use in use_list(q, function):
        if isinstance(use.user, Call) and use.user.is_callee(use):
            if not _is_free_of_cycles(q, use.user.function):
                q.give_up("it may be inlined into a recursion", at=use.user)
    return True


def _is_free_of_cycles(q: Query, caller: Function) -> bool:
    if caller.has("noinline"):
        return not may_recurse(q, caller)
    return q.get(never_inlined_into_a_recursion, caller)


class Stacks:
    """The bytes that moves have added to each frame, and to the longest chains around it."""

    def __init__(self, q: Query, module: Module) -> None:
        self._graph = _call_graph(q, module)
        self._own: dict[_Node, int] = defaultdict(int)
        self._in_callers: dict[_Node, int] = defaultdict(int)
        self._in_callees: dict[_Node, int] = defaultdict(int)
        for function in self._graph.callees:
            if function and (size := _moved_bytes(q, function)):
                self._add(function, size)

    def take(self, function: Function, size: int) -> bool:
        """Set bytes of a function's frame aside, unless some chain of calls has too few left."""
        used = self._in_callers[function] + self._own[function] + self._in_callees[function]
        if used + size > STACK_LIMIT:
            return False
        self._add(function, size)
        return True

    def _add(self, function: Function, size: int) -> None:
        self._own[function] += size
        self._lengthen(function, self._in_callers, self._graph.callees)
        self._lengthen(function, self._in_callees, self._graph.callers)

    def _lengthen(self, start: Function, lengths: dict[_Node, int], edges: _Edges) -> None:
        pending: list[_Node] = [start]
        for node in pending:
            through = min(lengths[node] + self._own[node], STACK_LIMIT)  # which ends a cycle
            for each in edges[node]:
                if through > lengths[each]:
                    lengths[each] = through
                    pending.append(each)


def _moved_bytes(q: Query, function: Function) -> int:
    """What an earlier round or run moved counts too. `move_to_stack` names it so."""
    slots = (each for each in body(q, function)[0].instructions if isinstance(each, Alloca))
    layout = q.program.data_layout
    return sum(layout.alloc_size(s.allocated_type) or 0 for s in slots if ".stack" in s.name)
