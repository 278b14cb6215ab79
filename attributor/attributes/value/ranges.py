"""The range of an integer value.

Every cycle of values passes a loop phi, an argument, a call or a load. What comes into those is
rounded to fixed thresholds, so a range falls in few steps and whatever the schedule.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce

from attributor import ir
from attributor.attributes.control.shape import block_order
from attributor.attributes.framework.declare import integers_in_signatures
from attributor.attributes.framework.edits import Edits
from attributor.attributes.framework.positions import Position, Result, written
from attributor.attributes.framework.semantics import intrinsic, metadata_integers
from attributor.attributes.framework.simplification import is_simplified
from attributor.attributes.framework.stated import stated_of_value
from attributor.attributes.value import constants, range_arithmetic, sources
from attributor.attributes.value.guards import Guard, edge_guard, guards_at
from attributor.attributes.value.range_arithmetic import ANY, MAX_RANGE_BITS, RANGES, Range
from attributor.attributes.value.ssa import definition, uses_of
from attributor.engine import Input, Query, attribute

_COARSE = (0, 1)
_FINE = (-128, *range(-4, 17), 31, 32, 63, 64, 100, 127, 128, 255, 256, 1023, 1024, 32767, 65535)
_MAX_EXACT = 64
_STATE_THRESHOLDS = 16
_EXTREMES = ("smin", "smax", "umin", "umax")


def _width(position: Position) -> int:
    """The bits of an integer that ranges are kept for, else 0."""
    type = position.type
    return type.bits if isinstance(type, ir.IntType) and type.bits <= MAX_RANGE_BITS else 0


def _stated_range(q: Query, position: Position) -> Range | None:
    bits = _width(position)
    if not bits or is_simplified(q, position):
        return ANY
    known: Range | None = ANY
    if isinstance(position, ir.Instruction) and not position.metadata:
        if not isinstance(position, ir.Call):
            return known
    if bounds := stated_of_value(q, position).get("range"):
        known = range_arithmetic.of_wrapped(bits, bounds[1], bounds[2])
    node = position.metadata.get("range") if isinstance(position, ir.Instruction) else None
    if node and len(ends := [each.value for each in metadata_integers(node)]) >= 2:
        parts = map(range_arithmetic.of_wrapped, [bits] * len(ends), ends[::2], ends[1::2])
        known = RANGES.join(known, reduce(RANGES.meet, parts))
    return known


def range_at(q: Query, position: Position, place: ir.Instruction | None) -> Range | None:
    """The range of a value where `place` uses it. It has the value's width if that is kept."""
    bits = _width(position)
    if not bits:
        return ANY
    position = definition(q, position)
    if isinstance(position, ir.Constant):
        if isinstance(position, ir.ConstantInt):
            return range_arithmetic.of_constant(position)
        if isinstance(position, ir.Poison):
            return None
    found = q.get(integer_range, position)
    if found is ANY:
        found = range_arithmetic.full(bits)
    guards = guards_at(q, position, place)
    return _guarded(found, guards) if guards else found


def _guarded(found: Range | None, guards: Iterable[Guard]) -> Range | None:
    for predicate, constant, _ in guards:
        if found and isinstance(constant, ir.ConstantInt):
            found = range_arithmetic.satisfying(predicate, constant, found)
    return found


def outcomes(q: Query, test: ir.ICmp) -> set[bool]:
    """What a comparison of integers can give."""
    first, second = test.operands
    if not _width(first):
        return {False, True}
    left, right = range_at(q, first, test), range_at(q, second, test)
    return range_arithmetic.outcomes(test.predicate, left, right) if left and right else set()


def _hull(values: Iterable[ir.Constant]) -> Range | None:
    hull: Range | None = None
    for each in values:
        if not isinstance(each, ir.ConstantInt):
            return ANY
        found = range_arithmetic.of_constant(each)
        hull = found if hull is None else RANGES.meet(hull, found)
    return hull


def _write_back(edits: Edits, position: Position, found: Range | None) -> None:
    """Write the shorter interval. A single number is not written, since it replaces the value."""
    if found is None or found is ANY or found.single is not None:
        return
    if isinstance(position, ir.Argument | Result) and edits.module.dialect.supports("range"):
        size, old = 1 << found.bits, written(position).get("range")
        start, length = (old[1], (old[2] - old[1]) % size) if old else (0, size)
        for low, high in sorted((found.signed, found.unsigned), key=lambda pair: pair[1] - pair[0]):
            if high + 1 - low < length and (not old or (low - start) % size + high - low < length):
                edits.add(position, "range", (position.type, low % size, (high + 1) % size))
                return


@attribute(RANGES, known=_stated_range, positions=integers_in_signatures, manifest=_write_back)
def integer_range(q: Query, position: Position) -> Range | None:
    """A signed and an unsigned interval that hold the value."""
    if not _width(position):
        q.give_up("it is not an integer of up to 128 bits")
    if isinstance(position, ir.Constant) and not isinstance(position, (ir.ConstantInt, ir.Poison)):
        q.give_up("it is a constant of unknown value")
    values = constants.constants(q, position)
    if values is not None and (hull := _hull(values)) is not ANY:
        if isinstance(position, ir.Constant):
            return hull
        # Both count: were the constants alone used while they last, the range could later improve.
        return sources.beside(q, hull, integer_range, lambda _: _by_origin(q, position))
    return _by_origin(q, position)


def _by_origin(q: Query, position: Position) -> Range | None:
    """The range that follows from how a value is computed."""
    if isinstance(position, ir.BinaryOp):
        a, b = range_at(q, position.left, position), range_at(q, position.right, position)
        return a and b and range_arithmetic.binary(position.opcode, position.flags, a, b)
    if isinstance(position, ir.Cast) and _width(position.value) and position.opcode != "bitcast":
        a = range_at(q, position.value, position)
        return a and range_arithmetic.cast(position.opcode, position.flags, a, _width(position))
    if isinstance(position, ir.Call) and not is_simplified(q, position):
        if (name := intrinsic(position).partition(".")[0]) in _EXTREMES:
            return _extreme(q, position, name)
    thresholds = _thresholds(q, position)
    is_wide = isinstance(position, ir.Phi) and len(position.operands) > _MAX_EXACT

    def incoming(value: Position, place: ir.Instruction | None) -> Range | None:
        found = range_at(q, value, place)
        if guards := edge_guard(q, value, place, position):
            found = _guarded(found, guards)
        if thresholds and found and (found.single is None or is_wide):
            return range_arithmetic.rounded(found, thresholds)
        return found

    return sources.inherit_in_context(q, integer_range, position, incoming)


def _extreme(q: Query, call: ir.Call, name: str) -> Range | None:
    a, b = (range_at(q, operand, call) for operand in call.arguments[:2])
    if a is None or b is None:
        return None
    pick = min if name.endswith("min") else max
    x, y = (a.signed, b.signed) if name[0] == "s" else (a.unsigned, b.unsigned)
    pair = (pick(x[0], y[0]), pick(x[1], y[1]))
    return range_arithmetic.make(a.bits, *((pair, None) if name[0] == "s" else (None, pair)))


def _thresholds(q: Query, position: Position) -> Sequence[int]:
    if isinstance(position, (ir.Argument, ir.Load, ir.Call)):
        return _FINE
    return _loop_thresholds(q, position) if isinstance(position, ir.Phi) else ()


@Input
def _loop_thresholds(q: Query, position: ir.Phi) -> Sequence[int]:
    order = block_order(q, position.function)
    here = order.get(position.block, 0)
    if all(order.get(block, -1) < here for block in position.incoming_blocks):
        return ()
    tests = [user for user, _ in uses_of(q, position) if isinstance(user, ir.ICmp)][:4]
    bounds = [
        each.signed for test in tests for each in test.operands if isinstance(each, ir.ConstantInt)
    ]
    stops = {*_COARSE, *bounds, *(bound + 1 for bound in bounds)}
    if len(position.operands) > _MAX_EXACT:
        # The states of a large state machine come to life one by one, each with a run of the phi.
        states = sorted({e.signed for e in position.operands if isinstance(e, ir.ConstantInt)})
        stops.update(states[:: len(states) // _STATE_THRESHOLDS + 1], states[-1:])
    return sorted(stops)
