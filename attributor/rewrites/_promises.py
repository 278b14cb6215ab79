"""Whether the attributes that a round writes can tell the next one anything.

Most cannot: a rule reads a deduced fact just as it reads a stated one. These are the exceptions,
where a rule goes by what is stated alone.
"""

from __future__ import annotations

from attributor.attributes import CallArgument, Result, _undefined, is_live
from attributor.attributes._program import null_is_valid
from attributor.ir import WRITE, Argument, Call, Function, MemoryEffects, PointerType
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
        if any(_is_undefined_now(plan, call) for call in plan.calls_in(function)):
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


def _is_undefined_now(plan: Plan, call: Call) -> bool:
    """Whether it always passes undef, or null, where that is now promised not to be."""
    callee, queued = call.callee, plan.edits.attributes
    if not isinstance(callee, Function) or callee.function_type is not call.function_type:
        return False
    return not callee.is_declaration and any(
        _undefined.breaks(plan.q, value, queued(CallArgument(call, formal.index)), queued(formal))
        for formal, value in zip(callee.arguments, call.operands, strict=False)
    )
