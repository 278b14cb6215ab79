"""What the checks of rules must know about a data-flow analysis."""

from __future__ import annotations

from attributor.dataflow.dense.parts import Part

from .reference import Reversal


def is_rerouted(reversal: Reversal) -> bool:
    """Whether the worse run of an analysis's rule has other edges, contexts or cells to follow.

    Such a rule is monotone in the states that it reads, and so must the user's methods be.
    """
    (checked, _), on_better, on_worse = reversal
    if not isinstance(checked, Part):
        return False
    reads = (*on_better.reads, *on_worse.reads)
    return any(getattr(attribute, "picks_by_state", False) for attribute, _ in reads) or any(
        on_worse.reads.get(fact, value) != value and not getattr(fact[0], "holds_states", False)
        for fact, value in on_better.reads.items()
    )
