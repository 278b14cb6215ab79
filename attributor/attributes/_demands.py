"""What must be true of a value because a use that is sure to run would else be undefined.

These facts are inductive. "The callee demands it" and "every caller provides it" would otherwise
prove each other. A demand is an int: its bits are `DEFINED`, `NONNULL`, one for each power of two
that the pointer is a multiple of, and one for each byte that is dereferenceable.
"""

from __future__ import annotations

from heapq import heappop, heappush
from typing import NamedTuple

from attributor.attributes import _flags, _termination
from attributor.attributes._addresses import accessed_type, arithmetic
from attributor.attributes._positions import CallArgument, Result, describe
from attributor.attributes._program import (
    attribute_list,
    doubt,
    intrinsic,
    is_copied,
    null_is_valid,
)
from attributor.attributes._shape import block_order, dominators, index_in_block, precedes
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
    Phi,
    PointerType,
    Return,
    Store,
    Switch,
    Unreachable,
    Value,
)

DEFINED, NONNULL = 1, 2
_ALIGN_SHIFT, _BYTES_SHIFT = 2, 34
_ALIGN_BITS = (1 << _BYTES_SHIFT) - (1 << _ALIGN_SHIFT)
_MAX_BYTES = 4096
_EVERYTHING = (1 << _BYTES_SHIFT + _MAX_BYTES) - 1
_MAX_USES = 128
_MAX_DEPTH = 8
_MAX_BLOCKS = 48
_MAX_CALLS = 64


def alignment(demand: int) -> int:
    return 1 << (demand & _ALIGN_BITS).bit_count()


def byte_count(demand: int) -> int:
    """The dereferenceable bytes from the pointer on, up to the first gap."""
    mask = demand >> _BYTES_SHIFT
    return (~mask & mask + 1).bit_length() - 1


def _aligned(align: int) -> int:
    return ((align & -align) - 1) << _ALIGN_SHIFT & _ALIGN_BITS


def _bytes(count: int) -> int:
    return (1 << min(count, _MAX_BYTES)) - 1 << _BYTES_SHIFT


class _Demands:
    best = _EVERYTHING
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


class _At(NamedTuple):
    value: Argument | Instruction
    place: Instruction | None  # None: where the value is defined

    def __str__(self) -> str:
        return describe(self.value) + (f" at {describe(self.place)}" if self.place else "")


class _Use(NamedTuple):
    """A use of `value + offset`. An offset of None is not known."""

    user: Instruction
    operand: int
    offset: int | None
    inbounds: bool


@Input
def _demanding_uses(q: Query, value: Value) -> dict[Block, list[_Use]]:
    """The uses that may demand something, by block and in order."""
    layout = q.program.data_layout
    found: list[_Use] = []
    pending: list[tuple[Value, int | None, bool, int]] = [(value, 0, True, 0)]
    for current, offset, inbounds, depth in pending:
        if depth > _MAX_DEPTH:
            break
        for use in current.uses[:_MAX_USES]:
            user = use.user
            if len(pending) >= _MAX_USES or not isinstance(user, Instruction):
                break
            if use.index == 0 and (moved := arithmetic(layout, user)):
                total = (
                    None if offset is None or moved.constant is None else offset + moved.constant
                )
                pending.append((user, total, inbounds and moved.inbounds, depth + 1))
            elif _keeps_undefined_bits(user):
                pending.append((user, None, False, depth + 1))
            elif isinstance(user, Call | Branch | Switch | Return) or (
                isinstance(user, MemoryAccess) and use.index == isinstance(user, Store)
            ):
                found.append(_Use(user, use.index, offset, inbounds))
            elif (
                isinstance(user, ICmp) and current is value and _null_test(user, value) is not None
            ):
                tests = [each.user for each in user.uses if isinstance(each.user, Instruction)]
                found += [_Use(test, -1, 0, True) for test in tests if test.operands[0] is user]
    by_block: dict[Block, list[_Use]] = {}
    for each in found:
        by_block.setdefault(each.user.block, []).append(each)
    for block, uses in by_block.items():
        index = index_in_block(q, block)
        uses.sort(key=lambda each: index[each.user])
    return by_block


def _keeps_undefined_bits(user: Instruction) -> bool:
    """Whether the result is undefined or poison whenever an operand is."""
    if isinstance(user, BinaryOp):
        return user.opcode in ("add", "sub", "xor")
    return isinstance(user, Cast) and user.opcode in ("zext", "sext")


def _null_test(test: Value, value: Value) -> bool | None:
    """For `value != null` True, for `value == null` False, else None."""
    if (
        not isinstance(test, ICmp)
        or test.predicate not in ("eq", "ne")
        or value not in test.operands
    ):
        return None
    has_null = any(isinstance(operand, ConstantNull) for operand in test.operands)
    return test.predicate == "ne" if has_null else None


def _demand_of(q: Query, value: Value, use: _Use) -> int:
    user = use.user
    if use.operand < 0:
        is_assumed = intrinsic(user) == "assume" and _null_test(user.operands[0], value)
        return NONNULL if is_assumed else 0
    if isinstance(user, MemoryAccess):
        demand = _of_access(q, user)
    elif isinstance(user, Call):
        demand = _of_call(q, user, use.operand)
    elif isinstance(user, Return):
        demand = _promised(attribute_list(q, Result(user.function)), AttributeSet.EMPTY, 0)
    else:
        demand = DEFINED
    nullable = null_is_valid(user.function, value.type)
    if not nullable and not demand & NONNULL and _may_use_null(user):
        demand &= ~_bytes(_MAX_BYTES)  # here, bytes would imply that it is not null
    if byte_count(demand) and not nullable:
        demand |= NONNULL
    return (
        _moved_back(demand, use, nullable)
        if isinstance(value.type, PointerType)
        else demand & DEFINED
    )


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
    return result & _EVERYTHING


def _of_access(q: Query, access: MemoryAccess) -> int:
    layout = q.program.data_layout
    type = accessed_type(access)
    size = layout.store_size(type)
    if size == 0:
        return 0
    demand = DEFINED | _aligned(access.align or layout.abi_align(type))
    return demand if access.volatile else demand | _bytes(size or 1)


def _promised(a: AttributeSet, b: AttributeSet, demand: int) -> int:
    """Most attributes only make poison, so they demand nothing unless the value must be defined."""
    for attributes in (a, b):
        if "noundef" in attributes or "dereferenceable" in attributes:
            demand |= DEFINED | _bytes(attributes.get("dereferenceable", 0))
    if demand & DEFINED:
        for attributes in (a, b):
            demand |= NONNULL * ("nonnull" in attributes) | _aligned(attributes.get("align", 1))
    return demand


def _of_call(q: Query, call: Call, index: int) -> int:
    callee, name = call.callee, intrinsic(call)
    if index == len(call.operands) - 1:
        return DEFINED | NONNULL * (not null_is_valid(call.function, callee.type))
    if index >= len(call.argument_attributes):
        return _of_assumption(call, index) if name == "assume" else 0
    declared, demand = AttributeSet.EMPTY, 0
    exact = isinstance(callee, Function) and callee.function_type is call.function_type
    if isinstance(callee, Function) and exact and index < len(callee.arguments):
        formal = callee.arguments[index]
        declared = attribute_list(q, formal)
        if is_copied(formal) or is_copied(CallArgument(call, index)):
            return _of_copy(q, call.argument_attributes[index])
        if not doubt(q, callee):
            demand = at_definition(q, formal)
    elif is_copied(CallArgument(call, index)):
        return _of_copy(q, call.argument_attributes[index])
    if name.startswith(("memcpy.", "memmove.", "memset.")) and not _flags.is_volatile(call):
        length = call.operands[2]
        if isinstance(call.operands[index].type, PointerType) and isinstance(length, ConstantInt):
            demand = DEFINED | _bytes(length.value) if length.value else 0
    return _promised(call.argument_attributes[index], declared, demand)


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


def at_definition(q: Query, value: object) -> int:
    """What is demanded of a value by the uses that are sure to run once it is computed."""
    if not isinstance(value, Argument | Instruction) or isinstance(value, Alloca):
        return 0
    if isinstance(value, Argument) and doubt(q, value.function):
        return 0
    return q.get(demanded, _At(value, None)) if _demanding_uses(q, value) else 0


def around(q: Query, value: object, place: Instruction | None) -> tuple[int, int]:
    """What is demanded of a value by uses that have run before `place`, and by those to come."""
    if place is None or not isinstance(value, Argument | Instruction) or isinstance(value, Alloca):
        return 0, 0
    if not _demanding_uses(q, value):
        return 0, 0
    return q.get(demanded_before, _At(value, place)), q.get(demanded, _At(value, place))


@attribute(_Demands(), inductive=True)
def demanded_before(q: Query, position: _At) -> int:
    """What the uses on every path to a place have shown of a value."""
    value, place = position
    demand = 0
    for uses in _demanding_uses(q, value).values():
        for use in uses:
            if place and precedes(q, use.user, place):
                q.at = use.user
                demand |= _demand_of(q, value, use)
    return demand


@attribute(_Demands(), inductive=True)
def demanded(q: Query, position: _At) -> int:
    """What is demanded of a value on every path from a place, before execution can stop."""
    value, start = position
    if start is None:
        if isinstance(value, Argument):
            start = value.function.entry.instructions[0]
        elif (start := value.next) is None:
            return 0
    return _Paths(q, value).from_(start)


@Input
def _obstacles(q: Query, block: Block) -> list[tuple[int, Instruction]]:
    """The instructions after which execution may not go on."""
    return [
        (index, each)
        for each, index in index_in_block(q, block).items()
        if isinstance(each, Call) or each.unwinds_to_caller or _termination.may_trap(each)
    ]


class _Paths:
    """A forward pass over a bounded region. Each place where a path may end limits the result."""

    def __init__(self, q: Query, value: Argument | Instruction) -> None:
        self.q = q
        self.value = value
        self.uses = _demanding_uses(q, value)
        self.order = block_order(q, value.function)
        self.last = max((self.order.get(block, -1) for block in self.uses), default=-1)
        self.result = _EVERYTHING
        self.seen = 0  # all that any path demands
        self.calls_left = _MAX_CALLS

    def from_(self, start: Instruction) -> int:
        first = start.block
        if first not in self.order:
            return 0
        waiting = [(self.order[first], first)]
        states = {first: 0}
        while waiting and self.result:
            _, block = heappop(waiting)
            begin = index_in_block(self.q, block)[start] if block is first else 0
            state = self.through(block, begin, states[block])
            if state is None:
                continue
            for target in block.successors:
                leaving = state | self.on_edge(block, target)
                if self.order[target] <= self.order[block]:
                    if target is first or target not in states or not self.ends(block, target):
                        self.result &= leaving
                elif target in states:
                    states[target] &= leaving
                elif len(states) < _MAX_BLOCKS:
                    states[target] = leaving
                    heappush(waiting, (self.order[target], target))
                else:
                    self.result &= leaving
        return self.result & self.seen

    def through(self, block: Block, begin: int, state: int) -> int | None:
        """The demands at the end of a block, or None if the paths end in it."""
        q, index = self.q, index_in_block(self.q, block)
        uses = [use for use in self.uses.get(block, ()) if index[use.user] >= begin]
        uses.reverse()
        for at, obstacle in (*_obstacles(q, block), (len(index), None)):
            if at < begin:
                continue
            while uses and index[uses[-1].user] <= at:
                q.at = uses[-1].user
                state |= _demand_of(q, self.value, uses.pop())
            self.seen |= state
            if obstacle is None:
                break
            if not uses and self.is_finished(block, state):
                return None
            self.calls_left -= 1
            q.at = obstacle
            if self.calls_left < 0 or not _termination.passes_control_on(q, obstacle):
                self.result &= state
                if not self.result:
                    return None
        if not block.successors and not isinstance(block.terminator, Unreachable):
            self.result &= state
        return None if self.is_finished(block, state) and not self.tests_null(block) else state

    def is_finished(self, block: Block, state: int) -> bool:
        """Whether no use lies in a later block, and a path has met all that any path demands."""
        return self.order[block] >= self.last and not self.seen & ~state

    def tests_null(self, block: Block) -> bool:
        uses = self.uses.get(block)
        return uses is not None and uses[-1].operand < 0 and uses[-1].user is block.terminator

    def on_edge(self, block: Block, target: Block) -> int:
        branch = block.terminator
        if isinstance(branch, Branch) and branch.condition is not None and self.tests_null(block):
            test = _null_test(branch.condition, self.value)
            if test is not None and target is not branch.successors[test]:
                self.seen |= NONNULL
                return NONNULL
        return 0

    def ends(self, latch: Block, header: Block) -> bool:
        """Whether a loop is sure to be left, so that another turn only adds demands."""
        function = header.function
        if isinstance(self.value, Phi) and self.value.block is header:
            return False
        return dominators(self.q, function).dominates(header, latch) and self.q.get(
            _termination.willreturn, function
        )
