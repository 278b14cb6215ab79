"""Calls that allocate and free, as `allockind` and its companions describe them."""

from __future__ import annotations

import re
from math import prod
from typing import Any, Literal, NamedTuple

from attributor import ir
from attributor.attributes.framework.positions import Result, written
from attributor.attributes.framework.semantics import may_be_missing
from attributor.attributes.framework.stated import attribute_list, model
from attributor.attributes.value.ssa import definition
from attributor.engine import Query

_STANDARD = re.compile(r"malloc|calloc|_Zn[wa][mj](RKSt9nothrow_t)?")
_MAX_SCALAR_ALIGN = 16


def _stated(q: Query, call: ir.Call, name: str) -> Any:
    callee = call.callee
    if name in call.attributes or not isinstance(callee, ir.Function):
        return call.attributes.get(name)
    is_builtin = call.has("builtin") or not (call.has("nobuiltin") or callee.has("nobuiltin"))
    if not is_builtin or callee.function_type is not call.function_type:
        return None
    return attribute_list(q, callee).get(name)


def kind(q: Query, call: ir.Call) -> frozenset[str]:
    return frozenset(_stated(q, call, "allockind") or ())


def _size(q: Query, call: ir.Call) -> int | None:
    """The bytes that a call allocates, where its operands are constants."""
    indices = _stated(q, call, "allocsize")
    if indices is None or any((index or 0) >= len(call.arguments) for index in indices):
        return None
    factors = [definition(q, call.operands[index]) for index in indices if index is not None]
    numbers = [factor.value for factor in factors if isinstance(factor, ir.ConstantInt)]
    return prod(numbers) if len(numbers) == len(factors) else None


def _operand_with(q: Query, call: ir.Call, name: str) -> ir.Value | None:
    """The operand that is `allocptr` or `allocalign`."""
    callee = call.callee
    formals = callee.arguments if isinstance(callee, ir.Function) else ()
    for index, attributes in enumerate(call.argument_attributes):
        if name in attributes or (
            index < len(formals) and name in attribute_list(q, formals[index])
        ):
            return definition(q, call.operands[index])
    return None


def allocator_alignment(q: Query, call: ir.Call) -> int | None:
    """All the alignment that a program may expect of an allocation. None if that is not known.

    An allocator such as `valloc` promises more than its declaration says, so silence is trusted
    only from the standard ones, and from those that a call model describes.
    """
    promises = [alignment(q, call)] if alignment(q, call) > 1 else []
    if (asked := _operand_with(q, call, "allocalign")) is not None:
        if not isinstance(asked, ir.ConstantInt) or asked.value.bit_count() != 1:
            return None
        promises.append(asked.value)
    callee = call.callee
    if _STANDARD.fullmatch(callee.name) or (isinstance(callee, ir.Function) and model(q, callee)):
        promises.append(_MAX_SCALAR_ALIGN)
    return max(promises, default=None)


def alignment(q: Query, found: ir.Value) -> int:
    """The alignment that the instruction or declaration which makes an object states."""
    layout = q.program.data_layout
    if isinstance(found, ir.Alloca):
        return found.align or int(layout.abi_align(found.allocated_type))
    if isinstance(found, ir.GlobalVariable):
        if found.align or layout.store_size(found.value_type) is None or may_be_missing(found):
            return found.align or 1
        return int(layout.abi_align(found.value_type))
    if isinstance(found, ir.Call) and isinstance(callee := found.callee, ir.Function):
        declared = attribute_list(q, Result(callee)).get("align", 1)
        return int(max(declared, found.result_attributes.get("align", 1)))
    return int(written(found, result=True).get("align", 1))


class Allocation(NamedTuple):
    """What a call that allocates states of the new block.

    size      its bytes, if the operands are constants
    contents  "zeroed", "uninitialized", or None if that is not known
    family    what a call that frees it must state too
    """

    size: int | None
    contents: Literal["zeroed", "uninitialized"] | None
    family: object
    has_alignment_operand: bool


def allocation(q: Query, call: ir.Call) -> Allocation | None:
    """None if the call does not allocate. One that reallocates does not count."""
    kinds = kind(q, call)
    if "alloc" not in kinds:
        return None
    first: Any = next((each for each in ("zeroed", "uninitialized") if each in kinds), None)
    is_asked = _operand_with(q, call, "allocalign") is not None
    return Allocation(_size(q, call), first, _stated(q, call, '"alloc-family"'), is_asked)


def freed_pointer(q: Query, call: ir.Call, family: object) -> ir.Value | None:
    """The operand that a call frees, if it is a plain `free` of an `Allocation`'s family."""
    if "free" not in kind(q, call) or _stated(q, call, '"alloc-family"') != family:
        return None
    return _operand_with(q, call, "allocptr")
