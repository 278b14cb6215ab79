"""Addresses that pass through integers.

The result of `inttoptr` is based on the pointers that its operand was computed from. Within a
function they are followed. An address that goes anywhere else escapes, and an integer that comes
from anywhere else is a pointer to the unknown object.
"""

from __future__ import annotations

from collections.abc import Iterator

from attributor import ir
from attributor.attributes.aliasing.offsets import ANYWHERE, START, Offsets, offsets
from attributor.attributes.framework.inputs import all_instructions
from attributor.attributes.framework.semantics import MEMORY_INTRINSICS, intrinsic
from attributor.attributes.value.ssa import definition, uses_of
from attributor.engine import Input, Query
from attributor.graphs import closure

_PAGE = 1 << 12  # an address's place within a page does not tell which object it is in
_RESIZING = ("zext", "sext", "trunc")


def is_address(value: ir.Value) -> bool:
    """Whether a value is the instruction `ptrtoint`."""
    return isinstance(value, ir.Cast) and value.opcode == "ptrtoint"


def _is_arithmetic(value: ir.Value) -> bool:
    if not isinstance(value.type, ir.IntType):
        return False
    is_resize = isinstance(value, ir.Cast) and value.opcode in _RESIZING
    return is_resize or isinstance(value, ir.BinaryOp | ir.Phi | ir.Select | ir.Freeze)


def computed_from(q: Query, value: ir.Value) -> list[tuple[ir.Value, Offsets]] | None:
    """The integers or the pointer that an integer is made from, each with what is added to it."""
    if is_address(value):
        return [(value.operands[0], START)]
    if not _is_arithmetic(value):
        return None
    operands = [definition(q, each) for each in value.operands]
    if isinstance(value, ir.BinaryOp):
        left, right = operands
        if value.opcode in ("add", "sub") and isinstance(right, ir.ConstantInt):
            return [(left, offsets([right.signed if value.opcode == "add" else -right.signed]))]
        variable = [each for each in operands if not isinstance(each, ir.ConstantInt)]
        return [(each, ANYWHERE) for each in variable or operands]
    if isinstance(value, ir.Cast):
        return [(operands[0], ANYWHERE)]
    return [(each, START) for each in operands[isinstance(value, ir.Select) :]]


def integers_behind(q: Query, casts: list[ir.Value]) -> list[ir.Value]:
    """The integers that some `inttoptr` are computed from."""

    def step(value: ir.Value) -> Iterator[ir.Value]:
        found = () if is_address(value) else computed_from(q, value) or ()
        return (each for each, _ in found)

    found = closure((definition(q, each.operands[0]) for each in casts), step)
    return [each for each in found if not isinstance(each, ir.Constant)]


def is_related(q: Query, user: ir.Value) -> bool:
    """Whether an instruction compares or subtracts two addresses.

    That tells one address only to code that knows the other.
    """
    relates = isinstance(user, ir.ICmp) or (isinstance(user, ir.BinaryOp) and user.opcode == "sub")
    return relates and all(is_address(definition(q, each)) for each in user.operands)


def is_exposed(q: Query, address: ir.Value) -> bool:
    """Whether the result of a `ptrtoint` may reach something else than an `inttoptr` near it."""

    def users(value: ir.Value) -> Iterator[ir.Value]:
        if value is address or _is_arithmetic(value):
            for user, _ in uses_of(q, value):
                if not (value is address and (is_related(q, user) or _tells_little(user))):
                    yield user

    return not all(
        _is_arithmetic(each) or getattr(each, "opcode", "") == "inttoptr"
        for each in closure([address], users)[1:]
    )


def _tells_little(user: ir.Value) -> bool:
    """Whether it tests an address for null, or takes its low bits."""
    constant = user.operands[-1]
    if not isinstance(constant, ir.ConstantInt) or constant.value >= _PAGE:
        return False
    return isinstance(user, ir.ICmp) or getattr(user, "opcode", "") in ("and", "urem")


def may_be_an_address(q: Query, related: ir.Value) -> bool:
    """Whether the difference of two addresses may be used as one. It is one if the other is null.

    A difference that is divided exactly is C's count of elements, which is defined only within one
    object. That is trusted in a module that makes no pointer from a number of unknown origin.
    """
    if isinstance(related, ir.ICmp):
        return False
    trusts_counts = not _forges_pointers(q, q.program.module)

    def users(value: ir.Value) -> Iterator[ir.Value]:
        for user, _ in uses_of(q, value) if _is_arithmetic(value) else ():
            if not (trusts_counts and "exact" in getattr(user, "flags", ())):
                yield user

    return not all(map(_keeps_no_address, closure([related], users)))


def _keeps_no_address(user: ir.Value) -> bool:
    is_length = intrinsic(user).startswith(MEMORY_INTRINSICS)
    return is_length or _is_arithmetic(user) or isinstance(user, ir.ICmp | ir.GetElementPtr)


@Input
def _forges_pointers(q: Query, module: ir.Module) -> bool:
    for function in module.functions:
        if function.may_contain("inttoptr"):
            casts: list[ir.Value] = [
                i for i in all_instructions(q, function) if i.opcode == "inttoptr"
            ]
            if any(computed_from(q, each) is None for each in integers_behind(q, casts)):
                return True
    return False
