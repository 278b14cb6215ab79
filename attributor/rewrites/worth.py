"""Guesses at what LLVM's later passes will make of a function, for rewrites that add code."""

from __future__ import annotations

from attributor import ir
from attributor.attributes import Program, can_be_copied, is_kernel, is_known_by_name, ssa_form
from attributor.engine import Input, Query

_MOST_INLINED = 50  # instructions, which is about where LLVM's inliner stops at -O2
_SIZE_FIRST = ("cold", "optsize", "minsize")
_NOT_WORTH_A_COPY = ("nobuiltin", "presplitcoroutine", "noreturn", *_SIZE_FIRST)


def is_worth_speeding_up(q: Query, function: ir.Function) -> bool:
    """Whether a function may change, and its speed matters more than its size."""
    return q.program.may_change(function) and not any(map(function.has, _SIZE_FIRST))


@Input
def size_of(q: Query, function: ir.Function) -> int:
    """The instructions that are left once its stack slots are promoted."""
    return sum(map(len, ssa_form(q, function).blocks.values()))


def has_large_functions(module: ir.Module) -> bool:
    """Whether any may be too large to inline. It takes no solve."""
    sizes = (sum(len(block.instructions) for block in each.blocks) for each in module.functions)
    return any(size > _MOST_INLINED for size in sizes)


def is_too_large_to_inline(q: Query, function: ir.Function) -> bool:
    if function.is_declaration or function.has("alwaysinline"):
        return False
    return size_of(q, function) > _MOST_INLINED


@Input
def is_worth_a_copy(q: Query, function: ir.Function) -> bool:
    """Whether its direct calls may go to a copy, and could gain by that."""
    if function in _with_virtual_uses(q, q.program) or any(map(function.has, _NOT_WORTH_A_COPY)):
        return False
    if is_kernel(function) or is_known_by_name(q, function) or not can_be_copied(q, function):
        return False
    # Assembly may define a label, which the copy would define again.
    calls = (each for each in function.instructions() if isinstance(each, ir.Call))
    return not any(isinstance(each.callee, ir.InlineAsm) for each in calls)


@Input
def _with_virtual_uses(q: Query, program: Program) -> set[ir.Function]:
    return {*program.virtually_used, *(each.function for each in program.virtually_used_locals)}
