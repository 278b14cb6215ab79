"""Statements in which it matters which bytes of an object a callee touches, and in what order."""

from __future__ import annotations

from . import helpers
from .body import Body
from .contracts import DATA_BYTES, Contract, Kind, Signature, Value, data_pointer

_ROOMY_BYTES = 48
_ROOMY_SHAPES = ("[12 x i32]", "[3 x [4 x i32]]", "{ i32, i32, [2 x i32], [8 x i32] }")
_DEEDS = [
    ("write", 4, None),
    ("read", 2, None),
    ("branch", 1.5, None),
    ("lend", 1.5, None),
    ("volatile", 1, "volatile"),
    ("copy", 1, "pointers_in_memory"),
    ("leave", 3, "jumps"),
]


def _field(body: Body, pointer: Value, offset: int) -> Value:
    if not offset:
        return pointer
    name = body.assign("q", f"getelementptr inbounds i8, {pointer}, i64 {offset}")
    return pointer.moved(name, offset)


def _lend(body: Body, pointer: Value) -> None:
    helper = body.helper(Signature((Contract(Kind.DATA), Contract(Kind.INT)), None), "internal")
    lent = helper.scope.pop(0)
    for _ in range(body.dice.pick((1, 2, 3))):
        _touch(helper, lent)
    helpers.call(body, helper, [pointer, body.integer()])


def _touch(body: Body, pointer: Value) -> None:
    """Do one thing to the first `DATA_BYTES` behind a pointer."""
    deed = body.dice.weighted(_DEEDS)
    if deed == "lend":
        _lend(body, pointer)
    elif deed == "branch":
        with body.only_if(body.condition()):
            _touch(body, pointer)
    elif deed == "leave":
        body.emit(f"call void {body.outline.declare('@check', 'void', '', 'nounwind')}()")
    else:
        field = _field(body, pointer, body.dice.pick((0, 4)))
        if deed == "copy":
            slot = body.alloca("[1 x ptr]", 8)
            body.emit(f"store {field}, ptr {slot}, align 8")
            field = field.moved(body.assign("q", f"load ptr, ptr {slot}, align 8"), 0)
        if deed in ("read", "copy"):
            body.show(body.load("i32", field, 4))
        else:
            body.emit(
                f"store {'volatile ' * (deed == 'volatile')}{body.integer()}, {field}, align 4"
            )


def fill(body: Body) -> None:
    """A callee writes some of an object, perhaps after it has read it or may have jumped away."""
    pointer = body.value(Kind.DATA, lasting=True)
    if "jumps" in body.dice.features:
        with body.only_if(helpers.is_first_return(body)):
            _lend(body, pointer)
    else:
        _lend(body, pointer)
    body.show(body.load("i32", _field(body, pointer, body.dice.pick((0, 4))), 4))


def use_a_part(body: Body) -> None:
    """An object that no other statement gets, and of which only a few bytes are used."""
    dice = body.dice
    is_on_heap = dice.chance(0.6, "heap")
    if is_on_heap:  # too large for the stack
        name = body.assign("h", f"call ptr {body.library('malloc')}(i64 {4 * _ROOMY_BYTES})")
    else:
        name = body.alloca(dice.pick(_ROOMY_SHAPES), 4)
    whole = body.own(data_pointer(name, _ROOMY_BYTES), on_heap=is_on_heap)
    body.storage[-1].initialized = False
    part = _field(body, whole, dice.pick((0, 4, 12, 28)))
    body.emit(f"store {body.integer()}, {part}, align 4")
    _lend(body, part)
    if dice.chance(0.3):
        end = _field(body, part, DATA_BYTES + dice.pick((0, 4)))
        body.show(body.test(f"ult {part}, {end.text}"))
    if dice.chance(0.5):
        body.show(body.load("i32", part, 4))
    if is_on_heap:
        body.emit(f"call void {body.library('free')}({whole})")
    body.storage.pop()
