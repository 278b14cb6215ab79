"""Oracles for the core attributes that say what a value can be. Each has its attribute's name.

Poison satisfies most of them.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Hashable, Iterator, Mapping
from functools import partial
from itertools import chain
from typing import Any

from attributor import attributes, ir
from attributor.attributes import CallArgument, Held, PointerInfo, Range, is_kernel
from attributor.interpreter import (
    NULL,
    POISON,
    UNDEF,
    Access,
    Activation,
    Free,
    Pointer,
    Run,
    UndefBits,
    show,
    signed,
)
from attributor.interpreter.observe.record import ACCESS_BITS
from attributor.interpreter.values import Value, identical, is_well_defined

from .calls import Events, accesses_of
from .observations import Observation, calls_at, traits_so_far, values_at

_ANY = object()  # the trait of a value that may stand for any other


def _concrete(run: Run, position: Any) -> Iterator[tuple[Value, Observation]]:
    """The values other than poison, with a few of those that an undef one may be."""
    for seen in values_at(run, position):
        for value in _instances(seen.value, position.type):
            yield value, seen


def _instances(value: Value, type: ir.Type) -> tuple[Value, ...]:
    if value is POISON:
        return ()
    if isinstance(value, UndefBits):
        return value.samples or (value.value, value.value | value.mask)
    if value is UNDEF and isinstance(type, ir.IntType):
        ones = (1 << type.bits) - 1
        return 0, ones, ones >> 1, ones ^ ones >> 1, ones // 3
    if value is UNDEF and isinstance(type, ir.PointerType):
        return NULL, Pointer(None, 1)
    return (value,)


def nonnull(run: Run, position: Any, holds: bool) -> Events:
    return (seen for value, seen in _concrete(run, position) if value.is_null)


def align(run: Run, position: Any, claimed: int) -> Events:
    for value, seen in _concrete(run, position):
        if value.address % claimed:
            yield f"{seen}, which is only aligned to {value.address & -value.address}"


def dereferenceable(run: Run, position: Any, count: int, or_null: bool = False) -> Events:
    for seen in _handed_on(run, position):
        if seen.dereferenceable < count and not (or_null and seen.value == NULL):
            yield f"{seen}, where {seen.dereferenceable} bytes can be read"


dereferenceable_or_null = partial(dereferenceable, or_null=True)


def _handed_on(run: Run, position: Any) -> Iterator[Observation]:
    """Poison is excused only where the attribute cannot be written, and so make it undefined.

    Within a function the bytes are those of the object, which may have been freed since.
    """
    for seen in values_at(run, position):
        if not isinstance(position, ir.Instruction):
            if seen.value is not POISON or not isinstance(position, CallArgument):
                yield seen
        elif isinstance(pointer := seen.value, Pointer):
            if pointer.object and pointer.is_in_bounds:
                seen = seen._replace(dereferenceable=pointer.object.size - pointer.offset)
            yield seen


def noundef(run: Run, position: Any, holds: bool) -> Events:
    if isinstance(position, CallArgument):  # the callee's attributes apply only afterwards
        for call in calls_at(run, position):
            if not is_well_defined(value := call.passed[position.index]):
                yield f"{attributes.describe(position)} is {show(value)}"
    else:
        yield from (seen for seen in values_at(run, position) if not is_well_defined(seen.value))


def integer_range(run: Run, position: Any, claimed: Range | None) -> Events:
    for value, seen in _concrete(run, position):
        if claimed is None or not (
            claimed.unsigned[0] <= value <= claimed.unsigned[1]
            and claimed.signed[0] <= signed(value, position.type.bits) <= claimed.signed[1]
        ):
            yield seen


def potential_constants(run: Run, position: Any, constants: frozenset[ir.Constant]) -> Events:
    for value, seen in _concrete(run, position):
        layout = seen.call.function.module.data_layout
        if not _is_all_poison(value) and not any(_may_be(c, value, layout) for c in constants):
            yield seen


def _is_all_poison(value: Value) -> bool:
    return all(map(_is_all_poison, value)) if isinstance(value, tuple) else value is POISON


def _may_be(constant: ir.Value, value: Value, layout: ir.DataLayout) -> bool:
    """False only if the value is certainly not the constant."""
    if value is POISON or isinstance(constant, ir.Undef):
        return True
    match constant:
        case ir.Poison():
            return _is_all_poison(value)
        case ir.ConstantInt():
            return bool(value == constant.value)
        case ir.ConstantNull():
            return isinstance(value, Pointer) and value.is_null
        case ir.ConstantFloat(value=float(number)) if isinstance(value, float):
            return identical(number, value) or (math.isnan(number) and math.isnan(value))
        case ir.ConstantAggregate() if isinstance(value, tuple):
            pairs = zip(constant.operands, value, strict=True)
            return all(_may_be(part, member, layout) for part, member in pairs)
        case ir.Function() | ir.GlobalVariable() if isinstance(value, Pointer):
            if value.object is None:
                return value.is_null and constant.linkage == "extern_weak"
            is_itself = value.object.origin is constant and not value.object._is_shadowed
            return is_itself and value.offset == 0
        case ir.ConstantExpr("getelementptr") if isinstance(value, Pointer):
            assert constant.source_type is not None
            moved = layout.gep_offset(constant.source_type, constant.operands[1:])
            if moved and not moved[1]:
                return _may_be(constant.operands[0], value + -moved[0], layout)
    return True


def loaded_values(run: Run, load: ir.Load, contents: frozenset[Held]) -> Events:
    stored = {
        held: traits_so_far(run, held.value, _bits, per_call=held.is_local)
        for held in contents
        if not isinstance(held.value, ir.Constant)
    }

    def explains(held: Held, value: Value, call: Activation) -> bool:
        if isinstance(held.value, ir.Constant):
            return _may_be(held.value, value, call.function.module.data_layout)
        had = stored[held].get(call if held.is_local else None, ())
        return _ANY in had or _bits(value) in had

    for value, seen in _concrete(run, load):
        if not _is_all_poison(value) and not any(explains(h, value, seen.call) for h in contents):
            yield seen


def _bits(value: Value) -> Hashable:
    """Equal for identical values. It holds on to no object, since a run's notes last."""
    if not is_well_defined(value):
        return _ANY
    if isinstance(value, Pointer):
        return value.address, _object_behind(value)
    if isinstance(value, tuple):
        return tuple(map(_bits, value))
    return struct.pack("d", value) if isinstance(value, float) else value


def _object_behind(value: Value) -> Hashable:
    return (value.object and value.object.address) if isinstance(value, Pointer) else _ANY


def returned(run: Run, argument: ir.Argument, holds: bool) -> Events:
    for call in calls_at(run, argument):
        given = call.arguments[argument.index]
        is_comparable = is_well_defined(given) and is_well_defined(call.result)
        differs = is_comparable and not identical(given, call.result)
        # Callers would use the poison argument in place of the result.
        loses_poison = given is POISON and is_well_defined(call.result)
        if call.ended == "returned" and (differs or loses_poison):
            yield call


def underlying_objects(run: Run, position: Any, objects: frozenset[ir.Value]) -> Events:
    computed = {
        source: traits_so_far(run, source, _object_behind, per_call=True)
        for source in objects
        if not isinstance(source, ir.Constant)
    }

    def explains(source: ir.Value, pointer: Pointer, call: Activation) -> bool:
        target = pointer.object
        if isinstance(source, ir.Function | ir.GlobalVariable):
            return target.origin is source if target else source.linkage == "extern_weak"
        if isinstance(source, ir.Constant):
            return target is None or not isinstance(source, ir.ConstantNull)
        had = computed[source].get(call, ())
        return _ANY in had or _object_behind(pointer) in had

    for seen in values_at(run, position):
        if isinstance(seen.value, Pointer) and not seen.call.is_external:
            if not any(explains(source, seen.value, seen.call) for source in objects):
                yield seen


def address_spaces(run: Run, position: Any, spaces: frozenset[int]) -> Events:
    if 0 not in spaces and position.type.address_space not in spaces:
        for seen in values_at(run, position):
            target = seen.value.object if isinstance(seen.value, Pointer) else None
            if target is not None and spaces.isdisjoint([target.address_space, target.gpu_space]):
                yield f"{seen}, in address space {target.address_space}"


def invariant_memory(run: Run, position: Any, holds: bool) -> Events:
    """No byte that a load reads through it is written; under a kernel, in that launch."""
    loads = [use.user for use in getattr(position, "uses", ()) if isinstance(use.user, ir.Load)]
    for load in loads:
        for read in run.events.select(Access, keys=_instruction_of, key=load):
            *_, launch = read.activation.stack()
            for write in run.events.select(Access, keys=_written_object, key=read.object):
                overlaps = -write.size < write.offset - read.offset < read.size
                is_near = launch in write.activation.stack() or not is_kernel(launch.function)
                if overlaps and is_near:
                    yield write


def _instruction_of(access: Access) -> tuple[object, ...]:
    return (access.instruction,)


def _written_object(access: Access) -> tuple[object, ...]:
    return (access.object,) if access.kind == "write" else ()


def pointer_info(run: Run, root: ir.Value, info: PointerInfo) -> Events:
    """Unless the pointer escapes, each access through it is listed, with its bytes."""
    if info.is_escaped or info.sites is None:
        return
    for access, offset in _accesses_through(run, root):
        if not _is_listed(info, access, offset) and _counts(access):
            yield access


def _accesses_through(run: Run, root: ir.Value) -> Iterator[tuple[Access, int]]:
    """Each with its distance from the root."""
    if isinstance(root, ir.GlobalVariable):
        yield from ((access, access.offset) for access in accesses_of(run, root))
    for seen in values_at(run, root):
        if not isinstance(start := seen.value, Pointer):
            continue
        if isinstance(root, ir.Argument):
            for access in seen.call.accesses(root.index):
                assert access.pointer is not None
                yield access, signed((access.pointer.address - start.address) % (1 << 64), 64)
        elif isinstance(root, ir.Alloca) and start.object:
            yield from ((access, access.offset) for access in seen.call.accesses_to(start.object))


def _is_listed(info: PointerInfo, access: Access, offset: int) -> bool:
    def is_listed_as(kind: int) -> bool:
        sites = chain([access.instruction], (call.call for call in access.activation.stack()))
        return any(
            spans is None or any(0 <= offset - s.offset <= s.size - access.size for s in spans)
            for spans in (listed.get((site, kind), ()) for site in sites)
        )

    listed: Mapping[Any, Any] = info.sites or {}
    return is_listed_as(ACCESS_BITS[access.kind]) or (
        is_listed_as(attributes.FREE)
        and any(free.object is access.object for free in access.activation.events_of(Free))
    )


def _counts(access: Access) -> bool:
    """Whether it must be listed. A callee that only writes may read constants, and its writes."""
    if access.kind == "write":
        return True
    stating = filter(_states_effects, access.activation.stack())
    return all(access in call.observable_accesses() for call in stating)


def _states_effects(call: Activation) -> bool:
    lists = [call.function.attributes, *(each.attributes for each in call.function.arguments)]
    if call.call is not None:
        lists += [call.call.attributes, *call.call.argument_attributes]
    return any(name in each for each in lists for name in ("memory", "writeonly", "readnone"))
