"""From the Python objects that a user passes to the interpreter's values."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import partial

from attributor import ir
from attributor.errors import AttributorError

from .. import values
from ..operations.codecs import filled, members
from ..operations.floats import format_of
from ..values import NULL, UNDEF, Buffer, Chosen, Marker, MemoryObject, Pointer, Value
from .memory import Memory
from .symbols import Symbols


class Arguments:
    def __init__(self, memory: Memory, symbols: Symbols) -> None:
        self._memory, self._symbols = memory, symbols
        self.buffers: dict[Buffer, MemoryObject] = {}

    def convert_all(self, function: ir.Function, given: Sequence[Value]) -> list[Value]:
        if len(given) != (count := len(function.arguments)):
            raise AttributorError(
                f"{function.reference} takes {count} argument{'s' * (count != 1)}, not {len(given)}"
            )
        return [
            self.convert(value, argument.type, f"argument {argument.index} of {function.reference}")
            for value, argument in zip(given, function.arguments, strict=True)
        ]

    def convert(self, given: Value, type: ir.Type, subject: str) -> Value:
        """The value of that type for a Python object. One of the interpreter's stays as it is."""
        if isinstance(given, Marker):
            return filled(type, lambda _: given)
        match type, given:
            case ir.IntType(bits), Chosen() if not given >> bits:
                return given
            case ir.IntType(bits), int():
                return int(given) & (1 << bits) - 1
            case (ir.IntType(), values.UndefBits()) | (ir.FloatType(), values.WideFloat()):
                return given
            case ir.FloatType(), float() if given != given and not format_of(type).is_wide:
                return given
            case ir.FloatType(), float() | int():
                return format_of(type).round(given if isinstance(given, float) else Fraction(given))
            case ir.PointerType(), Pointer():
                return given
            case ir.PointerType(), None:
                return NULL
            case ir.PointerType(), str() | ir.GlobalValue():
                return self._symbols.named(given)
            case ir.PointerType(space), Buffer():
                target = self._buffer(given.whole, space)
                return values.start_of(target) + given.offset
            case _, tuple() | list() if (parts := members(type)) is not None:
                if len(parts) == len(given):
                    return tuple(map(partial(self.convert, subject=subject), given, parts))
        raise AttributorError(f"{subject} has type {type}, so it cannot be {given!r}")

    def _buffer(self, buffer: Buffer, space: int) -> MemoryObject:
        if buffer not in self.buffers:
            data = buffer.contents
            size = data if isinstance(data, int) else len(data)
            if size < 0 or buffer.align < 1 or buffer.align.bit_count() != 1:
                raise AttributorError(f"{buffer} needs a size, and a power of two as alignment")
            name = f"buffer{len(self.buffers)}"
            target = self._memory.create("heap", name, size, buffer.align, space, UNDEF)
            target.family = "malloc"
            if not isinstance(data, int):
                target.cells[:] = data
            target._initial = target.cells[:]
            self.buffers[buffer] = target
        return self.buffers[buffer]
