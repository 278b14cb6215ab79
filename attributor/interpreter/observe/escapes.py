"""Which pointers a call leaves where its caller can reach them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from attributor.graphs import closure

from ..machine.core import EVERYTHING, Core
from ..values import Byte, Fragment, MemoryObject, Pointer, Value, scalars
from .events import Capture
from .record import Activation


def _pointers_in(cells: Iterable[Byte]) -> Iterator[Pointer]:
    held = {id(cell.value): cell.value for cell in cells if type(cell) is Fragment}
    return (value for value in held.values() if type(value) is Pointer)


def record_escapes(core: Core, activation: Activation, first_store: int, result: Value) -> None:
    """Record what got out of a call whose stack is gone. Its stores start at `first_store`."""
    stores = core.thread.pointer_stores
    returned = [value for value in scalars(result) if type(value) is Pointer]
    if not returned and len(stores) == first_store:
        return
    # Callers go through these again, so drop those that can no longer matter.
    stores[first_store:] = [s for s in dict.fromkeys(stores[first_store:]) if not s[0].is_freed]
    held: dict[MemoryObject, list[Pointer]] = {}
    for target, offset, size in stores[first_store:]:
        held.setdefault(target, []).extend(_pointers_in(target.cells[offset : offset + size]))
    roots = [t for t in held if not activation.allocated(t) or t in core.exposed]
    reached = closure([*roots, *_objects(returned)], lambda each: _objects(held.get(each, ())))
    stored = [pointer for target in reached for pointer in held.get(target, ())]
    for how, pointers in (("returned", returned), ("stored", stored)):
        for pointer in pointers:
            if pointer.is_based_on(activation):
                core.events.append(Capture(activation, core.at, pointer, EVERYTHING, how))


def observe_reachable(core: Core, roots: Iterable[MemoryObject | None]) -> None:
    """Note the choices that are left in the memory that the outside can reach from `roots`."""

    def held_by(target: MemoryObject) -> list[MemoryObject]:
        if target.is_freed or Fragment not in map(type, target.cells):
            return []
        core.observe(tuple(target.cells))
        return _objects(_pointers_in(target.cells))

    closure(filter(None, roots), held_by)


def _objects(pointers: Iterable[Pointer]) -> list[MemoryObject]:
    return [pointer.object for pointer in pointers if pointer.object]
