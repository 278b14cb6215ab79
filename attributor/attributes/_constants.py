"""Potential values: the few constants that a value can be.

A set is exact about the program as it stands: the value is one of its members, or poison. So an
empty set means "never computed, or always poison". `undef` is a member like any other; only a
rewrite may choose what it stands for.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable
from itertools import product
from typing import Any

from attributor.attributes import (
    _contents,
    _folding,
    _liveness,
    _nonnull,
    _noundef,
    _ranges,
    _sources,
)
from attributor.attributes._addresses import arithmetic, displaced, object_size, stripped
from attributor.attributes._declare import signatures
from attributor.attributes._initializers import member, reinterpreted
from attributor.attributes._positions import Position
from attributor.attributes._program import intrinsic
from attributor.attributes._sets import EMPTY, Choices, Ordered
from attributor.engine import Query, attribute
from attributor.ir import (
    Argument,
    BinaryOp,
    Call,
    Cast,
    Constant,
    ConstantExpr,
    ConstantInt,
    ConstantNull,
    ExtractElement,
    ExtractValue,
    Freeze,
    Function,
    GetElementPtr,
    GlobalValue,
    GlobalVariable,
    ICmp,
    IntType,
    Load,
    Phi,
    PointerType,
    Poison,
    Undef,
    Value,
)

Constants = frozenset[Constant] | None
_CONSTANTS = Choices[Constant](8)
_PINNED = ("swiftasync", "swifterror")
_ABSORBING = {"and": 0, "mul": 0, "or": -1}
_TRUTH = {value: ConstantInt(IntType(1), value) for value in (False, True)}


def constants(q: Query, position: Position) -> Constants:
    """`potential_constants`, without a node where the answer is plain."""
    if not isinstance(position, Constant):
        return q.get(potential_constants, position)
    if isinstance(position, Poison):
        return EMPTY
    if isinstance(position, ConstantInt) or not _differs_by_thread(position):
        return Ordered((position,))
    return None


def follows_unknown(instruction: Value, unknown: Container[Value]) -> bool:
    """Whether `potential_constants` gives up on an instruction, as it did on those `unknown`."""
    if isinstance(instruction, (GetElementPtr, Cast)):
        return instruction.operands[0] in unknown
    if not isinstance(instruction, BinaryOp):
        return False
    left, right = instruction.operands
    if left not in unknown:
        left, right = right, left
    if isinstance(right, ConstantInt):
        return left in unknown and right.signed != _ABSORBING.get(instruction.opcode)
    return left in unknown and right in unknown


def defined_constants(q: Query, value: Value) -> list[Constant] | None:
    """The constants of a value at a use where `undef` is undefined behaviour."""
    values = constants(q, value)
    return None if values is None else [each for each in values if not isinstance(each, Undef)]


def _differs_by_thread(constant: Constant) -> bool:
    if isinstance(constant, GlobalValue):
        return constant.thread_local is not None
    parts = [constant]
    for part in parts:
        if isinstance(part, GlobalValue):
            if part.thread_local is not None:
                return True
        else:
            parts += [each for each in part.operands if isinstance(each, Constant)]
    return False


@attribute(_CONSTANTS, positions=signatures)
def potential_constants(q: Query, position: Position) -> Constants:
    """The constants that a value can be, if they are few."""
    if fold := _FOLDS.get(type(position)):
        return fold(q, position)
    if isinstance(position, Load):
        q.require(_contents.loaded_values, position)  # most fail here, before any copy is followed
    elif isinstance(position, Phi):
        if _counts(q, position):
            q.give_up("it counts the turns of a loop", at=position)
    elif isinstance(position, Call):
        if intrinsic(position).startswith(("expect.", "ssa.copy")):
            return constants(q, position.operands[0])
    elif isinstance(position, Constant):
        return constants(q, position)
    elif isinstance(position, ExtractValue) and isinstance(position.aggregate, Constant):
        part = member(position.aggregate, position.indices)
        return None if part is None else constants(q, part)
    elif isinstance(position, ExtractElement) and isinstance(index := position.index, ConstantInt):
        return _of(member(vector, [index.value]) for vector in _require(q, position.vector))
    elif isinstance(position, Argument) and any(map(position.has, _PINNED)):
        q.give_up("the calling convention gives it a place of its own", at=position)
    values = _sources.inherit_in_context(
        q, potential_constants, position, lambda value, _: constants(q, value)
    )
    if values and _sources.is_new_object(q, position):
        if not all(isinstance(each, ConstantNull | Undef) for each in values):
            q.give_up("it is a new object, for which no other pointer may stand", at=position)
    return values


def _of(values: Iterable[Constant | None]) -> Constants:
    """The set of some results, of which None is unknown."""
    found = []
    for value in values:
        if value is None:
            return None
        if not isinstance(value, Poison):
            found.append(value)
    return _CONSTANTS.of(found)


def _require(q: Query, value: Value) -> frozenset[Constant]:
    values = constants(q, value)
    if values is None:
        q.give_up("an operand is not known", because=(potential_constants, value))
    return values


def _integers(q: Query, value: Value) -> list[ConstantInt] | None:
    if isinstance(value, ConstantInt):
        return [value]
    values = constants(q, value)
    if values is None:
        return None
    found = [each for each in values if isinstance(each, ConstantInt)]
    return found if len(found) == len(values) else None


def _counts(q: Query, phi: Phi) -> bool:
    """A counter of a live loop nearly always outgrows the cap, one costly value at a time."""
    for value, block in zip(phi.operands, phi.incoming_blocks, strict=True):
        if is_step_of(value, phi) and _liveness.is_edge_live(q, block, phi.block):
            return True
    return False


def accumulates(operation: BinaryOp) -> bool:
    """Whether it folds a term into a phi that starts at a number, so that any term gives any sum.

    Seeing that from the term alone keeps the solver from going round the loop.
    """
    phi = operation.left
    return (
        isinstance(phi, Phi)
        and operation.opcode in ("add", "sub", "xor")
        and len(phi.operands) == 2
        and operation in phi.operands
        and isinstance(phi.operands[phi.operands[0] is operation], ConstantInt)
    )


def is_step_of(value: Value, phi: Phi) -> bool:
    """Whether a value is the phi, moved by a constant other than 0."""
    if not isinstance(value, BinaryOp) or value.opcode not in ("add", "sub"):
        return False
    left, right = value.operands
    return left is phi and isinstance(right, ConstantInt) and not right.is_zero


def _binary(q: Query, operation: BinaryOp) -> Constants:
    type, opcode = operation.type, operation.opcode
    if not isinstance(type, IntType) or type.bits > _folding.MAX_BITS:
        q.give_up("only integer arithmetic is folded", at=operation)
    first, second = operation.operands
    right = _integers(q, second)
    if right is None and accumulates(operation):
        because = (potential_constants, second)
        q.give_up("an operand is not known", at=operation, because=because)
    left = _integers(q, first)
    if left == [] or right == []:
        return EMPTY
    if left is not None and right is not None:
        results = (_folding.binary(opcode, operation.flags, a, b) for a, b in product(left, right))
        return _CONSTANTS.of(result for result in results if result is not None)
    absorbing = _ABSORBING.get(opcode)
    if absorbing is not None and [ConstantInt(type, absorbing)] in (left, right):
        return Ordered([ConstantInt(type, absorbing)])
    unknown = first if left is None else second
    q.give_up("an operand is not known", at=operation, because=(potential_constants, unknown))


def _frozen(q: Query, freeze: Freeze) -> Constants:
    q.require(_noundef.noundef, freeze.value)
    return constants(q, freeze.value)


def _cast(q: Query, cast: Cast) -> Constants:
    q.at = cast
    return _of(_cast_one(q, cast, value) for value in _require(q, cast.value))


def _cast_one(q: Query, cast: Cast, value: Constant) -> Constant | None:
    opcode, type = cast.opcode, cast.type
    if opcode == "bitcast":
        return reinterpreted(q.program.data_layout, value, type)
    if isinstance(value, ConstantInt) and isinstance(type, IntType):
        if max(type.bits, value.type.bits) > _folding.MAX_BITS:
            return None
        return _folding.cast(opcode, cast.flags, value, type) or Poison(type)
    if opcode == "addrspacecast" and isinstance(value, GlobalValue):
        return ConstantExpr(opcode, type, [value])
    return None


def _addresses(q: Query, pointer: GetElementPtr) -> Constants:
    q.at = pointer
    layout = q.program.data_layout
    bases = _require(q, pointer.pointer)
    moved = arithmetic(layout, pointer)
    if moved is None or moved.offset is None:
        q.give_up("its offset is not known")
    offsets = [moved.offset]
    for index, scale in moved.indices:
        values = _integers(q, index)
        if values is None or len(offsets) > 8:
            q.give_up("an index is not known", because=(potential_constants, index))
        offsets = [offset + value.signed * scale for offset in offsets for value in values]
    # An offset from anything else could grow a larger expression for ever.
    if not all(isinstance(stripped(layout, base).base, GlobalValue) for base in bases):
        q.give_up("its base is not a global")
    return _of(displaced(layout, base, offset) for base in bases for offset in offsets)


def _compared(q: Query, test: ICmp) -> Constants:
    q.at = test
    if not isinstance(test.type, IntType):
        q.give_up("vectors are not folded")
    first, second = test.operands
    left, right = constants(q, first), constants(q, second)
    if left == EMPTY or right == EMPTY:
        return EMPTY
    outcomes = {False, True}
    if left is not None and right is not None:
        each = [_outcome(q, test.predicate, a, b) for a, b in product(left, right)]
        outcomes &= outcomes if None in each else set(each)
    if first is second:
        outcomes &= (
            {test.predicate[-2:] in ("eq", "le", "ge")} if _is_one_value(q, first) else outcomes
        )
    elif isinstance(first.type, IntType):
        outcomes &= _ranges.outcomes(q, test)
    elif test.predicate in ("eq", "ne"):
        for pointer, other in ((first, second), (second, first)):
            if isinstance(other, ConstantNull) and _nonnull.nonnull_at(q, pointer, test):
                outcomes &= {test.predicate == "ne"}
    if len(outcomes) == 2:
        q.give_up("it can go either way", at=test)
    return Ordered(_TRUTH[outcome] for outcome in outcomes)


def _is_one_value(q: Query, value: Value) -> bool:
    return q.get(_noundef.noundef, value)


def _outcome(q: Query, predicate: str, a: Constant, b: Constant) -> bool | None:
    if isinstance(a, ConstantInt) and isinstance(b, ConstantInt):
        return _folding.compare(predicate, a, b)
    if not isinstance(a.type, PointerType) or predicate not in ("eq", "ne"):
        return None
    equal = _are_equal(q, a, b)
    return None if equal is None else equal == (predicate == "eq")


def _are_equal(q: Query, a: Constant, b: Constant) -> bool | None:
    layout = q.program.data_layout
    x, y = stripped(layout, a), stripped(layout, b)
    if x.constant is None or y.constant is None or x.base.type is not a.type:
        return None
    if x.base is y.base and isinstance(x.base, GlobalValue | ConstantNull):
        return x.constant == y.constant
    inside = [_is_inside_own_object(q, each.base, each.constant or 0) for each in (x, y)]
    nulls = [
        isinstance(each, ConstantNull) and not getattr(a.type, "address_space", 0)
        for each in (a, b)
    ]
    if all(within or null for within, null in zip(inside, nulls, strict=True)):
        return False
    return None


def _is_inside_own_object(q: Query, base: Value, offset: int) -> bool:
    """Whether no other global can have this address."""
    if not isinstance(base, Function | GlobalVariable) or base.unnamed_addr is not None:
        return False
    size = 1 if isinstance(base, Function) else object_size(q.program.data_layout, base)
    return q.program.is_final(base) and base.address_space == 0 and 0 <= offset < (size or 0)


_FOLDS: dict[type, Callable[[Query, Any], Constants]] = {
    BinaryOp: _binary,
    ICmp: _compared,
    Cast: _cast,
    GetElementPtr: _addresses,
    Freeze: _frozen,
}
