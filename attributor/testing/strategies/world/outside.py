"""Which functions the world outside a module gives a body."""

from __future__ import annotations

from contextlib import suppress

from attributor import ir
from attributor.interpreter import Unsupported
from attributor.interpreter.library.defaults import CORE
from attributor.interpreter.machine.implicit_calls import ON_ENTRY, ON_EXIT, hook, hook_names

from .needs import calls_to
from .supply import is_replaceable


def replaceable_functions(module: ir.Module) -> list[ir.Function]:
    """With the hooks of instrumented functions, which the module need not declare."""
    functions = list(module.functions)
    names = (name for each in functions for name in hook_names(each, ON_ENTRY + ON_EXIT))
    for name in dict.fromkeys(names):
        with suppress(Unsupported):  # a run that reaches it says so
            functions.append(hook(module, name))
    return [each for each in dict.fromkeys(functions) if each.name and is_replaceable(each)]


def has_fixed_meaning(function: ir.Function) -> bool:
    """Whether its name or attributes oblige it to do something in particular."""
    return (
        function.is_intrinsic
        or is_from_the_library(function)
        or function.has("allockind")
        or function.has("allocsize")
        or any(argument.has("initializes") for argument in function.arguments)
    )


def is_from_the_library(function: ir.Function) -> bool:
    """It is the program's own instead, if every call that may reach it ignores its name."""
    if function.name not in CORE:
        return False
    calls = calls_to(function)
    return not calls or not all(_ignores_the_name(call, function) for call in calls)


def _ignores_the_name(call: ir.Call, callee: ir.Function) -> bool:
    if call.has("builtin"):
        return False
    is_strict = call.has("strictfp") and isinstance(call.type, ir.FloatType)
    return is_strict or call.has("nobuiltin") or callee.has("nobuiltin")
