"""Taking back attributes that a rewrite has made false."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from attributor import ir
from attributor.graphs import closure

_Code = ir.Function | ir.Call | None  # None is unknown code, which may call through any pointer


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

    def leading_to(code: _Code) -> Iterable[_Code]:
        if isinstance(code, ir.Function):
            calls = ir.direct_calls(uses := code.uses)
            return calls if len(calls) == len(uses) else [*calls, None]
        return _calls_of_unknown_code(module) if code is None else [code.function]

    starts: list[_Code] = [each for each in functions if each.is_attached]
    return filter(None, closure(starts, leading_to))


def _calls_of_unknown_code(module: ir.Module) -> Iterator[ir.Call]:
    for function in module.functions:
        for call in function.instructions():
            if not isinstance(call, ir.Call) or isinstance(call.callee, ir.InlineAsm):
                continue
            callee = call.callee
            if not isinstance(callee, ir.Function) or (
                callee.is_declaration and not callee.is_intrinsic and not callee.has("nocallback")
            ):
                yield call
