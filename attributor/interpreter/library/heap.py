"""Bodies for the declarations that `allockind` describes."""

from __future__ import annotations

from math import prod
from typing import TYPE_CHECKING

from attributor import ir

from ..values import Pointer, Value
from .libc import MALLOC_ALIGN, allocate

if TYPE_CHECKING:
    from ..machine.api import External, Machine


def described_body(function: ir.Function) -> External | None:
    """None unless the attributes say all that a call does: they do not for a reallocation."""
    kind = function.attributes.get("allockind", ())
    family = function.attributes.get('"alloc-family"', "malloc")
    if "free" in kind and (freed := _marked(function, "allocptr")):
        return lambda machine, *arguments: machine.free(arguments[freed[0]], family=family)
    sizes = [index for index in function.attributes.get("allocsize", ()) if index is not None]
    if not (
        "alloc" in kind
        and ("zeroed" in kind or "uninitialized" in kind)
        and sizes
        and max(sizes) < len(function.arguments)
        and isinstance(function.return_type, ir.PointerType)
    ):
        return None
    least = max(MALLOC_ALIGN, function.result_attributes.get("align", 1))
    asked = _marked(function, "allocalign")

    def body(machine: Machine, *arguments: Value) -> Pointer:
        size = prod(machine.integer(arguments[index]) for index in sizes)
        align = max([least, *(machine.integer(arguments[index]) for index in asked)])
        return allocate(machine, size, align, "zeroed" in kind, family)

    return body


def _marked(function: ir.Function, attribute: str) -> list[int]:
    return [argument.index for argument in function.arguments if argument.has(attribute)]
