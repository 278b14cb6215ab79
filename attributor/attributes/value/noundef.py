"""`noundef`: a value has no undefined bits and is not poison."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from attributor import ir
from attributor.attributes.control import call_targets
from attributor.attributes.floats import nofpclass
from attributor.attributes.framework.declare import signatures, value_flag_attribute
from attributor.attributes.framework.inputs import use_list
from attributor.attributes.framework.library import TOTAL_INTRINSICS, table_name
from attributor.attributes.framework.positions import CallArgument, Position, Result, written
from attributor.attributes.framework.semantics import intrinsic, is_copied
from attributor.attributes.framework.simplification import is_simplified, promised_values
from attributor.attributes.framework.stated import is_stated, stated, stated_of_value
from attributor.attributes.pointers import align, dereferenceable, nonnull
from attributor.attributes.pointers.addresses import arithmetic_of
from attributor.attributes.value import demanded, demands, range_arithmetic, ranges, sources
from attributor.attributes.value.ssa import definition
from attributor.engine import Query

if TYPE_CHECKING:
    from attributor.attributes.framework.program import Program


_HARMLESS_FLAGS = frozenset(["nsz", "arcp", "contract", "afn", "reassoc"])
_POISONING = frozenset(["nonnull", "align", "range", "nofpclass"])
_COMPUTED = (
    ir.BinaryOp, ir.UnaryOp, ir.Cast, ir.Compare, ir.Constant, ir.GetElementPtr, ir.InsertValue,
    ir.ExtractValue, ir.ExtractElement, ir.InsertElement, ir.ShuffleVector,
)  # fmt: skip


def noundef_at(q: Query, position: Position, place: ir.Instruction | None) -> bool:
    """Whether a value is defined where `place` uses it."""
    position = definition(q, position)
    return (
        isinstance(position, ir.ConstantInt)
        or q.get(noundef, position)
        or bool(demanded.at(q, position, place, demands.DEFINED))
    )


def is_plainly_defined(q: Query, value: ir.Value) -> bool:
    """Whether a value is defined by its kind or by what is stated, with no deduction."""
    value = definition(q, value)
    return _is_always_defined(q, value) or is_stated(q, noundef, value)


def _outside_the_abi(program: Program) -> Iterator[ir.Argument | Result]:
    """Under MemorySanitizer `noundef` is part of the calling convention."""
    return (each for each in signatures(program) if not each.function.has("sanitize_memory"))


@value_flag_attribute("noundef", positions=_outside_the_abi)
def noundef(q: Query, position: Position) -> bool:
    """The value is neither undef nor poison, in any bit."""
    if _is_always_defined(q, position):
        return True
    if is_simplified(q, position):
        return q.require(promised_values, position) is not None
    if demanded.at_definition(q, position, demands.DEFINED):
        return True
    if isinstance(position, (ir.Instruction, ir.Constant)):
        q.at = position
        if _is_computed(q, position):
            return _is_computed_soundly(q, position)
        if not getattr(position, "flags", _HARMLESS_FLAGS) <= _HARMLESS_FLAGS:
            q.give_up("a flag can make it poison")
        if not _POISONING.isdisjoint(getattr(position, "metadata", ())):
            q.give_up("its metadata can make it poison")
    if isinstance(position, ir.Select):
        _require_at(q, position.condition, position)
    promised = stated_of_value(q, position)
    if isinstance(position, ir.Argument):
        for passed in sources.passed_to(q, position):
            if "noundef" not in (own := stated_of_value(q, passed)):
                _require_at(q, passed.value, passed.call, promised, own)
    else:
        opposite = _promised_opposite(q, position)
        for value, place in sources.sources(q, position):
            _require_at(q, value, place, promised, *opposite)
    return True


def _promised_opposite(q: Query, position: Position) -> list[ir.AttributeSet]:
    """The attributes on the other side of a call. They combine with those on this side."""
    if isinstance(position, Result):
        calls = (use.user for use in use_list(q, position.function))
        sets = (call.result_attributes for call in calls if isinstance(call, ir.Call))
        return [each for each in dict.fromkeys(sets) if each != position.function.result_attributes]
    if isinstance(position, CallArgument):
        return [
            stated_of_value(q, formal)
            for edge in call_targets.call_edges(q, position.call)
            for formal in edge.callee.arguments
            if edge.operand_index(formal) == position.index
        ]
    return []


def _is_always_defined(q: Query, position: Position) -> bool:
    if isinstance(position, (ir.Alloca, ir.Freeze, ir.GlobalValue)):
        return True
    if isinstance(position, ir.Constant):
        return not position.operands and not isinstance(position, (ir.Undef, ir.Poison))
    if isinstance(position, ir.Load):
        return "noundef" in position.metadata or "dereferenceable" in position.metadata
    if isinstance(position, ir.Argument) and is_copied(position):
        return not position.has("nonnull")
    return "dereferenceable" in stated_of_value(q, position)


def _require_at(
    q: Query, value: Position, place: ir.Instruction | None, *promises: ir.AttributeSet
) -> None:
    """The value is defined, and keeps the promises that would else make its copy poison."""
    q.at = place or q.at
    if not noundef_at(q, value, place):
        q.give_up(
            "it comes from a value that may be undefined", because=(noundef, definition(q, value))
        )
    for promised in promises:
        if len(promised) and not _keeps(q, value, place, promised):
            q.give_up("an attribute can make it poison", at=place)


def _keeps(
    q: Query, value: Position, place: ir.Instruction | None, promised: ir.AttributeSet
) -> bool:
    if "nofpclass" in promised:
        if nofpclass.classes_at(q, value, place) & nofpclass.ruled_out_by(promised):
            return False
    if "nonnull" in promised and not nonnull.nonnull_at(q, value, place):
        return False
    if promised.get("align", 1) > 1 and align.align_at(q, value, place) < promised["align"]:
        return False
    if bounds := promised.get("range"):
        found = ranges.range_at(q, value, place)
        if found is range_arithmetic.ANY:
            return False
        return found is None or range_arithmetic.within_wrapped(found, bounds[1], bounds[2])
    return True


def _is_computed(q: Query, value: ir.Instruction | ir.Constant) -> bool:
    """Whether a value is a function of its operands alone."""
    if isinstance(value, ir.Call) and isinstance(callee := value.callee, ir.Function):
        entry = table_name(callee.name) if intrinsic(value) else None
        is_total = entry is not None and entry.removeprefix("llvm.") in TOTAL_INTRINSICS
        return is_total or "nocreateundeforpoison" in stated(q, callee)
    return isinstance(value, _COMPUTED)


def _is_computed_soundly(q: Query, value: ir.Instruction | ir.Constant) -> bool:
    if isinstance(value, (ir.Undef, ir.Poison)):
        q.give_up("it is undef or poison")
    place = value if isinstance(value, ir.Instruction) else None
    flags = getattr(value, "flags", _HARMLESS_FLAGS)
    if not flags <= _HARMLESS_FLAGS and not _stays_inside(q, value):
        q.give_up("a flag can make it poison", at=value)
    if _may_make_poison(value):
        q.give_up("the operation can give poison", at=value)
    operands = value.arguments if isinstance(value, ir.Call) else _needed_operands(value)
    for operand in operands:
        _require_at(q, operand, place)
    return True


def _needed_operands(value: ir.Value) -> list[ir.Value]:
    """The operands, but for an aggregate or vector in which every member has been replaced."""
    if not isinstance(value, (ir.InsertValue, ir.InsertElement)):
        return list(value.operands)
    count = len(value.type.contained) if not hasattr(value.type, "count") else value.type.count
    missing = set(range(count)) if count <= 16 else {-1}
    inserted: list[ir.Value] = []
    current: ir.Value = value
    while missing and len(inserted) < 32 and isinstance(current, ir.InsertValue | ir.InsertElement):
        if isinstance(current, ir.InsertValue):
            missing -= set(current.indices) if len(current.indices) == 1 else set()
        elif isinstance(current.index, ir.ConstantInt) and not _may_make_poison(current):
            missing.discard(current.index.value)
        else:
            break
        inserted.append(current.value)
        current = current.operands[0]
    is_whole = not missing and not getattr(value.type, "scalable", False)
    return inserted if is_whole else list(value.operands)


def _stays_inside(q: Query, pointer: ir.Value) -> bool:
    moved = arithmetic_of(q, pointer)
    indices = pointer.operands[1:]
    source_type = getattr(pointer, "source_type", None)
    if moved is None or moved.constant is None or source_type is None:
        return False
    # The sum is known only after wrapping, so the terms must be too small for that.
    layout: ir.DataLayout = q.program.data_layout
    stride = layout.alloc_size(source_type) or 0
    limit = 1 << layout.index_bits(getattr(pointer.type, "address_space", 0)) - 1
    numbers = [index.signed if isinstance(index, ir.ConstantInt) else -1 for index in indices]
    if min(numbers, default=0) < 0 or sum(numbers) * stride >= limit:
        return False
    return moved.constant == 0 or 0 < moved.constant <= q.get(
        dereferenceable.dereferenceable, moved.base
    )


def _may_make_poison(value: ir.Value) -> bool:
    opcode = getattr(value, "opcode", "")
    if isinstance(value, ir.Call) and isinstance(value.callee, ir.Function):
        sets = (value.result_attributes, *value.argument_attributes, written(Result(value.callee)))
        has_metadata = any(kind in value.metadata for kind in _POISONING)
        return has_metadata or any(name in each for each in sets for name in _POISONING)
    if opcode in ("shl", "lshr", "ashr"):
        amount = value.operands[1]
        return not isinstance(amount, ir.ConstantInt) or amount.value >= amount.type.bits
    if opcode in ("extractelement", "insertelement"):
        vector, index = value.operands[0].type, value.operands[-1]
        count = vector.count if isinstance(vector, ir.VectorType) else 0
        return not isinstance(index, ir.ConstantInt) or index.value >= count
    return (
        opcode in ("fptoui", "fptosi", "addrspacecast")
        or getattr(value, "inrange", None) is not None
    )
