"""The modules that interposition would break, and what to tell the user about each."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

from amdgpu.deadlines import solve_to_the_end
from amdgpu.hip.runtime import place_of
from amdgpu.hip.stdpar import allocators, heaps
from amdgpu.hip.stdpar.allocators import is_pinned, is_real_call, replacement_of, users_of
from attributor import ir
from attributor.engine import Query, Solution
from attributor.passes import Context


def refuse_unfit_replacements(moved: Mapping[ir.GlobalValue, ir.Function]) -> None:
    """Every use of an original must be able to take its replacement."""
    for original, replacement in moved.items():
        module, users = original.module, users_of(original)
        convention = original.calling_convention if isinstance(original, ir.Function) else "ccc"
        if users and replacement.calling_convention != convention:
            cause = f"{replacement.name} does not have the calling convention of {original.name}"
            raise module.error(cause, at=replacement)
        for alias in () if allocators.can_be_aliased(replacement) else users:
            if isinstance(alias, ir.GlobalAlias) and alias.uses and alias not in moved:
                raise module.error(
                    f"the alias {alias.reference} of {original.name} cannot be interposed,"
                    f" since {replacement.name} is not defined in this module",
                    at=alias,
                )


def refuse_half_a_heap(originals: Sequence[ir.GlobalValue]) -> None:
    """If a heap's memory comes from replacements, all that takes it back must be replaced too."""
    used = [each for each in originals if not all(map(is_real_call, users_of(each)))]
    for giving, taking in allocators.HEAPS:
        giver = next((each for each in used if each.name in giving and replacement_of(each)), None)
        for taker in used:
            if giver and taker.name in taking and not replacement_of(taker):
                obstacle = f"{allocators.REPLACEMENTS[taker.name]} is missing"
                if is_pinned(taker):
                    obstacle = "its address stands for a hidden function's"
                raise taker.module.error(
                    f"{giver.name} would be interposed, but not {taker.name}, which takes its"
                    f" memory back: {obstacle}",
                    at=taker,
                )


def refuse_faulty_paths(module: ir.Module, context: Context) -> list[str]:
    """Refuse a self-call, and interposed memory that reaches the system's allocator.

    Returns a warning for each pair of functions between which the replacements themselves must
    tell the heaps apart.
    """
    # A deadline must neither let a fault through nor invent one.
    solution = solve_to_the_end(context, module, [heaps.interposed_calls, heaps.same_heap])
    _refuse_self_calls(solution)
    crossings: dict[tuple[str | None, str | None], list[tuple[ir.Instruction, ir.Call]]] = {}
    for call in heaps.releases(solution.program):
        if solution.get(heaps.same_heap, call):
            continue
        release, *_, allocation = solution.why(heaps.same_heap, call).steps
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


def _is_up_to_replacements(call: ir.Call, q: Query) -> bool:
    """Whether a call frees through a replacement, or is a replacement's own, perhaps inlined."""
    return is_real_call(call) or all(
        allocators.is_interposed(q, call, callee)
        or callee.name in allocators.HIDDEN
        or is_pinned(callee)
        for callee in heaps.shown_callees(q, call)
        if allocators.library_name(callee) in allocators.RELEASES_MEMORY
    )


def _refuse_self_calls(solution: Solution) -> None:
    module: ir.Module = solution.program.module
    for name in allocators.REPLACEMENT_NAMES:
        replacement = module.symbol(name)
        if not isinstance(replacement, ir.Function) or replacement.is_declaration:
            continue
        why = solution.why(heaps.interposed_calls, replacement, heaps.never_calls(replacement))
        if not why.holds:
            chain = " -> ".join(step.position.reference for step in why.steps)
            last = why.steps[-1]
            raise module.error(
                f"{name} would call itself: {chain}; {last.reason};"
                f" call a {allocators.PREFIX}hidden_ function there",
                at=last.at,
            )
