"""Where refinement stops, so that a query stays fast.

The limits follow from the program's shape alone. An answer thus does not depend on what was asked
before it.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from attributor import ir
from attributor.attributes.value.ssa import ssa_form
from attributor.engine import Input, Query
from attributor.graphs import components

MAX_STEPS = 300
"""The writes and calls that a walk looks at in one block."""

_MAX_CALLEE = 100
_MAX_CALLERS = 300
_MAX_WALKED = 1000
_INDIRECT_CALL = 10
_INSTRUCTIONS_PER_BLOCK = 32  # a longer block counts as several


class _Weights(NamedTuple):
    """For each function the blocks and calls that a walk may visit, with those of its callees."""

    of: Mapping[ir.Function, int]
    entered: frozenset[ir.Function]


@Input
def _callees(q: Query, function: ir.Function) -> Sequence[ir.Value]:
    calls = (each for each in ssa_form(q, function).instructions() if isinstance(each, ir.Call))
    return [each.callee for each in calls if each.callee is not function]


def _blocks(q: Query, function: ir.Function) -> int:
    blocks = ssa_form(q, function).blocks.values()
    return sum(1 + len(each) // _INSTRUCTIONS_PER_BLOCK for each in blocks)


@Input
def _weights(q: Query, module: ir.Module) -> _Weights:
    weights = {each: _blocks(q, each) for each in q.program.definitions}
    entered: set[ir.Function] = set()
    for cycle in components(weights, lambda f: [c for c in _callees(q, f) if c in weights]):
        for function in cycle:
            for callee in _callees(q, function):
                if not isinstance(callee, ir.Function):
                    weights[function] += _INDIRECT_CALL
                elif callee in entered:
                    weights[function] += 1 + weights[callee]
        if len(cycle) == 1 and weights[cycle[0]] <= _MAX_CALLEE:
            entered.add(cycle[0])
    return _Weights(weights, frozenset(entered))


def may_enter(q: Query, callee: ir.Function) -> bool:
    """Whether a callee is small enough to be looked at again for each call."""
    return callee in _weights(q, q.program.module).entered


def may_leave_to(q: Query, calls: Iterable[ir.Call]) -> bool:
    """Whether some callers are few and small enough to be looked at."""
    weights = _weights(q, q.program.module).of
    return sum(weights[each.function] for each in calls) <= _MAX_CALLERS


def may_walk(q: Query, function: ir.Function) -> bool:
    """Whether a walk may go from block to block in a function."""
    return _weights(q, q.program.module).of[function] <= _MAX_WALKED
