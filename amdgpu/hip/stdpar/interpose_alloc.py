"""The `hipstdpar-interpose-alloc` pass."""

from __future__ import annotations

from collections.abc import Container

from amdgpu.hip.runtime import calls_of
from amdgpu.hip.stdpar import allocators, refusals
from amdgpu.hip.stdpar.allocators import HIDDEN, REPLACEMENTS, is_real_call, users_of
from attributor import ir
from attributor.attributes import Edits
from attributor.passes import Context

# LLVM infers these of a caller from what it knows of the C library, which a replacement is not.
_OUTDATED = ("nofree", "nosync")


def interpose_allocations(module: ir.Module, context: Context) -> None:
    functions = (each for each in module.symbols if not isinstance(each, ir.GlobalVariable))
    originals = [each for each in functions if allocators.library_name(each) in REPLACEMENTS]
    moved = {each: found for each in originals if (found := allocators.replacement_of(each))}
    warnings = list(filter(None, map(_why_kept, originals)))
    if allocators.has_replacements(module):
        refusals.refuse_unfit_replacements(moved)
        refusals.refuse_half_a_heap(originals)
        warnings += refusals.refuse_faulty_paths(module, context)
    for warning in warnings:
        context.warn(warning)

    with module.transaction():
        edits = Edits(module)
        _drop_listed_callees(module, moved)
        for original, replacement in moved.items():
            _redirect(original, replacement, edits)
        for name in HIDDEN:
            if isinstance(hidden := module.symbol(name), ir.Function):
                _reveal(hidden)
        edits.apply()


def _why_kept(original: ir.GlobalValue) -> str | None:
    name = original.name
    if allocators.is_pinned(original):
        if all(map(is_real_call, calls_of(original.module, [name]))):
            return None
        return f"{name} cannot be interposed again: its address stands for a hidden function's."
    users = users_of(original)
    if allocators.replacement_of(original) or (users and all(map(is_real_call, users))):
        return None
    return f"{name} cannot be interposed, missing: {REPLACEMENTS[name]}."


def _drop_listed_callees(module: ir.Module, moved: Container[object]) -> None:
    """A pointer that `!callees` says is an original may now be its replacement."""
    for function in module.functions if moved else ():
        for instruction in function.instructions():
            listed = instruction.metadata.get("callees")
            if listed and any(each in moved for each in listed.operands):
                instruction.set_metadata("callees", None)


def _redirect(original: ir.GlobalValue, replacement: ir.Function, edits: Edits) -> None:
    users = users_of(original)
    real_calls = list(filter(is_real_call, calls_of(original.module, [original.name])))
    staying = () if allocators.can_be_aliased(replacement) else users
    aliases = {each: each.aliasee for each in staying if isinstance(each, ir.GlobalAlias)}
    kept = {*real_calls, *aliases}
    moved = [user for user in users if user not in kept]
    if not moved:
        return
    original.replace_uses(replacement)
    for call in real_calls:
        call.set_operand(len(call.operands) - 1, original)
    for alias, aliasee in aliases.items():
        alias.aliasee = aliasee
    for user in moved:
        if isinstance(user, ir.Instruction):
            if isinstance(user, ir.Call) and user.callee is replacement:
                edits.remove(user, "builtin", "memory", "nocallback", *_OUTDATED)
            edits.withdraw(user.function, _OUTDATED, memory=ir.MemoryEffects.ALL)


def _reveal(hidden: ir.Function) -> None:
    """Replace a hidden function by the real one, and mark its users for later runs."""
    module, name = hidden.module, HIDDEN[hidden.name]
    if users := users_of(hidden):
        real = module.symbol(name) or _declare_like(hidden, name)
        if isinstance(real, ir.GlobalVariable):
            raise module.error(f"{hidden.name} stands for {name}, which is a variable", at=real)
        for user in users:
            if isinstance(user, ir.GlobalAlias):
                raise module.error(f"{hidden.name} cannot have an alias", at=user)
        calls = calls_of(module, [hidden.name])
        for call in calls:
            call.attributes = call.attributes.with_(allocators.REAL_ATTRIBUTE)
        if len(calls) < len(hidden.uses):
            allocators.pin(real)
        hidden.replace_uses(real)
    module.erase([hidden])


def _declare_like(hidden: ir.Function, name: str) -> ir.Function:
    real = hidden.module.declare_function(name, hidden.function_type)
    if hidden.is_declaration:  # those of a definition may have been inferred from its body
        real.attributes, real.result_attributes = hidden.attributes, hidden.result_attributes
        for new, old in zip(real.arguments, hidden.arguments, strict=True):
            new.attributes = old.attributes
    return real
