"""Holding back the part of `dereferenceable` that would make a program slower.

LLVM runs a load before its branch once it knows that the load cannot fault. That saves work if the
load can then leave a loop. Elsewhere it turns the branch into a select, and every call then pays
for a path that the source meant to be rare.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from attributor import ir
from attributor.attributes import Edits, address_of, intrinsic, loops, may_repeat, ssa_form
from attributor.engine import BoundedInteger, Input, Query, attribute
from attributor.graphs import closure

_ALL = (1 << 63) - 1
_CLAIMS = ("dereferenceable", "dereferenceable_or_null")


class _Read(NamedTuple):
    """A load at an offset from an argument, or a call that passes that address to a `parameter`."""

    offset: int
    is_guarded: bool
    parameter: ir.Argument | None


def hold_back_dereferenceable(q: Query, functions: Sequence[ir.Function], edits: Edits) -> None:
    """Shorten what the round is about to write on arguments. What they state already stays."""
    for function in functions:
        for argument in function.arguments:
            stated, deduced = argument.attributes, edits.attributes(argument)
            if all(deduced.get(name, 0) <= stated.get(name, 0) for name in _CLAIMS):
                continue
            harmless = q.get(_bytes_before_a_guarded_load, (argument, False))
            implied = 0  # the first claim implies the second
            for name in _CLAIMS:
                count = max(stated.get(name, 0), min(deduced.get(name, 0), harmless))
                if count > implied:
                    edits.add(argument, name, count)
                else:
                    edits.remove(argument, name)
                implied = count


@attribute(BoundedInteger(best=_ALL, worst=0), name="bytes_before_a_guarded_load")
def _bytes_before_a_guarded_load(q: Query, position: tuple[ir.Argument, bool]) -> int:
    """The lowest offset that is loaded under a branch, here or in a callee that may be inlined.

    The position also says whether the call of the function is itself under a branch.
    """
    argument, call_is_guarded = position
    least = _ALL
    for offset, is_guarded, parameter in _reads(q, argument.function).get(argument, ()):
        is_guarded |= call_is_guarded
        if parameter is not None:
            least = min(
                least, offset + q.get(_bytes_before_a_guarded_load, (parameter, is_guarded))
            )
        elif is_guarded:
            least = min(least, offset)
    return least


@Input
def _reads(q: Query, function: ir.Function) -> Mapping[ir.Value, Sequence[_Read]]:
    """Those that will stay where they are, by the pointer that they are a constant offset from."""
    reads, hoisting = defaultdict(list), _hoisting_blocks(q, function)
    for block, instructions in ssa_form(q, function).blocks.items():
        if block in hoisting:
            continue
        is_guarded = _is_an_arm(block) and not any(isinstance(i, ir.Store) for i in instructions)
        for instruction in instructions:
            for pointer, parameter in _pointers_read(instruction):
                address = address_of(q, pointer)
                if address.constant is not None and address.constant >= 0:
                    reads[address.base].append(_Read(address.constant, is_guarded, parameter))
    return reads


def _hoisting_blocks(q: Query, function: ir.Function) -> set[ir.Block]:
    """Those whose innermost loop writes nothing, so that a load can leave it."""
    blocks = ssa_form(q, function).blocks
    around = {each: loops(q, function).loop_of(each) for each in blocks if may_repeat(q, each)}
    writing = (loop for each, loop in around.items() if any(map(_may_write, blocks[each])))
    pinned = set(closure(writing, lambda loop: [loop and loop.parent]))
    return {each for each, loop in around.items() if loop and loop not in pinned}


def _may_write(instruction: ir.Instruction) -> bool:
    is_call = isinstance(instruction, ir.Call) and not intrinsic(instruction)
    return is_call or isinstance(instruction, ir.Store)


def _pointers_read(user: ir.Instruction) -> list[tuple[ir.Value, ir.Argument | None]]:
    if isinstance(user, ir.Load) and not user.volatile:
        return [(user.pointer, None)]
    if isinstance(user, ir.Call) and isinstance(callee := user.callee, ir.Function):
        if not callee.is_declaration and not callee.has("noinline"):
            pairs = zip(user.arguments, callee.arguments, strict=False)
            return [pair for pair in pairs if isinstance(pair[0].type, ir.PointerType)]
    return []


def _is_an_arm(block: ir.Block) -> bool:
    sources = block.predecessors
    return len(sources) == 1 and len(sources[0].successors) > 1
