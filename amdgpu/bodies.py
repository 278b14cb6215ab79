"""What the text of a function calls and names, with no deduction.

Dead instructions count, since llc compiles them too.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from attributor import ir
from attributor.attributes import Program, all_instructions
from attributor.engine import Input, Query
from attributor.graphs import closure

# The instructions that leave a function, as gfx1250 and as its predecessors spell them.
_JUMP = re.compile(r"\bs_(?:call|rfe|(?:swap|set|add)_?pc)_", re.IGNORECASE)
_NAME = re.compile(r"[A-Za-z_.][\w.$]*")


@Input
def calls_in(q: Query, function: ir.Function) -> Sequence[ir.Call]:
    return [each for each in all_instructions(q, function) if isinstance(each, ir.Call)]


def direct_callees(q: Query, function: ir.Function) -> list[ir.Function]:
    return [call.callee for call in calls_in(q, function) if isinstance(call.callee, ir.Function)]


def constants_in(q: Query, function: ir.Function) -> Mapping[ir.Value, ir.Instruction]:
    """The constants among and inside the operands, aliasees too, each with its first place."""
    found: dict[ir.Value, ir.Instruction] = {}
    for instruction in all_instructions(q, function):
        for operand in instruction.operands:
            if isinstance(operand, ir.Constant) and operand not in found:
                parts: list[ir.Value] = [operand]
                for part in closure(parts, _parts) if _parts(operand) else parts:
                    found.setdefault(part, instruction)
    return found


def _parts(constant: ir.Value) -> Sequence[ir.Value]:
    is_object = isinstance(constant, ir.GlobalValue) and not isinstance(constant, ir.GlobalAlias)
    return () if is_object else constant.operands


def through_aliases(program: Program, value: ir.Value) -> ir.Value:
    """What a value is another name for, as far as the linker cannot change that."""
    while isinstance(value, ir.GlobalAlias) and program.is_final_or_odr(value):
        value = value.aliasee
    return value


def may_call(assembly: ir.InlineAsm) -> bool:
    """Whether AMDGPU assembly has an instruction that can go to another function."""
    return _JUMP.search(assembly.text) is not None


def symbols_in_assembly(q: Query, assembly: ir.InlineAsm) -> list[ir.GlobalValue]:
    """The symbols whose names are among the words of some assembly."""
    return [symbol for word in _NAME.findall(assembly.text) if (symbol := symbol_named(q, word))]


@Input
def symbol_named(q: Query, name: str) -> ir.GlobalValue | None:
    module: ir.Module = q.program.module
    return module.symbol(name)
