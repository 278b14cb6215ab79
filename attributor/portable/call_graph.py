"""Which functions a call can lead to, and `norecurse`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from attributor.engine import Input, Query, attribute
from attributor.errors import AttributorError
from attributor.portable.protocol import (
    Operation,
    callees,
    checked,
    function_flag,
    live_operations,
)
from attributor.portable.uses import callers


class Members:
    """A set that may grow, as the bits of an int. -1 has every member."""

    best = 0
    worst = -1

    def meet(self, a: int, b: int) -> int:
        # Giving `b` itself lets all the functions of a cycle share one large int.
        union = a | b
        return b if union == b else union

    def join(self, a: int, b: int) -> int:
        return a & b

    def describe(self, value: int) -> str:
        return "any" if value < 0 else f"{value.bit_count()} of them"


_FUNCTIONS = Members()


@Input
def _numbers(q: Query, _: None) -> Mapping[Any, int]:
    return {function: number for number, function in enumerate(checked(q.program).functions())}


@Input
def _number(q: Query, function: Any) -> int:
    """Stands between the rules and the whole program, so that a new function outdates none."""
    if function not in _numbers(q, None):
        raise AttributorError(f"{function!r} is not among the program's functions()")
    return _numbers(q, None)[function]


@attribute(_FUNCTIONS)
def reached_functions(q: Query, function: Any) -> int:
    """The functions that can run while a call of this one does."""
    if "nocallback" in checked(q.program).stated(q, function):
        return 0
    reached = 0
    for operation in live_operations(q, function):
        if "nocallback" not in operation.stated:
            for callee in callees(q, operation):
                reached = _FUNCTIONS.meet(reached, q.require(reached_functions, callee))
                reached = _FUNCTIONS.meet(1 << _number(q, callee), reached)
    return reached


def may_call(q: Query, caller: Any, callee: Any) -> bool:
    """Whether `callee` can run at any depth below a call of `caller`."""
    reached = q.get(reached_functions, caller)
    return reached < 0 or (reached > 0 and bool(reached >> _number(q, callee) & 1))


def may_lead_to(q: Query, operation: Operation, function: Any) -> bool:
    """Whether a function can run during an operation."""
    if "nocallback" in operation.stated:
        return False
    return operation.callees is None or any(
        callee == function or may_call(q, callee, function) for callee in operation.callees
    )


@function_flag("norecurse", inductive=True)
def norecurse(q: Query, function: Any) -> bool:
    """The function is on no cycle of the dynamic call graph.

    Such a cycle passes through one of its callees, and through one of its callers. A callee's own
    `norecurse` is no help: up to LLVM 21 it may still call its caller once.
    """
    if call := q.program.as_call(q, function):
        return all(q.require(norecurse, callee) for callee in callees(q, call))
    ways_back = (each for each in live_operations(q, function) if may_lead_to(q, each, function))
    way_back = next(ways_back, None)
    if way_back is None:
        return True
    calls = q.get(callers, function)
    if calls is not None and all(c.owner is not None and q.get(norecurse, c.owner) for c in calls):
        return True
    q.at = way_back.at
    for callee in callees(q, way_back):
        if callee == function:
            q.give_up("it calls itself")
        if may_call(q, callee, function):
            q.give_up("a callee may call it back", because=(reached_functions, callee))
    return False
