"""Where an SSA value may still be used. A forward state drops it everywhere else."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence

from attributor import attributes, ir
from attributor.attributes.control.shape import predecessors
from attributor.engine import Input, Query


def copied_from(q: Query, instruction: ir.Instruction) -> ir.Value | None:
    """What a load from a promoted slot reads. The flow graph keeps those that have metadata."""
    if not isinstance(instruction, ir.Load):
        return None
    return attributes.ssa_form(q, instruction.function).stored.get(instruction)


@Input
def live_values(q: Query, function: ir.Function) -> Mapping[ir.Block, Container[object]]:
    """For each block its phis, and the values from before it that are used in it or later."""
    form, sources = attributes.ssa_form(q, function), predecessors(q, function)
    live: dict[ir.Block, set[object]] = {block: set() for block in form.blocks}
    for value, blocks in _using_blocks(form).items():
        home = value.block if isinstance(value, ir.Instruction) else None
        pending = list(blocks)
        for block in pending:
            if block is not home and value not in live[block]:
                live[block].add(value)
                pending += sources[block]
    for phi in (*form.phis, *(phi for block in form.blocks for phi in block.phis)):
        live[phi.block].add(phi)
    return live


def _using_blocks(form: attributes.SSAForm) -> Mapping[ir.Value, Sequence[ir.Block]]:
    """A phi uses a value at the end of the block that it comes from.

    A load from a promoted slot counts too, so that its value can be asked for.
    """
    found: defaultdict[ir.Value, list[ir.Block]] = defaultdict(list)
    uses = [(value, load.block) for load, value in form.stored.items()]
    for user in (*form.instructions(), *form.phis):
        if isinstance(user, ir.Phi):
            uses += zip(user.operands, user.incoming_blocks, strict=True)
        else:
            uses += [(operand, user.block) for operand in user.operands]
    for operand, block in uses:
        value = form.definitions.get(operand, operand)
        if isinstance(value, ir.Argument | ir.Instruction) and block in form.blocks:
            found[value].append(block)
    return found
