"""Bodies for C's allocator, and for the declarations that `allockind` describes."""

from __future__ import annotations

from math import prod
from typing import TYPE_CHECKING

from attributor import ir

from ..operations.instructions import space_of
from ..values import NULL, Pointer, Value
from .prototypes import Library

if TYPE_CHECKING:
    from ..machine.api import External, Machine

MALLOC_ALIGN = 16
_PAGE = 4096

HEAP = Library()


@HEAP.define("malloc", "ptr(int)")
def allocate(
    machine: Machine,
    size: Value,
    align: Value = MALLOC_ALIGN,
    zeroed: bool = False,
    family: str = "malloc",
) -> Pointer:
    """New heap memory, or null for a request that is invalid or too large for the interpreter."""
    size, align = machine.integer(size), machine.integer(align)
    if max(size, align) > machine._memory.largest_object or align.bit_count() != 1:
        machine.touch_inaccessible()
        machine.note_choice("failed allocation")
        return NULL
    space = space_of(machine.activation.function.return_type)
    return machine.allocate(size, align=align, zeroed=zeroed, address_space=space, family=family)


@HEAP.define("calloc", "ptr(int, int)")
def _calloc(machine: Machine, count: Value, size: Value) -> Pointer:
    return allocate(machine, machine.integer(count) * machine.integer(size), zeroed=True)


@HEAP.define("realloc", "ptr(ptr, int)")
def reallocate(machine: Machine, old: Value, size: Value) -> Pointer:
    new = allocate(machine, size)
    if new.object is not None:
        kept = min(new.object.size, old.dereferenceable) if type(old) is Pointer else 0
        machine.write(new, machine.read(old, kept))
        machine.free(old)
    return new


@HEAP.define("posix_memalign", "int(ptr, int, int)")
def _posix_memalign(machine: Machine, place: Value, align: Value, size: Value) -> int:
    pointer = allocate(machine, size, align)
    if pointer.is_null:
        return 12 if machine.integer(align).bit_count() == 1 else 22  # ENOMEM, EINVAL
    machine.store(ir.PointerType(), pointer, place)
    return 0


@HEAP.define("aligned_alloc memalign", "ptr(int, int)")
def _aligned(machine: Machine, align: Value, size: Value) -> Pointer:
    return allocate(machine, size, align)


@HEAP.define("pvalloc", "ptr(int)")
def _whole_pages(machine: Machine, size: Value) -> Pointer:
    return allocate(machine, -(-machine.integer(size) // _PAGE) * _PAGE, _PAGE)


HEAP.add("valloc", "ptr(int)", lambda machine, size: allocate(machine, size, _PAGE))
HEAP.add("free", "void(ptr)", lambda machine, pointer: machine.free(pointer))


def described_body(function: ir.Function) -> External | None:
    """The body that the attributes describe, if they say all that a call does."""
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
