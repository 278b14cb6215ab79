"""Replacing a call by a branch to several calls, each of another function."""

from __future__ import annotations

from collections.abc import Mapping

from attributor import ir
from attributor.attributes import body, precedes
from attributor.engine import Input, Query

_NOT_COPIED = ("convergent", "noduplicate", "returns_twice")


def why_not_redirected(call: ir.Call) -> str | None:
    """Why a call must keep its callee operand."""
    if isinstance(call, ir.CallBr) or any(tag != "funclet" for tag, _ in call.bundles):
        return "it has an operand bundle"
    return None


def why_not_split(q: Query, call: ir.Call) -> str | None:
    of_callee = call.callee.attributes if isinstance(call.callee, ir.Function) else ()
    if any(call.has(name) or name in of_callee for name in _NOT_COPIED):
        return "it must not be copied"
    if call.tail == "musttail":
        return "it must stay before its return"
    if (last := _last_to_stay(q, call.block)) and precedes(q, call, last):
        return "what follows it must stay in its block"
    return why_not_redirected(call)


@Input
def _last_to_stay(q: Query, block: ir.Block) -> ir.Instruction | None:
    """The last instruction that a split must not move. An alloca would become a dynamic one."""
    is_entry = block is body(q, block.function)[0]
    for each in reversed(block.instructions):
        if each.is_bound_to_block or (is_entry and isinstance(each, ir.Alloca)):
            return each
    return None


def split_call(
    call: ir.Call, selector: ir.Value, targets: Mapping[ir.Constant, ir.Function]
) -> None:
    """Call the target for the value that `selector` has, which must be one of those given."""
    function, origin = call.function, call.block
    # The call stays in its block to the last, so that its debug records stay before the copies.
    if call.next is None:
        join = function.add_block("joined", after=origin)
    else:
        join = origin.split(call.next, "called")
    copies: list[ir.Call] = []
    cases: list[ir.Block] = []
    for target in targets.values():
        cases.append(function.add_block("direct", after=cases[-1] if cases else origin))
        copies.append(_copy(call, target, cases[-1], join))
    if not isinstance(call.type, ir.VoidType):
        results = zip(copies, cases, strict=True)
        call.replace_uses(join.insert(ir.Phi(call.type, results, name=call.name)))
    if isinstance(call, ir.Invoke):
        join.set_terminator(ir.Branch(call.normal))
        _share_edge(origin, call.normal, [join])
        _share_edge(origin, call.unwind, cases)
    else:
        origin.terminator.set_metadata("dbg", call.metadata.get("dbg"))
        call.erase()
    test = origin
    for value, case in zip(targets, cases[:-1], strict=False):
        is_last = case is cases[-2]
        otherwise = cases[-1] if is_last else function.add_block("compare", after=case)
        matches = test.insert(ir.ICmp("eq", selector, value))
        test.set_terminator(ir.Branch(matches, case, otherwise))
        test = otherwise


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
