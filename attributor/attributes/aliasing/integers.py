"""Addresses that pass through integers.

The result of `inttoptr` is based on the pointers that its operand was computed from. Within a
function they are followed. An address that goes anywhere else escapes, and an integer that comes
from anywhere else is a pointer to the unknown object.
"""

from __future__ import annotations

from collections.abc import Iterator

from attributor import ir
from attributor.attributes.aliasing.offsets import ANYWHERE, START, Offsets, offsets
from attributor.attributes.value.ssa import definition, uses_of
from attributor.engine import Query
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
