"""Whether the attributes that a round writes can tell the next one anything.

Most cannot: a rule reads a deduced fact just as it reads a stated one. These are the exceptions,
where a rule goes by what is stated alone.
"""

from __future__ import annotations

from attributor.attributes import CallArgument, Result, _demands, _nonnull, _undefined, is_live
from attributor.attributes._program import null_is_valid
from attributor.ir import (
    WRITE,
    Argument,
    AttributeSet,
    Call,
    Function,
    GetElementPtr,
    Instruction,
    MemoryEffects,
    PointerType,
    Return,
    Value,
)
from attributor.rewrites._plan import Plan


def promises_expose_more(plan: Plan) -> bool:
    """Ask this once the attributes are queued."""
    for function in plan.functions:
        if _function_implies_more(plan, function):
            return True
        for position in (*function.arguments, Result(function)):
            if isinstance(position.type, PointerType) and _pointer_implies_more(plan, position):
                return True
        if function.is_local and _has_dead_call(plan, function):
            return True
        if any(_call_shows_more(plan, call) for call in plan.calls_in(function)):
            return True
        if isinstance(function.return_type, PointerType) and _returns_show_more(plan, function):
            return True
    return False


def _function_implies_more(plan: Plan, function: Function) -> bool:
    old, new = function.attributes, plan.edits.attributes(function)
    if "convergent" in old and "convergent" not in new:
        return True
    effects = new.get("memory", MemoryEffects.ALL)
    return new is not old and "nofree" not in new and not effects.access() & WRITE


def _pointer_implies_more(plan: Plan, position: Argument | Result) -> bool:
    function = position.function
    old = position.attributes if isinstance(position, Argument) else function.result_attributes
    new = plan.edits.attributes(position)
    if new is old:
        return False
    if "dereferenceable" in new and "dereferenceable" not in old:
        may_be_null = "nonnull" not in new and not null_is_valid(function, position.type)
        if may_be_null or "noundef" not in new:
            return True
    if ("readonly" in new or "readnone" in new) and "nofree" not in new:
        return True
    if "readonly" in new and "readonly" not in old:  # so neither is a copy of it written through
        if "captures" in new and "read_provenance" in new["captures"].other:
            return True
    return "returned" in new and "returned" not in old and bool(function.uses)


def _has_dead_call(plan: Plan, function: Function) -> bool:
    """What the live calls provide is promised at the dead ones too."""
    if all(plan.edits.attributes(each) is each.attributes for each in function.arguments):
        return False
    users = (use.user for use in function.uses)
    return any(isinstance(user, Call) and not is_live(plan.q, user) for user in users)


def _call_shows_more(plan: Plan, call: Call) -> bool:
    """Whether what is now promised of an operand makes the call undefined, or tells of its base."""
    callee, queued = call.callee, plan.edits.attributes
    if not isinstance(callee, Function) or callee.function_type is not call.function_type:
        return False
    if callee.is_declaration:
        return False
    for formal, value in zip(callee.arguments, call.operands, strict=False):
        new = queued(CallArgument(call, formal.index)), queued(formal)
        if _undefined.breaks(plan.q, value, *new):
            return True
        if isinstance(value, GetElementPtr):
            old = call.argument_attributes[formal.index], formal.attributes
            if _demands_nonnull(*new) and not _demands_nonnull(*old):
                if _has_doubtful_base(plan, value, call):
                    return True
    return False


def _returns_show_more(plan: Plan, function: Function) -> bool:
    old, new = function.result_attributes, plan.edits.attributes(Result(function))
    if _demands_nonnull(old) or not _demands_nonnull(new):
        return False
    ends = (each for each in plan.live_in(function) if isinstance(each, Return))
    return any(_has_doubtful_base(plan, end.operands[0], end) for end in ends)


def _demands_nonnull(a: AttributeSet, b: AttributeSet = AttributeSet.EMPTY) -> bool:
    return bool(_demands.promised(a, b, 0) & (_demands.NONNULL | _demands.BYTES))


def _has_doubtful_base(plan: Plan, pointer: Value, place: Instruction) -> bool:
    """An `inbounds` offset can show that a pointer is not null. Once promised, nor is its base."""
    for _ in range(_demands.MAX_DEPTH):
        if not isinstance(pointer, GetElementPtr) or "inbounds" not in pointer.flags:
            break
        pointer = pointer.pointer
        if not _nonnull.nonnull_at(plan.q, pointer, place):
            return True
    return False
