"""Happens-before by vector clocks, which shows a race whichever order the threads ran in."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from attributor import ir

from ..errors import Stop
from ..values import Pointer
from .events import place

ACQUIRING = frozenset(["acquire", "acq_rel", "seq_cst"])
RELEASING = frozenset(["release", "acq_rel", "seq_cst"])

_Clock = tuple[int, ...]


class _Use(NamedTuple):
    thread: int
    time: int
    is_atomic: bool
    instruction: ir.Instruction | None


def _join(left: _Clock, right: _Clock) -> _Clock:
    return tuple(map(max, left, right))


class Clocks:
    def __init__(self, threads: int) -> None:
        self._zero: _Clock = (0,) * threads
        self._now = [self._zero] * threads
        self._at_release_fence = [self._zero] * threads
        self._for_acquire_fence = [self._zero] * threads
        self._published: dict[int, _Clock] = {}  # by address
        self._locks: dict[Hashable, _Clock] = {}
        # By address, then by thread and atomicity. Addresses are never reused.
        self._reads: dict[int, dict[tuple[int, bool], _Use]] = {}
        self._writes: dict[int, dict[tuple[int, bool], _Use]] = {}
        self._last_output = (0, 0)
        for thread in range(threads):
            self._advance(thread)

    def _advance(self, thread: int) -> None:
        now = self._now[thread]
        self._now[thread] = (*now[:thread], now[thread] + 1, *now[thread + 1 :])

    def access(
        self,
        thread: int,
        kind: str,
        pointer: Pointer,
        size: int,
        is_atomic: bool,
        at: ir.Instruction | None,
    ) -> None:
        now = self._now[thread]
        use = _Use(thread, now[thread], is_atomic, at)
        rivals = [("write", self._writes), *[("read", self._reads)] * (kind == "write")]
        own = self._writes if kind == "write" else self._reads
        for address in range(pointer.address, pointer.address + size):
            for rival_kind, uses in rivals:
                for earlier in uses[address].values() if address in uses else ():
                    if earlier.time > now[earlier.thread] and not (is_atomic and earlier.is_atomic):
                        raise Stop(
                            "race",
                            "race",
                            f"nothing orders the {rival_kind} of {pointer} by thread "
                            f"{earlier.thread} {place(earlier.instruction, None)} "
                            f"and a {kind} by thread {thread}",
                        )
                if kind == "write" and not is_atomic:  # whatever follows this follows those
                    uses.pop(address, None)
            own.setdefault(address, {})[thread, is_atomic] = use

    def atomic_read(self, thread: int, address: int, ordering: str) -> None:
        clocks = self._now if ordering in ACQUIRING else self._for_acquire_fence
        clocks[thread] = _join(clocks[thread], self._published.get(address, self._zero))

    def atomic_write(self, thread: int, address: int, ordering: str, is_update: bool) -> None:
        """An update continues the release sequence that a plain store would end."""
        clock = (self._now if ordering in RELEASING else self._at_release_fence)[thread]
        earlier = self._published.get(address, self._zero) if is_update else self._zero
        self._published[address] = _join(clock, earlier)
        self._advance(thread)

    def fence(self, thread: int, ordering: str) -> None:
        if ordering in ACQUIRING:
            self._now[thread] = _join(self._now[thread], self._for_acquire_fence[thread])
        if ordering in RELEASING:
            self._at_release_fence[thread] = self._now[thread]
            self._advance(thread)

    def exchange(self, thread: int, key: Hashable) -> None:
        joined = _join(self._now[thread], self._locks.get(key, self._zero))
        self._now[thread] = self._locks[key] = joined
        self._advance(thread)

    def meet(self, threads: Iterable[int]) -> None:
        """All that these threads have done comes before all that they will do."""
        threads = list(threads)
        joined = tuple(map(max, self._zero, *(self._now[thread] for thread in threads)))
        for thread in threads:
            self._now[thread] = joined
            self._advance(thread)

    def follows_last_output(self, thread: int) -> bool:
        (other, time), self._last_output = self._last_output, (thread, self._now[thread][thread])
        return time <= self._now[thread][other]
