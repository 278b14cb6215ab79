"""Who read what, turned around, so that an edit can find what it outdates.

Settled nodes and inputs form a graph without cycles once the nodes that were settled together are
taken as one *group*. Each group has a *rank* above those of all that it read.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from heapq import heapify, heappop, heappush
from itertools import count
from typing import Any

from attributor.engine._follower import Follower
from attributor.engine._node import InputNode, Node

Item = Node | InputNode

# The first ranks leave room, so that a longer path through edited code seldom moves its readers.
_RANK_GAP = 1 << 10

FALLS, RISES = 1, 2


class Group:
    __slots__ = ("entries", "moves", "outdated", "rank")

    def __init__(self, rank: int = 0) -> None:
        self.entries: dict[Entry, None] = {}
        self.rank = rank
        self.outdated: list[Entry] | None = None
        # What its values came from. If it is falls alone, or rises alone, it can be replayed.
        self.moves = 0

    def sources(self) -> Iterator[Group | None]:
        for entry in self.entries:
            yield from (each.group for each in entry.sources if each.group is not self)


class Entry:
    """A node or an input. One that is being solved again has no group."""

    __slots__ = ("group", "item", "mentions", "places", "readers", "serial", "sources")

    def __init__(self, item: Item, serial: int) -> None:
        self.item = item
        self.serial = serial  # an order that is the same in every process
        self.group: Group | None = None
        self.readers: dict[Entry, None] = {}
        self.sources: Collection[Entry] = ()
        self.places: Collection[Hashable] = ()
        self.mentions: Collection[Hashable] = ()


class Ledger:
    def __init__(self, follower: Follower) -> None:
        self.follower = follower
        self.entries: dict[Item, Entry] = {}
        self.by_place: dict[Hashable, dict[Entry, None]] = {}
        # What the next update solves again whatever is edited.
        self.provisional: dict[Entry, None] = {}
        self.all_is_provisional = False
        self._serials = count()

    def enter(self, settled: Iterable[Item | list[Node]]) -> None:
        """Take in what was settled outside an update, in the order in which it was."""
        for items in settled:
            self.link(items if isinstance(items, list) else [items], Group(), _RANK_GAP)

    def link(self, items: list[Any], group: Group, gap: int) -> None:
        known = self.entries
        entries = [
            known.get(item) or known.setdefault(item, Entry(item, next(self._serials)))
            for item in items
        ]
        for entry in entries:
            entry.group = group
            group.entries[entry] = None
        for entry in entries:
            entry.sources = [known[read] for read in _reads(entry.item)]
            for source in entry.sources:
                source.readers[entry] = None
                if (below := source.group) is not group:
                    assert below
                    group.rank = max(group.rank, below.rank + gap)
            if not entry.places:
                self._locate(entry)
            item = entry.item
            is_cut_off = _is_cut_off(item)
            if is_cut_off or self.all_is_provisional:
                self.provisional[entry] = None
            if isinstance(item, InputNode) or item.attribute.widen or is_cut_off:
                group.moves = FALLS | RISES
            else:
                group.moves |= RISES if item.is_inductive else FALLS

    def _locate(self, entry: Entry) -> None:
        item, follower = entry.item, self.follower
        if isinstance(item, Node):
            assert item.history
            entry.places = follower.places(item.position)
            # On a cycle, readers saw the values on the way too.
            moves = () if item.history.final else item.history.moves
            seen = [item.assumed, *(move.value for move in moves)] if moves else item.assumed
        else:
            entry.places = follower.places(item.key)
            seen = item.failure.args if item.failure else item.value
        entry.mentions = follower.mentions(seen)
        for place in (*entry.places, *entry.mentions):
            self.by_place.setdefault(place, {})[entry] = None

    def unlink(self, entry: Entry) -> None:
        """Forget what an entry read. It keeps its readers."""
        assert entry.group
        del entry.group.entries[entry]
        entry.group = None
        self.provisional.pop(entry, None)
        for source in entry.sources:
            del source.readers[entry]
        entry.sources = ()

    def dislocate(self, entry: Entry) -> None:
        """Forget where an entry lies and what it names."""
        for place in {*entry.places, *entry.mentions}:
            there = self.by_place[place]
            del there[entry]
            if not there:
                del self.by_place[place]
        entry.places = entry.mentions = ()

    def has_cut_off(self) -> bool:
        return any(_is_cut_off(entry.item) for entry in self.provisional)

    def restore_ranks(self, relinked: Iterable[Entry]) -> None:
        """Raise the readers of entries that may have risen. The lowest go first, mostly once."""
        pending = [(each.group.rank, each.serial, each) for each in relinked if each.group]
        heapify(pending)
        waiting = {entry for _, _, entry in pending}
        while pending:
            entry = heappop(pending)[2]
            waiting.discard(entry)
            assert entry.group
            for reader in entry.readers:
                above = reader.group
                if above and above is not entry.group and above.rank <= entry.group.rank:
                    for each in above.entries.keys() - waiting:
                        heappush(pending, (above.rank, each.serial, each))
                    waiting.update(above.entries)
                    above.rank = entry.group.rank + 1

    def downstream(self, first: Item) -> list[Item]:
        """All that read an item, directly or not."""
        return self._closure([first], lambda entry: entry.readers)[1:]

    def upstream(self, items: Iterable[Item]) -> list[Item]:
        """Some items, and all that they read, directly or not."""
        return self._closure(items, lambda entry: entry.sources)

    def _closure(
        self, items: Iterable[Item], step: Callable[[Entry], Iterable[Entry]]
    ) -> list[Item]:
        found = [self.entries[item] for item in items]
        seen = set(found)
        for entry in found:
            fresh = [each for each in step(entry) if each not in seen]
            seen.update(fresh)
            found += fresh
        return [entry.item for entry in found]


def _is_cut_off(item: Item) -> bool:
    return isinstance(item, Node) and item.history is not None and item.history.cut_off


def _reads(item: Item) -> Iterable[Item]:
    if isinstance(item, InputNode):
        return item.inputs
    history = item.history
    assert history
    # A last run on settled values alone decides the value. On a cycle every run had a part in it.
    return (*history.inputs, *(history.reads if history.final else history.sources))
