"""Instructions whose every execution is undefined behaviour. They, and what follows, are dead.

A branch on poison is not listed here: it just has no successor to go to.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from attributor import ir
from attributor.attributes.control.shape import dominators
from attributor.attributes.framework.positions import CallArgument, Result
from attributor.attributes.framework.semantics import (
    accessed_type,
    intrinsic,
    is_tail_result,
    null_is_valid,
)
from attributor.attributes.framework.stated import attribute_list
from attributor.attributes.pointers.addresses import address_of
from attributor.attributes.value import constants, demanding_uses, demands
from attributor.attributes.value.ssa import definition, ssa_form
from attributor.engine import Input, Query

_DIVISIONS = ("udiv", "sdiv", "urem", "srem")
_FALLIBLE = (ir.BinaryOp, ir.MemoryAccess, ir.Call, ir.Return)


class Critical(NamedTuple):
    """An operand that must not be undef or poison, and perhaps not zero or null either."""

    value: ir.Value
    excludes_zero: bool


def is_undefined(q: Query, instruction: ir.Instruction) -> bool:
    """Whether one of the instruction's critical operands is always bad."""
    for critical in critical_operands(q, instruction.block.function).get(instruction, ()):
        values = constants.constants(q, critical.value)
        if values is not None and all(_is_bad(each, critical.excludes_zero) for each in values):
            return True
    return False


def breaks_a_demand(q: Query, call: ir.Call) -> bool:
    """Whether a call passes a literal null or undef to a callee that is sure to use it.

    Such a call is undefined too, but liveness does not know: it may not rest on demands.
    """
    for index, operand in enumerate(call.arguments):
        if isinstance(operand, (ir.ConstantNull, ir.Undef, ir.Poison)):
            needed = demands.NONNULL if isinstance(operand, ir.ConstantNull) else demands.DEFINED
            if demanding_uses.of_operand(q, CallArgument(call, index)) & needed:
                return True
    return False


def _is_bad(value: ir.Value, excludes_zero: bool) -> bool:
    if isinstance(value, (ir.ConstantNull, ir.ConstantInt)):
        return excludes_zero and value.is_zero
    return isinstance(value, (ir.Undef, ir.Poison))


@Input
def critical_operands(q: Query, function: ir.Function) -> Mapping[ir.Instruction, list[Critical]]:
    """The operands that make an instruction undefined if they are bad.

    Left out are those that are good constants or slots, and those that an earlier instruction has
    needed on every path: execution gets past that one only if they are good.
    At the quick precision there are none.
    """
    found: dict[ir.Instruction, list[Critical]] = {}
    if q.program.precision == "quick":
        return found
    first_needed: dict[Critical, ir.Block] = {}
    for block, instructions in ssa_form(q, function).blocks.items():
        for instruction in instructions:
            if not isinstance(instruction, _FALLIBLE):
                continue
            for operand, excludes_zero in _needs(q, instruction):
                value = definition(q, operand)
                if isinstance(value, (ir.Constant, ir.Alloca)) and not _is_bad(
                    value, excludes_zero
                ):
                    continue
                critical = Critical(value, excludes_zero)
                earlier = first_needed.get(critical)
                if earlier is block or (
                    earlier and dominators(q, function).dominates(earlier, block)
                ):
                    continue
                first_needed[critical] = block
                found.setdefault(instruction, []).append(critical)
    return found


def _needs(q: Query, instruction: ir.Instruction) -> Iterable[Critical]:
    function = instruction.block.function
    if isinstance(instruction, ir.MemoryAccess):
        layout = q.program.data_layout
        if instruction.volatile or layout.store_size(accessed_type(instruction)) == 0:
            return ()
        # An offset from poison is poison, and so is one from null that claims to stay in bounds.
        address = address_of(q, instruction.pointer)
        stays_null = address.inbounds and address.base.type is instruction.pointer.type
        excludes_null = stays_null and not null_is_valid(function, address.base.type)
        return [Critical(address.base, excludes_null)]
    if isinstance(instruction, ir.Call):
        return _needs_of_call(instruction)
    if isinstance(instruction, ir.BinaryOp):
        divides = instruction.opcode in _DIVISIONS and isinstance(instruction.type, ir.IntType)
        return [Critical(instruction.right, True)] if divides else ()
    if isinstance(instruction, ir.Return) and (value := instruction.value) is not None:
        promised = attribute_list(q, Result(function))
        if "noundef" in promised and not is_tail_result(value):
            return [Critical(value, "nonnull" in promised)]
    return ()


def _needs_of_call(call: ir.Call) -> Iterator[Critical]:
    callee = call.callee
    formals: Sequence[ir.Argument] = ()
    if isinstance(callee, ir.Function):
        if intrinsic(call) == "assume":
            yield Critical(call.operands[0], True)
        formals = callee.arguments if callee.function_type is call.function_type else ()
    elif not isinstance(callee, ir.InlineAsm):
        yield Critical(callee, not null_is_valid(call.function, callee.type))
    for index, own in enumerate(call.argument_attributes):
        declared = formals[index].attributes if index < len(formals) else own
        if "noundef" in own or "noundef" in declared:
            yield Critical(call.operands[index], "nonnull" in own or "nonnull" in declared)
