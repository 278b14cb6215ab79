"""Rewriting one function so that every thread can run it: guards, broadcasts and barriers.

A guard has no barrier of its own. Two things may be *pending* at a point: a write by thread 0 that
the others have not waited for, and a read by the others that thread 0 has not waited for. A barrier
goes before a read while a write is pending, and before a guard while a read is. A function is
entered and left with no write pending.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from attributor.attributes import intrinsic
from attributor.ir import (
    Alloca,
    Block,
    Branch,
    Call,
    ConstantInt,
    ConstantNull,
    DataLayout,
    Function,
    GlobalVariable,
    ICmp,
    Instruction,
    Load,
    MemoryAccess,
    Module,
    Phi,
    Poison,
    Return,
    Store,
    Type,
    Value,
)
from openmp_opt._runtime import I32, PTR, TEAM_BARRIER, THREAD_ID
from openmp_opt._shared_memory import SHARED_ADDRESS_SPACE
from openmp_opt._verdicts import Verdict

_READ, _WRITE = 1, 2


class Slots:
    """Shared variables that carry values out of guards. Reading one is a read like any other, so a
    barrier comes before the next guard writes it, and all guards can use the same few."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._slots: dict[tuple[Type, int], GlobalVariable] = {}

    def for_values(self, values: list[Instruction]) -> list[GlobalVariable]:
        types = [value.type for value in values]
        return [self._slot(type, types[:index].count(type)) for index, type in enumerate(types)]

    @staticmethod
    def most_bytes(layout: DataLayout, guarded: Iterable[Instruction]) -> int:
        """A bound on the slots for some guarded instructions, with their padding."""
        in_a_block = Counter((each.type, each.block) for each in guarded if each.uses)
        needed: dict[Type, int] = {}
        for (type, _), count in in_a_block.items():
            needed[type] = max(needed.get(type, 0), count)
        sizes = {type: (layout.alloc_size(type) or 0) + layout.abi_align(type) for type in needed}
        return sum(count * sizes[type] for type, count in needed.items())

    def _slot(self, type: Type, number: int) -> GlobalVariable:
        if (type, number) not in self._slots:
            self._slots[type, number] = self._module.add_variable(
                "spmd.broadcast",
                type,
                Poison(type),
                linkage="internal",
                address_space=SHARED_ADDRESS_SPACE,
                align=self._module.data_layout.abi_align(type),
            )
        return self._slots[type, number]


class _Step(NamedTuple):
    """One instruction, or the run of them in a guard, with those whose values leave it."""

    verdict: Verdict
    members: list[Instruction]
    outputs: list[Instruction]

    @property
    def waits_for(self) -> int:
        if self.verdict.is_guarded:
            return _READ
        return {Verdict.READS: _WRITE, Verdict.MEETS: 0}.get(self.verdict, _READ | _WRITE)

    @property
    def ends_with_barrier(self) -> bool:
        return bool(self.outputs) or self.verdict is Verdict.AWAITED

    @property
    def leaves(self) -> int:
        if self.verdict is Verdict.READS or self.outputs:
            return _READ
        return 0 if self.verdict in (Verdict.MEETS, Verdict.AWAITED) else _WRITE


def add_guards(
    function: Function, verdicts: Mapping[Instruction, Verdict], slots: Slots, init: Call | None
) -> int:
    """Returns the number of guards. `init` is given for the function that starts a kernel."""
    steps = {block: _steps(block, verdicts, flush=init is None) for block in function.blocks}
    everything = [step for listed in steps.values() for step in listed]
    guards = sum(step.verdict.needs_guard for step in everything)
    if not guards:
        return 0
    pending = _pending_at_entry(function, steps, 0 if init else _READ)
    if any(step.verdict.needs_guard for step in steps[function.entry]):
        _hoist_allocas(function.entry)
    builder = _Builder(function, slots, init)
    for block, listed in steps.items():
        state = pending.get(block, 0)
        for step in listed:
            if state & step.waits_for:
                builder.barrier(step.members[0])
            if step.verdict.needs_guard:
                builder.guard(step)
            state = step.leaves
    return guards


def _hoist_allocas(entry: Block) -> None:
    """Move those of a fixed size to the start, since one behind a guard would be a dynamic one."""
    first = next(each for each in entry.instructions if not isinstance(each, Alloca))
    for old in entry.instructions[entry.instructions.index(first) :]:
        if isinstance(old, Alloca) and isinstance(old.count, ConstantInt | None):
            space, flags = old.type.address_space, old.flags
            new = Alloca(
                old.allocated_type, old.count, align=old.align, address_space=space, flags=flags
            )
            entry.insert(new, first)
            for kind, node in old.metadata.items():
                new.set_metadata(kind, node)
            old.replace_uses(new)
            old.erase()
            new.name = old.name  # type: ignore[misc]


def _steps(block: Block, verdicts: Mapping[Instruction, Verdict], *, flush: bool) -> list[_Step]:
    """Built backwards, so that a guard takes in what is computed only for it, and other guards."""
    steps: list[_Step] = []
    inside: set[Value] = set()
    for instruction in reversed(block.instructions):
        verdict = verdicts.get(instruction, Verdict.FREE)
        if isinstance(instruction, Return) and flush and not _follows_musttail(instruction):
            verdict = Verdict.READS
        leaves = any(use.user not in inside for use in instruction.uses)
        joins = bool(inside) and not leaves and _can_be_skipped(instruction)
        if verdict.is_guarded or joins:
            if not inside:
                steps.append(_Step(Verdict.GUARDED, [], []))
            if verdict is Verdict.AWAITED:
                steps[-1] = steps[-1]._replace(verdict=verdict)
            inside.add(instruction)
            steps[-1].members.append(instruction)
            steps[-1].outputs.extend([instruction] * leaves)
            continue
        inside = set()
        if verdict is not Verdict.FREE:
            is_told = verdict is Verdict.COLLECTIVE and bool(instruction.uses)
            steps.append(_Step(verdict, [instruction], [instruction] * is_told))
    for step in steps:
        step.members.reverse()
    return steps[::-1]


def _follows_musttail(end: Return) -> bool:
    return isinstance(end.previous, Call) and end.previous.tail == "musttail"


def _can_be_skipped(instruction: Instruction) -> bool:
    """Whether the other threads lose nothing by not running an instruction but its value."""
    if isinstance(instruction, Load):
        return not instruction.volatile and instruction.ordering is None
    if isinstance(instruction, Call):
        return intrinsic(instruction).startswith("dbg.value")
    is_special = isinstance(instruction, MemoryAccess | Phi | Alloca)
    return not is_special and not instruction.opcode.endswith(("pad", "va_arg"))


def _pending_at_entry(
    function: Function, steps: Mapping[Block, list[_Step]], first: int
) -> dict[Block, int]:
    pending = {function.entry: first}
    waiting = [function.entry]
    while waiting:
        block = waiting.pop()
        state = steps[block][-1].leaves if steps[block] else pending[block]
        for successor in block.successors:
            if successor not in pending or state & ~pending[successor]:
                pending[successor] = pending.get(successor, 0) | state
                waiting.append(successor)
    return pending


class _Builder:
    def __init__(self, function: Function, slots: Slots, init: Call | None) -> None:
        self._module = function.module
        self._slots = slots
        allocas = (each for each in function.entry.instructions if not isinstance(each, Alloca))
        first = init.block.terminator if init else next(allocas)
        self._thread = first.block.insert(THREAD_ID.call(self._module, name="thread"), first)
        self._is_main = ICmp("eq", self._thread, ConstantInt(I32, 0), name="is.main")
        first.block.insert(self._is_main, first)

    def barrier(self, before: Instruction) -> None:
        before.block.insert(
            TEAM_BARRIER.call(self._module, ConstantNull(PTR), self._thread), before
        )

    def guard(self, step: _Step) -> None:
        """Let only thread 0 run a step, or if it is collective, only tell its outputs."""
        first = step.members[0] if step.verdict.is_guarded else None
        last, outputs = step.members[-1], step.outputs
        after = last.next
        assert after is not None
        head = (first or after).block
        guarded = head.split(first or after, "guarded")
        rest = guarded.split(after, "guarded.end")
        head.set_terminator(Branch(self._is_main, guarded, rest))
        if step.ends_with_barrier:
            self.barrier(after)
        for value, slot in zip(outputs, self._slots.for_values(outputs), strict=True):
            outside = [use for use in value.uses if _is_outside(use.user, guarded)]
            guarded.insert(Store(value, slot, align=slot.align))
            told = Load(
                value.type, slot, align=slot.align, name=value.name and f"{value.name}.told"
            )
            rest.insert(told, after)
            for use in outside:
                assert isinstance(use.user, Instruction)
                use.user.set_operand(use.index, told)


def _is_outside(user: Value, guarded: Block) -> bool:
    return not isinstance(user, Instruction) or user.block is not guarded
