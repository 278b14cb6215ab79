"""The data that a call reads or writes, as the tables of a taint analysis name it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from math import prod

from attrs import frozen

from attributor import ir
from attributor.checkers.tables import operand_of
from attributor.dataflow.llvm import ONWARDS, Path, Paths, Span

_CONVERSION = re.compile(rb"%([^a-zA-Z%]*)[hlqLjzt]*([a-zA-Z%])")


@frozen
class Number:
    """An operand's own value. An operand is the number of an argument, or `RESULT`."""

    operand: int

    def paths(self, paths: Paths, call: ir.Call) -> Iterator[Path]:
        value = operand_of(call, self.operand)
        if value and (path := paths.behind(value)):
            yield path


@frozen
class Bytes:
    """The bytes that an operand points to, up to the end of their array or field.

    `length` has the operands whose product is their count. `and_rest` adds all later arguments.
    With `is_indirect` the operand points to pointers to the bytes, as that of `getline` does.
    """

    operand: int
    length: tuple[int, ...] = ()
    and_rest: bool = False
    is_indirect: bool = False

    def paths(self, paths: Paths, call: ir.Call) -> Iterator[Path]:
        rest = call.arguments[self.operand + 1 :] if self.and_rest else ()
        for value in (operand_of(call, self.operand), *rest):
            if value and isinstance(value.type, ir.PointerType):
                span = Span(0, self._count(paths, call) or paths.room(value))
                if path := paths.behind(value, span, *[ONWARDS] * self.is_indirect):
                    yield path

    def _count(self, paths: Paths, call: ir.Call) -> int | None:
        factors = [(value := operand_of(call, each)) and paths.value(value) for each in self.length]
        known = [each.value for each in factors if isinstance(each, ir.ConstantInt)]
        return prod(known) if known and len(known) == len(factors) else None


@frozen
class Formatted:
    """The text that a `printf` format at this operand copies: itself, and each `%s` and `%c`."""

    operand: int

    def paths(self, paths: Paths, call: ir.Call) -> Iterator[Path]:
        format = operand_of(call, self.operand)
        match format and paths.place(format).base:
            case ir.GlobalVariable(initializer=ir.ConstantString(text), is_constant=True) if (
                call.function_type.variadic and b"$" not in text
            ):
                number = self.operand
                for flags, letter in _CONVERSION.findall(text):
                    number += flags.count(b"*") + (letter not in b"%m")
                    if letter in b"sc":
                        yield from (Bytes if letter == b"s" else Number)(number).paths(paths, call)
            case _:
                yield from Bytes(self.operand, and_rest=True).paths(paths, call)


@frozen
class Remembered:
    """What a function keeps for its next call from the same caller, as `strtok` does."""

    def paths(self, paths: Paths, call: ir.Call) -> Iterator[Path]:
        if isinstance(call.callee, ir.Function):
            yield Path(call.callee)


Data = Number | Bytes | Formatted | Remembered


def is_among(fact: Path, data: Data, paths: Paths, call: ir.Call) -> bool:
    """Whether a path is to some of the data."""
    return any(
        each.root is fact.root
        and len(each.spans) == len(fact.spans)
        and all(map(Span.overlaps, each.spans, fact.spans))
        for each in data.paths(paths, call)
    )
