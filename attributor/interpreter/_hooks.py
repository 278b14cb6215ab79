"""The calls that LLVM will add to a function that asks to be instrumented."""

from __future__ import annotations

from attributor import ir

from ._errors import Unsupported

# In the order in which they run.
ON_ENTRY = ('"instrument-function-entry-inlined"', '"instrument-function-entry"')
ON_EXIT = ('"instrument-function-exit"', '"instrument-function-exit-inlined"')

# These get the function and its return address. The others, such as `mcount`, get nothing.
_WITH_ADDRESSES = ("__cyg_profile_func_enter", "__cyg_profile_func_exit")


def hook_names(function: ir.Function, attributes: tuple[str, ...]) -> list[str]:
    names = map(function.attributes.get, attributes)
    return [name for name in names if isinstance(name, str) and name]


def hook(module: ir.Module, name: str) -> ir.Function:
    """The module's function of that name, or else a declaration in a module of its own."""
    parameters = "ptr, ptr" * (name in _WITH_ADDRESSES)
    (declared,) = ir.parse_module(f"declare void @hook({parameters})").functions
    declared.name = name  # type: ignore[misc]  # a property, which mypy takes for a slot
    found = module.symbol(name) or declared
    if not isinstance(found, ir.Function) or found.function_type is not declared.function_type:
        raise Unsupported(f"the hook {found.reference}, which is not a void({parameters})")
    return found
