"""Instructions whose every execution is undefined behaviour. They, and what follows, are dead."""

from __future__ import annotations

from attributor.attributes import _constants, _contents
from attributor.attributes._addresses import accessed_type
from attributor.attributes._positions import CallArgument, Result
from attributor.attributes._program import (
    attribute_list,
    intrinsic,
    null_is_valid,
    stated_of_value,
    use_list,
)
from attributor.attributes._shape import is_tail_result
from attributor.engine import FLAG, Input, Query, attribute
from attributor.ir import (
    Alloca,
    Argument,
    AttributeSet,
    BinaryOp,
    Call,
    Cast,
    ConstantInt,
    ConstantNull,
    Function,
    GetElementPtr,
    GlobalValue,
    InlineAsm,
    Instruction,
    IntType,
    Load,
    MemoryAccess,
    PointerType,
    Return,
    Undef,
    Value,
)

_MAX_STEPS = 8
_DIVISIONS = ("udiv", "sdiv", "urem", "srem")


def may_be_undefined(instruction: Instruction) -> bool:
    """Whether `is_undefined` could ever say yes, but for terminators."""
    if isinstance(instruction, BinaryOp):
        return instruction.opcode in _DIVISIONS and isinstance(instruction.type, IntType)
    if isinstance(instruction, MemoryAccess):
        return not instruction.volatile and not _is_never_bad(instruction.pointer)
    return isinstance(instruction, Call) and not intrinsic(instruction).startswith("dbg.")


def _base(pointer: Value) -> Value:
    """A value that must have few constants, or be poison, for the pointer to be null or undef."""
    for _ in range(_MAX_STEPS):
        if not isinstance(pointer, GetElementPtr) and not (
            isinstance(pointer, Cast) and pointer.opcode == "addrspacecast"
        ):
            break
        pointer = pointer.operands[0]
    return pointer


def _is_never_bad(pointer: Value) -> bool:
    if isinstance(pointer, GlobalValue):
        return True
    base = _base(pointer)
    return isinstance(base, Alloca) or (isinstance(base, Argument) and not base.function.is_local)


def _is_doubtful(q: Query, pointer: Value) -> bool:
    """A glance that needs no liveness of callers, which would pull in much of the module."""
    base = _base(pointer)
    if isinstance(base, Argument) and base.function.is_local:
        return q.get(_is_passed_doubtful, base)
    if isinstance(base, Call) and isinstance(callee := base.callee, Function):
        return not callee.is_declaration or "noalias" not in stated_of_value(q, Result(callee))
    return not _is_never_bad(pointer)


# Inductive, and this way round, since it is a doubt that can show code to be dead.
@attribute(FLAG, name="passed_doubtful", inductive=True)
def _is_passed_doubtful(q: Query, argument: Argument) -> bool:
    """Some call, live or not, passes what may turn out to be a constant null or undef."""
    function = argument.function
    for use in use_list(q, function):
        call = use.user
        if not isinstance(call, Call) or not call.is_callee(use):
            return True
        if call.function_type is not function.function_type:
            return True
        if _is_doubtful(q, _passed_base(q, CallArgument(call, argument.index))):
            return True
    return False


@Input
def _passed_base(q: Query, passed: CallArgument) -> Value:
    return _base(passed.value)


def is_undefined(q: Query, instruction: Instruction) -> bool:
    """A branch on poison is not listed here: it just has no successor to go to."""
    function = instruction.block.function
    if isinstance(instruction, MemoryAccess):
        pointer = instruction.pointer
        return (
            _is_always_bad(q, pointer, zero=not null_is_valid(function, pointer.type))
            and q.program.data_layout.store_size(accessed_type(instruction)) != 0
        )
    if isinstance(instruction, Call):
        return _is_undefined_call(q, instruction)
    if isinstance(instruction, BinaryOp):
        return _is_always_bad(q, instruction.right, zero=True)
    if isinstance(instruction, Return) and (value := instruction.value) is not None:
        promised = attribute_list(q, Result(function))
        return breaks(q, value, promised, AttributeSet.EMPTY) and not is_tail_result(value)
    return False


def _is_undefined_call(q: Query, call: Call) -> bool:
    callee, function = call.callee, call.function
    if intrinsic(call) == "assume":
        return _is_always_bad(q, call.operands[0], zero=True)
    if not isinstance(callee, (Function, InlineAsm)) and _is_always_bad(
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
    if isinstance(value, ConstantInt):
        return zero and value.is_zero
    if isinstance(value, Load) and _contents.is_opaque(q, value):
        return False
    if isinstance(value.type, PointerType) and not _is_doubtful(q, value):
        return False
    values = _constants.constants(q, value)
    return values is not None and all(
        isinstance(each, Undef)
        or (zero and isinstance(each, (ConstantNull, ConstantInt)) and each.is_zero)
        for each in values
    )
