"""Removing instructions that have no effect and whose results are not needed."""

from __future__ import annotations

from collections.abc import Container
from functools import partial

from attributor.attributes import _allocations, _flags, _memory, _termination, intrinsic
from attributor.engine import Query
from attributor.ir import (
    WRITE,
    Alloca,
    Call,
    ConstantInt,
    Fence,
    FloatType,
    FuncletPad,
    Function,
    InlineAsm,
    Instruction,
    IntType,
    LandingPad,
    Load,
    MemoryAccess,
    Poison,
    TokenType,
    VAArg,
)
from attributor.rewrites._plan import Plan

_KEPT_INTRINSICS = ("dbg.", "fake.use", "coro.", "localescape", "experimental.", "amdgcn.", "seh.")
_MAY_HAVE_EFFECT = (Call, Alloca, MemoryAccess, Fence, VAArg, LandingPad, FuncletPad)


def remove_dead_instructions(plan: Plan) -> None:
    for function in plan.functions:
        calls = {call for call in plan.calls_in(function) if _is_idle_call(plan.q, call)}
        plan.edits.later(partial(_sweep, plan, function, calls))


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
    return not isinstance(instruction, (Call, Alloca)) and all(
        isinstance(each.type, (IntType, FloatType)) and not isinstance(each, Call)
        for each in instruction.operands
    )


def _sweep(plan: Plan, function: Function, idle_calls: set[Call]) -> None:
    instructions = list(function.instructions())
    pending = [each for each in instructions if _has_effect(each, idle_calls)]
    needed = set(pending)
    for instruction in pending:
        for operand in instruction.operands:
            if isinstance(operand, Instruction) and operand not in needed:
                needed.add(operand)
                pending.append(operand)
    if len(needed) == len(instructions):
        return
    dead = [
        each for each in instructions if each not in needed and _marked_slot(each) not in needed
    ]
    if dead:
        message = f"removed {len(dead)} instructions with no effect"
        plan.remark("DeadInstructions", function, message, foreseen=all(map(_is_arithmetic, dead)))
    for instruction in reversed(dead):
        if instruction.uses:
            instruction.replace_uses(Poison(instruction.type))
        instruction.erase()
