"""Which functions another round of the pass looks at.

The first round sees every body that the linker is sure to keep. Its edits can show the rules
something new, as when a dead store was the only effect of a function. A later round may cost only
as much as was changed, so it gets an allowance of instructions, and takes all other functions for
what they now state.
"""

from __future__ import annotations

from collections import Counter

from attributor import ir
from attributor.attributes import Program, is_kernel
from attributor.graphs import closure

MAX_ROUNDS = 8
_LEAST_ALLOWANCE = 1000
_SIGNATURE_PART = 8  # a function and each argument cost about as much as so many instructions


def first_focus(program: Program) -> list[ir.Function]:
    """The functions worth rewriting. Nothing can be written of one that the linker may replace."""
    return [each for each in program.definitions if program.is_final(each) or is_kernel(each)]


def next_focus(functions: list[ir.Function], reshaped: Counter[ir.Function]) -> set[ir.Function]:
    """Those of some functions for the next round, given how many edits changed each in the last.

    That is all of them if the allowance suffices. Otherwise it is the reshaped ones with their
    callers and callees, the smallest first, since those are likeliest to gain an attribute, and
    those that an unused pointer argument is passed down through.
    """
    if not reshaped:
        return set()
    allowance = _LEAST_ALLOWANCE + reshaped.total()
    sizes = {each: cost_of(each) for each in functions if each.is_attached}
    if sum(sizes.values()) <= allowance:
        return set(sizes)
    near = dict.fromkeys(f for each in reshaped if each.is_attached for f in _with_neighbours(each))
    focus = {each for each in sizes if each.is_local and not each.uses}  # these only have to go
    for function in sorted(filter(sizes.__contains__, near), key=sizes.__getitem__):
        if (allowance := allowance - sizes[function]) < 0:
            break
        focus.add(function)
    return focus.union(filter(sizes.__contains__, _with_unused_pointers(reshaped)))


def _with_unused_pointers(reshaped: Counter[ir.Function]) -> list[ir.Function]:
    """The functions that no longer use a pointer argument, and all that pass it on to them.

    That is common in C++, where each layer hands `this` to the next.
    """
    arguments = (a for each in reshaped if each.is_attached for a in each.arguments)
    pointers = (each for each in arguments if isinstance(each.type, ir.PointerType))
    unused: list[ir.Value] = [each for each in pointers if not (each.uses or each.has("readnone"))]
    found = closure(unused, _copied_from)
    return [each.function for each in found if isinstance(each, ir.Argument)]


def _copied_from(value: ir.Value) -> list[ir.Value]:
    """One step back, through a call, an offset or a stack slot."""
    match value:
        case ir.Argument():
            calls = ir.direct_calls(value.function.uses)
            return [
                each.operands[value.index] for each in calls if value.index < len(each.arguments)
            ]
        case ir.GetElementPtr():
            return [value.pointer]
        case ir.Load(pointer=ir.Alloca() as slot):
            return [use.user.value for use in slot.uses if isinstance(use.user, ir.Store)]
    return []


def cost_of(function: ir.Function) -> int:
    """About how much it takes to solve a function, in instructions."""
    signature = _SIGNATURE_PART * (2 + len(function.arguments))
    return signature + sum(len(block.instructions) for block in function.blocks)


def _with_neighbours(function: ir.Function) -> list[ir.Function]:
    callees = [each.callee for each in function.instructions() if isinstance(each, ir.Call)]
    callers = [use.user.function for use in function.uses if isinstance(use.user, ir.Call)]
    return [function, *callers, *(each for each in callees if isinstance(each, ir.Function))]
