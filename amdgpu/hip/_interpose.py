"""The `hipstdpar-interpose-alloc` pass."""

from __future__ import annotations

from collections.abc import Iterator

from amdgpu.hip import _allocators, _heaps
from amdgpu.hip._allocators import HIDDEN, REPLACEMENT_NAMES, REPLACEMENTS, is_real_call
from amdgpu.hip._runtime import calls_of, place_of
from attributor.attributes import Edits
from attributor.engine import Solution
from attributor.ir import (
    Call,
    Function,
    GlobalAlias,
    GlobalValue,
    GlobalVariable,
    Instruction,
    MemoryEffects,
    Module,
    Value,
)
from attributor.passes import Context

# LLVM infers these of a caller from what it knows of the C library, which a replacement is not.
_OUTDATED = ("nofree", "nosync")


def interpose_allocations(module: Module, context: Context) -> None:
    originals = [
        symbol
        for symbol in module.symbols
        if symbol.name in REPLACEMENTS and isinstance(symbol, Function | GlobalAlias)
    ]
    for warning in filter(None, map(_why_kept, originals)):
        context.warn(warning)
    if _allocators.has_replacements(module):
        solution = context.solve(module, ())
        for warning in (*_self_calls(solution), *_mixed_heaps(solution)):
            context.warn(warning)

    with module.transaction():
        edits = Edits(module)
        for original in originals:
            if replacement := _allocators.replacement_of(original):
                _redirect(original, replacement, edits)
        for name in HIDDEN:
            if isinstance(hidden := module.symbol(name), Function):
                _reveal(hidden)
        edits.apply()


def _why_kept(original: GlobalValue) -> str | None:
    name = original.name
    if _allocators.is_pinned(original):
        if all(map(is_real_call, calls_of(original.module, [name]))):
            return None
        return f"{name} cannot be interposed again: its address stands for a hidden function's."
    users = _users(original)
    if _allocators.replacement_of(original) or (users and all(map(is_real_call, users))):
        return None
    return f"{name} cannot be interposed, missing: {REPLACEMENTS[name]}."


def _self_calls(solution: Solution) -> Iterator[str]:
    for name in REPLACEMENT_NAMES:
        replacement = solution.program.module.symbol(name)
        if isinstance(replacement, Function) and not replacement.is_declaration:
            why = solution.why(
                _heaps.interposed_calls, replacement, _heaps.never_calls(replacement)
            )
            if not why.holds and solution.complete:
                chain = " -> ".join(step.position.reference for step in why.steps)
                last = why.steps[-1]
                yield f"{name} would call itself: {chain}; {last.reason} ({place_of(last.at)})"


def _mixed_heaps(solution: Solution) -> Iterator[str]:
    """One warning for each pair of functions: a missing replacement shows at many calls."""
    found: dict[tuple[str | None, str | None], list[tuple[Instruction, Call]]] = {}
    for call in _heaps.releases(solution.program):
        if not solution.get(_heaps.same_heap, call) and solution.complete:
            release, *_, allocation = solution.why(_heaps.same_heap, call).steps
            found.setdefault((allocation.reason, release.reason), []).append((allocation.at, call))
    for (allocator, releaser), ((source, call), *others) in found.items():
        more = f" and {len(others)} more" if others else ""
        yield (
            f"memory may be freed on the wrong heap: {allocator} ({place_of(source)}),"
            f" but {releaser} ({place_of(call)}{more})"
        )


def _users(symbol: GlobalValue) -> list[Instruction | GlobalValue]:
    """The instructions and globals that name a symbol, also inside a constant."""
    found: dict[Instruction | GlobalValue, None] = {}
    pending: list[Value] = [symbol]
    seen = set(pending)
    for value in pending:
        for use in value.uses:
            if isinstance(use.user, Instruction | GlobalValue):
                found[use.user] = None
            elif use.user not in seen:
                seen.add(use.user)
                pending.append(use.user)
    return list(found)


def _redirect(original: GlobalValue, replacement: Function, edits: Edits) -> None:
    users = _users(original)
    real_calls = list(filter(is_real_call, calls_of(original.module, [original.name])))
    # An alias must name a definition.
    aliases = {
        user: user.aliasee
        for user in users
        if isinstance(user, GlobalAlias) and replacement.is_declaration
    }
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
        if isinstance(user, Instruction):
            if isinstance(user, Call) and user.callee is replacement:
                edits.remove(user, "memory", *_OUTDATED)
            edits.withdraw(user.function, _OUTDATED, memory=MemoryEffects.ALL)


def _reveal(hidden: Function) -> None:
    """Replace a hidden function by the real one, and mark its users for later runs."""
    module, name = hidden.module, HIDDEN[hidden.name]
    if users := _users(hidden):
        real = module.symbol(name) or _declare_like(hidden, name)
        if isinstance(real, GlobalVariable):
            raise module.error(f"{hidden.name} stands for {name}, which is a variable", at=real)
        for user in users:
            if isinstance(user, GlobalAlias):
                raise module.error(f"{hidden.name} cannot have an alias", at=user)
        calls = calls_of(module, [hidden.name])
        for call in calls:
            call.attributes = call.attributes.with_(_allocators.REAL_ATTRIBUTE)
        if len(calls) < len(hidden.uses):
            _allocators.pin(real)
        hidden.replace_uses(real)
    module.erase([hidden])


def _declare_like(hidden: Function, name: str) -> Function:
    real = hidden.module.declare_function(name, hidden.function_type)
    if hidden.is_declaration:  # those of a definition may have been inferred from its body
        real.attributes, real.result_attributes = hidden.attributes, hidden.result_attributes
        for new, old in zip(real.arguments, hidden.arguments, strict=True):
            new.attributes = old.attributes
    return real
