"""Where in a function execution may stop, summarised once for the liveness rules.

A *gate* is a point that execution may not get past: the edges into a block, a call that may not
return, an instruction that may be undefined. A *stretch* is a few gates in a row, which may span
blocks, and is one node. Code that lies behind no gate needs no node at all.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from attributor.attributes import _undefined
from attributor.attributes._positions import Result
from attributor.attributes._program import attribute_list, body, intrinsic, stated
from attributor.attributes._shape import dominators, is_tail_result
from attributor.engine import Input, Query
from attributor.ir import (
    Alloca,
    Argument,
    BinaryOp,
    Block,
    Call,
    ConstantInt,
    Function,
    GlobalValue,
    InlineAsm,
    Instruction,
    MemoryAccess,
    Return,
    Value,
)

_MAX_GATES = 16
_FALLIBLE = (BinaryOp, MemoryAccess, Call, Return)

# The kinds of gate, and what each is about.
ENTERED = 0  # the blocks that it can be entered from, and a block
TAKEN = 1  # a terminator, and one of its successors
RETURNS = 2  # a call
DEFINED = 3  # an instruction

Gate = tuple[int, Any]
# A stretch, by the first instruction behind it, and how many of its gates lie before the place.
Place = tuple[Instruction, int] | None


class Stretch(NamedTuple):
    after: Place
    gates: list[Gate]


class Layout(NamedTuple):
    stretches: dict[Instruction, Stretch]
    place: dict[Instruction, Place]
    runs: list[tuple[Place, list[Instruction]]]  # the body, cut where the place changes
    returns: list[Return]
    may_change: bool
    is_local: bool


@Input
def layout(q: Query, function: Function) -> Layout:
    made = Layout({}, {}, [], [], q.program.may_change(function), function.is_local)
    stretches, places = made.stretches, made.place
    here: Place = None
    run: list[Instruction] = []
    made.runs.append((here, run))
    for index, block in enumerate(body(q, function)):
        gates: list[Gate] = []
        cut = False
        if index:
            last = here
            here, gates = _way_in(q, block, places)
            cut = bool(gates) and gates[0][0] == ENTERED
            if here is not last:
                made.runs.append((here, run := []))
        for instruction in block.instructions:
            if isinstance(instruction, _FALLIBLE) and _may_be_undefined(q, instruction):
                gates.append((DEFINED, instruction))
            if gates:
                if here is None or cut or not _can_extend(stretches[here[0]], here[1]):
                    stretches[instruction] = Stretch(here, gates)
                    here = instruction, len(gates)
                else:
                    stretches[here[0]].gates.extend(gates)
                    here = here[0], here[1] + len(gates)
                made.runs.append((here, run := []))
                gates, cut = [], False
            places[instruction] = here
            run.append(instruction)
            if isinstance(instruction, Call) and _may_not_return(q, instruction):
                gates.append((RETURNS, instruction))
                # The callee may ask whether this call is live, so that is settled apart.
                callee = instruction.callee
                cut = not (isinstance(callee, Function) and callee.is_declaration)
        if isinstance(instruction, Return):
            made.returns.append(instruction)
    return made


def _can_extend(stretch: Stretch, passed: int) -> bool:
    return passed == len(stretch.gates) < _MAX_GATES


def _way_in(q: Query, block: Block, places: dict[Instruction, Place]) -> tuple[Place, list[Gate]]:
    """Where a block hangs among those before it. A loop is not entered by its back edges."""
    sources = [
        source
        for source in dict.fromkeys(block.predecessors)
        if source.terminator in places or not dominators(q, block.function).dominates(block, source)
    ]
    if len(sources) != 1 or (end := sources[0].terminator) not in places:
        return None, [(ENTERED, (sources, block))]
    return places[end], [] if len(end.operands) == 1 else [(TAKEN, (end, block))]


def _may_not_return(q: Query, call: Call) -> bool:
    if call.is_terminator or is_tail_result(call):
        return False
    if intrinsic(call) and isinstance(callee := call.callee, Function):
        return call.has("noreturn") or "noreturn" in stated(q, callee)
    return True


def _may_be_undefined(q: Query, instruction: Instruction) -> bool:
    """Whether `is_undefined` has anything to look at."""
    if isinstance(instruction, Return):
        value = instruction.value
        if value is None or _is_sound(value):
            return False
        return "noundef" in attribute_list(q, Result(instruction.function))
    if not _undefined.may_be_undefined(instruction):
        return False
    if isinstance(instruction, MemoryAccess):
        return not _is_sound(instruction.pointer)
    return not isinstance(instruction, Call) or _demands_something(instruction)


def _demands_something(call: Call) -> bool:
    callee = call.callee
    if not isinstance(callee, (Function, InlineAsm)) or intrinsic(call) == "assume":
        return True
    formals = callee.arguments if isinstance(callee, Function) else ()
    for index, attributes in enumerate(call.argument_attributes):
        if "noundef" in attributes or (index < len(formals) and formals[index].has("noundef")):
            if not _is_sound(call.operands[index]):
                return True
    return False


def _is_sound(value: Value) -> bool:
    """Whether it is plain that a value will not be found to be undefined or null."""
    if isinstance(value, Argument):
        return not value.function.is_local
    return isinstance(value, (Alloca, GlobalValue, ConstantInt))
