"""Taking back attributes that a rewrite has made false."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from attributor import ir


def withdraw(
    module: ir.Module,
    functions: Iterable[ir.Function],
    names: tuple[str, ...],
    memory: ir.MemoryEffects,
    convergent: bool,
) -> None:
    for holder in _affected(module, functions):
        attributes = holder.attributes.without(*names)
        if "memory" in attributes:
            widened = attributes["memory"] | memory
            attributes = attributes.with_("memory", widened)
            if widened == ir.MemoryEffects.ALL:
                attributes = attributes.without("memory")
        if convergent:
            attributes = attributes.with_("convergent")
        if attributes != holder.attributes:
            holder.attributes = attributes


def _affected(
    module: ir.Module, functions: Iterable[ir.Function]
) -> Iterator[ir.Function | ir.Call]:
    """The functions, and every call and function that may lead to one of them."""
    pending = [function for function in dict.fromkeys(functions) if function.is_attached]
    seen = set(pending)
    address_taken = False
    for function in pending:
        yield function
        uses = function.uses
        calls = [u.user for u in uses if isinstance(u.user, ir.Call) and u.user.is_callee(u)]
        if len(calls) < len(uses) and not address_taken:
            address_taken = True
            calls += _calls_of_unknown_code(module)
        for call in calls:
            yield call
            if call.function not in seen:
                seen.add(call.function)
                pending.append(call.function)


def _calls_of_unknown_code(module: ir.Module) -> Iterator[ir.Call]:
    for function in module.functions:
        for call in function.instructions():
            if not isinstance(call, ir.Call) or isinstance(call.callee, ir.InlineAsm):
                continue
            callee: ir.GlobalValue | object = call.callee
            if not isinstance(callee, ir.Function) or (
                callee.is_declaration and not callee.is_intrinsic and not callee.has("nocallback")
            ):
                yield call
