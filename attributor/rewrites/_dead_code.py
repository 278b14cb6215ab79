"""Removing code that cannot run."""

from __future__ import annotations

from functools import partial

from attributor.attributes import _liveness, intrinsic
from attributor.ir import Block, Branch, Function, Instruction, Invoke, Switch, Unreachable
from attributor.rewrites._plan import Plan


def remove_dead_code(plan: Plan) -> None:
    q = plan.q
    for function in plan.functions:
        live = set(plan.live_in(function))
        cuts: dict[Block, Instruction] = {}
        ways: dict[Instruction, frozenset[Block]] = {}
        for block in function.blocks:
            end = block.terminator
            if end not in live:
                cuts[block] = _first_to_go(block, live)
            elif len(end.operands) > 1 and (taken := q.get(_liveness.taken, end)) is not None:
                ways[end] = taken
        if cuts or ways:
            plan.loses_grounds.add(function)
            plan.edits.later(partial(_remove, plan, function, cuts, ways))


def _first_to_go(block: Block, live: set[Instruction]) -> Instruction:
    """`llvm.localescape` stays even if it is dead, since other functions name its operands."""
    first = block.terminator
    for each in reversed(block.instructions):
        if each in live or intrinsic(each) == "localescape":
            break
        first = each
    return first


def _remove(
    plan: Plan,
    function: Function,
    cuts: dict[Block, Instruction],
    ways: dict[Instruction, frozenset[Block]],
) -> None:
    reached = [function.entry]
    seen = set(reached)
    for block in reached:
        if block in cuts:
            _cut(plan, block, cuts[block])
        elif block.terminator in ways:
            _fold(plan, block.terminator, ways[block.terminator])
        for successor in block.successors:
            if successor not in seen:
                seen.add(successor)
                reached.append(successor)
    if dead := [block for block in function.blocks if block not in seen]:
        plan.remark("DeadBlocks", function, f"removed {len(dead)} blocks that cannot run")
        function.erase_blocks(dead)


def _cut(plan: Plan, block: Block, first: Instruction) -> None:
    if not isinstance(first, Unreachable):
        plan.remark("Unreachable", first, "removed code that is undefined or cannot be reached")
        block.truncate(first)


def _fold(plan: Plan, end: Instruction, taken: frozenset[Block]) -> None:
    block = end.block
    if isinstance(end, Invoke):
        if end.unwind not in taken:
            plan.remark("InvokeToCall", end, "made a call of an invoke that cannot unwind")
            end.to_call()
    elif len(taken) < 2:
        plan.remark("FoldedBranch", end, "folded a branch whose way is known")
        block.set_terminator(Branch(*taken) if taken else Unreachable())
    elif isinstance(end, Switch):
        cases = [(value, target) for value, target in end.cases if target in taken]
        if len(cases) < len(end.cases):
            plan.remark("DeadCases", end, "removed the cases of a switch that cannot be taken")
            block.set_terminator(Switch(end.condition, end.default, cases))
