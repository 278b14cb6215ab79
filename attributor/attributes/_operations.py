"""A body as the rules of `attributor.portable` see it: its calls, and what else has an effect."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence

from attributor.attributes import _calls, _flags, _layout, _liveness, _memory, _reachability
from attributor.attributes._program import doubt, has_callbacks, stated, trust
from attributor.engine import Input, Query
from attributor.ir import (
    WRITE,
    Call,
    CatchSwitch,
    CleanupPad,
    CleanupRet,
    ConstantNull,
    Fence,
    Function,
    Instruction,
    Invoke,
    LandingPad,
    MemoryAccess,
    Resume,
)
from attributor.portable import Operation

_UNWINDING = (Resume, CleanupPad, CleanupRet, CatchSwitch)
_ANY_BUNDLE = "an operand bundle may do anything"


def live_operations(q: Query, function: Function) -> Iterator[Operation]:
    """The operations that a call of the function can run. Gives up unless the body is trusted."""
    for place, operation in _summary(q, function):
        if place is None or q.get(_liveness.progress, place[0]) >= place[1]:
            yield operation if operation.callees is not None else _resolved(q, operation)


def of_call(q: Query, call: Call) -> Operation:
    operation = _call(q, call)
    return operation if operation.callees is not None else _resolved(q, operation)


@Input
def _summary(q: Query, function: Function) -> Sequence[tuple[_layout.Place, Operation]]:
    trust(q, function)
    found = []
    for instruction, place in _layout.layout(q, function).place.items():
        if isinstance(instruction, Call):
            found.append((place, _call(q, instruction)))
        elif isinstance(instruction, (MemoryAccess, Fence)):
            if _flags.synchronizes(instruction):
                reason = "it has a volatile or ordered access"
                found.append((place, Operation(instruction, synchronizes=reason)))
        elif isinstance(instruction, _UNWINDING) and _unwinds(instruction):
            found.append((place, Operation(instruction, unwinds="it unwinds to its caller")))
    return found


def _unwinds(instruction: Instruction) -> bool:
    return instruction.unwinds_to_caller or isinstance(instruction, CleanupPad)


def _call(q: Query, call: Call) -> Operation:
    """`callees` is None where it takes an attribute to tell them."""
    names = _stated_flags(q, call)
    synchronizes = frees = None
    if call.bundles and _memory.bundle_effects(call).access() & WRITE:
        synchronizes = None if "nosync" in names else _ANY_BUNDLE
        frees = None if "nofree" in names else _ANY_BUNDLE
    if _flags.is_volatile(call):
        synchronizes = "it has a volatile access"
    callee = call.callee
    if not isinstance(callee, Function) or has_callbacks(q, callee):
        return Operation(call, None, None, synchronizes, frees, names)
    synchronizes = synchronizes or _convergence(q, call, names, (callee,))
    return Operation(call, (callee,), None, synchronizes, frees, names)


def _resolved(q: Query, operation: Operation) -> Operation:
    call = q.at = operation.at
    edges = _calls.known_edges(q, call)
    if edges is None:
        return operation._replace(because=(_calls.call_targets, call))
    callees = [edge.callee for edge in edges]
    synchronizes = operation.synchronizes or _convergence(q, call, operation.stated, callees)
    return operation._replace(callees=callees, synchronizes=synchronizes)


def _convergence(
    q: Query, call: Call, names: Container[str], callees: Sequence[Function]
) -> str | None:
    """A callee that touches no memory may still be a barrier, if its call says so."""
    if call.has("convergent") and "nosync" not in names:
        if any("nosync" not in stated(q, each) and doubt(q, each) for each in callees):
            return "it makes a convergent call"
    return None


def _stated_flags(q: Query, call: Call) -> tuple[str, ...]:
    """The flags that hold of a call, as its function sees it, whatever its callees do."""
    attributes = stated(q, call)
    names = []
    if "nounwind" in attributes or (isinstance(call, Invoke) and _catches_all(call)):
        names.append("nounwind")
    if _reachability.stays_outside(q, call):
        names.append("nocallback")
    if attributes:
        access = _memory.stated_effects(q, call).access()
        if "nofree" in attributes or not access & WRITE:
            names.append("nofree")
        if "nosync" in attributes or not (access or _is_convergent(q, call)):
            names.append("nosync")
    return tuple(names)


def _is_convergent(q: Query, call: Call) -> bool:
    callee = call.callee
    return call.has("convergent") or (
        isinstance(callee, Function) and "convergent" in stated(q, callee)
    )


def _catches_all(invoke: Invoke) -> bool:
    """The unwinder looks past a landing pad that may not match, even one with a cleanup."""
    pad = invoke.unwind.instructions[len(invoke.unwind.phis)]
    return not isinstance(pad, LandingPad) or any(
        isinstance(clause, ConstantNull)
        if kind == "catch"
        else not getattr(clause.type, "count", 1)
        for kind, clause in pad.clauses
    )
