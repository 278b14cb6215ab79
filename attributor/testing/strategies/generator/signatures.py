"""Statements that call functions whose signatures can change, or only seem as if they could."""

from __future__ import annotations

import attrs

from . import calls
from .body import Body
from .contracts import DATA_BYTES, Contract, Kind, Signature, Value, received

_INT, _LOOSE, _DATA = Contract(Kind.INT), Contract(Kind.LOOSE), Contract(Kind.DATA)
_ODR_LINKAGES = ("linkonce_odr", "linkonce_odr", "weak_odr")
_FAR = 64  # an offset past every object
_NEVER = 12345  # no run passes this number


def _end(helper: Body, result: Value | None = None) -> None:
    if result and helper.function.signature.result:
        helper.emit(f"ret {helper.use(result)}")
    else:
        helper.finish()
    helper.outline.helpers[helper.function.name] = helper.text()


def _call(body: Body, helper: Body, values: list[Value]) -> Value | None:
    """Call a helper, and now and then show the result."""
    result = calls.call_with(body, helper.function.name, helper.function.signature, values)
    if result and body.dice.chance(0.5):
        body.show(result)
    return result


def hand_on(body: Body) -> None:
    """Numbers go down through two functions and a result comes up, but not all are needed."""
    dice = body.dice
    signature = Signature((_INT, _LOOSE, _LOOSE), _LOOSE)
    inner, outer = body.helper(signature, "internal"), body.helper(signature, "internal")
    inner.show(dice.pick(inner.parameters))
    fuel, first, second = inner.parameters
    if dice.chance(0.5, "recursion"):
        less = Value(inner.assign("n", f"add {fuel}, -1"), "i32")
        with inner.only_if(inner.test(f"ult {less}, 3"), leaves=True):
            inner.emit(f"ret {_call(inner, inner, [less, second, first])}")
    _end(inner)
    for _ in range(dice.pick((1, 2))):
        loose = [outer.integer(loose=True, constant=0.1) for _ in range(2)]
        result = _call(outer, inner, [outer.parameters[0], *loose])
    _end(outer, result)
    _call(body, outer, [body.integer(constant=0), *(body.integer(loose=True) for _ in range(2))])


def _field(body: Body, pointer: Value, offset: int) -> Value:
    if not offset:
        return pointer
    return pointer.moved(body.assign("q", f"getelementptr i8, {pointer}, i64 {offset}"), offset)


def _read(body: Body, pointer: Value, offset: int) -> None:
    type = "i16" if body.dice.chance(0.15, "mixed_accesses") else "i32"
    field = _field(body, pointer, offset)
    body.show(body.load(type, field, field.align))


def _write(body: Body, pointer: Value) -> None:
    field = _field(body, pointer, body.dice.pick((0, 4)))
    body.emit(f"store {body.integer(constant=0.3)}, {field}, align {field.align}")


def _use_fields(helper: Body, pointer: Value, other: Value, is_copy: bool) -> None:
    """Read a field, perhaps after something that changes it, or only on a condition."""
    dice, offset = helper.dice, helper.dice.pick((0, 4))
    if dice.chance(0.3):
        _write(helper, pointer if is_copy and dice.chance(0.7) else other)
    elif dice.chance(0.15):
        helper.statements(1)
    if dice.chance(0.1, "out_of_bounds"):
        with helper.only_if(helper.test(f"eq {helper.parameters[-1]}, {_NEVER}")):
            _read(helper, pointer, _FAR)
    elif dice.chance(0.3):
        with helper.only_if(helper.condition()):
            _read(helper, pointer, offset)
    else:
        _read(helper, pointer, offset)


def lend_fields(body: Body) -> None:
    """A function reads the fields of a stack slot, which its other pointer may point to as well."""
    dice = body.dice
    kind = dice.weighted([(Kind.DATA, 3, None), (Kind.UNIQUE, 1, None), (Kind.COPY, 2, "byval")])
    signature = Signature((body.outline.contract(kind), _DATA, _INT), dice.pick((None, _LOOSE)))
    reader = body.helper(signature, "internal")
    pointer = attrs.evolve(reader.scope.pop(0), storage=frozenset())
    for _ in range(dice.pick((1, 2, 3))):
        _use_fields(reader, pointer, reader.parameters[1], kind is Kind.COPY)
    _end(reader)
    if dice.chance(0.3):
        between = body.helper(signature, "internal")
        _end(between, _call(between, reader, between.parameters))
        reader = between
    for _ in range(dice.pick((1, 1, 2))):
        other = body.value(Kind.DATA)
        slot = body.allocate(DATA_BYTES)
        _write(body, slot)
        is_shared = kind is not Kind.UNIQUE and dice.chance(0.5)
        _call(body, reader, [slot, slot if is_shared else other, body.integer(constant=0)])
        _read(body, body.keep(slot), dice.pick((0, 4)))


def lend_a_pointer(body: Body) -> None:
    """What a function reaches through a pointer in a stack slot may become argument memory."""
    if "pointers_in_memory" not in body.dice.features:
        return
    if "pointers_in_memory" not in body.dice.features:
        return
    helper = body.helper(Signature((Contract(Kind.SLOT), _INT), None), "internal")
    loaded = helper.assign("q", f"load ptr, {helper.scope.pop(0)}, align 8")
    _write(helper, received(loaded, Kind.DATA))
    _end(helper)
    for _ in range(2):
        pointer, slot = body.value(Kind.DATA), Value(body.alloca("ptr", 8), "ptr", Kind.SLOT)
        body.store_pointer(pointer, body.own(slot, on_heap=False))
        _call(body, helper, [slot, body.integer()])
        _read(body, pointer, 0)


def call_inline_functions(body: Body) -> None:
    """One ODR function calls another, as the inline functions of C++ do."""
    dice = body.dice
    if "linkages" not in dice.features:
        return
    signature = Signature((_DATA, _INT), _LOOSE)
    inner, outer = (body.helper(signature, dice.pick(_ODR_LINKAGES)) for _ in range(2))
    inner.statements()
    _end(inner)
    _end(outer, _call(outer, inner, [outer.parameters[0], outer.integer()]))
    _call(body, outer, [body.value(Kind.DATA), body.integer()])
