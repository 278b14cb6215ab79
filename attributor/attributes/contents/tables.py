"""What a load reads from a variable's initializer."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from math import gcd

from attributor import ir
from attributor.attributes.contents import initializers
from attributor.attributes.framework.semantics import is_no_object
from attributor.attributes.framework.simplification import is_simplified, promised_values
from attributor.attributes.pointers.addresses import Address, object_size, stripped, wrapped
from attributor.attributes.value import constants
from attributor.engine import Query

_MAX_TABLE = 256


def is_table_or_invalid(
    q: Query, origin: ir.Constant, pointer: ir.Value, reader: ir.Instruction
) -> bool:
    """Whether a pointer that is made from `origin` points into a constant, or into nothing."""
    if isinstance(origin, ir.ConstantNull):
        return origin.type is pointer.type and is_no_object(q, origin, reader)
    base = stripped(q.program.data_layout, origin).base
    return isinstance(base, ir.Undef) or (isinstance(base, ir.GlobalVariable) and base.is_constant)


def read(
    q: Query, base: Address, address: Address, delta: int, type: ir.Type
) -> Iterator[ir.Constant]:
    table = base.base
    if not isinstance(table, ir.GlobalVariable):
        return
    if base.constant is None or address.offset is None:
        q.give_up("the offset is not known")
    start = base.constant + address.offset + delta
    offsets: Iterable[int] | None = _indexed(q, start, address)
    if offsets is None:
        # Without `inbounds` the sum may wrap, which keeps only the powers of two in a stride.
        scales = [scale for _, scale in address.indices]
        stride = gcd(*scales, 0 if address.inbounds else 1 << 16) or 1
        offsets = strided(q, table, start % stride, stride, type)
    layout = q.program.data_layout
    yield from initially(q, table, (wrapped(layout, table, each) for each in offsets), type)


def _indexed(q: Query, start: int, address: Address) -> list[int] | None:
    offsets = [start]
    for index, scale in address.indices:
        values = constants.integers(q, index)
        if values is None or len(offsets) > 16:
            return None
        offsets = [offset + value.signed * scale for offset in offsets for value in values]
    return offsets


def _last_offset(q: Query, table: ir.GlobalVariable, type: ir.Type) -> int:
    """The greatest offset at which a load of the type stays inside a variable."""
    layout = q.program.data_layout
    whole, part = object_size(layout, table), layout.store_size(type)
    if whole is None or part is None:
        q.give_up("its size is not known", at=table)
    return int(whole - part)


def strided(q: Query, table: ir.GlobalVariable, first: int, stride: int, type: ir.Type) -> range:
    end = _last_offset(q, table, type) + 1
    if isinstance(table.initializer, ir.ZeroInitializer | ir.Undef) and not is_simplified(q, table):
        return range(1)
    if (end - first) // stride > _MAX_TABLE:
        q.give_up("the table is too large", at=table)
    return range(first, end, stride)


def initially(
    q: Query, table: ir.GlobalVariable, offsets: Iterable[int], type: ir.Type
) -> Iterator[ir.Constant]:
    starts = _initializers(q, table)
    q.exclude_virtual_writes(table)
    layout = q.program.data_layout
    end = _last_offset(q, table, type)
    for offset in offsets:
        if 0 <= offset <= end or table.linkage not in ("internal", "private", "external"):
            yield from (known(q, initializers.read(layout, each, offset, type)) for each in starts)


def _initializers(q: Query, table: ir.GlobalVariable) -> Iterable[ir.Constant]:
    if is_simplified(q, table):
        return q.require(promised_values, table) or ()
    is_final = q.program.is_final_or_odr(table)
    if table.initializer is None or table.externally_initialized or not is_final:
        q.give_up("it may start with another value than its initializer", at=table)
    return [table.initializer]


def known(q: Query, constant: ir.Constant | None) -> ir.Constant:
    if constant is None:
        q.give_up("those bytes do not make a known value of the type")
    return constant
