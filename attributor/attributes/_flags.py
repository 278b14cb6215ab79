"""Function attributes that hold unless some live instruction breaks them."""

from __future__ import annotations

from attributor.attributes import _calls, _liveness, _memory, _reachability
from attributor.attributes._declare import flag_attribute, functions
from attributor.attributes._edits import Edits
from attributor.attributes._program import doubt, intrinsic, model, stated, use_list
from attributor.engine import FLAG, Query, attribute
from attributor.ir import (
    WRITE,
    Call,
    CleanupPad,
    CmpXchg,
    ConstantInt,
    ConstantNull,
    Fence,
    Function,
    Instruction,
    Invoke,
    LandingPad,
    MemoryAccess,
)

_RELAXED = (None, "unordered", "monotonic")


@flag_attribute("nounwind")
def nounwind(q: Query, function: Function) -> bool:
    """No exception leaves the function."""
    for instruction in _liveness.live_instructions(q, function):
        match instruction:
            case Invoke() if _catches_all(instruction):
                continue
            case Call() if "nounwind" not in stated(q, instruction):
                for callee in _calls.callees(q, instruction):
                    q.require(nounwind, callee)
            case _ if instruction.unwinds_to_caller or isinstance(instruction, CleanupPad):
                q.give_up("it unwinds to its caller")
    return True


def _catches_all(invoke: Invoke) -> bool:
    """The unwinder looks past a landing pad that may not match, even one with a cleanup."""
    pad = invoke.unwind.instructions[len(invoke.unwind.phis)]
    return not isinstance(pad, LandingPad) or any(
        isinstance(clause, ConstantNull)
        if kind == "catch"
        else not getattr(clause.type, "count", 1)
        for kind, clause in pad.clauses
    )


@flag_attribute("noreturn")
def noreturn(q: Query, function: Function) -> bool:
    """The function never returns normally."""
    for instruction in _liveness.live_returns(q, function):
        q.give_up("it can return", at=instruction)
    return True


@flag_attribute("nofree", at_call=lambda q, call: _nofree_call(q, call))
def nofree(q: Query, function: Function) -> bool:
    """The function frees no memory that existed before the call."""
    if not _memory.stated_effects(q, function).access() & WRITE:
        return True
    for call in _liveness.live_instructions(q, function):
        if isinstance(call, Call):
            _nofree_call(q, call)
    return True


def _nofree_call(q: Query, call: Call) -> bool:
    if not call.has("nofree") and _memory.stated_effects(q, call).access() & WRITE:
        _refuse_bundles(q, call)
        for callee in _calls.callees(q, call):
            q.require(nofree, callee)
    return True


def is_volatile(instruction: Instruction) -> bool:
    """Whether it is a volatile access or a volatile memory intrinsic."""
    if isinstance(instruction, MemoryAccess):
        return instruction.volatile
    name = intrinsic(instruction)
    if isinstance(instruction, Call) and name.startswith(("memcpy", "memmove", "memset")):
        flag = instruction.arguments[-1]
        return "atomic" not in name and not (isinstance(flag, ConstantInt) and flag.is_zero)
    return False


def is_ordered(instruction: Instruction) -> bool:
    """Whether it is a fence or an atomic access that orders other accesses."""
    if isinstance(instruction, CmpXchg) and instruction.failure_ordering not in _RELAXED:
        return True
    return isinstance(instruction, MemoryAccess | Fence) and instruction.ordering not in _RELAXED


def synchronizes(instruction: Instruction) -> bool:
    """Whether an instruction itself, callees aside, can communicate with another thread."""
    if isinstance(instruction, MemoryAccess | Fence) and is_ordered(instruction):
        return instruction.syncscope != "singlethread" or is_volatile(instruction)
    return is_volatile(instruction)


@flag_attribute("nosync", at_call=lambda q, call: _nosync_call(q, call))
def nosync(q: Query, function: Function) -> bool:
    """The function does not communicate with another thread."""
    if doubt(q, function) and not _memory.stated_effects(q, function).access():
        return "convergent" not in stated(q, function)
    for instruction in _liveness.live_instructions(q, function):
        if isinstance(instruction, Call):
            _nosync_call(q, instruction)
        elif synchronizes(instruction):
            q.give_up("it has a volatile or ordered access")
    return True


def _nosync_call(q: Query, call: Call) -> bool:
    if is_volatile(call):
        q.give_up("it has a volatile access", at=call)
    if not _states_nosync(q, call):
        _refuse_bundles(q, call)
        for callee in _calls.callees(q, call):
            q.require(nosync, callee)
            if call.has("convergent") and "nosync" not in stated(q, callee):
                _need_body(q, callee, "it makes a convergent call")
    return True


def _refuse_bundles(q: Query, call: Call) -> None:
    if _memory.bundle_effects(call).access() & WRITE:
        q.give_up("an operand bundle may do anything", at=call)


def _need_body(q: Query, callee: Function, reason: str) -> None:
    if doubt(q, callee):
        q.give_up(reason)


def _states_nosync(q: Query, call: Call) -> bool:
    if call.has("nosync"):
        return True
    callee = call.callee
    convergent = call.has("convergent") or (
        isinstance(callee, Function) and "convergent" in stated(q, callee)
    )
    return not convergent and not _memory.stated_effects(q, call).access()


def never_synchronizes(q: Query, instruction: Instruction) -> bool:
    """`nosync` for one instruction, with all that it calls."""
    if synchronizes(instruction):
        return False
    return not isinstance(instruction, Call) or _calls.holds_of_call(q, nosync, instruction)


@flag_attribute("norecurse", inductive=True)
def norecurse(q: Query, function: Function) -> bool:
    """The function is on no cycle of the dynamic call graph."""
    # A cycle through the function passes through one of its callees, and one of its callers.
    suspect = _call_that_may_come_back(q, function)
    if suspect is None:
        return True
    edges = _calls.known_callers(q, function)
    if edges is not None and all(
        not edge.is_callback and q.get(norecurse, edge.call.function) for edge in edges
    ):
        return True
    call, callee = suspect
    if callee is None:
        q.give_up("it calls unknown code", at=call)
    if callee is function:
        q.give_up("it calls itself", at=call)
    q.give_up("a callee may call it back", at=call, because=(norecurse, callee))


def _call_that_may_come_back(q: Query, function: Function) -> tuple[Call, Function | None] | None:
    for call in _liveness.live_instructions(q, function):
        if not isinstance(call, Call) or _reachability.stays_outside(q, call):
            continue
        edges = _calls.known_edges(q, call)
        if edges is None:
            return call, None
        for _, callee, _ in edges:
            if callee is function or (
                not q.get(norecurse, callee) and _reachability.may_call(q, callee, function)
            ):
                return call, callee
    return None


def _is_stated_nonconvergent(q: Query, function: Function) -> bool:
    """LLVM gives an intrinsic its attributes by name, so a bare declaration says nothing."""
    attributes = stated(q, function)
    if function.is_intrinsic and model(q, function) is None:
        if "nocallback" not in attributes and "memory" not in attributes:
            return False
    return "convergent" not in attributes


def _drop_convergent(edits: Edits, function: Function, holds: bool) -> None:
    if holds and function.has("convergent"):
        edits.remove(function, "convergent")
        for use in function.uses:
            call = use.user
            if isinstance(call, Call) and call.is_callee(use) and not call.function.has("optnone"):
                edits.remove(call, "convergent")


@attribute(
    FLAG,
    known=_is_stated_nonconvergent,
    positions=functions,
    manifest=_drop_convergent,
)
def nonconvergent(q: Query, function: Function) -> bool:
    """The function runs no convergent operation, so `convergent` can go."""
    if any(_has_token(use.user) for use in use_list(q, function)):
        q.give_up("a call of it names a convergence token", at=function)
    for call in _liveness.live_instructions(q, function):
        if not isinstance(call, Call):
            continue
        callee = call.callee
        if _has_token(call) or intrinsic(call).startswith("experimental.convergence."):
            q.give_up("it uses a convergence token")
        if isinstance(callee, Function):
            q.require(nonconvergent, callee)
        if call.has("convergent"):
            for callee in _calls.callees(q, call):
                _need_body(q, callee, "it makes a convergent call")
                q.require(nonconvergent, callee)
                if "convergent" not in stated(q, callee):
                    q.give_up("it makes a convergent call")
    return True


def _has_token(call: object) -> bool:
    return isinstance(call, Call) and any(tag == "convergencectrl" for tag, _ in call.bundles)
