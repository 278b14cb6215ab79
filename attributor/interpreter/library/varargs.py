"""Variable arguments. All of them go on the stack, and the `va_list` says no registers are left.

So `va_arg` works, and so does the code that clang writes in its place for the target.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from attributor import ir

from ..values import NULL, Pointer, Value, start_of

if TYPE_CHECKING:
    from ..machine.api import Machine

_I32, _POINTER = ir.IntType(32), ir.PointerType()
_STACK = "the stack"
_AREA_ALIGN = 64  # that of the widest vector


def _fields(machine: Machine) -> list[tuple[ir.Type, Value]]:
    triple = machine.module.triple
    if triple.startswith("x86_64") and "windows" not in triple:
        return [(_I32, 48), (_I32, 176), (_POINTER, _STACK), (_POINTER, NULL)]
    if triple.startswith("aarch64") and not any(s in triple for s in ("apple", "windows")):
        return [(_POINTER, _STACK), (_POINTER, NULL), (_POINTER, NULL), (_I32, 0), (_I32, 0)]
    return [(_POINTER, _STACK)]


def _list_type(machine: Machine) -> ir.StructType:
    return ir.StructType([type for type, _ in _fields(machine)])


def _place(machine: Machine, offset: int, type: ir.Type, align: int = 1) -> tuple[int, int]:
    """Where an argument goes at or after `offset`, and where its slot ends."""
    layout = machine.data_layout
    slot = layout.pointer_bits() // 8
    align = max(slot, layout.abi_align(type), align)
    start = -(-offset // align) * align
    return start, start + -(-(layout.alloc_size(type) or 0) // slot) * slot


def start(machine: Machine, va_list: Value) -> None:
    executor = machine._executor
    frame = executor.calling_frame()
    activation, call = frame.activation, frame.activation.call
    pieces, end = [], 0
    for index in range(len(activation.function.arguments), len(activation.arguments)):
        assert call is not None
        value, attributes = activation.arguments[index], call.argument_attributes[index]
        copied = attributes.get("byval")
        type = copied or call.arguments[index].type
        offset, end = _place(machine, end, type, attributes.get("align", 1) if copied else 1)
        cells = value.object.cells if copied else executor.codecs[type].encode(value)
        pieces.append((offset, cells))
    area = executor.memory.allocate("stack", end, _AREA_ALIGN, 0)
    area.owner = activation
    frame.stack.append(area)
    for offset, cells in pieces:
        area.cells[offset : offset + len(cells)] = cells
    values = [start_of(area) if value is _STACK else value for _, value in _fields(machine)]
    machine.store(_list_type(machine), values, va_list)


def copy(machine: Machine, destination: Value, source: Value) -> None:
    machine.store(_list_type(machine), machine.load(_list_type(machine), source), destination)


def reader(machine: Machine, va_list: Value) -> Callable[[ir.Type], Value]:
    """Gives the arguments in turn, for a function such as `vprintf` that was passed the list.

    A list that is a struct is passed by its address, and one that is a pointer by value.
    """
    if len(_fields(machine)) > 1:
        return lambda type: next_argument(machine, va_list, type)

    def take(type: ir.Type) -> Value:
        nonlocal va_list
        place, va_list = _advance(machine, va_list, type)
        return machine.load(type, place)

    return take


def _advance(machine: Machine, cursor: Value, type: ir.Type) -> tuple[Pointer, Pointer]:
    """Where the next argument is, and the cursor after it."""
    if not isinstance(cursor, Pointer):
        machine.undefined("va_arg", f"the list holds {cursor}, so it was not started")
    offset, end = _place(machine, cursor.offset, type)
    return cursor + (offset - cursor.offset), cursor + (end - cursor.offset)


def next_argument(machine: Machine, va_list: Value, type: ir.Type) -> Value:
    values = list(machine.load(_list_type(machine), va_list))
    index = [value for _, value in _fields(machine)].index(_STACK)
    place, values[index] = _advance(machine, values[index], type)
    machine.store(_list_type(machine), values, va_list)
    return machine.load(type, place)
