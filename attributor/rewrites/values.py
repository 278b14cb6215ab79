"""Replacing values by constants, and by the earlier values that they are copies of."""

from __future__ import annotations

from functools import partial

from attributor import ir
from attributor.attributes import (
    CallArgument,
    constant_at,
    is_tail_result,
    known_callers,
    memory,
    noundef,
    readonly,
    simplified,
    ssa_form,
    stripped,
    writeonly,
)
from attributor.rewrites.direct_calls import why_not_direct
from attributor.rewrites.plan import Plan

Replacements = dict[ir.Argument | ir.Instruction, ir.Value]
_IMPLIED_WRITES = ("initializes", "writable")


def replace_values(plan: Plan) -> None:
    replacements: Replacements = {}
    for function in plan.callees_first:
        in_slots = ssa_form(plan.q, function).stored
        for value in (*function.arguments, *plan.live_in(function)):
            if isinstance(value, ir.Return):
                _fold_returned(plan, value)
            elif isinstance(value, ir.GetElementPtr):
                continue  # as a constant expression it would be no simpler
            elif (new := simplified(plan.q, value)) is not None and _is_replaceable(value):
                if value in in_slots and _is_left_to_sroa(function, new):
                    continue
                replacements[value] = new
                if isinstance(value, ir.Argument) and _may_point_to_variable(plan, new):
                    _withdraw_argument_claims(plan, value)
                if isinstance(value, ir.Argument) and value.type is function.return_type:
                    _withdraw_returned(plan, value)
                if value not in in_slots:  # the rules see through those as it is
                    plan.reshaped[function] += 1
    _skip_replaced(replacements)
    plan.edits.later(partial(_replace, plan, replacements))


def _is_left_to_sroa(function: ir.Function, stored: ir.Value) -> bool:
    """Whether the load of a promotable slot stays, although it is known what it reads.

    LLVM simplifies branches once before it promotes slots. If that step can already see the values,
    it commits to switches and selects that its later steps would have done better. Constants, and
    the pointers that promotion follows, are put in all the same.
    """
    is_followed = isinstance(stored, ir.Argument | ir.Alloca) and stored.type.holds_pointer
    return len(function.blocks) > 1 and not (is_followed or isinstance(stored, ir.Constant))


def _is_replaceable(value: ir.Argument | ir.Instruction) -> bool:
    uses = value.uses
    if not uses or (isinstance(value.type, ir.PointerType) and any(map(_is_fixed_callee, uses))):
        return False
    return not (isinstance(value, ir.Call) and value.bundles) and not is_tail_result(value)


def _skip_replaced(replacements: Replacements) -> None:
    for old, new in replacements.items():
        passed = [old]
        while isinstance(new, (ir.Argument, ir.Instruction)) and new in replacements:
            passed.append(new)
            new = replacements[new]
        replacements.update(dict.fromkeys(passed, new))


def _may_point_to_variable(plan: Plan, value: ir.Value) -> bool:
    """Whether an access through a constant may count as an effect on memory."""
    base = stripped(plan.program.data_layout, value).base
    if isinstance(base, ir.GlobalVariable):
        return not base.is_constant or base.externally_initialized
    return value.type.holds_pointer and not isinstance(value, (ir.Undef, ir.Poison))


def _withdraw_argument_claims(plan: Plan, argument: ir.Argument) -> None:
    """What was reached through an argument will be reached through a global."""
    q, function = plan.q, argument.function
    access = q.get(memory, function).access("argmem")
    if isinstance(argument.type, ir.PointerType):
        access &= ~(ir.WRITE * q.get(readonly, argument) | ir.READ * q.get(writeonly, argument))
    if not access:
        return
    plan.edits.later(partial(_drop, argument, _IMPLIED_WRITES))  # this round may deduce one
    for edge in known_callers(q, function) or ():
        if edge.is_exact:
            plan.edits.remove(CallArgument(edge.call, argument.index), *_IMPLIED_WRITES)
    plan.edits.withdraw(function, memory=ir.MemoryEffects.of({"other": access, "errnomem": access}))


def _withdraw_returned(plan: Plan, argument: ir.Argument) -> None:
    """A call that passes poison will get the constant back, and so not its argument."""
    if not plan.q.get(noundef, argument):
        plan.edits.later(partial(_drop, argument, ("returned",)))
        for edge in known_callers(plan.q, argument.function) or ():
            if edge.is_exact:
                plan.edits.remove(CallArgument(edge.call, argument.index), "returned")


def _drop(argument: ir.Argument, names: tuple[str, ...]) -> None:
    argument.attributes = argument.attributes.without(*names)


def _is_fixed_callee(use: ir.Use) -> bool:
    call = use.user
    return isinstance(call, ir.Call) and call.is_callee(use) and why_not_direct(call) is not None


def _set_returned(plan: Plan, end: ir.Return, constant: ir.Constant) -> None:
    plan.remark("ValueSimplified", end, f"the returned value is always {constant.reference} here")
    end.set_operand(0, constant)


def _fold_returned(plan: Plan, end: ir.Return) -> None:
    """A branch or an assumption may pin down a value that is no constant elsewhere."""
    if end.value is not None and not is_tail_result(end.value):
        if (constant := constant_at(plan.q, end.value, end)) is not None:
            plan.reshaped[end.function] += 1
            plan.edits.later(partial(_set_returned, plan, end, constant))


def _replace(plan: Plan, replacements: Replacements) -> None:
    for old, new in replacements.items():
        what = "an argument" if isinstance(old, ir.Argument) else f"the result of `{old.opcode}`"
        if isinstance(new, ir.Constant):
            plan.remark("ValueSimplified", old, f"{what} is always {new.reference[:80]}")
        elif isinstance(old, ir.Load):
            plan.remark("StoreForwarded", old, "replaced a load by the value that was stored")
        else:
            plan.remark("ValueSimplified", old, f"{what} is a copy of an earlier value")
        old.replace_uses(new)
