"""Calls that allocate and free, as `allockind` and its companions describe them."""

from __future__ import annotations

from math import prod
from typing import Any

from attributor.attributes._program import attribute_list, may_be_missing
from attributor.engine import Query
from attributor.ir import Alloca, Argument, Call, ConstantInt, Function, GlobalVariable, Value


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


def alignment(q: Query, found: Value) -> int:
    """The alignment that the instruction or declaration which makes an object states."""
    layout = q.program.data_layout
    if isinstance(found, Alloca):
        return found.align or int(layout.abi_align(found.allocated_type))
    if isinstance(found, GlobalVariable):
        if found.align or layout.store_size(found.value_type) is None or may_be_missing(found):
            return found.align or 1
        return int(layout.abi_align(found.value_type))
    if isinstance(found, Argument | Call):
        own = found.attributes if isinstance(found, Argument) else found.result_attributes
        return int(own.get("align", 1))
    return 1
