"""Removing instructions whose results are not needed, and writes that nothing needed reads.

This is mark and sweep. What has an effect is needed, and so are the operands of what is needed. A
write to an object of which all accesses are known has no effect by itself: it is needed only if a
needed instruction reads those bytes. So a whole chain of copies goes at once, across functions too.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import partial
from typing import NamedTuple

from attributor import ir
from attributor.attributes import (
    accessed_bytes,
    intrinsic,
    is_live,
    is_plain_write,
    is_removable,
    pointer_info,
    ssa_form,
    written_length,
)
from attributor.engine import Query
from attributor.graphs import closure
from attributor.rewrites.dead_parameters import Handovers
from attributor.rewrites.plan import Plan


class _Needs(NamedTuple):
    """The instructions that may go, and what each needed thing keeps besides its operands."""

    removable: set[ir.Instruction]
    keeps: defaultdict[Hashable, list[Hashable]]


def remove_dead_instructions(plan: Plan, *, with_writes: bool, with_parameters: bool) -> None:
    q, needs = plan.q, _Needs(set(), defaultdict(list))
    writes: list[ir.Instruction] = []
    for function in plan.functions:
        promoted = ssa_form(q, function).slots
        for each in plan.live_in(function):
            slot = promoted.get(each) if with_writes else None
            if slot is None and isinstance(each, ir.Call):
                slot = _marked_slot(each)
            if slot is not None and _holds_its_block(each):
                continue
            if slot is not None and not isinstance(each, (ir.Load, ir.Alloca)):
                needs.removable.add(each)
                needs.keeps[slot].append(each)
            elif is_removable(q, each):
                needs.removable.add(each)
            elif with_writes and isinstance(each, (ir.Store, ir.Call)) and is_plain_write(each):
                writes.append(each)
    _add_writes(q, needs, writes)
    changeable = plan.with_changeable_signature if with_parameters else []
    plan.edits.later(partial(_sweep, plan, needs, changeable))


def _holds_its_block(access: ir.Instruction) -> bool:
    """Whether it stores a constant, and all else that its block does is to jump.

    That is how clang leaves a scope. LLVM would fold the empty block away before it finds the
    loops, and so nest them in another way than the source does.
    """
    block = access.block
    is_alone = len(block.instructions) == 2 and len(block.successors) == 1
    is_inner = is_alone and block is not block.function.entry
    return is_inner and isinstance(access, ir.Store) and isinstance(access.value, ir.Constant)


def _marked_slot(call: ir.Call) -> ir.Alloca | None:
    """The stack slot of a lifetime marker, which is needed only if the slot is."""
    slot = call.arguments[-1] if intrinsic(call).startswith("lifetime.") else None
    return slot if isinstance(slot, ir.Alloca) else None


def _add_writes(q: Query, needs: _Needs, writes: list[ir.Instruction]) -> None:
    """Let the writes go of which every reader may go, and have those readers keep them."""
    may_go = needs.removable.union(writes)
    has_only_such_readers: dict[Hashable, bool] = {}
    for write in writes:
        places = _written(q, write)
        for place in places or ():
            if place not in has_only_such_readers:
                readers = _readers(q, *place)
                has_only_such_readers[place] = readers is not None and may_go.issuperset(readers)
                for reader in readers or ():
                    needs.keeps[reader].append(place)
            needs.keeps[place].append(write)
        if places is not None and all(map(has_only_such_readers.get, places)):
            needs.removable.add(write)


def _written(q: Query, write: ir.Instruction) -> list[tuple[ir.Value, int, int]] | None:
    if isinstance(write, ir.Store):
        return accessed_bytes(q, write.pointer, q.program.data_layout.store_size(write.value.type))
    return accessed_bytes(q, write.operands[0], written_length(q, write))


def _readers(q: Query, target: ir.Value, offset: int, size: int) -> list[ir.Instruction] | None:
    """The live instructions that may read some bytes. None if a caller may, too."""
    info = q.get(pointer_info, target)
    reads = info.overlapping(ir.READ, offset, size)
    if reads is None or info.is_returned or isinstance(target, ir.Argument):
        return None
    return [read.site for read in reads if is_live(q, read.site)]


def _sweep(plan: Plan, needs: _Needs, changeable: list[ir.Function]) -> None:
    """The other edits are made by now, so what they left without a use goes too."""
    handovers = Handovers(changeable)

    def kept_by(needed: Hashable) -> Sequence[Hashable]:
        operands = handovers.kept_by(needed)
        return [*operands, *needs.keeps[needed]] if needed in needs.keeps else operands

    bodies = {function: list(function.instructions()) for function in plan.functions}
    roots = (each for body in bodies.values() for each in body if each not in needs.removable)
    needed = set(closure([*roots, *handovers.needed_outside(bodies)], kept_by))
    for function, body in bodies.items():
        _erase(plan, function, [each for each in body if each not in needed])
    handovers.cut_unneeded(needed)


def _erase(plan: Plan, function: ir.Function, dead: list[ir.Instruction]) -> None:
    others = len(dead)
    for each in dead:
        if isinstance(each, (ir.Store, ir.Call)) and is_plain_write(each):
            plan.remark("DeadStore", each, "removed a write that nothing reads")
            others -= 1
        if _may_have_hidden_a_fact(each):
            plan.reshaped[function] += 1
    if others:
        plan.remark("DeadInstructions", function, f"removed {others} instructions with no effect")
    for each in reversed(dead):
        if each.uses:
            each.replace_uses(ir.Poison(each.type))
        each.erase()


def _may_have_hidden_a_fact(dead: ir.Instruction) -> bool:
    """Whether it used a pointer, or memory, other than as the variable in a stack slot."""
    if isinstance(dead, ir.MemoryAccess):
        return not isinstance(dead.pointer, ir.Alloca)
    if isinstance(dead, ir.Call):
        return _marked_slot(dead) is None
    return isinstance(dead, (ir.Cast, ir.ICmp)) and dead.operands[0].type.holds_pointer
