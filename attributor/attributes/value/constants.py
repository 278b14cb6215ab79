"""Potential values: the few constants that a value can be.

A set is exact about the program as it stands: the value is one of its members, or poison. So an
empty set means "never computed, or always poison". `undef` is a member like any other; only a
rewrite may choose what it stands for.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from itertools import product
from typing import Any

from attributor import ir
from attributor.attributes.contents import initializers
from attributor.attributes.control import liveness
from attributor.attributes.floats import conditions
from attributor.attributes.framework.declare import signatures
from attributor.attributes.framework.positions import Position
from attributor.attributes.framework.semantics import intrinsic, parts_of
from attributor.attributes.framework.sets import Choices
from attributor.attributes.framework.simplification import is_simplified
from attributor.attributes.pointers import nonnull
from attributor.attributes.pointers.addresses import arithmetic_of, displaced, object_size, stripped
from attributor.attributes.value import folding, noundef, ranges, returned, sources
from attributor.attributes.value.ssa import definition, operands_of
from attributor.engine import EMPTY, Attribute, Ordered, Query, attribute

Constants = frozenset[ir.Constant] | None
_CONSTANTS = Choices[ir.Constant](8)
_UNKNOWN_OPERAND = "an operand is not known"
_PINNED = ("swiftasync", "swifterror")
_ABSORBING = {"and": 0, "mul": 0, "or": -1}
_TRUTH = {value: ir.ConstantInt(ir.IntType(1), value) for value in (False, True)}


def constants(q: Query, position: Position) -> Constants:
    """`potential_constants` of what a value stands for. A constant needs no node."""
    if type(position) is ir.Load:
        position = definition(q, position)
    if not isinstance(position, ir.Constant):
        return q.get(potential_constants, position)
    if isinstance(position, ir.Poison):
        return EMPTY
    if isinstance(position, ir.ConstantInt) or not _differs_by_thread(position):
        return Ordered((position,))
    return None


def defined_constants(q: Query, value: ir.Value) -> list[ir.Constant] | None:
    """The constants of a value at a use where `undef` is undefined behaviour."""
    values = constants(q, value)
    return None if values is None else [each for each in values if not isinstance(each, ir.Undef)]


def _differs_by_thread(constant: ir.Constant) -> bool:
    return any(
        isinstance(part, ir.GlobalValue) and part.thread_local for part in parts_of(constant)
    )


@attribute(_CONSTANTS, positions=signatures)
def potential_constants(q: Query, position: Position) -> Constants:
    """The constants that a value can be, if they are few."""
    if fold := _FOLDS.get(type(position)):
        return fold(q, position)
    if isinstance(position, ir.Phi):
        if _counts(q, position):
            q.give_up("it counts the turns of a loop", at=position)
    elif isinstance(position, ir.Call):
        is_copy = intrinsic(position).startswith(("expect.", "ssa.copy"))
        if is_copy and not is_simplified(q, position):
            return constants(q, position.operands[0])
    elif isinstance(position, ir.Constant):
        return constants(q, position)
    elif isinstance(position, ir.ExtractValue) and isinstance(position.aggregate, ir.Constant):
        part = initializers.member(position.aggregate, position.indices)
        return None if part is None else constants(q, part)
    elif isinstance(position, ir.ExtractElement) and isinstance(position.index, ir.ConstantInt):
        lane = [position.index.value]
        return _of(initializers.member(vector, lane) for vector in require(q, position.vector))
    elif isinstance(position, ir.Argument) and any(map(position.has, _PINNED)):
        q.give_up("the calling convention gives it a place of its own", at=position)
    values = sources.inherit_in_context(
        q, potential_constants, position, lambda value, _: constants(q, value)
    )
    if values and returned.is_new_object(q, position):
        if not all(isinstance(each, ir.ConstantNull | ir.Undef) for each in values):
            q.give_up("it is a new object, for which no other pointer may stand", at=position)
    return values


def _of(values: Iterable[ir.Constant | None]) -> Constants:
    """The set of some results, of which None is unknown."""
    found = []
    for value in values:
        if value is None:
            return None
        if not isinstance(value, ir.Poison):
            found.append(value)
    return _CONSTANTS.of(found)


def require(q: Query, value: ir.Value, reason: str = _UNKNOWN_OPERAND) -> frozenset[ir.Constant]:
    values = constants(q, value)
    if values is None:
        q.give_up(reason, because=_about(q, value))
    return values


def _about(q: Query, value: ir.Value) -> tuple[Attribute[Any, Any], ir.Value]:
    return potential_constants, definition(q, value)


def integers(q: Query, value: ir.Value) -> list[ir.ConstantInt] | None:
    return [value] if isinstance(value, ir.ConstantInt) else if_integers(constants(q, value))


def if_integers(values: Collection[ir.Constant] | None) -> list[ir.ConstantInt] | None:
    if values is None:
        return None
    found = [each for each in values if isinstance(each, ir.ConstantInt)]
    return found if len(found) == len(values) else None


def _counts(q: Query, phi: ir.Phi) -> bool:
    """A counter of a live loop nearly always outgrows the cap, one costly value at a time."""
    for value, block in zip(phi.operands, phi.incoming_blocks, strict=True):
        if _is_step_of(q, value, phi) and liveness.is_edge_live(q, block, phi.block):
            return True
    return False


def _is_step_of(q: Query, value: ir.Value, phi: ir.Phi) -> bool:
    """Whether a value is the phi, moved by a constant other than 0."""
    step = definition(q, value)
    if not isinstance(step, ir.BinaryOp) or step.opcode not in ("add", "sub"):
        return False
    left, right = operands_of(q, step)
    return left is phi and isinstance(right, ir.ConstantInt) and not right.is_zero


def _binary(q: Query, operation: ir.BinaryOp) -> Constants:
    type, opcode = operation.type, operation.opcode
    if not isinstance(type, ir.IntType) or type.bits > folding.MAX_BITS:
        q.give_up("only integer arithmetic is folded", at=operation)
    first, second = operation.operands
    left, right = integers(q, first), integers(q, second)
    if left == [] or right == []:
        return EMPTY
    if left is not None and right is not None:
        results = (folding.binary(opcode, operation.flags, a, b) for a, b in product(left, right))
        return _CONSTANTS.of(result for result in results if result is not None)
    absorbing = _ABSORBING.get(opcode)
    if absorbing is not None and [ir.ConstantInt(type, absorbing)] in (left, right):
        return Ordered([ir.ConstantInt(type, absorbing)])
    unknown = first if left is None else second
    q.give_up(_UNKNOWN_OPERAND, at=operation, because=_about(q, unknown))


def _frozen(q: Query, freeze: ir.Freeze) -> Constants:
    if not noundef.is_plainly_defined(q, freeze.value):
        q.give_up("it may freeze undef or poison", at=freeze)
    return constants(q, freeze.value)


def _cast(q: Query, cast: ir.Cast) -> Constants:
    q.at = cast
    return _of(_cast_one(q, cast, value) for value in require(q, cast.value))


def _cast_one(q: Query, cast: ir.Cast, value: ir.Constant) -> ir.Constant | None:
    opcode, type = cast.opcode, cast.type
    if opcode == "bitcast":
        return initializers.reinterpreted(q.program.data_layout, value, type)
    if isinstance(value, ir.ConstantInt) and isinstance(type, ir.IntType):
        if max(type.bits, value.type.bits) > folding.MAX_BITS:
            return None
        return folding.cast(opcode, cast.flags, value, type) or ir.Poison(type)
    if opcode == "addrspacecast" and isinstance(value, ir.GlobalValue):
        return ir.ConstantExpr(opcode, type, [value])
    return None


def _addresses(q: Query, pointer: ir.GetElementPtr) -> Constants:
    q.at = pointer
    layout = q.program.data_layout
    bases = require(q, pointer.pointer)
    moved = arithmetic_of(q, pointer)
    if moved is None or moved.offset is None:
        q.give_up("its offset is not known")
    offsets = [moved.offset]
    for index, scale in moved.indices:
        values = integers(q, index)
        if values is None or len(offsets) > 8:
            q.give_up("an index is not known", because=_about(q, index))
        offsets = [offset + value.signed * scale for offset in offsets for value in values]
    # An offset from anything else could grow a larger expression for ever.
    addresses = [stripped(layout, base) for base in bases]
    if not all(isinstance(each.base, ir.GlobalValue) for each in addresses):
        q.give_up("its base is not a global")
    # It must not become a constant while its base stays, or it would cease to be based on that.
    if len({(each.base, each.offset) for each in addresses}) < len(bases):
        q.give_up("its base has two spellings of one address")
    return _of(displaced(layout, base, offset) for base in bases for offset in offsets)


def _compared_floats(q: Query, test: ir.FCmp) -> Constants:
    q.at = test
    pairs = product(*(require(q, each) for each in test.operands))
    outcomes = (conditions.outcome(test.predicate, a, b) for a, b in pairs)
    return _of(None if each is None else _TRUTH[each] for each in outcomes)


def _compared(q: Query, test: ir.ICmp) -> Constants:
    q.at = test
    if not isinstance(test.type, ir.IntType):
        q.give_up("vectors are not folded")
    first, second = operands_of(q, test)
    left, right = constants(q, first), constants(q, second)
    if left == EMPTY or right == EMPTY:
        return EMPTY
    outcomes = {False, True}
    if left is not None and right is not None:
        each = [_outcome(q, test.predicate, a, b) for a, b in product(left, right)]
        outcomes &= outcomes if None in each else set(each)
    if first is second:
        if noundef.is_plainly_defined(q, first):  # each use of undef may see another value
            outcomes &= {test.predicate[-2:] in ("eq", "le", "ge")}
    elif isinstance(first.type, ir.IntType):
        outcomes &= ranges.outcomes(q, test)
    elif test.predicate in ("eq", "ne"):
        for pointer, other in ((first, second), (second, first)):
            if isinstance(other, ir.ConstantNull):
                if nonnull.nonnull_at(q, pointer, test, nonnull.nonnull_by_origin):
                    outcomes &= {test.predicate == "ne"}
    if len(outcomes) == 2:
        q.give_up("it can go either way", at=test)
    return Ordered(_TRUTH[outcome] for outcome in outcomes)


def _outcome(q: Query, predicate: str, a: ir.Constant, b: ir.Constant) -> bool | None:
    if isinstance(a, ir.ConstantInt) and isinstance(b, ir.ConstantInt):
        return folding.compare(predicate, a, b)
    if not isinstance(a.type, ir.PointerType) or predicate not in ("eq", "ne"):
        return None
    equal = _are_equal(q, a, b)
    return None if equal is None else equal == (predicate == "eq")


def _are_equal(q: Query, a: ir.Constant, b: ir.Constant) -> bool | None:
    layout = q.program.data_layout
    x, y = stripped(layout, a), stripped(layout, b)
    if x.constant is None or y.constant is None or x.base.type is not a.type:
        return None
    if x.base is y.base and isinstance(x.base, ir.GlobalValue | ir.ConstantNull):
        return x.constant == y.constant
    for pointer, address in ((a, x), (b, y)):
        is_null = isinstance(pointer, ir.ConstantNull) and not getattr(a.type, "address_space", 0)
        if not is_null and not _is_inside_own_object(q, address.base, address.constant or 0):
            return None
    return False


def _is_inside_own_object(q: Query, base: ir.Value, offset: int) -> bool:
    """Whether no other global can have this address."""
    if not isinstance(base, ir.Function | ir.GlobalVariable) or base.unnamed_addr is not None:
        return False
    size = 1 if isinstance(base, ir.Function) else object_size(q.program.data_layout, base)
    return q.program.is_final(base) and base.address_space == 0 and 0 <= offset < (size or 0)


_FOLDS: dict[type, Callable[[Query, Any], Constants]] = {
    ir.BinaryOp: _binary,
    ir.ICmp: _compared,
    ir.FCmp: _compared_floats,
    ir.Cast: _cast,
    ir.GetElementPtr: _addresses,
    ir.Freeze: _frozen,
}
