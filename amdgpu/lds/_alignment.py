"""The alignment that code may rely on for an LDS variable."""

from __future__ import annotations

from attributor.ir import (
    ArrayType,
    DataLayout,
    FloatType,
    GlobalVariable,
    IntType,
    PointerType,
    StructType,
    Type,
    VectorType,
)

_LARGE = 16
# The widths of integers that every layout has, and the defaults that exceed their ABI alignment.
_DEFAULT_PREFERENCES = {"i8": 1, "i16": 2, "i32": 4, "i64": 8, "a": 8, "p0": 8}


def promised_alignment(layout: DataLayout, variable: GlobalVariable) -> int:
    """The stated alignment, or else the one that LLVM's optimiser takes the variable to have."""
    type = variable.value_type
    if variable.align:
        return variable.align
    if variable.is_declaration:
        return layout.abi_align(type)
    is_large = (layout.store_size(type) or 0) > _LARGE
    return max(_preferred(layout, type), layout.abi_align(type), _LARGE if is_large else 1)


def _preferred(layout: DataLayout, type: Type) -> int:
    """The alignment that the layout prefers for a type, or 1 if it says nothing."""
    preferences = _preferences(layout)
    while isinstance(type, ArrayType):
        type = type.element
    match type:
        case StructType():
            return preferences["a"]
        case PointerType(space):
            return preferences.get(f"p{space}", preferences["p0"])
        case IntType(bits):
            widths = [int(key[1:]) for key in preferences if key[0] == "i"]
            return preferences[f"i{min((w for w in widths if w >= bits), default=max(widths))}"]
        case FloatType():
            return preferences.get(f"f{type.bits}", 1)
        case VectorType(PointerType(space), count):
            return preferences.get(f"v{layout.pointer_bits(space) * count}", 1)
        case VectorType(IntType(bits) | FloatType(bits=bits), count):
            return preferences.get(f"v{bits * count}", 1)
    return 1


def _preferences(layout: DataLayout) -> dict[str, int]:
    """The preferred alignment in each entry of the layout, by the entry's head, such as `i64`."""
    found = dict(_DEFAULT_PREFERENCES)
    for entry in str(layout).split("-"):
        head, *numbers = entry.split(":")
        if head.startswith("p"):
            head, numbers = f"p{head.partition('(')[0].lstrip('pue') or 0}", numbers[1:]
        elif head.startswith("a"):
            head = "a"
        elif not head.startswith(("i", "f", "v")):
            continue
        preferred = numbers[:2][-1]  # it is the ABI's unless a second number follows
        found[head] = max(int(preferred) // 8, 1)
    return found
