"""What the library's bodies share: C's types, the library's own storage, and `errno`."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import wraps
from typing import TYPE_CHECKING, TypeVar

from attributor import ir

from ..values import Byte, Pointer, Value, signed, start_of

if TYPE_CHECKING:
    from ..machine.api import External, Machine

T = TypeVar("T")

CHAR, INT, POINTER = ir.IntType(8), ir.IntType(32), ir.PointerType()
EOF = -1


def long_type(machine: Machine) -> ir.IntType:
    """The type of `long`, `size_t` and `time_t`."""
    return ir.IntType(machine.data_layout.pointer_bits())


def c_int(machine: Machine, value: Value) -> int:
    return signed(machine.integer(value) & 0xFFFFFFFF, 32)


def c_long(machine: Machine, value: Value) -> int:
    return signed(machine.integer(value), long_type(machine).bits)


def c_pointer(machine: Machine, value: Value) -> Pointer:
    if type(value) is not Pointer:
        machine.undefined("undefined-operand", f"an external needs a pointer, but gets {value}")
    return value


def store_if_asked(machine: Machine, type: ir.Type, value: Value, place: Value) -> None:
    if not c_pointer(machine, place).is_null:
        machine.store(type, value, place)


def once(machine: Machine, key: Hashable, make: Callable[[], T]) -> T:
    """The run's one value for that key."""
    if key not in machine.state:
        machine.state[key] = make()
    value: T = machine.state[key]
    return value


def cells_of(machine: Machine, type: ir.Type, value: Value) -> list[Byte]:
    executor = machine._executor
    return list(executor.codecs[type].encode(executor.arguments.convert(value, type, "a field")))


def static(
    machine: Machine, name: str, contents: Callable[[], Sequence[Byte]], is_constant: bool = False
) -> Pointer:
    """The library's own variable of that name. Like a global, it is older than the run."""

    def create() -> Pointer:
        cells = contents()
        target = machine._memory.create("global", name, len(cells), 16)
        target.cells[:], target.is_constant = cells, is_constant
        return start_of(target)

    return once(machine, ("static", name), create)


def static_text(machine: Machine, text: bytes) -> Pointer:
    return static(machine, f"the library's {text!r}", lambda: text + b"\0", is_constant=True)


def errno_location(machine: Machine) -> Pointer:
    return once(
        machine,
        ("errno", machine.thread),
        lambda: start_of(machine._memory.create("global", "errno", 4, 4)),
    )


def set_errno(machine: Machine, number: int) -> None:
    machine.store(INT, number, errno_location(machine))


class Failure(Exception):
    """A library function fails with this `errno`."""

    def __init__(self, number: int) -> None:
        self.number = number


def failing_with(result: Value) -> Callable[[External], External]:
    """Make a body set `errno` and return `result` when it raises `Failure`."""

    def decorate(body: External) -> External:
        @wraps(body)
        def guarded(machine: Machine, *arguments: Value) -> Value:
            try:
                return body(machine, *arguments)
            except Failure as failure:
                set_errno(machine, failure.number)
                return result

        return guarded

    return decorate
