"""The `hipstdpar-interpose-alloc` pass."""

from __future__ import annotations

from collections.abc import Iterator

from amdgpu.hip import _allocators, _heaps
from amdgpu.hip._allocators import HIDDEN, REPLACEMENT_NAMES, REPLACEMENTS, wants_real_allocator
from amdgpu.hip._runtime import place_of
from attributor.attributes import Edits, solve
from attributor.engine import Solution
from attributor.ir import (
    Call,
    Function,
    GlobalAlias,
    GlobalValue,
    GlobalVariable,
    Instruction,
    MDNode,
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
    for original in originals:
        users = _users(original)
        is_only_real = users and all(map(wants_real_allocator, users))
        if _allocators.replacement_of(original) is None and not is_only_real:
            missing = REPLACEMENTS[original.name]
            context.warn(f"{original.name} cannot be interposed, missing: {missing}.")
    if _allocators.has_replacements(module):
        solution = solve(
            module,
            (),
            closed_world=context.closed_world,
            call_models=context.call_models,
            virtual_uses=context.virtual_uses,
        )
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


def _self_calls(solution: Solution) -> Iterator[str]:
    for name in REPLACEMENT_NAMES:
        replacement = solution.program.module.symbol(name)
        if isinstance(replacement, Function) and not replacement.is_declaration:
            why = solution.why(
                _heaps.interposed_calls, replacement, _heaps.never_calls(replacement)
            )
            if not why.holds:
                chain = " -> ".join(step.position.reference for step in why.steps)
                last = why.steps[-1]
                yield f"{name} would call itself: {chain}; {last.reason} ({place_of(last.at)})"


def _mixed_heaps(solution: Solution) -> Iterator[str]:
    """One warning for each pair of functions: a missing replacement shows at many calls."""
    found: dict[tuple[str | None, str | None], list[tuple[Instruction, Call]]] = {}
    for call in _heaps.releases(solution.program):
        if not solution.get(_heaps.same_heap, call):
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
    kept = {
        user: list(user.operands)
        for user in users
        # An alias must name a definition.
        if wants_real_allocator(user)
        or (isinstance(user, GlobalAlias) and replacement.is_declaration)
    }
    if len(kept) == len(users):
        return
    original.replace_uses(replacement)
    for user in users:
        if user in kept:
            _restore(user, kept[user])
        elif isinstance(user, Instruction):
            if isinstance(user, Call) and user.callee is replacement:
                edits.remove(user, "memory", *_OUTDATED)
            edits.withdraw(user.function, _OUTDATED, memory=MemoryEffects.ALL)


def _restore(user: Instruction | GlobalValue, operands: list[Value]) -> None:
    if isinstance(user, Instruction):
        for index, operand in enumerate(operands):
            user.set_operand(index, operand)
    elif isinstance(user, GlobalVariable | GlobalAlias):
        setattr(user, "aliasee" if isinstance(user, GlobalAlias) else "initializer", operands[0])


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
            if isinstance(user, Call):  # optimisations keep an attribute, and may drop metadata
                user.attributes = user.attributes.with_(_allocators.REAL_ATTRIBUTE)
            else:
                user.set_metadata(_allocators.REAL_METADATA, MDNode())
        hidden.replace_uses(real)
    module.erase([hidden])


def _declare_like(hidden: Function, name: str) -> Function:
    real = hidden.module.declare_function(name, hidden.function_type)
    if hidden.is_declaration:  # those of a definition may have been inferred from its body
        real.attributes, real.result_attributes = hidden.attributes, hidden.result_attributes
        for new, old in zip(real.arguments, hidden.arguments, strict=True):
            new.attributes = old.attributes
    return real
