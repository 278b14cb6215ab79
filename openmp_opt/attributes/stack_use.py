"""How much a thread's stack grows by the variables that move there."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from attributor import ir
from attributor.attributes import doubt, intrinsic, stated, use_list
from attributor.engine import Input, Query
from attributor.graphs import closure, components
from openmp_opt.runtime.functions import BODY_OPERAND, is_runtime
from openmp_opt.runtime.kernels import calls_in, kernel_of

STACK_LIMIT = 1024
"""The most bytes that moves add to any chain of calls. A GPU thread's stack is small."""

_Node = ir.Function | None  # None stands for all code that is not known
_Edges = Mapping[_Node, Sequence[_Node]]


@Input
def _call_graph(q: Query, module: ir.Module) -> _Edges:
    """The callees of each function. One that is handed to the runtime counts as called there."""
    functions = [each for each in q.program.definitions if not is_runtime(each)]
    graph: dict[_Node, list[_Node]] = {f: list(dict.fromkeys(_callees(q, f))) for f in functions}
    return graph | {None: [each for each in functions if _has_unknown_callers(q, each)]}


def _callees(q: Query, function: ir.Function) -> Iterator[_Node]:
    for call, role in calls_in(q, function):
        for each in call.arguments if is_runtime(call.callee) else [call.callee]:
            if isinstance(each, ir.Function) and not each.is_declaration and not is_runtime(each):
                yield each
        if role is None or role in BODY_OPERAND:
            if _may_call_back(q, call, call.operands[BODY_OPERAND[role] if role else -1]):
                yield None


def _may_call_back(q: Query, call: ir.Call, callee: ir.Value) -> bool:
    if not isinstance(callee, ir.Function):
        return not isinstance(callee, ir.InlineAsm) or callee.side_effects
    is_unseen = is_runtime(callee) or doubt(q, callee) is not None
    return is_unseen and not (intrinsic(call) or "nocallback" in stated(q, callee))


def _has_unknown_callers(q: Query, function: ir.Function) -> bool:
    def is_in_graph(use: ir.Use) -> bool:
        call = use.user
        return isinstance(call, ir.Call) and (call.is_callee(use) or is_runtime(call.callee))

    is_private = function.is_local and all(map(is_in_graph, use_list(q, function)))
    return not is_private and not kernel_of(q, function)


@Input
def in_a_recursion(q: Query, module: ir.Module) -> frozenset[_Node]:
    """The functions on a cycle of calls, and those that may be inlined into one of them.

    The core's `norecurse` cannot tell, since it takes the runtime for code that may call anything.
    """
    graph = _call_graph(q, module)

    def inlinable(host: _Node) -> list[_Node]:
        callees = [call.callee for call, _ in calls_in(q, host)] if host and host in graph else []
        return [f for f in callees if isinstance(f, ir.Function) and not f.has("noinline")]

    cycles = (c for c in components(graph, graph.__getitem__) if c[1:] or c[0] in graph[c[0]])
    return frozenset(closure((each for cycle in cycles for each in cycle), inlinable))


class Stacks:
    """The bytes that moves have added to each frame, and to the longest chains around it."""

    def __init__(self, q: Query) -> None:
        self._callees = _call_graph(q, q.program.module)
        self._callers: dict[_Node, list[_Node]] = defaultdict(list)
        for caller, callees in self._callees.items():
            for callee in callees:
                self._callers[callee].append(caller)
        self._own, self._above, self._below = (Counter[_Node]() for _ in range(3))
        for function in filter(None, self._callees):
            # What an earlier round or run moved counts too. `move_to_stack` names it so.
            for slot in function.entry.instructions:
                if isinstance(slot, ir.Alloca) and ".stack" in slot.name:
                    self._add(function, q.program.data_layout.alloc_size(slot.allocated_type) or 0)

    def take(self, function: ir.Function, size: int) -> bool:
        """Set bytes of a function's frame aside, unless some chain of calls has too few left."""
        if self._above[function] + self._own[function] + self._below[function] + size > STACK_LIMIT:
            return False
        self._add(function, size)
        return True

    def _add(self, function: ir.Function, size: int) -> None:
        self._own[function] += size
        for lengths, edges in (self._above, self._callees), (self._below, self._callers):
            lengthened: list[_Node] = [function]
            for node in lengthened:
                through = min(lengths[node] + self._own[node], STACK_LIMIT)  # which ends a cycle
                for each in edges[node]:
                    if through > lengths[each]:
                        lengths[each] = through
                        lengthened.append(each)
