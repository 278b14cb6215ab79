"""What the checks need to know of `points_to` and `may_alias`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from random import Random
from typing import Any

from attributor import attributes, ir
from attributor.attributes.aliasing import cells
from attributor.attributes.aliasing.refining import changes
from attributor.attributes.aliasing.refining.history import held
from attributor.attributes.aliasing.refining.survey import is_surveyed
from attributor.attributes.aliasing.refining.values import refined_points_to
from attributor.attributes.aliasing.targets import MERGED
from attributor.engine import Attribute, Query, attribute
from attributor.interpreter import Run

from ..oracles.aliasing import Pair, aliases_in, aliases_of_origins, pointers_at
from .case import Case
from .contributions import Outbox
from .reference import Fact, Reversal

_ORIGINS_ASKED = 40
_ALIASES_ASKED = 16
_OTHERS_ASKED = 4
_FOCUSED_ASKED = 200
_SUMMARIES = (
    changes.written_directly,
    changes.followed_callees,
    changes.written_during,
    changes.written_from_outside,
)
_FALLING_LATER = (refined_points_to, held, cells.readable)


def is_bookkeeping(checked: Attribute[Any, Any]) -> bool:
    """Whether it may keep traces of the way to the fixpoint, which change no answer.

    An access whose offsets widen moves on to other cells, and one through a merged pointer has no
    cells or callees at all. What it sent to the earlier ones stays.
    """
    if isinstance(checked, Outbox):
        return checked.sender is cells.pointer_flow
    is_private = checked.contributor is cells.pointer_flow and checked is not attributes.privacy
    return is_private or checked in (cells.readable, cells.privacy_of_contents, *_SUMMARIES)


def is_passing(reversal: Reversal) -> bool:
    """Whether the worse run has moved on to other cells, or has seen a set become merged.

    Those cells get their contents, and that set's objects lose their privacy, only in later runs.
    """
    (checked, _), on_better, on_worse = reversal
    if (isinstance(checked, Outbox) and is_bookkeeping(checked)) or _is_impossible(reversal):
        return True
    return any(
        on_worse.reads[fact] is MERGED and value is not MERGED and fact[0] is attributes.points_to
        if fact in on_worse.reads
        else is_bookkeeping(fact[0])
        for fact, value in on_better.reads.items()
    )


def _is_impossible(reversal: Reversal) -> bool:
    """Whether a fact has fallen that is final by the time that a refined rule reads it."""
    _, on_better, on_worse = reversal
    is_refined = any(fact[0] is is_surveyed and holds for fact, holds in on_worse.reads.items())
    return is_refined and any(
        on_worse.reads.get(fact, value) != value and fact[0] not in _FALLING_LATER
        for fact, value in on_better.reads.items()
    )


class _Answers:
    best, worst = False, True
    meet, join = staticmethod(max), staticmethod(min)


_ANSWERS: Any = _Answers()


@attribute(_ANSWERS)
def may_alias(q: Query, pair: Pair) -> bool:
    """The query as an attribute, so that every check applies to it."""
    return attributes.may_alias(q, *pair)


def pairs_to_ask(case: Case) -> list[Pair]:
    """Only a pair that aliases in some run can be denied wrongly, so most are such pairs."""
    runs = [run for _, run in case.runs]
    asked = true_aliases(runs, Random(case.seed), _FOCUSED_ASKED if case.focus else None)
    case.tally["true aliases asked"] += len(asked)
    crossed = [Pair(one.a, other.b) for one, other in pairwise(asked)]
    return asked + crossed[:_OTHERS_ASKED]


def true_aliases(runs: Sequence[Run], random: Random, most: int | None = None) -> list[Pair]:
    """A sample of the pairs that aliased in these runs, with `most` of each sort."""

    def some(pairs: Iterable[Pair], count: int) -> list[Pair]:
        distinct = list(dict.fromkeys(pairs))
        return random.sample(distinct, min(len(distinct), most or count))

    return [
        *some((pair for run in runs for pair in aliases_of_origins(run)), _ORIGINS_ASKED),
        *some((pair for run in runs for pair in aliases_in(run, random)), _ALIASES_ASKED),
    ]


def count_precise(claims: Iterable[tuple[Fact, Any]], runs: Sequence[Run]) -> Counter[str]:
    """How many loaded pointers had an object in some run, and how many of them a precise set."""
    reached = [
        targets
        for (checked, at), targets in claims
        if checked is attributes.points_to and isinstance(at, ir.Load)
        if any(any(pointers_at(run, at)) for run in runs)
    ]
    precise = sum(attributes.UNKNOWN not in targets for targets in reached)
    return +Counter({"loaded pointers": len(reached), "loaded pointers, none unknown": precise})
