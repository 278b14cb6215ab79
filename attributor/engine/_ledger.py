"""Who read what, turned around, so that an edit can find what it outdates.

Settled nodes and inputs form a graph without cycles once the nodes that were settled together are
taken as one *group*. Each group has a *rank* above those of all that it read.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Iterator
from typing import Any

from attributor.engine._follower import Follower
from attributor.engine._node import InputNode, Node

Item = Node | InputNode

# The first ranks leave room, so that a longer path through edited code seldom moves its readers.
_RANK_GAP = 1 << 10
_WORTH_SPLITTING = 32  # nodes


class Group:
    __slots__ = ("entries", "is_outdated", "rank", "sources")

    def __init__(self, entries: list[Entry], sources: list[Entry], rank: int) -> None:
        self.entries = entries
        self.sources = sources
        self.rank = rank
        self.is_outdated = False


class Entry:
    """A node or an input. One that is being solved again has no group."""

    __slots__ = ("group", "item", "mentions", "places", "readers")

    def __init__(self, item: Item) -> None:
        self.item = item
        self.group: Group | None = None
        self.readers: dict[Group, None] = {}
        self.places: Collection[Hashable] = ()
        self.mentions: Collection[Hashable] = ()


class Ledger:
    def __init__(self, follower: Follower) -> None:
        self.follower = follower
        self.entries: dict[Item, Entry] = {}
        self.by_place: dict[Hashable, dict[Entry, None]] = {}
        # Groups that the next update solves again whatever is edited.
        self.provisional: dict[Group, None] = {}
        self.all_is_provisional = False

    def enter(self, settled: Iterable[Item | list[Node]]) -> None:
        """Take in what was settled outside an update, in the order in which it was."""
        for items in groups_in(settled):
            self.link(items, _RANK_GAP, 0)

    def link(self, items: list[Any], gap: int, least_rank: int) -> Group:
        known, follower = self.entries, self.follower
        entries = [known.get(item) or known.setdefault(item, Entry(item)) for item in items]
        group = Group(entries, [], least_rank)
        for entry in entries:
            entry.group = group
        for entry in entries:
            item = entry.item
            for read in _reads(item):
                source = known[read]
                if source.group is not group and group not in source.readers:
                    assert source.group
                    source.readers[group] = None
                    group.sources.append(source)
                    group.rank = max(group.rank, source.group.rank + gap)
            if isinstance(item, Node):
                position, value = item.position, item.assumed
                if item.history and item.history.cut_off:
                    self.provisional[group] = None
            else:
                position, value = item.key, item.failure.args if item.failure else item.value
            entry.places, entry.mentions = follower.places(position), follower.mentions(value)
            for place in (*entry.places, *entry.mentions):
                self.by_place.setdefault(place, {})[entry] = None
        if self.all_is_provisional:
            self.provisional[group] = None
        return group

    def unlink(self, group: Group) -> None:
        """Forget what a group read. Its entries stay, with their readers."""
        self.provisional.pop(group, None)
        for source in group.sources:
            del source.readers[group]
        for entry in group.entries:
            entry.group = None
            for place in {*entry.places, *entry.mentions}:
                there = self.by_place[place]
                del there[entry]
                if not there:
                    del self.by_place[place]

    def has_cut_off(self) -> bool:
        items = (entry.item for group in self.provisional for entry in group.entries)
        return any(
            isinstance(each, Node) and each.history and each.history.cut_off for each in items
        )

    def keep_below_readers(self, first: Group) -> None:
        pending = [first]
        while pending:
            group = pending.pop()
            for entry in group.entries:
                for reader in entry.readers:
                    if reader.rank <= group.rank:
                        reader.rank = group.rank + 1
                        pending.append(reader)

    def downstream(self, first: Item) -> set[Item]:
        """All that read an item, directly or not."""
        found = set(self.entries[first].readers)
        pending = list(found)
        while pending:
            for entry in pending.pop().entries:
                pending += entry.readers.keys() - found
                found.update(entry.readers)
        return {entry.item for group in found for entry in group.entries}


def groups_in(settled: Iterable[Item | list[Node]]) -> Iterator[list[Any]]:
    """The groups among what the solver has settled, each after all that it rests on."""
    for items in settled:
        if not isinstance(items, list):
            yield [items]
        elif len(items) < _WORTH_SPLITTING:
            yield items
        else:
            yield from _true_cycles(items)


def _true_cycles(nodes: list[Node]) -> Iterator[list[Node]]:
    """Nodes that were solved together need not rest on each other, as few reads decide a loss."""
    import networkx

    number = {node: index for index, node in enumerate(nodes)}
    graph: networkx.DiGraph[int] = networkx.DiGraph()
    graph.add_nodes_from(range(len(nodes)))
    for node, index in number.items():
        graph.add_edges_from((number[each], index) for each in _grounds(node) if each in number)
    cycles = networkx.condensation(graph)
    for cycle in networkx.topological_sort(cycles):
        yield [nodes[index] for index in sorted(cycles.nodes[cycle]["members"])]


def _reads(item: Item) -> Iterable[Item]:
    if isinstance(item, InputNode):
        return item.inputs
    assert item.history
    return (*item.history.inputs, *_grounds(item))


def _grounds(node: Node) -> Iterable[Node]:
    """The nodes that must keep their values for this one to keep its own."""
    history = node.history
    assert history
    if history.final:  # its last run, on settled values, decided it
        return history.reads
    if node.attribute.inductive or history.cut_off or node.assumed != history.given:
        return history.sources
    # It can fall no further, and no read that gave the best value can have made it fall.
    found = {cause.source: None for fall in history.falls for cause in fall.causes if cause.source}
    for fall in history.falls:
        for source, read in fall.reads.items():
            if read.value != source.attribute._best:
                found[source] = None
    return found
