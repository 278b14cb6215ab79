"""Local copies of ODR functions, so that their direct callers may learn from their bodies.

The linker may keep another file's version of an ODR function. That does the same, but may have been
optimised in another way, so no fact about this body need hold of it. It does hold of a local copy.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from math import inf

from attributor import ir
from attributor.engine import Query
from attributor.rewrites.rounds import cost_of
from attributor.rewrites.worth import is_worth_a_copy

_LINKAGES = ("linkonce_odr", "weak_odr")
_LARGEST_SHARE = 0.125  # of the allowance, for one function


def has_odr_functions(module: ir.Module) -> bool:
    return any(each.linkage in _LINKAGES for each in module.functions)


def choose_copies(
    q: Query, callers: list[ir.Function], allowance: float = inf
) -> list[ir.Function]:
    """The ODR functions to copy for some callers. Together they cost no more than the allowance.

    A copy shows little while its callees are opaque, so each comes with all that it leads to and
    that may be copied. The cheapest of those groups go first.
    """
    cost = cache(cost_of)

    @cache
    def is_candidate(function: ir.Function) -> bool:
        is_small = function.linkage in _LINKAGES and cost(function) <= _LARGEST_SHARE * allowance
        return is_small and not q.program.is_final(function) and is_worth_a_copy(q, function)

    @cache
    def callees(function: ir.Function) -> list[ir.Function]:
        return list(filter(is_candidate, _direct_callees(function)))

    chosen: dict[ir.Function, None] = {}

    def group_of(root: ir.Function, limit: float) -> tuple[float, list[ir.Function]]:
        """What choosing a function would add, and its cost, which is infinite over the limit."""
        group, seen, total = [root], {root}, 0
        for function in group:
            if (total := total + cost(function)) > limit:
                return inf, []
            group += [each for each in callees(function) if each not in seen and each not in chosen]
            seen.update(callees(function))
        return total, group

    roots = list(dict.fromkeys(each for caller in callers for each in callees(caller)))
    if allowance < inf:
        roots.sort(key=lambda root: group_of(root, allowance)[0])
    left = allowance
    for root in roots:
        if root not in chosen:
            total, group = group_of(root, left)
            chosen |= dict.fromkeys(group)
            left -= total if group else 0
    return list(chosen)


def _direct_callees(function: ir.Function) -> Iterable[ir.Function]:
    named = (each.callee for each in function.instructions() if isinstance(each, ir.Call))
    return dict.fromkeys(each for each in named if isinstance(each, ir.Function))


def call_local_copies(
    callers: Iterable[ir.Function], copied: Iterable[ir.Function]
) -> dict[ir.Function, ir.Function]:
    """Make an internal copy of each of some functions, and give the copies by their originals.

    The direct calls in `callers` and in the copies go to the copies. The originals keep their other
    uses, and so their addresses. Nothing is checked: see `attributes.can_be_copied`.
    """
    copies = {function: function.clone(f"{function.name}.internalized") for function in copied}
    homes = {*copies.values(), *(each for each in callers if each not in copies)}
    for function, copy in copies.items():
        copy.linkage = "internal"
        for call in ir.direct_calls(function.uses):
            if call.function in homes:
                call.set_operand(-1, copy)
    return copies
