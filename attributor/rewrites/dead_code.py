"""Removing code that cannot run."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from attributor import ir
from attributor.attributes import breaks_a_demand, intrinsic, is_edge_live, is_reached
from attributor.engine import Query
from attributor.graphs import closure
from attributor.rewrites.plan import Plan


def remove_dead_code(plan: Plan) -> None:
    q = plan.q
    for function in plan.functions:
        cuts: dict[ir.Block, ir.Instruction] = {}
        ways: dict[ir.Instruction, frozenset[ir.Block]] = {}
        calls = reversed(plan.calls_in(function))
        undefined = {call.block: call for call in calls if breaks_a_demand(q, call)}
        for block in function.blocks:
            end = block.terminator
            if block in undefined or not is_reached(q, end):
                cuts[block] = _first_to_go(q, block, undefined.get(block))
            elif len(end.operands) > 1:
                successors = frozenset(end.successors)
                taken = frozenset(each for each in successors if is_edge_live(q, block, each))
                if taken != successors:
                    ways[end] = taken
        if cuts or ways:
            plan.edits.later(partial(_remove, plan, function, cuts, ways))


def _first_to_go(q: Query, block: ir.Block, undefined: ir.Call | None) -> ir.Instruction:
    """`llvm.localescape` stays even if it is dead, since other functions name its operands."""
    first = block.terminator
    for each in reversed(block.instructions):
        if (undefined is None and is_reached(q, each)) or intrinsic(each) == "localescape":
            break
        first = each
        if each is undefined:
            break
    return first


def _remove(
    plan: Plan,
    function: ir.Function,
    cuts: dict[ir.Block, ir.Instruction],
    ways: dict[ir.Instruction, frozenset[ir.Block]],
) -> None:
    def rewritten_successors(block: ir.Block) -> Sequence[ir.Block]:
        if block in cuts:
            _cut(plan, block, cuts[block])
        elif block.terminator in ways:
            _fold(plan, block.terminator, ways[block.terminator])
        return block.successors

    reached = set(closure([function.entry], rewritten_successors))
    if dead := [block for block in function.blocks if block not in reached]:
        plan.remark("DeadBlocks", function, f"removed {len(dead)} blocks that cannot run")
        plan.reshaped[function] += 1
        function.erase_blocks(dead)


def _cut(plan: Plan, block: ir.Block, first: ir.Instruction) -> None:
    if not isinstance(first, ir.Unreachable):
        plan.remark("Unreachable", first, "removed code that is undefined or cannot be reached")
        plan.reshaped[block.function] += 1
        block.truncate(first)


def _fold(plan: Plan, end: ir.Instruction, taken: frozenset[ir.Block]) -> None:
    block = end.block
    if isinstance(end, ir.Invoke):
        if end.unwind not in taken:
            plan.remark("InvokeToCall", end, "made a call of an invoke that cannot unwind")
            end.to_call()
    elif len(taken) < 2:
        plan.reshaped[block.function] += 1
        plan.remark("FoldedBranch", end, "folded a branch whose way is known")
        block.set_terminator(ir.Branch(*taken) if taken else ir.Unreachable())
    elif isinstance(end, ir.Switch):
        cases = [(value, target) for value, target in end.cases if target in taken]
        if len(cases) < len(end.cases):
            plan.remark("DeadCases", end, "removed the cases of a switch that cannot be taken")
            block.set_terminator(ir.Switch(end.condition, end.default, cases))
