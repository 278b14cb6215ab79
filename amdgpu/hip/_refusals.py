"""The modules that interposition would break, and what to tell the user about each."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

from amdgpu.hip import _allocators, _heaps
from amdgpu.hip._allocators import (
    HIDDEN,
    REPLACEMENT_NAMES,
    REPLACEMENTS,
    is_pinned,
    is_real_call,
    replacement_of,
    users_of,
)
from amdgpu.hip._runtime import place_of
from attributor.engine import Query, Solution
from attributor.ir import Call, Function, GlobalAlias, GlobalValue, Instruction, Module
from attributor.passes import Context


def refuse_unfit_replacements(moved: Mapping[GlobalValue, Function]) -> None:
    """Every use of an original must be able to take its replacement."""
    for original, replacement in moved.items():
        module, users = original.module, users_of(original)
        convention = original.calling_convention if isinstance(original, Function) else "ccc"
        if users and replacement.calling_convention != convention:
            cause = f"{replacement.name} does not have the calling convention of {original.name}"
            raise module.error(cause, at=replacement)
        for alias in () if _allocators.can_be_aliased(replacement) else users:
            if isinstance(alias, GlobalAlias) and alias.uses and alias not in moved:
                raise module.error(
                    f"the alias {alias.reference} of {original.name} cannot be interposed,"
                    f" since {replacement.name} is not defined in this module",
                    at=alias,
                )


def refuse_half_a_heap(originals: Sequence[GlobalValue]) -> None:
    """If a heap's memory comes from replacements, all that takes it back must be replaced too."""
    used = [each for each in originals if not all(map(is_real_call, users_of(each)))]
    for giving, taking in _allocators.HEAPS:
        giver = next((each for each in used if each.name in giving and replacement_of(each)), None)
        for taker in used:
            if giver and taker.name in taking and not replacement_of(taker):
                obstacle = f"{REPLACEMENTS[taker.name]} is missing"
                if is_pinned(taker):
                    obstacle = "its address stands for a hidden function's"
                raise taker.module.error(
                    f"{giver.name} would be interposed, but not {taker.name}, which takes its"
                    f" memory back: {obstacle}",
                    at=taker,
                )


def refuse_faulty_paths(module: Module, context: Context) -> list[str]:
    """Refuse a self-call, and interposed memory that reaches the system's allocator.

    Returns a warning for each pair of functions between which the replacements themselves must
    tell the heaps apart.
    """
    seeds = [_heaps.interposed_calls, _heaps.same_heap]
    solution = context.solve(module, seeds)
    if not solution.complete:  # a deadline must neither let a fault through nor invent one
        solution = context.solve(module, seeds, monitor=None)
    _refuse_self_calls(solution)
    crossings: dict[tuple[str | None, str | None], list[tuple[Instruction, Call]]] = {}
    for call in _heaps.releases(solution.program):
        if solution.get(_heaps.same_heap, call):
            continue
        release, *_, allocation = solution.why(_heaps.same_heap, call).steps
        if not solution.ask(partial(_is_up_to_replacements, call)):
            raise module.error(
                f"memory would be freed on the wrong heap: {allocation.reason}"
                f" ({place_of(allocation.at)}), but {release.reason}",
                at=call,
            )
        crossings.setdefault((allocation.reason, release.reason), []).append((allocation.at, call))
    warnings = []
    for (allocator, releaser), ((source, call), *others) in crossings.items():
        more = f" and {len(others)} more" if others else ""
        warnings.append(
            f"the replacements must tell the heaps apart: {allocator} ({place_of(source)}),"
            f" but {releaser} ({place_of(call)}{more})"
        )
    return warnings


def _is_up_to_replacements(call: Call, q: Query) -> bool:
    """Whether a call frees through a replacement, or is a replacement's own, perhaps inlined."""
    return is_real_call(call) or all(
        _allocators.is_interposed(q, call, callee) or callee.name in HIDDEN or is_pinned(callee)
        for callee in _heaps.shown_callees(q, call)
        if _allocators.library_name(callee) in _allocators.RELEASES_MEMORY
    )


def _refuse_self_calls(solution: Solution) -> None:
    module: Module = solution.program.module
    for name in REPLACEMENT_NAMES:
        replacement = module.symbol(name)
        if not isinstance(replacement, Function) or replacement.is_declaration:
            continue
        why = solution.why(_heaps.interposed_calls, replacement, _heaps.never_calls(replacement))
        if not why.holds:
            chain = " -> ".join(step.position.reference for step in why.steps)
            last = why.steps[-1]
            raise module.error(
                f"{name} would call itself: {chain}; {last.reason};"
                f" call a {_allocators.PREFIX}hidden_ function there",
                at=last.at,
            )
