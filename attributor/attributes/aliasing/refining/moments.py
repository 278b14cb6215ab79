"""A cell at one moment, and what can be told of it without walking."""

from __future__ import annotations

from typing import NamedTuple

from attributor import ir
from attributor.attributes.aliasing import cells
from attributor.attributes.aliasing import points_to as coarse
from attributor.attributes.aliasing.callees import may_share_new
from attributor.attributes.aliasing.cells import Cell, Privacy
from attributor.attributes.aliasing.overlap import may_stand_for
from attributor.attributes.aliasing.refining import (
    changes,
    contexts,
    instances,
)
from attributor.attributes.aliasing.refining.contexts import Context
from attributor.attributes.aliasing.refining.places import Place
from attributor.attributes.aliasing.targets import (
    MERGED,
    NOWHERE,
    OUTSIDE,
    UNKNOWN,
    Object,
    Targets,
)
from attributor.attributes.control.shape import (
    returns_twice,
)
from attributor.attributes.framework.positions import describe
from attributor.engine import Query


class Moment(NamedTuple):
    """A cell just before an instruction runs. `place` is where it lies, if that has a name."""

    cell: Cell
    place: Place | None
    before: ir.Instruction
    context: Context

    def __str__(self) -> str:
        return (
            f"{self.cell} before {describe(self.before)}{contexts.describe_context(self.context)}"
        )


def ever_held(q: Query, cell: Cell) -> Targets:
    """What `points_to` has for a cell. Gives up if that has been merged on its way there."""
    ever: Targets | None = OUTSIDE if cell.object is UNKNOWN else q.require(cells.readable, cell)
    if ever is MERGED and q.get(cells.privacy, cell.object) is not Privacy.MERGED:
        q.give_up("it holds too many pointers", because=(cells.readable, cell))
    return ever or NOWHERE


def has_history(q: Query, moment: Moment) -> bool:
    """Whether a walk can find the writes to the cell, and every way to the moment."""
    found, function = moment.cell.object, moment.before.function
    if moment.before.block not in changes.steps(q, function) or returns_twice(q, function):
        return False
    if isinstance(found, ir.GlobalValue):
        return q.program.is_final_or_odr(found) and not cells.is_immutable(q, found)
    return isinstance(found, ir.Value) or (found is UNKNOWN and moment.place is not None)


def is_shared(q: Query, moment: Moment) -> bool:
    """Whether other code may write the cell."""
    found, place = moment.cell.object, moment.place
    running = contexts.outermost(moment.before.function, moment.context)
    return changes.may_others_write(q, found, running, bool(place and place.base is found))


def may_change(q: Query, call: ir.Call, function: ir.Function, moment: Moment) -> bool:
    """Whether the cell may change while a call runs one of its callees."""
    found = moment.cell.object
    if contexts.is_followed(q, call, function):
        if changes.may_write(q, function, found):
            return True
        return not q.get(changes.runs_alone, function) and is_shared(q, moment)
    if any(may_touch(q, each, found) for each in changes.written_by_model(q, call, function)):
        return True
    return changes.is_other_code(q, call, function) and is_shared(q, moment)


def may_touch(q: Query, pointer: Targets, found: Object) -> bool:
    """Whether a pointer may point into an object."""
    return found in pointer or any(may_stand_for(q, each, found) for each in pointer)


def is_born_by(q: Query, maker: ir.Value, moment: Moment) -> bool:
    """Whether the cell is in the object that `maker` allocates here, and in no older one."""
    if moment.cell.object is not maker:
        return False
    if moment.place and moment.place.is_from(maker, len(moment.context)):
        if not (isinstance(maker, ir.Call) and _may_return_older(q, maker)):
            return True
    return instances.is_single(q, maker)


def _may_return_older(q: Query, call: ir.Call) -> bool:
    """Whether a call may give an object that it allocated before, as a cache does."""
    return may_share_new(q, call) or any(
        (call in targets and because is not None)  # a new object comes from no other pointer
        or (UNKNOWN in targets and may_stand_for(q, call, UNKNOWN))
        for targets, _, _, because, *_ in coarse.inflows(q, call)
    )
