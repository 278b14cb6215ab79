"""`nounwind`, `nosync` and `nofree`: effects that a function has only if something in it does."""

from __future__ import annotations

from typing import Any

from attributor.engine import Query
from attributor.portable.protocol import callees, function_flag, live_operations


@function_flag("nounwind")
def nounwind(q: Query, function: Any) -> bool:
    """No exception leaves the function."""
    for operation in live_operations(q, function):
        if operation.unwinds:
            q.give_up(_reason(operation.unwinds, "it unwinds"))
        if "nounwind" not in operation.stated:
            for callee in callees(q, operation):
                q.require(nounwind, callee)
    return True


@function_flag("nosync")
def nosync(q: Query, function: Any) -> bool:
    """The function does not communicate with another thread."""
    for operation in live_operations(q, function):
        if operation.synchronizes:
            q.give_up(_reason(operation.synchronizes, "it synchronizes"))
        if "nosync" not in operation.stated:
            for callee in callees(q, operation):
                q.require(nosync, callee)
    return True


@function_flag("nofree")
def nofree(q: Query, function: Any) -> bool:
    """The function frees no memory that existed before the call."""
    for operation in live_operations(q, function):
        if operation.frees:
            q.give_up(_reason(operation.frees, "it frees"))
        if "nofree" not in operation.stated:
            for callee in callees(q, operation):
                q.require(nofree, callee)
    return True


def _reason(effect: str | bool, otherwise: str) -> str:
    return effect if isinstance(effect, str) else otherwise
