"""Calls that allocate and free, as `allockind` and its companions describe them."""

from __future__ import annotations

import re
from math import prod
from typing import Any

from attributor.attributes._positions import Result
from attributor.attributes._program import attribute_list, may_be_missing, model
from attributor.engine import Query
from attributor.ir import Alloca, Argument, Call, ConstantInt, Function, GlobalVariable, Value

_STANDARD = re.compile(r"malloc|calloc|_Zn[wa][mj](RKSt9nothrow_t)?")
_MAX_SCALAR_ALIGN = 16


def _stated(q: Query, call: Call, name: str) -> Any:
    callee = call.callee
    if name in call.attributes or not isinstance(callee, Function):
        return call.attributes.get(name)
    is_builtin = call.has("builtin") or not (call.has("nobuiltin") or callee.has("nobuiltin"))
    if not is_builtin or callee.function_type is not call.function_type:
        return None
    return attribute_list(q, callee).get(name)


def kind(q: Query, call: Call) -> frozenset[str]:
    return frozenset(_stated(q, call, "allockind") or ())


def family(q: Query, call: Call) -> object:
    return _stated(q, call, '"alloc-family"')


def size(q: Query, call: Call) -> int | None:
    """The bytes that a call allocates, where its operands are constants."""
    indices = _stated(q, call, "allocsize")
    if indices is None or any((index or 0) >= len(call.arguments) for index in indices):
        return None
    factors = [call.operands[index] for index in indices if index is not None]
    numbers = [factor.value for factor in factors if isinstance(factor, ConstantInt)]
    return prod(numbers) if len(numbers) == len(factors) else None


def operand_with(q: Query, call: Call, name: str) -> Value | None:
    """The operand that is `allocptr` or `allocalign`."""
    callee = call.callee
    formals = callee.arguments if isinstance(callee, Function) else ()
    for index, attributes in enumerate(call.argument_attributes):
        if name in attributes or (
            index < len(formals) and name in attribute_list(q, formals[index])
        ):
            return call.operands[index]
    return None


def allocator_alignment(q: Query, call: Call) -> int | None:
    """All the alignment that a program may expect of an allocation. None if that is not known.

    An allocator such as `valloc` promises more than its declaration says, so silence is trusted
    only from the standard ones, and from those that a call model describes.
    """
    promises = [alignment(q, call)] if alignment(q, call) > 1 else []
    if (asked := operand_with(q, call, "allocalign")) is not None:
        if not isinstance(asked, ConstantInt) or asked.value.bit_count() != 1:
            return None
        promises.append(asked.value)
    callee = call.callee
    if _STANDARD.fullmatch(callee.name) or (isinstance(callee, Function) and model(q, callee)):
        promises.append(_MAX_SCALAR_ALIGN)
    return max(promises, default=None)


def alignment(q: Query, found: Value) -> int:
    """The alignment that the instruction or declaration which makes an object states."""
    layout = q.program.data_layout
    if isinstance(found, Alloca):
        return found.align or int(layout.abi_align(found.allocated_type))
    if isinstance(found, GlobalVariable):
        if found.align or layout.store_size(found.value_type) is None or may_be_missing(found):
            return found.align or 1
        return int(layout.abi_align(found.value_type))
    if isinstance(found, Call) and isinstance(callee := found.callee, Function):
        declared = attribute_list(q, Result(callee)).get("align", 1)
        return int(max(declared, found.result_attributes.get("align", 1)))
    if isinstance(found, Argument | Call):
        own = found.attributes if isinstance(found, Argument) else found.result_attributes
        return int(own.get("align", 1))
    return 1
