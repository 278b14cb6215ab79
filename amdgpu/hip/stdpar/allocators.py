"""The allocation functions, and which heap a call of one will use after interposition."""

from __future__ import annotations

from collections.abc import Mapping

from attributor import ir
from attributor.engine import Input, Query
from attributor.graphs import closure

PREFIX = "__hipstdpar_"
# On a call of a real allocator that stands for a hidden one. It is not interposed.
REAL_ATTRIBUTE = '"hipstdpar-real"'
# Named metadata, which outlives optimisation and linking, with the names of the pinned functions.
_PINNED = "hipstdpar.real"

_ALIGNED, _NOTHROW = "St11align_val_t", "RKSt9nothrow_t"


def _libc(name: str) -> tuple[str, ...]:
    return name, f"__builtin_{name}", f"__libc_{name}"


def _new(parameters: str) -> tuple[str, ...]:
    return f"_Znwm{parameters}", f"_Znam{parameters}"


def _delete(parameters: str) -> tuple[str, ...]:
    return f"_ZdlPv{parameters}", f"_ZdaPv{parameters}"


_ORIGINALS = {
    "malloc": _libc("malloc"),
    "calloc": _libc("calloc"),
    "aligned_alloc": ("aligned_alloc", "memalign", "__libc_memalign"),
    "mmap": ("mmap",),
    "operator_new": (*_new(""), "__builtin_operator_new"),
    "operator_new_nothrow": _new(_NOTHROW),
    "operator_new_aligned": _new(_ALIGNED),
    "operator_new_aligned_nothrow": _new(_ALIGNED + _NOTHROW),
    "realloc": _libc("realloc"),
    "realloc_array": ("reallocarray",),
    "free": _libc("free"),
    "munmap": ("munmap",),
    "operator_delete": (*_delete(""), "__builtin_operator_delete"),
    "operator_delete_sized": _delete("m"),
    "operator_delete_aligned": _delete(_ALIGNED),
    "operator_delete_aligned_sized": _delete("m" + _ALIGNED),
    "posix_aligned_alloc": ("posix_memalign",),
}
REPLACEMENTS = {each: PREFIX + name for name, listed in _ORIGINALS.items() for each in listed}
REPLACEMENT_NAMES = tuple(PREFIX + name for name in _ORIGINALS)
HIDDEN = {
    f"{PREFIX}hidden_{real.removeprefix('__libc_')}": real
    for real in ("__libc_malloc", "__libc_free", "__libc_memalign", "mmap", "munmap")
}


def _all_names(replacements: str) -> set[str]:
    """Those of some replacements, of their originals, and of the hidden functions for these."""
    names = {each for name in replacements.split() for each in (PREFIX + name, *_ORIGINALS[name])}
    return names | {hidden for hidden, real in HIDDEN.items() if real in names}


# For each heap, the functions that give its memory out, and those that take it back.
_HEAPS = {
    "malloc calloc aligned_alloc posix_aligned_alloc realloc realloc_array": (
        "free realloc realloc_array"
    ),
    "mmap": "munmap",
    "operator_new operator_new_nothrow": "operator_delete operator_delete_sized",
    "operator_new_aligned operator_new_aligned_nothrow": (
        "operator_delete_aligned operator_delete_aligned_sized"
    ),
}
HEAPS = [(_all_names(giving), _all_names(taking)) for giving, taking in _HEAPS.items()]
STORES_MEMORY = _all_names("posix_aligned_alloc")
# The names written out here have no replacement, so they always use the system's heap.
RETURNS_MEMORY = {"strdup", "strndup", "wcsdup", "valloc", "pvalloc", "mmap64", "mremap"}
RETURNS_MEMORY |= {"_Znwj", "_Znaj", *_all_names(" ".join(_HEAPS)) - STORES_MEMORY}
RELEASES_MEMORY = {"mremap", *_delete(_NOTHROW), *_delete(_ALIGNED + _NOTHROW)}
RELEASES_MEMORY |= _all_names(" ".join(_HEAPS.values()))


def library_name(symbol: ir.GlobalValue) -> str:
    """Its name, or the empty string for a local symbol, which is not the C library's."""
    return "" if symbol.is_local and not symbol.name.startswith(PREFIX) else symbol.name


def has_replacements(module: ir.Module) -> bool:
    return any(isinstance(module.symbol(name), ir.Function) for name in REPLACEMENT_NAMES)


def replacement_of(original: ir.GlobalValue) -> ir.Function | None:
    """The replacement that the uses of an allocation function move to."""
    name = None if is_pinned(original) else REPLACEMENTS.get(library_name(original))
    found = original.module.symbol(name) if name else None
    return found if isinstance(found, ir.Function) else None


def pin(real: ir.GlobalValue) -> None:
    """Keep later runs from moving any use of a real allocator.

    Its address stands for a hidden function's. An optimiser can copy that to any instruction, so
    no mark on the present users would last.
    """
    if not is_pinned(real):
        module = real.module
        nodes = module.named_metadata.get(_PINNED, ())
        module.set_named_metadata(_PINNED, [*nodes, ir.MDNode([ir.MDString(real.name)])])


def is_pinned(real: ir.GlobalValue) -> bool:
    nodes = real.module.named_metadata.get(_PINNED, ())
    return any(ir.MDString(real.name) in node.operands for node in nodes)


def users_of(symbol: ir.GlobalValue) -> list[ir.Instruction | ir.GlobalValue]:
    """The instructions and globals that name a symbol, also inside a constant."""
    owners = (ir.Instruction, ir.GlobalValue)

    def users(value: ir.Value) -> list[ir.Value]:
        return [use.user for use in value.uses]

    found = closure(users(symbol), lambda each: () if isinstance(each, owners) else users(each))
    return [each for each in found if isinstance(each, owners)]


def can_be_aliased(function: ir.Function) -> bool:
    """Whether the module emits its body, as the target of an alias must."""
    return not function.is_declaration and function.linkage != "available_externally"


def is_real_call(user: ir.Value) -> bool:
    """Whether this was a call of a hidden function before an earlier run of the pass."""
    return isinstance(user, ir.Call) and user.has(REAL_ATTRIBUTE)


@Input
def _replacements(q: Query, module: ir.Module) -> Mapping[ir.GlobalValue, ir.Function]:
    originals = filter(None, map(module.symbol, REPLACEMENTS))
    return {each: found for each in originals if (found := replacement_of(each))}


def redirected(q: Query, call: ir.Call, callee: ir.Function) -> ir.Function | None:
    """The replacement that a call of `callee` will go to."""
    if callee.name not in REPLACEMENTS or is_real_call(call):
        return None
    return _replacements(q, callee.module).get(callee)


def is_interposed(q: Query, call: ir.Call, callee: ir.Function) -> bool:
    """Whether a call of an allocation function will use the replacements' heap."""
    return callee.name in REPLACEMENT_NAMES or redirected(q, call, callee) is not None
