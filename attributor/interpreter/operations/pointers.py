"""Operations on pointers: arithmetic, comparison, and conversion from and to integers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from attributor import ir
from attributor.ir.target.triples import FLAT_GPUS

from ..errors import Unsupported
from ..machine.core import ADDRESS, ADDRESS_IS_NULL, EVERYTHING, Core
from ..machine.memory import ZERO_PAGE
from ..values import POISON, UNDEF, Chosen, Pointer, Value, signed
from .integers import Operation, is_undef, lift, plain_compare, samples, with_undef

# On both GPU families these are apart from each other and from global memory.
_SHARED_SPACE, _PRIVATE_SPACE = 3, 5


class _Step(NamedTuple):
    """One index of a `getelementptr`. That of a struct has a `field_offset` and no `scale`."""

    bits: int
    scale: int
    field_offset: int | None


def stride(layout: ir.DataLayout, sequence: ir.Type) -> int | None:
    """From one element to the next. Those of a vector have no padding between them."""
    measure = layout.store_size if isinstance(sequence, ir.VectorType) else layout.alloc_size
    return measure(sequence.contained[0])


def _steps(layout: ir.DataLayout, source: ir.Type, indices: Sequence[ir.Value]) -> list[_Step]:
    steps = []
    current: ir.Type = ir.ArrayType(source, 0)
    for index in indices:
        assert isinstance(index.type.scalar, ir.IntType)
        bits = index.type.scalar.bits
        if isinstance(current, ir.StructType):
            lane = index.operands[0] if index.operands else index
            field = lane.value if isinstance(lane, ir.ConstantInt) else 0
            steps.append(_Step(bits, 0, layout.field_offset(current, field)))
            current = current.fields[field]
            continue
        scale = stride(layout, current)
        current = current.contained[0]
        if scale is None:
            raise Unsupported(f"the type {current}, which has no fixed size")
        steps.append(_Step(bits, scale, None))
    return steps


def element_pointer(
    core: Core,
    source: ir.Type,
    indices: Sequence[ir.Value],
    space: int,
    flags: frozenset[str] = frozenset(),
) -> Operation:
    steps = _steps(core.layout, source, indices)
    width = core.layout.index_bits(space)
    top, half = (1 << width) - 1, 1 << width - 1
    inbounds, nuw = "inbounds" in flags, "nuw" in flags
    nusw = inbounds or "nusw" in flags
    without_flags: Operation | None = None

    def is_inside(pointer: Pointer) -> bool:
        if pointer.object is None:
            return pointer.address <= ZERO_PAGE and core.is_null_valid(space)
        return pointer.is_in_bounds or pointer.object.kind in ("function", "block")

    def moved(pointer: Pointer, values: Sequence[int]) -> Value:
        if inbounds and any(values) and not is_inside(pointer):
            return POISON
        total = 0
        for step, value in zip(steps, values, strict=True):
            index = signed(value, step.bits)
            if (nusw and not -half <= index < half) or (nuw and value > top):
                return POISON
            distance = step.field_offset or signed(index & top, width) * step.scale
            total += distance
            low = pointer.address & top
            if nusw and not (
                -half <= distance < half and -half <= total < half and 0 <= low + distance <= top
            ):
                return POISON
            if nuw and low + (step.field_offset or (index & top) * step.scale) > top:
                return POISON
            address = pointer.address - low | low + distance & top
            pointer = Pointer(pointer.object, address, pointer._tag, pointer._rules)
            if distance and not is_inside(pointer):
                if inbounds:
                    return POISON
                if (nusw or nuw) and pointer.object is not None:
                    core.note_choice("address")  # elsewhere it might have wrapped
        return pointer

    def general(pointer: Value, values: Sequence[Value]) -> Value:
        if pointer is POISON or POISON in values:
            return POISON
        if pointer is UNDEF:
            return POISON if flags and any(value != 0 for value in values) else UNDEF
        tries = [samples(core, v, step.bits) for step, v in zip(steps, values, strict=True)]
        results = [
            moved(pointer, [choices[turn % len(choices)] for choices in tries])
            for turn in range(max(map(len, tries), default=1))
        ]
        if POISON in results:
            if not core.tolerates("stray pointer"):
                return POISON
            nonlocal without_flags
            without_flags = without_flags or element_pointer(core, source, indices, space)
            return without_flags(pointer, *values)
        if any(map(is_undef, values)):
            core.note_choice("undef")
        # Not UNDEF, which stands for any pointer: this one keeps its object and its alignment.
        return results[0] if len(set(results)) == 1 else core.random.choice(results)

    def operation(pointer: Value, *values: Value) -> Value:
        """No flag can give poison while the pointer moves forwards inside its object."""
        if type(pointer) is not Pointer or (target := pointer.object) is None:
            return general(pointer, values)
        offset = pointer.address - target.address
        if offset < 0:
            return general(pointer, values)
        for (bits, scale, field_offset), value in zip(steps, values):  # noqa: B905
            if type(value) is not int or value >> bits - 1:
                return general(pointer, values)
            offset += field_offset or value * scale
        if offset > target.size:
            return general(pointer, values)
        return Pointer(target, target.address + offset, pointer._tag, pointer._rules)

    return operation


def _may_share_address(pointer: Pointer, other: Pointer) -> bool:
    """Whether another placement of its object could make it equal to `other`."""
    target = pointer.object
    if target is None:
        return not pointer.is_null
    if other.is_null:
        return not pointer.is_in_bounds
    if not target.is_live or not 0 <= pointer.offset < max(target.size, target.kind == "function"):
        return True
    origin = target.origin
    return (
        isinstance(origin, ir.GlobalValue)
        and origin.unnamed_addr is not None
        and other.object is not None
        and other.object.is_constant
    )


def compare(core: Core, predicate: str, space: int, flags: frozenset[str]) -> Operation:
    bits = core.layout.pointer_bits(space)
    plain = plain_compare(predicate, bits, flags)
    is_equality = predicate in ("eq", "ne")
    is_unsigned = predicate[0] != "s" and not flags

    def operation(a: Value, b: Value) -> Value:
        if type(a) is not Pointer or type(b) is not Pointer:
            addresses = [v.address if type(v) is Pointer else v for v in (a, b)]
            return lift(core, plain, addresses, bits, 1, is_total=not flags)
        for one, other in ((a, b), (b, a)):
            if one._tag or one._rules or core.is_recording:
                is_test = other.is_null and is_unsigned and (one.is_in_bounds or not one.object)
                core.capture(one, ADDRESS_IS_NULL if is_test else ADDRESS, "compared", other)
        if a.object is b.object:
            in_order = is_unsigned and a.is_in_bounds and b.is_in_bounds
            is_fixed = a.object is None or (is_equality and not flags) or in_order
        else:
            is_fixed = (
                is_unsigned
                and (is_equality or a.is_null or b.is_null)
                and not _may_share_address(a, b)
                and not _may_share_address(b, a)
            )
        result = plain(a.address, b.address)
        if is_fixed:
            return result
        if flags:
            core.note_choice("address")
            return result
        return Chosen(result, "address")

    return operation


def to_integer(
    core: Core, pointer: Value, pointer_bits: int, bits: int, exposes: bool = True
) -> Value:
    top = (1 << min(bits, pointer_bits)) - 1
    if type(pointer) is not Pointer:
        return POISON if pointer is POISON else with_undef(0, top, bits)
    core.capture(pointer, EVERYTHING if exposes else ADDRESS, "converted")
    if pointer.object is None:
        return pointer.address & top
    is_address = exposes and bits >= pointer_bits
    return Chosen(pointer.address & top, "address", (pointer,) * exposes, is_address)


def from_integer(core: Core, value: Value, pointer_bits: int) -> Value:
    """It gets the provenance of a pointer that it was computed from, else of an exposed object."""
    if value is POISON:
        return POISON
    if is_undef(value):
        if value is not UNDEF:
            core.note_choice("undef")
        return UNDEF
    address = value & (1 << pointer_bits) - 1
    sources = value.pointers if type(value) is Chosen else ()
    candidates = [Pointer(p.object, address, p._tag, p._rules) for p in sources]
    if type(value) is Chosen:
        if value.is_address and address == value:
            return candidates[0]
        core.note_choice(value.cause)
    if address > ZERO_PAGE:
        candidates += [Pointer(target, address) for target in core.exposed]
    for candidate in candidates:
        if candidate.is_in_bounds:
            core.note_choice("address")
            return candidate
    return candidates[0] if sources else Pointer(None, address)


def cast_address_space(core: Core, new_space: int) -> Operation:
    """Every space shows the same addresses, so a cast keeps the object and can be undone."""
    top = (1 << core.layout.pointer_bits(new_space)) - 1
    is_gpu = core.module.triple.startswith(FLAT_GPUS)
    apart = (_SHARED_SPACE, _PRIVATE_SPACE)

    def operation(pointer: Value) -> Value:
        if type(pointer) is not Pointer:
            return pointer
        target = pointer.object
        if target is None:
            core.note_choice("address space")  # the target says what null becomes
        elif is_gpu and new_space:
            home = target.gpu_space
            if home != new_space and (home in apart or new_space in apart):
                return POISON
        return Pointer(target, pointer.address & top, pointer._tag, pointer._rules)

    return operation
