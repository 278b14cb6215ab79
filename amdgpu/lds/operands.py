"""Replacing LDS variables in one function, also inside the constants that functions share."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence

from attributor import ir
from attributor.graphs import components

I32 = ir.IntType(32)
_GONE_BY_LLVM_19 = ("icmp", "fcmp", "select")


class Prologue:
    """Adds instructions at the start of a function, where they dominate every use, phis too."""

    def __init__(self, function: ir.Function) -> None:
        self.function = function
        self._before = next(
            each
            for each in function.entry.instructions
            if not isinstance(each, ir.Alloca) or not isinstance(each.count, ir.ConstantInt | None)
        )

    def add(self, instruction: ir.Instruction) -> ir.Instruction:
        return self.function.entry.insert(instruction, self._before)


def replace_symbols(
    prologue: Prologue, symbols: Container[ir.Value], replacement: Callable[[ir.Value], ir.Value]
) -> None:
    """Put `replacement(symbol)`, which is asked for once, in the place of each of the symbols."""
    done: dict[ir.Value, ir.Value] = {}

    def parts(constant: ir.Value) -> Sequence[ir.Value]:
        return () if constant in done or isinstance(constant, ir.GlobalValue) else constant.operands

    for instruction in list(prologue.function.instructions()):
        for index, operand in enumerate(instruction.operands):
            if not (operand in symbols or (isinstance(operand, ir.Constant) and operand.operands)):
                continue
            for (value,) in components([operand], parts):  # the parts of each come before it
                if value in symbols and value not in done:
                    done[value] = replacement(value)
                elif any(done[part] is not part for part in parts(value)):
                    done[value] = _rebuilt(prologue, value, [done[p] for p in value.operands])
                done.setdefault(value, value)
            if done[operand] is not operand:
                instruction.set_operand(index, done[operand])


def _rebuilt(prologue: Prologue, constant: ir.Value, parts: list[ir.Value]) -> ir.Value:
    is_obsolete = isinstance(constant, ir.ConstantExpr) and constant.opcode in _GONE_BY_LLVM_19
    if is_obsolete or not isinstance(
        constant, ir.ConstantExpr | ir.ConstantAggregate | ir.ConstantSplat
    ):
        function = prologue.function
        cause = f"{function.reference} has an LDS address in {constant.reference}"
        raise function.module.error(f"{cause}, which cannot be lowered", at=function)
    if all(isinstance(part, ir.Constant) for part in parts):
        return constant.with_operands(parts)
    if isinstance(constant, ir.ConstantExpr):
        return prologue.add(_instruction_for(constant, parts))
    if isinstance(constant, ir.ConstantSplat):
        parts *= constant.type.count
    kept = [part if isinstance(part, ir.Constant) else ir.Poison(part.type) for part in parts]
    whole: ir.Value = ir.ConstantAggregate(constant.type, kept)
    for index, part in enumerate(parts):
        if isinstance(part, ir.Constant):
            continue
        if isinstance(constant.type, ir.VectorType):
            whole = prologue.add(ir.InsertElement(whole, part, ir.ConstantInt(I32, index)))
        else:
            whole = prologue.add(ir.InsertValue(whole, part, [index]))
    return whole


def _instruction_for(expression: ir.ConstantExpr, parts: list[ir.Value]) -> ir.Instruction:
    opcode, flags = expression.opcode, expression.flags
    if expression.source_type is not None:
        return ir.GetElementPtr(expression.source_type, parts[0], parts[1:], flags=flags)
    match opcode, parts:
        case "extractelement", [vector, index]:
            return ir.ExtractElement(vector, index)
        case "insertelement", [vector, value, index]:
            return ir.InsertElement(vector, value, index)
        case "shufflevector", [left, right, mask]:
            return ir.ShuffleVector(left, right, mask)
        case _, [left, right]:
            return ir.BinaryOp(opcode, left, right, flags=flags)
    return ir.Cast(opcode, parts[0], expression.type, flags=flags)
