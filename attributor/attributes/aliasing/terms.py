"""A pointer as the IR spells it: an offset from an object, or from a value that has a node.

Most pointers are only another one plus an offset, so these need no node of their own.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import gcd
from typing import NamedTuple

from attributor import ir
from attributor.attributes.aliasing.offsets import (
    ANYWHERE,
    START,
    UNBOUNDED,
    Offsets,
    Span,
    offsets,
)
from attributor.attributes.aliasing.targets import NOWHERE, OUTSIDE, Targets, moved, union
from attributor.attributes.framework.positions import Result, describe
from attributor.attributes.framework.semantics import may_access_null
from attributor.attributes.pointers.addresses import Address, address_of, base_of, step_of
from attributor.engine import Input, Query

Path = tuple[int, ...]
"""The struct fields that lead to a pointer in an aggregate. Elements and lanes share a path."""


class Member(NamedTuple):
    """The pointers at a path in an aggregate value."""

    value: ir.Value | Result
    path: Path

    def __str__(self) -> str:
        return f"field {'.'.join(map(str, self.path))} of {describe(self.value)}"


Holder = ir.Value | Result | Member


def holder(value: ir.Value | Result, path: Path) -> Holder:
    return Member(value, path) if path else value


class Term(NamedTuple):
    """The targets of `base`, moved by `offsets`. Without a base they are `fixed`."""

    base: Holder | None
    offsets: Offsets = START
    fixed: Targets = NOWHERE


def is_object(value: ir.Value) -> bool:
    """Whether a value is the address of the object that it makes."""
    if isinstance(value, ir.Argument):
        return value.has("byval")
    return isinstance(value, (ir.Alloca, ir.GlobalVariable, ir.Function))


def term(q: Query, value: ir.Value, path: Path = ()) -> Term:
    base, by = base_and_offsets(q, value)
    if is_object(base):
        return Term(None, START, {base: by})
    if not isinstance(base, ir.Constant):
        return Term(holder(base, path), by)
    if isinstance(base, ir.ConstantNull) and by != START:
        return Term(None, START, OUTSIDE)
    return Term(None, START, moved(constant_targets(q, base, path), by))


def base_and_offsets(q: Query, pointer: ir.Value) -> tuple[ir.Value, Offsets]:
    address = address_of(q, pointer)
    is_same = address.offset == 0 and not address.indices
    return address.base, START if is_same else _offsets_of(q, address)


def _offsets_of(q: Query, address: Address) -> Offsets:
    if address.offset is None:
        return ANYWHERE
    stride = gcd(*[scale for _, scale in address.indices])
    if not address.inbounds:  # the sum may wrap around
        if q.program.data_layout.index_bits(getattr(address.base.type, "address_space", 0)) < 32:
            return ANYWHERE
        stride &= -stride
    return offsets([address.offset], stride)


def null_targets(q: Query, type: ir.Type) -> Targets:
    """What a null pointer points to. Where it may be accessed, that is unknown memory."""
    is_valid = getattr(type, "address_space", 0) or may_access_null(q, q.program.module)
    return OUTSIDE if is_valid else NOWHERE


def constant_targets(q: Query, constant: ir.Constant, path: Path) -> Targets:
    if isinstance(constant, ir.Undef | ir.Poison):
        return NOWHERE
    if not shape(q, constant.type).pointers:
        return OUTSIDE
    if isinstance(constant, ir.ConstantNull | ir.ZeroInitializer):
        return null_targets(q, type_at(constant.type, path))
    if isinstance(constant, ir.GlobalAlias):
        return term(q, constant.aliasee).fixed if q.program.is_transparent(constant) else OUTSIDE
    if isinstance(constant, ir.ConstantAggregate) and isinstance(constant.type, ir.StructType):
        return term(q, constant.operands[path[0]], path[1:]).fixed
    if not isinstance(constant, ir.ConstantAggregate | ir.ConstantSplat | ir.NoCFI):
        return OUTSIDE  # `hidden_symbols` has what it may be made from
    found = NOWHERE
    for element in constant.operands:
        found = union(found, term(q, element, path).fixed)
    return found


def hidden_symbols(q: Query, constant: ir.Value) -> list[ir.GlobalValue]:
    """The symbols in a constant that `term` does not see, such as those under `ptrtoint`."""
    found: list[ir.GlobalValue] = []
    pending = [(constant, False)]
    while pending:
        part, is_hidden = pending.pop()
        if isinstance(part, ir.GlobalValue):
            found += [part] * is_hidden
        elif isinstance(part, ir.ConstantAggregate | ir.ConstantSplat | ir.NoCFI):
            pending += [(each, is_hidden) for each in part.operands if each.operands or is_hidden]
        elif isinstance(part, ir.Constant) and not isinstance(part, ir.BlockAddress):
            is_followed = step_of(q, part) and not step_of(q, base_of(q, part))
            seen = [(part.operands[0], is_hidden)] if is_followed else []
            pending += seen + [(each, True) for each in part.operands[len(seen) :]]
    return found


class Shape(NamedTuple):
    """The bytes of a type that hold pointers, by their paths, and those that hold anything else."""

    pointers: Sequence[tuple[Path, Span]]
    numbers: Sequence[Span]


@Input
def shape(q: Query, type: ir.Type) -> Shape:
    parts = list(_parts(q.program.data_layout, type, (), 0, None))
    pointers = [(path, span) for path, span in parts if path is not None]
    return Shape(pointers, [span for path, span in parts if path is None])


def _parts(
    layout: ir.DataLayout, type: ir.Type, path: Path, offset: int, around: Span | None
) -> Iterator[tuple[Path | None, Span]]:
    """`around` is the array or vector that this is part of, all of which stands for each part."""
    size = layout.store_size(type)
    span = around or Span(offset, 0, UNBOUNDED if size is None else size)
    if isinstance(type, ir.StructType):
        for index, field in enumerate(type.fields):
            start = 0 if size is None else offset + layout.field_offset(type, index)
            yield from _parts(layout, field, (*path, index), start, around if size else span)
    elif isinstance(type, ir.ArrayType | ir.VectorType):
        yield from _parts(layout, type.element, path, offset, span)
    else:
        yield path if isinstance(type, ir.PointerType) else None, span


def pointer_paths(q: Query, type: ir.Type) -> list[Path]:
    return [path for path, _ in shape(q, type).pointers]


def path_of(aggregate: ir.Type, indices: Sequence[int]) -> Path:
    """The path that the indices of an `extractvalue` take."""
    path = []
    for index in indices:
        is_struct = isinstance(aggregate, ir.StructType)
        path += [index] * is_struct
        aggregate = aggregate.contained[index * is_struct]
    return tuple(path)


def type_at(type: ir.Type, path: Path) -> ir.Type:
    """The type of the pointers at a path."""
    fields = iter(path)
    while not isinstance(type, ir.PointerType):
        type = type.contained[next(fields) if isinstance(type, ir.StructType) else 0]
    return type
