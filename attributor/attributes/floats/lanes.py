"""The classes of a vector, an aggregate or a lane that is put together from other values."""

from __future__ import annotations

from attributor import ir
from attributor.attributes.contents import initializers
from attributor.attributes.floats import classes, nofpclass
from attributor.attributes.value import noundef, sources
from attributor.attributes.value.ssa import definition
from attributor.engine import Query

_MAX_LANES = 16
_MAX_LANE_STEPS = 32


def rearranged(q: Query, value: ir.Instruction) -> int | None:
    """The classes of a value whose lanes are those of its operands. None for any other."""
    if isinstance(value, ir.ExtractElement):
        if isinstance(value.index, ir.ConstantInt):
            return _of_lane(q, value.vector, value.index.value, value)
        parts = [value.vector]
    elif isinstance(value, ir.InsertElement | ir.ShuffleVector):
        if 0 < (count := _lanes(value)) <= _MAX_LANES and _lane_source(value, 0):
            return classes.union(_of_lane(q, value, lane, value) for lane in range(count))
        parts = value.operands[:2]
    elif isinstance(value, ir.InsertValue):
        parts = value.operands[:2]
    elif isinstance(value, ir.ExtractValue) and sources.inserted(value) is None:
        parts = [value.aggregate]
    elif isinstance(value, ir.Select) and isinstance(value.condition.type, ir.VectorType):
        parts = value.operands[1:]
    elif isinstance(value, ir.Freeze) and noundef.noundef_at(q, value.value, value):
        parts = [value.value]
    else:
        return None
    return classes.union(nofpclass.classes_at(q, each, value) for each in parts)


def _lanes(vector: ir.Value) -> int:
    """0 if their number is not fixed."""
    type = vector.type
    return type.count if isinstance(type, ir.VectorType) and not type.scalable else 0


def _lane_source(vector: ir.Value, lane: int) -> tuple[ir.Value, int] | None:
    """The scalar, or the vector and its lane, that a lane is a copy of."""
    if isinstance(vector, ir.InsertElement) and isinstance(vector.index, ir.ConstantInt):
        return vector.value if vector.index.value == lane else vector.operands[0], lane
    if isinstance(vector, ir.ShuffleVector) and isinstance(vector.mask, ir.Constant):
        if count := _lanes(vector.left):
            picked = initializers.member(vector.mask, [lane])
            if isinstance(picked, ir.ConstantInt):
                return vector.left if picked.value < count else vector.right, picked.value % count
            # Up to LLVM 16 a lane that the mask leaves open is undef.
            return ir.Undef(vector.type.scalar), 0
    return None


def _of_lane(q: Query, value: ir.Value, lane: int, place: ir.Instruction) -> int:
    for _ in range(_MAX_LANE_STEPS):
        value = definition(q, value)
        if not (source := _lane_source(value, lane)):
            break
        value, lane = source
    if isinstance(value, ir.ConstantAggregate) and lane < len(value.operands):
        value = value.operands[lane]
    return nofpclass.classes_at(q, value, place)
