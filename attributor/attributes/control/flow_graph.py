"""A body as `portable.ControlFlow` shows it: in SSA form, with its phis on the edges."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, pairwise

from attributor import ir, portable
from attributor.attributes.control import call_targets, liveness
from attributor.attributes.effects.operations import catches_all
from attributor.attributes.framework.stated import stated
from attributor.attributes.framework.trust import is_changeable
from attributor.attributes.value.ssa import definition, ssa_form
from attributor.engine import Input, Query
from attributor.portable import Edge, FlowGraph


def graph_of(q: Query, function: ir.Function) -> FlowGraph | None:
    if function.is_declaration:
        return None
    blocks = {
        block: [each for each in left if not isinstance(each, ir.Phi)]
        for block, left in ssa_form(q, function).blocks.items()
    }
    edges = chain.from_iterable(_edges_from(q, run, blocks) for run in blocks.values())
    return FlowGraph(blocks[function.entry][0], edges)


def _edges_from(
    q: Query, run: Sequence[ir.Instruction], blocks: Mapping[ir.Block, Sequence[ir.Instruction]]
) -> Iterator[Edge]:
    yield from (Edge(*pair) for pair in pairwise(run))
    end = run[-1]
    for block in end.successors:
        yield Edge(end, blocks[block][0], block is getattr(end, "unwind", None))
    if isinstance(end, ir.Return):
        yield Edge(end, None)
    yield from (Edge(each, None, True) for each in run if _may_unwind_to_caller(q, each))


def _may_unwind_to_caller(q: Query, instruction: ir.Instruction) -> bool:
    if not isinstance(instruction, ir.Call):
        return instruction.unwinds_to_caller
    if isinstance(instruction, ir.Invoke) and catches_all(instruction):
        return False
    return "nounwind" not in stated(q, instruction)


def is_live(q: Query, edge: Edge) -> bool:
    source, target, is_exceptional = edge
    if not is_changeable(q, source.function):
        return True
    if target is None:
        if not liveness.is_reached(q, source):
            return False
        is_thrown = is_exceptional and isinstance(source, ir.Call)
        return not (is_thrown and call_targets.holds_of_call(q, portable.nounwind, source))
    if source.is_terminator and not liveness.is_edge_live(q, source.block, target.block):
        return False
    return liveness.is_reached(q, target)


def phi_moves(q: Query, edge: Edge) -> Sequence[tuple[ir.Phi, ir.Value]]:
    """The phis that an edge sets, all at once, each with the `definition` of its new value."""
    source, target, _ = edge
    if target is None or not source.is_terminator:
        return ()
    return _moves(q, source.function).get((source.block, target.block), ())


@Input
def _moves(
    q: Query, function: ir.Function
) -> Mapping[tuple[ir.Block, ir.Block], Sequence[tuple[ir.Phi, ir.Value]]]:
    form = ssa_form(q, function)
    found: dict[tuple[ir.Block, ir.Block], list[tuple[ir.Phi, ir.Value]]] = {}
    for phi in chain(*(block.phis for block in form.blocks), form.phis):
        for source, value in dict(zip(phi.incoming_blocks, phi.operands, strict=True)).items():
            if source in form.blocks:
                found.setdefault((source, phi.block), []).append((phi, definition(q, value)))
    return found
