"""Oracles for the attributes that count bytes from a pointer. Each has its attribute's name."""

from __future__ import annotations

from attributor import ir
from attributor.interpreter import Access, Free, Pointer, Run

from .calls import Events
from .observations import calls_at, values_at


def initializes(run: Run, argument: ir.Argument, claimed: int) -> Events:
    """What the IR states is left out: the run itself gives that its meaning.

    A call that a `longjmp` leaves must have written the bytes too.
    """
    offsets = {offset for offset in range(claimed.bit_length()) if claimed >> offset & 1}
    stated = argument.attributes.get("initializes", ())
    offsets = {each for each in offsets if not any(low <= each < end for low, end in stated)}
    for call in calls_at(run, argument) if offsets else ():
        start = call.arguments[argument.index]
        missing = set(offsets)
        for access in call.accesses(argument.index):
            assert access.pointer is not None
            first = access.pointer.address - start.address
            touched = missing.intersection(range(first, first + access.size))
            if touched and (access.kind == "read" or access.volatile or access.ordering):
                yield f"{access}, before a plain write of byte {min(touched)}"
            missing -= touched
        if missing and call.ended in ("returned", "jumped"):
            yield f"{call} with byte {min(missing)} not written"


def used_bytes(run: Run, root: ir.Argument | ir.Instruction, count: int) -> Events:
    for seen in values_at(run, root):
        if isinstance(start := seen.value, Pointer) and start.object:
            if isinstance(root, ir.Argument):
                accesses = seen.call.accesses(root.index)
            else:
                accesses = seen.call.accesses_to(start.object)
            for access in accesses:
                if access.pointer and access.object is start.object and not _is_a_marker(access):
                    if access.pointer.address + access.size > start.address + count:
                        yield access


def _is_a_marker(access: Access) -> bool:
    """Whether it stands for the start or the end of an object's life, whatever its size."""
    call = access.activation
    return call.function.name.startswith("llvm.lifetime.") or (
        call.is_external and bool(call.events_of(Free))
    )
