"""What a load reads: the values that were stored, or that the object started with."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from math import gcd
from typing import NamedTuple

from attributor.attributes import (
    _allocations,
    _calls,
    _constants,
    _flags,
    _initializers,
    _last_store,
    _liveness,
    _noalias,
    _noundef,
    _objects,
    _pointer_info,
    _reachability,
    _reaching,
    _summaries,
)
from attributor.attributes._accesses import PROVENANCE, Access, PointerInfo, Span, claiming
from attributor.attributes._addresses import (
    Address,
    address_of,
    base_of,
    object_size,
    stripped,
    wrapped,
)
from attributor.attributes._positions import CallArgument, brief, describe
from attributor.attributes._program import attribute_list, body, intrinsic, is_no_object, trust
from attributor.attributes._sets import EMPTY, Choices, Ordered
from attributor.attributes._shape import may_repeat, returns_twice
from attributor.engine import Input, Query, attribute
from attributor.ir import (
    READ,
    WRITE,
    Alloca,
    Argument,
    Call,
    Constant,
    ConstantInt,
    ConstantNull,
    DataLayout,
    Function,
    GlobalVariable,
    Instruction,
    Load,
    MemoryAccess,
    Poison,
    Store,
    Type,
    Undef,
    Value,
    ZeroInitializer,
)

_MAX_TABLE = 256
_MAX_COPY = 1024
_ODR = ("linkonce_odr", "weak_odr", "available_externally")


class Held(NamedTuple):
    """A value in memory. It is *local* if the same call of the function stored it."""

    value: Value
    is_local: bool = False

    def __str__(self) -> str:
        return brief(self.value)


class _Cell(NamedTuple):
    """Memory of `type` at an offset, or any aligned to its size; before a reader, or ever."""

    object: Value
    offset: int | None
    type: Type
    before: Instruction | None

    def __str__(self) -> str:
        where = "any offset" if self.offset is None else f"offset {self.offset}"
        return f"the {self.type} at {where} in {describe(self.object)}"


Contents = frozenset[Held] | None
_MAX_HELD = 16
_CONTENTS = Choices[Held](_MAX_HELD)
_MADE_ELSEWHERE = (Argument, Call)
_IN_A_FUNCTION = (Argument, Instruction)


@attribute(_CONTENTS)
def loaded_values(q: Query, load: Load) -> Contents:
    """The values that a load may read back."""
    q.at = load
    if load.volatile:
        q.give_up("it is volatile")
    held: list[Held] = []
    if found := _last_store.last_store(q, load):
        store, is_intact = found
        # It stays a member when others join it, or the rule would not be monotone.
        held += [_held(store.value, True)] if _liveness.is_reached(q, store) else []
        if is_intact:
            return Ordered(held)
    return _CONTENTS.of(held + _read(q, load.pointer, 0, load.type, load))


def is_opaque(q: Query, load: Load) -> bool:
    """Whether `loaded_values` is plainly None, so that a rule need make no node to learn it."""
    return load in _opaque_loads(q, load.block.function)


@Input
def _opaque_loads(q: Query, function: Function) -> frozenset[Load]:
    stored = _last_store.last_stores(q, function)
    by_base: dict[Value, list[Load]] = {}
    for block in body(q, function):
        for load in block.instructions:
            if isinstance(load, Load) and load not in stored:
                by_base.setdefault(base_of(q, load.pointer), []).append(load)
    return frozenset(load for base, loads in by_base.items() if _is_open(q, base) for load in loads)


def _is_open(q: Query, base: Value) -> bool:
    """Whether code outside the module may write what a pointer points to."""
    if isinstance(base, Argument) and not base.function.is_local:
        stated = attribute_list(q, base)
        return "noalias" not in stated and "byval" not in stated
    return isinstance(base, GlobalVariable) and not (base.is_local or base.is_constant)


def _held(value: Value, is_local: bool) -> Held:
    return Held(value, is_local and not isinstance(value, Constant))


def _is_aligned(layout: DataLayout, access: Instruction, type: Type) -> bool:
    """Two accesses of one type that are aligned to its size are the same bytes, or share none."""
    size = layout.store_size(type)
    if not isinstance(access, MemoryAccess) or not size or size & size - 1:
        return False
    return (access.align or layout.abi_align(type)) >= size


def _read(q: Query, pointer: Value, delta: int, type: Type, before: Instruction) -> list[Held]:
    """What is `delta` bytes past a pointer just before an instruction. Gives up if unknown."""
    layout = q.program.data_layout
    address = address_of(q, pointer)
    held: list[Held] = []
    base = address.base
    is_variable = isinstance(base, Alloca) or (
        isinstance(base, GlobalVariable) and not base.is_constant
    )
    bases = None if is_variable else _constants.constants(q, base)
    if bases is not None and all(_is_table_or_invalid(q, each, before) for each in bases):
        for table in bases:
            held += _from_table(q, stripped(layout, table), address, delta, type)
        return held
    objects = _objects.objects_of(q, pointer)
    if objects is None:
        origin = (_objects.underlying_objects, base)
        q.give_up("it is not known what the pointer points into", because=origin)
    for found in objects:
        if is_no_object(q, found, before):
            continue
        info = tracked(q, found, before)
        if info is None:
            because = (_pointer_info.pointer_info, found, claiming(PROVENANCE))
            q.give_up("not all accesses to the object are known", because=because)
        offsets = _pointer_info.offsets_of(q, info, found, pointer)
        if (
            isinstance(before, Call)
            and info.sites
            and info.sites.get((before, READ), EMPTY) is None
        ):
            q.give_up("a call reads it at too many offsets", at=before)
        if offsets is None and not _is_aligned(layout, before, type):
            q.give_up("the offset is not known")
        point = before if offsets is not None and _is_ordered(q, found) else None
        for offset in [None] if offsets is None else [each + delta for each in offsets]:
            contents = q.require(_cell_contents, _Cell(found, offset, type, point))
            held += contents or ()
    return held


def tracked(q: Query, found: Value, before: Instruction | None) -> PointerInfo | None:
    """The pointer info of an object, if it lists all that is done to it up to an instruction."""
    if isinstance(found, GlobalVariable):
        if not found.is_local or found.externally_initialized:
            return None
    elif isinstance(found, _MADE_ELSEWHERE):
        is_copy = isinstance(found, Argument) and found.has("byval")
        if not is_copy and not q.get(_noalias.noalias, found):
            return None
        if isinstance(found, Argument) and not is_copy and _is_shared_anyway(q, found, before):
            return None
    elif not isinstance(found, Alloca):
        return None
    info = q.get(_pointer_info.pointer_info, found)
    if info.escapes is None:
        return None
    for escape in info.escapes:
        if before is None or _reachability.may_follow(q, escape, before):
            return None
    return info


def _is_shared_anyway(q: Query, argument: Argument, reader: Instruction | None) -> bool:
    """Whether real programs change the memory by other means, although it says `noalias`.

    The promise ends when a coroutine suspends. The threads of a kernel all get the same `restrict`
    pointer, and exchange data through it across barriers and with atomics.
    """
    function = argument.function
    if function.has("presplitcoroutine"):
        return True
    if not q.program.is_for_gpu or not argument.has("noalias"):
        return False
    is_atomic = isinstance(reader, Load) and reader.ordering is not None
    return is_atomic or not q.get(_flags.nosync, function)


def _is_ordered(q: Query, found: Value) -> bool:
    """Whether there is one such object in a call, and its function's blocks order its accesses."""
    if isinstance(found, Argument):
        return not returns_twice(q, found.function)
    return isinstance(found, Instruction) and not may_repeat(q, found.block)


def _is_table_or_invalid(q: Query, pointer: Constant, reader: Instruction) -> bool:
    if isinstance(pointer, ConstantNull):
        return is_no_object(q, pointer, reader)
    base = stripped(q.program.data_layout, pointer).base
    return isinstance(base, Undef) or (isinstance(base, GlobalVariable) and base.is_constant)


def _from_table(
    q: Query, base: Address, address: Address, delta: int, type: Type
) -> Iterator[Held]:
    table = base.base
    if not isinstance(table, GlobalVariable):
        return
    if base.constant is None or address.offset is None:
        q.give_up("the offset is not known")
    start = base.constant + address.offset + delta
    offsets: Iterable[int] | None = _indexed(q, start, address)
    if offsets is None:
        # Without `inbounds` the sum may wrap, which keeps only the powers of two in a stride.
        scales = [scale for _, scale in address.indices]
        stride = gcd(*scales, 0 if address.inbounds else 1 << 16) or 1
        offsets = _strided(q, table, start % stride, stride, type)
    layout = q.program.data_layout
    yield from _initially(q, table, (wrapped(layout, table, each) for each in offsets), type)


def _indexed(q: Query, start: int, address: Address) -> list[int] | None:
    offsets = [start]
    for index, scale in address.indices:
        values = _constants.constants(q, index)
        numbers = [each.signed for each in values or () if isinstance(each, ConstantInt)]
        if values is None or len(numbers) < len(values) or len(offsets) > 16:
            return None
        offsets = [offset + number * scale for offset in offsets for number in numbers]
    return offsets


def _last_offset(q: Query, table: GlobalVariable, type: Type) -> int:
    """The greatest offset at which a load of the type stays inside a variable."""
    layout = q.program.data_layout
    whole, part = object_size(layout, table), layout.store_size(type)
    if whole is None or part is None:
        q.give_up("its size is not known", at=table)
    return int(whole - part)


def _strided(q: Query, table: GlobalVariable, first: int, stride: int, type: Type) -> range:
    end = _last_offset(q, table, type) + 1
    if isinstance(table.initializer, ZeroInitializer | Undef):
        return range(1)
    if (end - first) // stride > _MAX_TABLE:
        q.give_up("the table is too large", at=table)
    return range(first, end, stride)


def _initially(
    q: Query, table: GlobalVariable, offsets: Iterable[int], type: Type
) -> Iterator[Held]:
    initializer = table.initializer
    is_final = q.program.is_final(table) or table.linkage in _ODR
    if initializer is None or table.externally_initialized or not is_final:
        q.give_up("it may start with another value than its initializer", at=table)
    q.exclude_virtual_writes(table)
    layout = q.program.data_layout
    end = _last_offset(q, table, type)
    for offset in offsets:
        if 0 <= offset <= end or table.linkage not in ("internal", "private", "external"):
            yield _known(q, _initializers.read(layout, initializer, offset, type))


def _known(q: Query, constant: Constant | None) -> Held:
    if constant is None:
        q.give_up("those bytes do not make a known value of the type")
    return Held(constant)


@attribute(_CONTENTS, name="contents")
def _cell_contents(q: Query, cell: _Cell) -> Contents:
    """What some memory may hold, given that the object's pointer info has all its writes."""
    found: dict[Held, None] = {}
    for write in _writes(q, cell):
        held: Iterable[Held] = ()
        if write is None:
            held = _at_first(q, cell)
        elif _is_live(q, write, cell.object):
            q.at = write.span.instruction if write.span else write.site
            held = _written(q, write, cell)
        for each in held:
            found[each] = None
        if len(found) > _MAX_HELD:
            q.give_up("too many values are stored there")
    return Ordered(found)


def _is_live(q: Query, write: Access, found: Value) -> bool:
    site, _, span = write
    return _liveness.can_touch(q, site, found) and (
        span is None or span.instruction is site or _liveness.can_touch(q, span.instruction, found)
    )


def _writes(q: Query, cell: _Cell) -> Iterable[Access | None]:
    size = q.program.data_layout.store_size(cell.type)
    if not size:
        q.give_up("its size is not known")
    if cell.before and cell.offset is not None and isinstance(cell.object, _IN_A_FUNCTION):
        place = _reaching.Bytes(cell.object, cell.offset, size)
        return _reaching.writes_seen_by(q, place, cell.before)
    info = q.require(_pointer_info.pointer_info, cell.object)
    writes = (
        info.accesses(WRITE) if cell.offset is None else info.overlapping(WRITE, cell.offset, size)
    )
    if writes is None:
        q.give_up("it has too many writes at unknown offsets")
    return [None, *writes]


def _at_first(q: Query, cell: _Cell) -> Iterator[Held]:
    found, layout = cell.object, q.program.data_layout
    q.at = found
    if isinstance(found, GlobalVariable):
        offsets: Iterable[int] = [cell.offset or 0]
        if cell.offset is None:
            size = layout.store_size(cell.type) or 1
            stride = gcd(size, found.align or layout.abi_align(found.value_type))
            offsets = _strided(q, found, 0, stride, cell.type)
        yield from _initially(q, found, offsets, cell.type)
    elif isinstance(found, Argument):
        yield from q.require(_left_by_callers, _Cell(found, cell.offset, cell.type, None)) or ()
    else:
        kind = (
            _allocations.kind(q, found) if isinstance(found, Call) else {"alloc", "uninitialized"}
        )
        if "alloc" in kind and "zeroed" in kind:
            yield _known(q, _initializers.repeated(layout, 0, cell.type))
        elif "alloc" in kind and "uninitialized" in kind:
            yield Held(Undef(cell.type))
        else:
            q.give_up("it is not known what the new memory holds")


@attribute(_CONTENTS, name="contents_at_entry")
def _left_by_callers(q: Query, cell: _Cell) -> Contents:
    """What the memory behind an argument may hold when its function starts."""
    argument = q.at = cell.object
    assert isinstance(argument, Argument)
    edges = _calls.known_callers(q, argument.function)
    if edges is None or cell.offset is None:
        q.give_up("it is not known what callers leave there")
    trust(q, argument.function)
    found: dict[Held, None] = {}
    for edge in edges:
        q.at = edge.call
        if not edge.is_exact:
            q.give_up("it is called back, or with another signature")
        if _summaries.denies_reading(q, CallArgument(edge.call, argument.index), argument):
            q.give_up("it is stated not to read what callers leave there")
        passed = edge.call.operands[argument.index]
        for held in _read(q, passed, cell.offset, cell.type, edge.call):
            found[Held(held.value)] = None
        if len(found) > _MAX_HELD:
            q.give_up("too many values are stored there")
    return Ordered(found)


def _written(q: Query, write: Access, cell: _Cell) -> Iterator[Held]:
    layout, span = q.program.data_layout, write.span
    writer = span.instruction if span else write.site
    is_local = writer is write.site and not isinstance(cell.object, GlobalVariable)
    if _flags.is_volatile(writer):
        q.give_up("a volatile access writes it")
    if isinstance(writer, Store) and writer.value.type is cell.type:
        exact = span is not None and span.offset == cell.offset
        if exact or _lines_up(q, writer, span, cell):
            yield _held(writer.value, is_local)
            return
    name = intrinsic(writer)
    if name.startswith("lifetime."):
        yield Held(Undef(cell.type))
        return
    size = layout.store_size(cell.type) or 0
    if (
        span is None
        or cell.offset is None
        or not 0 <= cell.offset - span.offset <= span.size - size
    ):
        q.give_up("part of it may be overwritten")
    delta = cell.offset - span.offset
    if isinstance(writer, Store):
        for stored in _stored_constants(q, writer.value):
            yield _known(q, _initializers.read(layout, stored, delta, cell.type))
        if not q.get(_noundef.noundef, writer.value):  # its constants do not list poison
            yield Held(Poison(cell.type))
    elif (
        (span.size > _MAX_COPY and not name.startswith("memset."))
        or not isinstance(writer, Call)
        or not isinstance(writer.operands[2 % len(writer.operands)], ConstantInt)
    ):
        q.give_up("it is overwritten")
    elif name.startswith("memset.") and isinstance(byte := writer.operands[1], ConstantInt):
        yield _known(q, _initializers.repeated(layout, byte.value, cell.type))
    elif name.startswith(("memcpy.", "memmove.")):
        yield from (
            Held(each.value) for each in _read(q, writer.operands[1], delta, cell.type, writer)
        )
    else:
        q.give_up("it is overwritten")


def _lines_up(q: Query, store: Store, span: Span | None, cell: _Cell) -> bool:
    """Whether a store at an offset that may differ writes all of a cell or none of it."""
    layout = q.program.data_layout
    if not _is_aligned(layout, store, cell.type) or (span is not None and cell.offset is not None):
        return False
    if cell.offset is None:
        return True
    size = layout.store_size(cell.type) or 1
    return cell.offset % size == 0 and _allocations.alignment(q, cell.object) >= size


def _stored_constants(q: Query, value: Value) -> frozenset[Constant]:
    values = _constants.constants(q, value)
    if values is None:
        q.give_up(
            "it is part of a value that is not known",
            because=(_constants.potential_constants, value),
        )
    return values
