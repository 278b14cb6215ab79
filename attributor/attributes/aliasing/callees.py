"""What running a function means for pointers: its body, its flows, or unknown code."""

from __future__ import annotations

from collections.abc import Sequence

from attributor import ir
from attributor.attributes.aliasing.library import library_flows
from attributor.attributes.control.call_targets import address_taken
from attributor.attributes.framework.flows import NEW, Flow, Returns, misfit, shares_new
from attributor.attributes.framework.positions import Result
from attributor.attributes.framework.semantics import intrinsic
from attributor.attributes.framework.stated import attribute_list, is_builtin, model
from attributor.attributes.framework.trust import doubt
from attributor.attributes.value.ssa import ssa_form, uses_of
from attributor.engine import Input, Query

_MEMORY_ONLY = ("memcpy.", "memmove.", "memset.")


@Input
def flows_of(q: Query, function: ir.Function) -> Sequence[Flow] | None:
    """All that a function does with pointers, if that is known without its body."""
    found = _described(q, function)
    return None if found is None or misfit(found, function.function_type) else found


def _described(q: Query, function: ir.Function) -> Sequence[Flow] | None:
    if (given := model(q, function)) and given.flows is not None:
        return given.flows
    if not (function.is_declaration or function.linkage == "available_externally"):
        return None
    found = library_flows(q, function)
    # In the whole program, a declared function is the library's even if no call may assume that.
    if found is not None and (q.program.closed_world or _is_the_library(q, function)):
        return found
    takes_pointers = any(isinstance(each.type, ir.PointerType) for each in function.arguments)
    is_allocator = "alloc" in attribute_list(q, function).get("allockind", ())
    if is_allocator and "noalias" in attribute_list(q, Result(function)) and not takes_pointers:
        return None if function.has("nobuiltin") else [Returns(NEW)]
    return None


def _is_the_library(q: Query, function: ir.Function) -> bool:
    if function.has("nobuiltin"):  # such as `operator new`, which a `new` expression may assume
        calls = [user for user, _ in uses_of(q, function)]
        return all(isinstance(each, ir.Call) and each.has("builtin") for each in calls)
    return is_builtin(q, function)


@Input
def is_followed(q: Query, function: ir.Function) -> bool:
    """Whether pointers are followed from a call into the function's body."""
    return doubt(q, function) is None and flows_of(q, function) is None


def gets_operands(q: Query, function: ir.Function) -> bool:
    """Whether the pointers that a call passes reach the parameters without escaping.

    A library's inline copy may run, although its callers go by the library's flows.
    """
    is_copy = function.linkage == "available_externally" and flows_of(q, function) is not None
    return is_copy or is_followed(q, function)


def fits(call: ir.Call, function: ir.Function) -> bool:
    """Whether each parameter gets the operand of its number, and the call what is returned."""
    passed, expected = call.function_type, function.function_type
    if passed is not expected:
        ignores_result = isinstance(passed.result, ir.VoidType | ir.IntType) and not call.uses
        if passed.variadic != expected.variadic or not (
            passed.result is expected.result or ignores_result
        ):
            return False
        count = None if passed.variadic else len(expected.parameters)
        if passed.parameters[:count] != expected.parameters:
            return False
    pairs = zip(function.arguments, call.argument_attributes, strict=False)
    return all(argument.has("byval") == ("byval" in written) for argument, written in pairs)


def may_call(q: Query, call: ir.Call, function: ir.Function) -> bool:
    """False if the call would be undefined behaviour.

    Signatures need not match: programs rely on callees that ignore an operand or a parameter.
    """
    passed, expected = call.function_type, function.function_type
    if call.calling_convention != function.calling_convention:
        return False
    if passed is expected:
        return True
    if call.uses and _lacks_bits(q, expected.result, passed.result):
        return False
    given = [each.type for each in call.arguments]
    if not all(isinstance(each, ir.IntType | ir.PointerType) for each in given):
        given = []  # other operands go in other registers, so the numbers need not agree
    return not any(
        argument.has("noundef")
        and _is_used(q, argument)
        and (
            argument.index >= len(call.arguments)
            or (
                argument.index < len(given) and _lacks_bits(q, given[argument.index], argument.type)
            )
        )
        for argument in function.arguments
    )


def _lacks_bits(q: Query, given: ir.Type, wanted: ir.Type) -> bool:
    """Whether a value is wanted where none is given, or a pointer where only part of one is."""
    if isinstance(given, ir.VoidType):
        return True
    layout = q.program.data_layout
    if not (
        layout.is_known and isinstance(given, ir.IntType) and isinstance(wanted, ir.PointerType)
    ):
        return False
    return bool(given.bits < layout.pointer_bits(wanted.address_space))


def _is_used(q: Query, argument: ir.Argument) -> bool:
    return doubt(q, argument.function) is None and bool(uses_of(q, argument))


@Input
def only_returned(q: Query, function: ir.Function) -> frozenset[ir.Value]:
    """The calls in a function whose results it keeps no copy of, but for what it returns.

    If one of them allocates, the function is a wrapper, and each call of it is a site of its own.
    """
    if not isinstance(function.return_type, ir.PointerType):
        return frozenset()
    calls = (each for each in ssa_form(q, function).instructions() if isinstance(each, ir.Call))
    return frozenset(
        each
        for each in calls
        if isinstance(each.type, ir.PointerType) and _is_only_returned(q, each)
        if not may_share_new(q, each)
    )


def may_share_new(q: Query, call: ir.Call) -> bool:
    """Whether a callee's flows may give the call's object to others than its caller."""
    callee = call.callee
    if isinstance(callee, ir.Function):
        return shares_new(flows_of(q, callee) or ())
    return _any_taken_shares_new(q, q.program.module)


@Input
def _any_taken_shares_new(q: Query, module: ir.Module) -> bool:
    return any(shares_new(flows_of(q, each) or ()) for each in address_taken(q, module))


def _is_only_returned(q: Query, call: ir.Call) -> bool:
    copies, is_returned = {call: None}, False
    pending: list[ir.Value] = [call]
    for pointer in pending:
        for user, index in uses_of(q, pointer):
            if isinstance(user, ir.Return):
                is_returned = True
            elif isinstance(user, ir.Phi | ir.Select | ir.GetElementPtr) or index < 0:
                pending += [user] * (user not in copies)
                copies[user] = None  # type: ignore[index]
            elif not _keeps_no_copy(q, user, index):
                return False
    return is_returned


def _keeps_no_copy(q: Query, user: ir.Value, index: int) -> bool:
    if isinstance(user, ir.Call) and isinstance(user.callee, ir.Function):
        return intrinsic(user).startswith(_MEMORY_ONLY) or flows_of(q, user.callee) == []
    return isinstance(user, ir.Load | ir.ICmp) or (isinstance(user, ir.Store) and index == 1)
