"""Removing instructions that have no effect and whose results are not needed."""

from __future__ import annotations

from collections.abc import Container, Mapping
from functools import partial
from typing import Any

from attributor.attributes import _allocations, _flags, _memory, _termination, intrinsic
from attributor.engine import Query
from attributor.ir import (
    WRITE,
    Alloca,
    Call,
    Constant,
    ConstantInt,
    Fence,
    FloatType,
    FuncletPad,
    Function,
    ICmp,
    InlineAsm,
    Instruction,
    IntType,
    LandingPad,
    Load,
    MemoryAccess,
    Phi,
    Poison,
    Store,
    TokenType,
    VAArg,
    Value,
)
from attributor.rewrites._plan import Plan

_KEPT_INTRINSICS = ("dbg.", "fake.use", "coro.", "localescape", "experimental.", "amdgcn.", "seh.")
_MAY_HAVE_EFFECT = (Call, Alloca, MemoryAccess, Fence, VAArg, LandingPad, FuncletPad)


def remove_dead_instructions(plan: Plan) -> None:
    for function in plan.functions:
        calls = {call for call in plan.calls_in(function) if _is_idle_call(plan.q, call)}
        if function not in plan.loses_grounds:  # then all its other edits are easy to foresee
            staying = [each for each in plan.live_in(function) if each not in plan.dead_writes]
            dead = _dead(staying, calls, plan.replacements)
            if not dead:
                continue
            plan.exposes_more |= not all(map(_is_arithmetic, dead))
            if not all(map(_is_mute, dead)):
                plan.loses_grounds.add(function)
        plan.edits.later(partial(_sweep, plan, function, calls))


def _is_mute(instruction: Instruction) -> bool:
    if isinstance(instruction, Load):
        return is_mute_access(instruction)
    return not isinstance(instruction, Call) or _marked_slot(instruction) is not None


def is_mute_access(access: Load | Store) -> bool:
    """Whether an access tells nothing of any value: it moves a number to or from a variable."""
    type = access.value.type if isinstance(access, Store) else access.type
    return (
        isinstance(type, (IntType, FloatType))
        and isinstance(access.pointer, (Alloca, Constant))
        and "noundef" not in access.metadata
        and "range" not in access.metadata
    )


def is_idle(q: Query, instruction: Instruction) -> bool:
    """Whether an instruction can go if its result is not used."""
    if isinstance(instruction, Call):
        return _is_idle_call(q, instruction)
    return not _has_effect(instruction, ())


def _is_idle_call(q: Query, call: Call) -> bool:
    if call.is_terminator or call.tail == "musttail" or call.bundles:
        return False
    if isinstance(call.type, TokenType) or intrinsic(call).startswith(_KEPT_INTRINSICS):
        return False
    if isinstance(call.callee, InlineAsm) and call.callee.side_effects:
        return False
    if "alloc" in _allocations.kind(q, call):
        return True
    return (
        not _memory.of_call(q, call)[0].access() & WRITE
        and _termination.passes_control_on(q, call)
        and _flags.never_synchronizes(q, call)
    )


def _has_effect(instruction: Instruction, idle_calls: Container[Call]) -> bool:
    if not isinstance(instruction, _MAY_HAVE_EFFECT):
        return instruction.is_terminator
    if isinstance(instruction, Call):
        if intrinsic(instruction) == "assume" and not instruction.bundles:
            condition = instruction.operands[0]
            return not isinstance(condition, ConstantInt) or condition.is_zero
        return instruction not in idle_calls and _marked_slot(instruction) is None
    if isinstance(instruction, Load):
        return instruction.volatile or instruction.ordering not in (None, "unordered")
    if isinstance(instruction, Alloca):
        return "inalloca" in instruction.flags
    return True


def _marked_slot(instruction: Instruction) -> Alloca | None:
    """The stack slot of a lifetime marker, which is needed only if the slot is."""
    if isinstance(instruction, Call) and intrinsic(instruction).startswith("lifetime."):
        slot = instruction.arguments[-1]
        return slot if isinstance(slot, Alloca) else None
    return None


def _is_arithmetic(instruction: Instruction) -> bool:
    """Whether it only computes a number from numbers, which no rule minds."""
    if isinstance(instruction, ICmp) and any(isinstance(e, Phi) for e in instruction.operands):
        return False  # the first few of these choose how the range of a loop's phi is rounded
    return not isinstance(instruction, (Call, Alloca)) and all(
        isinstance(each.type, (IntType, FloatType)) and not isinstance(each, Call)
        for each in instruction.operands
    )


def _dead(
    instructions: list[Instruction], idle_calls: set[Call], replacements: Mapping[Any, Value]
) -> list[Instruction]:
    pending = [
        each
        for each in instructions
        if each.is_terminator or isinstance(each, _MAY_HAVE_EFFECT)
        if _has_effect(each, idle_calls)
    ]
    needed = set(pending)
    for instruction in pending:
        for operand in instruction.operands:
            if operand in replacements:
                operand = replacements[operand]
            if operand not in needed and isinstance(operand, Instruction):
                needed.add(operand)
                pending.append(operand)
    return [
        each for each in instructions if each not in needed and _marked_slot(each) not in needed
    ]


def _sweep(plan: Plan, function: Function, idle_calls: set[Call]) -> None:
    dead = _dead(list(function.instructions()), idle_calls, {})
    if dead:
        message = f"removed {len(dead)} instructions with no effect"
        plan.remark("DeadInstructions", function, message, foreseen=all(map(_is_arithmetic, dead)))
    for instruction in reversed(dead):
        if instruction.uses:
            instruction.replace_uses(Poison(instruction.type))
        instruction.erase()
