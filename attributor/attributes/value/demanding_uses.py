"""What each use of a value demands of it, if that use runs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from attributor import ir
from attributor.attributes.control.shape import index_in_block
from attributor.attributes.framework.positions import CallArgument, Result
from attributor.attributes.framework.semantics import (
    accessed_type,
    intrinsic,
    is_copied,
    is_volatile,
    null_is_valid,
)
from attributor.attributes.framework.stated import attribute_list
from attributor.attributes.framework.trust import doubt
from attributor.attributes.pointers.addresses import arithmetic_of, written_length
from attributor.attributes.value import demanded, demands
from attributor.attributes.value.demands import Demand
from attributor.attributes.value.guards import comparison
from attributor.attributes.value.ssa import COPIED, uses_of
from attributor.engine import Input, Query

_MAX_USES = 128
_MAX_DEPTH = 8
_IS_NOT_NULL = {"ne": True, "ugt": True, "eq": False, "ule": False}


class _Derived(NamedTuple):
    """A value that is computed from the one in question: `offset` bytes on, or by None unknown."""

    value: ir.Value
    offset: int | None
    inbounds: bool
    depth: int


class DemandingUse(NamedTuple):
    """Operand number `operand` of `user` is `derived`, and that shows `demand` of the value.

    The body of the callee that gets it as `formal` may demand more.
    """

    user: ir.Instruction
    operand: int
    derived: _Derived
    demand: Demand
    formal: ir.Argument | None


class DemandingUses(NamedTuple):
    """The uses of one value that may demand something.

    by_block        those of each block, in its order
    nonnull_edges   for a block that ends in a test against null, the successor for "not null"
    possible        all that they could demand, whatever callees turn out to do
    """

    by_block: Mapping[ir.Block, Sequence[DemandingUse]]
    nonnull_edges: Mapping[ir.Block, ir.Block]
    possible: Demand


@Input
def of_value(q: Query, value: ir.Argument | ir.Instruction) -> DemandingUses:
    """The uses of a value and of what is computed from it, as far as they may demand something."""
    by_block: dict[ir.Block, list[DemandingUse]] = {}
    edges: dict[ir.Block, ir.Block] = {}
    possible = demands.NOTHING
    pending = [_Derived(value, 0, True, 0)]
    for derived in pending:
        for user, index in uses_of(q, derived.value)[:_MAX_USES]:
            assert isinstance(user, ir.Instruction)
            if following := _computed_from(q, derived, user, index):
                if len(pending) < _MAX_USES and following.depth <= _MAX_DEPTH:
                    pending.append(following)
                continue
            if isinstance(user, ir.ICmp):
                found = _through_null_test(q, derived, user, edges) if not derived.depth else []
            else:
                found = _use(q, value, derived, user, index)
            for use in found:
                by_block.setdefault(use.user.block, []).append(use)
                possible |= demands.EVERYTHING if use.formal else use.demand
    for block, listed in by_block.items():
        if len(listed) > 1:
            index_of = index_in_block(q, block)
            listed.sort(key=lambda use, index_of=index_of: index_of[use.user])  # type: ignore[misc]
    return DemandingUses(by_block, edges, possible | demands.NONNULL * bool(edges))


def demand_by(q: Query, value: ir.Value, use: DemandingUse) -> Demand:
    """All that a use demands of the value, in a callee too."""
    q.at = use.user
    if use.formal and (by_callee := demanded.at_definition(q, use.formal, demands.EVERYTHING)):
        return _demand(q, value, use.derived, use.user, use.operand, by_callee)
    return use.demand


def of_operand(q: Query, passed: CallArgument) -> Demand:
    """All that a call demands of one of its operands, in the callee too."""
    itself = _Derived(passed.value, 0, True, 0)
    uses = _use(q, passed.value, itself, passed.call, passed.index)
    return demand_by(q, passed.value, uses[0]) if uses else demands.NOTHING


def _computed_from(
    q: Query, derived: _Derived, user: ir.Instruction, index: int
) -> _Derived | None:
    """The user as a value from whose demands some follow for the operand."""
    _, offset, inbounds, depth = derived
    if index == COPIED:
        return _Derived(user, offset, inbounds, depth)
    if not isinstance(derived.value.type, ir.PointerType):
        return _Derived(user, None, False, depth + 1) if _keeps_undefined_bits(user) else None
    moved = arithmetic_of(q, user) if index == 0 else None
    if moved is None:
        return None
    total = None if offset is None or moved.constant is None else offset + moved.constant
    return _Derived(user, total, inbounds and moved.inbounds, depth + 1)


def _through_null_test(
    q: Query, derived: _Derived, condition: ir.ICmp, edges: dict[ir.Block, ir.Block]
) -> list[DemandingUse]:
    """The assumptions that a pointer is not null. Branches on the test go into `edges`."""
    test = comparison(q, condition)
    if test is None or not isinstance(test.constant, ir.ConstantNull):
        return []
    is_not_null = _IS_NOT_NULL.get(test.predicate)
    found = []
    for user, index in uses_of(q, condition) if is_not_null is not None else ():
        if isinstance(user, ir.Branch) and len(set(user.successors)) == 2:
            edges[user.block] = user.successors[not is_not_null]
        elif (
            isinstance(user, ir.Call) and intrinsic(user) == "assume" and is_not_null and not index
        ):
            found.append(DemandingUse(user, index, derived, demands.NONNULL, None))
    return found


def _use(
    q: Query, value: ir.Value, derived: _Derived, user: ir.Instruction, index: int
) -> list[DemandingUse]:
    formal = _formal(user, index) if isinstance(user, ir.Call) else None
    if formal and doubt(q, formal.function):  # its body does not tell what it needs
        formal = None
    demand = _demand(q, value, derived, user, index, demands.NOTHING)
    return [DemandingUse(user, index, derived, demand, formal)] if demand or formal else []


def _formal(call: ir.Call, index: int) -> ir.Argument | None:
    """The argument that a direct call hands an operand to."""
    callee = call.operands[-1]
    if not isinstance(callee, ir.Function) or callee.function_type is not call.function_type:
        return None
    return callee.arguments[index] if index < len(callee.arguments) else None


def _demand(
    q: Query,
    value: ir.Value,
    derived: _Derived,
    user: ir.Instruction,
    index: int,
    by_callee: Demand,
) -> Demand:
    if isinstance(user, ir.MemoryAccess):
        is_address = index == isinstance(user, ir.Store)
        demand = _of_access(q, user) if is_address else demands.NOTHING
    elif isinstance(user, ir.Call):
        demand = _of_call(q, user, index, by_callee)
    elif isinstance(user, ir.Return):
        demand = _promised(attribute_list(q, Result(user.function)), ir.AttributeSet.EMPTY, 0)
    else:
        demand = demands.DEFINED * isinstance(user, (ir.Branch, ir.Switch))
    if demand <= demands.DEFINED or not isinstance(value.type, ir.PointerType):
        return demand & demands.DEFINED
    nullable = null_is_valid(user.function, value.type)
    if not nullable and not demand & demands.NONNULL and _may_use_null(user):
        demand &= ~demands.BYTES  # here, bytes would imply that it is not null
    if demands.byte_count(demand) and not nullable:
        demand |= demands.NONNULL
    return demands.moved_back(demand, derived.offset, derived.inbounds, nullable)


def _may_use_null(user: ir.Instruction) -> bool:
    callee = user.callee if isinstance(user, ir.Call) else None
    return isinstance(callee, ir.Function) and callee.has("null_pointer_is_valid")


def _of_access(q: Query, access: ir.MemoryAccess) -> Demand:
    layout = q.program.data_layout
    type = accessed_type(access)
    size = layout.store_size(type)
    if size == 0:
        return 0
    demand = demands.DEFINED | demands.aligned(access.align or layout.abi_align(type))
    return demand if access.volatile else demand | demands.first_bytes(size or 1)


def _promised(a: ir.AttributeSet, b: ir.AttributeSet, demand: Demand) -> Demand:
    """Most attributes only make poison, so they demand nothing unless the value must be defined."""
    if a is b is ir.AttributeSet.EMPTY:
        return demand
    for attributes in (a, b):
        if "noundef" in attributes or "dereferenceable" in attributes:
            demand |= demands.DEFINED | demands.first_bytes(attributes.get("dereferenceable", 0))
    if demand & demands.DEFINED:
        for attributes in (a, b):
            demand |= demands.NONNULL * ("nonnull" in attributes) | demands.aligned(
                attributes.get("align", 1)
            )
    return demand


def _of_call(q: Query, call: ir.Call, index: int, demand: Demand) -> Demand:
    """`demand` is what the callee's body demands of the operand."""
    callee, name = call.callee, intrinsic(call)
    if index == len(call.operands) - 1:
        return demands.DEFINED | demands.NONNULL * (not null_is_valid(call.function, callee.type))
    if index >= len(call.argument_attributes):
        return _of_assumption(call, index) if name == "assume" else 0
    declared = ir.AttributeSet.EMPTY
    if formal := _formal(call, index):
        declared = attribute_list(q, formal)
    if (formal and is_copied(formal)) or is_copied(CallArgument(call, index)):
        return _of_copy(q, call.argument_attributes[index])
    if name and (length := written_length(q, call)) and not is_volatile(call):
        if isinstance(call.operands[index].type, ir.PointerType):
            demand = demands.DEFINED | demands.first_bytes(length)
    return _promised(call.argument_attributes[index], declared, demand)


def _of_copy(q: Query, attributes: ir.AttributeSet) -> Demand:
    copied = attributes.get("byval") or attributes.get("preallocated")
    size = copied and q.program.data_layout.store_size(copied)
    return demands.DEFINED | demands.first_bytes(size) if size else 0


def _of_assumption(call: ir.Call, index: int) -> Demand:
    condition = call.operands[0]
    value = call.operands[index]
    demand = 0
    for tag, operands in call.bundles if isinstance(condition, ir.ConstantInt) else ():
        if not operands or operands[0] is not value:
            continue
        given = operands[1] if len(operands) == 2 else None
        number = given.value if isinstance(given, ir.ConstantInt) else 0
        if tag == "nonnull" or tag == "noundef":
            demand |= demands.NONNULL if tag == "nonnull" else demands.DEFINED
        elif tag == "align" and number and not number & number - 1:
            demand |= demands.aligned(number)
        elif tag == "dereferenceable":
            demand |= demands.first_bytes(number)
    return demand


def _keeps_undefined_bits(user: ir.Instruction) -> bool:
    """Whether the result is undefined or poison whenever an operand is."""
    if isinstance(user, ir.BinaryOp):
        return user.opcode in ("add", "sub", "xor")
    return isinstance(user, ir.Cast) and user.opcode in ("zext", "sext")
