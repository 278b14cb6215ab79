"""Calls that LLVM may add to a body: instrumentation hooks, and hoisted `speculatable` calls."""

from __future__ import annotations

from attributor import ir

from ..errors import Unsupported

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


def hoisted_calls(function: ir.Function) -> dict[ir.Block, list[ir.Call]]:
    """For each block, the calls that can move up to its end and no further."""
    calls = [each for each in function.instructions() if isinstance(each, ir.Call)]
    calls = [call for call in calls if _is_speculatable(call)]
    hoisted: dict[ir.Block, list[ir.Call]] = {}
    if not calls:
        return hoisted
    tree = ir.DominatorTree(function)
    for call in calls:
        operands = [each for each in call.arguments if isinstance(each, ir.Instruction)]
        block = call.block
        while (above := tree.immediate(block)) and all(
            not each.is_terminator and tree.dominates(each.block, above) for each in operands
        ):
            block = above
        if block is not call.block:
            hoisted.setdefault(block, []).append(call)
    return hoisted


def _is_speculatable(call: ir.Call) -> bool:
    callee = call.callee
    return (
        isinstance(callee, ir.Function)
        and callee.has("speculatable")
        and not callee.is_declaration
        and callee.function_type is call.function_type
    )
