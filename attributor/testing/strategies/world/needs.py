"""A guess at what a module expects of a pointer that it is given, from how it uses it."""

from __future__ import annotations

from collections.abc import Iterable

import attrs

from attributor import ir
from attributor.interpreter.library.intrinsics import promise_offset

_MAX_OFFSET = 4096
_MAX_VALUES = 300
_FORWARDING = ir.Select | ir.Phi | ir.Freeze | ir.Cast | ir.InsertValue | ir.ExtractValue


@attrs.define
class Needs:
    size: int = 0
    called_as: ir.FunctionType | None = None
    freed: bool = False
    accessed: bool = False  # without a comparison with null anywhere, that means it is not null
    tested_for_null: bool = False
    loaded_pointers: dict[int, list[ir.Value]] = attrs.Factory(dict)  # by offset


def functions_called_by(call: ir.Call) -> list[ir.Function]:
    callee = call.callee
    while isinstance(callee, ir.GlobalAlias):
        callee = callee.aliasee
    if isinstance(callee, ir.Function):
        return [callee]
    return [f for f in call.function.module.functions if f.function_type is call.function_type]


def calls_to(function: ir.Function) -> list[ir.Call]:
    """The calls that may reach it."""
    return [
        instruction
        for caller in function.module.functions
        for instruction in caller.instructions()
        if isinstance(instruction, ir.Call) and instruction.function_type is function.function_type
        if function in functions_called_by(instruction)
    ]


def needs_of(module: ir.Module, values: Iterable[ir.Value]) -> Needs:
    needs = Needs()
    pending = [(value, 0) for value in values]
    seen: set[ir.Value] = set()
    while pending and len(seen) < _MAX_VALUES:
        value, offset = pending.pop()
        if value not in seen:
            seen.add(value)
            for use in value.uses:
                pending += _follow(module.data_layout, use, offset, needs)
    return needs


def _follow(
    layout: ir.DataLayout, use: ir.Use, offset: int, needs: Needs
) -> list[tuple[ir.Value, int]]:
    """Note what a use demands, and return the values that the pointer becomes."""
    user = use.user
    match user:
        case ir.Store() if use.index == 0:
            holders = [] if isinstance(user.pointer, ir.ConstantExpr) else user.pointer.uses
            return [(each.user, offset) for each in holders if isinstance(each.user, ir.Load)]
        case ir.MemoryAccess() if user.pointer is use.value:
            type = user.value.type if isinstance(user, ir.Store) else user.type
            needs.accessed = True
            if 0 <= offset < _MAX_OFFSET:
                needs.size = max(needs.size, offset + (layout.store_size(type) or 0))
                if isinstance(type, ir.PointerType):
                    loads = needs.loaded_pointers.setdefault(offset, [])
                    loads += [user] if isinstance(user, ir.Load) else []
        case ir.GetElementPtr():
            moved = layout.gep_offset(user.source_type, user.indices)
            return [(user, offset + (moved[0] if moved else 0))]
        case ir.ICmp():
            needs.tested_for_null |= any(isinstance(v, ir.ConstantNull) for v in user.operands)
        case ir.Call() if user.is_callee(use):
            needs.called_as = user.function_type
        case ir.Call(operands=(_, ir.ConstantInt(value=align), ir.ConstantInt(value=back), _)) if (
            user.callee.name == "llvm.coro.promise"
        ):
            return [(user, offset + promise_offset(layout, align, back))]
        case ir.Call() if use.index < len(user.arguments):
            return _follow_argument(user, use.index, offset, needs)
        case ir.Return():
            return [(call, offset) for call in calls_to(user.function)]
        case _ if isinstance(user, _FORWARDING):
            return [(user, offset)]
    return []


def _follow_argument(
    call: ir.Call, index: int, offset: int, needs: Needs
) -> list[tuple[ir.Value, int]]:
    following: list[tuple[ir.Value, int]] = []
    stated = [call.argument_attributes[index]]
    for callee in functions_called_by(call):
        needs.freed |= callee.name == "free" or "free" in callee.attributes.get("allockind", ())
        needs.accessed |= callee.is_intrinsic
        if callee.name.startswith(("llvm.memcpy", "llvm.memmove")) and index == 1:
            following.append((call.arguments[0], offset))  # the copy is used as the original is
        if index < len(callee.arguments):
            following.append((callee.arguments[index], offset))
            stated.append(callee.arguments[index].attributes)
    needs.accessed |= any("dereferenceable" in each or "byval" in each for each in stated)
    return following
