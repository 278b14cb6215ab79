"""`call_targets`, and the edges out of a call."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from attributor import ir
from attributor.attributes.framework.call_edge import CallEdge
from attributor.attributes.framework.declare import indirect_calls
from attributor.attributes.framework.inputs import use_list
from attributor.attributes.framework.models import Callback
from attributor.attributes.framework.positions import function_of
from attributor.attributes.framework.semantics import metadata_integers, null_is_valid
from attributor.attributes.framework.sets import Choices
from attributor.attributes.framework.stated import model, stated
from attributor.attributes.value import constants
from attributor.attributes.value.ssa import definition
from attributor.engine import Attribute, Input, Ordered, Query, attribute


def resolved(q: Query, value: ir.Value) -> ir.Value:
    """The function that a constant is another name for; otherwise any value that is not one."""
    while True:
        if isinstance(value, ir.GlobalAlias) and q.program.is_transparent(value):
            value = value.aliasee
        elif isinstance(value, ir.DSOLocalEquivalent | ir.NoCFI) or (
            isinstance(value, ir.ConstantExpr) and value.opcode in ("bitcast", "addrspacecast")
        ):
            value = value.operands[0]
        else:
            return value


def functions_in(q: Query, pointer: ir.Value) -> frozenset[ir.Function] | None:
    values = constants.constants(q, pointer)
    if values is None:
        return None
    found = [resolved(q, value) for value in values if not isinstance(value, ir.Undef)]
    if not null_is_valid(function_of(pointer), pointer.type):
        found = [value for value in found if not isinstance(value, ir.ConstantNull)]
    known = [value for value in found if isinstance(value, ir.Function)]
    return Ordered(known) if len(known) == len(found) else None


@Input
def address_taken(q: Query, module: ir.Module) -> frozenset[ir.Function]:
    """The functions that a pointer made in this module can point to."""

    def escapes(use: ir.Use) -> bool:
        user = use.user
        return not (
            isinstance(user, ir.BlockAddress) or (isinstance(user, ir.Call) and user.is_callee(use))
        )

    return Ordered(f for f in module.functions if any(map(escapes, use_list(q, f))))


_TARGETS = Choices[ir.Function]()


@attribute(_TARGETS, positions=indirect_calls)
def call_targets(q: Query, call: ir.Call) -> frozenset[ir.Function] | None:
    """The functions that a call can go to."""
    if isinstance(call.callee, ir.InlineAsm):
        q.give_up("it is inline assembly", at=call)
    found = _TARGETS.join(functions_in(q, call.callee), listed_targets(call))
    if found is None and q.program.closed_world and not isinstance(call.callee, ir.GlobalValue):
        found = _any_taken_function(q, call)
    if found is None:
        because = (constants.potential_constants, definition(q, call.callee))
        q.give_up("its target is not known", at=call, because=because)
    return found


def listed_targets(call: ir.Call) -> frozenset[ir.Function] | None:
    """The targets that `!callees` allows."""
    listed = call.metadata.get("callees")
    if listed and all(isinstance(each, ir.Function) for each in listed.operands):
        return Ordered(listed.operands)
    return None


def _any_taken_function(q: Query, call: ir.Call) -> frozenset[ir.Function]:
    # A virtual use may be a new pointer to its function.
    taken = address_taken(q, q.program.module)
    return Ordered(
        function
        for function in (*taken, *q.program.virtually_used)
        if function.calling_convention == call.calling_convention
    )


def callback_edge(
    call: ir.Call, broker: ir.Function, callback: Callback, callee: ir.Function
) -> CallEdge:
    rest = range(len(broker.arguments), len(call.arguments)) if callback.variadic else ()
    return CallEdge(call, callee, (*callback.arguments, *rest))


@Input
def callbacks_of(q: Query, broker: ir.Function) -> Sequence[Callback]:
    """The calls that a function makes of its operands, from its call model or `!callback`."""
    if (found := model(q, broker)) and found.callbacks:
        return found.callbacks
    listed = broker.metadata.get("callback")
    made = []
    for encoding in map(metadata_integers, listed.operands if listed else ()):
        if len(encoding) < 2:
            return ()
        callee, *passed, variadic = (number.signed for number in encoding)
        made.append(Callback(callee, [None if n < 0 else n for n in passed], bool(variadic)))
    return made


def known_edges(q: Query, call: ir.Call) -> list[CallEdge] | None:
    """The functions that a call runs, with the callbacks of call models; None if not all known."""
    callee = call.operands[-1]
    targets = (callee,) if isinstance(callee, ir.Function) else q.get(call_targets, call)
    if targets is None:
        return None
    edges = []
    for target in targets:
        edges.append(CallEdge(call, target))
        found = model(q, target)
        for callback in found.callbacks if found else ():
            called = functions_in(q, call.operands[callback.callee])
            if called is None or call.function_type is not target.function_type:
                return None
            edges += [callback_edge(call, target, callback, each) for each in called]
    return edges


def call_edges(q: Query, call: ir.Call) -> list[CallEdge]:
    """The edges out of a call. Gives up if they are not all known."""
    q.at = call
    edges = known_edges(q, call)
    if edges is None:
        q.give_up("it calls unknown code", because=(call_targets, call))
    return edges


def callees(q: Query, call: ir.Call) -> list[ir.Function]:
    """The functions that a call runs. Gives up if they are not all known."""
    return [edge.callee for edge in call_edges(q, call)]


def plain_callee(q: Query, call: ir.Call) -> ir.Function | None:
    """The function that a call names, if the call does just what that function does."""
    callee = call.operands[-1]
    if not isinstance(callee, ir.Function) or callee.function_type is not call.function_type:
        return None
    found = model(q, callee)
    return None if call.bundles or (found and found.callbacks) else callee


def holds_of_call(q: Query, flag: Attribute[Any, bool], call: ir.Call) -> bool:
    """Whether a flag of functions holds of a call. A plain call needs no node of its own."""
    callee, own = plain_callee(q, call), stated(q, call)
    if callee is None or "memory" in own or "convergent" in own:
        return q.get(flag, call)
    return flag.name in own or q.get(flag, callee)
