"""Rewriting one function so that every thread can run it: guards, broadcasts and barriers.

A guard has no barrier of its own. Two things may be *pending* at a point: a write by thread 0 that
the others have not waited for, and a read by the others that thread 0 has not waited for. A barrier
goes before a read while a write is pending, and before a guard while a read is. A function is
entered and left with no write pending.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping

import attrs

from attributor import ir
from attributor.attributes import intrinsic
from attributor.graphs import closure
from openmp_opt.attributes.execution import Execution
from openmp_opt.runtime.functions import I32, IF, PTR
from openmp_opt.runtime.helpers import TEAM_BARRIER, THREAD_ID
from openmp_opt.runtime.shared_memory import add_shared_variable


class Slots:
    """The shared variables that carry values out of guards.

    Reading one is a read like any other, so a barrier comes before the next guard writes it, and
    all guards can use the same few.
    """

    def __init__(self, module: ir.Module) -> None:
        self._module = module
        self._slots: dict[tuple[ir.Type, int], ir.GlobalVariable] = {}

    def get(self, type: ir.Type, number: int) -> ir.GlobalVariable:
        if (type, number) not in self._slots:
            align = self._module.data_layout.abi_align(type)
            slot = add_shared_variable(self._module, "spmd.broadcast", ir.Poison(type), align)
            self._slots[type, number] = slot
        return self._slots[type, number]


def most_slot_bytes(layout: ir.DataLayout, guarded: Iterable[ir.Instruction]) -> int:
    """A bound on the `Slots` for some guarded instructions, with their padding."""
    in_a_block = Counter((each.type, each.block) for each in guarded if each.uses)
    needed = {type: count for (type, _), count in reversed(in_a_block.most_common())}
    return sum(n * ((layout.alloc_size(t) or 0) + layout.abi_align(t)) for t, n in needed.items())


@attrs.define
class _Group:
    """One instruction, or the run of them in a guard, with those whose values leave it."""

    execution: Execution
    members: list[ir.Instruction]
    outputs: list[ir.Instruction]

    @property
    def waits_for(self) -> int:
        """The pending accesses that need a barrier before it."""
        if self.execution.is_guarded:
            return ir.READ
        kinds = {Execution.READS: ir.WRITE, Execution.BARRIER: 0, Execution.CONDITIONAL: 0}
        return kinds.get(self.execution, ir.READ | ir.WRITE)

    @property
    def leaves(self) -> int:
        """What is pending after it."""
        if self.execution is Execution.READS or self.outputs:
            return ir.READ
        ending_in_a_barrier = (Execution.BARRIER, Execution.AWAITED, Execution.CONDITIONAL)
        return 0 if self.execution in ending_in_a_barrier else ir.WRITE


def add_guards(
    function: ir.Function,
    executions: Mapping[ir.Instruction, Execution],
    slots: Slots,
    init: ir.Call | None,
) -> None:
    """Guard what needs it in a function. `init` is given for the one that starts a kernel."""
    if not any(each.needs_guard for each in executions.values()):
        return
    groups = {block: _groups(block, executions, is_callee=not init) for block in function.blocks}
    reading = _entered_while_pending(groups, ir.READ, [] if init else [function.entry])
    writing = _entered_while_pending(groups, ir.WRITE, [])
    if any(group.execution.needs_guard for group in groups[function.entry]):
        _hoist_allocas(function.entry)
    first = init.block.terminator if init else _first_after_allocas(function.entry)
    thread = first.block.insert(THREAD_ID.call(function.module, name="thread"), first)
    is_main = first.block.insert(
        ir.ICmp("eq", thread, ir.ConstantInt(I32, 0), name="is.main"), first
    )
    for block, listed in groups.items():
        pending = ir.READ * (block in reading) | ir.WRITE * (block in writing)
        for group in listed:
            if pending & group.waits_for:
                _add_barrier(thread, group.members[0])
            if group.execution is Execution.CONDITIONAL:
                _guard_if_serialised(group.members[0], is_main)
            elif group.execution.needs_guard:
                _guard(group, is_main, slots)
            pending = group.leaves


def _first_after_allocas(entry: ir.Block) -> ir.Instruction:
    return next(each for each in entry.instructions if not isinstance(each, ir.Alloca))


def _hoist_allocas(entry: ir.Block) -> None:
    """Move those of a fixed size to the start, since one behind a guard would be a dynamic one."""
    first = _first_after_allocas(entry)
    for old in entry.instructions[entry.instructions.index(first) :]:
        if isinstance(old, ir.Alloca) and isinstance(old.count, ir.ConstantInt | None):
            new = entry.insert(old.with_operands(old.operands), first)
            for kind, node in old.metadata.items():
                new.set_metadata(kind, node)
            old.replace_uses(new)
            old.erase()
            new.name = old.name  # type: ignore[misc]


def _groups(
    block: ir.Block, executions: Mapping[ir.Instruction, Execution], *, is_callee: bool
) -> list[_Group]:
    """Built backwards, so that a guard takes in what is computed only for it, and other guards."""
    groups: list[_Group] = []
    inside: set[ir.Value] = set()  # the guard that is being built
    for each in reversed(block.instructions):
        execution = executions.get(each, Execution.REDUNDANT)
        is_exit = isinstance(each, ir.Return) and getattr(each.previous, "tail", "") != "musttail"
        if is_exit and is_callee:
            execution = Execution.READS
        is_output = any(use.user not in inside for use in each.uses)
        if execution.is_guarded or (inside and not is_output and _can_be_skipped(each)):
            if not inside:
                groups.append(_Group(Execution.GUARDED, [], []))
            if execution is Execution.AWAITED:
                groups[-1].execution = execution
            inside.add(each)
            groups[-1].members.append(each)
            groups[-1].outputs += [each] * is_output
        else:
            inside = set()
            if execution is not Execution.REDUNDANT:
                is_broadcast = execution is Execution.COLLECTIVE and bool(each.uses)
                groups.append(_Group(execution, [each], [each] * is_broadcast))
    for group in groups:
        group.members.reverse()
    return groups[::-1]


def _can_be_skipped(instruction: ir.Instruction) -> bool:
    """Whether the other threads lose nothing by not running an instruction but its value."""
    if isinstance(instruction, ir.Load):
        return not instruction.volatile and instruction.ordering is None
    if isinstance(instruction, ir.Call):
        return intrinsic(instruction).startswith("dbg.value")
    is_special = isinstance(instruction, ir.MemoryAccess | ir.Phi | ir.Alloca | ir.VAArg)
    return not is_special and not instruction.opcode.endswith("pad")


def _entered_while_pending(
    groups: Mapping[ir.Block, list[_Group]], access: int, starts: list[ir.Block]
) -> set[ir.Block]:
    """The blocks at whose start an access of a kind may be pending, as it is at the `starts`."""
    leaving = (block for block, listed in groups.items() if listed and listed[-1].leaves == access)
    starts = starts + [successor for block in leaving for successor in block.successors]
    return set(closure(starts, lambda block: () if groups[block] else block.successors))


def _add_barrier(thread: ir.Value, before: ir.Instruction) -> None:
    call = TEAM_BARRIER.call(before.function.module, ir.ConstantNull(PTR), thread)
    before.block.insert(call, before)


def run_if(condition: ir.Value, instruction: ir.Instruction, name: str) -> None:
    """Put an instruction in a block of that name, which is skipped unless a condition holds."""
    head, after = instruction.block, instruction.next
    assert after is not None
    inside = head.split(instruction, name)
    head.set_terminator(ir.Branch(condition, inside, inside.split(after, f"{name}.end")))


def _guard_if_serialised(parallel: ir.Instruction, is_main: ir.ICmp) -> None:
    """The runtime runs a serialised region in each thread that opens it, and with no barrier."""
    block, clause, after = parallel.block, parallel.operands[IF], parallel.next
    assert after is not None
    _add_barrier(is_main.left, parallel)
    _add_barrier(is_main.left, after)
    is_active = block.insert(ir.ICmp("ne", clause, ir.ConstantInt(I32, 0)), parallel)
    opens = block.insert(ir.BinaryOp("or", is_active, is_main, name="opens.region"), parallel)
    run_if(opens, parallel, "region")


def _guard(group: _Group, is_main: ir.ICmp, slots: Slots) -> None:
    """Let only thread 0 run a group, or if it is collective, only broadcast its outputs."""
    after = group.members[-1].next
    assert after is not None
    first = group.members[0] if group.execution.is_guarded else after
    head = first.block
    guarded = head.split(first, "guarded")
    rest = guarded.split(after, "guarded.end")
    head.set_terminator(ir.Branch(is_main, guarded, rest))
    if group.outputs or group.execution is Execution.AWAITED:
        _add_barrier(is_main.left, after)
    taken = Counter[ir.Type]()
    for value in group.outputs:
        slot, name = slots.get(value.type, taken[value.type]), value.name and f"{value.name}.told"
        taken[value.type] += 1
        guarded.insert(ir.Store(value, slot, align=slot.align))
        loaded = rest.insert(ir.Load(value.type, slot, align=slot.align, name=name), after)
        for use in value.uses:
            if isinstance(use.user, ir.Instruction) and use.user.block is not guarded:
                use.user.set_operand(use.index, loaded)
