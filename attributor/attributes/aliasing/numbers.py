"""Accesses to memory as something else than pointers. Each base has one statement."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from attributor import ir
from attributor.attributes.aliasing import cells, terms
from attributor.attributes.aliasing.bytesets import Bytes
from attributor.attributes.aliasing.cells import Statement
from attributor.attributes.aliasing.offsets import UNBOUNDED, Span, spans_at
from attributor.attributes.aliasing.points_to import targets_of
from attributor.attributes.aliasing.targets import UNKNOWN
from attributor.attributes.framework.semantics import accessed_type, intrinsic
from attributor.attributes.pointers.addresses import written_length
from attributor.attributes.value.ssa import definition
from attributor.engine import Input, Query

_MOST_LINES = 4


class _Accesses(NamedTuple):
    """The bytes that some instructions of one function read and write, counted from `base`."""

    base: ir.Value
    read: frozenset[Span]
    written: frozenset[Span]
    instructions: tuple[ir.Instruction, ...]

    def __str__(self) -> str:
        places = (each.location for each in self.instructions)
        lines = list(dict.fromkeys(f"{at.file}:{at.line}" for at in places if at))
        shown = ", ".join(lines[:_MOST_LINES] + ["..."] * (len(lines) > _MOST_LINES))
        where = self.instructions[0].function.reference + (f" ({shown})" if shown else "")
        return f"an access through {self.base.reference} in {where}"


def is_memset(instruction: ir.Instruction) -> bool:
    name = intrinsic(instruction)
    return name.startswith("memset.") and not name.startswith("memset.pattern")


def statements(q: Query, accesses: Iterable[ir.Instruction]) -> Iterator[Statement]:
    """For some loads, stores, atomic updates and `memset`s of one function."""
    by_base: defaultdict[ir.Value, dict[ir.Instruction, list[Span]]] = defaultdict(dict)
    for access in accesses:
        pointer, spans = _touched(q, access)
        if spans and not writes_only_nulls(q, access):
            base, by = terms.base_and_offsets(q, pointer)
            by_base[base][access] = [each for span in spans for each in spans_at(by, span)]
    for base, touched in by_base.items():
        read = (touched[each] for each in touched if not isinstance(each, (ir.Store, ir.Call)))
        written = (touched[each] for each in touched if not isinstance(each, ir.Load))
        all_of = frozenset[Span]().union
        yield Statement(_apply, _Accesses(base, all_of(*read), all_of(*written), tuple(touched)))


def _touched(q: Query, access: ir.Instruction) -> tuple[ir.Value, Sequence[Span]]:
    if isinstance(access, ir.MemoryAccess):
        return access.pointer, terms.shape(q, accessed_type(access)).numbers
    length = written_length(q, access)
    return access.operands[0], [Span(0, 0, UNBOUNDED if length is None else length)]


def writes_only_nulls(q: Query, access: ir.Instruction) -> bool:
    """Whether a store or a `memset` writes zeros to whole pointers.

    Zeros in part of a pointer would leave one with another offset.
    """
    if isinstance(access, ir.Call):
        return fills_with_nulls(q, *access.operands[:3])
    if not (isinstance(access, ir.Store) and _is_zero(q, access.value)):
        return False
    size = q.program.data_layout.store_size(access.value.type)
    return size is not None and _is_whole(q, size) and _is_whole(q, access.align or size)


def fills_with_nulls(q: Query, pointer: ir.Value, byte: ir.Value, length: ir.Value) -> bool:
    """`writes_only_nulls`, for the operands of a `memset`."""
    if not _is_zero(q, byte):
        return False
    block, length = definition(q, pointer), definition(q, length)
    if isinstance(block, ir.Call) and any(definition(q, n) is length for n in block.arguments):
        return True  # it clears a block that was asked for with that size
    while isinstance(length, ir.Cast) and length.opcode in ("zext", "sext"):
        length = definition(q, length.value)
    match length:
        case ir.ConstantInt():
            return _is_whole(q, length.value)
        case ir.BinaryOp(opcode="shl", right=ir.ConstantInt() as amount):
            return _is_whole(q, 1 << min(amount.value, 8))
        case ir.BinaryOp(opcode="mul"):
            return any(_is_whole(q, n.value) for n in length.operands if type(n) is ir.ConstantInt)
    return False


def _is_zero(q: Query, value: ir.Value) -> bool:
    value = definition(q, value)
    return isinstance(value, ir.Constant) and value.is_zero


def _is_whole(q: Query, size: int) -> bool:
    return not size % (q.program.data_layout.pointer_bits() // 8)


def _apply(q: Query, accesses: _Accesses) -> None:
    pointer = targets_of(q, accesses.base)
    if len(pointer) > (UNKNOWN in pointer):
        cells.read_numbers(q, pointer, *_as_bytes(q, accesses.read))
        cells.write_numbers(q, pointer, *_as_bytes(q, accesses.written))


@Input
def _as_bytes(q: Query, spans: frozenset[Span]) -> tuple[Bytes, int]:
    """The bytes of some spans, counted from the first of them, and its offset."""
    first = min((each.offset for each in spans), default=0)
    return Bytes.of(each.moved(-first, 0) for each in spans), first
