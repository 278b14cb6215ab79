"""Statements on vectors, whose lanes are packed by bits and may each be undef or poison."""

from __future__ import annotations

import attrs

from . import control
from .body import Body
from .contracts import Kind, Value

# Lanes and their bits. Each fills whole bytes, or some bits in memory would be unspecified.
_SHAPES = (
    (4, 32), (4, 32), (2, 32), (3, 32), (8, 16), (3, 16), (4, 8), (3, 8), (2, 24), (4, 24), (4, 12),
    (4, 4), (16, 4), (8, 1), (32, 1),
)  # fmt: skip


def _pick(body: Body, most_bytes: int = 16) -> tuple[int, int]:
    return body.dice.pick([each for each in _SHAPES if each[0] * each[1] <= 8 * most_bytes])


def _type(lanes: int, bits: int) -> str:
    return f"<{lanes} x i{bits}>"


def _constant(body: Body, lanes: int, bits: int, loose: bool) -> Value:
    dice, type = body.dice, _type(lanes, bits)
    if not loose or bits % 8:  # a lane that is poison would spoil those that share its byte
        return Value(dice.contents(type), type, Kind.VECTOR)
    members = (
        dice.pick(("poison", "poison", "undef")) if dice.chance(0.5) else dice.number(bits)
        for _ in range(lanes)
    )
    text = "<" + ", ".join(f"i{bits} {member}" for member in members) + ">"
    return Value(text, type, Kind.VECTOR, defined=False)


def _take_apart(body: Body, vector: Value, lanes: int, bits: int) -> None:
    dice = body.dice
    if lanes * bits <= 64 and dice.chance(0.25):
        type = f"i{lanes * bits}"
        part = body.compute(type, f"bitcast {vector} to {type}", vector.defined)
    else:
        index = body.below(2) if dice.chance(0.2) else f"i32 {dice.pick(range(lanes))}"
        part = body.compute(f"i{bits}", f"extractelement {vector}, {index}", vector.defined)
    if dice.chance(0.5):
        body.show(part)


def load(body: Body) -> None:
    """Often of a whole variable, with the padding at its end."""
    pointer = body.find(lambda value: value.offers(4) and not value.nullable, 0.7) or body.data(4)
    if body.dice.chance(0.4):
        pointer = body.outline.padded_constant()
    fitting = [each for each in _SHAPES if each[0] * each[1] == 8 * pointer.ahead]
    whole = fitting and body.dice.chance(0.6)
    lanes, bits = body.dice.pick(fitting) if whole else _pick(body, pointer.ahead)
    type = _type(lanes, bits)
    name = body.assign("w", f"load {type}, {pointer}, align {pointer.align}")
    _take_apart(body, Value(name, type, Kind.VECTOR, pointer.is_initialized), lanes, bits)


def store(body: Body) -> None:
    lanes, bits = _pick(body)
    pointer = body.data(lanes * bits // 8, write=True)
    vector = _constant(body, lanes, bits, bool(pointer.storage) and body.dice.chance(0.3, "undef"))
    if body.dice.chance(0.3):
        lane = f"{body.integer(f'i{bits}')}, i32 {body.dice.pick(range(lanes))}"
        vector = attrs.evolve(vector, text=body.assign("w", f"insertelement {vector}, {lane}"))
    for storage in () if vector.defined else pointer.storage:
        storage.initialized = False
    body.emit(f"store {vector}, {pointer}, align {pointer.align}")


def lane_address(body: Body) -> None:
    """A `getelementptr` into a vector, whose stride is not that of an array."""
    pointer = body.find(lambda value: value.offers(8) and not value.nullable, 0.6) or body.data(8)
    bits = body.dice.pick((24, 24, 24, 8, 16))
    lane = body.dice.pick(range(1, (pointer.ahead - 1) * 8 // bits + 1))
    flags = body.dice.pick(("", "inbounds "))
    text = f"getelementptr {flags}{_type(16, bits)}, {pointer}, i64 0, i64 {lane}"
    moved = body.keep(pointer.moved(body.assign("q", text), lane * bits // 8))
    if "mixed_accesses" in body.dice.features:
        body.load("i8", body.use(moved), 1)


def choose(body: Body) -> None:
    """One of two vectors, by a select, a phi or a store that may not run."""
    dice = body.dice
    lanes, bits = _pick(body, 8)
    loose = dice.chance(0.85, "undef")
    if loose:
        bits = max(8, bits - bits % 8)
        lanes = min(lanes, 4)
    type = _type(lanes, bits)
    first, second = (_constant(body, lanes, bits, loose) for _ in range(2))
    if loose and dice.chance(0.8):
        second = Value("undef", type, Kind.VECTOR, defined=False)
    condition, way = body.rare_condition(), dice.pick(("select", "phi", "memory"))
    if way == "select":
        chosen = first.merged(body.assign("w", f"select {condition}, {first}, {second}"), second)
    elif way == "phi":
        before = body.block
        with body.only_if(condition):
            then = body.block
        control.merge(body, [(second, before), (first, then)])
        chosen = body.scope.pop()
    else:
        slot = body.alloca(type, 8)
        if second.text != "undef":
            body.emit(f"store {second}, ptr {slot}, align 8")
        with body.only_if(condition):
            body.emit(f"store {first}, ptr {slot}, align 8")
        chosen = first.merged(body.assign("w", f"load {type}, ptr {slot}, align 8"), second)
    if dice.chance(0.85):
        body.show(chosen)
    _take_apart(body, chosen, lanes, bits)
