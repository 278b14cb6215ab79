"""A body as the rules of `attributor.portable` see it: its calls, and what else has an effect."""

from __future__ import annotations

from collections.abc import Collection, Container, Iterator, Sequence

from attributor import ir, portable
from attributor.attributes.control import call_targets, liveness
from attributor.attributes.effects import memory
from attributor.attributes.framework.hidden_uses import named_in_assembly
from attributor.attributes.framework.semantics import is_entry_point, is_volatile, synchronizes
from attributor.attributes.framework.stated import model, stated
from attributor.attributes.framework.trust import doubt, trust
from attributor.attributes.value.ssa import ssa_form
from attributor.engine import Input, Query
from attributor.portable import Operation

_FLAGS = ("nounwind", "nosync", "nofree", "norecurse")
_ANY_BUNDLE = "an operand bundle may do anything"


def live_operations(q: Query, function: ir.Function) -> Iterator[Operation]:
    """The operations that a call of the function can run. Gives up unless the body is trusted."""
    for checkpoint, operation in _operations(q, function):
        if liveness.is_passed(q, checkpoint):
            yield _resolved(q, operation)


def of_call(q: Query, call: ir.Call) -> Operation:
    """A call by itself, so that a handler around it does not count."""
    return _resolved(q, _of_call(q, call))


def never_synchronizes(q: Query, instruction: ir.Instruction) -> bool:
    """`nosync` for one instruction, with all that it calls."""
    if synchronizes(instruction):
        return False
    if isinstance(instruction, ir.Call):
        return call_targets.holds_of_call(q, portable.nosync, instruction)
    return True


@Input
def _operations(q: Query, function: ir.Function) -> Sequence[tuple[liveness.Checkpoint, Operation]]:
    trust(q, function)
    found = []
    for each in ssa_form(q, function).instructions():
        if isinstance(each, ir.Call):
            operation = _of_call(q, each)
            if isinstance(each, ir.Invoke) and catches_all(each):
                operation = operation._replace(stated={"nounwind", *stated_flags(q, each)})
            found.append(operation)
        elif isinstance(each, (ir.MemoryAccess, ir.Fence)):
            if synchronizes(each):
                found.append(Operation(each, synchronizes="it has a volatile or ordered access"))
        elif isinstance(each, ir.CleanupPad) or (each.is_terminator and each.unwinds_to_caller):
            found.append(Operation(each, unwinds="it unwinds to its caller"))
    checkpoints = liveness.checkpoints(q, function)
    return [(checkpoints[operation.at], operation) for operation in found]


def _of_call(q: Query, call: ir.Call) -> Operation:
    """What can be told of a call without deduction. `callees` is None where they need some."""
    names = stated_flags(q, call)
    syncs = frees = None
    if call.bundles and memory.bundle_effects(call).access() & ir.WRITE:
        syncs = None if "nosync" in names else _ANY_BUNDLE
        frees = None if "nofree" in names else _ANY_BUNDLE
    if is_volatile(call):
        syncs = "it has a volatile access"
    callee = call_targets.plain_callee(q, call)
    if callee is None:
        return Operation(call, None, None, syncs, frees, names)
    syncs = syncs or _convergence(q, call, names, (callee,))
    return Operation(call, (callee,), None, syncs, frees, names)


def _resolved(q: Query, operation: Operation) -> Operation:
    if operation.callees is not None:
        return operation
    call = q.at = operation.at
    edges = call_targets.known_edges(q, call)
    callees = [edge.callee for edge in edges or ()]
    if edges is None or q.program.unknown_code in callees:  # it is none of `functions()`
        return operation._replace(because=(call_targets.call_targets, call))
    syncs = operation.synchronizes or _convergence(q, call, operation.stated, callees)
    return operation._replace(callees=callees, synchronizes=syncs)


def stated_flags(q: Query, position: ir.Function | ir.Call) -> Collection[str]:
    """The flags that are stated of a function or a call, or that its stated effects imply."""
    attributes = stated(q, position)
    names = [name for name in _FLAGS if name in attributes] if attributes else []
    if "norecurse" in names and _may_call_its_caller(q, position):
        names.remove("norecurse")
    if _stays_outside(q, position):
        names.append("nocallback")
    if "memory" in attributes:
        access = attributes["memory"].access()
        if not access & ir.WRITE:
            names.append("nofree")
        # Where there is a body, it tells whether a convergent operation is in it.
        has_body = isinstance(position, ir.Function) and not doubt(q, position)
        if not (access or has_body or _is_convergent(q, position)):
            names.append("nosync")
    return names


def _may_call_its_caller(q: Query, position: ir.Function | ir.Call) -> bool:
    """Up to LLVM 21, `norecurse` says only that the function itself is never entered twice."""
    if isinstance(position, ir.Call) or position.is_declaration:
        return False
    return position.module.dialect.version < 22 and not is_entry_point(q, position)


def _stays_outside(q: Query, position: ir.Function | ir.Call) -> bool:
    """Whether it is code that is not in the module, and cannot come back into it."""
    callee = position.callee if isinstance(position, ir.Call) else position
    if isinstance(callee, ir.InlineAsm):
        assert isinstance(position, ir.Call)
        return position.has("nocallback") or not _may_call(position, callee)
    if not isinstance(callee, ir.Function) or not callee.is_declaration:
        return False
    found = model(q, callee)
    if isinstance(position, ir.Call) and found and found.callbacks:
        return False
    return position.has("nocallback") or "nocallback" in stated(q, callee)


def _may_call(call: ir.Call, assembly: ir.InlineAsm) -> bool:
    """Assembly that states no effects can call only a function that it is given or names."""
    if assembly.side_effects or "memory" in assembly.constraints:
        return True
    is_given = any(isinstance(each.type, ir.PointerType) for each in call.arguments)
    return is_given or any(named_in_assembly(call.function.module, assembly.text))


def _is_convergent(q: Query, position: ir.Function | ir.Call) -> bool:
    callee = position.callee if isinstance(position, ir.Call) else position
    return position.has("convergent") or (
        isinstance(callee, ir.Function) and "convergent" in stated(q, callee)
    )


def _convergence(
    q: Query, call: ir.Call, names: Container[str], callees: Sequence[ir.Function]
) -> str | None:
    """A callee that touches no memory may still be a barrier, if its call says so."""
    if call.has("convergent") and "nosync" not in names:
        if any("nosync" not in stated(q, each) and doubt(q, each) for each in callees):
            return "it makes a convergent call"
    return None


def catches_all(invoke: ir.Invoke) -> bool:
    """The unwinder looks past a landing pad that may not match, even one with a cleanup."""
    pad = invoke.unwind.instructions[len(invoke.unwind.phis)]
    return not isinstance(pad, ir.LandingPad) or any(
        isinstance(clause, ir.ConstantNull)
        if kind == "catch"
        else not getattr(clause.type, "count", 1)
        for kind, clause in pad.clauses
    )
