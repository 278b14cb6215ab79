"""`noundef`: a value has no undefined bits and is not poison."""

from __future__ import annotations

from collections.abc import Iterator

from attributor.attributes import (
    _align,
    _calls,
    _demands,
    _dereferenceable,
    _nonnull,
    _range_arithmetic,
    _ranges,
    _sources,
)
from attributor.attributes._addresses import arithmetic
from attributor.attributes._declare import signatures, value_flag_attribute
from attributor.attributes._library import TOTAL_INTRINSICS, table_name
from attributor.attributes._positions import CallArgument, Position, Result, written
from attributor.attributes._program import (
    Program,
    intrinsic,
    is_copied,
    stated,
    stated_of_value,
    use_list,
)
from attributor.engine import Query
from attributor.ir import (
    Alloca,
    Argument,
    AttributeSet,
    BinaryOp,
    Call,
    Cast,
    Compare,
    Constant,
    ConstantInt,
    DataLayout,
    ExtractElement,
    ExtractValue,
    Freeze,
    Function,
    GetElementPtr,
    GlobalValue,
    InsertElement,
    InsertValue,
    Instruction,
    Load,
    Phi,
    Poison,
    Select,
    ShuffleVector,
    UnaryOp,
    Undef,
    Value,
    VectorType,
)

_HARMLESS_FLAGS = frozenset(["nsz", "arcp", "contract", "afn", "reassoc"])
_POISONING = frozenset(["nonnull", "align", "range", "nofpclass"])
_COMPUTED = (
    BinaryOp, UnaryOp, Cast, Compare, Constant, GetElementPtr, InsertValue,
    ExtractValue, ExtractElement, InsertElement, ShuffleVector,
)  # fmt: skip


def noundef_at(q: Query, position: Position, place: Instruction | None) -> bool:
    """Whether a value is defined where `place` uses it."""
    return (
        isinstance(position, ConstantInt)
        or q.get(noundef, position)
        or bool(_demands.at(q, position, place, _demands.DEFINED))
    )


def _outside_the_abi(program: Program) -> Iterator[Argument | Result]:
    """Under MemorySanitizer `noundef` is part of the calling convention."""
    return (each for each in signatures(program) if not each.function.has("sanitize_memory"))


@value_flag_attribute("noundef", positions=_outside_the_abi)
def noundef(q: Query, position: Position) -> bool:
    """The value is neither undef nor poison, in any bit."""
    if _is_always_defined(q, position):
        return True
    if _demands.at_definition(q, position, _demands.DEFINED) & _demands.DEFINED:
        return True
    if isinstance(position, (Instruction, Constant)):
        q.at = position
        if _is_computed(q, position):
            return _is_computed_soundly(q, position)
        if not getattr(position, "flags", _HARMLESS_FLAGS) <= _HARMLESS_FLAGS:
            q.give_up("a flag can make it poison")
        if not _POISONING.isdisjoint(getattr(position, "metadata", ())):
            q.give_up("its metadata can make it poison")
    if isinstance(position, Select):
        _require_at(q, position.condition, position)
    promised = stated_of_value(q, position)
    if isinstance(position, Argument):
        for passed in _sources.passed_to(q, position):
            _require_at(q, passed.value, passed.call, promised, written(passed))
    else:
        opposite = _promised_opposite(q, position)
        for value, place in _sources.sources(q, position):
            _require_at(q, value, place, promised, *opposite)
    return True


def _promised_opposite(q: Query, position: Position) -> list[AttributeSet]:
    """The attributes on the other side of a call. They combine with those on this side."""
    if isinstance(position, Result):
        calls = (use.user for use in use_list(q, position.function))
        sets = (call.result_attributes for call in calls if isinstance(call, Call))
        return [each for each in dict.fromkeys(sets) if each != position.function.result_attributes]
    if isinstance(position, CallArgument):
        return [
            stated_of_value(q, formal)
            for edge in _calls.call_edges(q, position.call)
            for formal in edge.callee.arguments
            if edge.operand_index(formal) == position.index
        ]
    return []


def _is_always_defined(q: Query, position: Position) -> bool:
    if isinstance(position, (Alloca, Freeze, GlobalValue)):
        return True
    if isinstance(position, Constant):
        return not position.operands and not isinstance(position, (Undef, Poison))
    if isinstance(position, Load):
        return "noundef" in position.metadata or "dereferenceable" in position.metadata
    if isinstance(position, Argument) and is_copied(position):
        return not position.has("nonnull")
    return "dereferenceable" in stated_of_value(q, position)


def _require_at(
    q: Query, value: Position, place: Instruction | None, *promises: AttributeSet
) -> None:
    """The value is defined, and keeps the promises that would else make its copy poison."""
    q.at = place or q.at
    if not noundef_at(q, value, place):
        q.give_up("it comes from a value that may be undefined", because=(noundef, value))
    for promised in promises:
        if len(promised) and not _keeps(q, value, place, promised):
            q.give_up("an attribute can make it poison", at=place)


def _keeps(q: Query, value: Position, place: Instruction | None, promised: AttributeSet) -> bool:
    if "nofpclass" in promised:
        return False
    if "nonnull" in promised and not _nonnull.nonnull_at(q, value, place):
        return False
    if promised.get("align", 1) > 1 and _align.align_at(q, value, place) < promised["align"]:
        return False
    if bounds := promised.get("range"):
        found = _ranges.range_at(q, value, place)
        if found is _range_arithmetic.ANY:
            return False
        return found is None or _range_arithmetic.within_wrapped(found, bounds[1], bounds[2])
    return True


def _is_computed(q: Query, value: Instruction | Constant) -> bool:
    """Whether a value is a function of its operands alone."""
    if isinstance(value, Call) and isinstance(callee := value.callee, Function):
        entry = table_name(callee.name) if intrinsic(value) else None
        is_total = entry is not None and entry.removeprefix("llvm.") in TOTAL_INTRINSICS
        return is_total or "nocreateundeforpoison" in stated(q, callee)
    return isinstance(value, _COMPUTED)


def _is_computed_soundly(q: Query, value: Instruction | Constant) -> bool:
    if isinstance(value, (Undef, Poison)):
        q.give_up("it is undef or poison")
    place = value if isinstance(value, Instruction) else None
    if not getattr(value, "flags", _HARMLESS_FLAGS) <= _HARMLESS_FLAGS and not _stays_inside(
        q, value
    ):
        q.give_up("a flag can make it poison", at=value)
    if _may_make_poison(value):
        q.give_up("the operation can give poison", at=value)
    operands = value.arguments if isinstance(value, Call) else _needed_operands(value)
    if operands and isinstance(operands[0], Phi):  # it may lead round a loop, so try the others
        operands = operands[::-1]
    for operand in operands:
        _require_at(q, operand, place)
    return True


def _needed_operands(value: Value) -> list[Value]:
    """The operands, but for an aggregate or vector in which every member has been replaced."""
    if not isinstance(value, (InsertValue, InsertElement)):
        return list(value.operands)
    count = len(value.type.contained) if not hasattr(value.type, "count") else value.type.count
    missing = set(range(count)) if count <= 16 else {-1}
    inserted: list[Value] = []
    current: Value = value
    while missing and len(inserted) < 32 and isinstance(current, InsertValue | InsertElement):
        if isinstance(current, InsertValue):
            missing -= set(current.indices) if len(current.indices) == 1 else set()
        elif isinstance(current.index, ConstantInt) and not _may_make_poison(current):
            missing.discard(current.index.value)
        else:
            break
        inserted.append(current.value)
        current = current.operands[0]
    is_whole = not missing and not getattr(value.type, "scalable", False)
    return inserted if is_whole else list(value.operands)


def _stays_inside(q: Query, pointer: Value) -> bool:
    moved = arithmetic(q.program.data_layout, pointer)
    indices = pointer.operands[1:]
    source_type = getattr(pointer, "source_type", None)
    if moved is None or moved.constant is None or source_type is None:
        return False
    # The sum is known only after wrapping, so the terms must be too small for that.
    layout: DataLayout = q.program.data_layout
    stride = layout.alloc_size(source_type) or 0
    limit = 1 << layout.index_bits(getattr(pointer.type, "address_space", 0)) - 1
    numbers = [index.signed if isinstance(index, ConstantInt) else -1 for index in indices]
    if min(numbers, default=0) < 0 or sum(numbers) * stride >= limit:
        return False
    return moved.constant == 0 or 0 < moved.constant <= q.get(
        _dereferenceable.dereferenceable, moved.base
    )


def _may_make_poison(value: Value) -> bool:
    opcode = getattr(value, "opcode", "")
    if isinstance(value, Call) and isinstance(value.callee, Function):
        sets = (value.result_attributes, *value.argument_attributes, written(Result(value.callee)))
        has_metadata = any(kind in value.metadata for kind in _POISONING)
        return has_metadata or any(name in each for each in sets for name in _POISONING)
    if opcode in ("shl", "lshr", "ashr"):
        amount = value.operands[1]
        return not isinstance(amount, ConstantInt) or amount.value >= amount.type.bits
    if opcode in ("extractelement", "insertelement"):
        vector, index = value.operands[0].type, value.operands[-1]
        count = vector.count if isinstance(vector, VectorType) else 0
        return not isinstance(index, ConstantInt) or index.value >= count
    return (
        opcode in ("fptoui", "fptosi", "addrspacecast")
        or getattr(value, "inrange", None) is not None
    )
