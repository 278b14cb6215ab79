"""Ways for a value to travel. Each takes a scalar, and gives a new name for the same one."""

from __future__ import annotations

from collections.abc import Callable

import attrs

from . import control
from .body import Body, branch
from .contracts import Value

Way = Callable[[Body, Value], str]


def travel(body: Body, value: Value) -> Value:
    return attrs.evolve(value, text=body.dice.weighted(_WAYS)(body, value))


def define(body: Body, result: str, parameters: str, *lines: str) -> str:
    """A new local function of these lines."""
    name = body.outline.fresh_name("@helper")
    head = f"define internal {result} {name}({parameters}) {{"
    body.outline.helpers[name] = "\n  ".join([head, *lines]) + "\n}"
    return name


def _other(value: Value) -> str:
    return f"{value.type} {'null' if value.type == 'ptr' else 0}"


def _meanwhile(body: Body) -> None:
    if body.dice.chance(0.25):
        with body.deeper():
            body.statements(1)


def _by_way_of(body: Body, value: Value, place: str) -> str:
    """Store it and load it, here or in a callee, perhaps over an earlier value."""
    dice, type = body.dice, value.type
    if dice.chance(0.25):
        body.emit(f"store {_other(value)}, ptr {place}")
    if dice.chance(0.3):
        put = define(body, "void", f"ptr %to, {type} %x", f"store {type} %x, ptr %to", "ret void")
        body.emit(f"call void {put}(ptr {place}, {value})")
    else:
        body.emit(f"store {value}, ptr {place}")
    _meanwhile(body)
    if dice.chance(0.3):
        get = define(body, type, "ptr %from", f"%x = load {type}, ptr %from", f"ret {type} %x")
        return body.assign("w", f"call {type} {get}(ptr {place})")
    return body.assign("w", f"load {type}, ptr {place}")


def _through_a_slot(body: Body, value: Value) -> str:
    return _by_way_of(body, value, body.alloca(value.type, 16))


def _through_a_field(body: Body, value: Value) -> str:
    pair = f"{{ {value.type}, {value.type} }}"
    base, index = body.alloca(pair, 16), body.dice.pick((0, 1))

    def field(index: int) -> str:
        return body.assign("q", f"getelementptr inbounds {pair}, ptr {base}, i64 0, i32 {index}")

    body.emit(f"store {value}, ptr {field(index)}")
    body.emit(f"store {_other(value)}, ptr {field(1 - index)}")
    return body.assign("w", f"load {value.type}, ptr {field(index)}")


def _through_a_variable(body: Body, value: Value) -> str:
    name, type = body.outline.fresh_name("@held"), value.type
    body.outline.lines[name] = f"{name} = internal global {_other(value)}"
    if body.dice.chance(0.6):
        return _by_way_of(body, value, name)
    put = define(body, "void", f"{type} %x", f"store {type} %x, ptr {name}", "ret void")
    get = define(body, type, "", f"%x = load {type}, ptr {name}", f"ret {type} %x")
    body.emit(f"call void {put}({value})")
    return body.assign("w", f"call {type} {get}()")


def _through_the_heap(body: Body, value: Value) -> str:
    cell = body.assign("h", f"call ptr {body.library('malloc')}(i64 16)")
    found = _by_way_of(body, value, cell)
    body.emit(f"call void {body.library('free')}(ptr {cell})")
    return found


def _through_a_copy(body: Body, value: Value) -> str:
    source, target = body.alloca("[2 x i64]", 16), body.alloca("[2 x i64]", 16)
    copy = body.outline.declare("@llvm.memcpy.p0.p0.i64", "void", "ptr, ptr, i64, i1 immarg")
    body.emit(f"store {value}, ptr {source}")
    body.emit(f"call void {copy}(ptr {target}, ptr {source}, i64 16, i1 false)")
    return body.assign("w", f"load {value.type}, ptr {target}")


def _through_a_call(body: Body, value: Value) -> str:
    type = value.type
    same = define(body, type, f"{type} %x", f"ret {type} %x")
    if body.dice.chance(0.3):
        same = define(
            body, type, f"{type} %x", f"%y = call {type} {same}({type} %x)", f"ret {type} %y"
        )
    if body.dice.chance(0.3):  # which an analysis must not mix up with the other
        body.assign("w", f"call {type} {same}({_other(value)})")
    return body.assign("w", f"call {type} {same}({value})")


def _through_an_aggregate(body: Body, value: Value) -> str:
    pair = f"{{ i32, {value.type} }}"
    whole = body.assign("t", f"insertvalue {pair} zeroinitializer, {value}, 1")
    return body.assign("w", f"extractvalue {pair} {whole}, 1")


def _through_a_select(body: Body, value: Value) -> str:
    return body.assign("w", f"select {body.condition()}, {value}, {travel(body, value)}")


def _through_a_phi(body: Body, value: Value) -> str:
    then, after = body.label("then"), body.label("after")
    condition, before = body.condition(), body.block
    body.start(then, branch(condition, then, after))
    with body.nested():
        twin = travel(body, value)
    edges = f"[ {value.text}, %{before} ], [ {twin.text}, %{body.block} ]"
    body.go_to(after)
    return body.assign("w", f"phi {value.type} {edges}")


def _through_a_loop(body: Body, value: Value) -> str:
    """It takes two turns to arrive."""
    first, second = body.alloca(value.type, 16), body.alloca(value.type, 16)
    body.emit(f"store {_other(value)}, ptr {first}")
    with control.counting(body, 2):
        earlier = body.assign("w", f"load {value.type}, ptr {first}")
        body.emit(f"store {value.type} {earlier}, ptr {second}")
        body.emit(f"store {value}, ptr {first}")
    return body.assign("w", f"load {value.type}, ptr {second}")


def _there_and_back(body: Body, value: Value) -> str:
    if value.type == "ptr":
        moved = body.assign("q", f"getelementptr i8, {value}, i64 4")
        return body.assign("w", f"getelementptr i8, ptr {moved}, i64 -4")
    there, back = body.dice.pick((("add", "sub"), ("xor", "xor")))
    return body.assign("w", f"{back} {value.type} {body.assign('v', f'{there} {value}, 1')}, 1")


# Each with its weight and the feature that it needs.
_WAYS: list[tuple[Way, float, str | None]] = [
    (_through_a_slot, 3, None),
    (_through_a_field, 1.5, None),
    (_through_a_variable, 2, "globals"),
    (_through_the_heap, 2, "heap"),
    (_through_a_copy, 2, "memory_intrinsics"),
    (_through_a_call, 3, None),
    (_through_an_aggregate, 1, "aggregates"),
    (_through_a_select, 1, None),
    (_through_a_phi, 1.5, None),
    (_through_a_loop, 1.5, "loops"),
    (_there_and_back, 1, None),
]
