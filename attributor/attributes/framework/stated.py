"""What is taken as true without deduction: the IR's attributes, call models and assumptions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from attributor import ir
from attributor.attributes.framework.edits import Edits
from attributor.attributes.framework.inputs import calls_without_a_name, use_list
from attributor.attributes.framework.library import has_known_shape, library_model, table_name
from attributor.attributes.framework.models import CallModel
from attributor.attributes.framework.positions import (
    CallArgument,
    Position,
    Result,
    function_of,
    written,
)
from attributor.engine import Attribute, Input, Query

_NO_ATTRIBUTES = ir.AttributeSet.EMPTY
_NOUNWIND = ir.AttributeSet(["nounwind"])


@Input
def model(q: Query, function: ir.Function) -> CallModel | None:
    """The call model that applies to a function."""
    given = q.program._models
    found: CallModel | None = given.get(table_name(function.name, given))
    if found is None and function.is_declaration and (entry := table_name(function.name)):
        if has_known_shape(function.name, function.function_type) and is_builtin(q, function):
            found = library_model(entry)
    return found if found and found._fits(function) else None


def is_builtin(q: Query, function: ir.Function) -> bool:
    """Whether every call that may reach a declaration takes it for the library's function."""
    if function.is_intrinsic:
        return True
    uses = use_list(q, function)
    calls = ir.direct_calls(uses)
    if len(calls) < len(uses):
        calls += _indirect_calls(q, function.module)
    opt_outs = ('"no-builtins"', f'"no-builtin-{function.name}"')
    return not function.has("nobuiltin") and not any(
        call.has("nobuiltin")
        or (call.has("strictfp") and isinstance(call.type, ir.FloatType))
        or any(call.has(each) or call.function.has(each) for each in opt_outs)
        for call in calls
    )


@Input
def _indirect_calls(q: Query, module: ir.Module) -> Sequence[ir.Call]:
    calls = calls_without_a_name(q, module)
    return [call for call in calls if not isinstance(call.callee, ir.InlineAsm)]


@Input
def attribute_list(q: Query, position: ir.Function | ir.Argument | Result) -> ir.AttributeSet:
    """The attributes of a function, argument or result, with those of its call model."""
    own = written(position)
    function = position if isinstance(position, ir.Function) else position.function
    if function.name.startswith("llvm.coro."):
        # Their declarations hide the frame, which is safe only once coroutines are lowered.
        own = _NOUNWIND if "nounwind" in own else _NO_ATTRIBUTES
    elif found := model(q, function):
        own = _with_model(found, position, own)
    return _with_assumed(q, function, position, own)


def _with_model(
    found: CallModel, position: ir.Function | ir.Argument | Result, own: ir.AttributeSet
) -> ir.AttributeSet:
    if isinstance(position, Result):
        return found._result | own
    if isinstance(position, ir.Argument):
        return found._argument(position.index) | own
    merged = found._attributes | own
    if "memory" in own and "memory" in found._attributes:
        return merged.with_("memory", own["memory"] & found._attributes["memory"])
    return merged


def _with_assumed(
    q: Query, function: ir.Function, position: Position, own: ir.AttributeSet, result: bool = False
) -> ir.AttributeSet:
    """Add what is assumed of a position, as its attribute would write it.

    This is how an assumption reaches the rules that go by a summary, and not by its node.
    """
    for (assumed, where), value in q.assumptions(function).items():
        if where == position and assumed.manifest:
            edits = Edits(function.module)
            assumed.manifest(edits, position, value)
            own |= edits.attributes(position, result=result)
    return own


def stated(q: Query, position: ir.Function | ir.Call) -> ir.AttributeSet:
    """The function attributes that the IR or a call model states. A call has only its own."""
    if isinstance(position, ir.Function):
        return attribute_list(q, position)
    own, callee = position.attributes, position.operands[-1]
    if isinstance(callee, ir.InlineAsm) and not callee.can_unwind:
        own |= _NOUNWIND
    return _with_assumed(q, position.block.function, position, own)


def stated_of_value(q: Query, position: Position) -> ir.AttributeSet:
    """The attributes stated of an argument, a result, or a call's argument or result."""
    if isinstance(position, (ir.Argument, Result)):
        return attribute_list(q, position)
    if isinstance(position, ir.Call):
        return _with_assumed(q, position.block.function, position, position.result_attributes, True)
    if isinstance(position, CallArgument):
        return _with_assumed(q, position.call.block.function, position, written(position))
    return _NO_ATTRIBUTES


def is_stated(q: Query, flag: Attribute[Any, bool], position: Position) -> bool:
    """Whether a flag of values is stated of a position, or assumed."""
    if flag.name in stated_of_value(q, position):
        return True
    return bool(q.assumptions(function_of(position) or position).get((flag, position)))
