"""The call graph that facts follow: the calls that are known, and none into unknown code."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from attributor import ir
from attributor.attributes import (
    Choices,
    Privacy,
    address_taken,
    calls_without_a_name,
    ssa_form,
    targets_of,
    use_list,
)
from attributor.attributes.aliasing import points_to
from attributor.attributes.control.call_targets import resolved
from attributor.dataflow.llvm.sparse.callbacks import BROKERS, broker_of
from attributor.engine import Ordered, Query, attribute
from attributor.graphs import closure, components

_LARGE_CYCLE = 24


def known_callees(q: Query, call: ir.Call) -> Sequence[ir.Function]:
    """The functions that a call names, or that `points_to` names for its pointer."""
    callee = resolved(q, call.callee)
    if isinstance(callee, ir.Function):
        return (callee,)
    return list(q.require(_named_targets, call) or ())


def known_callbacks(q: Query, call: ir.Call) -> Sequence[ir.Function]:
    """The functions that the library runs for a call, as `qsort` runs its comparison."""
    return list(q.require(_named_callbacks, call) or ()) if broker_of(call) else ()


@attribute(Choices[ir.Function]())
def _named_callbacks(q: Query, call: ir.Call) -> frozenset[ir.Function] | None:
    if not (broker := broker_of(call)):  # after an edit
        return Ordered()
    pointer = call.operands[broker.callee]
    named = [pointer] if isinstance(pointer, ir.Function) else targets_of(q, pointer)
    return Ordered(each for each in named if isinstance(each, ir.Function))


@attribute(Choices[ir.Call]())
def _calls_of_brokers(q: Query, module: ir.Module) -> frozenset[ir.Call] | None:
    brokers = (each for each in module.functions if each.name in BROKERS)
    return Ordered(call for each in brokers for call in ir.direct_calls(use_list(q, each)))


@attribute(Choices[ir.Function]())
def _named_targets(q: Query, call: ir.Call) -> frozenset[ir.Function] | None:
    named, rest = points_to.callees_of(q, call)
    if rest is not Privacy.PRIVATE and q.program.closed_world:
        # In a whole program, an unknown pointer of a type that just one function has is that one.
        taken = address_taken(q, q.program.module)
        fitting = [each for each in taken if each.function_type is call.function_type]
        return Ordered([*named, *fitting * (len(fitting) == 1)])
    return Ordered(named)


@attribute(Choices[ir.Call]())
def known_calls(q: Query, function: ir.Function) -> frozenset[ir.Call] | None:
    """The calls that have the function among their `known_callees`, but for unreachable ones."""
    uses = use_list(q, function)
    direct = ir.direct_calls(uses)
    others = calls_without_a_name(q, q.program.module) if len(direct) < len(uses) else ()
    calls = [*direct, *(each for each in others if function in known_callees(q, each))]
    return Ordered(each for each in calls if each.block in ssa_form(q, each.function).blocks)


@attribute(Choices[ir.Function]())
def users_of(q: Query, symbol: ir.GlobalVariable) -> frozenset[ir.Function] | None:
    """The functions that mention a global, and those that lead to them."""

    def outwards(value: ir.Value) -> Sequence[ir.Value]:
        is_code = isinstance(value, ir.Instruction | ir.Function)
        return () if is_code else [use.user for use in use_list(q, value)]

    users: list[ir.Value] = closure([symbol], outwards)
    direct = (each.function for each in users if isinstance(each, ir.Instruction))
    return Ordered(closure(direct, lambda function: _calling(q, function)))


@attribute(Choices[ir.Function]())
def in_large_cycles(q: Query, module: ir.Module) -> frozenset[ir.Function] | None:
    """The functions of each recursion that has many, as the core of an interpreter has."""
    cycles = components(module.functions, lambda function: _calling(q, function))
    return Ordered(each for cycle in cycles if len(cycle) >= _LARGE_CYCLE for each in cycle)


def _calling(q: Query, function: ir.Function) -> Iterator[ir.Function]:
    yield from (call.function for call in q.require(known_calls, function) or ())
    for call in q.require(_calls_of_brokers, q.program.module) or ():
        if function in known_callbacks(q, call):
            yield call.function
