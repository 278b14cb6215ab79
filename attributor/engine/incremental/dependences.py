"""The recorded reads, turned around so that an edit can find what it outdates.

Nodes that read each other in a cycle form a group, and every other record is a group by itself.
Each group has a rank above those of all the groups that it read.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from heapq import heapify, heappop, heappush
from itertools import count

from attributor.engine.contributions import takes_part
from attributor.engine.explain.recorder import Recorder
from attributor.engine.explain.records import History, Record
from attributor.engine.incremental.follower import Follower
from attributor.graphs import components

# The first ranks leave room, so that a longer path through edited code seldom moves its readers.
_RANK_GAP = 1 << 10


class Group:
    """Entries that are outdated, and solved again, together."""

    __slots__ = ("entries", "is_replayable", "outdated", "rank")

    def __init__(self, records: list[Record], rank: int = 0) -> None:
        self.entries: dict[Entry, None] = {}
        self.rank = rank
        self.outdated: list[Entry] = []
        self.is_replayable = len(records) > 1 and move_alike(records)

    def sources(self) -> Iterator[Group | None]:
        return (s.group for entry in self.entries for s in entry.sources if s.group is not self)


class Entry:
    """A record with its readers and its places. One that is being solved again has no group."""

    __slots__ = ("group", "mentions", "places", "readers", "record", "serial", "sources")

    def __init__(self, record: Record, serial: int) -> None:
        self.record = record
        self.serial = serial  # an order that is the same in every process
        self.group: Group | None = None
        self.readers: dict[Entry, None] = {}
        self.sources: Collection[Entry] = ()
        self.places: Collection[Hashable] = ()
        self.mentions: Collection[Hashable] = ()


class Dependences:
    """The entries of a solution, by their records and by the places that they depend on."""

    def __init__(self, recorder: Recorder, follower: Follower) -> None:
        self._recorder, self.follower = recorder, follower
        self.entries: dict[Record, Entry] = {}
        self.by_place: defaultdict[Hashable, dict[Entry, None]] = defaultdict(dict)
        self.distrusted: dict[Entry, None] = {}  # the next update solves these whatever is edited
        self.distrusts_new = False
        self._serials = count()

    def add(self, records: list[Record]) -> None:
        """Take in what was solved outside an update."""
        for members in in_groups(records):
            self.link(members, Group(members), _RANK_GAP)

    def link(self, records: list[Record], group: Group, gap: int) -> None:
        """Put records into a group, and raise it by `gap` above all that they read."""
        entries = self.entries
        for record in records:
            if record not in entries:
                entries[record] = Entry(record, next(self._serials))
            entries[record].group = group
        for record in records:
            entry = entries[record]
            group.entries[entry] = None
            entry.sources = [entries[source] for source in record.sources()]
            for source in entry.sources:
                source.readers[entry] = None
                if source.group and source.group is not group:
                    group.rank = max(group.rank, source.group.rank + gap)
            if not entry.places:
                self._locate(entry)
            if self.distrusts_new or record.is_cut_off:
                self.distrusted[entry] = None

    def unlink(self, entry: Entry) -> None:
        """Forget what an entry read. It keeps its readers."""
        assert entry.group
        del entry.group.entries[entry]
        self.distrusted.pop(entry, None)
        for source in entry.sources:
            del source.readers[entry]
        entry.group, entry.sources = None, ()

    def _locate(self, entry: Entry) -> None:
        record, seen = entry.record, self._recorder.value(entry.record)
        if isinstance(seen, BaseException):
            seen = seen.args
        elif isinstance(record, History) and (earlier := record.earlier_values()):
            seen = [seen, *earlier]
        entry.places = self.follower.places(record.key)
        entry.mentions = self.follower.mentions(seen)
        for place in (*entry.places, *entry.mentions):
            self.by_place[place][entry] = None

    def dislocate(self, entry: Entry) -> None:
        """Forget where an entry lies and what it mentions."""
        for place in {*entry.places, *entry.mentions}:
            del self.by_place[place][entry]
            if not self.by_place[place]:
                del self.by_place[place]
        entry.places = entry.mentions = ()

    def restore_ranks(self, relinked: Iterable[Entry]) -> None:
        """Raise the readers of entries that may have risen. The lowest go first, mostly once."""
        pending = [(each.group.rank, each.serial, each) for each in set(relinked) if each.group]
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


def in_groups(records: list[Record]) -> list[list[Record]]:
    """Records that were solved together, grouped by their cycles, with sources before readers."""
    among = set(records)
    return components(records, lambda record: filter(among.__contains__, record.sources()))


def move_alike(records: Collection[Record]) -> bool:
    """Whether the values came from plain falls alone, or from plain rises alone."""
    plain = [r for r in records if isinstance(r, History) and not r.is_cut_off]
    plain = [each for each in plain if not takes_part(each.node)]
    kinds = [each.node.is_inductive for each in plain if not each.node.definition.widen]
    return len(kinds) == len(records) and len(set(kinds)) < 2
