"""Where an optimiser may run the calls of `speculatable` functions, ahead of their guards."""

from __future__ import annotations

from attributor import ir


def hoisted_calls(function: ir.Function) -> dict[ir.Block, list[ir.Call]]:
    """For each block, the calls that can move up to its end and no further."""
    calls = [each for each in function.instructions() if isinstance(each, ir.Call)]
    calls = [call for call in calls if _is_speculatable(call)]
    hoisted: dict[ir.Block, list[ir.Call]] = {}
    if not calls:
        return hoisted
    tree = ir.DominatorTree(function)
    for call in calls:
        operands = [each for each in call.arguments if isinstance(each, ir.Instruction)]
        block = call.block
        while (above := tree.immediate(block)) and all(
            not each.is_terminator and tree.dominates(each.block, above) for each in operands
        ):
            block = above
        if block is not call.block:
            hoisted.setdefault(block, []).append(call)
    return hoisted


def _is_speculatable(call: ir.Call) -> bool:
    callee = call.callee
    return (
        isinstance(callee, ir.Function)
        and callee.has("speculatable")
        and not callee.is_declaration
        and callee.function_type is call.function_type
    )
