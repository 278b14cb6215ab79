"""`loaded_values`: the values that a load may read."""

from __future__ import annotations

from attributor import ir
from attributor.attributes.contents import cells, last_store, tables
from attributor.attributes.contents.held import CONTENTS, Contents, Held, held_value
from attributor.attributes.control import liveness
from attributor.attributes.control.shape import may_repeat, returns_twice
from attributor.attributes.framework.semantics import is_no_object
from attributor.attributes.pointers import known_accesses, objects, pointer_info
from attributor.attributes.pointers.accesses import PROVENANCE, claiming
from attributor.attributes.pointers.addresses import address_of, stripped
from attributor.attributes.value import constants, sources
from attributor.attributes.value.ssa import SlotPhi, ssa_form
from attributor.engine import EMPTY, Ordered, Query, attribute


@attribute(CONTENTS)
def loaded_values(q: Query, load: ir.Load | SlotPhi) -> Contents:
    """The values that a load may read back."""
    q.at = load
    if isinstance(load, SlotPhi) or load in ssa_form(q, load.function).stored:
        return sources.inherit(q, loaded_values, load, lambda value, _: _in_slot(q, value))
    if load.volatile:
        q.give_up("it is volatile")
    held: list[Held] = []
    if found := last_store.last_store(q, load):
        store, is_intact = found
        # It stays a member when others join it, or the rule would not be monotone.
        held += [held_value(store.value, True)] if liveness.is_reached(q, store) else []
        if is_intact:
            return Ordered(held)
    return CONTENTS.of(held + read(q, load.pointer, 0, load.type, load))


def _in_slot(q: Query, value: ir.Value) -> Contents:
    if isinstance(value, SlotPhi):
        return q.get(loaded_values, value)
    return Ordered([held_value(value, True)])


def require_local(q: Query, load: ir.Load) -> None:
    """Give up unless a load reads only constants, and what the same call of its function stored."""
    if load not in ssa_form(q, load.block.function).stored:
        for held in q.require(loaded_values, load) or ():
            if not held.is_local and not isinstance(held.value, ir.Constant):
                q.give_up("it may load a value from another call", at=load)


def read(
    q: Query, pointer: ir.Value, delta: int, type: ir.Type, before: ir.Instruction
) -> list[Held]:
    """What is `delta` bytes past a pointer just before an instruction. Gives up if unknown."""
    layout = q.program.data_layout
    address = address_of(q, pointer)
    held: list[Held] = []
    base = address.base
    is_variable = isinstance(base, ir.Alloca) or (
        isinstance(base, ir.GlobalVariable) and not base.is_constant
    )
    bases = None if is_variable else constants.constants(q, base)
    if bases is not None and all(
        tables.is_table_or_invalid(q, each, pointer, before) for each in bases
    ):
        for table in bases:
            held += map(Held, tables.read(q, stripped(layout, table), address, delta, type))
        return held
    targets = objects.objects_of(q, pointer)
    if targets is None:
        origin = (objects.underlying_objects, base)
        q.give_up("it is not known what the pointer points into", because=origin)
    for found in targets:
        if is_no_object(q, found, before):
            continue
        info = known_accesses.known_accesses(q, found, before)
        if info is None:
            because = (pointer_info.pointer_info, found, claiming(PROVENANCE))
            q.give_up("not all accesses to the object are known", because=because)
        offsets = pointer_info.offsets_of(q, info, found, pointer)
        if isinstance(before, ir.Call) and (info.sites or {}).get((before, ir.READ), EMPTY) is None:
            q.give_up("a call reads it at too many offsets", at=before)
        if offsets is None and not cells.is_aligned(layout, before, type):
            q.give_up("the offset is not known")
        point = before if offsets is not None and _is_ordered(q, found) else None
        for offset in [None] if offsets is None else [each + delta for each in offsets]:
            contents = q.require(cells.contents, cells.Cell(found, offset, type, point))
            held += contents or ()
    return held


def _is_ordered(q: Query, found: ir.Value) -> bool:
    """Whether there is one such object in a call, and its function's blocks order its accesses."""
    if isinstance(found, ir.Argument):
        return not returns_twice(q, found.function)
    return isinstance(found, ir.Instruction) and not may_repeat(q, found.block)
