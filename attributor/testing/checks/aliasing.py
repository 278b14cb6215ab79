"""What the checks need to know of `points_to` and `may_alias`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from random import Random
from typing import Any

from attributor import attributes, ir
from attributor.attributes.aliasing import cells
from attributor.engine import Attribute, Query, attribute
from attributor.interpreter import Run

from ..oracles.aliasing import Pair, aliases_in, pointers_at
from .case import Case
from .contributions import Outbox
from .reference import Fact

_ALIASES_ASKED = 24
_OTHERS_ASKED = 4
_FOCUSED_ASKED = 400


def is_bookkeeping(checked: Attribute[Any, Any]) -> bool:
    """Whether it is about the cells of an object, which another schedule may cut differently."""
    if isinstance(checked, Outbox):
        return checked.sender is cells.pointer_flow
    return checked.rule.__module__ == cells.__name__ and checked is not attributes.privacy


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
    random = Random(case.seed)
    aliases = list({pair: None for _, run in case.runs for pair in aliases_in(run, random)})
    most = _FOCUSED_ASKED if case.focus else _ALIASES_ASKED
    random.shuffle(aliases)
    aliases.sort(key=lambda pair: sum(isinstance(each, ir.GetElementPtr) for each in pair))
    asked = aliases[:most]
    case.tally["true aliases asked"] += len(asked)
    crossed = [Pair(one.a, other.b) for one, other in zip(asked, asked[1:], strict=False)]
    return asked + crossed[:_OTHERS_ASKED]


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
