"""`unused` and `callers`: who uses a symbol, not counting users that are themselves unused."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from attributor.engine import FLAG, CappedSet, Ordered, Query, attribute
from attributor.portable.protocol import Mention, checked


def live_mentions(q: Query, symbol: Any, mentions: Iterable[Mention]) -> Iterator[Mention]:
    """Those mentions of a symbol whose owner is used. Gives up if a virtual use may appear."""
    q.exclude_virtual_uses(symbol)
    for mention in mentions:
        if mention.owner is None or not q.get(unused, mention.owner):
            q.at = mention.at
            yield mention


@attribute(FLAG, positions=lambda program: checked(program).deletable())
def unused(q: Query, symbol: Any) -> bool:
    """The symbol has no live or virtual use, so it can be deleted."""
    for _ in live_mentions(q, symbol, checked(q.program).uses(q, symbol)):
        q.give_up("it is used")
    return True


@attribute(CappedSet[Mention](), positions=lambda program: checked(program).flag_positions())
def callers(q: Query, function: Any) -> frozenset[Mention] | None:
    """The live calls of the function."""
    calls = []
    for mention in live_mentions(q, function, checked(q.program).uses(q, function)):
        if not mention.is_call:
            q.give_up("its address is taken")
        calls.append(mention)
    return Ordered(calls)
