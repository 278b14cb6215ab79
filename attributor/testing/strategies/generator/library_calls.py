"""Statements that call the user's library: what one call gives or gets, travels on to others."""

from __future__ import annotations

import re
from contextlib import ExitStack
from typing import NamedTuple

from attributor import ir
from attributor.interpreter import DEFAULT_EXTERNALS

from ..library import Library, LibraryFunction, Operand
from . import control, ways
from .body import Body
from .contracts import DATA_ALIGN, DATA_BYTES, Kind, Value, data_pointer

_STAND_IN = "@library."  # before a name, until it is sure to clash with none of the module's


class _Carried(NamedTuple):
    value: Value
    origin: str = ""  # the function whose result it is, as in "@malloc"


def symbol_of(function: LibraryFunction) -> str:
    """The generator calls some C functions itself, and those are the same ones."""
    return ("@" if function.name in DEFAULT_EXTERNALS else _STAND_IN) + function.name


def declarations(library: Library) -> dict[str, str]:
    return {
        symbol_of(each): each.declaration.replace(f"@{each.name}", symbol_of(each), 1)
        for each in library
    }


def with_real_names(text: str, library: Library) -> str:
    for each in library:
        if symbol_of(each).startswith(_STAND_IN):
            text = re.sub(rf"@{each.name}(?![\w.])", f"@{each.name}.own", text)
    return text.replace(_STAND_IN, "@")


def use_library(body: Body) -> None:
    """A few calls that share a value. Nothing keeps them in a sensible order."""
    dice, library = body.dice, body.outline.library
    givers = [each for each in library if not isinstance(each.function.return_type, ir.VoidType)]
    with body.deeper(), ExitStack() as checked:
        first = dice.pick(givers if givers and dice.chance(0.7) else library)
        if not (carried := _start(body, first, checked)):
            return
        for _ in range(dice.pick((1, 2, 2, 3))):
            for _ in range(dice.pick((0, 1, 1, 2))):
                carried = carried._replace(value=ways.travel(body, carried.value))
            carried = _step(body, carried, checked)
        if not _is_wanted(body, carried) and carried.value.kind is not Kind.OPAQUE:
            body.keep(carried.value)


def _is_wanted(body: Body, carried: _Carried) -> bool:
    """Whether some function takes just such values. It may free them, so they stay out of scope."""
    choices = (each for f in body.outline.library for each in f.arguments.values())
    return any(carried.origin in each for each in choices)


def _start(body: Body, function: LibraryFunction, checked: ExitStack) -> _Carried | None:
    """Call it, and give its result or what it may have filled or changed."""
    operands = _operands(body, function, None, checked)
    result = _call(body, function, operands, checked)
    lent = [each for each in operands if each.origin or each.value.kind is Kind.DATA]
    is_status = result is not None and result.value.kind is Kind.INT
    if lent and (result is None or body.dice.chance(0.6 if is_status else 0.2)):
        return body.dice.pick(lent)
    return result


def _step(body: Body, carried: _Carried, checked: ExitStack) -> _Carried:
    dice, value = body.dice, carried.value
    if value.kind is Kind.DATA and _is_wanted(body, carried) and dice.chance(0.3):
        body.emit(dice.pick((f"{body.name('v')} = load i32, {value}", f"store i32 1, {value}")))
        return carried
    if not _is_wanted(body, carried) and (dice.chance(0.25) or not _takers(body, carried)):
        carried = _Carried(_converted(body, value))
    if not (takers := _takers(body, carried)):
        return carried
    function = dice.pick(takers)
    with ExitStack() as around:
        if is_nested := dice.chance(0.25):
            around.enter_context(body.only_if(body.condition()))
        elif is_nested := dice.chance(0.15, "loops"):
            around.enter_context(body.nested())
            around.enter_context(control.counting(body, 2))
        guards = around if is_nested else checked
        result = _call(body, function, _operands(body, function, carried, guards), guards)
    passes_on = result and result.value.type == carried.value.type and dice.chance(0.5)
    return result if result and passes_on and not is_nested else carried


def _converted(body: Body, value: Value) -> Value:
    """Move data between a number and memory, or to other memory."""
    if value.kind is Kind.OPAQUE:
        return value
    if value.kind is Kind.DATA and body.dice.chance(0.5):
        return body.use(body.load("i32", value, DATA_ALIGN))
    buffer = body.own(data_pointer(body.alloca("i64", 8)), on_heap=False)
    body.emit(f"store i64 0, {buffer}")
    if value.kind is Kind.DATA and body.dice.chance(0.7, "memory_intrinsics"):
        copy = body.outline.declare("@llvm.memcpy.p0.p0.i64", "void", "ptr, ptr, i64, i1 immarg")
        body.emit(f"call void {copy}({buffer}, {value}, i64 {DATA_BYTES}, i1 false)")
    else:
        number = body.load("i32", value, DATA_ALIGN) if value.kind is Kind.DATA else value
        body.emit(f"store {body.use(body.resized(number, 'i32'))}, {buffer}")
    return buffer


def _places(function: LibraryFunction, carried: _Carried) -> list[int]:
    """The arguments that the value fits."""
    wanted = {Kind.INT: ir.IntType, Kind.DATA: ir.PointerType}.get(carried.value.kind, ())
    return [
        each.index
        for each in function.function.arguments
        if carried.origin in function.arguments.get(each.index, ())
        or (each.index not in function.arguments and isinstance(each.type, wanted))
    ]


def _takers(body: Body, carried: _Carried) -> list[LibraryFunction]:
    return [each for each in body.outline.library if _places(each, carried)]


def _operands(
    body: Body, function: LibraryFunction, carried: _Carried | None, checked: ExitStack
) -> list[_Carried]:
    place = body.dice.pick(_places(function, carried)) if carried else None
    operands = []
    for each in function.function.arguments:
        type = str(each.type)
        if carried and each.index == place:
            fitting = carried.value if type == "ptr" else body.resized(carried.value, type)
            operands.append(carried._replace(value=fitting))
        elif choices := function.arguments.get(each.index):
            operands.append(_chosen(body, body.dice.pick(choices), type, checked))
        elif isinstance(each.type, ir.PointerType):
            operands.append(_Carried(body.value(Kind.DATA)))
        elif isinstance(each.type, ir.IntType):
            operands.append(_Carried(body.integer(type)))
        else:
            operands.append(_chosen(body, body.dice.number(), type, checked))
    return operands


def _chosen(body: Body, choice: Operand, type: str, checked: ExitStack) -> _Carried:
    if isinstance(choice, str):
        (function,) = (each for each in body.outline.library if each.name == choice[1:])
        result = _call(body, function, _operands(body, function, None, checked), checked)
        assert result
        return result
    if isinstance(choice, bytes):
        name, data = body.outline.fresh_name("@text"), "".join(f"\\{n:02X}" for n in choice)
        body.outline.lines[name] = (
            f'{name} = private constant [{len(choice) + 1} x i8] c"{data}\\00"'
        )
        return _Carried(Value(name, type, Kind.OPAQUE))
    if type.startswith("i"):
        return _Carried(Value(str(choice), type))
    text = "null" if type == "ptr" else body.assign("v", f"sitofp i64 {choice} to {type}")
    return _Carried(Value(text, type, Kind.OPAQUE))


def _call(
    body: Body, function: LibraryFunction, operands: list[_Carried], checked: ExitStack
) -> _Carried | None:
    """A test of the result for null lasts as long as `checked`."""
    declared, type = function.function, str(function.function.return_type)
    callee = f"{declared.function_type if declared.function_type.variadic else type} "
    callee += symbol_of(function)
    if body.dice.chance(0.3):
        callee = f"{type} {_wrapper(body, callee, type, operands)}"
    elif body.dice.chance(0.25, "indirect_calls"):
        pointer = ways.travel(body, Value(symbol_of(function), "ptr", Kind.OPAQUE))
        callee = callee.replace(symbol_of(function), pointer.text)
    text = f"call {callee}({', '.join(str(each.value) for each in operands)})"
    if type == "void":
        body.emit(text)
        return None
    name = body.assign("r", text)
    if isinstance(declared.return_type, ir.FloatType):
        return None
    if isinstance(declared.return_type, ir.IntType):
        return _Carried(Value(name, type), f"@{function.name}")
    if function.may_be_null:
        checked.enter_context(body.only_if(body.test(f"ne ptr {name}, null")))
    value = Value(name, type, Kind.OPAQUE) if function.is_handle else data_pointer(name)
    return _Carried(value, f"@{function.name}")


def _wrapper(body: Body, callee: str, result: str, operands: list[_Carried]) -> str:
    parameters = ", ".join(f"{each.value.type} %x{n}" for n, each in enumerate(operands))
    call = f"call {callee}({parameters})"
    lines = (call, "ret void") if result == "void" else (f"%r = {call}", f"ret {result} %r")
    return ways.define(body, result, parameters, *lines)
