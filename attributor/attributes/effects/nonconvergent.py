"""`nonconvergent`: a function that may lose its `convergent`."""

from __future__ import annotations

from attributor import ir, portable
from attributor.attributes.effects import operations
from attributor.attributes.framework.declare import functions
from attributor.attributes.framework.edits import Edits
from attributor.attributes.framework.inputs import use_list
from attributor.attributes.framework.semantics import intrinsic
from attributor.attributes.framework.stated import model, stated
from attributor.attributes.framework.trust import doubt
from attributor.engine import FLAG, Query, attribute


def _is_stated_nonconvergent(q: Query, function: ir.Function) -> bool:
    """LLVM gives an intrinsic its attributes by name, so a bare declaration says nothing."""
    attributes = stated(q, function)
    if function.is_intrinsic and model(q, function) is None:
        if "nocallback" not in attributes and "memory" not in attributes:
            return False
    return "convergent" not in attributes


def _drop_convergent(edits: Edits, function: ir.Function, holds: bool) -> None:
    if holds and function.has("convergent"):
        edits.remove(function, "convergent")
        for call in ir.direct_calls(function.uses):
            if not call.function.has("optnone"):
                edits.remove(call, "convergent")


@attribute(FLAG, known=_is_stated_nonconvergent, positions=functions, manifest=_drop_convergent)
def nonconvergent(q: Query, function: ir.Function) -> bool:
    """The function runs no convergent operation, so `convergent` can go."""
    if any(_has_token(use.user) for use in use_list(q, function)):
        q.give_up("a call of it names a convergence token", at=function)
    for operation in operations.live_operations(q, function):
        q.at = call = operation.at
        if not isinstance(call, ir.Call):
            continue
        callee = call.callee
        if _has_token(call) or intrinsic(call).startswith("experimental.convergence."):
            q.give_up("it uses a convergence token")
        if isinstance(callee, ir.Function):
            q.require(nonconvergent, callee)
        if call.has("convergent"):
            for callee in portable.callees(q, operation):
                if doubt(q, callee):
                    q.give_up("it makes a convergent call")
                q.require(nonconvergent, callee)
                if "convergent" not in stated(q, callee):
                    q.give_up("it makes a convergent call")
    return True


def _has_token(call: object) -> bool:
    return isinstance(call, ir.Call) and any(tag == "convergencectrl" for tag, _ in call.bundles)
