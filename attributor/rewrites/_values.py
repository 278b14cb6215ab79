"""Replacing values by constants, and by the earlier values that they are copies of."""

from __future__ import annotations

from functools import partial
from itertools import product

from attributor.attributes import (
    CallArgument,
    _allocations,
    _constants,
    _contents,
    _demands,
    _folding,
    _ranges,
    _sources,
    constants,
    doubt,
    known_callers,
    loaded_values,
    memory,
    noundef,
    precedes,
    returned,
    sources,
)
from attributor.attributes._shape import is_tail_result
from attributor.engine import Query
from attributor.ir import (
    Argument,
    BinaryOp,
    Call,
    Cast,
    Constant,
    ConstantExpr,
    ConstantInt,
    ExtractValue,
    Function,
    GetElementPtr,
    GlobalValue,
    ICmp,
    Instruction,
    IntType,
    Invoke,
    Load,
    MemoryEffects,
    Phi,
    PointerType,
    Poison,
    Return,
    Select,
    Store,
    TargetType,
    TokenType,
    Undef,
    Use,
    Value,
    VoidType,
    X86Type,
)
from attributor.rewrites._dead_instructions import is_mute_access
from attributor.rewrites._direct_calls import why_not_direct
from attributor.rewrites._plan import Plan

_WITHOUT_CONSTANTS = (VoidType, TokenType, TargetType, X86Type)
_COPIES = (Load, Call, Phi, Select, ExtractValue)
_IMPLIED_WRITES = ("initializes", "writable")


def replace_values(plan: Plan) -> None:
    q, replacements = plan.q, plan.replacements
    found = {function: _replacements(plan, function) for function in plan.callees_first}
    for function in plan.functions:
        replacements.update(found[function])
        for old in found[function]:
            if not _is_mute(q, old):
                plan.loses_grounds.add(function)
        for end in plan.live_in(function):
            if isinstance(end, Return):
                _fold_returned(plan, end)
    _skip_replaced(replacements)
    foreseen = all(_is_foreseen(plan, old, new) for old, new in replacements.items())
    plan.exposes_more |= not foreseen
    plan.edits.later(partial(_replace, plan, foreseen))


def _replacements(plan: Plan, function: Function) -> dict[Argument | Instruction, Value]:
    q = plan.q
    found: dict[Argument | Instruction, Value] = {}
    unknown: set[Value] = set()
    candidates: list[Argument | Instruction] = [*function.arguments, *plan.live_in(function)]
    for value in candidates:
        if isinstance(value.type, _WITHOUT_CONSTANTS):
            continue
        if isinstance(value, Load):
            is_unknown = _contents.is_opaque(q, value)
            if not is_unknown and q.get(loaded_values, value) is None:
                is_unknown = plan.has_unknown_load = True
        else:
            is_unknown = _constants.follows_unknown(value, unknown)
        if is_unknown:
            unknown.add(value)
            continue
        values = constants(q, value)
        if values is None:
            unknown.add(value)
        new: Value | None = None if values is None else _constant(value, values)
        if new is None and isinstance(value, _COPIES):
            new = _original(q, value)
        elif new is None and isinstance(value, (BinaryOp, ICmp)):
            new = _by_choosing_undef(q, value)
        if new is not None and _is_replaceable(value):
            found[value] = new
            if isinstance(value, Argument) and not isinstance(new, (Undef, Poison)):
                _withdraw_argument_claims(plan, value)
    return found


def _is_mute(q: Query, old: Argument | Instruction) -> bool:
    """Whether no fact rests on a value that would not also rest on what replaces it."""
    if isinstance(old, Load):
        return is_mute_access(old)
    if isinstance(old, Argument) and isinstance(old.type, IntType):
        return not _demands.at_definition(q, old) and not q.get(returned, old)
    return isinstance(old, Phi) and isinstance(old.type, IntType)


def _skip_replaced(replacements: dict[Argument | Instruction, Value]) -> None:
    for old, new in replacements.items():
        passed = [old]
        while isinstance(new, (Argument, Instruction)) and new in replacements:
            passed.append(new)
            new = replacements[new]
        replacements.update(dict.fromkeys(passed, new))


def _is_foreseen(plan: Plan, old: Argument | Instruction, new: Value) -> bool:
    """Whether the rules knew all about `old` that they will know about the number in its place.

    They did if it is never poison and is only handed on. Elsewhere, as in a comparison or an
    index, they look for a literal, and a load may have given up on too many values that are equal.
    """
    q = plan.q
    if not isinstance(new, ConstantInt) or not q.get(noundef, old):
        return False
    if _sources.origins_of(q, old) is None:
        return False
    for use in old.uses:
        user = use.user
        if isinstance(user, Call):
            if not isinstance(user.callee, Function) or doubt(q, user.callee):
                return False
            if _allocations.kind(q, user) or user.bundles:
                return False
        elif isinstance(user, Store):
            if plan.has_unknown_load:
                return False
        elif not isinstance(user, Return) and user not in plan.replacements:
            return False
    return True


def _withdraw_argument_claims(plan: Plan, argument: Argument) -> None:
    """What was reached through an argument will be reached through a global."""
    function = argument.function
    access = plan.q.get(memory, function).access("argmem")
    if not access or not argument.type.holds_pointer:
        return
    plan.edits.withdraw(function, memory=MemoryEffects.of({"other": access, "errnomem": access}))
    plan.edits.remove(argument, *_IMPLIED_WRITES)
    for edge in known_callers(plan.q, function) or ():
        if edge.is_exact:
            plan.edits.remove(CallArgument(edge.call, argument.index), *_IMPLIED_WRITES)


def _is_replaceable(value: Argument | Instruction) -> bool:
    if not value.uses:
        return False
    if isinstance(value.type, PointerType) and any(map(_is_fixed_callee, value.uses)):
        return False
    if isinstance(value, Argument):
        return True
    if isinstance(value, Call) and value.bundles:
        return False
    return not is_tail_result(value)


def _is_fixed_callee(use: Use) -> bool:
    call = use.user
    return isinstance(call, Call) and call.is_callee(use) and why_not_direct(call) is not None


def _constant(value: Argument | Instruction, values: frozenset[Constant]) -> Constant | None:
    defined = [each for each in values if not isinstance(each, Undef)]
    if not defined:
        return Undef(value.type) if values else Poison(value.type)
    if len(defined) < len(values) and any(map(_may_be_poison, defined)):
        return None  # it cannot stand for undef
    # As an expression it would be no simpler, and would lose its flags.
    is_arithmetic = isinstance(value, GetElementPtr | Cast) and isinstance(defined[0], ConstantExpr)
    return defined[0] if len(defined) == 1 and not is_arithmetic else None


def _may_be_poison(constant: Constant) -> bool:
    parts: list[Value] = [constant]
    for part in parts:
        if isinstance(part, Poison) or (isinstance(part, ConstantExpr) and part.flags):
            return True
        if not isinstance(part, GlobalValue):
            parts += part.operands
    return False


def _by_choosing_undef(q: Query, value: BinaryOp | ICmp) -> Constant | None:
    """Each use of undef may be taken for any value: here for another that the operand has, or 0."""
    type = value.left.type
    if not isinstance(type, IntType) or type.bits > _folding.MAX_BITS:
        return None
    choices = []
    for operand in value.operands:
        values = _constants.defined_constants(q, operand)
        if values is None:
            return None
        numbers = [each for each in values if isinstance(each, ConstantInt)]
        if len(numbers) < len(values):
            return None
        choices.append(numbers or [ConstantInt(type, 0)])
    results = {
        ConstantInt(value.type, _folding.compare(value.predicate, a, b))
        if isinstance(value, ICmp)
        else _folding.binary(value.opcode, value.flags, a, b)
        for a, b in product(*choices)
    }
    return results.pop() if len(results) == 1 else None


def _original(q: Query, value: Instruction) -> Value | None:
    """The one value that an instruction copies, if that is at hand wherever the instruction is."""
    candidates: list[object]
    if isinstance(value, Load):
        held = q.get(loaded_values, value) or ()
        candidates = [each.value if each.is_local else None for each in held]
    elif isinstance(value, Call):
        candidates = [*(_sources.passed_through(q, value) or ())]
    elif isinstance(value, Phi) or (
        isinstance(value, Select) and value.condition.type is IntType(1)
    ):
        candidates = []
        for source, _ in sources(q, value):
            if source is not value and source not in candidates:
                if candidates:
                    return None
                candidates.append(source)
    else:
        return _sources.inserted(value) if isinstance(value, ExtractValue) else None
    original = candidates[0] if len(set(candidates)) == 1 else None
    if not isinstance(original, Instruction):
        return original if isinstance(original, Argument) else None
    if isinstance(value, Phi) and original.block is value.block:
        return None
    if original.is_terminator and not _is_past_its_edge(q, original, value):
        return None
    return original if precedes(q, original, value) else None


def _is_past_its_edge(q: Query, call: Instruction, user: Instruction) -> bool:
    """The result of an invoke exists only on its normal edge."""
    if not isinstance(call, Invoke) or len(call.normal.predecessors) != 1:
        return False
    return user.block is call.normal or precedes(q, call.normal.terminator, user)


def _fold_returned(plan: Plan, end: Return) -> None:
    """A branch or an assumption may pin down a value that is no constant elsewhere."""
    value = end.value
    if not isinstance(value, Argument | Instruction) or not isinstance(value.type, IntType):
        return
    if is_tail_result(value):
        return
    found = _ranges.guarded_value(plan.q, value, end)
    if found is not None:
        plan.loses_grounds.add(end.function)
        plan.edits.later(partial(_set_returned, plan, end, ConstantInt(value.type, found)))


def _set_returned(plan: Plan, end: Return, constant: Constant) -> None:
    plan.remark("ValueSimplified", end, f"the returned value is always {constant.reference} here")
    end.set_operand(0, constant)


def _replace(plan: Plan, foreseen: bool) -> None:
    for old, new in plan.replacements.items():
        what = "an argument" if isinstance(old, Argument) else f"the result of `{old.opcode}`"
        if isinstance(new, Constant):
            message = f"{what} is always {new.reference[:80]}"
            plan.remark("ValueSimplified", old, message, foreseen=foreseen)
        elif isinstance(old, Load):
            plan.remark("StoreForwarded", old, "replaced a load by the value that was stored")
        else:
            plan.remark("ValueSimplified", old, f"{what} is a copy of an earlier value")
        old.replace_uses(new)
