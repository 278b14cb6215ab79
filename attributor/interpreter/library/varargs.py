"""Variable arguments, laid out for `va_arg` and for the code that clang writes in its place.

They go on the stack, and the `va_list` says that no registers are left. But on x86-64 clang splits
a struct that fits in registers, which hides how it would be aligned on the stack. So there the
registers are saved too. Those in use come last, so that to take one argument too many is undefined.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from attributor import ir

from ..values import NULL, UNDEF, Byte, MemoryObject, Pointer, Value, start_of

if TYPE_CHECKING:
    from ..machine.api import Machine
    from ..observe.record import Activation

_I32, _POINTER = ir.IntType(32), ir.PointerType()
_STACK = "the stack"
_AREA_ALIGN = 64  # that of the widest vector


class _Bank(NamedTuple):
    """Registers of x86-64: the field of the list that counts them, and their saved bytes."""

    field: int
    start: int
    end: int
    slot: int


_GENERAL, _SSE = _Bank(0, 0, 48, 8), _Bank(1, 48, 176, 16)


def _saves_registers(machine: Machine) -> bool:
    triple = machine.module.triple
    return triple.startswith("x86_64") and "windows" not in triple


def _registers_for(machine: Machine, type: ir.Type) -> tuple[_Bank, int] | None:
    """The bank that takes a value of this type while it has room, and how many bytes of it."""
    size = machine.data_layout.alloc_size(type) or 0
    if not _saves_registers(machine) or not 0 < size <= _SSE.slot:
        return None
    if isinstance(type, ir.IntType | ir.PointerType):
        return _GENERAL, max(size, _GENERAL.slot)
    is_sse = isinstance(type, ir.FloatType | ir.VectorType) and type != ir.FloatType("x86_fp80")
    return (_SSE, _SSE.slot) if is_sse else None


def _fields(machine: Machine) -> list[tuple[ir.Type, Value]]:
    triple = machine.module.triple
    if _saves_registers(machine):
        return [(_I32, _GENERAL.end), (_I32, _SSE.end), (_POINTER, _STACK), (_POINTER, NULL)]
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


def _passed(machine: Machine, activation: Activation) -> tuple[list[Byte], dict[_Bank, list[Byte]]]:
    """The cells of the variable arguments that are on the stack, and of those in each bank."""
    stack: list[Byte] = []
    saved: dict[_Bank, list[Byte]] = {_GENERAL: [], _SSE: []}
    room = {bank: bank.end - bank.start for bank in saved}
    call = activation.call
    for index, value in enumerate(activation.arguments if call else ()):
        assert call is not None
        attributes = call.argument_attributes[index]
        copied = attributes.get("byval")
        type = copied or call.arguments[index].type
        wanted = None if copied else _registers_for(machine, type)
        if wanted and wanted[1] <= room[wanted[0]]:
            room[wanted[0]] -= wanted[1]
            area = saved[wanted[0]]
            offset, end = len(area), len(area) + wanted[1]
        else:
            area, align = stack, attributes.get("align", 1) if copied else 1
            offset, end = _place(machine, len(stack), type, align)
        if index >= len(activation.function.arguments):
            cells = value.object.cells if copied else machine._executor.codecs[type].encode(value)
            area += [UNDEF] * (end - len(area))
            area[offset : offset + len(cells)] = cells
    return stack, saved


def start(machine: Machine, va_list: Value) -> None:
    frame = machine._executor.calling_frame()

    def new_area(size: int) -> MemoryObject:
        area = machine._executor.memory.allocate("stack", size, _AREA_ALIGN, 0)
        area.owner = frame.activation
        frame.stack.append(area)
        return area

    stack, saved = _passed(machine, frame.activation)
    area = new_area(len(stack))
    area.cells[:] = stack
    values = [start_of(area) if value is _STACK else value for _, value in _fields(machine)]
    if any(saved.values()):
        registers = new_area(_SSE.end)
        values[-1] = start_of(registers)
        for bank, cells in saved.items():
            values[bank.field] = bank.end - len(cells)
            registers.cells[bank.end - len(cells) : bank.end] = cells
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
    bank, size = _registers_for(machine, type) or (None, 0)
    taken = values[bank.field] if bank and isinstance(values[-1], Pointer) else None
    if bank and isinstance(taken, int) and taken + size <= bank.end:
        place, values[bank.field] = values[-1] + taken, taken + size
    else:
        place, values[index] = _advance(machine, values[index], type)
    machine.store(_list_type(machine), values, va_list)
    return machine.load(type, place)
