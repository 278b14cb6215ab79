"""Attributes, metadata and assumptions that promise something of one value."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from attributor import ir

from ..errors import Undefined, Unsupported
from ..machine.core import Core
from ..machine.memory import Memory
from ..operations.codecs import members
from ..operations.floats import CLASS_BITS, format_of
from ..operations.instructions import width
from ..operations.integers import samples
from ..values import POISON, UNDEF, Pointer, Value, is_well_defined, show

Check: TypeAlias = Callable[[Value], Value]
_Range: TypeAlias = tuple[int, int]

_SIZED = ("dereferenceable", "dereferenceable_or_null", "sret", "byref")
_ASSUMED_OPERANDS: dict[str, tuple[tuple[type[ir.Type], ...], ...]] = {
    "align": ((ir.PointerType, ir.IntType), (ir.PointerType, ir.IntType, ir.IntType)),
    "dereferenceable": ((ir.PointerType, ir.IntType),),
    "dereferenceable_or_null": ((ir.PointerType, ir.IntType),),
    "nonnull": ((ir.PointerType,),),
    "noundef": ((ir.Type,),),
    "separate_storage": ((ir.PointerType, ir.PointerType),),
}


def _class_mask(words: Iterable[str]) -> int:
    mask = 0
    for word in words:
        mask |= CLASS_BITS[word] if word in CLASS_BITS else int(word)
    return mask


def _poison_unless(holds: Callable[[Value, ir.Type], bool], value_type: ir.Type) -> Check:
    def check(value: Value, type: ir.Type = value_type) -> Value:
        if isinstance(value, tuple):
            return tuple(map(check, value, members(type) or ()))
        return value if value is not POISON and holds(value, type) else POISON

    return check


class Promises:
    def __init__(self, core: Core, memory: Memory) -> None:
        self.core, self.memory = core, memory

    def of_attributes(
        self,
        sets: Sequence[tuple[ir.AttributeSet, ir.Function | None]],
        type: ir.Type,
        subject: Callable[[], str],
    ) -> list[Check]:
        """The checks of a value. Those that give poison come first, so that `noundef` sees it.

        At a call, each set comes with the function that states it, since the two functions may not
        agree on whether null has memory.
        """
        stated = dict.fromkeys(item for attributes, _ in sets for item in attributes.items())
        checks = []
        for name, detail in stated:
            if name == "nonnull":
                checks.append(_poison_unless(lambda p, _: p is not UNDEF and p.address != 0, type))
            elif name == "align" and detail > 1:
                checks.append(self._aligned(detail, type))
            elif name == "range":
                checks.append(self._within([detail[1:]], type))
            elif name == "nofpclass":
                checks.append(self._not_of_class(_class_mask(detail), type))
        if ("noundef", True) in stated:
            checks.append(self._defined(type, subject))
        for attributes, within in sets:
            for name in filter(attributes.__contains__, _SIZED):
                detail = attributes[name]
                size = detail if isinstance(detail, int) else self.core.layout.store_size(detail)
                checks.append(self._dereferenceable(name, size or 0, type, subject, within))
        return checks

    def of_metadata(self, instruction: ir.Instruction) -> list[Check]:
        metadata, type = instruction.metadata, instruction.type
        if not metadata:
            return []

        def numbers(kind: str) -> list[int]:
            return [operand.value for operand in metadata[kind].operands]

        stated: dict[str, object] = {k: True for k in ("nonnull", "noundef") if k in metadata}
        stated |= {kind: numbers(kind)[0] for kind in ("align", *_SIZED[:2]) if kind in metadata}
        checks = []
        if "range" in metadata:
            bounds = numbers("range")
            checks.append(self._within(list(zip(bounds[::2], bounds[1::2], strict=True)), type))
        if "nofpclass" in metadata:
            checks.append(self._not_of_class(numbers("nofpclass")[0], type))
        return checks + self.of_attributes(
            [(ir.AttributeSet(stated), None)], type, lambda: "the value"
        )

    def assume(self, tag: str, values: Sequence[Value], types: Sequence[ir.Type]) -> None:
        """Hold one operand bundle of `llvm.assume` to its claim."""
        if tag in ("ignore", "cold"):
            return
        if not any(
            len(kinds) == len(types) and all(map(isinstance, types, kinds))
            for kinds in _ASSUMED_OPERANDS.get(tag, ())
        ):
            raise Unsupported(f"the assumption '{tag}' of ({', '.join(map(str, types))})")
        if tag == "separate_storage":
            holds = is_well_defined(tuple(values)) and (
                values[0].object is None or values[0].object is not values[1].object
            )
        else:
            value = values[0]
            numbers = [
                self.core.require_integer(n, "assume", f"'{tag}' needs a number")
                for n in values[1:]
            ]
            if tag == "align":
                holds = type(value) is Pointer and self._has_alignment(value, *numbers)
            elif numbers == [0]:
                holds = True
            else:
                attributes = ir.AttributeSet({tag: numbers[0] if numbers else True})
                try:
                    for check in self.of_attributes([(attributes, None)], types[0], str):
                        value = check(value)
                    holds = is_well_defined(value)
                except Undefined:
                    holds = False
        if not holds:
            raise Undefined("assume", f"'{tag}' does not hold of {show(values[0])}")

    def _has_alignment(self, pointer: Pointer, align: int, offset: int = 0) -> bool:
        if align.bit_count() != 1:
            return pointer.is_null
        return self.memory.is_aligned(pointer + -offset, align)

    def _aligned(self, align: int, type: ir.Type) -> Check:
        return _poison_unless(
            lambda p, _: p is not UNDEF and self.memory.is_aligned(p, align), type
        )

    def _within(self, ranges: Sequence[_Range], type: ir.Type) -> Check:
        assert isinstance(type.scalar, ir.IntType)
        bits = type.scalar.bits
        top = (1 << bits) - 1
        outside = [edge for low, high in ranges for edge in (low - 1, high)]

        def holds(value: Value, _: ir.Type) -> bool:
            return all(
                any(number - low & top < high - low & top for low, high in ranges)
                for number in samples(self.core, value, bits, outside)
            )

        return _poison_unless(holds, type)

    def _not_of_class(self, mask: int, type: ir.Type) -> Check:
        return _poison_unless(
            lambda value, of: value is not UNDEF and not format_of(of).class_of(value) & mask, type
        )

    def _defined(self, value_type: ir.Type, subject: Callable[[], str]) -> Check:
        lane = value_type.scalar if isinstance(value_type, ir.VectorType) else None

        def check(value: Value) -> Value:
            if type(value) not in (int, Pointer) and not is_well_defined(value):
                is_copy = isinstance(lane, ir.IntType) and POISON not in value
                if is_copy and self.core.tolerates("wide copy"):
                    return tuple(self.core.resolve(each, width(value_type)) for each in value)
                raise Undefined("noundef", f"{subject()} is {show(value)}")
            return value

        return check

    def _dereferenceable(
        self,
        name: str,
        size: int,
        value_type: ir.Type,
        subject: Callable[[], str],
        within: ir.Function | None,
    ) -> Check:
        def check(value: Value) -> Value:
            if type(value) is not Pointer:
                raise Undefined(name, f"{subject()} is {show(value)}")
            extent = self.memory.extent(value, value_type, within)
            if extent < size and not (value.is_null and name == "dereferenceable_or_null"):
                raise Undefined(name, f"{subject()} is {value}, with {extent} bytes and not {size}")
            return value

        return check
