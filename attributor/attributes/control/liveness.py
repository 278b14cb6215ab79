"""Which code can run: `dead`, `live_blocks` and `noreturn`.

Execution may stop, or turn away, only at a few points: where a block is entered, after a call that
may not return, and before an instruction that may be undefined. The first instruction behind such
a point is a *checkpoint*. Every instruction runs just if its checkpoint is passed, so only those
have nodes. They start dead, and come to life as calls return and branches are taken.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from attributor import ir, portable
from attributor.attributes.control import call_targets, taken, undefined
from attributor.attributes.control.shape import dominators, predecessors
from attributor.attributes.framework.declare import flag_attribute, functions
from attributor.attributes.framework.inputs import body
from attributor.attributes.framework.semantics import is_tail_result
from attributor.attributes.framework.sets import Choices
from attributor.attributes.framework.stated import stated
from attributor.attributes.framework.trust import is_changeable, trust
from attributor.attributes.value.ssa import ssa_form
from attributor.engine import FLAG, Input, Ordered, Query, attribute

Checkpoint = ir.Instruction | None
"""None is the start of a function, which is passed whenever the function is called."""


@attribute(FLAG)
def dead(q: Query, checkpoint: ir.Instruction) -> bool:
    """No call of the function gets past the checkpoint."""
    block, previous = checkpoint.block, checkpoint.previous
    if previous is not None:
        if not is_reached(q, previous):
            return True
        q.at = previous
        if isinstance(previous, ir.Call) and _may_not_return(q, previous):
            if call_targets.holds_of_call(q, noreturn, previous):
                return True
    elif block is not block.function.entry and not _is_entered(q, block):
        return True
    q.at = checkpoint
    if undefined.is_undefined(q, checkpoint):
        return True
    return q.blame(False, "execution can get there", at=checkpoint)


def _is_entered(q: Query, block: ir.Block) -> bool:
    function = block.function
    allowed = q.assumptions(function).get((live_blocks, function))
    return (allowed is None or block in allowed) and any(
        is_edge_live(q, source, block) for source in _ways_in(q, block)
    )


def _ways_in(q: Query, block: ir.Block) -> Sequence[ir.Block]:
    """The predecessors of a block, but for those that can be reached only through it."""
    sources = predecessors(q, block.function).get(block, ())
    if len(sources) < 2:
        return sources
    tree = dominators(q, block.function)
    return [source for source in sources if not tree.dominates(block, source)]


def _may_not_return(q: Query, call: ir.Call) -> bool:
    """Of an intrinsic, and at the quick precision of any callee, only what is stated counts."""
    if is_tail_result(call):
        return False
    callee = call.operands[-1]
    if q.program.precision == "full" and not (type(callee) is ir.Function and callee.is_intrinsic):
        return True
    return "noreturn" in stated(q, call) or (
        isinstance(callee, ir.Function) and "noreturn" in stated(q, callee)
    )


@Input
def checkpoints(q: Query, function: ir.Function) -> Mapping[ir.Instruction, Checkpoint]:
    """The checkpoint of each instruction: the last one on the way to it, or itself."""
    form = ssa_form(q, function)
    fallible = undefined.critical_operands(q, function)
    is_assumed = (live_blocks, function) in q.assumptions(function)
    found: dict[ir.Instruction, Checkpoint] = {}
    for block, visible in form.blocks.items():
        starts = {
            each.next for each in visible if isinstance(each, ir.Call) and _may_not_return(q, each)
        }
        ways = _ways_in(q, block)
        here: Checkpoint = block.instructions[0] if ways else None
        if len(ways) == 1 and len(ways[0].terminator.operands) == 1 and not is_assumed:
            here = found[ways[0].terminator]
        for instruction in block.instructions:
            if instruction in starts or instruction in fallible:
                here = instruction
            found[instruction] = here
    for block in body(q, function):
        if block not in form.blocks:
            found.update(dict.fromkeys(block.instructions, block.instructions[0]))
    found.update((phi, found[phi.block.instructions[0]]) for phi in form.phis)
    return found


def is_passed(q: Query, checkpoint: Checkpoint) -> bool:
    """Whether some call of its function gets past a checkpoint."""
    return checkpoint is None or not q.get(dead, checkpoint)


def is_reached(q: Query, instruction: ir.Instruction) -> bool:
    """Whether an instruction can run, without undefined behaviour, once its function is called."""
    return is_passed(q, checkpoints(q, instruction.block.function)[instruction])


def is_edge_live(q: Query, source: ir.Block, target: ir.Block) -> bool:
    """Whether control can pass from one block to its successor."""
    terminator = source.terminator
    if not is_reached(q, terminator):
        return False
    targets = None if len(terminator.operands) == 1 else q.get(taken.taken, terminator)
    return targets is None or target in targets


def counts(q: Query, instruction: ir.Instruction) -> bool:
    """`is_reached`, but true of all that no rewrite may delete."""
    return is_reached(q, instruction) if is_changeable(q, instruction.block.function) else True


def is_live(q: Query, instruction: ir.Instruction) -> bool:
    """Whether an instruction can run at all. One that no rewrite may delete counts as live."""
    return not q.get(portable.unused, instruction.block.function) and counts(q, instruction)


def can_touch(q: Query, instruction: ir.Instruction, root: ir.Value) -> bool:
    """Whether an instruction counts for an object or a pointer that it uses.

    One that belongs to a call of a function exists only once that function is called.
    """
    return is_live(q, instruction) if isinstance(root, ir.GlobalValue) else counts(q, instruction)


@Input
def _segments(
    q: Query, function: ir.Function
) -> Sequence[tuple[Checkpoint, Sequence[ir.Instruction]]]:
    """The body, cut where the checkpoint changes."""
    checkpoint_of = checkpoints(q, function).__getitem__
    return [(at, list(run)) for at, run in groupby(function.instructions(), checkpoint_of)]


def reached_instructions(q: Query, function: ir.Function) -> list[ir.Instruction]:
    """Those of which `is_reached` holds, whether or not the body can be trusted."""
    return [each for at, run in _segments(q, function) if is_passed(q, at) for each in run]


def live_instructions(q: Query, function: ir.Function) -> Iterator[ir.Instruction]:
    """What a call of the function can run. Gives up unless the body can be trusted."""
    trust(q, function)
    for checkpoint, run in _segments(q, function):
        for instruction in run if is_passed(q, checkpoint) else ():
            q.at = instruction
            yield instruction


@Input
def _returns(q: Query, function: ir.Function) -> Sequence[ir.Return]:
    for each in ssa_form(q, function).instructions():
        if isinstance(each, ir.Call) and each.callee.name == "llvm.experimental.guard":
            q.give_up("a guard that fails returns from it", at=each)
    return [end for block in body(q, function) if isinstance(end := block.terminator, ir.Return)]


def live_returns(q: Query, function: ir.Function) -> Iterator[ir.Return]:
    """The returns that can run. Gives up unless the body can be trusted."""
    trust(q, function)
    return (each for each in _returns(q, function) if is_reached(q, each))


@flag_attribute("noreturn")
def noreturn(q: Query, function: ir.Function) -> bool:
    """The function never returns normally."""
    for instruction in live_returns(q, function):
        q.give_up("it can return", at=instruction)
    return True


@attribute(Choices[ir.Block](), positions=functions)
def live_blocks(q: Query, function: ir.Function) -> frozenset[ir.Block] | None:
    """The blocks in which something can run; "anything" if that is all of them."""
    blocks = body(q, function)
    live = Ordered(block for block in blocks if is_reached(q, block.instructions[0]))
    if len(live) == len(blocks):
        q.give_up("each of its blocks can be reached", at=function)
    return live
