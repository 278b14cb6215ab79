"""What must be true of a value because a use that is sure to run would else be undefined.

These facts are inductive. "The callee demands it" and "every caller provides it" would otherwise
prove each other. A demand is an int: its bits are `DEFINED`, `NONNULL`, one for each power of two
that the pointer is a multiple of, and one for each byte that is dereferenceable.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from attributor.attributes import _demand_paths, _flags
from attributor.attributes._addresses import accessed_type, arithmetic_of
from attributor.attributes._folding import SWAPPED
from attributor.attributes._positions import CallArgument, Result
from attributor.attributes._program import (
    attribute_list,
    doubt,
    intrinsic,
    is_copied,
    null_is_valid,
)
from attributor.attributes._shape import index_in_block, precedes
from attributor.engine import Input, Query, attribute
from attributor.ir import (
    Alloca,
    Argument,
    AttributeSet,
    BinaryOp,
    Block,
    Branch,
    Call,
    Cast,
    ConstantInt,
    ConstantNull,
    Function,
    ICmp,
    Instruction,
    MemoryAccess,
    PointerType,
    Return,
    Store,
    Switch,
    Value,
)

DEFINED, NONNULL = 1, 2
_ALIGN_SHIFT, _BYTES_SHIFT = 2, 34
ALIGNED = (1 << _BYTES_SHIFT) - (1 << _ALIGN_SHIFT)
_MAX_BYTES = 4096
EVERYTHING = (1 << _BYTES_SHIFT + _MAX_BYTES) - 1
BYTES = EVERYTHING >> _BYTES_SHIFT << _BYTES_SHIFT
_MAX_USES = 128
MAX_DEPTH = 8
_NULL_TESTS = {"ne": True, "ugt": True, "eq": False, "ule": False}


def alignment(demand: int) -> int:
    return 1 << (demand & ALIGNED).bit_count()


def byte_count(demand: int) -> int:
    """The dereferenceable bytes from the pointer on, up to the first gap."""
    mask = demand >> _BYTES_SHIFT
    return (~mask & mask + 1).bit_length() - 1


def _aligned(align: int) -> int:
    return ((align & -align) - 1) << _ALIGN_SHIFT & ALIGNED


def _bytes(count: int) -> int:
    return (1 << min(count, _MAX_BYTES)) - 1 << _BYTES_SHIFT


class _Demands:
    best = EVERYTHING
    worst = 0

    def meet(self, a: int, b: int) -> int:
        return a & b

    def join(self, a: int, b: int) -> int:
        return a | b

    def describe(self, value: int) -> str:
        parts = ["noundef"] * (value & DEFINED) + ["nonnull"] * bool(value & NONNULL)
        parts += [f"align {alignment(value)}"] * (alignment(value) > 1)
        parts += [f"dereferenceable({byte_count(value)})"] * (byte_count(value) > 0)
        return ", ".join(parts) or "nothing"


class _DemandPairs:
    """What was demanded before a place, and what will be from there on."""

    best = (EVERYTHING, EVERYTHING)
    worst = (0, 0)

    def meet(self, a: _Pair, b: _Pair) -> _Pair:
        return a[0] & b[0], a[1] & b[1]

    def join(self, a: _Pair, b: _Pair) -> _Pair:
        return a[0] | b[0], a[1] | b[1]

    def describe(self, value: _Pair) -> str:
        return "before: {}; ahead: {}".format(*map(_DEMANDS.describe, value))


_DEMANDS = _Demands()
_Pair = tuple[int, int]


class _Use(NamedTuple):
    """A use of `value + offset`. An offset of None is not known."""

    user: Instruction
    operand: int  # -1 if it uses a comparison of the value with null
    offset: int | None
    inbounds: bool


class _Demander(NamedTuple):
    """A use with what it demands for sure, and the argument of a callee that may demand more."""

    place: int  # in its block
    use: _Use
    demand: int
    formal: Argument | None


class _Demanders(NamedTuple):
    by_block: Mapping[Block, Sequence[_Demander]]  # each in order
    most: int  # all that they can demand, but for what callees do
    formals: Sequence[Argument]
    only_user: Instruction | None  # if there is just one use


_NO_DEMANDERS = _Demanders({}, 0, (), None)
_PLACE = attrgetter("place")


@Input
def demanders_of(q: Query, value: Argument | Instruction) -> _Demanders:
    """The uses that may demand something."""
    by_block: dict[Block, list[_Demander]] = {}
    formals: dict[Argument, None] = {}
    most = 0
    users = []
    for use in _uses(q, value):
        user, formal = use.user, _formal(q, use)
        demand = _demand_of(q, value, use, 0)
        if formal is not None:
            formals[formal] = None
        elif use.operand < 0 and isinstance(user, Branch):
            most |= NONNULL
        elif not demand:
            continue
        most |= demand
        users.append(user)
        made = _Demander(index_in_block(q, user.block)[user], use, demand, formal)
        by_block.setdefault(user.block, []).append(made)
    if not users:
        return _NO_DEMANDERS
    for listed in by_block.values():
        listed.sort(key=_PLACE)
    only = users[0] if len(users) == 1 and not users[0].is_terminator else None
    return _Demanders(by_block, most, list(formals), only)


def _uses(q: Query, value: Value) -> list[_Use]:
    is_pointer = isinstance(value.type, PointerType)
    found: list[_Use] = []
    pending: list[tuple[Value, int | None, bool, int]] = [(value, 0, True, 0)]
    for current, offset, inbounds, depth in pending:
        if depth > MAX_DEPTH:
            break
        for use in current.uses[:_MAX_USES]:
            user, index = use.user, use.index
            if len(pending) >= _MAX_USES or not isinstance(user, Instruction):
                break
            if isinstance(user, (Call, Branch, Switch, Return)):
                found.append(_Use(user, index, offset, inbounds))
            elif isinstance(user, MemoryAccess):
                if index == isinstance(user, Store):
                    found.append(_Use(user, index, offset, inbounds))
            elif not is_pointer:
                if _keeps_undefined_bits(user):
                    pending.append((user, None, False, depth + 1))
            elif index == 0 and (moved := arithmetic_of(q, user)):
                by = moved.constant
                total = None if offset is None or by is None else offset + by
                pending.append((user, total, inbounds and moved.inbounds, depth + 1))
            elif current is value and null_test(user, value) is not None:
                tests = [each.user for each in user.uses if isinstance(each.user, Instruction)]
                found += [_Use(test, -1, 0, True) for test in tests if test.operands[0] is user]
    return found


def _formal(q: Query, use: _Use) -> Argument | None:
    """The argument that a call hands the value to, if the callee's body tells what it needs."""
    call, index = use.user, use.operand
    if not isinstance(call, Call) or not isinstance(callee := call.callee, Function):
        return None
    if callee.function_type is not call.function_type or not 0 <= index < len(callee.arguments):
        return None
    return None if doubt(q, callee) else callee.arguments[index]


def _keeps_undefined_bits(user: Instruction) -> bool:
    """Whether the result is undefined or poison whenever an operand is."""
    if isinstance(user, BinaryOp):
        return user.opcode in ("add", "sub", "xor")
    return isinstance(user, Cast) and user.opcode in ("zext", "sext")


def null_test(test: Value, value: Value) -> bool | None:
    """For `value != null` True, for `value == null` False, else None."""
    if not isinstance(test, ICmp):
        return None
    if test.left is value and isinstance(test.right, ConstantNull):
        return _NULL_TESTS.get(test.predicate)
    if test.right is value and isinstance(test.left, ConstantNull):
        return _NULL_TESTS.get(SWAPPED[test.predicate])
    return None


def demand_by(q: Query, value: Value, demander: _Demander) -> int:
    _, use, demand, formal = demander
    q.at = use.user
    by_callee = 0 if formal is None else at_definition(q, formal)
    return _demand_of(q, value, use, by_callee) if by_callee else demand


def _demand_of(q: Query, value: Value, use: _Use, by_callee: int) -> int:
    user = use.user
    if use.operand < 0:
        is_assumed = intrinsic(user) == "assume" and null_test(user.operands[0], value)
        return NONNULL if is_assumed else 0
    if isinstance(user, MemoryAccess):
        demand = _of_access(q, user)
    elif isinstance(user, Call):
        demand = _of_call(q, user, use.operand, by_callee)
    elif isinstance(user, Return):
        demand = promised(attribute_list(q, Result(user.function)), AttributeSet.EMPTY, 0)
    else:
        demand = DEFINED
    if demand <= DEFINED or not isinstance(value.type, PointerType):
        return demand & DEFINED
    nullable = null_is_valid(user.function, value.type)
    if not nullable and not demand & NONNULL and _may_use_null(user):
        demand &= ~BYTES  # here, bytes would imply that it is not null
    if byte_count(demand) and not nullable:
        demand |= NONNULL
    return _moved_back(demand, use, nullable)


def _may_use_null(user: Instruction) -> bool:
    callee = user.callee if isinstance(user, Call) else None
    return isinstance(callee, Function) and callee.has("null_pointer_is_valid")


def _moved_back(demand: int, use: _Use, nullable: bool) -> int:
    """What a demand of `value + offset` means for the value."""
    offset = use.offset
    if offset == 0:
        return demand
    result = demand & (DEFINED | NONNULL if use.inbounds and not nullable else DEFINED)
    if offset is None:
        return result
    result |= demand & _aligned(abs(offset))
    if abs(offset) < _MAX_BYTES:
        mask = demand >> _BYTES_SHIFT
        result |= (mask << offset if offset > 0 else mask >> -offset) << _BYTES_SHIFT
    if offset > 0 and use.inbounds and byte_count(demand):  # both lie in one object
        result |= _bytes(offset)
    return result & EVERYTHING


def _of_access(q: Query, access: MemoryAccess) -> int:
    layout = q.program.data_layout
    type = accessed_type(access)
    size = layout.store_size(type)
    if size == 0:
        return 0
    demand = DEFINED | _aligned(access.align or layout.abi_align(type))
    return demand if access.volatile else demand | _bytes(size or 1)


def promised(a: AttributeSet, b: AttributeSet, demand: int) -> int:
    """Most attributes only make poison, so they demand nothing unless the value must be defined."""
    if a is b is AttributeSet.EMPTY:
        return demand
    for attributes in (a, b):
        if "noundef" in attributes or "dereferenceable" in attributes:
            demand |= DEFINED | _bytes(attributes.get("dereferenceable", 0))
    if demand & DEFINED:
        for attributes in (a, b):
            demand |= NONNULL * ("nonnull" in attributes) | _aligned(attributes.get("align", 1))
    return demand


def _of_call(q: Query, call: Call, index: int, demand: int) -> int:
    """`demand` is what the callee's body demands of the operand."""
    callee, name = call.callee, intrinsic(call)
    if index == len(call.operands) - 1:
        return DEFINED | NONNULL * (not null_is_valid(call.function, callee.type))
    if index >= len(call.argument_attributes):
        return _of_assumption(call, index) if name == "assume" else 0
    declared = AttributeSet.EMPTY
    exact = isinstance(callee, Function) and callee.function_type is call.function_type
    if isinstance(callee, Function) and exact and index < len(callee.arguments):
        formal = callee.arguments[index]
        declared = attribute_list(q, formal)
        if is_copied(formal) or is_copied(CallArgument(call, index)):
            return _of_copy(q, call.argument_attributes[index])
    elif is_copied(CallArgument(call, index)):
        return _of_copy(q, call.argument_attributes[index])
    if name.startswith(("memcpy.", "memmove.", "memset.")) and not _flags.is_volatile(call):
        length = call.operands[2]
        if isinstance(call.operands[index].type, PointerType) and isinstance(length, ConstantInt):
            demand = DEFINED | _bytes(length.value) if length.value else 0
    return promised(call.argument_attributes[index], declared, demand)


def _of_copy(q: Query, attributes: AttributeSet) -> int:
    copied = attributes.get("byval")
    size = copied and q.program.data_layout.store_size(copied)
    return DEFINED | _bytes(size) if size else 0


def _of_assumption(call: Call, index: int) -> int:
    condition = call.operands[0]
    value = call.operands[index]
    demand = 0
    for tag, operands in call.bundles if isinstance(condition, ConstantInt) else ():
        if not operands or operands[0] is not value:
            continue
        number = (
            operands[1].value if len(operands) == 2 and isinstance(operands[1], ConstantInt) else 0
        )
        if tag == "nonnull" or tag == "noundef":
            demand |= NONNULL if tag == "nonnull" else DEFINED
        elif tag == "align" and number and not number & number - 1:
            demand |= _aligned(number)
        elif tag == "dereferenceable":
            demand |= _bytes(number)
    return demand


def _may_demand(q: Query, demanders: _Demanders, wanted: int) -> bool:
    if demanders.most & wanted:
        return True
    formals = demanders.formals
    return len(formals) > 0 and any(at_definition(q, formal) for formal in formals)


def at_definition(q: Query, value: object, wanted: int = EVERYTHING) -> int:
    """What is demanded of a value by the uses that are sure to run once it is computed.

    Parts that are not `wanted` may be missing.
    """
    if isinstance(value, Argument):
        if doubt(q, value.function):
            return 0
        demanders = demanders_of(q, value)
        return q.get(demanded, value) if demanders.most & wanted or demanders.formals else 0
    if not isinstance(value, Instruction) or isinstance(value, Alloca):
        return 0
    return q.get(demanded, value) if _may_demand(q, demanders_of(q, value), wanted) else 0


def around(q: Query, value: object, place: Instruction | None, wanted: int) -> _Pair:
    """What is demanded of a value by uses that have run before `place`, and by those to come.

    Parts that are not `wanted` may be missing.
    """
    if place is None or not isinstance(value, (Argument, Instruction)) or isinstance(value, Alloca):
        return 0, 0
    demanders = demanders_of(q, value)
    if not _may_demand(q, demanders, wanted):
        return 0, 0
    if demanders.only_user is not place:
        return q.get(demanded_around, (value, place))
    return 0, demand_by(q, value, demanders.by_block[place.block][0])


def at(q: Query, value: object, place: Instruction | None, wanted: int) -> int:
    """The `wanted` parts of all that is demanded around a place."""
    before, ahead = around(q, value, place, wanted)
    return (before | ahead) & wanted


@attribute(_DemandPairs(), inductive=True)
def demanded_around(q: Query, position: tuple[Argument | Instruction, Instruction]) -> _Pair:
    """What the uses on every path to a place have shown of a value, and on every path from it."""
    value, place = position
    before = 0
    for demanders in demanders_of(q, value).by_block.values():
        for demander in demanders:
            if precedes(q, demander.use.user, place):
                before |= demand_by(q, value, demander)
    return before, _demand_paths.from_place(q, value, place)


@attribute(_DEMANDS, inductive=True)
def demanded(q: Query, value: Argument | Instruction) -> int:
    """What is demanded of a value on every path from its definition, before execution can stop."""
    if not _may_demand(q, demanders_of(q, value), EVERYTHING):
        return 0
    return _demand_paths.from_definition(q, value)
