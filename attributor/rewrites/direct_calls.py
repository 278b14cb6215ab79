"""Turning an indirect call with few targets into direct calls."""

from __future__ import annotations

from functools import partial

from attributor import ir
from attributor.attributes import call_targets, use_list
from attributor.engine import Input, Query
from attributor.rewrites.call_splitting import split_call, why_not_redirected, why_not_split
from attributor.rewrites.plan import Plan
from attributor.rewrites.worth import is_too_large_to_inline

_INDIRECT_ONLY = ("callees", "prof", "callee_type")


def make_calls_direct(plan: Plan, max_targets: int) -> None:
    # Last first, so that splitting a block moves only what lies up to the next such call.
    for call in reversed([call for each in plan.functions for call in plan.calls_in(each)]):
        if isinstance(call.callee, (ir.Constant, ir.InlineAsm)):
            continue
        targets = plan.q.get(call_targets, call)
        if not targets:
            continue
        if obstacle := _obstacle(plan.q, call, list(targets), max_targets):
            plan.remark("IndirectCallKept", call, f"the call stays indirect: {obstacle}", "missed")
        else:
            plan.reshaped.update([call.function, *targets])
            plan.edits.later(partial(_apply, plan, call, list(targets)))


def why_not_direct(call: ir.Call) -> str | None:
    """Why LLVM would reject the call if it named its target."""
    if any(tag == "ptrauth" for tag, _ in call.bundles):
        return "it authenticates its target"
    if "dbg" in call.function.metadata and "dbg" not in call.metadata:
        return "it lacks the source location that a direct call needs"
    return None


def _obstacle(q: Query, call: ir.Call, targets: list[ir.Function], max_targets: int) -> str | None:
    if len(targets) > max_targets:
        return f"it has {len(targets)} targets"
    for target in targets:
        if target.function_type is not call.function_type or target.type is not call.callee.type:
            return f"{target.reference} has another type"
        if target.calling_convention != call.calling_convention:
            return f"{target.reference} has another calling convention"
        if _has_other_address(q, target):
            return f"{target.reference} has more than one address"
    if obstacle := why_not_split(q, call) if len(targets) > 1 else why_not_redirected(call):
        return obstacle
    if len(targets) > 1 and not q.program.is_for_gpu:
        # On a CPU the comparisons cost more than the indirect call, unless the calls go too.
        for target in targets:
            if is_too_large_to_inline(q, target):
                return f"{target.reference} is too large to inline"
    return why_not_direct(call)


@Input
def _has_other_address(q: Query, function: ir.Function) -> bool:
    return any(
        isinstance(use.user, ir.NoCFI | ir.DSOLocalEquivalent)
        or (isinstance(use.user, ir.GlobalAlias) and use.user.unnamed_addr != function.unnamed_addr)
        for use in use_list(q, function)
    )


def _apply(plan: Plan, call: ir.Call, targets: list[ir.Function]) -> None:
    if not call.is_attached or isinstance(call.callee, ir.Constant):
        return
    names = ", ".join(target.reference for target in targets)
    plan.remark("DirectCalls", call, f"replaced an indirect call by direct calls of {names}")
    for kind in _INDIRECT_ONLY:
        if kind in call.metadata:
            call.set_metadata(kind, None)
    if len(targets) == 1:
        call.set_operand(-1, targets[0])
    else:
        split_call(call, call.callee, {each: each for each in targets})
