"""`dereferenceable` and `dereferenceable_or_null`.

An instruction has the bytes that can be loaded where it is defined. They are handed on at a call
only if nothing can have freed the object by then. An argument or a result must keep its bytes for
as long as it can be used, since LLVM may load from it at any later point.
"""

from __future__ import annotations

from bisect import bisect_left
from functools import partial
from operator import attrgetter, itemgetter

from attributor import ir, portable
from attributor.attributes.control import call_targets, callers, liveness
from attributor.attributes.control.shape import index_in_block, returns_twice
from attributor.attributes.effects import operations
from attributor.attributes.framework.declare import pointers_in_signatures
from attributor.attributes.framework.edits import Edits
from attributor.attributes.framework.inputs import body
from attributor.attributes.framework.positions import CallArgument, Position, Result, function_of
from attributor.attributes.framework.semantics import (
    intrinsic,
    is_copied,
    is_ordered,
    may_be_missing,
    metadata_integers,
    null_is_valid,
)
from attributor.attributes.framework.stated import stated_of_value
from attributor.attributes.pointers import allocations, nonnull, objects
from attributor.attributes.pointers.addresses import arithmetic_of, base_of, object_size
from attributor.attributes.value import demanded, demands, noundef, sources
from attributor.attributes.value.ssa import ssa_form
from attributor.engine import FLAG, Attribute, BoundedInteger, Input, Query, attribute
from attributor.graphs import closure

_MOST = (1 << 63) - 1
_EXACT_UP_TO = 256
_MAX_SCAN = 32
_BYTES = BoundedInteger(best=_MOST, worst=0)
_POINTEE = ("byval", "byref", "sret", "inalloca", "preallocated")


def _stated_bytes(q: Query, position: Position, name: str = "dereferenceable") -> int:
    layout = q.program.data_layout
    if isinstance(position, ir.GlobalVariable) and may_be_missing(position):
        return 0
    if isinstance(position, (ir.Alloca, ir.GlobalVariable)):
        return object_size(layout, position) or 0
    if isinstance(position, ir.Load):
        numbers = metadata_integers(position.metadata.get(name))
        return numbers[0].value if numbers else 0
    attributes = stated_of_value(q, position)
    if not len(attributes):
        return 0
    types = [attributes[each] for each in _POINTEE if each in attributes]
    return max([attributes.get(name, 0), *(layout.store_size(each) or 0 for each in types)])


def _stated_or_null(q: Query, position: Position) -> int:
    if isinstance(position, ir.ConstantNull):
        return _MOST
    allocated = allocations.allocation(q, position) if isinstance(position, ir.Call) else None
    size = allocated.size if allocated else 0
    stated = _stated_bytes(q, position, "dereferenceable_or_null")
    return max(stated, _stated_bytes(q, position), min(size or 0, _MOST - 1))


def _write_back(
    edits: Edits, position: Position, count: int, name: str = "dereferenceable"
) -> None:
    if not isinstance(position, (ir.Argument, Result, CallArgument, ir.Call)) or count == _MOST:
        return
    queued = edits.attributes(position, result=True)
    if count > max(queued.get("dereferenceable", 0), queued.get(name, 0)):
        edits.add(position, name, count, result=True)
        if name == "dereferenceable" and queued.get("dereferenceable_or_null", count + 1) <= count:
            edits.remove(position, "dereferenceable_or_null", result=True)


@attribute(_BYTES, known=_stated_bytes, positions=pointers_in_signatures, manifest=_write_back)
def dereferenceable(q: Query, position: Position) -> int:
    """This many bytes can be loaded through the pointer."""
    _require_lasting(q, position)
    count = demands.byte_count(demanded.at_definition(q, position, demands.BYTES))
    maybe = q.get(dereferenceable_or_null, position)
    if maybe > count and q.get(noundef.noundef, position) and q.get(nonnull.nonnull, position):
        count = maybe
    return sources.beside(q, count, dereferenceable, partial(_by_origin, q, position))


def _by_origin(q: Query, position: Position, floor: int = 0) -> int:
    """The bytes that follow from where a pointer comes from."""
    if isinstance(position, ir.Value) and (moved := arithmetic_of(q, position)):
        if moved.constant is None or moved.constant < 0:
            q.give_up("its offset may leave the object", at=position)
        left = max(0, q.get(dereferenceable, moved.base) - moved.constant)
        is_object = isinstance(moved.base, (ir.Alloca, ir.GlobalValue))
        if left > _EXACT_UP_TO and moved.constant and not is_object:
            return 1 << left.bit_length() - 1  # round a cycle it would else fall by small steps
        return left
    return _inherited(q, dereferenceable, position, floor)


@attribute(
    _BYTES,
    known=_stated_or_null,
    positions=pointers_in_signatures,
    manifest=lambda edits, at, count: _write_back(edits, at, count, "dereferenceable_or_null"),
)
def dereferenceable_or_null(q: Query, position: Position) -> int:
    """The pointer is null, or this many bytes can be loaded through it."""
    _require_lasting(q, position)
    if isinstance(position, ir.Value) and arithmetic_of(q, position):
        return _by_origin(q, position)
    return _inherited(q, dereferenceable_or_null, position)


def _require_lasting(q: Query, position: Position) -> None:
    if not isinstance(position.type, ir.PointerType):
        q.give_up("it is not a pointer")
    if isinstance(position, ir.Argument):
        q.require(outlives_the_call, position)
    elif isinstance(position, Result) and not _is_static(q, position):
        reason = "a caller may free the object while it holds the result"
        q.give_up(reason, at=position, because=(objects.underlying_objects, position))


def _is_static(q: Query, pointer: Position) -> bool:
    targets = objects.objects_of(q, pointer)
    return targets is not None and all(
        isinstance(o, ir.GlobalValue | ir.ConstantNull) for o in targets
    )


@attribute(FLAG)
def outlives_the_call(q: Query, argument: ir.Argument) -> bool:
    """The object behind an argument is not freed before the function returns."""
    function = argument.function
    if is_copied(argument) or (
        q.get(portable.nofree, function) and q.get(portable.nosync, function)
    ):
        return True
    if callers.known_callers(q, function) is None:
        q.give_up("the object may be freed during the call", at=function)
    for passed in sources.passed_to(q, argument):
        if _is_static(q, passed.value):
            continue
        targets = objects.objects_of(q, passed.value)
        if targets is None or not _is_direct(q, argument):
            q.give_up("the object may be freed during the call", at=passed.call)
        for found in targets:
            if isinstance(found, ir.Argument):
                q.require(outlives_the_call, found)
            elif not _lasts_for_the_call(found):
                q.give_up("the object may be freed during the call", at=passed.call)
    return True


def _inherited(q: Query, kind: Attribute[Position, int], position: Position, floor: int = 0) -> int:
    if isinstance(position, ir.Load) and position not in ssa_form(q, position.function).stored:
        q.give_up("the object may have been freed since the pointer was stored", at=position)
    crosses = isinstance(position, (ir.Argument, Result, CallArgument))
    is_direct = _is_direct(q, position)

    def handed_on(value: Position, place: ir.Instruction | None) -> int:
        if kind is dereferenceable and _leaves_valid_null(value, place, position):
            if not nonnull.nonnull_at(q, value, place if isinstance(value, ir.Value) else None):
                return 0
        count = q.get(kind, value)
        if place is None or not isinstance(value, ir.Value):
            return count
        before, ahead = map(demands.byte_count, demanded.around(q, value, place, demands.BYTES))
        count = max(count, before)
        if kind is dereferenceable and (maybe := q.get(dereferenceable_or_null, value)) > count:
            count = maybe if nonnull.nonnull_at(q, value, place) else count
        if crosses and count and not _survives(q, value, place, is_direct):
            count = 0
        return max(count, ahead) if is_direct and not isinstance(position, Result) else count

    count = sources.inherit(q, kind, position, handed_on, floor)
    # Poison that meets this attribute is undefined behaviour.
    return count if count <= floor or q.require(noundef.noundef, position) else 0


def _leaves_valid_null(value: Position, place: ir.Instruction | None, receiver: Position) -> bool:
    """Whether bytes that may lie at null go to a function in which bytes imply `nonnull`."""
    giver = value.function if isinstance(value, Result) else function_of(place)
    return null_is_valid(giver, value.type) and not null_is_valid(function_of(receiver), value.type)


def _is_direct(q: Query, position: Position) -> bool:
    """Whether a position takes its value at the very place where it is handed on."""
    if not isinstance(position, ir.Argument):
        return True
    return not any(edge.is_callback for edge in callers.known_callers(q, position.function) or ())


def _survives(q: Query, pointer: ir.Value, place: ir.Instruction, is_direct: bool) -> bool:
    """Whether the object behind a pointer is still there when a callee or caller gets it."""
    if _is_static(q, pointer):
        return True
    if not is_direct:
        return False
    function = place.function
    targets = objects.objects_of(q, pointer)
    if targets is not None and all(map(_lasts_for_the_call, targets)):
        return True
    return not returns_twice(q, function) and _nothing_freed_since_made(q, pointer, place)


def _nothing_freed_since_made(q: Query, pointer: ir.Value, place: ir.Instruction) -> bool:
    base, index = base_of(q, pointer), index_in_block(q, place.block)
    made = -1
    if isinstance(base, ir.Load | ir.Call) and not intrinsic(base):
        # A load from a promoted slot has its bytes from an older value.
        made = -1 if base in ssa_form(q, place.function).slots else index.get(base, -1)
    if made < 0 and place.block in _after_suspects(q, place.function):
        if not q.get(_nothing_freed_before, place.block):
            return False
    suspects = _may_free(q, place.block)
    first, end = (bisect_left(suspects, at, key=itemgetter(0)) for at in (made + 1, index[place]))
    return end - first <= _MAX_SCAN and all(
        _keeps_memory(q, each) for _, each in suspects[first:end]
    )


def _lasts_for_the_call(found: ir.Value) -> bool:
    if isinstance(found, ir.Alloca):
        return found.block is found.function.entry and found.count is None
    is_copy = isinstance(found, ir.Argument) and is_copied(found)
    return is_copy or isinstance(found, ir.GlobalValue | ir.ConstantNull)


@Input
def _may_free(q: Query, block: ir.Block) -> list[tuple[int, ir.Instruction]]:
    index = index_in_block(q, block)
    return [
        (index[each], each)
        for each in ssa_form(q, block.function).blocks.get(block, ())
        if isinstance(each, (ir.Call, ir.MemoryAccess, ir.Fence))
        and (isinstance(each, ir.Call) or is_ordered(each))
    ]


@Input
def _after_suspects(q: Query, function: ir.Function) -> set[ir.Block]:
    """The blocks that can follow one in which something may free memory."""
    after = [to for block in body(q, function) if _may_free(q, block) for to in block.successors]
    return set(closure(after, attrgetter("successors")))


def _keeps_memory(q: Query, instruction: ir.Instruction) -> bool:
    """Whether it frees nothing, and lets no other thread do so."""
    if isinstance(instruction, ir.Call):
        if instruction.callee.name.startswith("llvm.stackrestore"):
            return False
        if not call_targets.holds_of_call(q, portable.nofree, instruction):
            return False
    return operations.never_synchronizes(q, instruction)


@attribute(FLAG, name="nothing_freed_before")
def _nothing_freed_before(q: Query, block: ir.Block) -> bool:
    """No path from the function's entry to the block frees memory."""
    for source in block.predecessors:
        if liveness.is_edge_live(q, source, block):
            for _, suspect in _may_free(q, source):
                if not _keeps_memory(q, suspect):
                    q.give_up("memory may be freed", at=suspect)
            q.require(_nothing_freed_before, source)
    return True
