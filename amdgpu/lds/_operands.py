"""Replacing LDS variables in one function, also inside the constants that functions share."""

from __future__ import annotations

from collections.abc import Callable, Container

from attributor.ir import (
    Alloca,
    BinaryOp,
    Cast,
    Constant,
    ConstantAggregate,
    ConstantExpr,
    ConstantInt,
    ConstantSplat,
    ExtractElement,
    Function,
    GetElementPtr,
    GlobalValue,
    InsertElement,
    InsertValue,
    Instruction,
    IntType,
    Poison,
    ShuffleVector,
    Value,
    VectorType,
)

I32 = IntType(32)
_GONE_BY_LLVM_19 = ("icmp", "fcmp", "select")


class Prologue:
    """Adds instructions at the start of a function, where they dominate every use, phis too."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self._before = next(
            each
            for each in function.entry.instructions
            if not isinstance(each, Alloca) or not isinstance(each.count, ConstantInt | None)
        )

    def add(self, instruction: Instruction) -> Instruction:
        return self.function.entry.insert(instruction, self._before)


def replace_symbols(
    prologue: Prologue, symbols: Container[Value], replacement: Callable[[Value], Value]
) -> None:
    """Put `replacement(symbol)`, which is asked for once, in the place of each of the symbols."""
    done: dict[Value, Value] = {}

    def rewritten(constant: Value) -> Value:
        pending = [constant]
        while pending:
            value = pending[-1]
            parts = () if isinstance(value, GlobalValue) else value.operands
            if waiting := [part for part in parts if part not in done]:
                pending += reversed(waiting)
            elif pending.pop() in done:
                continue
            elif value in symbols:
                done[value] = replacement(value)
            elif any(done[part] is not part for part in parts):
                done[value] = _rebuilt(prologue, value, [done[part] for part in parts])
            else:
                done[value] = value
        return done[constant]

    for instruction in list(prologue.function.instructions()):
        for index, operand in enumerate(instruction.operands):
            is_suspect = operand in symbols or (operand.operands and isinstance(operand, Constant))
            if is_suspect and (new := rewritten(operand)) is not operand:
                instruction.set_operand(index, new)


def _rebuilt(prologue: Prologue, constant: Value, parts: list[Value]) -> Value:
    is_obsolete = isinstance(constant, ConstantExpr) and constant.opcode in _GONE_BY_LLVM_19
    if is_obsolete or not isinstance(constant, ConstantExpr | ConstantAggregate | ConstantSplat):
        function = prologue.function
        cause = f"{function.reference} has an LDS address in {constant.reference}"
        raise function.module.error(f"{cause}, which cannot be lowered", at=function)
    if all(isinstance(part, Constant) for part in parts):
        return constant.with_operands(parts)
    if isinstance(constant, ConstantExpr):
        return prologue.add(_instruction_for(constant, parts))
    if isinstance(constant, ConstantSplat):
        parts *= constant.type.count
    kept = [part if isinstance(part, Constant) else Poison(part.type) for part in parts]
    whole: Value = ConstantAggregate(constant.type, kept)
    for index, part in enumerate(parts):
        if isinstance(part, Constant):
            continue
        if isinstance(constant.type, VectorType):
            whole = prologue.add(InsertElement(whole, part, ConstantInt(I32, index)))
        else:
            whole = prologue.add(InsertValue(whole, part, [index]))
    return whole


def _instruction_for(expression: ConstantExpr, parts: list[Value]) -> Instruction:
    opcode, flags = expression.opcode, expression.flags
    if expression.source_type is not None:
        return GetElementPtr(expression.source_type, parts[0], parts[1:], flags=flags)
    match opcode, parts:
        case "extractelement", [vector, index]:
            return ExtractElement(vector, index)
        case "insertelement", [vector, value, index]:
            return InsertElement(vector, value, index)
        case "shufflevector", [left, right, mask]:
            return ShuffleVector(left, right, mask)
        case _, [left, right]:
            return BinaryOp(opcode, left, right, flags=flags)
    return Cast(opcode, parts[0], expression.type, flags=flags)
