"""Turning an indirect call with few targets into direct calls."""

from __future__ import annotations

from functools import partial

from attributor import ir
from attributor.attributes import body, call_targets, precedes, use_list
from attributor.engine import Input, Query
from attributor.rewrites.plan import Plan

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
    if isinstance(call, ir.CallBr) or any(tag != "funclet" for tag, _ in call.bundles):
        return "it has an operand bundle"
    if len(targets) > 1 and any(map(call.has, ("convergent", "noduplicate", "returns_twice"))):
        return "it must not be copied"
    if len(targets) > 1 and call.tail == "musttail":
        return "it must stay before its return"
    if len(targets) > 1 and (last := _last_to_stay(q, call.block)) and precedes(q, call, last):
        return "what follows it must stay in its block"
    return why_not_direct(call)


@Input
def _last_to_stay(q: Query, block: ir.Block) -> ir.Instruction | None:
    """The last instruction that a split must not move. An alloca would become a dynamic one."""
    is_entry = block is body(q, block.function)[0]
    for each in reversed(block.instructions):
        if each.is_bound_to_block or (is_entry and isinstance(each, ir.Alloca)):
            return each
    return None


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
        _branch_to_each(call, targets)


def _branch_to_each(call: ir.Call, targets: list[ir.Function]) -> None:
    function, pointer, test = call.function, call.callee, call.block
    origin = test.split(call, "called")
    join = function.add_block("joined", after=origin) if isinstance(call, ir.Invoke) else origin
    copies: list[ir.Call] = []
    cases: list[ir.Block] = []
    for target in targets:
        cases.append(function.add_block("direct", after=cases[-1] if cases else test))
        copies.append(_copy(call, target, cases[-1], join))
    for target, case in zip(targets[:-1], cases, strict=False):
        is_last = case is cases[-2]
        otherwise = cases[-1] if is_last else function.add_block("compare", after=case)
        before = test.terminator if case is cases[0] else None
        matches = test.insert(ir.ICmp("eq", pointer, target), before)
        test.set_terminator(ir.Branch(matches, case, otherwise))
        test = otherwise
    if not isinstance(call.type, ir.VoidType):
        results = zip(copies, cases, strict=True)
        call.replace_uses(join.insert(ir.Phi(call.type, results, name=call.name)))
    if isinstance(call, ir.Invoke):
        join.set_terminator(ir.Branch(call.normal))
        _share_edge(origin, call.normal, [join])
        _share_edge(origin, call.unwind, cases)
        function.erase_blocks([origin])
    else:
        call.erase()


def _copy(call: ir.Call, target: ir.Function, block: ir.Block, join: ir.Block) -> ir.Call:
    operands = [*call.operands[:-1], target]
    if isinstance(call, ir.Invoke):
        operands[operands.index(call.normal)] = join
    copy = call.with_operands(operands)
    copy.name = call.name  # type: ignore[misc]
    for kind, node in call.metadata.items():
        copy.set_metadata(kind, node)
    block.insert(copy)
    if not copy.is_terminator:
        block.set_terminator(ir.Branch(join))
    return copy


def _share_edge(old: ir.Block, target: ir.Block, sources: list[ir.Block]) -> None:
    """Give the phis of `target` the same values from new predecessors as from an old one."""
    for phi in target.phis:
        value = phi.operands[phi.incoming_blocks.index(old)]
        for source in sources:
            phi.add_incoming(value, source)
