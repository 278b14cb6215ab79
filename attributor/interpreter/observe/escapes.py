"""Which pointers a call leaves where its caller can reach them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ..machine.core import EVERYTHING, Core
from ..values import Byte, Fragment, MemoryObject, Pointer, Value, scalars
from .events import Capture
from .record import Activation


def pointers_in(cells: Iterable[Byte]) -> Iterator[Pointer]:
    held = {id(cell.value): cell.value for cell in cells if type(cell) is Fragment}
    return (value for value in held.values() if type(value) is Pointer)


def record_escapes(core: Core, activation: Activation, first_store: int, result: Value) -> None:
    """Call this once the activation's stack is gone. Its pointer stores start at `first_store`."""
    stores = core.thread.pointer_stores
    returned = [value for value in scalars(result) if type(value) is Pointer]
    if not returned and len(stores) == first_store:
        return
    # Callers go through these again, so drop those that can no longer matter.
    stores[first_store:] = [s for s in dict.fromkeys(stores[first_store:]) if not s[0].is_freed]
    held: dict[MemoryObject, list[Pointer]] = {}
    for target, offset, size in stores[first_store:]:
        held.setdefault(target, []).extend(pointers_in(target.cells[offset : offset + size]))
    pending = [t for t in held if not activation.allocated(t) or t in core.exposed]
    pending += [pointer.object for pointer in returned if pointer.object]
    stored = []
    while pending:
        for pointer in held.pop(pending.pop(), ()):
            stored.append(pointer)
            pending += [pointer.object] if pointer.object else []
    for how, pointers in (("returned", returned), ("stored", stored)):
        for pointer in pointers:
            if pointer.is_based_on(activation):
                core.events.append(Capture(activation, core.at, pointer, EVERYTHING, how))


def observe_reachable(core: Core, roots: Iterable[MemoryObject | None]) -> None:
    """What is left in memory that the outside can reach counts as observed."""
    pending, seen = list(roots), set()
    while pending:
        target = pending.pop()
        if target is None or target in seen or target.is_freed:
            continue
        seen.add(target)
        if Fragment in map(type, target.cells):
            core.observe(tuple(target.cells))
            pending += [pointer.object for pointer in pointers_in(target.cells)]
