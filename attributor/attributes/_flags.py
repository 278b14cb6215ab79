"""Function attributes that hold unless some live instruction breaks them."""

from __future__ import annotations

from attributor.attributes import _calls, _liveness, _memory, _operations, _reachability
from attributor.attributes._declare import flag_attribute, functions
from attributor.attributes._edits import Edits
from attributor.attributes._program import doubt, intrinsic, model, stated, use_list
from attributor.engine import FLAG, Query, attribute
from attributor.ir import (
    WRITE,
    Call,
    CmpXchg,
    ConstantInt,
    Fence,
    Function,
    Instruction,
    MemoryAccess,
)
from attributor.portable import _rules

_RELAXED = (None, "unordered", "monotonic")
_ORDERABLE = (MemoryAccess, Fence)


@flag_attribute("nounwind")
def nounwind(q: Query, function: Function) -> bool:
    """No exception leaves the function."""
    return _rules.lack_effect(q, nounwind, _operations.live_operations(q, function))


@flag_attribute("noreturn")
def noreturn(q: Query, function: Function) -> bool:
    """The function never returns normally."""
    for instruction in _liveness.live_returns(q, function):
        q.give_up("it can return", at=instruction)
    return True


def _nofree_call(q: Query, call: Call) -> bool:
    return _rules.lack_effect(q, nofree, [_operations.of_call(q, call)])


@flag_attribute("nofree", at_call=_nofree_call)
def nofree(q: Query, function: Function) -> bool:
    """The function frees no memory that existed before the call."""
    if not _memory.stated_effects(q, function).access() & WRITE:
        return True
    return _rules.lack_effect(q, nofree, _operations.live_operations(q, function))


def is_volatile(instruction: Instruction) -> bool:
    """Whether it is a volatile access or a volatile memory intrinsic."""
    if isinstance(instruction, MemoryAccess):
        return instruction.volatile
    if not isinstance(instruction, Call):
        return False
    name = intrinsic(instruction)
    if name and name.startswith(("memcpy", "memmove", "memset")):
        flag = instruction.arguments[-1]
        return "atomic" not in name and not (isinstance(flag, ConstantInt) and flag.is_zero)
    return False


def is_ordered(instruction: Instruction) -> bool:
    """Whether it is a fence or an atomic access that orders other accesses."""
    if not isinstance(instruction, _ORDERABLE):
        return False
    return instruction.ordering not in _RELAXED or (
        isinstance(instruction, CmpXchg) and instruction.failure_ordering not in _RELAXED
    )


def synchronizes(instruction: Instruction) -> bool:
    """Whether an instruction itself, callees aside, can communicate with another thread."""
    if isinstance(instruction, _ORDERABLE) and instruction.ordering is not None:
        if is_ordered(instruction) and instruction.syncscope != "singlethread":
            return True
    return is_volatile(instruction)


def _nosync_call(q: Query, call: Call) -> bool:
    return _rules.lack_effect(q, nosync, [_operations.of_call(q, call)])


@flag_attribute("nosync", at_call=_nosync_call)
def nosync(q: Query, function: Function) -> bool:
    """The function does not communicate with another thread."""
    if doubt(q, function) and not _memory.stated_effects(q, function).access():
        return "convergent" not in stated(q, function)
    return _rules.lack_effect(q, nosync, _operations.live_operations(q, function))


def never_synchronizes(q: Query, instruction: Instruction) -> bool:
    """`nosync` for one instruction, with all that it calls."""
    if synchronizes(instruction):
        return False
    return not isinstance(instruction, Call) or _calls.holds_of_call(q, nosync, instruction)


@flag_attribute("norecurse", inductive=True)
def norecurse(q: Query, function: Function) -> bool:
    """The function is on no cycle of the dynamic call graph."""
    operations = _operations.live_operations(q, function)
    return _rules.is_on_no_cycle(
        q,
        norecurse,
        _reachability.reached_functions,
        function,
        operations,
        _reachability.may_call,
        _calling_functions,
    )


def _calling_functions(q: Query, function: Function) -> list[Function] | None:
    edges = _calls.known_callers(q, function)
    if edges is None or any(edge.is_callback for edge in edges):
        return None
    return [edge.call.function for edge in edges]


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
    for operation in _operations.live_operations(q, function):
        q.at = call = operation.at
        if not isinstance(call, Call):
            continue
        callee = call.callee
        if _has_token(call) or intrinsic(call).startswith("experimental.convergence."):
            q.give_up("it uses a convergence token")
        if isinstance(callee, Function):
            q.require(nonconvergent, callee)
        if call.has("convergent"):
            for callee in _rules.callees(q, operation):
                if doubt(q, callee):
                    q.give_up("it makes a convergent call")
                q.require(nonconvergent, callee)
                if "convergent" not in stated(q, callee):
                    q.give_up("it makes a convergent call")
    return True


def _has_token(call: object) -> bool:
    return isinstance(call, Call) and any(tag == "convergencectrl" for tag, _ in call.bundles)
