"""Removing writes that nothing reads.

A read counts only if its result is needed, so a whole chain of copies goes in one round.
"""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from attributor.attributes import (
    _contents,
    _flags,
    _pointer_info,
    intrinsic,
    is_live,
    objects_of,
    pointer_info,
)
from attributor.attributes._accesses import NOT_RETURNED, UNBOUNDED
from attributor.attributes._addresses import base_of
from attributor.engine import FLAG, Attribute, Query
from attributor.ir import (
    READ,
    Argument,
    Branch,
    Call,
    ConstantInt,
    ConstantNull,
    Instruction,
    Return,
    Store,
    Value,
)
from attributor.rewrites._dead_instructions import is_idle, is_mute_access
from attributor.rewrites._plan import Plan

_MAX_CHAIN = 3


class _Bytes(NamedTuple):
    object: Value
    offset: int
    size: int


def remove_dead_stores(plan: Plan) -> None:
    """The reads that this leaves without a value go with the dead instructions."""
    needs = _Needs(plan)
    for function in plan.functions:
        for write in plan.live_in(function):
            if isinstance(write, (Store, Call)) and _is_plain_write(write):
                if _may_go(plan.q, write) and plan.q.get(needs.unneeded, write):
                    plan.dead_writes.add(write)
                    plan.exposes_more = True
                    if not (isinstance(write, Store) and is_mute_access(write)):
                        plan.loses_grounds.add(function)
                    plan.edits.later(partial(_erase, plan, write))


def _may_go(q: Query, write: Instruction) -> bool:
    """A glance that spares most writes a node."""
    pointer = write.pointer if isinstance(write, Store) else write.operands[0]
    return not isinstance(base_of(q, pointer), Argument)


def _is_plain_write(write: Instruction) -> bool:
    if not isinstance(write, Store):
        if not intrinsic(write).startswith(("memset.", "memcpy.", "memmove.")):
            return False
    return not (_flags.is_volatile(write) or _flags.is_ordered(write) or write.is_terminator)


class _Needs:
    """What the program still needs once the planned replacements of values are made."""

    def __init__(self, plan: Plan) -> None:
        self.replaced = plan.replacements
        self.stands_for: dict[Value, list[Value]] = {}
        for old, new in plan.replacements.items():
            self.stands_for.setdefault(new, []).append(old)
        self.unneeded: Attribute[Instruction, bool] = Attribute("unneeded", FLAG, self._unneeded)
        self.unread: Attribute[_Bytes, bool] = Attribute("unread", FLAG, self._unread)

    def _unneeded(self, q: Query, instruction: Instruction) -> bool:
        """Nothing that stays in the program sees what the instruction computes or writes."""
        if not q.program.may_change(instruction.function):
            return False
        if _is_plain_write(instruction):
            return all(q.require(self.unread, each) for each in _written(q, instruction))
        if not is_idle(q, instruction):
            return False
        if instruction in self.replaced:
            return True
        values = (instruction, *self.stands_for.get(instruction, ()))
        users = [use.user for value in values for use in value.uses]
        if any(isinstance(user, (Return, Branch)) and is_live(q, user) for user in users):
            return False
        return all(isinstance(user, Instruction) and self._is_gone(q, user) for user in users)

    def _unread(self, q: Query, place: _Bytes) -> bool:
        """No instruction that stays in the program reads the bytes."""
        reads = q.require(pointer_info, place.object).overlapping(READ, place.offset, place.size)
        return reads is not None and all(self._is_gone(q, read.site) for read in reads)

    def _is_gone(self, q: Query, instruction: Instruction) -> bool:
        if not is_live(q, instruction):
            return True
        return not self._steers(q, instruction) and q.require(self.unneeded, instruction)

    def _steers(self, q: Query, value: Value) -> bool:
        """A glance that spares nodes: a few sole uses lead to a live return or branch."""
        for _ in range(_MAX_CHAIN):
            if value in self.replaced or len(uses := value.uses) != 1:
                break
            value = uses[0].user
            if not isinstance(value, Instruction) or not is_live(q, value):
                break
            if isinstance(value, (Return, Branch)):
                return True
        return False


def _written(q: Query, write: Instruction) -> list[_Bytes]:
    """The bytes that a write may touch. Gives up unless all reads of them are known."""
    pointer, size = write.operands[0], None
    if isinstance(write, Store):
        pointer, size = write.pointer, q.program.data_layout.store_size(write.value.type)
    elif isinstance(length := write.operands[2], ConstantInt):
        size = length.value
    objects = objects_of(q, pointer)
    if objects is None:
        q.give_up("it is not known what the pointer points into")
    written = []
    for found in objects:
        is_foreign = isinstance(found, Argument | ConstantNull)
        info = None if is_foreign else _contents.tracked(q, found, None)
        if info is None or not info.claims & NOT_RETURNED:
            q.give_up("other code may read the object", at=found)
        offsets = _pointer_info.offsets_of(q, info, found, pointer)
        if offsets is None:
            written.append(_Bytes(found, -UNBOUNDED, 2 * UNBOUNDED))
        else:
            written += [_Bytes(found, offset, size or UNBOUNDED) for offset in offsets]
    return written


def _erase(plan: Plan, write: Instruction) -> None:
    plan.remark("DeadStore", write, "removed a write that nothing reads")
    write.erase()
