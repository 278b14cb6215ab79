"""Cutting the record of a long run into parts, so that its size does not grow with the run."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from .events import Access, Computed, Event
from .record import Activation, Run

if TYPE_CHECKING:
    from ..machine.core import Core
    from ..values import MemoryObject


class Parts:
    """Hands the record of a run to `take` whenever it has grown by about `size` events.

    A part is a `Run` that is valid until `take` returns, and the result of the run is the last one.
    Its calls are those in progress and those that ended in it. Its events start with a digest of
    what the calls in progress did before: the latest value of each of their instructions, and one
    of each repeated access to an object that still exists. One `Parts` serves one run.
    """

    def __init__(self, take: Callable[[Run], object], size: int = 1_000_000) -> None:
        self._take, self._size, self._full = take, size, size
        self._notes: dict[Hashable, Any] = {}
        self._has_cut = False

    def _cut_if_full(self, core: Core, steps: int) -> None:
        if len(core.events) >= self._full:
            self._has_cut = True
            record = core.calls, core.events, self._notes, False
            self._take(
                Run("running", None, (), None, False, steps, core.output, (), {}, (), *record)
            )
            _begin_next(core)
            # A large digest is read again with each part, so the parts must outgrow it.
            self._full = len(core.events) + max(self._size, len(core.events))


def _begin_next(core: Core) -> None:
    """Forget the record, but for the calls in progress and a digest of what they have done."""
    frames, log, stores = core.thread.frames, core.events, core.thread.pointer_stores
    running = [frame.activation for frame in frames]
    event_spans = pairwise([*(call.start for call in running), len(log)])
    store_spans = pairwise([*(frame.first_store for frame in frames), len(stores)])
    for call in core.calls:
        if call.ended:
            call.start = call.stop = 0
    events: list[Event] = []
    kept_stores: list[tuple[MemoryObject, int, int]] = []
    for frame, event_span, store_span in zip(frames, event_spans, store_spans, strict=True):
        frame.activation.start, frame.first_store = len(events), len(kept_stores)
        events += _digest(frame.activation, log[slice(*event_span)])
        kept_stores += [s for s in dict.fromkeys(stores[slice(*store_span)]) if not s[0].is_freed]
    core.calls[:], log[:], stores[:] = running, events, kept_stores


def _digest(call: Activation, events: Sequence[Event]) -> Iterator[Event]:
    """The call's latest value of each instruction, and the first of each repeated access."""
    kept: dict[Hashable, Event] = {}
    for event in events:
        if type(event) is Computed:
            if event.activation is call:
                kept[event.instruction] = event
        elif type(event) is Access and not (event.object and event.object.is_freed):
            kept.setdefault(_likeness(event), event)
    return filter(set(kept.values()).__contains__, events)


def _likeness(access: Access) -> Hashable:
    """All that a call in progress can tell about an access."""
    if access.pointer is None:
        return access.kind
    tag = access.pointer._tag
    while tag is not None and tag.activation.ended:
        tag = tag.outer
    return access.kind, access.pointer.address, access.size, access.volatile, tag
