"""Passing the values that a pointer parameter points to in its place.

The loads move from the function to its calls. That pays where the pointer is to a caller's stack
slot, which can then live in registers; elsewhere it would only multiply the loads.

This is decided when the round's other edits are made, from the code and the attributes that they
leave, and callees first. So a pointer that is handed down to its loads needs no further solve.
"""

from __future__ import annotations

from functools import partial
from itertools import pairwise
from math import gcd
from typing import NamedTuple

from attributor import ir
from attributor.attributes import accessed_type, object_size, stripped
from attributor.rewrites.early_loads import may_follow_a_write, sure_to_run
from attributor.rewrites.passable_types import is_passed_alike
from attributor.rewrites.plan import Plan

_MAX_PARTS = 3
_MAX_PARAMETERS = 5  # BPF allows no more, and few targets have many more registers for them
_SANITIZING = ("sanitize_", "disable_sanitizer_instrumentation")
_CHECKING_LOADS = tuple(f"sanitize_{each}" for each in ("address", "hwaddress", "memtag", "thread"))

_Access = ir.Load | ir.Store


class _Part(NamedTuple):
    """A value at an offset from the parameter."""

    offset: int
    type: ir.Type
    size: int


class _Uses(NamedTuple):
    """All that is done with a parameter: the addresses made of it, and the accesses by part."""

    addresses: list[ir.GetElementPtr]
    accesses: dict[_Part, list[_Access]]

    def loads(self, part: _Part) -> list[ir.Load]:
        return [each for each in self.accesses[part] if isinstance(each, ir.Load)]

    @property
    def parts(self) -> list[_Part]:
        return sorted(self.accesses, key=lambda part: part.offset)

    @property
    def loaded_parts(self) -> list[_Part]:
        return list(filter(self.loads, self.parts))

    @property
    def has_stores(self) -> bool:
        return any(len(self.loads(part)) < len(found) for part, found in self.accesses.items())


class _Source(NamedTuple):
    """Where a call loads a part from."""

    base: ir.Value
    offset: int
    align: int
    tbaa: ir.MDNode | None = None


_Sources = dict[_Part, dict[ir.Call, _Source]]


def promote_parameters(plan: Plan) -> None:
    plan.edits.later(partial(_promote_all, plan, plan.with_changeable_signature))


def _promote_all(plan: Plan, functions: list[ir.Function]) -> None:
    layout, changeable = plan.program.data_layout, set(functions)
    for argument in [each for function in functions for each in function.arguments]:
        if not isinstance(argument.type, ir.PointerType):
            continue
        uses = _plain_uses(layout, argument)
        if not (uses and uses.accesses and _points_to_the_stack(layout, argument, changeable)):
            continue
        sources = _obstacle(plan, argument, uses) or _sources(layout, argument, uses)
        if isinstance(sources, str):
            message = f"{argument.reference} stays a pointer: {sources}"
            plan.remark("PointerParameterKept", argument, message, "missed")
        else:
            types = ", ".join(str(part.type) for part in sources) or "nothing"
            message = f"passed {types} in place of the pointer {argument.reference}"
            plan.remark("PromotedParameter", argument, message)
            callers = (call.function for call in ir.direct_calls(argument.function.uses))
            plan.reshaped.update([argument.function, *callers])
            _promote(layout, argument, uses, sources)


def _plain_uses(layout: ir.DataLayout, argument: ir.Argument) -> _Uses | None:
    """None unless the pointer is only loaded from, or a copy stored to, at constant offsets."""
    found = _Uses([], {})
    pointers: list[tuple[ir.Value, int]] = [(argument, 0)]
    for pointer, offset in pointers:
        for use in pointer.uses:
            user = use.user
            if isinstance(user, ir.GetElementPtr):
                address = stripped(layout, user)
                if address.base is not argument or address.constant is None:
                    return None
                found.addresses.append(user)
                pointers.append((user, address.constant))
                continue
            is_own_store = isinstance(user, ir.Store) and use.index == 1 and argument.has("byval")
            if not (isinstance(user, ir.Load) or is_own_store):
                return None
            assert isinstance(user, _Access)
            size = layout.store_size(type := accessed_type(user))
            if size is None or user.volatile or user.ordering:
                return None
            found.accesses.setdefault(_Part(offset, type, size), []).append(user)
    return found


def _points_to_the_stack(
    layout: ir.DataLayout, argument: ir.Argument, changeable: set[ir.Function]
) -> bool:
    """Whether all calls pass a slot or a `byval` copy, or hand one on."""
    pending, seen = [argument], {argument}
    while pending:
        parameter = pending.pop()
        if parameter.has("byval"):
            continue
        if parameter.function not in changeable:
            return False
        for call in ir.direct_calls(parameter.function.uses):
            base = stripped(layout, call.operands[parameter.index]).base
            if not isinstance(base, ir.Alloca | ir.Argument):
                return False
            if isinstance(base, ir.Argument) and base not in seen:
                seen.add(base)
                pending.append(base)
    return True


def _obstacle(plan: Plan, argument: ir.Argument, uses: _Uses) -> str | None:
    """Why the parameter must stay, whatever its calls pass."""
    function, layout = argument.function, plan.program.data_layout
    calls = ir.direct_calls(function.uses)
    parts, loaded = uses.parts, uses.loaded_parts
    loads = [load for part in loaded for load in uses.loads(part)]
    if len(loaded) > max(1, min(_MAX_PARTS, _MAX_PARAMETERS + 1 - len(function.arguments))):
        return "there would be too many parameters"
    if any(low.offset + low.size > high.offset for low, high in pairwise(parts)):
        return "its accesses overlap"
    ends = [function, *(call.function for call in calls)]
    for part in loaded:
        if not is_passed_alike(part.type, 8 * part.size, ends):
            return f"the target may not pass {part.type} alike on both sides"
    is_exempt = any("nosanitize" in load.metadata for load in loads)
    if is_exempt or any(_sanitizers(each) != _sanitizers(function) for each in ends):
        return "a sanitizer would check its loads in another way"
    copied = argument.attributes.get("byval")
    if any(call.argument_attributes[argument.index].get("byval") is not copied for call in calls):
        return "a call passes it in another way"
    if copied and (parts[0].offset < 0 or _end(parts[-1]) > (layout.alloc_size(copied) or 0)):
        return "it is accessed out of bounds"
    if copied and uses.has_stores and not _fits_the_stack(layout, argument):
        return "it is not in the address space of the stack"
    if not (copied or _is_exclusive(plan, argument)) and may_follow_a_write(layout, loads):
        return "the memory may change before it is read"
    return None


def _sources(layout: ir.DataLayout, argument: ir.Argument, uses: _Uses) -> _Sources | str:
    """Where each call finds each part that is loaded, or why one cannot."""
    calls, sure = ir.direct_calls(argument.function.uses), set(sure_to_run(argument.function))
    sources: _Sources = {part: {} for part in uses.loaded_parts}
    for part in sources:
        sure_load = next(filter(sure.__contains__, uses.loads(part)), None)
        for call in calls:
            if (source := _source(layout, call, argument, part, sure_load)) is None:
                return "a call may pass a pointer that cannot be loaded from"
            sources[part][call] = source
    return sources


def _end(part: _Part) -> int:
    return part.offset + part.size


def _fits_the_stack(layout: ir.DataLayout, argument: ir.Argument) -> bool:
    return layout.is_known and argument.type is ir.PointerType(layout.alloca_address_space)


def _is_exclusive(plan: Plan, argument: ir.Argument) -> bool:
    """The threads of a GPU exchange data through `noalias` pointers, across barriers."""
    is_alone = not plan.program.is_for_gpu or argument.function.has("nosync")
    return is_alone and argument.has("noalias")


def _sanitizers(function: ir.Function) -> set[str]:
    return {name for name in function.attributes if name.startswith(_SANITIZING)}


def _source(
    layout: ir.DataLayout, call: ir.Call, argument: ir.Argument, part: _Part, sure: ir.Load | None
) -> _Source | None:
    """`sure` is a load of the part that every call runs. Without one, the call may need none."""
    pointer, caller = call.operands[argument.index], call.function
    if argument.has("byval"):
        align = call.argument_attributes[argument.index].get("align", 1)
        return _Source(pointer, part.offset, gcd(align, part.offset))
    if sure and (
        caller.has("null_pointer_is_valid") or not argument.function.has("null_pointer_is_valid")
    ):
        align = sure.align or layout.abi_align(part.type)
        return _Source(pointer, part.offset, align, sure.metadata.get("tbaa"))
    address = stripped(layout, pointer)
    slot, start = address.base, address.constant
    if not isinstance(slot, ir.Alloca) or slot.block is not caller.entry or start is None:
        return None
    offset = start + part.offset
    is_within = 0 <= offset <= (object_size(layout, slot) or 0) - part.size
    if not is_within or any(map(caller.has, _CHECKING_LOADS)):
        return None
    return _Source(slot, offset, gcd(slot.align or 1, offset))


def _promote(layout: ir.DataLayout, argument: ir.Argument, uses: _Uses, sources: _Sources) -> None:
    function = argument.function
    values = {
        part: function.add_parameter(
            part.type,
            partial(_load, layout, part.type, by_call),
            index=argument.index,
            name=argument.name and f"{argument.name}.{part.offset}.val",
        )
        for part, by_call in sources.items()
    }
    if uses.has_stores:
        argument.replace_uses(_local_copy(layout, argument, uses, values))
    else:
        for part, value in values.items():
            for load in uses.loads(part):
                load.replace_uses(value)
                load.erase()
        for address in reversed(uses.addresses):
            address.erase()
    function.remove_parameters([argument])


def _load(
    layout: ir.DataLayout, type: ir.Type, sources: dict[ir.Call, _Source], call: ir.Call
) -> ir.Load:
    source = sources[call]
    pointer = _displaced(layout, source.base, source.offset, call)
    load = call.block.insert(ir.Load(type, pointer, align=source.align), call)
    load.set_metadata("tbaa", source.tbaa)
    load.set_metadata("dbg", call.metadata.get("dbg"))
    return load


def _local_copy(
    layout: ir.DataLayout, argument: ir.Argument, uses: _Uses, values: dict[_Part, ir.Argument]
) -> ir.Alloca:
    """A stack slot in place of a `byval` copy. It starts with the parts that may be loaded."""
    type, entry = argument.attributes["byval"], argument.function.entry
    first = entry.instructions[0]
    asked = (each.align or 1 for accesses in uses.accesses.values() for each in accesses)
    align = max(argument.attributes.get("align", 1), layout.preferred_align(type), *asked)
    name, space = argument.name and f"{argument.name}.copy", layout.alloca_address_space
    slot = entry.insert(ir.Alloca(type, align=align, address_space=space, name=name), first)
    for part, value in values.items():
        pointer = _displaced(layout, slot, part.offset, first)
        entry.insert(ir.Store(value, pointer, align=gcd(align, part.offset)), first)
    return slot


def _displaced(
    layout: ir.DataLayout, pointer: ir.Value, offset: int, before: ir.Instruction
) -> ir.Value:
    if offset == 0:
        return pointer
    assert isinstance(pointer.type, ir.PointerType)
    index = ir.ConstantInt(ir.IntType(layout.index_bits(pointer.type.address_space)), offset)
    return before.block.insert(ir.GetElementPtr(ir.IntType(8), pointer, [index]), before)
