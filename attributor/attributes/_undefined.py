"""Instructions whose every execution is undefined behaviour. They, and what follows, are dead."""

from __future__ import annotations

from attributor.attributes import _constants
from attributor.attributes._addresses import accessed_type
from attributor.attributes._positions import Result
from attributor.attributes._program import attribute_list, intrinsic, null_is_valid
from attributor.attributes._shape import is_tail_result
from attributor.engine import Query
from attributor.ir import (
    Alloca,
    AttributeSet,
    BinaryOp,
    Call,
    ConstantInt,
    ConstantNull,
    Function,
    GlobalValue,
    InlineAsm,
    Instruction,
    IntType,
    MemoryAccess,
    Return,
    Undef,
    Value,
)

_DIVISIONS = ("udiv", "sdiv", "urem", "srem")


def may_be_undefined(instruction: Instruction) -> bool:
    """Whether `is_undefined` could ever say yes, but for terminators."""
    if isinstance(instruction, MemoryAccess):
        return not instruction.volatile and not isinstance(
            instruction.pointer, Alloca | GlobalValue
        )
    if isinstance(instruction, BinaryOp):
        return instruction.opcode in _DIVISIONS and isinstance(instruction.type, IntType)
    return isinstance(instruction, Call) and not intrinsic(instruction).startswith("dbg.")


def is_undefined(q: Query, instruction: Instruction) -> bool:
    """A branch on poison is not listed here: it just has no successor to go to."""
    function = instruction.block.function
    match instruction:
        case MemoryAccess():
            if q.program.data_layout.store_size(accessed_type(instruction)) == 0:
                return False
            pointer = instruction.pointer
            return _is_always_bad(q, pointer, zero=not null_is_valid(function, pointer.type))
        case BinaryOp():
            return _is_always_bad(q, instruction.right, zero=True)
        case Call():
            return _is_undefined_call(q, instruction)
        case Return() if instruction.value is not None:
            if is_tail_result(instruction.value):
                return False
            promised = attribute_list(q, Result(function))
            return breaks(q, instruction.value, promised, AttributeSet.EMPTY)
    return False


def _is_undefined_call(q: Query, call: Call) -> bool:
    callee, function = call.callee, call.function
    if intrinsic(call) == "assume":
        return _is_always_bad(q, call.operands[0], zero=True)
    if not isinstance(callee, Function | InlineAsm) and _is_always_bad(
        q, callee, zero=not null_is_valid(function, callee.type)
    ):
        return True
    matches = isinstance(callee, Function) and callee.function_type is call.function_type
    formals = callee.arguments if isinstance(callee, Function) and matches else ()
    for index, at_call in enumerate(call.argument_attributes):
        declared = formals[index].attributes if index < len(formals) else AttributeSet.EMPTY
        if breaks(q, call.operands[index], at_call, declared):
            return True
    return False


def breaks(q: Query, value: Value, a: AttributeSet, b: AttributeSet) -> bool:
    """Whether a value always breaks the promise of two sets of attributes, past mere poison."""
    if "noundef" not in a and "noundef" not in b:
        return False
    return _is_always_bad(q, value, zero="nonnull" in a or "nonnull" in b)


def _is_always_bad(q: Query, value: Value, *, zero: bool) -> bool:
    values = _constants.constants(q, value)
    return values is not None and all(
        isinstance(each, Undef)
        or (zero and isinstance(each, ConstantNull | ConstantInt) and each.is_zero)
        for each in values
    )
